package properties

import (
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/ledger"
)

var maintenanceProperties = []Property{{
	ID:        "maintenance.rescind-scoped",
	Guarantee: "A schedule update rescinds offers only on agents whose unavailability it changes.",
	Source:    Suite,
	Benign:    true,
	Check: func(c *Checker) {
		// A RESCIND names no cause, so the update must be the only one there can be.
		for update := range where(c.Schedules, func(u *ledger.ScheduleUpdate) bool { return u.Alone() && c.Start.OfferTimeout == 0 }) {
			for _, o := range update.Unaffected {
				if o.Ended == ledger.Withdrawn && c.StepAt(o.EndedAt) == update.Step {
					c.Violation(o.EndedAt, "unaffected-agent", "%v on %v was rescinded, though that agent's unavailability did not change", o, o.Agent)
				} else {
					c.Exercised(update.At)
				}
			}
		}
	},
}, {
	ID:        "maintenance.affected-rescinded",
	Guarantee: "When an agent's unavailability changes, its offers are rescinded and made again with the new window.",
	Source:    "maintenance.md, Draining mode",
	Check: func(c *Checker) {
		c.Kept(ledger.AffectedRescinded, "not-rescinded")
		c.Reoffered(ledger.Rescheduled)
		for o := range where(c.Offers, func(o *ledger.Offer) bool { return o.WindowKnown && !o.Window.Equal(o.Wire.Unavailability) }) {
			c.Violation(o.At, "wrong-window", "%v on %v has the unavailability %v, but the schedule says %v", o, o.Agent, o.Wire.Unavailability, o.Window)
		}
	},
}, {
	ID:        "maintenance.inverse-rescinded",
	Guarantee: "When an agent's unavailability changes, inverse offers for it are rescinded.",
	Source:    "scheduler.proto, RescindInverseOffer",
	Check:     func(c *Checker) { c.Kept(ledger.InverseRescinded, "not-rescinded") },
}, {
	ID:        "maintenance.inverse-offered",
	Guarantee: "A framework with a task on an agent that is scheduled for maintenance gets an inverse offer.",
	Source:    "maintenance.md, Draining mode",
	Check: func(c *Checker) {
		c.Kept(ledger.InverseOffered, "missing")
		c.Kept(ledger.InverseOfferedOnReturn, "missing-after-return")
	},
}, {
	ID:        "maintenance.calls-validated",
	Guarantee: "Maintenance and draining calls succeed if they are valid, and are refused if they name a machine or agent that is unknown or in the wrong mode.",
	Source:    "maintenance.md, Scheduling, Starting and Completing maintenance",
	Check:     func(c *Checker) { c.Validated(ledger.MaintenanceCalls) },
}, {
	ID:        "maintenance.status-reflects",
	Guarantee: "The maintenance status shows each machine's mode and each framework's answer to its inverse offer.",
	Source:    "maintenance.md, Viewing maintenance status",
	Check:     func(c *Checker) { c.Kept(ledger.MaintenanceShown, "wrong-status") },
}, {
	ID:        "maintenance.down-removes-agent",
	Guarantee: "Starting maintenance removes the agent: its offers are rescinded, its tasks end, and every framework gets FAILURE.",
	Source:    "maintenance.md, Starting maintenance",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(ledger.DownRemovesAgent, "not-reported") },
}, {
	ID:        "maintenance.gone-reported",
	Guarantee: "Marking an agent gone removes it: its offers are rescinded, its tasks end, and every framework gets FAILURE.",
	Source:    "operator-http-api.md, MARK_AGENT_GONE",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(ledger.GoneReported, "not-reported") },
}, {
	ID:        "maintenance.deactivated-not-offered",
	Guarantee: "A deactivated or draining agent is not offered.",
	Source:    "operator-http-api.md, DEACTIVATE_AGENT",
	Needs:     needs(history.Draining),
	Benign:    true,
	Check:     func(c *Checker) { c.Barred(ledger.AgentDeactivated, "the agent is deactivated") },
}, {
	ID:        "maintenance.reactivated-offered",
	Guarantee: "A reactivated agent is offered again.",
	Source:    "operator-http-api.md, REACTIVATE_AGENT",
	Needs:     needs(history.Draining),
	Check:     func(c *Checker) { c.Reoffered(ledger.Reactivated) },
}, {
	ID:        "maintenance.drain-kills-tasks",
	Guarantee: "Draining an agent kills its tasks, and it is DRAINED once their ends are acknowledged.",
	Source:    "maintenance.md, Initiating Draining on a Node",
	Needs:     needs(history.Draining),
	Check:     func(c *Checker) { c.Kept(ledger.DrainEndsTasks, "not-drained") },
}}
