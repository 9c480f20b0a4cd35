package properties_test

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// executorEnds each end e, and return the wait status of its process.
var executorEnds = map[string]func(*story) int32{
	"it exits":        func(s *story) int32 { s.e.Exits(1); return 1 << 8 },
	"it is shut down": func(s *story) int32 { s.f.Sends(calls.Shutdown("e1", s.a.ID)); return 0 },
}

var endRows = slices.Concat(
	twins("tasks.kill-delivered", "not-killed", "a running task", func(s *story, broken bool) {
		s.running()
		s.kill(s.t)
		s.expireIf(broken)
		s.f.Updated(s.t, mesos.TASK_KILLED)
		s.offer(quarter)
	}),
	forEach(map[string]mesos.TaskState{
		"g2 got no terminal update, though g1 was killed": mesos.TASK_RUNNING,
		"before its group was seen to run":                mesos.TASK_STARTING,
	}, func(detail string, state mesos.TaskState) table {
		return twins("tasks.kill-delivered", "not-killed", "a group in "+state.String(), func(s *story, broken bool) {
			s.offered()
			op, tasks := s.group(quarter)
			s.f.Accepts(s.o, op)
			s.f.Updated(tasks[0], state)
			s.f.Updated(tasks[1], state)
			s.kill(tasks[0])
			s.f.Updated(tasks[1], mesos.TASK_RUNNING)
			s.f.Updated(tasks[0], mesos.TASK_KILLED)
			s.expireIf(broken)
			s.f.Updated(tasks[1], mesos.TASK_KILLED)
			s.offer(rest)
		}).saying(detail)
	}),
	twins("tasks.kill-delivered", "not-killed", "a staging task", func(s *story, broken bool) {
		s.staging()
		s.kill(s.t)
		s.Settle()
		s.releaseLaunch()
		s.expireIf(broken)
		s.ends(s.t, mesos.TASK_KILLED, mesos.REASON_TASK_KILLED_DURING_LAUNCH)
		s.offer(quarter)
	}),
	twins("tasks.kill-delivered", "not-killed", "the kill is dropped", func(s *story, broken bool) {
		s.running()
		s.steer(history.Drop, history.KillTaskMessage)
		s.kill(s.t)
		s.traffic(history.Traffic{Dropped: []string{history.KillTaskMessage}})
		s.Settle()
		s.steer(history.Release, history.KillTaskMessage)
		s.cutLink()
		s.expireIf(broken)
		s.f.Updated(s.t, mesos.TASK_KILLED)
		s.offer(all)
	}),
	either("tasks.kill-delivered", "a second KILL is answered", func(s *story, does bool) {
		s.running()
		s.killed()
		s.kill(s.t)
		if does {
			s.reconciled(mesos.TASK_LOST)
		}
	}),
	either("tasks.kill-delivered", "a KILL with the wrong agent's id is passed on", func(s *story, does bool) {
		s.running()
		s.f.Sends(calls.Kill("t1", inventedAgent.Value))
		if does {
			s.f.Updated(s.t, mesos.TASK_KILLED)
		}
		s.offerIf(does, quarter)
	}),
	either("tasks.kill-delivered", "a KILL for an agent that is away is passed on", func(s *story, does bool) {
		s.running()
		s.killAgent()
		s.kill(s.t)
		s.Settle()
		s.restartAgent()
		if does {
			s.f.Updated(s.t, mesos.TASK_KILLED)
		}
		s.offer(pick(does, all, rest))
	}),

	forEach(executorEnds, func(name string, end func(*story) int32) table {
		return slices.Concat(
			twins("tasks.executor-exit-reported", "not-reported", name+": FAILURE", func(s *story, broken bool) {
				s.executing()
				status := end(s)
				s.ends(s.t, mesos.TASK_FAILED, mesos.REASON_EXECUTOR_TERMINATED)
				s.expireIf(broken)
				s.executorFailure(s.e, status)
				s.offer(half)
			}).saying("no FAILURE"),
			fails("tasks.executor-exit-reported", "not-reported", name+": its task", func(s *story) {
				s.executing()
				s.executorFailure(s.e, end(s))
				s.Expire()
			}).saying("no terminal update"),
		)
	}),
	fails("tasks.executor-exit-reported", "wrong-status", "the exit status is not shifted", func(s *story) {
		s.executing()
		s.e.Exits(1)
		s.executorFailure(s.e, 1)
	}),
	either("tasks.executor-exit-reported", "FAILURE reaches a framework that was away", func(s *story, does bool) {
		s.executing()
		s.disconnect()
		s.e.Exits(0)
		s.Settle()
		s.resubscribe()
		s.ends(s.t, mesos.TASK_FAILED, mesos.REASON_EXECUTOR_TERMINATED)
		if does {
			s.executorFailure(s.e, 0)
		}
		s.offer(all)
	}),
)
