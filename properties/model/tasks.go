package model

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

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
	Answer    *Debt // its refusal, or its start

	Updates  []*Update // without answers to reconciliation
	Reported []Report  // what its played executor has sent
	Ran      bool      // it was seen running
	Final    *Update   // the first terminal update
	// Ending is set once something has given it reason to end.
	Ending bool
	// Clashes is set for a command task with the id of an executor. It may run or be refused.
	Clashes bool
	// AfterDrain is set if its agent had been drained before it was launched.
	AfterDrain PastDrain
	// KilledSibling is a task of the same executor that was killed before that had started, or nil.
	KilledSibling *Task
	// Orphaned is set if its framework lost its subscription while it ran.
	Orphaned bool
	// RecoveredAt is the latest restart of its agent that it should have outlived, or 0.
	RecoveredAt int

	exits    bool // its command ends by itself
	reusesID bool // it is a command task with the id of an earlier one, whose executor may linger
	released bool

	heard       bool // an update has shown that it reached its executor
	doubted     bool // see [Task.InDoubt]
	awaitsCut   bool // its launch or its kill may have been dropped
	lostUnheard bool // the master gave it up while its framework was away, and says so only if asked
}

func (t *Task) String() string { return t.ID }

// Live reports whether the task was launched and has no reason to end.
func (t *Task) Live() bool { return t.Flaw == "" && !t.Ending && t.Final == nil }

// State is the state in its latest update.
func (t *Task) State() mesos.TaskState {
	for _, u := range slices.Backward(t.Updates) {
		if u.Repeats == nil {
			return u.State
		}
	}
	return mesos.TASK_STAGING
}

// Pending returns the update that awaits an acknowledgement, and holds up later ones, or nil.
func (t *Task) Pending() *Update {
	for _, u := range t.Framework.Unacknowledged {
		if u.Task == t {
			return u
		}
	}
	return nil
}

// silenced reports whether no further update from the task's agent can be expected for now.
func (t *Task) silenced() bool {
	return t.Framework.offline() || t.Agent.Link != Connected || t.Pending() != nil
}

// A Report is an update that a played executor sent.
type Report struct {
	State mesos.TaskState
	UUID  string
}

// An Update is one UPDATE event.
type Update struct {
	At        int
	Framework *Framework
	Task      *Task // nil if the framework launched no such task
	Status    *mesos.TaskStatus
	State     mesos.TaskState
	Aware     bool // the framework was PARTITION_AWARE
	// Repeats is the earlier update with the same uuid, if there is one.
	Repeats *Update
	// AcknowledgedAt is the record that first acknowledged it, or 0.
	AcknowledgedAt int
	// Unasked is set if it ended a task that had no reason to end.
	Unasked bool

	repeatedAt int
}

// Reconciles reports whether the update answers a RECONCILE, or a KILL of an unknown task.
func (u *Update) Reconciles() bool {
	return u.Status.Reason != nil && *u.Status.Reason == mesos.REASON_RECONCILIATION && len(u.Status.UUID) == 0
}

// Terminal reports whether a task's resources are free in a state.
func Terminal(s mesos.TaskState) bool {
	switch s {
	case mesos.TASK_FINISHED, mesos.TASK_FAILED, mesos.TASK_KILLED, mesos.TASK_ERROR, mesos.TASK_LOST,
		mesos.TASK_DROPPED, mesos.TASK_GONE, mesos.TASK_GONE_BY_OPERATOR:
		return true
	}
	return false
}

func (l *Model) updated(s *Stream, status *mesos.TaskStatus) {
	f, id := s.Framework, status.TaskID.Value
	u := &Update{
		At: l.at, Framework: f, Task: f.tasks[id], Status: status, State: status.GetState(),
		Aware: f.Can(mesos.FrameworkInfo_Capability_PARTITION_AWARE),
	}
	l.Updates = append(l.Updates, u)
	if status.Reason != nil && *status.Reason == mesos.REASON_EXECUTOR_REREGISTRATION_TIMEOUT {
		l.stop("the executor of " + id + " was too slow to reconnect to its agent; the machine may be overloaded")
	}
	if u.Reconciles() {
		f.answers[id] = u
		if t := u.Task; t != nil && t.Ending && Terminal(u.State) && t.Agent.Link == Connected {
			l.releaseTask(t, TaskEnded)
		}
		return
	}
	if len(status.UUID) > 0 {
		f.trackUUID(u)
	} else if refused := f.refusals[id]; len(refused) > 0 {
		u.Task, f.refusals[id] = refused[0], refused[1:]
	}
	if refused := f.refusals[id]; u.Task == nil && len(refused) > 0 {
		u.Task = refused[0] // it runs after all
	}
	if t := u.Task; t != nil {
		t.Updates = append(t.Updates, u)
		l.advance(t, u)
	}
}

func (f *Framework) trackUUID(u *Update) {
	first := f.uuids[string(u.Status.UUID)]
	if first == nil {
		f.uuids[string(u.Status.UUID)] = u
	} else {
		u.Repeats, u.Task, first.repeatedAt = first, first.Task, u.At
	}
	if !f.Removed && !slices.ContainsFunc(f.Unacknowledged, func(pending *Update) bool { return string(pending.Status.UUID) == string(u.Status.UUID) }) {
		f.Unacknowledged = append(f.Unacknowledged, u)
	}
}

func (l *Model) advance(t *Task, u *Update) {
	if t.reusesID && len(t.Updates) == 1 {
		l.decideReuse(t, u)
	}
	t.Ran = t.Ran || u.State == mesos.TASK_RUNNING
	t.heard = t.heard || u.State == mesos.TASK_STARTING || u.State == mesos.TASK_RUNNING
	// On an unreachable agent, TASK_LOST is how a framework that is not PARTITION_AWARE hears TASK_UNREACHABLE.
	cutOff := t.Flaw == "" && t.Agent.Link == Unreachable
	if !Terminal(u.State) || t.Final != nil || u.Repeats != nil || cutOff && !t.released {
		return
	}
	neverLaunched := t.InDoubt() && (u.State == mesos.TASK_DROPPED || u.State == mesos.TASK_LOST)
	t.Final, u.Unasked, l.endedAt = u, t.Flaw == "" && !t.Ending && !neverLaunched, l.at
	if t.Flaw == "" {
		l.doom(t)
		l.releaseTask(t, TaskEnded)
	}
}

// doom gives a task reason to end. The default executor then ends its whole group, and itself.
func (l *Model) doom(t *Task) {
	t.Ending = true
	for _, member := range t.Group {
		member.Ending, member.Executor.Ending = true, true
	}
}

func (l *Model) oweEnd(p Promise, t *Task, why string) {
	l.doom(t)
	l.owe(p, func() bool { return t.Final != nil }, "%v got no terminal update, though %s", t, why).about(t)
}

func (l *Model) releaseTask(t *Task, cause Cause) {
	if t.released {
		return
	}
	if cause == TaskEnded && t.Resources.Any(reserved) {
		cause = ReservationFreed
	}
	t.released, t.Agent.Tasks = true, remove(t.Agent.Tasks, t)
	l.release(t.Agent, t.Resources, cause)
}

func (l *Model) kill(f *Framework, call *scheduler.Call_Kill) {
	switch t := f.tasks[call.TaskID.Value]; {
	case t == nil:
		l.reconcile(f, []scheduler.Call_Reconcile_Task{{TaskID: call.TaskID, AgentID: call.AgentID}})
	case t.Final != nil:
	case t.Agent.Link != Connected || call.AgentID != nil && call.AgentID.Value != t.Agent.ID:
		l.doom(t) // the master may pass it on, or drop it
	default:
		why := t.ID + " was killed"
		if t.Group != nil && !slices.ContainsFunc(t.Group, func(member *Task) bool { return member.Ran }) {
			why += " before its group was seen to run"
		}
		for _, member := range append([]*Task{t}, remove(t.Group, t)...) {
			if t.Agent.Steered() && !member.Started() {
				member.killBeforeStart()
			}
			l.oweEnd(KillEndsTask, member, why)
		}
	}
}

func (l *Model) acknowledge(f *Framework, call *scheduler.Call_Acknowledge) {
	f.Unacknowledged = slices.DeleteFunc(f.Unacknowledged, func(u *Update) bool {
		if string(u.Status.UUID) != string(call.UUID) || u.Status.TaskID != call.TaskID || u.Status.GetAgentID().GetValue() != call.AgentID.Value {
			return false
		}
		if first := f.uuids[string(call.UUID)]; first.AcknowledgedAt == 0 {
			first.AcknowledgedAt = l.at
		}
		return true
	})
}

// allowRetries notes that updates sent while a framework or an agent was away may come only with the next retry.
func (l *Model) allowRetries() {
	for _, d := range l.open {
		d.NeedsRetry = d.NeedsRetry || d.blocked != nil && d.Read == 0 && !d.NeedsAllocation
	}
}

// oweRetry asks that an unacknowledged update come again.
func (l *Model) oweRetry(u *Update) {
	since, t, first := l.at, u.Task, u.Framework.uuids[string(u.Status.UUID)]
	if first.AcknowledgedAt != 0 && t.Agent.everSteered {
		return // it is a copy that the link delayed
	}
	l.owe(UpdateRetried, func() bool { return first.repeatedAt > since },
		"the unacknowledged %v of %v was not sent again", u.State, t).over(t.Agent).NeedsRetry = true
}

func (l *Model) awaitRetries() {
	since := l.at
	for _, f := range l.Frameworks {
		for _, u := range f.Unacknowledged {
			if t := u.Task; t != nil && t.Flaw == "" && t.Agent.Link == Connected && f.Connected() {
				l.oweRetry(u)
			}
		}
		for _, op := range f.Operations {
			if op.Unacknowledged() && op.Agent != nil && op.Agent.Link == Connected && f.Connected() {
				l.owe(OperationRetried, func() bool { return op.updatedAt > since },
					"the unacknowledged status of %v was not sent again", op).over(op.Agent).NeedsRetry = true
			}
		}
	}
}

// Task returns the framework's latest valid task with an id, or nil.
func (f *Framework) Task(id string) *Task { return f.tasks[id] }
