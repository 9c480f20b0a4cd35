package model

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// An Accept is one ACCEPT call that the master took in.
type Accept struct {
	*Exchange
	Framework *Framework
	Offers    []*Offer // those among its ids that the framework held
	Flaw      Flaw     // of its offer ids
	Tasks     []*Task

	stream  *Stream // its framework's at the time
	agent   *Agent
	role    string
	offered resources.Set
	left    resources.Set // what the operations so far have not taken
}

func (l *Model) accept(x *Exchange, f *Framework) {
	call := x.Call.Accept
	a := &Accept{Exchange: x, Framework: f, stream: f.Stream}
	l.Accepts = append(l.Accepts, a)
	l.takeOffers(a, call.OfferIDs)
	if a.Flaw == "" {
		a.agent, a.role = a.Offers[0].Agent, a.Offers[0].Role
		a.left = a.offered
	}
	for i := range call.Operations {
		switch op := &call.Operations[i]; {
		case op.Launch != nil:
			l.launch(a, op)
		case op.LaunchGroup != nil:
			l.launchGroup(a, op)
		default:
			l.convert(a, op)
		}
	}
	for _, o := range a.Offers {
		if a.Flaw == "" {
			l.endOffer(o, Used, 0)
			continue
		}
		l.endOffer(o, Used, InvalidAccept)
		l.addFilter(o, o.Resources, x, false)
	}
	if a.Flaw == "" {
		l.returnLeftovers(a)
	}
}

// takeOffers finds the offers that an ACCEPT names, and the first flaw among its ids.
func (l *Model) takeOffers(a *Accept, ids []mesos.OfferID) {
	if len(ids) == 0 {
		a.Flaw = NoOffers
	}
	for _, id := range ids {
		o, flaw := l.offers[id.Value], Flaw("")
		switch {
		case o == nil:
			flaw = UnknownOffer
		case o.Ended != "":
			flaw = o.Ended
		case o.Framework != a.Framework:
			flaw = ForeignOffer
			l.touchForeign(a.Framework, o)
		case slices.Contains(a.Offers, o):
			flaw = RepeatedOffer
		default:
			a.Offers, a.offered = append(a.Offers, o), a.offered.Plus(o.Resources)
			if first := a.Offers[0]; o.Agent != first.Agent {
				flaw = MixedAgents
			} else if o.Role != first.Role {
				flaw = MixedRoles
			}
		}
		if a.Flaw == "" {
			a.Flaw = flaw
		}
	}
}

func (l *Model) returnLeftovers(a *Accept) {
	declined := a.left.Common(a.offered)
	cause := Declined
	if slices.ContainsFunc(a.Tasks, func(t *Task) bool { return t.Flaw != "" }) {
		cause = InvalidAccept
	}
	l.release(a.agent, declined, cause)
	l.addFilter(a.Offers[0], declined, a.Exchange, !a.offered.Any(shared))
}

// take removes resources from what an ACCEPT has left, if they are all there. A shared volume stays.
func (a *Accept) take(set resources.Set) bool {
	if !a.left.Contains(set) {
		return false
	}
	a.left = a.left.Beyond(set.Where(unshared))
	return true
}
