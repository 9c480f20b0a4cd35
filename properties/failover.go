package properties

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var failoverProperties = []Property{{
	ID:        "failover.registry-survives",
	Guarantee: "What an operator has set of quota, weights, schedule and deactivations survives the master.",
	Source:    "quota.md, weights.md and maintenance.md",
	Needs:     needs(history.Faults),
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("forgotten"),
	Watch: func(c *Checker) {
		On(c, func(model.MasterRestarted) {
			if modes := awaitModes(c, "forgotten"); !anyScheduled(c) {
				modes.Uncounted()
			}
			if len(c.Quota) > 0 {
				c.AwaitRead("forgotten", master.Call_GET_QUOTA, func(r *master.Response) error {
					return quotasDiffer(c, r)
				})
			}
			if len(c.Weights) > 0 {
				c.AwaitRead("forgotten", master.Call_GET_WEIGHTS, func(r *master.Response) error {
					return weightsDiffer(c, r)
				})
			}
			agents := c.AwaitRead("forgotten", master.Call_GET_AGENTS, func(r *master.Response) error {
				return deactivationsDiffer(c, r)
			}).Unless(agentsReturn(c))
			if !anyDeactivated(c) {
				agents.Uncounted()
			}
		})
	},
}, {
	// This property and the next three each go into one part of the registry, and count only if that had something.
	// What the first property finds, they leave to it.
	ID:        "failover.quota-survives",
	Guarantee: "A new master lists each quota once, and as it was set, in both forms of GET_QUOTA.",
	Source:    "quota.md",
	Needs:     needs(history.Faults, history.QuotaLimits),
	Assumes:   Settles | OnlyClient | WholeMessages,
	Kinds:     kinds("changed"),
	Watch: func(c *Checker) {
		afterRestart(c, master.Call_GET_QUOTA, func() bool { return len(c.Quota) > 0 }, quotaStatusDiffers)
	},
}, {
	ID:        "failover.weights-survive",
	Guarantee: "A new master lists each weight as it was last set, and none that was set back to 1.",
	Source:    "weights.md",
	Needs:     needs(history.Faults),
	Assumes:   Settles | OnlyClient | WholeMessages,
	Kinds:     kinds("changed"),
	Watch: func(c *Checker) {
		afterRestart(c, master.Call_GET_WEIGHTS, func() bool { return len(c.Weights) > 0 }, weightListDiffers)
	},
}, {
	ID:        "failover.schedule-survives",
	Guarantee: "A new master has each scheduled machine in the window that it was given.",
	Source:    "maintenance.md",
	Needs:     needs(history.Faults),
	Assumes:   Settles | OnlyClient | WholeMessages,
	Kinds:     kinds("changed"),
	Watch: func(c *Checker) {
		afterRestart(c, master.Call_GET_MAINTENANCE_SCHEDULE, func() bool { return anyScheduled(c) }, scheduleDiffers)
	},
}, {
	ID:        "failover.deactivation-survives",
	Guarantee: "A new master keeps a deactivated agent inactive, and a drained one drained.",
	Source:    "maintenance.md",
	Needs:     needs(history.Faults, history.Draining),
	Assumes:   Settles | OnlyClient | WholeMessages,
	Kinds:     kinds("changed"),
	Watch: func(c *Checker) {
		afterRestart(c, master.Call_GET_AGENTS, func() bool { return anyDeactivated(c) }, inactivityDiffers)
	},
}, {
	ID:        "failover.tasks-survive",
	Guarantee: "A new master learns of every running task from its agents.",
	Source:    availabilityGuide + "Dealing with Partitioned or Failed Masters",
	Needs:     needs(history.Faults),
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("forgotten"),
	Watch: func(c *Checker) {
		On(c, func(model.MasterRestarted) {
			c.AwaitRead("forgotten", master.Call_GET_STATE, func(r *master.Response) error {
				return tasksDiffer(c, r.GetGetState())
			}).Unless(agentsReturn(c))
		})
	},
}, {
	ID:        "failover.offers-die-with-master",
	Guarantee: "No offer outlives the master that made it.",
	Source:    "reconciliation.md, Offer Reconciliation",
	Needs:     needs(history.Faults),
	Kinds:     refusedKinds(flaws(model.OldMaster)),
	Watch:     func(c *Checker) { acceptsRejected(c, model.OldMaster) },
}, {
	ID: "failover.reconciliation-converges",
	Guarantee: "After a fault, once every agent has been heard from, " +
		"reconciliation answers each task with its true state.",
	Source:  "reconciliation.md, and " + availabilityGuide + "Agent Reregistration",
	Needs:   needs(history.Faults),
	Assumes: Settles | OnlyClient,
	Kinds:   kinds("unanswered", "wrong-state"),
	Watch:   func(c *Checker) { reconciled(c, func(bool) bool { return c.FirstFault != 0 }) },
}, {
	ID:        "failover.one-leader",
	Guarantee: "Of several masters, exactly one serves at a time.",
	Source:    "high-availability.md",
	Needs:     needs(history.ZooKeeper),
	Assumes:   Settles,
	Kinds:     kinds("not-one"),
	Watch: func(c *Checker) {
		onPoll(c, func(replies []*model.Exchange, serving []string) {
			if len(replies) > 1 {
				c.Require(len(serving) == 1, replies[len(replies)-1].At, "not-one",
					"the masters that serve are %v", Fact("masters", serving))
			}
		})
	},
}, {
	ID:        "failover.followers-redirect",
	Guarantee: "A master that does not lead answers 307, and names the one that does.",
	Source:    schedulerAPI + "Master detection",
	Needs:     needs(history.ZooKeeper),
	Assumes:   Settles,
	Kinds:     kinds("no-redirect"),
	Watch: func(c *Checker) {
		onPoll(c, func(replies []*model.Exchange, serving []string) {
			if len(serving) != 1 {
				return
			}
			for x := range where(replies, func(x *model.Exchange) bool { return x.To != serving[0] }) {
				location := x.Envelope().Location
				redirects := x.Status == http.StatusTemporaryRedirect && strings.Contains(location, "//"+serving[0]+":")
				c.Require(redirects, x.At, "no-redirect", "%s answered %d with the location %q, while %s leads",
					Fact("master", x.To), Fact("status", x.Status), location, serving[0])
			}
		})
	},
}}

// onPoll gives a function each round's replies of chosen masters, and the names of those that served the call.
func onPoll(c *Checker, react func(replies []*model.Exchange, serving []string)) {
	var replies []*model.Exchange
	On(c, func(e model.OtherCalled) {
		if e.To != "" && e.API == history.OperatorAPI {
			replies = append(replies, e.Exchange)
		}
	})
	On(c, func(model.Settled) {
		var serving []string
		for x := range where(replies, (*model.Exchange).Taken) {
			serving = append(serving, x.To)
		}
		react(replies, serving)
		replies = nil
	})
}

// afterRestart awaits that a new master gives a right answer to a read, if there is something for that to show.
func afterRestart(
	c *Checker, read master.Call_Type, shows func() bool, differs func(*Checker, *master.Response) error,
) {
	On(c, func(model.MasterRestarted) {
		if c.Start.Abridged || !shows() {
			return
		}
		round, returning := c.Round.Since, agentsReturn(c)
		c.AwaitRead("changed", read, func(r *master.Response) error {
			err := differs(c, r)
			return wrongIf(err != nil, "after a restart of the master, %v %v", Fact("read", read), err)
		}).Unless(func() bool { return c.Round.Since != round || read == master.Call_GET_AGENTS && returning() })
	})
}

func inactivityDiffers(c *Checker, r *master.Response) error {
	deactivated := func(a *model.Agent) bool { return a.Link == model.Connected && a.Deactivated != 0 }
	for a := range where(c.Agents, deactivated) {
		listed := a.In(r.GetAgents)
		err := cmp.Or(
			flagDiffers("deactivated", listed.GetDeactivated(), true, false),
			flagDiffers("active", listed.GetActive(), false, true),
			lacksIf(a.Draining && listed.GetDrainInfo() == nil, "drain_info"))
		if err != nil {
			return entryOf(a, err)
		}
	}
	return nil
}

func anyDeactivated(c *Checker) bool {
	deactivated := func(a *model.Agent) bool { return a.Deactivated != 0 && a.Link <= model.Returning }
	return slices.ContainsFunc(c.Agents, deactivated)
}

func agentsReturn(c *Checker) func() bool {
	return func() bool {
		return slices.ContainsFunc(c.Agents, func(a *model.Agent) bool { return a.Link == model.Returning })
	}
}

func quotasDiffer(c *Checker, r *master.Response) error {
	var listed, want []string
	for _, config := range r.GetGetQuota().GetStatus().Configs {
		if q := model.QuotaOf(config); !q.Empty() {
			listed = append(listed, fmt.Sprint(config.Role, " ", q))
		}
	}
	for role, q := range c.Quota {
		want = append(want, fmt.Sprint(role, " ", q))
	}
	return compareLists("GET_QUOTA", listed, want)
}

func weightsDiffer(c *Checker, r *master.Response) error {
	for _, role := range c.WeightedRoles() {
		weight := c.Weights[role]
		listed := func(w mesos.WeightInfo) bool { return w.GetRole() == role && w.Weight == weight }
		if weight != 1 && !slices.ContainsFunc(r.GetGetWeights().GetWeightInfos(), listed) {
			return Wrong("GET_WEIGHTS lacks the weight %v of %s", weight, Fact("role", role))
		}
	}
	return nil
}

func deactivationsDiffer(c *Checker, r *master.Response) error {
	for _, a := range c.Agents {
		if a.Link == model.Connected && a.In(r.GetAgents).GetDeactivated() != (a.Deactivated != 0) {
			return Wrong("the new master is wrong about whether %v is deactivated", a)
		}
	}
	return nil
}
