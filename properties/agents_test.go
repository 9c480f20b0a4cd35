package properties_test

import (
	"maps"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// removal has the rows of one way to remove a while it runs t. Each of the four signs of it may be missing.
func removal(property string, remove func(*story)) table {
	signs := map[string]func(*story){
		"was not rescinded": func(s *story) { s.f.Rescinded(s.o) },
		"got no update":     func(s *story) { s.f.Told(s.t, mesos.TASK_LOST, mesos.REASON_AGENT_REMOVED) },
		"got no FAILURE":    func(s *story) { s.f.GetsFailure(s.a) },
		"is still listed":   func(s *story) { s.GetAgents() },
	}
	return forEach(signs, func(missing string, last func(*story)) table {
		return twins(property, "not-reported", missing, func(s *story, broken bool) {
			s.running()
			remove(s)
			s.listsInactive()
			for _, name := range slices.Sorted(maps.Keys(signs)) {
				if name != missing {
					signs[name](s)
				}
			}
			s.expireIf(broken)
			last(s)
		}).saying(missing)
	})
}

func (s *story) shutDownAgent() {
	s.Fault(s.a.Name, history.Shutdown)
	s.f.Rescinded(s.o)
	s.f.GetsFailure(s.a)
	s.GetAgents()
	s.Settle()
}

var absences = map[string]func(*story){
	"disconnected": func(s *story) { s.offered(); s.killAgent() },
	"unreachable":  func(s *story) { s.running(partitionAware); s.partition() },
	"removed":      func(s *story) { s.offered(); s.shutDownAgent() },
}

var agentRows = slices.Concat(
	twins("agents.disconnect-rescinds", "not-rescinded", "the offer stays", func(s *story, broken bool) {
		s.offered()
		s.Fault(s.a.Name, history.Kill)
		s.listsInactive()
		s.expireIf(broken)
		s.f.Rescinded(s.o)
	}).saying("was not rescinded"),
	twins("agents.disconnect-rescinds", "not-rescinded", "the agent stays active", func(s *story, broken bool) {
		s.offered()
		s.Fault(s.a.Name, history.Kill)
		s.f.Rescinded(s.o)
		s.GetAgents(s.a.Listed())
		s.expireIf(broken)
		s.listsInactive()
	}).saying("still listed as active"),
	twins("agents.disconnect-rescinds", "not-rescinded", "its link is cut", func(s *story, broken bool) {
		s.offered()
		s.Fault(s.a.Name, history.CutLink)
		s.reregistered()
		s.expireIf(broken)
		s.f.Rescinded(s.o)
		s.offer(all)
	}),

	forEach(absences, func(name string, leave func(*story)) table {
		return twins("agents.absent-not-offered", "offered", name, func(s *story, broken bool) {
			leave(s)
			s.f.Sends(calls.Revive())
			s.offerIf(broken, rest)
		})
	}),
	either("agents.absent-not-offered", "an offer comes before the master notices", func(s *story, does bool) {
		s.offered()
		s.f.Declines(s.o)
		s.Fault(s.a.Name, history.Kill)
		if does {
			s.f.Rescinded(s.f.Offered(s.a, all))
		}
		s.listsInactive()
	}),

	forEach(map[string]history.FaultKind{"killed": history.Kill, "cut off": history.CutLink},
		func(name string, fault history.FaultKind) table {
			return twins("agents.uncheckpointed-tasks-end", "not-reported", name, func(s *story, broken bool) {
				s.running(noCheckpoint)
				s.Fault(s.a.Name, fault)
				s.f.Rescinded(s.o)
				s.expireIf(broken)
				s.f.Told(s.t, mesos.TASK_LOST, mesos.REASON_AGENT_DISCONNECTED)
			})
		}),
	either("agents.uncheckpointed-tasks-end", "a framework that was away is told", func(s *story, does bool) {
		s.running(noCheckpoint)
		s.disconnect()
		s.Fault(s.a.Name, history.Kill)
		s.listsInactive()
		s.Settle()
		s.resubscribe()
		if does {
			s.f.Told(s.t, mesos.TASK_LOST, mesos.REASON_AGENT_DISCONNECTED)
		}
	}),
	either("agents.uncheckpointed-tasks-end", "a cut loses the end of a task, unheard", func(s *story, does bool) {
		s.running(noCheckpoint)
		s.steer(history.Hold, history.KillTaskMessage)
		s.killUnheard()
		s.Fault(s.a.Name, history.CutLink)
		s.reregistered()
		s.Settle()
		s.resubscribe()
		if does {
			s.f.Updated(s.t, mesos.TASK_KILLED)
		}
		s.offer(all)
	}),

	removal("agents.shutdown-removes", func(s *story) { s.Fault(s.a.Name, history.Shutdown) }),
	removal("agents.unreachable-reported", func(s *story) {
		s.Start.ShortPings = true
		s.Fault(s.a.Name, history.Pause)
	}),
	removal("agents.unreachable-reported", func(s *story) {
		s.Start.ShortPings = true
		s.Fault(s.a.Name, history.Kill)
	}).about("a dead agent"),

	twins("agents.keep-their-id", "not-registered", "it takes a new id", func(s *story, broken bool) {
		s.offered()
		s.killAgent()
		s.a.ID = pick(broken, "S9", s.a.ID)
		s.restartAgent()
		s.expireIf(broken)
		s.offer(all)
	}),
	twins("agents.keep-their-id", "not-registered", "it is listed as before a cut", func(s *story, broken bool) {
		s.offered()
		s.Fault(s.a.Name, history.CutLink)
		s.f.Rescinded(s.o)
		s.GetAgents(s.a.Listed())
		s.expireIf(broken)
		s.reregistered()
		s.offer(all)
	}),

	twins("agents.new-agent-joins", "not-registered", "it keeps its old id", func(s *story, broken bool) {
		s.offered()
		s.shutDownAgent()
		s.Fault(s.a.Name, history.Wipe)
		s.a.ID = pick(broken, s.a.ID, "S9")
		s.restartAgent()
		s.expireIf(broken)
		s.offer(all)
	}),

	twins("agents.resources-survive", "changed", "a reservation", func(s *story, broken bool) {
		s.reserved()
		s.killAgent()
		s.Fault(s.a.Name, history.Restart)
		s.listsTotal(pick(broken, all, withReservedCPU))
		s.expireIf(broken)
		s.offer(withReservedCPU)
	}),
	twins("agents.resources-survive", "changed", "an added CPU", func(s *story, broken bool) {
		s.offered()
		s.killAgent()
		s.Fault(s.a.Name, history.Grow)
		s.Fault(s.a.Name, history.Restart)
		s.listsTotal(pick(broken, all, "cpus:5 mem:4096"))
		s.expireIf(broken)
		s.offer("cpus:5 mem:4096")
	}),

	twins("agents.returned-tasks-reported", "not-reported", "after a partition", func(s *story, broken bool) {
		s.running(partitionAware)
		s.partition()
		s.Fault(s.a.Name, history.Rejoin)
		s.GetAgents(s.a.Listed())
		s.f.Offered(s.a, rest)
		s.expireIf(broken)
		s.f.Told(s.t, mesos.TASK_RUNNING, mesos.REASON_AGENT_REREGISTERED)
	}),

	twins("agents.reboot-ends-tasks", "not-reported", "a running task", func(s *story, broken bool) {
		s.running()
		s.Fault(s.a.Name, history.Reboot)
		s.f.Rescinded(s.o)
		s.listsInactive()
		s.restartAgent()
		s.expireIf(broken)
		s.f.Updated(s.t, mesos.TASK_FAILED)
		s.offer(all)
	}),
	either("agents.reboot-ends-tasks", "FAILURE comes for their executor", func(s *story, does bool) {
		s.executing()
		s.Fault(s.a.Name, history.Reboot)
		s.f.Rescinded(s.o)
		s.listsInactive()
		s.restartAgent()
		s.f.Updated(s.t, mesos.TASK_FAILED)
		if does {
			s.executorFailure(s.e, 0)
		}
		s.offer(all)
	}),

	twins("agents.checkpointed-tasks-survive", "task-ended", "an upgrade", func(s *story, broken bool) {
		s.running()
		s.killAgent()
		s.Fault(s.a.Name, history.Upgrade).Version = "1.12.0"
		s.restartAgent()
		if broken {
			s.f.Updated(s.t, mesos.TASK_FAILED)
		}
		s.offer(rest)
	}),

	twins("agents.returned-reoffered", "not-offered", "the agent was away", func(s *story, broken bool) {
		s.offered()
		s.killAgent()
		s.restartAgent()
		s.expireIf(broken)
		s.offer(all)
	}),
	twins("agents.returned-reoffered", "not-offered", "the master was away", func(s *story, broken bool) {
		s.offered()
		s.failOver()
		s.expireIf(broken)
		s.offer(all)
	}),
	twins("agents.returned-reoffered", "not-offered", "an executor died with it", func(s *story, broken bool) {
		s.executing(noCheckpoint)
		s.Fault(s.a.Name, history.Kill)
		s.f.Told(s.t, mesos.TASK_LOST, mesos.REASON_AGENT_DISCONNECTED)
		s.f.Rescinded(s.o)
		s.listsInactive()
		s.Settle()
		s.restartAgent()
		s.f.Offered(s.a, rest)
		s.expireIf(broken)
		s.offer(quarter)
	}),
	either("agents.returned-reoffered", "it is offered before it is seen to be back", func(s *story, does bool) {
		s.offered()
		s.killAgent()
		s.Fault(s.a.Name, history.Restart)
		if does {
			s.f.Offered(s.a, all)
		}
		s.GetAgents(s.a.Listed())
		s.offerIf(!does, all)
	}),

	twins("agents.suppression-survives", "offered", "a restart", func(s *story, broken bool) {
		s.offered()
		s.f.Sends(calls.Suppress())
		s.Settle()
		s.killAgent()
		s.restartAgent()
		s.offerIf(broken, all)
	}),
)
