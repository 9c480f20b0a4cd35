package cases

import (
	"fmt"
	"slices"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The actions that answer offers.
const (
	Hold    Action = "hold"
	Decline Action = "decline"
	Accept  Action = "accept"

	AwaitDefaultFilter Action = "await-default-filter"
)

// Their flaws.
const (
	NoFilter Flaw = "no-filter"
	NoOffers Flaw = "no-offers"
)

func init() {
	define(definitions{
		Hold: {
			Meaning: "Nothing is sent, and the allocator runs.",
			Moves:   []move{{drawHold, in{"offers": 1}}},
			Plan:    waiting("everyone holds their offers"),
		},
		Decline: {
			Meaning: "A framework declines offers.",
			Fields:  "framework pick agent offers refuse",
			Flaws:   []Flaw{NoFilter},
			Races:   true,
			Decides: map[Flaw]string{NoFilter: "refuse"},
			Moves: []move{
				{drawDecline, in{everyTheme: 3, "constraints": 2, "fairness": 6, "timers": 1}},
				{drawDeclineAll, in{"quota": 3}},
				{drawFilter, in{"offer-timeouts": 1, "filters": 6, "filter-expiry": 1, "fairness": 1}},
				{drawOddDecline, in{"offers": 2}},
			},
			Plan: planDecline,
		},
		Accept: {
			Meaning: "A framework accepts offers with operations.",
			Fields:  "framework pick agent offers ops refuse",
			Flaws:   []Flaw{NoFilter, NoOffers},
			Races:   true,
			Decides: map[Flaw]string{NoFilter: "refuse"},
			Moves: []move{
				{drawInvalidAccept, in{"offers": 6, "offer-timeouts": 2, "schedules": 2, "removals": 1}},
				{drawStaleAccept, in{"offers": 3}},
				{drawPartlyInvalidAccept, in{"offers": 2}},
				{drawFilteredAccept, in{"filters": 3, "reservations": 2}},
				{drawRace, in{"races": 12}},
			},
			Plan: planAccept,
		},
		AwaitDefaultFilter: {
			Meaning: "The 5 s of the default filter pass, and the allocator runs.",
			Slow:    true,
			Impossible: func(r *review, s Step) {
				r.clusterWith(s, !r.shape.Stepped(), "an allocation_interval, without which filters do not expire")
			},
			Plan: planAwaitDefaultFilter,
		},
	})
}

// filtered is the plan of a call that takes a step's filter.
func (p *Planner) filtered(s Step, f *model.Framework, call *scheduler.Call, does string) Plan {
	if s.Flaw == NoFilter {
		return p.byFramework(f, call, "%s with the default filter", does)
	}
	call.With(calls.Filters(func(filters *mesos.Filters) { filters.RefuseSeconds = &s.Refuse }))
	return p.byFramework(f, call, "%s%s", does, when(s.Refuse != 0, fmt.Sprintf(", refusing for %g s", s.Refuse)))
}

func planAwaitDefaultFilter(p *Planner, _ Step) Plan {
	need(!p.Start.Stepped, "filters do not expire on this cluster")
	const margin = 250 * time.Millisecond // for an offer to arrive
	end := p.Now + model.DefaultRefusal + 2*p.Start.AllocationInterval + margin
	return Plan{Text: "the time of the default filter passes", Passive: true, Do: func() { p.AwaitTime(end) }}
}

func planDecline(p *Planner, s Step) Plan {
	sel := p.chooseOffers(s, p.selections(s))
	return p.filtered(s, sel.framework, calls.Decline(sel.ids...), "declines "+strings.Join(sel.names, ", "))
}

func planAccept(p *Planner, s Step) Plan {
	candidates := p.fitting(s)
	if len(candidates) == 0 && len(s.Offers) == 0 { // the fragments of an agent may do where no single offer does
		fragments := s
		fragments.Offers = []string{"same-agent"}
		candidates = p.fitting(fragments)
	}
	if slices.ContainsFunc(s.Ops, func(op Op) bool { return op.Executor == "running" }) {
		candidates = preferably(candidates, func(sel selection) bool { return p.builderOn(sel).running() != nil })
	}
	return p.accept(s, p.chooseOffers(s, candidates))
}

func (p *Planner) accept(s Step, sel selection) Plan {
	b := p.builderOn(sel)
	b.add(s.Ops...)
	if s.Flaw == NoOffers {
		sel.ids, sel.names = nil, []string{"no offers"}
	}
	call := calls.Accept(calls.OfferOperations(b.operations).WithOffers())
	call.Accept.OfferIDs = sel.ids // the builder would drop repeated ids, and shuffle the others
	does := append([]string{"accepts " + strings.Join(sel.names, ", ")}, b.texts...)
	return p.filtered(s, sel.framework, call, strings.Join(does, " and "))
}

const hour = 3600

func drawHold(g *generator) { g.add(Step{Do: Hold}) }

func drawDecline(g *generator) {
	g.add(Step{Do: Decline, Offers: maybe(g, 20, []string{"all"}, []string{"same-agent"})})
	g.used = true
}

func drawDeclineAll(g *generator) {
	g.add(Step{Do: Decline, Offers: []string{"all"}})
	g.used = true
}

func drawFilter(g *generator) {
	s := Step{Do: Decline, Offers: maybe(g, 25, []string{"all"}), Refuse: oneOf(g, hour, hour, hour, hour, 1e12, -1.0)}
	if g.chance(8) {
		s.Refuse, s.Flaw = 0, NoFilter
	}
	g.add(s)
	g.used, g.starving = true, g.starving+1+2*len(s.Offers)
}

// drawOutlastDefault now and then sets a filter that must end with the default one, or must not, and waits for that.
func drawOutlastDefault(g *generator) {
	if g.chance(25) {
		g.add(Step{Do: Decline, Offers: []string{"all"}, Refuse: oneOf(g, 1e12, -1.0)})
		g.add(Step{Do: AwaitDefaultFilter})
	}
}

func drawOddDecline(g *generator) { g.add(Step{Do: Decline, Offers: g.badOffers()}) }

// accept adds an ACCEPT, and counts what its valid operations make.
func (g *generator) accept(s Step) {
	s.Do = Accept
	if len(s.Offers) == 0 && g.chance(35) {
		s.Offers = []string{"same-agent"}
	}
	for i, op := range s.Ops {
		if op.Do == Launch && op.Command == "" && g.lacks(history.PlayedExecutor) {
			s.Ops[i].Command, s.Ops[i].Executor = "sleep", ""
		}
	}
	if g.add(s) {
		g.used = true
		g.count(s.Ops)
	}
}

func (g *generator) count(ops []Op) {
	for _, op := range ops {
		switch {
		case op.Flaw != "":
		case op.Do == Launch && op.Command == "":
			g.tasks, g.executors = g.tasks+max(op.Count, 1), g.executors+1
		case op.Do == Reserve:
			g.reservations++
		case op.Do == Unreserve:
			g.reservations--
		case op.Do == Create:
			g.volumes++
		case op.Do == Destroy:
			g.volumes--
		}
	}
}

// badOffers draws offer ids that no ACCEPT may use, and makes sure that there are such.
func (g *generator) badOffers() []string {
	bad := oneOf(g,
		"stale", "rescinded", "rescinded", "used", "used", "unknown", "again", "other-agent", "other-role", "foreign")
	switch {
	case bad == "stale" && !g.stale:
		drawReconnect(g)
	case bad == "rescinded" && !g.rescinded:
		g.scheduleFor(g.agents())
	case bad == "used" && !g.used:
		drawDecline(g)
	case bad == "other-role" && g.chance(50), bad == "foreign" && len(g.frameworks) < 2:
		bad = "unknown"
	case bad == "again" || bad == "other-agent" || bad == "other-role":
		return []string{"held", bad}
	}
	return oneOf(g, []string{"held", bad}, []string{bad, "held"}, []string{bad})
}

func drawInvalidAccept(g *generator) {
	s := Step{Do: Accept, Ops: []Op{g.task()}}
	switch {
	case g.chance(5):
		s.Flaw = NoOffers
	case g.chance(15):
		s.Ops, s.Offers = []Op{{Do: LaunchGroup}}, g.badOffers()
	case g.chance(10):
		s.Ops, s.Offers = []Op{{Do: Reserve}, g.task()}, g.badOffers()
	default:
		s.Offers = g.badOffers()
	}
	g.add(s)
}

func drawStaleAccept(g *generator) {
	drawReconnect(g)
	g.acceptWith(oneOf(g, []string{"stale", "held"}, []string{"held", "stale"}, []string{"stale"})...)
}

func drawPartlyInvalidAccept(g *generator) {
	bad := Op{Do: Launch, Flaw: oneOf(g, TooLarge, TooLarge, WrongAgent, BadID, NoResources)}
	g.accept(Step{Ops: oneOf(g, []Op{g.task(), bad}, []Op{bad, g.task()}, []Op{bad})})
}

// drawFilteredAccept uses a part of an offer and filters the rest.
func drawFilteredAccept(g *generator) {
	op := g.task()
	if g.chance(60) {
		op = g.reservation()
	}
	s := Step{Ops: []Op{op}, Refuse: hour}
	if op.Do == Launch && g.chance(25) {
		s.Refuse, s.Flaw = 0, NoFilter
	}
	g.accept(s)
	g.starving++
}

// drawRace sends calls of several frameworks and of the operator at once.
func drawRace(g *generator) {
	operator := []Step{
		{Do: Schedule, Agents: someOf(g, 50, g.agents()...), Window: g.below(3)},
		{Do: Operate, Role: "web", Ops: []Op{{Do: oneOf(g, Reserve, Reserve, Unreserve)}}},
		{Do: Weigh, Role: "web", Weight: 2},
		{Do: Quota, Role: oneOf(g, "web", "batch"), Limit: maybe(g, 60, "cpus:5"), Force: true},
		{Do: Deactivate, Agent: AgentName(0)},
	}
	steps := []Step{oneOf(g, operator...)}
	for range g.frameworks {
		steps = append(steps, oneOf(g,
			Step{Do: Decline, Offers: []string{"all"}}, Step{Do: Decline}, Step{Do: Accept, Ops: []Op{g.task()}},
			Step{Do: Accept, Ops: []Op{{Do: Reserve}}},
			Step{Do: Accept, Offers: []string{"held", "unknown"}, Ops: []Op{g.task()}},
			Step{Do: oneOf(g, Revive, Revive, Suppress, Kill, DeclineInverse)}))
	}
	for i, s := range steps {
		s.Race = i < len(steps)-1
		g.add(s)
	}
}

// acceptWith launches a task on offers that are not all valid.
func (g *generator) acceptWith(offers ...string) {
	g.add(Step{Do: Accept, Offers: offers, Ops: []Op{g.task()}})
}
