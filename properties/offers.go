package properties

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var offerProperties = []Property{{
	ID:        "offers.isolated",
	Guarantee: "No framework can use or take away another's offer, or inverse offer, by naming its id.",
	Source:    Suite,
	Check: func(c *Checker) {
		c.Kept(model.ForeignOfferSurvives, "offer-lost")
		c.Kept(model.ForeignInverseSurvives, "inverse-offer-lost")
		rejected(c, model.ForeignOffer)
	},
}, {
	ID:        "offers.invalid-after-disconnect",
	Guarantee: "After a closed stream or a takeover no earlier offer works, and its resources are offered again.",
	Source:    "reconciliation.md, Offer Reconciliation",
	Check: func(c *Checker) {
		rejected(c, model.Stale)
		c.Reoffered(model.Reconnected)
	},
}, {
	ID:        "offers.single-use",
	Guarantee: "An offer that has been accepted or declined does not work again.",
	Source:    schedulerAPI + "ACCEPT",
	Check:     func(c *Checker) { rejected(c, model.Used) },
}, {
	ID:        "offers.rescind-final",
	Guarantee: "RESCIND names an offer that the framework was made, and that offer no longer works.",
	Source:    schedulerAPI + "RESCIND",
	Check: func(c *Checker) {
		rejected(c, model.Withdrawn)
		for r := range where(c.Rescinds, func(r model.Rescind) bool { return r.Offer == nil }) {
			c.Violation(r.At, "unknown-offer", "%v got a RESCIND for %q, which it was never offered", r.Framework, r.ID)
		}
	},
}, {
	ID:        "offers.no-leak-on-invalid-accept",
	Guarantee: "A rejected or partly invalid ACCEPT answers every task and launches nothing invalid, and what was valid and unused is offered again.",
	Source:    Suite,
	Check: func(c *Checker) {
		rejected(c, model.NoOffers, model.UnknownOffer, model.RepeatedOffer, model.MixedAgents, model.MixedRoles)
		c.Reoffered(model.InvalidAccept)
	},
}, {
	ID:        "offers.executor-resources-return",
	Guarantee: "An executor's resources are offered again when it exits, even while older offers are held, and the fragments combine in one ACCEPT.",
	Source:    Suite,
	Check: func(c *Checker) {
		c.Reoffered(model.ExecutorExited)
		stillValid(c, func(a *model.Accept) bool { return len(a.Offers) > 1 })
	},
}, {
	ID:        "offers.held-stay-valid",
	Guarantee: "An offer works until it is used or rescinded, or its framework's subscription ends.",
	Source:    schedulerAPI + "OFFERS",
	Check:     func(c *Checker) { stillValid(c, func(a *model.Accept) bool { return len(a.Offers) == 1 }) },
}, {
	ID:        "offers.unique-ids",
	Guarantee: "No two offers have the same id.",
	Source:    "mesos.proto, OfferID",
	Check: func(c *Checker) {
		for _, o := range c.Offers {
			c.Require(o.Namesake == nil, o.At, "reused", "%v has the same id as %v", o, o.Namesake)
		}
	},
}, {
	ID:        "offers.well-formed",
	Guarantee: "An offer holds valid resources of one known agent, for one role of the framework that receives it.",
	Source:    "mesos.proto, Offer",
	Check: func(c *Checker) {
		c.Barred(model.NotItsRole, "that is not one of its roles")
		for _, o := range c.Offers {
			otherRole := func(r mesos.Resource) bool { return r.AllocationInfo != nil && r.AllocationInfo.GetRole() != o.Role }
			switch {
			case o.Agent == nil || o.Agent.Hostname != o.Wire.Hostname:
				c.Violation(o.At, "wrong-agent", "%v names agent %q on host %q, which do not go together", o, o.Wire.AgentID.Value, o.Wire.Hostname)
			case o.Wire.FrameworkID.Value != o.Framework.ID:
				c.Violation(o.At, "wrong-framework", "%v went to %v but names framework %q", o, o.Framework, o.Wire.FrameworkID.Value)
			case o.Malformed != nil:
				c.Violation(o.At, "bad-resources", "%v has a malformed %v", o, o.Malformed)
			default:
				c.Require(!slices.ContainsFunc(o.Wire.Resources, otherRole), o.At, "mixed-roles", "%v is for role %s but has resources allocated to another", o, o.Role)
			}
		}
	},
}, {
	ID:        "offers.timeout",
	Guarantee: "With --offer_timeout, an offer that is held for longer is rescinded.",
	Source:    schedulerAPI + "OFFERS",
	Check:     func(c *Checker) { c.Kept(model.OfferTimedOut, "not-rescinded") },
}, {
	ID:        "offers.minimum-size",
	Guarantee: "No offer is smaller than --min_allocatable_resources.",
	Source:    "configuration/master.md, --min_allocatable_resources",
	Benign:    true,
	Check: func(c *Checker) {
		c.Barred(model.TooSmall, "")
		for o := range where(c.Offers, func(o *model.Offer) bool { return !o.Allocatable }) {
			c.Violation(o.At, "too-small", "%v holds only %v; the minimum is %s", o, o.Resources, c.Start.MinAllocatable)
		}
	},
}, {
	ID:        "offers.constraints-honoured",
	Guarantee: "A role gets no offers from agents that its offer constraints exclude.",
	Source:    "scheduler.proto, OfferConstraints",
	Needs:     needs(history.OfferConstraints),
	Benign:    true,
	Check:     func(c *Checker) { c.Barred(model.Constrained, "its constraints exclude that agent") },
}, {
	ID:        "offers.conserved",
	Guarantee: "No resources are lost, and none are offered or used twice.",
	Source:    Suite,
	Check: func(c *Checker) {
		c.Reoffered(model.Unexplained, model.Declined, model.Rescinded, model.Converted, model.TaskEnded, model.AtMinimum)
		for s := range where(c.Settles, func(s *model.Settle) bool { return s.Overdraft != nil }) {
			o := s.Overdraft
			c.Violation(s.At, overdraftKind(o), "%v: %v has %v more than the agent had left", o.Agent, o.Owner, o.Excess)
		}
	},
}}

// overdraftKind sets apart the offers that were left with a shared volume that someone else destroyed.
func overdraftKind(o *model.Overdraft) string {
	switch offer, _ := o.Owner.(*model.Offer); o.Destroyer {
	case "":
		return "given-twice"
	case model.ByOperator:
		return "volume-destroyed-by-operator"
	case model.Meanwhile:
		return "volume-offered-while-destroyed"
	case offer.Role:
		return "volume-destroyed-in-same-role"
	}
	return "volume-destroyed-in-other-role"
}

// rejected requires that each task of an ACCEPT with flawed offer ids is answered, and does not start.
func rejected(c *Checker, flaws ...model.Flaw) {
	for accept := range c.AcceptsWith(flaws...) {
		for _, t := range accept.Tasks {
			refusedWith(c, t, accept.Flaw, mesos.TASK_LOST, mesos.TASK_DROPPED)
		}
	}
}

// refusedWith requires that an invalid task's first update has one of some states.
func refusedWith(c *Checker, t *model.Task, flaw model.Flaw, states ...mesos.TaskState) {
	if len(t.Updates) == 0 {
		c.Paid(t.Answer, "launched-"+string(flaw))
		return
	}
	u := t.Updates[0]
	kind := "launched-" + string(flaw)
	if model.Terminal(u.State) && len(u.Status.UUID) == 0 {
		kind = "wrong-state"
	}
	c.Require(slices.Contains(states, u.State), u.At, kind, "%v is invalid (%s) and should get %v, but got %v", t, flaw, states, u.State)
}

// stillValid requires that the master does not take valid offers for invalid.
func stillValid(c *Checker, match func(*model.Accept) bool) {
	for accept := range c.AcceptsWith("") {
		for t := range where(accept.Tasks, func(t *model.Task) bool { return match(accept) && len(t.Updates) > 0 }) {
			u := t.Updates[0]
			c.Require(!hasReason(u, mesos.REASON_INVALID_OFFERS), u.At, "valid-offers-refused",
				"%v held %v, but %v got %v: %q", accept.Framework, accept.Offers, t, u.State, u.Status.GetMessage())
		}
	}
}

func hasReason(u *model.Update, reason mesos.TaskStatus_Reason) bool {
	return u.Status.Reason != nil && *u.Status.Reason == reason
}
