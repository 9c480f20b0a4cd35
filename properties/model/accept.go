package model

import (
	"cmp"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A TaskSet is all that frameworks have asked for with ACCEPT.
type TaskSet struct {
	Accepts    []*Accept
	Tasks      []*Task
	Executors  []*Executor
	Operations []*Operation

	line   *Timeline
	offers *OfferSet
}

// An Accept is one ACCEPT call that the master took in.
type Accept struct {
	*Exchange
	Stream *Stream  // its framework's at the time
	Offers []*Offer // those among its ids that the framework held
	Flaw   Flaw     // of its offer ids
	Role   string   // "" if it has a flaw
	Tasks  []*Task

	agent   *Agent
	offered resources.Set
	left    resources.Set // what the operations so far have not taken
}

func (set *TaskSet) accept(x *Exchange) {
	call := x.Call.Accept
	a := &Accept{Exchange: x, Stream: x.Framework.Stream}
	set.Accepts = append(set.Accepts, a)
	if len(call.OfferIDs) == 0 {
		a.Flaw = NoOffers
	}
	for _, id := range call.OfferIDs {
		a.Flaw = cmp.Or(a.Flaw, a.add(set.offers.Offer(id.Value)))
	}
	if a.Flaw == "" {
		a.agent, a.Role, a.left = a.Offers[0].Agent, a.Offers[0].Role, a.offered
	}
	for i := range call.Operations {
		switch op := &call.Operations[i]; {
		case op.Launch != nil:
			set.launch(a, op)
		case op.LaunchGroup != nil:
			set.launchGroup(a, op)
		default:
			set.request(a, op, a.convert(op))
		}
	}
	a.returnLeftovers()
}

// add takes an offer that the ACCEPT names, if its framework holds it, and says what is wrong with naming it.
func (a *Accept) add(o *Offer) Flaw {
	switch {
	case o == nil:
		return UnknownOffer
	case o.Ended != "":
		return o.Ended
	case o.Framework != a.Framework:
		return ForeignOffer
	case slices.Contains(a.Offers, o):
		return RepeatedOffer
	}
	a.Offers, a.offered = append(a.Offers, o), a.offered.Plus(o.Resources)
	switch first := a.Offers[0]; {
	case o.Agent != first.Agent:
		return MixedAgents
	case o.Role != first.Role:
		return MixedRoles
	}
	return ""
}

// convert follows an operation on reservations or volumes, and returns its flaw.
func (a *Accept) convert(op *mesos.Offer_Operation) Flaw {
	if a.Flaw != "" {
		return BadOffers
	}
	c := ConversionOf(op)
	c.checkBy(a.Framework, a.Role, op)
	c.CheckOn(a.agent, op)
	c.Flag(TooLarge, !a.left.Contains(c.From))
	if c.Flaw == "" {
		a.left = a.left.Beyond(c.From)
		if !c.resizes { // a resized volume cannot be used in the same ACCEPT
			a.left = a.left.Plus(c.To)
		}
		a.agent.convert(c)
	}
	a.agent.line.emit(ResourcesConverted{c, a.agent, a})
	return c.Flaw
}

// returnLeftovers ends the offers, and frees what the operations did not take.
func (a *Accept) returnLeftovers() {
	if a.Flaw != "" {
		for _, o := range a.Offers {
			o.end(Used, InvalidAccept)
			o.refuse(o.Resources, a.Exchange, false)
		}
		return
	}
	for _, o := range a.Offers {
		o.end(Used, 0)
	}
	declined, cause := a.left.Common(a.offered), Declined
	if slices.ContainsFunc(a.Tasks, func(t *Task) bool { return t.Flaw != "" }) {
		cause = InvalidAccept
	}
	a.agent.release(declined, cause)
	a.Offers[0].refuse(declined, a.Exchange, !a.offered.Any(shared))
}
