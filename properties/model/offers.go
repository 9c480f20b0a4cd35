package model

import (
	"fmt"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// An OfferSet is every offer that was made.
type OfferSet struct {
	Offers []*Offer

	line     *Timeline
	agents   *AgentSet
	eligible *Eligibility
	byID     map[string]*Offer
}

// An Offer is one offer as a framework received it.
type Offer struct {
	At        int
	Name      string // o1, o2 and so on
	Wire      *mesos.Offer
	Framework *Framework
	Agent     *Agent // nil if it names an agent that the model does not know
	Role      string
	Resources resources.Set
	Malformed error // what is wrong with its resources
	// Raced is set if it may have been made before the calls of its round.
	Raced bool
	// Ended is how it ended, at EndedAt, or "" while it is held.
	Ended   Flaw
	EndedAt int

	since int // the settle before it
}

func (o *Offer) String() string { return o.Name }

// Follows reports whether the offer was surely made after the call in some record had taken effect.
func (o *Offer) Follows(at int) bool { return at < o.since || !o.Raced || at == o.Framework.At }

// Held lists the offers that the framework can still use, oldest first.
func (f *Framework) Held() []*Offer { return f.held }

// Offer returns the latest offer with an id, or nil.
func (set *OfferSet) Offer(id string) *Offer { return set.byID[id] }

func (set *OfferSet) offered(s *Stream, wire *mesos.Offer) {
	f, a := s.Framework, set.agents.agentOn(wire.AgentID.Value, wire.Hostname)
	o := &Offer{
		At: set.line.At, Name: fmt.Sprint("o", len(set.Offers)+1), Wire: wire, Framework: f, Agent: a,
		Role: wire.GetAllocationInfo().GetRole(), since: set.line.Round.Since,
	}
	if wire.AllocationInfo == nil && len(f.Roles) == 1 {
		o.Role = f.Roles[0]
	}
	o.Resources, o.Malformed = resources.FromProto(wire.Resources)
	made := OfferMade{Offer: o, Namesake: set.byID[wire.ID.Value]}
	set.Offers, f.Offers, set.byID[wire.ID.Value] = append(set.Offers, o), append(f.Offers, o), o
	if a == nil || !s.Live() {
		o.Ended, o.EndedAt, o.Raced = Stale, o.At, true
	} else {
		set.hold(&made)
	}
	set.line.emit(made)
}

func (set *OfferSet) hold(made *OfferMade) {
	o, f, a, round := made.Offer, made.Framework, made.Agent, &set.line.Round
	o.Raced = set.line.Start.OfferTimeout > 0 || a.slack.Contains(o.Resources.Where(unshared))
	if !round.Raced { // in a race, it may have been made on either side of any call
		made.Despite = set.eligible.bar(f, o.Role, a, o.Resources, o.Follows)
	}
	made.AfterFilter = o.outlivesFilter()
	if made.Despite.Kind == Filtered { // so that one fault is reported once
		f.doubtFilters(func(k filterKey) bool { return k.role == o.Role })
	}
	a.Held, f.held, round.Offers = append(a.Held, o), append(f.held, o), append(round.Offers, o)
	for _, release := range a.Releases {
		if !release.offered && len(release.Left.Common(o.Resources)) > 0 {
			release.offered, made.Releases = true, append(made.Releases, release)
		}
	}
}

// end ends a held offer, and frees its resources unless the cause is zero.
func (o *Offer) end(how Flaw, cause Cause) {
	o.Ended, o.EndedAt = how, o.Agent.line.At
	o.Agent.Held, o.Framework.held = remove(o.Agent.Held, o), remove(o.Framework.held, o)
	if cause != 0 {
		o.Agent.release(o.Resources, cause)
	}
}

func (set *OfferSet) rescinded(f *Framework, id string) {
	if o := set.byID[id]; o != nil && o.Framework == f {
		o.withdraw()
	}
}

func (o *Offer) withdraw() {
	if o == nil || o.Ended != "" {
		return
	}
	round := &o.Agent.line.Round
	if round.rescinds == Converted || round.Raced {
		// The master may keep these from the framework for a while, so that its own operation gets them.
		o.refuse(o.Resources, nil, false)
	}
	o.end(Withdrawn, max(round.rescinds, Rescinded))
}

func (set *OfferSet) decline(x *Exchange) {
	for _, id := range x.Call.Decline.OfferIDs {
		if o := set.byID[id.Value]; o != nil && o.Ended == "" && o.Framework == x.Framework {
			o.end(Used, Declined)
			o.refuse(o.Resources, x, true)
		}
	}
}

// An InverseOffer is an inverse offer that a framework holds.
type InverseOffer struct {
	ID    string
	Agent *Agent
}

// InverseOffer returns the inverse offer with an id that the framework holds, or nil.
func (f *Framework) InverseOffer(id mesos.OfferID) *InverseOffer {
	for _, inverse := range f.Inverse {
		if inverse.ID == id.Value {
			return inverse
		}
	}
	return nil
}

func (set *OfferSet) inverseOffered(f *Framework, offers []mesos.InverseOffer) {
	for _, wire := range offers {
		if a := set.agents.Agent(wire.GetAgentID().GetValue()); a != nil {
			f.Inverse = append(f.Inverse, &InverseOffer{wire.OfferID.Value, a})
			set.line.emit(InverseOfferMade{f, a})
		}
	}
}

func (f *Framework) dropInverseOffers(ids ...mesos.OfferID) {
	for _, id := range ids {
		f.Inverse = remove(f.Inverse, f.InverseOffer(id))
	}
}
