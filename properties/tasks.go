package properties

import (
	"bytes"
	"cmp"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var taskProperties = []Property{{
	ID:        "tasks.updates-ordered",
	Guarantee: "Each update that an executor sends reaches the scheduler, in order and unchanged.",
	Source:    "app-framework-development-guide.md, and " + schedulerAPI + "UPDATE",
	Kinds:     kinds("lost", "out-of-order"),
	Watch: func(c *Checker) {
		tasksEnd(c, "lost", model.CommandExited)
		On(c, func(e model.TaskReported) {
			t, sent := e.Task, e.Status
			c.Await("lost", func() bool { return t.Framework.Update(sent.UUID) != nil || t.Final != nil },
				"the %v that the executor of %v sent did not reach the scheduler",
				Fact("state", sent.GetState()), t).About(t)
		})
	},
	Check: func(c *Checker) {
		for _, t := range c.Tasks {
			next := 0
			for u := range where(t.Updates, func(u *model.Update) bool { return u.Repeats == nil }) {
				i := slices.IndexFunc(t.Reported, func(s *mesos.TaskStatus) bool {
					return bytes.Equal(s.UUID, u.Status.UUID)
				})
				if i < 0 {
					continue
				}
				sent := t.Reported[i].GetState()
				c.Require(i == next && u.State == sent, u.At, "out-of-order",
					"update %d of %v (%v) arrived as %v when update %d was due",
					i+1, t, sent, Fact("state", u.State), next+1)
				next++
			}
		}
	},
}, {
	ID:        "tasks.state-machine",
	Guarantee: "A task has one terminal state, and no update follows it.",
	Source:    "mesos.proto, TaskState",
	Kinds:     kinds("after-terminal"),
	Watch: func(c *Checker) {
		On(c, func(u model.TaskUpdated) {
			t := u.Task
			if t == nil || t.Final == nil || u.Repeats != nil || u.Reconciles() {
				return
			}
			// After a fault, the master may give up a task whose end it has passed on, or the other way round.
			twoReporters := t.Disturbed() && (!u.Reliable() || !t.Final.Reliable())
			if u.Update == t.Final {
				c.ExercisedIf(u.Reliable(), u.At)
			} else if !twoReporters {
				c.Violation(u.At, "after-terminal", "%v got %v after %v", t, Fact("state", u.State), t.Final.State)
			}
		})
	},
}, {
	ID:        "tasks.updates-retried",
	Guarantee: "An update is sent again until it is acknowledged.",
	Source:    schedulerAPI + "ACKNOWLEDGE",
	Assumes:   Settles,
	Kinds:     kinds("not-retried"),
	Watch: func(c *Checker) {
		onAwaited(c, history.Retries, func() {
			for f := range where(c.Frameworks, (*model.Framework).Connected) {
				for _, u := range f.Unacknowledged {
					if t := u.Task; t != nil && t.Flaw == "" && t.Agent.Link == model.Connected {
						awaitRetry(c, u)
					}
				}
			}
		})
		On(c, func(e model.AgentDisconnected) { // an agent that registers again sends them again
			for _, t := range e.Tasks {
				if e.Reason == model.LinkCut && t.Pending() != nil && t.Framework.Connected() {
					awaitRetry(c, t.Pending())
				}
			}
		})
	},
}, {
	ID:        "tasks.acknowledged-not-resent",
	Guarantee: "An update that was acknowledged before its task's next one arrived is not sent again.",
	Source:    Observed,
	Kinds:     kinds("resent"),
	Benign:    true,
	Watch: func(c *Checker) {
		latest := map[*model.Task]*model.Update{}
		On(c, func(u model.TaskUpdated) {
			switch t := u.Task; {
			case t == nil || !u.Reliable() || t.Disturbed():
			case u.Repeats != nil:
				c.Require(u.Repeats == latest[t], u.At, "resent",
					"the %v of %v came again after it was acknowledged", Fact("state", u.State), t)
			default:
				c.ExercisedIf(latest[t] != nil, u.At)
				latest[t] = u.Update
			}
		})
	},
}, {
	ID:        "tasks.kill-delivered",
	Guarantee: "KILL ends the task, and every other task of its group.",
	Source:    schedulerAPI + "KILL",
	Assumes:   Settles,
	Kinds:     kinds("not-killed"),
	Watch: func(c *Checker) {
		On(c, func(e model.TaskKilled) {
			though := Wrong("%v was killed%v", e.Task, killedWhileStarting(e.Task))
			if e.Group != nil && !slices.ContainsFunc(e.Group, func(member *model.Task) bool { return member.Ran }) {
				though = Wrong("%v %s", though, Fact("when", "before its group was seen to run"))
			}
			for _, t := range e.WithGroup() {
				awaitEnd(c, "not-killed", t, though)
			}
		})
	},
}}

// awaitRetry awaits that an unacknowledged update comes again.
func awaitRetry(c *Checker, u *model.Update) {
	since, t, first := c.At, u.Task, cmp.Or(u.Repeats, u)
	if first.AcknowledgedAt != 0 && t.Agent.EverSteered() {
		return // it is a copy that the link delayed
	}
	c.Await("not-retried", func() bool { return first.RepeatedAt > since },
		"the unacknowledged %v of %v was not sent again", Fact("state", u.State), t).Over(t.Agent).NeedsRetry = true
}
