package driver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A Departure is one way in which a step was not played as it is written.
type Departure struct {
	Step int // counted from 1
	Text string
	// Cut is set if the step only got less than an amount, which a case gives as the most to take.
	Cut bool
}

// instead notes that the step being planned will do something other than what it says.
func (p *play) instead(format string, args ...any) {
	p.planned = append(p.planned, Departure{Text: fmt.Sprintf(format, args...)})
}

// insteadIf is [play.instead] under a condition.
func (p *play) insteadIf(departs bool, format string, args ...any) {
	if departs {
		p.instead(format, args...)
	}
}

// keepDepartures gives the departures that were noted while planning to a step.
func (p *play) keepDepartures(number int) {
	for _, d := range slices.Compact(p.planned) {
		d.Step = number
		p.result.Departures = append(p.result.Departures, d)
	}
}

// noOffers says why no selection of offers suits a step.
func (p *play) noOffers(s cases.Step) deed {
	if len(p.connected(s)) == 0 {
		return noFramework(s, "connected")
	}
	holder, place := cmp.Or(s.Framework, "a framework"), ""
	if s.Agent != "" {
		place = " on " + s.Agent
	}
	selections := p.selections(s)
	if len(selections) == 0 {
		return skip("%s: there is no offer to %s%s that is %s", s.Do, holder, place, cmp.Or(strings.Join(s.Offers, " and "), "held"))
	}
	fitting := 0 // the most operations that any selection has room for
	for _, sel := range selections {
		fitting = max(fitting, p.newBuilder(sel, true).addWhileFitting(s.Ops))
	}
	op := cases.Op{Do: cases.Launch}
	if fitting < len(s.Ops) {
		op = s.Ops[fitting]
	}
	return skip("%s: no offer to %s%s has what %s", s.Do, holder, place, needsOf(op))
}

// needsOf says what an operation is built from.
func needsOf(op cases.Op) string {
	needs := map[cases.Action]string{
		cases.Launch: "cpus for each task", cases.LaunchGroup: "cpus for each task", cases.Reserve: "unreserved resources, and a role other than *",
		cases.Unreserve: "a reservation", cases.Create: "reserved disk", cases.Destroy: "a volume that is not in use",
		cases.Grow: "a volume, and more reserved disk", cases.Shrink: "a volume",
	}[op.Do]
	if op.Do == cases.Reserve && op.Reserved {
		needs = "a parent role's reservation"
	} else if op.Reserved {
		needs += ", a reservation"
	}
	if op.Do == cases.LaunchGroup || op.Do == cases.Launch && op.Command == "" {
		needs += ", room for the executor"
	}
	if op.Volume {
		needs += ", a volume"
	}
	if op.Flaw != "" {
		needs += ", and a subject for the flaw " + op.Flaw
	}
	return fmt.Sprintf("%s needs: %s", op.Do, needs)
}

// await is the deed of a step that waits for something, which must be on its way.
func (p *play) await(s cases.Step) deed {
	someone := func(has func(*model.Framework) bool) bool { return slices.ContainsFunc(p.connected(s), has) }
	switch s.Do {
	case cases.AwaitHeartbeat:
		p.insteadIf(len(p.connected(s)) == 0, "await-heartbeat waited for nothing: no framework is connected")
		return deed{text: "each stream waits for a heartbeat"}
	case cases.AwaitRetry:
		if a := p.steeredAgent(); a != nil { // an acknowledgement could come before the retry is due
			return whileSteered(s, a)
		}
		p.insteadIf(!someone(func(f *model.Framework) bool {
			return len(f.Unacknowledged) > 0 || slices.ContainsFunc(f.Operations, (*model.Operation).Unacknowledged)
		}), "await-retry waited for nothing: no update is unacknowledged (see withhold)")
		return deed{text: "unacknowledged updates are waited for again"}
	}
	p.insteadIf(p.Start.OfferTimeout == 0 || !someone(func(f *model.Framework) bool { return len(f.Held()) > 0 }),
		"await-offer-timeout waited for nothing: no offer is held that could time out")
	return deed{text: "the offers are held until they time out"}
}
