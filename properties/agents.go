package properties

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var agentProperties = []Property{{
	ID:        "agents.disconnect-rescinds",
	Guarantee: "When an agent disconnects, its offers are rescinded and it is listed as inactive.",
	Source:    schedulerAPI + "RESCIND",
	Needs:     needs(history.Faults),
	Assumes:   Settles,
	Kinds:     kinds("not-rescinded"),
	Watch: func(c *Checker) {
		On(c, func(e model.AgentDisconnected) {
			for _, o := range e.Held {
				awaitRescind(c, "not-rescinded", o, "the agent has disconnected")
			}
			if a := e.Agent; e.Reason == model.AgentDied { // after a cut it is back at once
				c.AwaitRead("not-rescinded", master.Call_GET_AGENTS, func(r *master.Response) error {
					return wrongIf(a.In(r.GetAgents).GetActive(), "%v has died, but is still listed as active", a)
				}).Unless(func() bool { return a.Link != model.Away })
			}
		})
	},
}, {
	ID:        "agents.absent-not-offered",
	Guarantee: "An agent that is disconnected, unreachable or removed is not offered.",
	Source:    availabilityGuide + "Dealing with Partitioned or Failed Agents",
	Needs:     needs(history.Faults),
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("offered"),
	Watch:     func(c *Checker) { notOffered(c, model.AgentAbsent, nil, "the agent is away") },
}, {
	ID:        "agents.uncheckpointed-tasks-end",
	Guarantee: "When an agent dies, the tasks of frameworks that do not checkpoint are reported as ended.",
	Source:    availabilityGuide + "Dealing with Partitioned or Failed Agents",
	Needs:     needs(history.Faults),
	Assumes:   Settles,
	Kinds:     kinds("not-reported"),
	Watch: func(c *Checker) {
		On(c, func(e model.TaskEnding) {
			disconnected := e.Reason == model.AgentDied || e.Reason == model.LinkCut
			if disconnected && e.Framework.Connected() && e.Final == nil {
				awaitNotice(c, e.Task, Wrong("%s and its framework does not checkpoint", Fact("reason", e.Reason)))
			}
		})
	},
}, {
	ID: "agents.shutdown-removes",
	Guarantee: "An agent that shuts down is removed: its offers are rescinded, its tasks end, " +
		"and every framework gets FAILURE.",
	Source:  "agent-recovery.md, and " + schedulerAPI + "FAILURE",
	Needs:   needs(history.Faults),
	Assumes: Settles,
	Kinds:   kinds("not-reported"),
	Watch:   func(c *Checker) { lossReported(c, model.AgentShutDown) },
}, {
	ID: "agents.unreachable-reported",
	Guarantee: "When an agent stops answering pings, its offers are rescinded, its tasks are reported, " +
		"and every framework gets FAILURE.",
	Source:  availabilityGuide + "Dealing with Partitioned or Failed Agents",
	Needs:   needs(history.Faults),
	Assumes: Settles,
	Kinds:   kinds("not-reported"),
	Watch:   func(c *Checker) { lossReported(c, model.PingsMissed) },
}, {
	ID:        "agents.keep-their-id",
	Guarantee: "After a restart, a reboot or a partition, an agent registers again under its old id.",
	Source:    "agent-recovery.md, Agent Configuration",
	Needs:     needs(history.Faults),
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-registered"),
	Watch: func(c *Checker) {
		On(c, func(e model.AgentReturning) {
			c.AwaitRead("not-registered", master.Call_GET_AGENTS, func(*master.Response) error {
				return wrongIf(e.Link == model.Returning,
					"%v is running again, but has not registered under its old id", e.Agent)
			}).NeedsPings = true
		})
	},
}, {
	ID:        "agents.new-agent-joins",
	Guarantee: "An agent with an empty work directory registers under a new id.",
	Source:    "agent-recovery.md, Agent Configuration",
	Needs:     needs(history.Faults),
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-registered"),
	Watch: func(c *Checker) {
		On(c, func(e model.AgentJoining) {
			old := e.Agent
			c.AwaitRead("not-registered", master.Call_GET_AGENTS, func(r *master.Response) error {
				return wrongIf(e.Agent == old || !e.Agent.In(r.GetAgents).GetActive(),
					"%v was started anew, but is not listed as active under a new id", old)
			}).NeedsPings = true
		})
	},
}, {
	ID: "agents.resources-survive",
	Guarantee: "An agent returns with the reservations and volumes that it had confirmed, " +
		"and with any resources that were added.",
	Source:  "persistent-volume.md, and agent-recovery.md, Agent Configuration",
	Needs:   needs(history.Faults),
	Assumes: Settles | OnlyClient,
	Kinds:   kinds("changed"),
	Watch:   func(c *Checker) { On(c, func(e model.AgentReturning) { awaitTotal(c, "changed", e.Agent) }) },
}, {
	ID:        "agents.returned-tasks-reported",
	Guarantee: "When an unreachable agent returns, its tasks are reported as running again.",
	Source:    "mesos.proto, PARTITION_AWARE",
	Needs:     needs(history.Faults),
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-reported"),
	Watch: func(c *Checker) {
		On(c, func(e model.AgentReturning) {
			since := c.At
			for t := range where(e.Tasks, (*model.Task).Live) {
				if !e.WasUnreachable || !t.Ran || !t.Framework.Connected() || t.Pending() != nil {
					continue
				}
				reported := func() bool {
					return t.Ending || t.Updates[len(t.Updates)-1].At > since && t.State() == mesos.TASK_RUNNING
				}
				c.Await("not-reported", reported,
					"%v was not reported as running again, though its agent has returned", t).About(t)
			}
		})
	},
}, {
	ID:        "agents.reboot-ends-tasks",
	Guarantee: "After a host reboot, the tasks that ran there get a terminal update.",
	Source:    "agent-recovery.md, Agent Configuration",
	Needs:     needs(history.Faults),
	Assumes:   Settles,
	Kinds:     kinds("not-reported"),
	Watch:     func(c *Checker) { tasksEnd(c, "not-reported", model.HostRebooted) },
}, {
	ID:        "agents.checkpointed-tasks-survive",
	Guarantee: "The tasks of a checkpointing framework outlive a restart of their agent.",
	Source:    "agent-recovery.md",
	Needs:     needs(history.Faults),
	Assumes:   OnlyClient,
	Kinds:     kinds("task-ended"),
	Watch: func(c *Checker) {
		recoveredAt := map[*model.Task]int{}
		On(c, func(e model.AgentReturning) {
			for t := range where(e.Tasks, func(t *model.Task) bool { return e.Outage == model.Killed && t.Live() }) {
				recoveredAt[t] = c.At
			}
		})
		c.Finally(func() {
			for t := range where(c.Tasks, func(t *model.Task) bool { return recoveredAt[t] != 0 }) {
				if end := t.Final; end != nil && end.Unasked {
					c.Violation(end.At, "task-ended", "%v got %v after its agent restarted: %q",
						t, Fact("state", end.State), end.Status.GetMessage())
				} else {
					c.Exercised(recoveredAt[t])
				}
			}
		})
	},
}, {
	ID:        "agents.returned-reoffered",
	Guarantee: "All that is free on an agent is offered once it is back, whether it or the master was away.",
	Source:    Suite,
	Needs:     needs(history.Faults),
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-offered"),
	Watch:     func(c *Checker) { reoffered(c, "not-offered", model.AgentReturned) },
}, {
	ID:        "agents.suppression-survives",
	Guarantee: "A role stays suppressed when an agent restarts or changes.",
	Source:    schedulerAPI + "SUPPRESS",
	Needs:     needs(history.Faults),
	Assumes:   Settles,
	Kinds:     kinds("offered"),
	Benign:    true,
	Watch: func(c *Checker) {
		notOffered(c, model.Suppressed, agentChangedSince, "it suppressed that role before the agent came back")
	},
}}

func agentChangedSince(b model.Bar) bool { return b.Since < b.Agent.LinkAt }

// lossReported requires that when the master gives up an agent for some reason,
// every framework hears of it, and of what it has lost there.
func lossReported(c *Checker, reason model.Reason) {
	On(c, func(e model.AgentLost) {
		if e.Reason != reason {
			return
		}
		a := e.Agent
		var waits []*Wait
		for _, o := range a.Held {
			waits = append(waits, awaitRescind(c, "not-reported", o, string(reason)))
		}
		for t := range where(a.Tasks, func(t *model.Task) bool { return t.Live() && t.Framework.Connected() }) {
			waits = append(waits, awaitNotice(c, t, Fact("reason", reason)))
		}
		for f := range where(c.Frameworks, (*model.Framework).Connected) {
			waits = append(waits, awaitAgentFailure(c, f, a))
		}
		unlisted := c.AwaitRead("not-reported", master.Call_GET_AGENTS, func(r *master.Response) error {
			return wrongIf(a.In(r.GetAgents) != nil, "%v is still listed as registered", a)
		})
		for _, wait := range append(waits, unlisted) {
			wait.NeedsPings = reason == model.PingsMissed
		}
	})
}

func awaitAgentFailure(c *Checker, f *model.Framework, a *model.Agent) *Wait {
	told := Next(c, func(e model.Received) bool {
		failure := e.Event.Failure
		return e.Stream.Framework == f && failure.GetExecutorID() == nil && failure.GetAgentID().GetValue() == a.ID
	})
	return c.Await("not-reported", func() bool { return told() || f.Offline() }, "%v got no FAILURE for %v", f, a)
}

// awaitNotice awaits that a connected framework hears from the master that a task is no longer running.
func awaitNotice(c *Checker, t *model.Task, though any) *Wait {
	since, s := c.At, t.Framework.Stream
	notice := func(u *model.Update) bool {
		return u.At > since && (model.Terminal(u.State) || u.State == mesos.TASK_UNREACHABLE)
	}
	return c.Await("not-reported", func() bool { return slices.ContainsFunc(t.Updates, notice) },
		"%v got no update, though %v", t, though).Unless(func() bool { return !s.Live() })
}
