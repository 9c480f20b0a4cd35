package properties

import (
	"net/http"
	"strings"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var failoverProperties = []Property{{
	ID:        "failover.registry-survives",
	Guarantee: "Quota, weights, the maintenance schedule and deactivations survive a restart of the master.",
	Source:    "quota.md, weights.md and maintenance.md",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(model.RegistrySurvives, "forgotten") },
}, {
	ID:        "failover.tasks-survive",
	Guarantee: "A new master learns of every running task from its agents.",
	Source:    availabilityGuide + "Dealing with Partitioned or Failed Masters",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(model.TasksSurviveMaster, "forgotten") },
}, {
	ID:        "failover.offers-die-with-master",
	Guarantee: "No offer outlives the master that made it.",
	Source:    "reconciliation.md, Offer Reconciliation",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { rejected(c, model.OldMaster) },
}, {
	ID:        "failover.reconciliation-converges",
	Guarantee: "After a fault, once every agent has been heard from, reconciliation answers each task with its true state.",
	Source:    "reconciliation.md, and " + availabilityGuide + "Agent Reregistration",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { answered(c, func(q *model.Question) bool { return q.AfterFault }) },
}, {
	ID:        "failover.one-leader",
	Guarantee: "Of several masters, exactly one serves at a time.",
	Source:    "high-availability.md",
	Needs:     needs(history.ZooKeeper),
	Check: func(c *Checker) {
		for step := range where(c.Steps, func(s *model.Step) bool { return len(s.Replies) > 1 }) {
			serving := leaders(step)
			c.Require(len(serving) == 1, step.Replies[len(step.Replies)-1].At, "not-one", "the masters that serve are %v", serving)
		}
	},
}, {
	ID:        "failover.followers-redirect",
	Guarantee: "A master that does not lead answers 307, and names the one that does.",
	Source:    schedulerAPI + "Master detection",
	Needs:     needs(history.ZooKeeper),
	Check: func(c *Checker) {
		for step := range where(c.Steps, func(s *model.Step) bool { return len(leaders(s)) == 1 }) {
			leader := leaders(step)[0]
			for x := range where(step.Replies, func(x *model.Exchange) bool { return x.Who != leader }) {
				c.Require(x.Status == http.StatusTemporaryRedirect && strings.Contains(x.Envelope().Location, "//"+leader+":"), x.At, "no-redirect",
					"%s answered %d with the location %q, while %s leads", x.Who, x.Status, x.Envelope().Location, leader)
			}
		}
	},
}}

// leaders names the masters that served a step's call.
func leaders(step *model.Step) []string {
	var names []string
	for x := range where(step.Replies, func(x *model.Exchange) bool { return x.OK() }) {
		names = append(names, x.Who)
	}
	return names
}
