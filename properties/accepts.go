package properties

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

var invalidOfferLists = flaws(model.NoOffers, model.UnknownOffer, model.RepeatedOffer, model.MixedAgents,
	model.MixedRoles)

var offerUseProperties = []Property{{
	ID:        "offers.isolated",
	Guarantee: "No framework can use or take away another's offer, or inverse offer, by naming its id.",
	Source:    Suite,
	Kinds:     refusedKinds(flaws(model.ForeignOffer), "offer-lost", "inverse-offer-lost"),
	Watch: func(c *Checker) {
		onCall(c, func(x *model.Exchange) {
			call := x.Call
			for _, id := range slices.Concat(call.GetAccept().GetOfferIDs(), call.GetDecline().GetOfferIDs()) {
				if o := c.Offer(id.Value); o != nil && o.Ended == "" && o.Framework != x.Framework {
					awaitStillHeld(c, o, x.Framework)
				}
			}
			accepted, declined := call.GetAcceptInverseOffers(), call.GetDeclineInverseOffers()
			for _, id := range slices.Concat(accepted.GetInverseOfferIDs(), declined.GetInverseOfferIDs()) {
				for _, holder := range c.Frameworks {
					if holder != x.Framework && holder.InverseOffer(id) != nil {
						awaitInverseStillHeld(c, holder, id)
					}
				}
			}
		})
		acceptsRejected(c, model.ForeignOffer)
	},
}, {
	ID:        "offers.invalid-after-disconnect",
	Guarantee: "After a closed stream or a takeover no earlier offer works, and its resources are offered again.",
	Source:    "reconciliation.md, Offer Reconciliation",
	Assumes:   OnlyClient,
	Kinds:     refusedKinds(flaws(model.Stale), "not-offered"),
	Watch: func(c *Checker) {
		acceptsRejected(c, model.Stale)
		reoffered(c, "not-offered", model.Reconnected)
	},
}, {
	ID:        "offers.single-use",
	Guarantee: "An offer that has been accepted or declined does not work again.",
	Source:    schedulerAPI + "ACCEPT",
	Kinds:     refusedKinds(flaws(model.Used)),
	Watch:     func(c *Checker) { acceptsRejected(c, model.Used) },
}, {
	ID:        "offers.rescind-final",
	Guarantee: "RESCIND names an offer that the framework was made, and that offer no longer works.",
	Source:    schedulerAPI + "RESCIND",
	Kinds:     refusedKinds(flaws(model.Withdrawn), "unknown-offer"),
	Watch: func(c *Checker) {
		acceptsRejected(c, model.Withdrawn)
		On(c, func(e model.Received) {
			f, rescind := e.Stream.Framework, e.Event.Rescind
			if f == nil || rescind == nil {
				return
			}
			if o := c.Offer(rescind.OfferID.Value); o == nil || o.Framework != f {
				c.Violation(c.At, "unknown-offer", "%v got a RESCIND for %q, which it was never offered",
					f, rescind.OfferID.Value)
			}
		})
	},
}, {
	ID: "offers.no-leak-on-invalid-accept",
	Guarantee: "A rejected or partly invalid ACCEPT answers every task and launches nothing invalid, " +
		"and what was valid and unused is offered again.",
	Source:  Suite,
	Assumes: OnlyClient,
	Kinds:   refusedKinds(invalidOfferLists, "not-offered"),
	Watch: func(c *Checker) {
		acceptsRejected(c, invalidOfferLists...)
		reoffered(c, "not-offered", model.InvalidAccept)
	},
}, {
	ID: "offers.executor-resources-return",
	Guarantee: "An executor's resources are offered again when it exits, even while older offers are held, " +
		"and the fragments combine in one ACCEPT.",
	Source:  Suite,
	Assumes: OnlyClient,
	Kinds:   kinds("not-offered", "valid-offers-refused"),
	Watch: func(c *Checker) {
		reoffered(c, "not-offered", model.ExecutorExited)
		stillValid(c, func(a *model.Accept) bool { return len(a.Offers) > 1 })
	},
}, {
	ID:        "offers.held-stay-valid",
	Guarantee: "An offer works until it is used or rescinded, or its framework's subscription ends.",
	Source:    schedulerAPI + "OFFERS",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("valid-offers-refused"),
	Watch:     func(c *Checker) { stillValid(c, func(a *model.Accept) bool { return len(a.Offers) == 1 }) },
}}

func listsOffer(list *master.Response_GetFrameworks, f *model.Framework, id mesos.OfferID) bool {
	return slices.ContainsFunc(f.In(list).GetOffers(), func(held mesos.Offer) bool { return held.ID == id })
}

func awaitStillHeld(c *Checker, o *model.Offer, other *model.Framework) {
	c.AwaitRead("offer-lost", master.Call_GET_FRAMEWORKS, func(r *master.Response) error {
		return wrongIf(!listsOffer(r.GetFrameworks, o.Framework, o.Wire.ID),
			"%v lost its offer %v because %v named it", o.Framework, o, other)
	}).Unless(func() bool { return o.Ended != "" && c.Start.OfferTimeout > 0 })
}

func awaitInverseStillHeld(c *Checker, holder *model.Framework, id mesos.OfferID) {
	same := func(held mesos.InverseOffer) bool { return held.OfferID == id }
	c.AwaitRead("inverse-offer-lost", master.Call_GET_FRAMEWORKS, func(r *master.Response) error {
		return wrongIf(!slices.ContainsFunc(holder.In(r.GetFrameworks).GetInverseOffers(), same),
			"%v lost its inverse offer because another framework answered it", holder)
	}).Unless(func() bool { return c.Start.OfferTimeout > 0 })
}

// stillValid requires that the master does not take valid offers for invalid, in the ACCEPT calls that match.
func stillValid(c *Checker, matches func(*model.Accept) bool) {
	onFirstUpdate(c, func(t *model.Task, u *model.Update) {
		if a := t.Accept; a.Flaw == "" && matches(a) {
			c.Require(!u.Because(mesos.REASON_INVALID_OFFERS), u.At, "valid-offers-refused",
				"%v held %v, but %v got %v: %q",
				a.Framework, a.Offers, t, Fact("state", u.State), u.Status.GetMessage())
		}
	})
}
