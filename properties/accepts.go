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
	Benign:    true, // the model follows the loss of an offer
	Watch: func(c *Checker) {
		onCall(c, func(x *model.Exchange) {
			for _, o := range c.ForeignOffers(x) {
				stillListed(c, "offer-lost", o.Framework, o.ListedIn,
					Wrong("%v lost its offer %v because %v named it", o.Framework, o, x.Framework))
			}
			for holder, id := range c.ForeignInverseOffers(x) {
				listed := func(list *master.Response_GetFrameworks) bool { return holder.HasInverseOfferIn(list, id) }
				stillListed(c, "inverse-offer-lost", holder, listed,
					Wrong("%v lost its inverse offer because another framework answered it", holder))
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

// stillListed requires that the next list of frameworks shows that one still holds something.
// Its first answer decides, since the master answers in the order of the calls.
func stillListed(c *Checker, kind string, holder *model.Framework, shows func(*master.Response_GetFrameworks) bool,
	lost error,
) {
	var list *master.Response_GetFrameworks
	read := c.AwaitRead(kind, master.Call_GET_FRAMEWORKS, func(r *master.Response) error {
		list = r.GetFrameworks
		return nil
	})
	read.Uncounted().Then(func() {
		mayBeRescinded := c.Start.OfferTimeout > 0 || c.Round.Raced || holder.Offline()
		switch {
		case mayBeRescinded:
		case shows(list):
			c.Exercised(c.At)
		default:
			atRoundsEnd(c, func(at int) { c.Violation(at, kind, "%v", lost) })
		}
	})
}

// atRoundsEnd has a function called with the next settle, or else the latest record, once the history is over.
// Earlier releases of this suite waited there for a lost offer to come back, and ended the case.
func atRoundsEnd(c *Checker, check func(at int)) {
	at, next := c.At, len(c.Settles)
	c.Finally(func() {
		if next < len(c.Settles) {
			check(c.Settles[next].At)
		} else {
			check(at)
		}
	})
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

func listsOffer(list *master.Response_GetFrameworks, f *model.Framework, id mesos.OfferID) bool {
	return slices.ContainsFunc(f.In(list).GetOffers(), func(held mesos.Offer) bool { return held.ID == id })
}
