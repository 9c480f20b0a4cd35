package properties

import (
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/ledger"
)

var failoverProperties = []Property{{
	ID:        "failover.registry-survives",
	Guarantee: "Quota, weights, the maintenance schedule and deactivations survive a restart of the master.",
	Source:    "quota.md, weights.md and maintenance.md",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(ledger.RegistrySurvives, "forgotten") },
}, {
	ID:        "failover.tasks-survive",
	Guarantee: "A new master learns of every running task from its agents.",
	Source:    availabilityGuide + "Dealing with Partitioned or Failed Masters",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(ledger.TasksSurviveMaster, "forgotten") },
}, {
	ID:        "failover.offers-die-with-master",
	Guarantee: "No offer outlives the master that made it.",
	Source:    "reconciliation.md, Offer Reconciliation",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { rejected(c, ledger.OldMaster) },
}, {
	ID:        "failover.reconciliation-converges",
	Guarantee: "After a fault, once every agent has been heard from, reconciliation answers each task with its true state.",
	Source:    "reconciliation.md, and " + availabilityGuide + "Agent Reregistration",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { answered(c, func(q *ledger.Question) bool { return q.AfterFault }) },
}}
