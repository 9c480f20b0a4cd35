package properties_test

import (
	"maps"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

var taskRows = slices.Concat(launchRows, updateRows, endRows, reconcileRows, badUpdateRows)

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
		s.reactivate().Raced() // or else the reactivation itself is a violation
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
