package historytest

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// Offered delivers an offer for the framework's first role.
func (f *Framework) Offered(a *Agent, text string) *mesos.Offer {
	if len(f.Info.Roles) == 0 {
		return f.OfferedIn(f.Info.GetRole(), a, text)
	}
	return f.OfferedIn(f.Info.Roles[0], a, text)
}

// OfferedIn delivers an offer for a role, in the format that the framework's capabilities call for.
func (f *Framework) OfferedIn(role string, a *Agent, text string) *mesos.Offer {
	format := resources.Legacy
	refines := mesos.FrameworkInfo_Capability{Type: mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT}
	if slices.Contains(f.Info.Capabilities, refines) {
		format = resources.Refined
	}
	offers := []mesos.Offer{{
		ID: mesos.OfferID{Value: f.cluster.newID("O")}, FrameworkID: *f.Info.ID, AgentID: a.AgentID(), Hostname: a.Name,
		AllocationInfo: &mesos.Resource_AllocationInfo{Role: &role}, Resources: parse(text).Proto(format, role),
	}}
	f.Receives(scheduler.Event{Type: scheduler.Event_OFFERS, Offers: &scheduler.Event_Offers{Offers: offers}})
	return &offers[0]
}

// Rescinded delivers RESCIND.
func (f *Framework) Rescinded(o *mesos.Offer) {
	f.Receives(scheduler.Event{Type: scheduler.Event_RESCIND, Rescind: &scheduler.Event_Rescind{OfferID: o.ID}})
}

// Accepts sends ACCEPT for one offer. It sets no filter: see [Call.Refusing].
func (f *Framework) Accepts(o *mesos.Offer, operations ...mesos.Offer_Operation) Call {
	return f.AcceptsAll([]*mesos.Offer{o}, operations...)
}

// AcceptsAll is [Framework.Accepts] for any number of offers.
func (f *Framework) AcceptsAll(offers []*mesos.Offer, operations ...mesos.Offer_Operation) Call {
	accept := &scheduler.Call_Accept{Operations: operations}
	for _, o := range offers {
		accept.OfferIDs = append(accept.OfferIDs, o.ID)
	}
	return f.Sends(&scheduler.Call{Type: scheduler.Call_ACCEPT, Accept: accept}).Refusing(0)
}

// Declines sends DECLINE. It sets no filter: see [Call.Refusing].
func (f *Framework) Declines(o *mesos.Offer) Call { return f.Sends(calls.Decline(o.ID)).Refusing(0) }

// Refusing sets the filter of an ACCEPT or a DECLINE.
func (c Call) Refusing(seconds float64) Call {
	c.Call.With(calls.Filters(func(filters *mesos.Filters) { filters.RefuseSeconds = &seconds }))
	return c
}
