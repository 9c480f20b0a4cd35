package properties

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

var answerProperties = []Property{{
	ID:        "tasks.answers-caused",
	Guarantee: "Each answer to a reconciliation was asked for, and has a state that the master can know the task in.",
	Source:    "reconciliation.md, and mesos.proto, TaskState",
	Assumes:   OnlyClient | WholeMessages,
	Kinds:     kinds("unasked", "wrong-answer"),
	Benign:    true,
	Watch: func(c *Checker) {
		asked := map[model.Key][]ask{}
		onCall(c, func(x *model.Exchange) {
			for _, a := range asksIn(x) {
				key := model.Key{Framework: x.Framework.ID, ID: a.id}
				asked[key] = append(asked[key], a)
			}
		})
		On(c, func(e model.TaskUpdated) {
			if !e.Reconciles() {
				return
			}
			u, key := e.Update, model.Key{Framework: e.Framework.ID, ID: e.Status.TaskID.Value}
			answer := Wrong("%v got the answer %v for %v", u.Framework, Fact("state", u.State), named(key.ID, u.Task))
			i := slices.IndexFunc(asked[key], func(a ask) bool {
				return a.answeredAsKnown(u) || a.answeredAsUnknown(c, u)
			})
			if len(asked[key]) == 0 {
				c.Violation(u.At, "unasked", "%v, about which it had not asked", answer)
				return
			}
			c.Require(i >= 0, u.At, "wrong-answer", "%v on the agent %q, which fits neither the task nor the question",
				answer, u.Status.GetAgentID().GetValue())
			asked[key] = slices.Delete(asked[key], max(i, 0), max(i, 0)+1)
		})
	},
}}

// An ask is one task or operation on which a call may get an answer.
type ask struct {
	id       string
	agent    *mesos.AgentID // as the call gave it
	implicit bool
}

func asksIn(x *model.Exchange) (asks []ask) {
	switch f, call := x.Framework, x.Call; {
	case call.Type == scheduler.Call_KILL &&
		(f.Task(call.Kill.TaskID.Value) == nil || !steady(f.Task(call.Kill.TaskID.Value))):
		return []ask{{id: call.Kill.TaskID.Value, agent: call.Kill.AgentID}}
	case call.Type != scheduler.Call_RECONCILE:
	case len(call.Reconcile.Tasks) == 0:
		for _, t := range f.Tasks {
			asks = append(asks, ask{id: t.ID, implicit: true})
		}
	default:
		for _, entry := range call.Reconcile.Tasks {
			asks = append(asks, ask{id: entry.TaskID.Value, agent: entry.AgentID})
		}
	}
	return asks
}

// steady reports whether the master surely knows a task.
func steady(t *model.Task) bool { return t.Live() && !t.Disturbed() && !t.InDoubt() }

// answeredAsKnown reports whether an update can be the answer about a task that the master lists.
// It has the state of the latest update that the master passed on, which came on the same stream if that is the same.
func (a ask) answeredAsKnown(u *model.Update) bool {
	t := u.Task
	switch {
	case t == nil || u.Status.GetAgentID().GetValue() != t.Agent.ID:
		return false
	case t.Disturbed() || !t.Accept.Stream.Live():
		return active(u.State) || model.Terminal(u.State) && !t.Live()
	}
	return u.State == t.State() && (t.Final == nil || t.Final.AcknowledgedAt == 0)
}

// answeredAsUnknown reports whether an update can be the answer about a task that the master does not list.
// Its state then says what the master knows of the agent that the call named.
func (a ask) answeredAsUnknown(c *Checker, u *model.Update) bool {
	if a.implicit || u.Task != nil && steady(u.Task) || !u.Status.AgentID.Equal(a.agent) || u.Status.ExecutorID != nil {
		return false
	}
	switch agent := c.Agent(a.agent.GetValue()); {
	case u.State == mesos.TASK_LOST:
		return true
	case agent == nil:
		return u.State == mesos.TASK_UNKNOWN
	case agent.Link == model.Connected:
		return u.State == mesos.TASK_GONE
	}
	away := []mesos.TaskState{mesos.TASK_GONE, mesos.TASK_UNREACHABLE, mesos.TASK_GONE_BY_OPERATOR, mesos.TASK_UNKNOWN}
	return slices.Contains(away, u.State)
}
