package properties_test

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	operator "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

// state lists a, and f with its offer, and some running tasks.
func (s *story) state(running ...mesos.TaskInfo) historytest.State {
	agent := s.a.Listed()
	agent.OfferedResources = s.o.Resources
	state := historytest.State{Frameworks: []historytest.ListedFramework{s.f.Listed(s.o)}}
	for _, t := range running {
		state.Tasks = append(state.Tasks, s.f.ListedTask(t, mesos.TASK_RUNNING))
		agent.AllocatedResources = append(agent.AllocatedResources, t.Resources...)
	}
	state.Agents = []historytest.ListedAgent{agent}
	return state
}

// stateWhileAway is state, with f disconnected.
func (s *story) stateWhileAway(running ...mesos.TaskInfo) historytest.State {
	state := s.state(running...)
	state.Frameworks[0].Connected, state.Frameworks[0].Offers = false, nil
	state.Agents[0].OfferedResources = nil
	return state
}

// compare reads a state that has to match the history. In a broken story no better one comes.
func (s *story) compare(broken bool, state historytest.State) {
	s.Settle()
	s.Await(history.MatchingState)
	s.GetState(state)
	s.expireIf(broken)
}

// wrongStates each spoil the state in which t runs, by what the violation then says.
var wrongStates = map[string]func(*historytest.State){
	"whether f is subscribed":    func(s *historytest.State) { s.Frameworks[0].Connected = false },
	"f's offers lacks":           func(s *historytest.State) { s.Frameworks[0].Offers = nil },
	"t1 is running, but":         func(s *historytest.State) { s.Tasks = nil },
	"as the total resources":     func(s *historytest.State) { s.Agents[0].TotalResources = res(rest) },
	"as the allocated resources": func(s *historytest.State) { s.Agents[0].AllocatedResources = nil },
	"as the offered resources":   func(s *historytest.State) { s.Agents[0].OfferedResources = nil },
	"f's offers should not have": func(s *historytest.State) {
		s.Frameworks[0].Offers = append(s.Frameworks[0].Offers, *inventedOffer)
	},
	"lists t2 as TASK_RUNNING": func(s *historytest.State) {
		s.Tasks = append(s.Tasks, s.Tasks[0])
		s.Tasks[1].TaskID.Value = "t2"
	},
}

// watch opens the operator's stream with a snapshot.
func (s *story) watch(snapshot historytest.State) {
	s.Operator(operator.Subscribe())
	subscribed := &master.Event_Subscribed{GetState: snapshot.Proto()}
	s.OperatorReceives(master.Event{Type: master.Event_SUBSCRIBED, Subscribed: subscribed})
	s.Settle()
}

func (s *story) taskUpdated(state mesos.TaskState) master.Event {
	body := &master.Event_TaskUpdated{FrameworkID: *s.f.Info.ID, Status: s.Status(s.t, state), State: &state}
	return master.Event{Type: master.Event_TASK_UPDATED, TaskUpdated: body}
}

// A watchedChange follows the opening in which f holds all of a.
// It returns the event that it is owed, and the new state.
type watchedChange = func(*story) (master.Event, historytest.State)

// watchedChanges are named by what the violation says if the event is missing.
var watchedChanges = map[string]watchedChange{
	"events lacks framework": func(s *story) (master.Event, historytest.State) {
		g, state := s.Subscribe("g").Listed(), s.state()
		state.Frameworks = append(state.Frameworks, g)
		added := &master.Event_FrameworkAdded{Framework: g}
		return master.Event{Type: master.Event_FRAMEWORK_ADDED, FrameworkAdded: added}, state
	},
	"should not have framework": func(s *story) (master.Event, historytest.State) {
		s.teardown()
		state := historytest.State{Agents: []historytest.ListedAgent{s.a.Listed()}}
		removed := &master.Event_FrameworkRemoved{FrameworkInfo: s.f.Info}
		return master.Event{Type: master.Event_FRAMEWORK_REMOVED, FrameworkRemoved: removed}, state
	},
	"should not have agent": func(s *story) (master.Event, historytest.State) {
		s.Operator(operator.MarkAgentGone(s.a.AgentID()))
		s.f.Rescinded(s.o)
		s.f.GetsFailure(s.a)
		state := historytest.State{Frameworks: []historytest.ListedFramework{s.f.Listed()}}
		removed := &master.Event_AgentRemoved{AgentID: s.a.AgentID()}
		return master.Event{Type: master.Event_AGENT_REMOVED, AgentRemoved: removed}, state
	},
	"events lacks agent": func(s *story) (master.Event, historytest.State) {
		s.shutDownAgent()
		removed := &master.Event_AgentRemoved{AgentID: s.a.AgentID()}
		s.OperatorReceives(master.Event{Type: master.Event_AGENT_REMOVED, AgentRemoved: removed})
		s.Fault(s.a.Name, history.Wipe)
		s.a.ID = "S9"
		s.restartAgent()
		s.offer(all)
		added := &master.Event_AgentAdded{Agent: s.a.Listed()}
		return master.Event{Type: master.Event_AGENT_ADDED, AgentAdded: added}, s.state()
	},
	"events lacks running task": func(s *story) (master.Event, historytest.State) {
		s.run()
		added := &master.Event_TaskAdded{Task: s.f.ListedTask(s.t, mesos.TASK_RUNNING)}
		return master.Event{Type: master.Event_TASK_ADDED, TaskAdded: added}, s.state(s.t)
	},
}

var operatorRows = slices.Concat(
	readRows, operatorEventRows,
	forEach(wrongStates, func(detail string, alter func(*historytest.State)) table {
		return twins("operator.state-matches", "differs", detail, func(s *story, broken bool) {
			s.running()
			wrong := s.state(s.t)
			alter(&wrong)
			s.compare(broken, wrong)
			s.GetState(s.state(s.t))
		}).saying(detail)
	}),
	either("operator.state-matches", "a task that was killed unheard is listed", func(s *story, does bool) {
		s.running()
		s.killUnheard()
		s.compare(false, pick(does, s.stateWhileAway(s.t), s.stateWhileAway()))
	}),
	either("operator.state-matches", "an executor that was shut down unheard is listed", func(s *story, does bool) {
		s.executing()
		s.deliver(s.e.Reports(s.t, mesos.TASK_FINISHED))
		s.f.Sends(calls.Shutdown("e1", s.a.ID))
		s.disconnect()
		state := s.stateWhileAway()
		if does {
			state.Executors = []master.Response_GetExecutors_Executor{{ExecutorInfo: s.e.Info, AgentID: s.a.AgentID()}}
			state.Agents[0].AllocatedResources = s.e.Info.Resources
		}
		s.compare(false, state)
	}),
	either("operator.state-matches", "a new master lists a framework that is not back", func(s *story, does bool) {
		s.offered()
		s.restartMaster()
		s.GetAgents(s.a.Listed())
		state := historytest.State{Agents: []historytest.ListedAgent{s.a.Listed()}}
		if does {
			state.Frameworks = []historytest.ListedFramework{{FrameworkInfo: s.f.Info, Recovered: true}}
		}
		s.compare(false, state)
	}),

	forEach(watchedChanges, func(detail string, act watchedChange) table {
		return twins("operator.events-match-state", "differs", detail, func(s *story, broken bool) {
			s.offered()
			s.watch(s.state())
			event, state := act(s)
			if !broken {
				s.OperatorReceives(event)
			}
			s.compare(broken, state)
		}).saying(detail)
	}),
	either("operator.events-match-state", "a new framework is reported as updated", func(s *story, does bool) {
		s.offered()
		s.watch(s.state())
		event, state := watchedChanges["events lacks framework"](s)
		if does {
			updated := &master.Event_FrameworkUpdated{Framework: event.FrameworkAdded.Framework}
			event = master.Event{Type: master.Event_FRAMEWORK_UPDATED, FrameworkUpdated: updated}
		}
		s.OperatorReceives(event)
		s.compare(false, state)
	}),
	twins("operator.events-match-state", "differs", "an end ahead of the updates", func(s *story, broken bool) {
		state := s.endAhead(true)
		if !broken {
			s.OperatorReceives(s.taskUpdated(mesos.TASK_KILLED))
		}
		s.compare(broken, state)
	}).saying("known only from the latest state"),
	fails("operator.events-match-state", "differs", "an unreachable agent", func(s *story) {
		s.compare(true, s.loseWatchedAgent(history.Partition))
	}),
	fails("operator.events-match-state", "differs", "a recovered framework", func(s *story) {
		s.compare(true, s.watchNewMaster(true))
	}),
)

// endAhead has t end while its TASK_RUNNING, which may come again, is not acknowledged. It returns the state.
func (s *story) endAhead(retried bool) historytest.State {
	s.offered()
	s.launch()
	running := *s.f.Gets(s.Status(s.t, mesos.TASK_RUNNING))
	s.offer(rest)
	snapshot := s.state(s.t)
	snapshot.Tasks[0].Statuses = []mesos.TaskStatus{running}
	s.watch(snapshot)
	s.kill(s.t)
	if retried {
		s.f.Gets(running)
	}
	s.f.Declines(s.o)
	s.offer(all)
	state := s.state()
	state.Tasks = []mesos.Task{s.f.ListedTask(s.t, mesos.TASK_KILLED)}
	state.Tasks[0].StatusUpdateState, state.Tasks[0].Statuses = running.State, []mesos.TaskStatus{running}
	return state
}

// loseWatchedAgent has a leave by a fault, with no event for the operator. It returns the state.
func (s *story) loseWatchedAgent(fault history.FaultKind) historytest.State {
	s.offered()
	s.Start.ShortPings = true
	s.watch(s.state())
	s.Fault(s.a.Name, fault)
	s.f.Rescinded(s.o)
	s.f.GetsFailure(s.a)
	s.GetAgents()
	return historytest.State{Frameworks: []historytest.ListedFramework{s.f.Listed()}}
}

// watchNewMaster has a new master learn of f, from a or from f itself, with no event for the operator.
func (s *story) watchNewMaster(fromAgent bool) historytest.State {
	s.offered()
	s.restartMaster()
	s.GetAgents(s.a.Listed())
	s.Settle()
	state := historytest.State{Agents: []historytest.ListedAgent{s.a.Listed()}}
	s.watch(state)
	if fromAgent {
		state.Frameworks = []historytest.ListedFramework{{FrameworkInfo: s.f.Info, Recovered: true}}
		return state
	}
	s.resubscribe()
	s.offer(all)
	return s.state()
}
