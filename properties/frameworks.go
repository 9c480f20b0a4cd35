package properties

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var frameworkProperties = []Property{{
	ID:        "frameworks.invalid-refused",
	Guarantee: "A SUBSCRIBE with an invalid FrameworkInfo gets a 4xx status or an ERROR, and no subscription.",
	Source:    schedulerAPI + "SUBSCRIBE and ERROR",
	Check: func(c *Checker) {
		notSubscribed(c, model.BadRole, model.DuplicateRole, model.RolesMismatch, model.StraySuppressed,
			model.HugeFailover, model.BadConstraints, model.IDsDiffer)
	},
}, {
	ID:        "frameworks.principal-fixed",
	Guarantee: "A framework cannot be taken over under another principal.",
	Source:    schedulerAPI + "UPDATE_FRAMEWORK, Disallowed updates",
	Check:     func(c *Checker) { notSubscribed(c, model.OtherPrincipal) },
}, {
	ID:        "frameworks.removal-final",
	Guarantee: "While the same master runs, a removed framework cannot subscribe again.",
	Source:    schedulerAPI + "Disconnections",
	Needs:     needs(history.RemovedFrameworks),
	Check:     func(c *Checker) { notSubscribed(c, model.RemovedID) },
}, {
	ID:        "frameworks.id-stable",
	Guarantee: "A new framework gets a new id, and one that subscribes again keeps its own.",
	Source:    schedulerAPI + "SUBSCRIBE",
	Check: func(c *Checker) {
		for s := range where(c.Streams, func(s *model.Stream) bool { return s.Framework != nil }) {
			if s.Claimed != nil {
				c.Require(s.GivenID == s.Claimed.ID, s.SubscribedAt, "changed", "%s subscribed as %q and was told it is %q", s.Who, s.Claimed.ID, s.GivenID)
			} else {
				c.Require(s.GivenID != "" && !s.IDTaken, s.SubscribedAt, "not-new", "%s was given the id %q, which is not a new one", s.Who, s.GivenID)
			}
		}
	},
}, {
	ID:        "frameworks.takeover-evicts",
	Guarantee: "When a second instance subscribes, the first gets an ERROR and its stream ends.",
	Source:    schedulerAPI + "ERROR and Disconnections",
	Check:     func(c *Checker) { c.Kept(model.OldStreamEvicted, "not-evicted") },
}, {
	ID:        "frameworks.tasks-survive-disconnect",
	Guarantee: "Within its failover timeout, a disconnected framework stays registered and its tasks go on.",
	Source:    schedulerAPI + "Disconnections",
	Check: func(c *Checker) {
		for _, d := range c.Debts {
			if d.Promise == model.DisconnectNoticed && d.OverdueAt != 0 {
				c.Paid(d, "not-listed-as-disconnected")
			}
		}
		for t := range where(c.Tasks, func(t *model.Task) bool { return t.Orphaned && c.FirstFault == 0 }) {
			if t.Final != nil && t.Final.Unasked {
				c.Violation(t.Final.At, "task-ended", "%v ended with %v after its framework had been disconnected", t, t.Final.State)
			} else {
				c.Exercised(t.At)
			}
		}
		for s := range where(c.Settles, func(s *model.Settle) bool {
			return s.Overdraft != nil && s.Overdraft.Orphan != nil && c.FirstFault == 0
		}) {
			if o := s.Overdraft; o.Orphan.Resources.Contains(o.Excess) {
				c.Violation(s.At, "task-ended", "the resources of %v, whose framework is disconnected, went to %v", o.Orphan, o.Owner)
			}
		}
	},
}, {
	ID:        "frameworks.failover-timeout",
	Guarantee: "A framework that stays disconnected past its failover timeout is removed.",
	Source:    schedulerAPI + "Disconnections",
	Check:     func(c *Checker) { c.Kept(model.FailoverEnforced, "not-removed") },
}, {
	ID:        "frameworks.teardown-frees",
	Guarantee: "Removing a framework ends its stream, and all that it had is offered again.",
	Source:    schedulerAPI + "TEARDOWN",
	Check: func(c *Checker) {
		c.Kept(model.TeardownEndsStream, "stream-open")
		c.Reoffered(model.TornDown)
	},
}, {
	ID:        "frameworks.update-validated",
	Guarantee: "UPDATE_FRAMEWORK succeeds if it is valid, and is refused if it is not or if it changes the principal, user or checkpoint flag.",
	Source:    schedulerAPI + "UPDATE_FRAMEWORK",
	Needs:     needs(history.UpdateFramework),
	Check:     func(c *Checker) { c.Validated(model.FrameworkUpdates) },
}, {
	ID:        "frameworks.dropped-role-rescinded",
	Guarantee: "When UPDATE_FRAMEWORK drops a role, that role's offers are rescinded and it gets no more.",
	Source:    schedulerAPI + "Updating framework roles",
	Needs:     needs(history.UpdateFramework),
	Check:     func(c *Checker) { c.Kept(model.DroppedRoleRescinded, "not-rescinded") },
}, {
	ID:        "frameworks.resource-format",
	Guarantee: "Offers use the reservation format that the framework's capabilities call for, and name their role if it is MULTI_ROLE.",
	Source:    "mesos.proto, Resource and FrameworkInfo.Capability",
	Benign:    true,
	Check: func(c *Checker) {
		for o := range where(c.Offers, func(o *model.Offer) bool { return o.Ended != model.Stale || o.EndedAt > o.At }) {
			refines := o.Can(mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT)
			wrong := slices.ContainsFunc(o.Wire.Resources, func(r mesos.Resource) bool {
				return refines && r.Reservation != nil || !refines && len(r.Reservations) == 1
			})
			c.Require(!wrong, o.At, "wrong-format", "the reservations in %v are not in the format that %v understands", o, o.Framework)
			if o.Can(mesos.FrameworkInfo_Capability_MULTI_ROLE) && o.Wire.AllocationInfo == nil {
				c.Violation(o.At, "no-allocation-info", "%v does not say which role it is for", o)
			}
		}
	},
}}

func notSubscribed(c *Checker, flaws ...model.Flaw) {
	for s := range where(c.Streams, func(s *model.Stream) bool { return slices.Contains(flaws, s.Flaw) }) {
		switch {
		case s.Framework != nil:
			c.Violation(s.SubscribedAt, "accepted-"+string(s.Flaw), "an invalid %v (%s) got SUBSCRIBED", s.Exchange, s.Flaw)
		case s.EvictedAt != 0:
			c.Violation(s.EvictedAt, "accepted-"+string(s.Flaw), "an invalid %v (%s) ended the framework's subscription", s.Exchange, s.Flaw)
		case s.Answer != nil:
			c.Paid(s.Answer, "unanswered")
		default:
			c.Require(s.Refused(), s.At, "wrong-status", "an invalid %v (%s) got %d", s.Exchange, s.Flaw, s.Status)
		}
	}
}
