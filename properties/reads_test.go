package properties_test

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A read or an event is compared in every field, so these rows begin with what real Mesos has said, and alter that.

const (
	watchedCase  = "watched-from-start-to-end"
	inconsistent = "inconsistent"
)

func recording(name string) history.History {
	return mustLoad("../fixtures/recorded/histories/" + name + ".jsonl.gz")
}

func mustLoad(path string) history.History {
	h, err := history.Load(path)
	if err != nil {
		panic(err)
	}
	return h
}

// expiredAfter ends a history with the first wait after some record, and has that expire.
func expiredAfter(h history.History, at int) history.History {
	end := at + slices.IndexFunc(h[at:], func(r history.Record) bool { return r.Settle != nil })
	h[end].Settle.Expired = true
	return append(h[:end+1:end+1], history.Record{At: h[end].At, End: &history.End{}})
}

// wrongRead alters the last answer of some type in the first comparison of a recording.
func wrongRead(name, kind string, read master.Call_Type, detail string, alter func(*master.Response)) table {
	property := pick(kind == inconsistent, "operator.reads-are-consistent", "operator.reads-are-true")
	return fails(property, kind, detail, func(s *story) {
		s.ended = recording(name)
		begun := slices.IndexFunc(s.ended, func(r history.Record) bool { return r.Awaits == history.MatchingState })
		i := slices.IndexFunc(s.ended[begun:], func(r history.Record) bool { return r.OperatorCall.GetType() == read })
		alter(s.ended[begun+i].Response)
	}).saying(detail)
}

func wrongAgent(kind, detail string, alter func(*master.Response_GetAgents_Agent)) table {
	return wrongRead(watchedCase, kind, master.Call_GET_AGENTS, detail, func(r *master.Response) {
		alter(&r.GetAgents.Agents[0])
	})
}

func wrongFramework(kind, detail string, alter func(*master.Response_GetFrameworks_Framework)) table {
	return wrongRead(watchedCase, kind, master.Call_GET_FRAMEWORKS, detail, func(r *master.Response) {
		alter(&r.GetFrameworks.Frameworks[0])
	})
}

func wrongTask(kind, detail string, alter func(*mesos.Task)) table {
	return wrongRead(watchedCase, kind, master.Call_GET_TASKS, detail, func(r *master.Response) {
		alter(&r.GetTasks.Tasks[0])
	})
}

type (
	listedAgent     = master.Response_GetAgents_Agent
	listedFramework = master.Response_GetFrameworks_Framework
)

var readRows = slices.Concat(
	passes("operator.reads-are-consistent", "real Mesos", func(s *story) { s.ended = recording(watchedCase) }),
	passes("operator.reads-are-true", "real Mesos", func(s *story) { s.ended = recording(watchedCase) }),

	wrongRead(watchedCase, "wrong-agent", master.Call_GET_AGENTS, "which never registered", func(r *master.Response) {
		ghost := r.GetAgents.Agents[0]
		ghost.AgentInfo.ID = &mesos.AgentID{Value: "ghost"}
		r.GetAgents.Agents = append(r.GetAgents.Agents, ghost)
	}),
	wrongRead(watchedCase, "wrong-agent", master.Call_GET_AGENTS, "lacks agent-", func(r *master.Response) {
		r.GetAgents.Agents = r.GetAgents.Agents[1:]
	}),
	wrongAgent("wrong-agent", "has active false", func(a *listedAgent) { a.Active = false }),
	wrongAgent("wrong-agent", "has deactivated true", func(a *listedAgent) { a.Deactivated = new(true) }),
	wrongAgent(inconsistent, "has attributes", func(a *listedAgent) { a.AgentInfo.Attributes = nil }),
	wrongAgent(inconsistent, "has pid", func(a *listedAgent) { a.PID = new("slave(1)@192.0.2.1:1") }),
	wrongAgent("wrong-agent", "should not have drain_info", func(a *listedAgent) { a.DrainInfo = &mesos.DrainInfo{} }),
	wrongAgent("wrong-agent", "in allocated_resources", func(a *listedAgent) { a.AllocatedResources = nil }),
	wrongAgent("wrong-agent", "in offered_resources", func(a *listedAgent) {
		a.OfferedResources = a.OfferedResources[1:]
	}),
	wrongAgent(inconsistent, "lacks total_resources.type", func(a *listedAgent) { a.TotalResources[0].Type = nil }),

	wrongFramework(inconsistent, "lacks roles", func(f *listedFramework) { f.FrameworkInfo.Roles = nil }),
	wrongFramework(inconsistent, "has recovered true", func(f *listedFramework) { f.Recovered = true }),
	wrongFramework(inconsistent, "lacks url", func(f *listedFramework) { f.Offers[0].URL = nil }),
	wrongFramework("wrong-framework", "lacks its inverse offer", func(f *listedFramework) { f.InverseOffers = nil }),
	wrongFramework(inconsistent, "its offers add up to", func(f *listedFramework) { f.OfferedResources = nil }),

	wrongTask(inconsistent, "has name", func(t *mesos.Task) { t.Name = "other" }),
	wrongTask("wrong-task", "has state TASK_STAGING", func(t *mesos.Task) { t.State = mesos.TASK_STAGING.Enum() }),
	wrongTask("wrong-task", "status_update_uuid", func(t *mesos.Task) { t.StatusUpdateUUID = []byte("other") }),
	wrongTask("wrong-task", "has a status that lacks source", func(t *mesos.Task) { t.Statuses[0].Source = nil }),

	wrongRead(watchedCase, "wrong-executor", master.Call_GET_EXECUTORS, "lacks e", func(r *master.Response) {
		r.GetExecutors.Executors = r.GetExecutors.Executors[1:]
	}),
	wrongRead(watchedCase, "malformed", master.Call_GET_TASKS, "lacks its body", func(r *master.Response) {
		r.GetTasks = nil
	}),
	wrongRead("failover-with-settings", "wrong-setting", master.Call_GET_WEIGHTS, "lacks the weight 2 of web",
		func(r *master.Response) { r.GetWeights.WeightInfos = nil }),

	fails("operator.state-matches", "differs", "a field of a task", func(s *story) {
		h := recording(watchedCase)
		begun := slices.IndexFunc(h, func(r history.Record) bool { return r.Awaits == history.MatchingState })
		s.ended = expiredAfter(h, begun)
		for _, r := range s.ended[begun:] {
			for i := range r.Response.GetGetState().GetGetTasks().GetTasks() {
				r.Response.GetState.GetTasks.Tasks[i].StatusUpdateState = nil
			}
		}
	}).saying("lacks status_update_state"),
)

// editEvent gives a function the first event of some type in a recording, and puts what it returns in its place.
func editEvent(name string, of master.Event_Type, edit func(history.Record) history.History) func(*story) {
	return func(s *story) {
		h := recording(name)
		i := slices.IndexFunc(h, func(r history.Record) bool { return r.OperatorEvent.GetType() == of })
		s.ended = slices.Concat(h[:i], edit(h[i]), h[i+1:])
	}
}

func leftOut(history.Record) history.History { return nil }

func repeatedEvent(of master.Event_Type) table {
	twice := func(r history.Record) history.History { return history.History{r, r} }
	return fails("operator.events-are-true", "repeated", of.String(), editEvent(watchedCase, of, twice))
}

func wrongEvent(of master.Event_Type, detail string, alter func(*master.Event)) table {
	return fails("operator.events-are-true", "wrong-field", detail,
		editEvent(watchedCase, of, func(r history.Record) history.History {
			alter(r.OperatorEvent)
			return history.History{r}
		})).saying(detail)
}

var operatorEventRows = slices.Concat(
	passes("operator.events-are-true", "real Mesos", func(s *story) { s.ended = recording(watchedCase) }),
	passes("operator.events-are-true", "a drain gives its reason to an update that no scheduler sees", func(s *story) {
		s.ended = mustLoad("testdata/drained-while-disconnected.jsonl.gz")
	}),
	passes("operator.events-are-true", "every event comes as late as it can", func(s *story) {
		var late history.History
		for _, r := range recording(watchedCase) {
			if r.OperatorEvent != nil && r.OperatorEvent.Subscribed == nil {
				late = append(late, r)
				continue
			}
			if r.OperatorCall.GetType() == master.Call_GET_STATE {
				s.ended, late = append(s.ended, late...), nil
			}
			s.ended = append(s.ended, r)
		}
	}),

	repeatedEvent(master.Event_SUBSCRIBED), repeatedEvent(master.Event_TASK_ADDED),
	repeatedEvent(master.Event_TASK_UPDATED), repeatedEvent(master.Event_FRAMEWORK_ADDED),
	repeatedEvent(master.Event_FRAMEWORK_REMOVED), repeatedEvent(master.Event_AGENT_ADDED),
	repeatedEvent(master.Event_AGENT_REMOVED),

	wrongEvent(master.Event_TASK_ADDED, "has name", func(e *master.Event) { e.TaskAdded.Task.Name = "other" }),
	wrongEvent(master.Event_TASK_UPDATED, "lacks agent_id", func(e *master.Event) {
		e.TaskUpdated.Status.AgentID = nil
	}),
	wrongEvent(master.Event_FRAMEWORK_UPDATED, "has active false", func(e *master.Event) {
		e.FrameworkUpdated.Framework.Active = false
	}),
	wrongEvent(master.Event_FRAMEWORK_REMOVED, "has user", func(e *master.Event) {
		e.FrameworkRemoved.FrameworkInfo.User = "other"
	}),
	wrongEvent(master.Event_AGENT_ADDED, "has total_resources", func(e *master.Event) {
		e.AgentAdded.Agent.TotalResources = nil
	}),
	wrongEvent(master.Event_HEARTBEAT, "lacks its body", func(e *master.Event) { e.Type = master.Event_TASK_ADDED }),

	fails("operator.events-are-true", "uncaused", "a second FRAMEWORK_UPDATED",
		editEvent(watchedCase, master.Event_FRAMEWORK_UPDATED, func(r history.Record) history.History {
			return history.History{r, r}
		})),
	fails("operator.events-are-true", "out-of-order", "a task before its recovered framework",
		editEvent("watch-before-agent-returns", master.Event_FRAMEWORK_ADDED, leftOut)),
	fails("operator.events-match-state", "missing", "no event at all", func(s *story) {
		h := slices.DeleteFunc(recording(watchedCase), func(r history.Record) bool { return r.OperatorEvent != nil })
		s.ended = expiredAfter(h, slices.IndexFunc(h, func(r history.Record) bool {
			return r.OperatorCall.GetType() == master.Call_SUBSCRIBE
		}))
	}).saying("has no SUBSCRIBED"),
	fails("operator.events-match-state", "missing", "no FRAMEWORK_UPDATED", func(s *story) {
		editEvent(watchedCase, master.Event_FRAMEWORK_UPDATED, leftOut)(s)
		s.ended = expiredAfter(s.ended, len(s.ended)-2)
	}).saying("has no FRAMEWORK_UPDATED for f"),
)
