package properties_test

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"
)

func explicitly(s *story) {
	s.f.Sends(calls.Reconcile(calls.ReconcileTasks(map[string]string{s.t.TaskID.Value: s.a.ID})))
}

func implicitly(s *story) { s.f.Sends(calls.Reconcile()) }

func (s *story) reconciled(state mesos.TaskState) { s.f.Told(s.t, state, mesos.REASON_RECONCILIATION) }

// reconciliation has the rows of one way to ask about t, which runs after the opening.
func reconciliation(property string, ask, opening func(*story)) table {
	return slices.Concat(
		twins(property, "unanswered", "a running task is owed an answer", func(s *story, broken bool) {
			opening(s)
			ask(s)
			s.expireIf(broken)
			s.reconciled(mesos.TASK_RUNNING)
		}),
		fails(property, "wrong-state", "a running task is said to be lost", func(s *story) {
			opening(s)
			ask(s)
			s.reconciled(mesos.TASK_LOST)
		}),
	)
}

var reconcileRows = slices.Concat(
	reconciliation("tasks.reconcile-explicit", explicitly, func(s *story) { s.running() }),
	twins("tasks.reconcile-explicit", "unanswered", "KILL of an unknown task", func(s *story, broken bool) {
		s.offered()
		s.t = s.a.Task("invented", quarter)
		s.kill(s.t)
		s.expireIf(broken)
		s.reconciled(mesos.TASK_LOST)
	}),
	twins("tasks.reconcile-explicit", "wrong-state", "an ended task", func(s *story, broken bool) {
		s.running()
		s.killed()
		explicitly(s)
		s.reconciled(pick(broken, mesos.TASK_RUNNING, mesos.TASK_LOST))
	}),
	twins("tasks.reconcile-explicit", "wrong-state", "a staging task", func(s *story, broken bool) {
		s.staging()
		explicitly(s)
		s.reconciled(pick(broken, mesos.TASK_RUNNING, mesos.TASK_STAGING))
	}),
	either("tasks.reconcile-explicit", "an ended task is still known", func(s *story, does bool) {
		s.running()
		s.killed()
		explicitly(s)
		s.reconciled(pick(does, mesos.TASK_KILLED, mesos.TASK_LOST))
	}),
	either("tasks.reconcile-explicit", "a task that is being killed still runs", func(s *story, does bool) {
		s.running()
		s.kill(s.t)
		explicitly(s)
		s.reconciled(pick(does, mesos.TASK_RUNNING, mesos.TASK_KILLED))
		s.f.Updated(s.t, mesos.TASK_KILLED)
		s.offer(quarter)
	}),

	reconciliation("tasks.reconcile-implicit", implicitly, func(s *story) { s.running() }),
	either("tasks.reconcile-implicit", "an ended task is listed", func(s *story, does bool) {
		s.running()
		s.killed()
		implicitly(s)
		if does {
			s.reconciled(mesos.TASK_KILLED)
		}
	}),
)
