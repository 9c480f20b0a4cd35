package properties_test

import (
	"maps"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

var taskRows = slices.Concat(launchRows, updateRows, endRows, reconcileRows)

// A taskFlaw spoils a task or its operation, while t1 runs.
type taskFlaw = func(*mesos.TaskInfo, *mesos.Offer_Operation)

// taskFlaws are flaws of a task, alone or in a group.
var taskFlaws = map[string]taskFlaw{
	"bad-id":        func(t *mesos.TaskInfo, _ *mesos.Offer_Operation) { t.TaskID.Value = "a/b" },
	"duplicate-id":  func(t *mesos.TaskInfo, _ *mesos.Offer_Operation) { t.TaskID.Value = "t1" },
	"wrong-agent":   func(t *mesos.TaskInfo, _ *mesos.Offer_Operation) { t.AgentID = inventedAgent },
	"no-resources":  func(t *mesos.TaskInfo, _ *mesos.Offer_Operation) { t.Resources = nil },
	"bad-resources": func(t *mesos.TaskInfo, _ *mesos.Offer_Operation) { t.Resources = negated(quarter) },
	"too-large":     func(t *mesos.TaskInfo, _ *mesos.Offer_Operation) { t.Resources = res(all) },
	"operation-id":  func(_ *mesos.TaskInfo, op *mesos.Offer_Operation) { *op = withID(*op) },
	"negative-grace": func(t *mesos.TaskInfo, _ *mesos.Offer_Operation) {
		t.KillPolicy = &mesos.KillPolicy{GracePeriod: &mesos.DurationInfo{Nanoseconds: -1}}
	},
}

func flawsAlone() map[string]taskFlaw {
	flaws := maps.Clone(taskFlaws)
	flaws["no-command"] = func(t *mesos.TaskInfo, _ *mesos.Offer_Operation) { t.Command = nil }
	flaws["command-and-executor"] = func(t *mesos.TaskInfo, _ *mesos.Offer_Operation) {
		t.Executor = &mesos.ExecutorInfo{ExecutorID: mesos.ExecutorID{Value: "e1"}, Command: t.Command}
	}
	return flaws
}

func flawsInGroup() map[string]taskFlaw {
	flaws := maps.Clone(taskFlaws)
	flaws["duplicate-id, within the group"] = func(t *mesos.TaskInfo, op *mesos.Offer_Operation) {
		t.TaskID = op.LaunchGroup.TaskGroup.Tasks[0].TaskID
	}
	return flaws
}

// group is a launch of g1 and g2 on the default executor. The executor takes a quarter.
func (s *story) group(each string) (mesos.Offer_Operation, []mesos.TaskInfo) {
	s.e = s.f.Executor(s.a, "default", quarter)
	s.e.Info.Type, s.e.Info.Command = mesos.ExecutorInfo_DEFAULT, nil
	tasks := []mesos.TaskInfo{s.a.Task("g1", each), s.a.Task("g2", each)}
	return calls.OpLaunchGroup(s.e.Info, tasks...), tasks
}

// refusal has the rows of one invalid launch. The attempt returns its tasks, and offers again what it frees.
func refusal(property, flaw string, attempt func(*story) []mesos.TaskInfo) table {
	launched := "launched-" + kindOf(flaw)
	tell := func(s *story, tasks []mesos.TaskInfo, state mesos.TaskState) {
		for _, t := range tasks {
			s.f.Told(t, state, mesos.REASON_TASK_INVALID)
		}
	}
	return slices.Concat(
		twins(property, launched, flaw+" is owed an answer", func(s *story, broken bool) {
			tasks := attempt(s)
			tell(s, tasks[1:], mesos.TASK_ERROR)
			s.expireIf(broken)
			tell(s, tasks[:1], mesos.TASK_ERROR)
		}).saying("got no update"),
		fails(property, launched, flaw+" runs", func(s *story) {
			for _, t := range attempt(s) {
				s.f.Updated(t, mesos.TASK_RUNNING)
			}
			s.Expire()
		}),
		fails(property, "wrong-state", flaw+" gets TASK_LOST", func(s *story) { tell(s, attempt(s), mesos.TASK_LOST) }),
	)
}

// ends has the agent or the executor end a task.
func (s *story) ends(t mesos.TaskInfo, state mesos.TaskState, reason mesos.TaskStatus_Reason) {
	status := s.Status(t, state)
	status.Source, status.Reason = mesos.SOURCE_AGENT.Enum(), &reason
	s.deliver(status)
}

// pastDrains each drain a and reactivate it, by what the violation then says.
var pastDrains = map[string]func(*story){
	"drained before it had run anything": func(s *story) {
		s.offered()
		s.drain()
		s.listsDrainState(mesos.DrainState_DRAINED)
		s.reactivate()
	},
	"drained of its work": func(s *story) {
		s.running()
		s.drain()
		s.f.Updated(s.t, mesos.TASK_KILLED)
		s.listsDrainState(mesos.DrainState_DRAINED)
		s.reactivate()
	},
	"reactivated while it still had a task": func(s *story) {
		s.running()
		s.drain()
		s.reactivate()
		s.f.Updated(s.t, mesos.TASK_KILLED)
	},
}

// holdLaunch keeps the launch that follows on the link.
func (s *story) holdLaunch(launch func()) {
	s.steer(history.Hold, history.RunTaskMessage)
	launch()
	s.traffic(history.Traffic{Waiting: []string{history.RunTaskMessage}})
}

func (s *story) releaseLaunch() {
	s.steer(history.Release, history.RunTaskMessage)
	s.traffic(history.Traffic{})
}

// staging opens with the launch of t held on the link.
func (s *story) staging() {
	s.offered()
	s.holdLaunch(func() { s.launch() })
	s.offer(rest)
}

// killBeforeSibling has t killed while it and the task that it returns wait for their executor.
func (s *story) killBeforeSibling() mesos.TaskInfo {
	s.offered()
	s.e = s.f.Executor(s.a, "e1", half)
	s.t = s.e.Task("t1", quarter)
	sibling := s.e.Task("t2", quarter)
	s.holdLaunch(func() { s.f.Accepts(s.o, calls.OpLaunch(s.t, sibling)) })
	s.kill(s.t)
	s.Settle()
	s.releaseLaunch()
	s.ends(s.t, mesos.TASK_KILLED, mesos.REASON_TASK_KILLED_DURING_LAUNCH)
	s.f.Offered(s.a, quarter)
	return sibling
}

var launchRows = slices.Concat(
	refusal("tasks.ports-exclusive", "same-port", func(s *story) []mesos.TaskInfo {
		s.offeredWith(all + " ports:[80-81]")
		op, tasks := s.group(quarter + " ports:[80-80]")
		s.f.Accepts(s.o, op)
		s.f.Offered(s.a, all+" ports:[80-81]")
		return tasks
	}),
	forEach(flawsInGroup(), func(flaw string, alter taskFlaw) table {
		return refusal("tasks.group-atomic", flaw, func(s *story) []mesos.TaskInfo {
			s.running()
			op, tasks := s.group(quarter)
			alter(&tasks[1], &op)
			s.f.Accepts(s.o, op)
			s.f.Offered(s.a, rest)
			return tasks
		})
	}),
	forEach(flawsAlone(), func(flaw string, alter taskFlaw) table {
		return refusal("tasks.invalid-refused", flaw, func(s *story) []mesos.TaskInfo {
			s.running()
			op := calls.OpLaunch(s.a.Task("t2", quarter))
			alter(&op.Launch.TaskInfos[0], &op)
			s.f.Accepts(s.o, op)
			s.f.Offered(s.a, rest)
			return op.Launch.TaskInfos
		})
	}),

	twins("tasks.valid-launch-runs", "not-running", "it stays starting", func(s *story, broken bool) {
		s.offered()
		s.launch()
		s.f.Updated(s.t, mesos.TASK_STARTING)
		s.expireIf(broken)
		s.f.Updated(s.t, mesos.TASK_RUNNING)
		s.offer(rest)
	}),
	twins("tasks.valid-launch-runs", "not-running", "its launch is released", func(s *story, broken bool) {
		s.staging()
		s.releaseLaunch()
		s.expireIf(broken)
		s.f.Updated(s.t, mesos.TASK_RUNNING)
	}),
	twins("tasks.valid-launch-runs", "not-running", "its launch is dropped", func(s *story, broken bool) {
		s.offered()
		s.steer(history.Drop, history.RunTaskMessage)
		s.launch()
		s.traffic(history.Traffic{Dropped: []string{history.RunTaskMessage}})
		s.offer(rest)
		s.cutLink()
		s.expireIf(broken)
		s.ends(s.t, mesos.TASK_LOST, mesos.REASON_RECONCILIATION)
		s.offer(all)
	}),
	fails("tasks.valid-launch-runs", "ended-no-reason", "it fails", func(s *story) {
		s.running()
		s.f.Updated(s.t, mesos.TASK_FAILED)
	}),
	fails("tasks.valid-launch-runs", "ended-task-invalid", "it is refused", func(s *story) {
		s.offered()
		s.launch()
		s.f.Told(s.t, mesos.TASK_ERROR, mesos.REASON_TASK_INVALID)
	}),
	fails("tasks.valid-launch-runs", "ended-no-reason", "its executor obeys a KILL that no one sent", func(s *story) {
		s.executing()
		s.deliver(s.e.Reports(s.t, mesos.TASK_KILLED))
	}),
	forEach(pastDrains, func(detail string, drain func(*story)) table {
		return fails("tasks.valid-launch-runs", "ended-agent-draining", detail, func(s *story) {
			drain(s)
			s.f.Rescinded(s.o)
			s.offer(all)
			t := s.a.Task("t2", all)
			s.f.Accepts(s.o, calls.OpLaunch(t))
			s.ends(t, mesos.TASK_LOST, mesos.REASON_AGENT_DRAINING)
		}).saying(detail)
	}),
	forEach(map[string]mesos.TaskStatus_Reason{
		"ended-container-launch-failed": mesos.REASON_CONTAINER_LAUNCH_FAILED,
		"ended-container-update-failed": mesos.REASON_CONTAINER_UPDATE_FAILED,
	}, func(kind string, reason mesos.TaskStatus_Reason) table {
		return fails("tasks.valid-launch-runs", kind, kind, func(s *story) {
			s.ends(s.killBeforeSibling(), mesos.TASK_FAILED, reason)
		}).saying("t1 was killed before their executor had started")
	}),
	either("tasks.valid-launch-runs", "it runs though the task that brought its executor is killed",
		func(s *story, does bool) {
			sibling := s.killBeforeSibling()
			if does {
				s.deliver(s.e.Reports(sibling, mesos.TASK_RUNNING))
				return
			}
			s.ends(sibling, mesos.TASK_LOST, mesos.REASON_EXECUTOR_TERMINATED)
			s.offer(rest)
		}),
	either("tasks.valid-launch-runs", "a launch that a cut may have caught arrives", func(s *story, does bool) {
		s.staging()
		s.cutLink()
		s.f.Updated(s.t, pick(does, mesos.TASK_RUNNING, mesos.TASK_LOST))
		s.offer(pick(does, rest, all))
	}),
	either("tasks.valid-launch-runs", "one with the id of an executor runs", func(s *story, does bool) {
		s.executing()
		t := s.a.Task("e1", half)
		s.f.Accepts(s.o, calls.OpLaunch(t))
		if does {
			s.f.Updated(t, mesos.TASK_RUNNING)
		} else {
			s.f.Told(t, mesos.TASK_ERROR, mesos.REASON_TASK_INVALID)
		}
		s.offerIf(!does, half)
	}),
	either("tasks.valid-launch-runs", "one with the id of an ended task runs", func(s *story, does bool) {
		s.running()
		s.killed()
		s.launch()
		if does {
			s.f.Updated(s.t, mesos.TASK_RUNNING)
		} else {
			s.ends(s.t, mesos.TASK_LOST, mesos.REASON_TASK_INVALID)
		}
		s.offerIf(!does, quarter)
	}),
	fails("tasks.valid-launch-runs", "ended-no-reason", "one with the id of an ended task fails", func(s *story) {
		s.running()
		s.killed()
		s.launch()
		s.f.Updated(s.t, mesos.TASK_FAILED)
	}),
	either("tasks.valid-launch-runs", "the rest of a group ends as soon as one task does", func(s *story, does bool) {
		s.offered()
		op, tasks := s.group(quarter)
		tasks[0].Command.Value = new(historytest.BriefCommand)
		s.f.Accepts(s.o, op)
		s.f.Updated(tasks[1], mesos.TASK_RUNNING)
		s.f.Updated(tasks[0], mesos.TASK_FINISHED)
		if does {
			s.f.Updated(tasks[1], mesos.TASK_KILLED)
		}
		s.offer(pick(does, rest, half))
	}),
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
	either("tasks.state-machine", "a restarted agent ends it again", func(s *story, does bool) {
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
