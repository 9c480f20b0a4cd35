package model

import (
	"iter"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
)

// noticeTaken takes the master's word for whether a framework still has the offers and inverse offers
// that another has named in this round. No event would tell it.
func (m *Model) noticeTaken(list *master.Response_GetFrameworks) {
	if list == nil {
		return
	}
	for _, x := range m.Round.Calls {
		if !x.Taken() {
			continue
		}
		for _, o := range m.ForeignOffers(x) {
			if !o.ListedIn(list) {
				o.end(Withdrawn, Declined)
				o.refuse(o.Resources, x, false) // the caller's filter may bind the framework that lost it
			}
		}
		for holder, id := range m.ForeignInverseOffers(x) {
			if !holder.HasInverseOfferIn(list, id) {
				holder.dropInverseOffers(id)
			}
		}
	}
}

// ForeignOffers lists the offers that a call names and another framework holds.
func (set *OfferSet) ForeignOffers(x *Exchange) (foreign []*Offer) {
	for _, id := range slices.Concat(x.Call.GetAccept().GetOfferIDs(), x.Call.GetDecline().GetOfferIDs()) {
		o := set.Offer(id.Value)
		if o != nil && o.Ended == "" && o.Framework != x.Framework && !slices.Contains(foreign, o) {
			foreign = append(foreign, o)
		}
	}
	return foreign
}

// ForeignInverseOffers yields the inverse offers that a call answers and another framework holds.
func (set *FrameworkSet) ForeignInverseOffers(x *Exchange) iter.Seq2[*Framework, mesos.OfferID] {
	accepted, declined := x.Call.GetAcceptInverseOffers(), x.Call.GetDeclineInverseOffers()
	return func(yield func(*Framework, mesos.OfferID) bool) {
		for _, id := range slices.Concat(accepted.GetInverseOfferIDs(), declined.GetInverseOfferIDs()) {
			for _, holder := range set.connected {
				if holder != x.Framework && holder.InverseOffer(id) != nil && !yield(holder, id) {
					return
				}
			}
		}
	}
}

// ListedIn reports whether a list shows the offer among those of its framework.
func (o *Offer) ListedIn(list *master.Response_GetFrameworks) bool {
	same := func(held mesos.Offer) bool { return held.ID == o.Wire.ID }
	return slices.ContainsFunc(o.Framework.In(list).GetOffers(), same)
}

// HasInverseOfferIn reports whether a list shows an inverse offer among those of the framework.
func (f *Framework) HasInverseOfferIn(list *master.Response_GetFrameworks, id mesos.OfferID) bool {
	same := func(held mesos.InverseOffer) bool { return held.OfferID == id }
	return slices.ContainsFunc(f.In(list).GetInverseOffers(), same)
}
