package model

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A Task is one attempt to launch a task, valid or not.
type Task struct {
	At        int
	ID        string
	Framework *Framework
	Agent     *Agent // nil if its ACCEPT has a flaw
	Role      string
	Resources resources.Set
	Accept    *Accept
	Executor  *Executor // nil for a command task
	Group     []*Task   // all members, if it was launched in a group
	Flaw      Flaw
	Info      *mesos.TaskInfo
	Lifetime  history.Lifetime // of its command, if that is known

	Updates  []*Update           // without answers to reconciliation
	Reported []*mesos.TaskStatus // what its executor is recorded to have sent
	Ran      bool                // it was seen running
	Final    *Update             // the first terminal update
	// Ending is set once something has given it reason to end.
	Ending bool
	// Clashes is set for a command task with the id of an executor. It may run or be refused.
	Clashes bool
	// KillAsked is set once its framework has sent a KILL for it.
	KillAsked bool
	// KilledStaging is set if it was killed while its launch may have been held up, so that it need not run first.
	KilledStaging bool

	mayExit  bool // its command may end by itself
	reusesID bool // it is a command task with the id of an earlier one, whose executor may linger
	released bool

	heard       bool // an update has shown that it reached its executor
	doubted     bool // see [Task.InDoubt]
	awaitsCut   bool // its launch or its kill may have been dropped
	lostUnheard bool // the master gave it up while its framework was away, and says so only if asked
}

func (t *Task) String() string { return t.ID }

// Task returns the framework's latest valid task with an id, or nil.
func (f *Framework) Task(id string) *Task { return f.tasks[id] }

// Live reports whether the task was launched and has no reason to end.
func (t *Task) Live() bool { return t.Flaw == "" && !t.Ending && t.Final == nil }

// Started reports whether the task is known to have reached its executor.
func (t *Task) Started() bool { return len(t.Reported) > 0 || t.heard }

// InDoubt reports whether the task's launch may have come to nothing.
func (t *Task) InDoubt() bool { return t.doubted && !t.Started() }

// Disturbed reports whether the task's agent or the master has had a fault since its launch.
func (t *Task) Disturbed() bool { return t.Agent.DisturbedSince(t.At) }

// Silenced reports whether no further update from the task's agent can be expected for now.
func (t *Task) Silenced() bool {
	return t.Framework.Offline() || t.Agent.Link != Connected || t.Pending() != nil
}

// Stranded reports whether news of the task was lost on its agent's link, and does not come by itself.
func (t *Task) Stranded() bool { return t.awaitsCut || t.lostUnheard }

// WithGroup lists the task, and after it the other members of its group.
func (t *Task) WithGroup() []*Task { return append([]*Task{t}, remove(t.Group, t)...) }

// Terminal reports whether a task's resources are free in a state.
func Terminal(s mesos.TaskState) bool {
	switch s {
	case mesos.TASK_FINISHED, mesos.TASK_FAILED, mesos.TASK_KILLED, mesos.TASK_ERROR, mesos.TASK_LOST,
		mesos.TASK_DROPPED, mesos.TASK_GONE, mesos.TASK_GONE_BY_OPERATOR:
		return true
	}
	return false
}

// mayEnd gives the task reason to end. The default executor then ends its whole group, and itself.
func (t *Task) mayEnd() {
	t.Ending = true
	for _, member := range t.Group {
		member.Ending, member.Executor.Ending = true, true
	}
}

func (t *Task) mustEnd(reason Reason) {
	t.mayEnd()
	t.Framework.line.emit(TaskEnding{t, reason})
}

// giveUp follows a master that takes the task for ended, and frees its resources.
func (t *Task) giveUp(cause Cause) {
	t.Ending = true
	if t.released {
		return
	}
	if cause == TaskEnded && t.Resources.Any(reserved) {
		cause = ReservationFreed
	}
	t.released, t.Agent.Tasks = true, remove(t.Agent.Tasks, t)
	t.Agent.release(t.Resources, cause)
}

// doubtStart notes that a task which has not started may never do so. If it is the one
// to bring its executor, that will not start either, and the agent drops the tasks that were to join it.
func (t *Task) doubtStart() {
	t.doubted = true
	if e := t.Executor; e != nil && !e.Started() {
		e.doubted = true
		for _, sibling := range e.Tasks {
			sibling.doubted = true
		}
	}
}

func (f *Framework) kill(call *scheduler.Call_Kill) {
	t := f.tasks[call.TaskID.Value]
	if t == nil || t.Final != nil {
		return
	}
	t.KillAsked = true
	t.mayEnd()
	if t.Agent.Link != Connected || call.AgentID != nil && call.AgentID.Value != t.Agent.ID {
		return // the master may pass it on, or drop it
	}
	for _, member := range t.WithGroup() {
		if t.Agent.Steered() && !member.Started() {
			member.KilledStaging = true
			member.doubtStart()
		}
	}
	f.line.emit(TaskKilled{t})
}

// reported follows an update that one of the framework's executors has sent.
func (f *Framework) reported(status *mesos.TaskStatus) {
	t := f.tasks[status.TaskID.Value]
	if t == nil {
		return
	}
	t.Reported = append(t.Reported, status)
	// TASK_KILLED is no reason: an executor only obeys a KILL, which someone must have asked for.
	if state := status.GetState(); Terminal(state) && state != mesos.TASK_KILLED {
		t.mayEnd()
	}
	f.line.emit(TaskReported{t, status})
}
