package properties

import (
	"slices"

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
