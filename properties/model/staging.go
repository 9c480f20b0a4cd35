package model

import "slices"

// Started reports whether the task is known to have reached its executor.
func (t *Task) Started() bool { return len(t.Reported) > 0 || t.heard }

// Started reports whether the executor is known to have been given a task.
func (e *Executor) Started() bool { return slices.ContainsFunc(e.Tasks, (*Task).Started) }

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

// killBeforeStart follows the kill of a task that is still staging. It no longer has to run, since it has to end.
func (t *Task) killBeforeStart() {
	t.doubtStart()
	t.Answer.unless(func() bool { return true })
	if e := t.Executor; e != nil && !e.Started() {
		for _, sibling := range remove(e.Tasks, t) {
			sibling.KilledSibling = t
		}
	}
}

// InDoubt reports whether the task's launch may have come to nothing.
func (t *Task) InDoubt() bool { return t.doubted && !t.Started() }

// InDoubt reports whether the executor's launch may have come to nothing.
func (e *Executor) InDoubt() bool { return e.doubted && !e.Started() }
