package model

import (
	"bytes"
	"cmp"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

// An Update is one UPDATE event.
type Update struct {
	At        int
	Framework *Framework
	Task      *Task // nil if the framework launched no such task
	Status    *mesos.TaskStatus
	State     mesos.TaskState
	// Repeats is the first update with the same uuid, if this is not it.
	Repeats *Update
	// The first update with a uuid notes when that was first acknowledged, and when it last came again.
	AcknowledgedAt, RepeatedAt int
	// Unasked is set if it ended a task that had no reason to end.
	Unasked bool
}

// Because reports whether the update gives a reason.
func (u *Update) Because(reason mesos.TaskStatus_Reason) bool {
	return u.Status.Reason != nil && *u.Status.Reason == reason
}

// Reliable reports whether the update has a uuid, and so is sent until it is acknowledged.
func (u *Update) Reliable() bool { return len(u.Status.UUID) > 0 }

// Reconciles reports whether the update answers a RECONCILE, or a KILL of an unknown task.
func (u *Update) Reconciles() bool { return u.Because(mesos.REASON_RECONCILIATION) && !u.Reliable() }

// Update returns the first update with a uuid that the framework has received, or nil.
func (f *Framework) Update(uuid []byte) *Update { return f.uuids[string(uuid)] }

// State is the state in the task's latest update.
func (t *Task) State() mesos.TaskState {
	for _, u := range slices.Backward(t.Updates) {
		if u.Repeats == nil {
			return u.State
		}
	}
	return mesos.TASK_STAGING
}

// Pending returns the task's update that awaits an acknowledgement, and holds up later ones, or nil.
func (t *Task) Pending() *Update {
	for _, u := range t.Framework.Unacknowledged {
		if u.Task == t {
			return u
		}
	}
	return nil
}

func (f *Framework) updated(status *mesos.TaskStatus) {
	id := status.TaskID.Value
	u := &Update{At: f.line.At, Framework: f, Task: f.tasks[id], Status: status, State: status.GetState()}
	if u.Because(mesos.REASON_EXECUTOR_REREGISTRATION_TIMEOUT) && u.Task != nil && u.Task.Disturbed() {
		f.line.stop("the executor of " + id + " was too slow to reconnect to its agent; the machine may be overloaded")
	}
	if !u.Reconciles() {
		f.deliver(u)
	} else if t := u.Task; t != nil && t.Ending && Terminal(u.State) && t.Agent.Link == Connected {
		t.giveUp(TaskEnded)
	}
	f.line.emit(TaskUpdated{u})
}

// deliver finds which launch of its task id an update is about, and gives it to that.
func (f *Framework) deliver(u *Update) {
	id := u.Status.TaskID.Value
	refused := f.refusals[id]
	if u.Reliable() {
		f.trackUUID(u)
	} else if len(refused) > 0 {
		u.Task, f.refusals[id] = refused[0], refused[1:]
	}
	if u.Task == nil && len(refused) > 0 {
		u.Task = refused[0] // it runs after all
	}
	if u.Task != nil {
		u.Task.advance(u)
	}
}

func (f *Framework) trackUUID(u *Update) {
	if first := f.Update(u.Status.UUID); first == nil {
		f.uuids[string(u.Status.UUID)] = u
	} else {
		u.Repeats, u.Task, first.RepeatedAt = first, first.Task, u.At
	}
	same := func(pending *Update) bool { return bytes.Equal(pending.Status.UUID, u.Status.UUID) }
	if !f.Removed && !slices.ContainsFunc(f.Unacknowledged, same) {
		f.Unacknowledged = append(f.Unacknowledged, u)
	}
}

func (t *Task) advance(u *Update) {
	t.Updates = append(t.Updates, u)
	if u.Reliable() && t.Agent != nil {
		t.Agent.AliveAt = t.Agent.line.Round.Since
	}
	if t.reusesID && len(t.Updates) == 1 {
		t.decideReuse(u.Status)
	}
	t.Ran = t.Ran || u.State == mesos.TASK_RUNNING
	t.heard = t.heard || u.State == mesos.TASK_STARTING || u.State == mesos.TASK_RUNNING
	// On an unreachable agent, TASK_LOST is how a framework that is not PARTITION_AWARE hears TASK_UNREACHABLE.
	cutOff := t.Flaw == "" && t.Agent.Link == Unreachable
	if !Terminal(u.State) || t.Final != nil || u.Repeats != nil || cutOff && !t.released {
		return
	}
	neverLaunched := t.InDoubt() && (u.State == mesos.TASK_DROPPED || u.State == mesos.TASK_LOST)
	t.Final, u.Unasked = u, t.Flaw == "" && !t.Ending && !neverLaunched
	t.Framework.line.Round.Ends++
	if t.Flaw == "" {
		t.mayEnd()
		t.giveUp(TaskEnded)
	}
}

func (f *Framework) acknowledge(call *scheduler.Call_Acknowledge) {
	f.Unacknowledged = slices.DeleteFunc(f.Unacknowledged, func(u *Update) bool {
		s := u.Status
		sameTask := s.TaskID == call.TaskID && s.GetAgentID().GetValue() == call.AgentID.Value
		if !sameTask || !bytes.Equal(s.UUID, call.UUID) {
			return false
		}
		first := f.Update(call.UUID)
		first.AcknowledgedAt = cmp.Or(first.AcknowledgedAt, f.line.At)
		return true
	})
}
