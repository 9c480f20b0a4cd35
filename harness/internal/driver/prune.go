package driver

import (
	"slices"

	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// Histories leave out what earlier cases left on a warm cluster, the driver's own framework,
// and lists of capabilities, which no property reads.

func pruneResponse(r *master.Response) {
	pruneState(r.GetState)
	pruneState(&master.Response_GetState{GetFrameworks: r.GetFrameworks, GetAgents: r.GetAgents, GetTasks: r.GetTasks})
}

func pruneEvent(e *master.Event) {
	pruneState(e.GetSubscribed().GetGetState())
	if e.AgentAdded != nil {
		e.AgentAdded.Agent.Capabilities = nil
	}
}

func pruneState(state *master.Response_GetState) {
	if frameworks := state.GetGetFrameworks(); frameworks != nil {
		witness := func(f master.Response_GetFrameworks_Framework) bool { return history.IsWitness(&f.FrameworkInfo) }
		frameworks.Frameworks, frameworks.CompletedFrameworks = slices.DeleteFunc(frameworks.Frameworks, witness), nil
	}
	if tasks := state.GetGetTasks(); tasks != nil {
		tasks.CompletedTasks = nil
	}
	for i := range state.GetGetAgents().GetAgents() {
		state.GetAgents.Agents[i].Capabilities = nil
	}
}

func pruneCapabilities(e *scheduler.Event) {
	if info := e.GetSubscribed().GetMasterInfo(); info != nil {
		info.Capabilities = nil
	}
}
