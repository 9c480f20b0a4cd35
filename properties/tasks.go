package properties

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

const reasonsDoc = "task-state-reasons.md, "

var taskProperties = []Property{{
	ID:        "tasks.ports-exclusive",
	Guarantee: "A group in which two tasks take the same port is refused.",
	Source:    Suite,
	Check: func(c *Checker) {
		for t := range where(c.Tasks, func(t *model.Task) bool { return flawOf(t) == model.SamePort }) {
			refusedWith(c, t, model.SamePort, mesos.TASK_ERROR)
		}
	},
}, {
	ID:        "tasks.group-atomic",
	Guarantee: "If one task of a group is invalid, or the group does not fit, every member gets TASK_ERROR.",
	Source:    "nested-container-and-task-group.md, Task Groups",
	Check: func(c *Checker) {
		for t := range where(c.Tasks, func(t *model.Task) bool { return invalid(t) && t.Group != nil && flawOf(t) != model.SamePort }) {
			refusedWith(c, t, flawOf(t), mesos.TASK_ERROR)
		}
	},
}, {
	ID:        "tasks.invalid-refused",
	Guarantee: "An invalid task gets TASK_ERROR and does not start.",
	Source:    reasonsDoc + "TASK_ERROR",
	Check: func(c *Checker) {
		for t := range where(c.Tasks, func(t *model.Task) bool { return invalid(t) && t.Group == nil }) {
			refusedWith(c, t, t.Flaw, mesos.TASK_ERROR)
		}
	},
}, {
	ID:        "tasks.valid-launch-runs",
	Guarantee: "A valid task on valid offers reaches TASK_RUNNING, and runs until something ends it.",
	Source:    schedulerAPI + "ACCEPT",
	Check: func(c *Checker) {
		for t := range where(c.Tasks, func(t *model.Task) bool { return t.Flaw == "" }) {
			switch end := t.Final; {
			case end != nil && hasReason(end, mesos.REASON_INVALID_OFFERS): // offers.held-stay-valid
			case end != nil && (end.Unasked || end.State == mesos.TASK_ERROR && !t.Clashes):
				c.Violation(end.At, "ended-"+reasonOf(end), "%v got %v for no reason: %q%s",
					t, end.State, end.Status.GetMessage(), afterDrain(t)+afterKill(t))
			default:
				c.Paid(t.Answer, "not-running")
			}
		}
	},
}, {
	ID:        "tasks.updates-ordered",
	Guarantee: "Each update that an executor sends reaches the scheduler, in order and unchanged.",
	Source:    "app-framework-development-guide.md, and " + schedulerAPI + "UPDATE",
	Check: func(c *Checker) {
		c.Kept(model.UpdateForwarded, "lost")
		for _, t := range c.Tasks {
			next := 0
			for u := range where(t.Updates, func(u *model.Update) bool { return u.Repeats == nil }) {
				if i := slices.IndexFunc(t.Reported, func(r model.Report) bool { return r.UUID == string(u.Status.UUID) }); i >= 0 {
					c.Require(i == next && u.State == t.Reported[i].State, u.At, "out-of-order",
						"update %d of %v (%v) arrived as %v when update %d was due", i+1, t, t.Reported[i].State, u.State, next+1)
					next++
				}
			}
		}
	},
}, {
	ID:        "tasks.state-machine",
	Guarantee: "A task has one terminal state, and no update follows it.",
	Source:    "mesos.proto, TaskState",
	Check: func(c *Checker) {
		for t := range where(c.Tasks, func(t *model.Task) bool { return t.Final != nil && len(t.Final.Status.UUID) > 0 && c.FirstFault == 0 }) {
			c.Exercised(t.Final.At)
			for u := range where(t.Updates, func(u *model.Update) bool { return u.At > t.Final.At && u.Repeats == nil && len(u.Status.UUID) > 0 }) {
				c.Violation(u.At, "after-terminal", "%v got %v after %v", t, u.State, t.Final.State)
			}
		}
	},
}, {
	ID:        "tasks.updates-retried",
	Guarantee: "An update is sent again until it is acknowledged.",
	Source:    schedulerAPI + "ACKNOWLEDGE",
	Check:     func(c *Checker) { c.Kept(model.UpdateRetried, "not-retried") },
}, {
	ID:        "tasks.acknowledged-not-resent",
	Guarantee: "An update that was acknowledged before its task's next one arrived is not sent again.",
	Source:    Observed,
	Benign:    true,
	Check: func(c *Checker) {
		for t := range where(c.Tasks, func(*model.Task) bool { return c.FirstFault == 0 }) {
			var latest *model.Update
			for _, u := range t.Updates {
				switch {
				case u.Repeats != nil:
					c.Require(u.Repeats == latest, u.At, "resent", "the %v of %v came again after it was acknowledged", u.State, t)
				case len(u.Status.UUID) == 0:
				case latest != nil:
					c.Exercised(u.At)
					fallthrough
				default:
					latest = u
				}
			}
		}
	},
}, {
	ID:        "tasks.kill-delivered",
	Guarantee: "KILL ends the task, and every other task of its group.",
	Source:    schedulerAPI + "KILL",
	Check:     func(c *Checker) { c.Kept(model.KillEndsTask, "not-killed") },
}, {
	ID:        "tasks.executor-exit-reported",
	Guarantee: "When an executor exits or is shut down, the framework gets FAILURE with its status, and a terminal update for each of its tasks.",
	Source:    schedulerAPI + "SHUTDOWN and FAILURE",
	Needs:     needs(history.PlayedExecutor),
	Check: func(c *Checker) {
		c.Kept(model.ExecutorExitReported, "not-reported")
		for e := range where(c.Executors, func(e *model.Executor) bool { return e.Told != nil && e.Failure != nil && c.FirstFault == 0 }) {
			const exitStatusShift = 8 // FAILURE carries the status of wait(2)
			c.Require(int(e.Failure.GetStatus()) == *e.Told<<exitStatusShift, e.FailureAt, "wrong-status",
				"%v exited with %d, but FAILURE has the wait status %d", e, *e.Told, e.Failure.GetStatus())
		}
	},
}, {
	ID:        "tasks.messages-intact",
	Guarantee: "On a healthy cluster, messages between a scheduler and its executor arrive, byte for byte.",
	Source:    Observed,
	Needs:     needs(history.PlayedExecutor),
	Check: func(c *Checker) {
		c.Kept(model.MessageDelivered, "lost")
		for m := range where(c.Messages, func(m *model.Message) bool { return m.ReceivedAt != 0 }) {
			c.Require(bytes.Equal(m.Sent, m.Received), m.ReceivedAt, "changed", "the message %q arrived as %q", m.Sent, m.Received)
		}
	},
}, {
	ID:        "tasks.reconcile-explicit",
	Guarantee: "RECONCILE, and KILL of an unknown task, are answered for each task with its latest state.",
	Source:    "reconciliation.md, How To Reconcile",
	Check: func(c *Checker) {
		answered(c, func(q *model.Question) bool { return !q.Implicit && !q.AfterFault })
	},
}, {
	ID:        "tasks.reconcile-implicit",
	Guarantee: "RECONCILE with no tasks is answered with the state of every running task.",
	Source:    "reconciliation.md, How To Reconcile",
	Check: func(c *Checker) {
		answered(c, func(q *model.Question) bool { return q.Implicit && !q.AfterFault })
	},
}, {
	ID:        "tasks.states-match-capability",
	Guarantee: "Only a PARTITION_AWARE framework gets the states that replace TASK_LOST, and it does not get TASK_LOST.",
	Source:    "mesos.proto, TaskState",
	Benign:    true,
	Check: func(c *Checker) {
		replacements := []mesos.TaskState{mesos.TASK_DROPPED, mesos.TASK_UNREACHABLE, mesos.TASK_GONE, mesos.TASK_GONE_BY_OPERATOR, mesos.TASK_UNKNOWN}
		for _, u := range c.Updates {
			if lost := u.State == mesos.TASK_LOST; lost || slices.Contains(replacements, u.State) {
				c.Require(lost != u.Aware, u.At, word(u.State, "TASK_")+"-"+reasonOf(u),
					"%v got %v for %s (%v), but PARTITION_AWARE is %v for it", u.Framework, u.State, u.Status.TaskID.Value, u.Status.GetReason(), u.Aware)
			}
		}
	},
}}

// word turns a constant such as TASK_LOST into a part of a violation's kind.
func word(constant fmt.Stringer, prefix string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(constant.String(), prefix), "_", "-"))
}

func reasonOf(u *model.Update) string {
	if u.Status.Reason == nil {
		return "no-reason"
	}
	return word(u.Status.Reason, "REASON_")
}

// afterDrain adds to the end of a task how its agent's drain had ended, if that is the reason given.
func afterDrain(t *model.Task) string {
	if t.AfterDrain == "" || !hasReason(t.Final, mesos.REASON_AGENT_DRAINING) {
		return ""
	}
	return fmt.Sprintf("; %v %s", t.Agent, t.AfterDrain)
}

// afterKill adds to the end of a task that never started which other task of its executor had been killed.
func afterKill(t *model.Task) string {
	if t.KilledSibling == nil || t.Started() {
		return ""
	}
	return fmt.Sprintf("; %v was killed before their executor had started", t.KilledSibling)
}

func invalid(t *model.Task) bool { return t.Flaw != "" && t.Flaw != model.BadOffers }

// flawOf is a task's own flaw, or that of the member that spoils its group.
func flawOf(t *model.Task) model.Flaw {
	for _, member := range t.Group {
		if t.Flaw == model.BadGroup && member.Flaw != model.BadGroup {
			return member.Flaw
		}
	}
	return t.Flaw
}

// answered requires that questions about tasks are answered, and truthfully.
func answered(c *Checker, match func(*model.Question) bool) {
	for q := range where(c.Questions, match) {
		if !c.Paid(q.Debt, "unanswered") {
			continue
		}
		state := q.Answer.State
		live := !model.Terminal(state) && state != mesos.TASK_UNKNOWN && state != mesos.TASK_UNREACHABLE
		if q.Settled && state != q.Want || q.Over && live {
			c.Violation(q.Answer.At, "wrong-state", "%s was reconciled as %v, which is not its state", q.TaskID, state)
		}
	}
}
