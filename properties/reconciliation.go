package properties

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

var reconciliationProperties = []Property{{
	ID:        "tasks.reconcile-explicit",
	Guarantee: "RECONCILE, and KILL of an unknown task, are answered for each task with its latest state.",
	Source:    "reconciliation.md, How To Reconcile",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("unanswered", "wrong-state"),
	Watch:     func(c *Checker) { reconciled(c, func(implicit bool) bool { return !implicit && c.FirstFault == 0 }) },
}, {
	ID:        "tasks.reconcile-implicit",
	Guarantee: "RECONCILE with no tasks is answered with the state of every running task.",
	Source:    "reconciliation.md, How To Reconcile",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("unanswered", "wrong-state"),
	Watch:     func(c *Checker) { reconciled(c, func(implicit bool) bool { return implicit && c.FirstFault == 0 }) },
}, {
	ID: "tasks.states-match-capability",
	Guarantee: "Only a PARTITION_AWARE framework gets the states that replace TASK_LOST, " +
		"and it does not get TASK_LOST.",
	Source: "mesos.proto, TaskState",
	Kinds:  kinds("lost-*", "dropped-*", "unreachable-*", "gone-*", "unknown-*"),
	Benign: true,
	Watch: func(c *Checker) {
		replacements := []mesos.TaskState{
			mesos.TASK_DROPPED, mesos.TASK_UNREACHABLE, mesos.TASK_GONE, mesos.TASK_GONE_BY_OPERATOR,
			mesos.TASK_UNKNOWN,
		}
		howLost := followLosses(c)
		On(c, func(u model.TaskUpdated) {
			lost, aware := u.State == mesos.TASK_LOST, u.Framework.Can(mesos.FrameworkInfo_Capability_PARTITION_AWARE)
			if lost || slices.Contains(replacements, u.State) {
				c.Require(lost != aware, u.At, word(u.State, "TASK_")+"-"+reasonOf(u.Update),
					"%v got %v for %v (%v), but PARTITION_AWARE is %v for it%v", u.Framework, Fact("state", u.State),
					named(u.Status.TaskID.Value, u.Task), Fact("reason", u.Status.GetReason()), aware,
					howLost(u.Update))
			}
		})
	},
}}

// A question is one task that a framework has asked the master about.
type question struct {
	task     *model.Task // nil if the framework launched no such task
	running  bool        // it ran, with nothing under way
	over     bool        // the master has no reason to know it
	answered bool
}

// reconciled requires that each question about a task is answered, and truthfully, in the calls that match.
func reconciled(c *Checker, matches func(implicit bool) bool) {
	open := map[model.Key][]*question{}
	onCall(c, func(x *model.Exchange) {
		f := x.Framework
		ids, implicit := askedAbout(c, x)
		for id := range where(ids, func(string) bool { return matches(implicit) }) {
			t, key := f.Task(id), model.Key{Framework: f.ID, ID: id}
			q := &question{task: t, over: t == nil || t.Final != nil && !t.Disturbed()}
			q.running = t != nil && t.Live() && t.Ran && !t.Silenced()
			open[key] = append(open[key], q)
			c.Await("unanswered", func() bool { return q.answered },
				"%v was told nothing about %v", f, named(id, t)).Unless(f.Offline)
		}
	})
	On(c, func(u model.TaskUpdated) {
		if !u.Reconciles() {
			return
		}
		key := model.Key{Framework: u.Framework.ID, ID: u.Status.TaskID.Value}
		for _, q := range open[key] {
			q.answered = true
			if !q.admits(u.State) {
				c.Violation(u.At, "wrong-state", "%v was reconciled as %v, which is not its state",
					named(key.ID, q.task), Fact("state", u.State))
			}
		}
		delete(open, key)
	})
}

// askedAbout lists the task ids on which the master has to answer a call.
func askedAbout(c *Checker, x *model.Exchange) (ids []string, implicit bool) {
	switch f, call := x.Framework, x.Call; {
	case call.Type == scheduler.Call_RECONCILE && len(call.Reconcile.Tasks) == 0:
		for t := range where(f.Tasks, func(t *model.Task) bool { return t.Live() && t.Agent.Link == model.Connected }) {
			ids = append(ids, t.ID)
		}
		return ids, true
	case c.Recovering(): // the master may keep quiet until it has heard from every agent
	case call.Type == scheduler.Call_RECONCILE:
		for _, entry := range call.Reconcile.Tasks {
			ids = append(ids, entry.TaskID.Value)
		}
	case call.Type == scheduler.Call_KILL && f.Task(call.Kill.TaskID.Value) == nil:
		ids = []string{call.Kill.TaskID.Value}
	}
	return ids, false
}

// admits reports whether an answer that comes now may have a state.
func (q *question) admits(state mesos.TaskState) bool {
	// The master passes each update on, on the stream that carries its answers.
	// If none has come there, it has had none.
	t := q.task
	staging := t != nil && len(t.Updates) == 0 && t.Accept.Stream.Live() && t.Agent.Link == model.Connected
	switch {
	case staging:
		return state == mesos.TASK_STAGING
	case q.running:
		return state == mesos.TASK_RUNNING
	}
	return !q.over || !active(state)
}

// active reports whether a task in a state holds resources on an agent that the master can reach.
func active(state mesos.TaskState) bool {
	return !model.Terminal(state) && state != mesos.TASK_UNKNOWN && state != mesos.TASK_UNREACHABLE
}
