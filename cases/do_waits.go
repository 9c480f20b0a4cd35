package cases

import (
	"slices"

	mastercalls "github.com/mesos/mesos-go/api/v1/lib/master/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The actions that only look or wait.
const (
	Watch             Action = "watch"
	CompareState      Action = "compare-state"
	AwaitHeartbeat    Action = "await-heartbeat"
	AwaitRetry        Action = "await-retry"
	AwaitFilters      Action = "await-filters"
	AwaitOfferTimeout Action = "await-offer-timeout"
)

func init() {
	define(definitions{
		Watch: {
			Meaning: "The operator subscribes to the master's events.",
			Moves:   []move{{drawWatch, in{"operator": 2, "removals": 1}}},
			Plan:    func(*Planner, Step) Plan { return byOperator(mastercalls.Subscribe(), "subscribes to events") },
		},
		CompareState: {
			Meaning: "GET_STATE, the other reads and the operator's events are compared with the model.",
			Moves:   []move{{drawCompareState, in{everyTheme: 1, "operator": 2}}},
			Plan:    waiting("GET_STATE is compared with what the schedulers saw"), Awaits: history.MatchingState,
			Stage: Comparing, Audit: once,
		},
		AwaitHeartbeat: {
			Meaning: "Every stream waits for its next heartbeat.",
			Slow:    true,
			Plan:    planAwaitHeartbeat, Awaits: history.Heartbeats,
		},
		AwaitRetry: {
			Meaning: "Unacknowledged updates are waited for again.",
			Slow:    true,
			Plan:    planAwaitRetry, Awaits: history.Retries,
		},
		AwaitFilters: {
			Meaning: "Filters with up to 2 s left are waited out.",
			Impossible: func(r *review, s Step) {
				r.clusterWith(s, !r.shape.Stepped(), "an allocation_interval, without which filters do not expire")
			},
			Moves: []move{{drawShortFilter, in{"filter-expiry": 3}}},
			Plan:  planAwaitFilters, Awaits: history.ShortFilters,
		},
		AwaitOfferTimeout: {
			Meaning:    "Held offers are waited on until they time out.",
			Needs:      history.OwnCluster,
			Impossible: func(r *review, s Step) { r.clusterWith(s, r.shape.OfferTimeout > 0, "an offer_timeout") },
			Plan:       planAwaitOfferTimeout, Awaits: history.OfferTimeouts,
		},
	})
}

func waiting(text string) func(*Planner, Step) Plan {
	return func(*Planner, Step) Plan { return Plan{Text: text} }
}

func planAwaitHeartbeat(p *Planner, s Step) Plan {
	p.insteadIf(len(p.connected(s)) == 0, "await-heartbeat waited for nothing: no framework is connected")
	return Plan{Text: "each stream waits for a heartbeat"}
}

func planAwaitRetry(p *Planner, s Step) Plan {
	needUnsteered(p.Agents...) // an acknowledgement could come before the retry is due
	owes := func(f *model.Framework) bool {
		return len(f.Unacknowledged) > 0 || slices.ContainsFunc(f.Operations, (*model.Operation).Unacknowledged)
	}
	p.insteadIf(!slices.ContainsFunc(p.connected(s), owes),
		"await-retry waited for nothing: no update is unacknowledged (see withhold)")
	return Plan{Text: "unacknowledged updates are waited for again"}
}

func planAwaitFilters(p *Planner, _ Step) Plan {
	p.insteadIf(p.OnlyLongFilters(),
		"await-filters waited for nothing: every filter has more than %v left", model.ShortRefusal)
	return Plan{Text: "the short filters expire", Passive: true, Do: func() { p.AwaitTime(p.ShortFiltersEnd()) }}
}

func planAwaitOfferTimeout(p *Planner, s Step) Plan {
	holds := func(f *model.Framework) bool { return len(f.Held()) > 0 }
	p.insteadIf(p.Start.OfferTimeout == 0 || !slices.ContainsFunc(p.connected(s), holds),
		"await-offer-timeout waited for nothing: no offer is held that could time out")
	return Plan{Text: "the offers are held until they time out"}
}

// watched reports whether the case has opened the operator's stream, and whether that is still open.
func (g *generator) watched() (ever, still bool) {
	for _, s := range g.steps {
		ever, still = ever || s.Do == Watch, s.Do == Watch || still && s.Do != RestartMaster
	}
	return ever, still
}

func drawWatch(g *generator) {
	if _, still := g.watched(); !still {
		g.add(Step{Do: Watch})
	}
}

// keepWatching has half of all cases watched from the start. Most others begin later, so that the stream opens with
// the state of a busy cluster. A case that is watched stays so under each new master.
func (g *generator) keepWatching() {
	odds := 8
	if len(g.steps) == 0 {
		odds = 2
	}
	if ever, _ := g.watched(); ever || g.below(odds) == odds-1 {
		drawWatch(g)
	}
}

// drawCompareState leaves it to the audit if the stream may have missed the loss of an agent,
// as that of Apache Mesos does. The comparison would end the case.
func drawCompareState(g *generator) {
	gone := slices.ContainsFunc(g.steps, func(s Step) bool { return s.Do == MarkGone })
	if _, still := g.watched(); !still || !gone && (g.out == 0 || !g.shape.Durable) {
		g.add(Step{Do: CompareState})
	}
}

func drawShortFilter(g *generator) {
	g.add(Step{Do: Decline, Offers: []string{"all"}, Refuse: oneOf(g, 0.08, 0.15, 0.001)})
	g.add(Step{Do: AwaitFilters})
}

// drawAwaitTimers waits on the timers of the cluster that cannot be shortened, all at once.
func drawAwaitTimers(g *generator) {
	g.add(Step{Do: Withhold})
	g.accept(Step{Ops: []Op{g.task()}})
	g.accept(Step{Ops: []Op{{Do: Reserve, Feedback: true}}})
	g.add(Step{Do: AwaitRetry})
	g.add(Step{Do: AwaitHeartbeat})
}
