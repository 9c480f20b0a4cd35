package driver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A selection is the offer ids for one call.
type selection struct {
	framework *model.Framework
	base      *model.Offer // operations are built on it, and on the other held offers of its agent and role
	offers    []*model.Offer
	ids       []mesos.OfferID
	names     []string
}

func (sel *selection) add(offers ...*model.Offer) bool {
	for _, o := range offers {
		sel.offers = append(sel.offers, o)
		sel.addID(o.Wire.ID.Value, o.Name)
	}
	return len(offers) > 0
}

func (sel *selection) addID(id, name string) {
	sel.ids, sel.names = append(sel.ids, mesos.OfferID{Value: id}), append(sel.names, name)
}

var endings = map[string]model.Flaw{"stale": model.Stale, "rescinded": model.Withdrawn, "used": model.Used, "old-master": model.OldMaster}

// selections lists every way to choose a step's offers: one for each offer that could be the base, by agent.
func (p *play) selections(s cases.Step) []selection {
	choices := s.Offers
	if len(choices) == 0 {
		choices = []string{"held"}
	}
	needsHeld := slices.ContainsFunc(choices, func(choice string) bool {
		return slices.Contains([]string{"held", "same-agent", "other-agent", "other-role", "all", "again"}, choice)
	})
	var all []selection
	for _, f := range p.connected(s) {
		bases := f.Held()
		if !needsHeld { // any offer serves as a pattern for the operations
			bases = slices.Concat(f.Offers[max(len(f.Offers)-1, 0):], p.Offers[:min(len(p.Offers), 1)])
			bases = bases[:min(len(bases), 1)]
		}
		if slices.Equal(choices, []string{"same-agent"}) { // the offers of one agent and role would all give the same
			bases = firstOfEachPlace(bases)
		}
		for _, base := range bases {
			sel := selection{framework: f, base: base}
			if base.Agent != nil && (s.Agent == "" || s.Agent == base.Agent.Name) &&
				!slices.ContainsFunc(choices, func(choice string) bool { return !p.pickOffers(&sel, choice, needsHeld) }) {
				all = append(all, sel)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b selection) int { return cmp.Compare(a.base.Agent.Name, b.base.Agent.Name) })
	return all
}

func firstOfEachPlace(offers []*model.Offer) []*model.Offer {
	var firsts []*model.Offer
	for _, o := range offers {
		if !slices.ContainsFunc(firsts, func(first *model.Offer) bool { return first.Agent == o.Agent && first.Role == o.Role }) {
			firsts = append(firsts, o)
		}
	}
	return firsts
}

// pickOffers adds the offers of one choice to a selection, and reports whether there were any.
func (p *play) pickOffers(sel *selection, choice string, baseHeld bool) bool {
	f, base := sel.framework, sel.base
	held := func(match func(*model.Offer) bool) []*model.Offer {
		return those(f.Held(), func(o *model.Offer) bool { return match(o) && !slices.Contains(sel.offers, o) })
	}
	// Of the offers that cannot be used, the latest on the same agent is the most tempting.
	tempting := func(offers []*model.Offer) []*model.Offer {
		offers = those(offers, func(o *model.Offer) bool { return o.Agent != nil })
		if near := those(offers, func(o *model.Offer) bool { return o.Agent == base.Agent }); len(near) > 0 {
			offers = near
		}
		if len(offers) > 0 && !baseHeld {
			sel.base = offers[len(offers)-1]
		}
		return offers[max(len(offers)-1, 0):]
	}
	first := func(offers []*model.Offer) []*model.Offer { return offers[:min(len(offers), 1)] }
	switch choice {
	case "held", "again":
		return sel.add(base)
	case "same-agent":
		return sel.add(held(func(o *model.Offer) bool { return o.Agent == base.Agent && o.Role == base.Role })...)
	case "other-agent":
		return sel.add(first(held(func(o *model.Offer) bool { return o.Agent != base.Agent }))...)
	case "other-role":
		return sel.add(first(held(func(o *model.Offer) bool { return o.Role != base.Role }))...)
	case "all":
		return sel.add(held(func(*model.Offer) bool { return true })...)
	case "unknown":
		sel.addID(invented, "an unknown offer")
		return true
	case "inverse":
		if len(f.Inverse) > 0 {
			sel.addID(f.Inverse[0].ID, "an inverse offer")
		}
		return len(f.Inverse) > 0
	case "foreign":
		return p.race == nil && sel.add(tempting(those(p.Offers, func(o *model.Offer) bool { return o.Ended == "" && o.Framework != f }))...)
	}
	return sel.add(tempting(those(f.Offers, func(o *model.Offer) bool { return o.Ended == endings[choice] }))...)
}

// checkAgent notes an offer that had to be taken from another agent than the step names.
func (p *play) checkAgent(s cases.Step, sel selection) {
	p.insteadIf(s.Agent != "" && s.Agent != sel.base.Agent.Name, "%s has no such offer, so one of %v was named", s.Agent, sel.base.Agent)
}

func filters(s cases.Step) (*mesos.Filters, string) {
	switch {
	case s.Flaw == "no-filter":
		return nil, " with the default filter"
	case s.Refuse == 0:
		return &mesos.Filters{RefuseSeconds: &s.Refuse}, ""
	}
	return &mesos.Filters{RefuseSeconds: &s.Refuse}, fmt.Sprintf(", refusing for %g s", s.Refuse)
}

func (p *play) decline(s cases.Step) deed {
	sel, ok := choose(s, p.selections(s))
	if !ok {
		return p.noOffers(s)
	}
	p.checkAgent(s, sel)
	filter, filterText := filters(s)
	call := &scheduler.Call{Type: scheduler.Call_DECLINE, Decline: &scheduler.Call_Decline{OfferIDs: sel.ids, Filters: filter}}
	return p.sending(sel.framework.Name+" declines "+strings.Join(sel.names, ", ")+filterText, p.schedulerCall(sel.framework, call))
}

func (p *play) accept(s cases.Step) deed {
	fitting := func(s cases.Step) []selection {
		return those(p.selections(s), func(sel selection) bool { return p.newBuilder(sel, true).addAll(s.Ops) })
	}
	candidates := fitting(s)
	if len(candidates) == 0 && len(s.Offers) == 0 { // the fragments of an agent may do where no single offer does
		fragments := s
		fragments.Offers = []string{"same-agent"}
		candidates = fitting(fragments)
	}
	if thrifty := those(candidates, func(sel selection) bool { return p.newBuilder(sel, true).running() != nil }); len(thrifty) > 0 &&
		slices.ContainsFunc(s.Ops, func(op cases.Op) bool { return op.Executor == "running" }) {
		candidates = thrifty
	}
	sel, ok := choose(s, candidates)
	if !ok {
		return p.noOffers(s)
	}
	b := p.newBuilder(sel, false)
	b.addAll(s.Ops)
	p.planned = append(p.planned, b.departures...)
	p.checkAgent(s, sel)
	if s.Flaw == "no-offers" {
		sel.ids, sel.names = nil, []string{"no offers"}
	}
	filter, filterText := filters(s)
	call := &scheduler.Call{Type: scheduler.Call_ACCEPT, Accept: &scheduler.Call_Accept{OfferIDs: sel.ids, Operations: b.operations, Filters: filter}}
	text := strings.Join(append([]string{sel.framework.Name + " accepts " + strings.Join(sel.names, ", ")}, b.texts...), " and ")
	d := p.sending(text+filterText, p.schedulerCall(sel.framework, call))
	d.destroys = destroys(s)
	return d
}

func destroys(s cases.Step) bool {
	return slices.ContainsFunc(s.Ops, func(op cases.Op) bool { return op.Do == cases.Destroy })
}

func (p *play) reviveOrSuppress(s cases.Step) deed {
	candidates := p.connected(s)
	if restricted := those(candidates, p.Restricted); s.Do == cases.Revive && len(restricted) > 0 {
		candidates = restricted
	}
	f, ok := choose(s, candidates)
	if !ok {
		return noFramework(s, "connected")
	}
	roles := s.Roles
	if s.Flaw != "" {
		role, _ := choose(s, f.Roles)
		if roles = []string{role}; s.Flaw == "stray-role" {
			roles = append(roles, invented)
		}
	}
	call, text := &scheduler.Call{Type: scheduler.Call_REVIVE, Revive: &scheduler.Call_Revive{Roles: roles}}, f.Name+" revives"
	if s.Do == cases.Suppress {
		call, text = &scheduler.Call{Type: scheduler.Call_SUPPRESS, Suppress: &scheduler.Call_Suppress{Roles: roles}}, f.Name+" suppresses"
	}
	if len(roles) > 0 {
		text += " " + roleList(roles)
	}
	return p.sending(text, p.schedulerCall(f, call))
}

func (p *play) awaitFilters(cases.Step) deed {
	p.insteadIf(p.OnlyLongFilters(), "await-filters waited for nothing: every filter has more than %v left", model.ShortRefusal)
	return deed{text: "the short filters expire", do: func() {
		for end := p.ShortFiltersEnd(); p.working() && p.now() <= end; p.receive() {
			p.awaitRecords(end - p.now())
		}
	}}
}
