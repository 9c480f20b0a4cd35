package properties_test

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

// unacknowledged opens with t running, and returns its TASK_RUNNING, which f has not acknowledged.
func (s *story) unacknowledged() mesos.TaskStatus {
	s.offered()
	s.launch()
	status := s.f.Gets(s.Status(s.t, mesos.TASK_RUNNING))
	s.offer(rest)
	return *status
}

// A direction sends a message between f and e, and returns what makes some data arrive.
type direction = func(s *story, data string) (arrive func(data string))

var directions = map[string]direction{
	"to the executor": func(s *story, data string) func(string) {
		s.f.Sends(calls.Message(s.a.ID, "e1", []byte(data)))
		return func(data string) {
			message := &executor.Event_Message{Data: []byte(data)}
			s.e.Receives(executor.Event{Type: executor.Event_MESSAGE, Message: message})
		}
	},
	"to the scheduler": (*story).executorSays,
}

func (s *story) executorSays(data string) func(string) {
	s.e.Sends(executor.Call{Type: executor.Call_MESSAGE, Message: &executor.Call_Message{Data: []byte(data)}})
	return func(data string) {
		message := &scheduler.Event_Message{AgentID: s.a.AgentID(), ExecutorID: s.e.Info.ExecutorID, Data: []byte(data)}
		s.f.Receives(scheduler.Event{Type: scheduler.Event_MESSAGE, Message: message})
	}
}

// lostStates are what a PARTITION_AWARE framework gets for an invented task, in place of TASK_LOST.
var lostStates = map[string]mesos.TaskState{
	"dropped": mesos.TASK_DROPPED, "unreachable": mesos.TASK_UNREACHABLE, "gone": mesos.TASK_GONE,
	"gone-by-operator": mesos.TASK_GONE_BY_OPERATOR, "unknown": mesos.TASK_UNKNOWN,
}

var updateRows = slices.Concat(
	twins("tasks.updates-ordered", "lost", "an executor's update", func(s *story, broken bool) {
		s.executing()
		status := s.e.Reports(s.t, mesos.TASK_RUNNING)
		s.expireIf(broken)
		s.deliver(status)
	}),
	twins("tasks.updates-ordered", "lost", "the end of a brief command", func(s *story, broken bool) {
		s.offered()
		t := s.a.Task("t1", all)
		t.Command.Value = new(historytest.BriefCommand)
		s.f.Accepts(s.o, calls.OpLaunch(t))
		s.f.Updated(t, mesos.TASK_RUNNING)
		s.expireIf(broken)
		s.f.Updated(t, mesos.TASK_FINISHED)
		s.offer(all)
	}),
	twins("tasks.updates-ordered", "lost", "after an acknowledgement that held it up", func(s *story, broken bool) {
		s.executing()
		first, second := s.e.Reports(s.t, mesos.TASK_RUNNING), s.e.Reports(s.t, mesos.TASK_RUNNING)
		s.f.Gets(first)
		s.Settle()
		s.f.Acknowledges(first)
		s.expireIf(broken)
		s.deliver(second)
	}),
	twins("tasks.updates-ordered", "lost", "after its messages were dropped", func(s *story, broken bool) {
		s.executing()
		s.steer(history.Drop, history.StatusUpdateMessage)
		status := s.e.Reports(s.t, mesos.TASK_RUNNING)
		s.traffic(history.Traffic{Dropped: []string{history.StatusUpdateMessage}})
		s.Settle()
		s.steer(history.Release, history.StatusUpdateMessage)
		s.expireIf(broken)
		s.deliver(status)
	}),
	twins("tasks.updates-ordered", "out-of-order", "two are swapped", func(s *story, broken bool) {
		s.executing()
		first, second := s.e.Reports(s.t, mesos.TASK_RUNNING), s.e.Reports(s.t, mesos.TASK_RUNNING)
		s.deliver(pick(broken, second, first))
		s.deliver(pick(broken, first, second))
	}),
	fails("tasks.updates-ordered", "out-of-order", "its state is changed", func(s *story) {
		s.executing()
		status := s.e.Reports(s.t, mesos.TASK_FINISHED)
		status.State = mesos.TASK_FAILED.Enum()
		s.deliver(status)
	}),

	twins("tasks.state-machine", "after-terminal", "it runs again", func(s *story, broken bool) {
		s.running()
		s.killed()
		if broken {
			s.f.Updated(s.t, mesos.TASK_RUNNING)
		}
	}),
	twins("tasks.state-machine", "after-terminal", "a restarted agent ends it again", func(s *story, does bool) {
		s.running()
		older := s.o
		s.killed()
		s.f.Rescinded(older)
		s.killAgent()
		s.restartAgent()
		if does {
			s.f.Updated(s.t, mesos.TASK_FAILED)
		}
		s.offer(all)
	}),

	twins("tasks.updates-retried", "not-retried", "it is not acknowledged", func(s *story, broken bool) {
		status := s.unacknowledged()
		s.Await(history.Retries)
		s.expireIf(broken)
		s.f.Gets(status)
	}),
	twins("tasks.updates-retried", "not-retried", "another uuid is acknowledged", func(s *story, broken bool) {
		status := s.unacknowledged()
		s.f.Acknowledges(s.Status(s.t, mesos.TASK_RUNNING))
		s.Await(history.Retries)
		s.expireIf(broken)
		s.f.Gets(status)
	}),
	twins("tasks.updates-retried", "not-retried", "the link is cut", func(s *story, broken bool) {
		status := s.unacknowledged()
		s.cutLink()
		s.expireIf(broken)
		s.f.Gets(status)
		s.offer(rest)
	}),
	either("tasks.updates-retried", "a copy that the link delayed is sent again", func(s *story, does bool) {
		status := s.unacknowledged()
		s.steer(history.Hold, history.StatusUpdateMessage)
		s.f.Acknowledges(status)
		s.steer(history.Release, history.StatusUpdateMessage)
		s.f.Gets(status)
		s.Settle()
		s.Await(history.Retries)
		if does {
			s.f.Gets(status)
		}
	}),

	twins("tasks.acknowledged-not-resent", "resent", "after the next one", func(s *story, broken bool) {
		status := s.unacknowledged()
		s.f.Acknowledges(status)
		s.f.Updated(s.t, mesos.TASK_RUNNING)
		if broken {
			s.deliver(status)
		}
	}),
	either("tasks.acknowledged-not-resent", "a copy crosses the acknowledgement", func(s *story, does bool) {
		status := s.unacknowledged()
		s.f.Acknowledges(status)
		if does {
			s.deliver(status)
		}
	}),
	either("tasks.acknowledged-not-resent", "a restarted agent sends it again", func(s *story, does bool) {
		status := s.unacknowledged()
		s.f.Acknowledges(status)
		s.f.Updated(s.t, mesos.TASK_RUNNING)
		s.killAgent()
		s.restartAgent()
		if does {
			s.deliver(status)
		}
		s.offer(rest)
	}),

	forEach(directions, func(name string, send direction) table {
		return slices.Concat(
			twins("tasks.messages-intact", "lost", name, func(s *story, broken bool) {
				s.executing()
				arrive := send(s, "ping")
				s.expireIf(broken)
				arrive("ping")
			}),
			fails("tasks.messages-intact", "changed", name+", changed", func(s *story) {
				s.executing()
				send(s, "ping")("pong")
			}),
		)
	}),
	either("tasks.messages-intact", "one outlives the stream that it was meant for", func(s *story, does bool) {
		s.executing()
		arrive := s.executorSays("first")
		s.takeOver()
		if does {
			arrive("first")
		}
		s.executorSays("second")("second")
		s.offer(half)
	}),
	either("tasks.messages-intact", "one for a framework that was away arrives", func(s *story, does bool) {
		s.executing()
		s.steer(history.Hold, "ExecutorToFrameworkMessage")
		s.disconnect()
		arrive := s.executorSays("first")
		s.resubscribe()
		s.steer(history.Release, "ExecutorToFrameworkMessage")
		if does {
			arrive("first")
		}
		s.executorSays("second")("second")
		s.offer(half)
	}),

	forEach(lostStates, func(word string, state mesos.TaskState) table {
		return twins("tasks.states-match-capability", word+"-reconciliation", word, func(s *story, broken bool) {
			s.offered(pick(broken, historytest.Roles("web"), partitionAware))
			s.t = s.a.Task("invented", quarter)
			explicitly(s)
			s.reconciled(state)
		})
	}),
	twins("tasks.states-match-capability", "lost-agent-removed", "its agent shuts down", func(s *story, broken bool) {
		s.running(partitionAware)
		s.Fault(s.a.Name, history.Shutdown)
		s.f.Told(s.t, pick(broken, mesos.TASK_LOST, mesos.TASK_GONE), mesos.REASON_AGENT_REMOVED)
		s.f.Rescinded(s.o)
		s.f.GetsFailure(s.a)
	}),
	twins("tasks.states-match-capability", "lost-agent-disconnected", "its agent dies", func(s *story, broken bool) {
		s.running(partitionAware, noCheckpoint)
		s.Fault(s.a.Name, history.Kill)
		s.f.Told(s.t, pick(broken, mesos.TASK_LOST, mesos.TASK_GONE), mesos.REASON_AGENT_DISCONNECTED)
		s.f.Rescinded(s.o)
	}),
)
