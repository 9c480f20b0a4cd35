package cases

import (
	"cmp"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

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

// endings are the choices of an offer that has ended, with how it did.
var endings = map[string]model.Flaw{
	"stale": model.Stale, "rescinded": model.Withdrawn, "used": model.Used, "old-master": model.OldMaster,
}

func first[T any](list []T) []T { return list[:min(len(list), 1)] }
func last[T any](list []T) []T  { return list[max(len(list)-1, 0):] }

func samePlace(a, b *model.Offer) bool { return a.Agent == b.Agent && a.Role == b.Role }

// selections lists every way to choose a step's offers: one for each offer that could be the base, by agent.
func (p *Planner) selections(s Step) []selection {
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
			bases = first(slices.Concat(last(f.Offers), first(p.Offers)))
		}
		for i, base := range bases {
			// The offers of one agent and role would all give the same.
			repeats := slices.Equal(choices, []string{"same-agent"}) &&
				slices.ContainsFunc(bases[:i], func(o *model.Offer) bool { return samePlace(o, base) })
			if repeats || base.Agent == nil || s.Agent != "" && s.Agent != base.Agent.Name {
				continue
			}
			sel := selection{framework: f, base: base}
			lacking := func(choice string) bool { return !p.pickOffers(&sel, choice, needsHeld) }
			if !slices.ContainsFunc(choices, lacking) {
				all = append(all, sel)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b selection) int { return cmp.Compare(a.base.Agent.Name, b.base.Agent.Name) })
	return all
}

// pickOffers adds the offers of one choice to a selection, and reports whether there were any.
func (p *Planner) pickOffers(sel *selection, choice string, baseHeld bool) bool {
	f, base := sel.framework, sel.base
	others := those(f.Held(), func(o *model.Offer) bool { return !slices.Contains(sel.offers, o) })
	// Of the offers that cannot be used, the latest on the same agent is the most tempting.
	tempting := func(offers []*model.Offer, unusable func(*model.Offer) bool) bool {
		offers = those(offers, func(o *model.Offer) bool { return o.Agent != nil && unusable(o) })
		offers = last(preferably(offers, func(o *model.Offer) bool { return o.Agent == base.Agent }))
		if len(offers) > 0 && !baseHeld {
			sel.base = offers[0]
		}
		return sel.add(offers...)
	}
	switch choice {
	case "held", "again":
		return sel.add(base)
	case "same-agent":
		return sel.add(those(others, func(o *model.Offer) bool { return samePlace(o, base) })...)
	case "other-agent":
		return sel.add(first(those(others, func(o *model.Offer) bool { return o.Agent != base.Agent }))...)
	case "other-role":
		return sel.add(first(those(others, func(o *model.Offer) bool { return o.Role != base.Role }))...)
	case "all":
		return sel.add(others...)
	case "unknown":
		sel.addID(invented, "an unknown offer")
		return true
	case "inverse":
		if len(f.Inverse) > 0 {
			sel.addID(f.Inverse[0].ID, "an inverse offer")
		}
		return len(f.Inverse) > 0
	case "foreign":
		foreign := func(o *model.Offer) bool { return o.Ended == "" && o.Framework != f }
		return p.Race == nil && tempting(p.Offers, foreign)
	}
	return tempting(f.Offers, func(o *model.Offer) bool { return o.Ended == endings[choice] })
}

// fitting lists the selections that have room for a step's operations.
func (p *Planner) fitting(s Step) []selection {
	return those(p.selections(s), func(sel selection) bool { return p.trial().builderOn(sel).add(s.Ops...) })
}

// chooseOffers picks one of the selections that suit a step, or says why there is none.
func (p *Planner) chooseOffers(s Step, candidates []selection) selection {
	if len(candidates) == 0 {
		p.chooseConnected(s)
		holder := cmp.Or(s.Framework, "a framework") + when(s.Agent != "", " on "+s.Agent)
		selections, wanted := p.selections(s), cmp.Or(strings.Join(s.Offers, " and "), "held")
		need(len(selections) > 0, "there is no offer to %s that is %s", holder, wanted)
		built := 0 // the most operations that any selection has room for
		for _, sel := range selections {
			b := p.trial().builderOn(sel)
			b.add(s.Ops...)
			built = max(built, len(b.operations))
		}
		need(false, "no offer to %s has what %s", holder, needsOf(s.Ops[built]))
	}
	sel := choose(s, candidates, "")
	p.insteadIf(s.Agent != "" && s.Agent != sel.base.Agent.Name,
		"%s has no such offer, so one of %v was named", s.Agent, sel.base.Agent)
	return sel
}
