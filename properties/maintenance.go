package properties

import (
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var maintenanceProperties = []Property{{
	ID:        "maintenance.rescind-scoped",
	Guarantee: "A schedule update rescinds offers only on agents whose unavailability it changes.",
	Source:    Suite,
	Benign:    true,
	Check: func(c *Checker) {
		// A RESCIND names no cause, so the update must be the only one there can be.
		for update := range where(c.Schedules, func(u *model.ScheduleUpdate) bool { return u.Alone() && c.Start.OfferTimeout == 0 }) {
			for _, o := range update.Unaffected {
				if o.Ended == model.Withdrawn && c.StepAt(o.EndedAt) == update.Step {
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
		c.Kept(model.AffectedRescinded, "not-rescinded")
		c.Reoffered(model.Rescheduled)
		for o := range where(c.Offers, func(o *model.Offer) bool { return o.WindowKnown && !o.Window.Equal(o.Wire.Unavailability) }) {
			c.Violation(o.At, "wrong-window", "%v on %v has the unavailability %v, but the schedule says %v", o, o.Agent, o.Wire.Unavailability, o.Window)
		}
	},
}, {
	ID:        "maintenance.inverse-rescinded",
	Guarantee: "When an agent's unavailability changes, inverse offers for it are rescinded.",
	Source:    "scheduler.proto, RescindInverseOffer",
	Check:     func(c *Checker) { c.Kept(model.InverseRescinded, "not-rescinded") },
}, {
	ID:        "maintenance.inverse-offered",
	Guarantee: "A framework with a task on an agent that is scheduled for maintenance gets an inverse offer.",
	Source:    "maintenance.md, Draining mode",
	Check: func(c *Checker) {
		c.Kept(model.InverseOffered, "missing")
		c.Kept(model.InverseOfferedOnReturn, "missing-after-return")
	},
}, {
	ID:        "maintenance.calls-validated",
	Guarantee: "Maintenance and draining calls succeed if they are valid, and are refused if they name a machine or agent that is unknown or in the wrong mode.",
	Source:    "maintenance.md, Scheduling, Starting and Completing maintenance",
	Check:     func(c *Checker) { c.Validated(model.MaintenanceCalls) },
}, {
	ID:        "maintenance.status-reflects",
	Guarantee: "The maintenance status shows each machine's mode and each framework's answer to its inverse offer.",
	Source:    "maintenance.md, Viewing maintenance status",
	Check:     func(c *Checker) { c.Kept(model.MaintenanceShown, "wrong-status") },
}, {
	ID:        "maintenance.down-removes-agent",
	Guarantee: "Starting maintenance removes the agent: its offers are rescinded, its tasks end, and every framework gets FAILURE.",
	Source:    "maintenance.md, Starting maintenance",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(model.DownRemovesAgent, "not-reported") },
}, {
	ID:        "maintenance.gone-reported",
	Guarantee: "Marking an agent gone removes it: its offers are rescinded, its tasks end, and every framework gets FAILURE.",
	Source:    "operator-http-api.md, MARK_AGENT_GONE",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(model.GoneReported, "not-reported") },
}, {
	ID:        "maintenance.deactivated-not-offered",
	Guarantee: "A deactivated or draining agent is not offered.",
	Source:    "operator-http-api.md, DEACTIVATE_AGENT",
	Needs:     needs(history.Draining),
	Benign:    true,
	Check:     func(c *Checker) { c.Barred(model.AgentDeactivated, "the agent is deactivated") },
}, {
	ID:        "maintenance.reactivated-offered",
	Guarantee: "A reactivated agent is offered again.",
	Source:    "operator-http-api.md, REACTIVATE_AGENT",
	Needs:     needs(history.Draining),
	Check:     func(c *Checker) { c.Reoffered(model.Reactivated) },
}, {
	ID:        "maintenance.drain-kills-tasks",
	Guarantee: "Draining an agent kills its tasks, and it is DRAINED once their ends are acknowledged.",
	Source:    "maintenance.md, Initiating Draining on a Node",
	Needs:     needs(history.Draining),
	Check:     func(c *Checker) { c.Kept(model.DrainEndsTasks, "not-drained") },
}}
