package model

import (
	"fmt"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// The flaws of the offer ids in a call. The first three are also how an offer ends.
const (
	Used          Flaw = "used-offer"
	Stale         Flaw = "stale-offer"
	Withdrawn     Flaw = "rescinded-offer"
	NoOffers      Flaw = "no-offers"
	UnknownOffer  Flaw = "unknown-offer"
	RepeatedOffer Flaw = "repeated-offer"
	ForeignOffer  Flaw = "foreign-offer"
	MixedAgents   Flaw = "mixed-agents"
	MixedRoles    Flaw = "mixed-roles"
	OldMaster     Flaw = "offer-of-old-master"
)

// An Offer is one offer as a framework received it.
type Offer struct {
	At        int
	Name      string // o1, o2 and so on
	Wire      *mesos.Offer
	Framework *Framework
	Agent     *Agent // nil if it names an agent that the ledger does not know
	Role      string
	Resources resources.Set
	Malformed error // what is wrong with its resources
	// AgentTotal is all that the agent had when the offer was made.
	AgentTotal resources.Set
	// Info is what the framework said of itself when the offer was made.
	Info mesos.FrameworkInfo

	// Ended is how it ended, at EndedAt, or "" while it is held.
	Ended   Flaw
	EndedAt int

	// Despite is the bar that should have prevented the offer, if any.
	Despite Bar
	// Contested is set if another framework was barred from these resources.
	Contested bool
	// PastFilter is set if the framework had a filter on the agent, on less than this.
	PastFilter bool
	// AfterFilter is set if it holds what a filter hid that has just expired.
	AfterFilter bool
	// Namesake is an earlier offer with the same id.
	Namesake *Offer
	// Window is the unavailability that it has to carry, if WindowKnown.
	Window      *mesos.Unavailability
	WindowKnown bool
	// Allocatable reports whether it reaches the master's minimum size.
	Allocatable bool
	// Raced is set if it may have been made before this step's calls, so that these do not bind it.
	Raced bool

	received  time.Duration
	destroyer string // of a shared volume in it
}

func (o *Offer) String() string { return o.Name }

// OfDestroyedVolume reports whether a periodic allocation put a shared volume into the offer while that was being rescinded and destroyed.
func (o *Offer) OfDestroyedVolume() bool { return o.destroyer == Meanwhile }

// Can reports whether the framework had a capability when the offer was made.
func (o *Offer) Can(c mesos.FrameworkInfo_Capability_Type) bool { return capable(&o.Info, c) }

// A Rescind is one RESCIND event.
type Rescind struct {
	At        int
	Framework *Framework
	ID        string
	Offer     *Offer // nil if the framework was never made this offer
}

// Held lists the offers that the framework can still use, oldest first.
func (f *Framework) Held() []*Offer { return f.held }

// Offer returns the latest offer with an id, or nil.
func (l *Model) Offer(id string) *Offer { return l.offers[id] }

func (l *Model) offered(s *Stream, wire *mesos.Offer) {
	f := s.Framework
	o := &Offer{
		At: l.at, Name: fmt.Sprint("o", len(l.Offers)+1), Wire: wire, Framework: f, Info: f.Info,
		Agent: l.agentOn(wire.AgentID.Value, wire.Hostname), Role: wire.GetAllocationInfo().GetRole(),
		Namesake: l.offers[wire.ID.Value], received: l.now,
	}
	if wire.AllocationInfo == nil && len(f.Roles) == 1 {
		o.Role = f.Roles[0]
	}
	o.Resources, o.Malformed = resources.FromProto(wire.Resources)
	o.Allocatable = l.allocatable(f, o.Role, o.Resources)
	l.Offers, f.Offers, l.offers[wire.ID.Value] = append(l.Offers, o), append(f.Offers, o), o
	a := o.Agent
	if a == nil || !s.Live() {
		o.Ended, o.EndedAt, o.Raced = Stale, l.at, true
		return
	}
	o.Raced = l.Start.OfferTimeout > 0 || a.slack.Contains(o.Resources.Where(unshared))
	binds := func(since int) bool { return since < l.settledAt || !o.Raced || since == f.Streams[0].SubscribedAt }
	o.Window = a.window
	if !l.step().Race { // in a race, it may have been made on either side of any call
		o.Despite, o.WindowKnown = l.bar(f, o.Role, a, o.Resources, binds), !a.windowLoose && binds(a.windowAt)
	}
	if !l.Start.Stepped && len(o.Resources.Common(l.step().recalled)) > 0 {
		o.destroyer = Meanwhile
	}
	o.AgentTotal, o.AfterFilter = a.Total, l.outlives(o)
	o.Contested = l.barredRival(f, a, o.Resources)
	o.PastFilter = o.Despite == NoBar && l.filtering(f, o.Role, a)
	a.Held, f.held, l.fresh = append(a.Held, o), append(f.held, o), append(l.fresh, o)
	for _, release := range a.releases {
		if release.OfferedAt == 0 && len(release.left.Common(o.Resources)) > 0 {
			release.OfferedAt = l.at
		}
	}
	f.disproveFilters(o)
}

// endOffer ends a held offer, and frees its resources unless the cause is zero.
func (l *Model) endOffer(o *Offer, how Flaw, cause Cause) {
	o.Ended, o.EndedAt = how, l.at
	o.Agent.Held, o.Framework.held = remove(o.Agent.Held, o), remove(o.Framework.held, o)
	if cause != 0 {
		l.release(o.Agent, o.Resources, cause)
	}
}

func (l *Model) rescinded(f *Framework, id string) {
	o := l.offers[id]
	if o != nil && o.Framework != f {
		o = nil
	}
	l.Rescinds = append(l.Rescinds, Rescind{l.at, f, id, o})
	l.withdraw(o)
}

func (l *Model) withdraw(o *Offer) {
	if o == nil || o.Ended != "" {
		return
	}
	cause := l.step().rescind
	if cause == Converted || l.step().Race {
		// The master may keep these from the framework for a while, so that its own operation gets them.
		l.addFilter(o, o.Resources, nil, false)
	}
	l.endOffer(o, Withdrawn, max(cause, Rescinded))
}

func (l *Model) oweRescind(p Promise, o *Offer, why string) *Debt {
	return l.owe(p, func() bool { return o.Ended != "" }, "%v on %v was not rescinded, though %s", o, o.Agent, why)
}

func (l *Model) decline(x *Exchange, f *Framework) {
	for _, id := range x.Call.Decline.OfferIDs {
		switch o := l.offers[id.Value]; {
		case o == nil || o.Ended != "":
		case o.Framework != f:
			l.touchForeign(f, o)
		default:
			l.endOffer(o, Used, Declined)
			l.addFilter(o, o.Resources, x, true)
		}
	}
}

// touchForeign notes that a framework named an offer that another holds.
func (l *Model) touchForeign(f *Framework, o *Offer) {
	l.oweState(ForeignOfferSurvives, master.Call_GET_FRAMEWORKS, func(r *master.Response) string {
		listed := listedFramework(r.GetFrameworks, o.Framework.ID)
		if slices.ContainsFunc(listed.GetOffers(), func(held mesos.Offer) bool { return held.ID == o.Wire.ID }) {
			return ""
		}
		return fmt.Sprintf("%v lost its offer %v because %v named it", o.Framework, o, f)
	}).unless(func() bool { return o.Ended != "" && l.Start.OfferTimeout > 0 })
}

func (l *Model) awaitOfferTimeouts() {
	timeout := l.Start.OfferTimeout
	for _, a := range l.Agents {
		for _, o := range a.Held {
			if timeout > 0 {
				l.oweRescind(OfferTimedOut, o, fmt.Sprint("offers time out after ", timeout)).Timer = max(o.received+timeout-l.now, 0)
			}
		}
	}
}
