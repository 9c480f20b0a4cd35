package properties

import (
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

const availabilityGuide = "high-availability-framework-guide.md, "

var agentProperties = []Property{{
	ID:        "agents.disconnect-rescinds",
	Guarantee: "When an agent disconnects, its offers are rescinded and it is listed as inactive.",
	Source:    schedulerAPI + "RESCIND",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(model.OutageRescinds, "not-rescinded") },
}, {
	ID:        "agents.absent-not-offered",
	Guarantee: "An agent that is disconnected, unreachable or removed is not offered.",
	Source:    availabilityGuide + "Dealing with Partitioned or Failed Agents",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Barred(model.AgentAbsent, "the agent is away") },
}, {
	ID:        "agents.uncheckpointed-tasks-end",
	Guarantee: "When an agent dies, the tasks of frameworks that do not checkpoint are reported as ended.",
	Source:    availabilityGuide + "Dealing with Partitioned or Failed Agents",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(model.OutageEndsTasks, "not-reported") },
}, {
	ID:        "agents.shutdown-removes",
	Guarantee: "An agent that shuts down is removed: its offers are rescinded, its tasks end, and every framework gets FAILURE.",
	Source:    "agent-recovery.md, and " + schedulerAPI + "FAILURE",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(model.ShutdownRemovesAgent, "not-reported") },
}, {
	ID:        "agents.unreachable-reported",
	Guarantee: "When an agent stops answering pings, its offers are rescinded, its tasks are reported, and every framework gets FAILURE.",
	Source:    availabilityGuide + "Dealing with Partitioned or Failed Agents",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(model.UnreachableReported, "not-reported") },
}, {
	ID:        "agents.keep-their-id",
	Guarantee: "After a restart, a reboot or a partition, an agent registers again under its old id.",
	Source:    "agent-recovery.md, Agent Configuration",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(model.AgentRecovers, "not-registered") },
}, {
	ID:        "agents.new-agent-joins",
	Guarantee: "An agent with an empty work directory registers under a new id.",
	Source:    "agent-recovery.md, Agent Configuration",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(model.AgentJoins, "not-registered") },
}, {
	ID:        "agents.resources-survive",
	Guarantee: "An agent returns with the reservations and volumes that it had confirmed, and with any resources that were added.",
	Source:    "persistent-volume.md, and agent-recovery.md, Agent Configuration",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(model.ResourcesSurvive, "changed") },
}, {
	ID:        "agents.returned-tasks-reported",
	Guarantee: "When an unreachable agent returns, its tasks are reported as running again.",
	Source:    "mesos.proto, PARTITION_AWARE",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(model.ReturnReported, "not-reported") },
}, {
	ID:        "agents.reboot-ends-tasks",
	Guarantee: "After a host reboot, the tasks that ran there get a terminal update.",
	Source:    "agent-recovery.md, Agent Configuration",
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Kept(model.RebootEndsTasks, "not-reported") },
}, {
	ID:        "agents.checkpointed-tasks-survive",
	Guarantee: "The tasks of a checkpointing framework outlive a restart of their agent.",
	Source:    "agent-recovery.md",
	Needs:     needs(history.Faults),
	Check: func(c *Checker) {
		for t := range where(c.Tasks, func(t *model.Task) bool { return t.RecoveredAt != 0 }) {
			if t.Final != nil && t.Final.Unasked {
				c.Violation(t.Final.At, "task-ended", "%v got %v after its agent restarted: %q", t, t.Final.State, t.Final.Status.GetMessage())
			} else {
				c.Exercised(t.RecoveredAt)
			}
		}
	},
}, {
	ID:        "agents.returned-reoffered",
	Guarantee: "All that is free on an agent is offered once it is back, whether it or the master was away.",
	Source:    Suite,
	Needs:     needs(history.Faults),
	Check:     func(c *Checker) { c.Reoffered(model.AgentReturned) },
}, {
	ID:        "agents.suppression-survives",
	Guarantee: "A role stays suppressed when an agent restarts or changes.",
	Source:    schedulerAPI + "SUPPRESS",
	Needs:     needs(history.Faults),
	Benign:    true,
	Check: func(c *Checker) {
		c.Barred(model.SuppressedPastAgentChange, "it suppressed that role before the agent came back")
	},
}}
