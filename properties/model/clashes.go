package model

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
)

// findClashes looks for an executor on a command task's agent that may have the task's id, which
// the task's own executor would take. No event says when an agent has let go of an executor.
func (t *Task) findClashes() {
	if t.Executor != nil {
		return
	}
	t.Clashes = slices.ContainsFunc(t.Framework.Executors, func(e *Executor) bool {
		return e.ID == t.ID && e.Agent == t.Agent
	})
	t.reusesID = slices.ContainsFunc(t.Framework.Tasks, func(earlier *Task) bool {
		return earlier != t && earlier.ID == t.ID && earlier.Agent == t.Agent && earlier.Executor == nil
	})
}

// decideReuse follows the first update of a command task that has the id of an earlier one.
// Unless the agent has dropped it for that, it is an ordinary task again, and needs a reason to end.
func (l *Model) decideReuse(t *Task, u *Update) {
	step := l.step()
	mayHaveOtherReason := t.Clashes || t.exits || step.Race || l.StepAt(t.At) != step
	if !mayHaveOtherReason && !droppedAsInvalid(u.Status) {
		t.Ending = false
	}
}

// droppedAsInvalid recognises the answer that Apache's agent has given since the fix of MESOS-9657.
// Which of the two states is right depends on whether the framework is PARTITION_AWARE.
func droppedAsInvalid(s *mesos.TaskStatus) bool {
	dropped := s.GetState() == mesos.TASK_DROPPED || s.GetState() == mesos.TASK_LOST
	return dropped && s.GetSource() == mesos.SOURCE_AGENT && s.GetReason() == mesos.REASON_TASK_INVALID
}
