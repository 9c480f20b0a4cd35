package model

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
)

// noticeRegistrations takes the master's word for which agents have joined, returned or finished draining.
func (set *AgentSet) noticeRegistrations(list *master.Response_GetAgents) {
	for _, listed := range list.GetAgents() {
		if listed.Active {
			set.agentOn(listed.AgentInfo.GetID().GetValue(), listed.AgentInfo.Hostname)
		}
	}
	for _, a := range set.Agents {
		listed := a.In(list)
		if listed == nil {
			continue
		}
		a.Drained = a.Draining && listed.GetDrainInfo().GetState() == mesos.DrainState_DRAINED
		registered := listed.GetReregisteredTime().GetNanoseconds()
		anew := registered != a.registered // just after a cut, the master may not yet have noticed it
		if a.Link == Returning && (listed.Active && (anew || !a.wasCut) || listed.GetDeactivated() && anew) {
			a.Link, a.recovering, a.wasCut = Connected, false, false
			free, _ := a.Free()
			a.release(free, AgentReturned)
		}
		if a.Link != Returning {
			a.registered = registered
		}
	}
}

// noticeEnds takes the master's word for the end of what had reason to end,
// since the framework may have missed the event.
func (set *AgentSet) noticeEnds(state *master.Response_GetState) {
	if state == nil {
		return
	}
	tasks, executors := ListedTasks(state), map[Key]bool{}
	for _, e := range state.GetGetExecutors().GetExecutors() {
		executors[Key{e.ExecutorInfo.GetFrameworkID().GetValue(), e.ExecutorInfo.ExecutorID.Value}] = true
	}
	for _, a := range set.Agents {
		if a.Link != Connected {
			continue
		}
		for _, t := range a.Tasks {
			listed := tasks[Key{t.Framework.ID, t.ID}]
			if (t.Ending || t.InDoubt()) && (listed == nil || Terminal(listed.GetState())) {
				t.giveUp(TaskEnded)
			}
		}
		for _, e := range a.Executors {
			if (e.Ending || e.InDoubt()) && !executors[Key{e.Framework.ID, e.ID}] {
				e.release(ExecutorExited)
			}
		}
	}
}

// In returns the agent's entry in a list, or nil.
func (a *Agent) In(list *master.Response_GetAgents) *master.Response_GetAgents_Agent {
	for i := range list.GetAgents() {
		if list.Agents[i].AgentInfo.GetID().GetValue() == a.ID {
			return &list.Agents[i]
		}
	}
	return nil
}

// In returns the framework's entry in a list, or nil.
func (f *Framework) In(list *master.Response_GetFrameworks) *master.Response_GetFrameworks_Framework {
	for i := range list.GetFrameworks() {
		if list.Frameworks[i].FrameworkInfo.GetID().GetValue() == f.ID {
			return &list.Frameworks[i]
		}
	}
	return nil
}

// A Key names a task or an executor in the whole cluster.
type Key struct{ Framework, ID string }

// ListedTasks indexes the tasks of a GET_STATE.
func ListedTasks(state *master.Response_GetState) map[Key]*mesos.Task {
	tasks := map[Key]*mesos.Task{}
	list := state.GetGetTasks().GetTasks()
	for i := range list {
		tasks[Key{list[i].FrameworkID.Value, list[i].TaskID.Value}] = &list[i]
	}
	return tasks
}
