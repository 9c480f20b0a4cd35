package model

import (
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
)

// A watcher is what a subscriber to the operator event stream believes to exist.
type watcher struct {
	stream int
	exists map[string]bool
}

func frameworkEntry(id string) string { return "framework " + id }
func agentEntry(id string) string     { return "agent " + id }
func taskEntry(framework, id string) string {
	return "running task " + id + " of framework " + framework
}

func runs(s mesos.TaskState) bool { return !Terminal(s) && s != mesos.TASK_UNREACHABLE }

func entries(state *master.Response_GetState) []string {
	var list []string
	for _, f := range state.GetGetFrameworks().GetFrameworks() {
		list = append(list, frameworkEntry(f.FrameworkInfo.GetID().GetValue()))
	}
	for _, a := range state.GetGetAgents().GetAgents() {
		list = append(list, agentEntry(a.AgentInfo.GetID().GetValue()))
	}
	for _, t := range state.GetGetTasks().GetTasks() {
		if runs(t.GetState()) {
			list = append(list, taskEntry(t.FrameworkID.Value, t.TaskID.Value))
		}
	}
	return list
}

func (w *watcher) see(e *master.Event) {
	switch {
	case e.Subscribed != nil:
		w.exists = map[string]bool{}
		for _, entry := range entries(e.Subscribed.GetState) {
			w.exists[entry] = true
		}
	case w.exists == nil:
	case e.FrameworkAdded != nil:
		w.exists[frameworkEntry(e.FrameworkAdded.Framework.FrameworkInfo.GetID().GetValue())] = true
	case e.FrameworkUpdated != nil:
		w.exists[frameworkEntry(e.FrameworkUpdated.Framework.FrameworkInfo.GetID().GetValue())] = true
	case e.FrameworkRemoved != nil:
		w.exists[frameworkEntry(e.FrameworkRemoved.FrameworkInfo.GetID().GetValue())] = false
	case e.AgentAdded != nil:
		w.exists[agentEntry(e.AgentAdded.Agent.AgentInfo.GetID().GetValue())] = true
	case e.AgentRemoved != nil:
		w.exists[agentEntry(e.AgentRemoved.AgentID.Value)] = false
	case e.TaskAdded != nil:
		t := &e.TaskAdded.Task
		w.exists[taskEntry(t.FrameworkID.Value, t.TaskID.Value)] = runs(t.GetState())
	case e.TaskUpdated != nil:
		t := e.TaskUpdated
		w.exists[taskEntry(t.FrameworkID.Value, t.Status.TaskID.Value)] = runs(t.GetState())
	}
}

func (w *watcher) differs(state *master.Response_GetState) string {
	var believed []string
	for entry, exists := range w.exists {
		if exists {
			believed = append(believed, entry)
		}
	}
	problem := compareLists("the state built from operator events", believed, entries(state))
	for _, t := range state.GetGetTasks().GetTasks() {
		aheadOfUpdates := Terminal(t.GetState()) && t.StatusUpdateState != nil && !Terminal(*t.StatusUpdateState)
		if aheadOfUpdates && strings.HasSuffix(problem, taskEntry(t.FrameworkID.Value, t.TaskID.Value)) {
			return problem + ", whose end is known only from the latest state in an earlier update"
		}
	}
	return problem
}
