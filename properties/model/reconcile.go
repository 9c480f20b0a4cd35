package model

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

// A Question is one task that a framework asked the master about.
type Question struct {
	At       int
	TaskID   string
	Implicit bool
	Task     *Task // nil if the framework launched no such task
	// Settled is set if the task was in a known state with nothing under way: Want.
	Settled bool
	Want    mesos.TaskState
	// Over is set if the master has no reason to know the task.
	Over bool
	// AfterFault is set if a daemon had been disturbed earlier in the case.
	AfterFault bool
	Answer     *Update
	Debt       *Debt
}

func (l *Model) reconcile(f *Framework, entries []scheduler.Call_Reconcile_Task) {
	if len(entries) == 0 {
		for _, t := range f.Tasks {
			if t.Live() && t.Agent.Link == Connected {
				l.ask(f, t.ID, TasksListed)
			}
		}
	}
	if l.awaitsAgents() {
		return // the master may keep quiet until it has heard from every agent
	}
	for _, entry := range entries {
		l.ask(f, entry.TaskID.Value, TaskReconciled)
	}
}

func (l *Model) ask(f *Framework, id string, p Promise) {
	t := f.tasks[id]
	q := &Question{At: l.at, TaskID: id, Implicit: p == TasksListed, Task: t, AfterFault: l.FirstFault != 0}
	switch {
	case t == nil || t.Final != nil:
		q.Over = l.FirstFault == 0 || t == nil
	case t.Live() && t.Ran && !t.silenced():
		q.Settled, q.Want = true, mesos.TASK_RUNNING
	}
	l.Questions = append(l.Questions, q)
	q.Debt = l.owe(p, func() bool {
		if answer := f.answers[id]; q.Answer == nil && answer != nil && answer.At > q.At {
			if q.Answer = answer; t != nil && t.stagingAt(answer.At) {
				q.Settled, q.Want = true, mesos.TASK_STAGING
			}
		}
		return q.Answer != nil
	}, "%v was told nothing about %s", f, id).unless(f.offline)
}

// stagingAt reports whether the master had surely had no update of a task by some record. It
// passes each one on, on the stream that also carries its answers, so the framework would have seen it first.
func (t *Task) stagingAt(at int) bool {
	launchedOn := t.Accept.stream
	return launchedOn.Live() && t.Agent.Link == Connected && (len(t.Updates) == 0 || t.Updates[0].At > at)
}
