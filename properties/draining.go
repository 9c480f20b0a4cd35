package properties

import (
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var drainingProperties = []Property{{
	ID:        "maintenance.deactivated-not-offered",
	Guarantee: "A deactivated or draining agent is not offered.",
	Source:    "operator-http-api.md, DEACTIVATE_AGENT",
	Needs:     needs(history.Draining),
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("offered"),
	Benign:    true,
	Watch:     func(c *Checker) { notOffered(c, model.AgentDeactivated, nil, "the agent is deactivated") },
}, {
	ID:        "maintenance.reactivated-offered",
	Guarantee: "A reactivated agent is offered again.",
	Source:    "operator-http-api.md, REACTIVATE_AGENT",
	Needs:     needs(history.Draining),
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-offered"),
	Watch:     func(c *Checker) { reoffered(c, "not-offered", model.Reactivated) },
}, {
	ID:        "maintenance.drain-completes-first",
	Guarantee: "An agent that is still draining cannot be reactivated.",
	Source:    "MESOS-10096, and the test DisallowReactivationWhileDraining",
	Needs:     needs(history.Draining),
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("reactivated"),
	Benign:    true,
	Watch: func(c *Checker) {
		On(c, func(e model.OperatorCalled) {
			a, _ := c.AgentIn(e.OperatorCall)
			if e.OperatorCall.ReactivateAgent != nil && a != nil && a.Draining && !c.Round.Raced && hasWork(c, a) {
				c.Require(e.Refused(), e.At, "reactivated", "%v of %v got %d, though that agent was still draining",
					e.Exchange, a, Fact("status", e.Status))
			}
		})
	},
}, {
	ID:        "maintenance.drain-kills-tasks",
	Guarantee: "Draining an agent kills its tasks, and it is DRAINED once their ends are acknowledged.",
	Source:    "maintenance.md, Initiating Draining on a Node",
	Needs:     needs(history.Draining),
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-drained"),
	Watch: func(c *Checker) {
		tasksEnd(c, "not-drained", model.AgentDrains)
		On(c, func(e model.AgentDraining) {
			a := e.Agent
			wait := c.AwaitRead("not-drained", master.Call_GET_AGENTS, func(*master.Response) error {
				return wrongIf(!a.Drained, "%v has no tasks left, but is not listed as DRAINED", a)
			})
			wait.Over(a).Unless(func() bool { return !a.Draining || a.Link != model.Connected || busy(c, a) })
		})
	},
}}

// busy reports whether an agent has a task or an operation whose end has not been acknowledged.
func busy(c *Checker, a *model.Agent) bool {
	task := func(t *model.Task) bool { return !t.Framework.Removed && (t.Final == nil || t.Pending() != nil) }
	operation := func(op *model.Operation) bool {
		return op.Agent == a && (op.Status == nil || op.Unacknowledged() || op.Flaw == model.Unsure)
	}
	return slices.ContainsFunc(a.Launched, task) || slices.ContainsFunc(c.Operations, operation)
}

// hasWork reports whether the master surely still has a task or an operation on an agent.
// It keeps each until its end is acknowledged, unless it loses the agent or the framework.
func hasWork(c *Checker, a *model.Agent) bool {
	task := func(t *model.Task) bool {
		unacknowledged := t.Final == nil || t.Final.Reliable() && t.Final.AcknowledgedAt == 0
		return unacknowledged && t.Framework.Connected()
	}
	operation := func(op *model.Operation) bool {
		return op.Agent == a && op.Flaw == "" && op.Unacknowledged() && op.RepeatedAt == 0 && op.Framework.Connected()
	}
	return a.LinkAt == 0 && (slices.ContainsFunc(a.Launched, task) || slices.ContainsFunc(c.Operations, operation))
}

// A drain is an agent's latest one.
type drain struct {
	ofWork   bool          // the agent surely had a task or an executor when it began
	over     bool          // the agent has been reactivated
	cutShort bool          // at a time when the master still had work on it
	earlier  []*model.Task // all that the agent had been given by then
}

// followDrains returns what to add to the message about a task that ended as if its agent were still draining.
func followDrains(c *Checker) func(*model.Task) any {
	drains, atLaunch := map[*model.Agent]drain{}, map[*model.Task]error{}
	On(c, func(e model.OperatorCalled) {
		switch a, _ := c.AgentIn(e.OperatorCall); {
		case a == nil || !e.OK():
		case e.OperatorCall.DrainAgent != nil:
			_, mayBeUnused := a.Unused()
			drains[a] = drain{ofWork: !mayBeUnused.Equal(a.Total)}
		case e.OperatorCall.ReactivateAgent != nil && a.Draining:
			drains[a] = drain{drains[a].ofWork, true, hasWork(c, a), a.Launched}
		}
	})
	On(c, func(e model.TaskLaunched) {
		if d := drains[e.Agent]; d.over {
			atLaunch[e.Task] = d.explain(c)
		}
	})
	return func(t *model.Task) any {
		if atLaunch[t] == nil || !t.Final.Because(mesos.REASON_AGENT_DRAINING) {
			return ""
		}
		return Wrong("; %v %v", t.Agent, atLaunch[t])
	}
}

// explain tells why the agent may take itself for draining still. Mesos has had a different defect for each reason.
func (d drain) explain(c *Checker) error {
	how, cause := "was drained of its work, and reactivated", ""
	switch {
	case d.cutShort:
		how, cause = "was reactivated while it still had a task", "reactivated-while-draining"
	case slices.ContainsFunc(d.earlier, func(t *model.Task) bool { return executorMayLinger(c, t) }):
		cause = "executor-outlived-drain"
	case len(d.earlier) == 0:
		how, cause = "was drained before it had run anything, and reactivated", "drained-while-empty"
	case !d.ofWork:
		cause = "drained-while-empty"
	}
	return Wrong("%s%v", Fact("drain", how), Because(cause))
}

// executorMayLinger reports whether an agent may still have the executor of a task.
// It lets go of one that has exited once the ends of its tasks are acknowledged, and no event says so.
func executorMayLinger(c *Checker, t *model.Task) bool {
	const longest = 30 * time.Second // a command task's executor exits a second after its task, on an idle machine
	if t.Final == nil || t.Final.AcknowledgedAt == 0 || t.Agent.LinkAt != 0 || t.Agent.EverSteered() {
		return true
	}
	acknowledged := t.Final.AcknowledgedAt
	if e := t.Executor; e != nil && (e.FailureAt == 0 || acknowledged < c.StepAt(e.FailureAt).At) {
		return e.FailureAt == 0
	}
	return c.Now-c.History[acknowledged].At < longest
}
