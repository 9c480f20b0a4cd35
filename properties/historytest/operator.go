package historytest

import (
	"net/http"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// The entries in the master's answers.
type (
	// ListedAgent is an entry of GET_AGENTS.
	ListedAgent = master.Response_GetAgents_Agent
	// ListedFramework is an entry of GET_FRAMEWORKS.
	ListedFramework = master.Response_GetFrameworks_Framework
)

// Operator makes any operator call. A SUBSCRIBE opens the stream for [Cluster.OperatorReceives].
func (c *Cluster) Operator(body *master.Call) Call {
	call := c.call(history.OperatorAPI, history.Record{Who: "operator", OperatorCall: body}).Gets(http.StatusOK)
	if body.Type == master.Call_SUBSCRIBE {
		call.Stream = c.next("stream")
		c.operatorStream = call.Stream
	}
	return call
}

// OperatorReceives delivers any event on the operator's stream.
func (c *Cluster) OperatorReceives(event master.Event) {
	c.Add(history.Record{Who: "operator", Stream: c.operatorStream, OperatorEvent: &event})
}

// Reads makes the operator call that has the same type as an answer, and gets that answer.
func (c *Cluster) Reads(answer master.Response) Call {
	call := c.Operator(&master.Call{Type: master.Call_Type(master.Call_Type_value[answer.Type.String()])})
	call.Response = &answer
	return call
}

// GetAgents reads a list of agents.
func (c *Cluster) GetAgents(agents ...ListedAgent) Call {
	list := &master.Response_GetAgents{Agents: agents}
	return c.Reads(master.Response{Type: master.Response_GET_AGENTS, GetAgents: list})
}

// GetFrameworks reads a list of frameworks.
func (c *Cluster) GetFrameworks(frameworks ...ListedFramework) Call {
	list := &master.Response_GetFrameworks{Frameworks: frameworks}
	return c.Reads(master.Response{Type: master.Response_GET_FRAMEWORKS, GetFrameworks: list})
}

// GetState reads a state.
func (c *Cluster) GetState(s State) Call {
	return c.Reads(master.Response{Type: master.Response_GET_STATE, GetState: s.Proto()})
}

// A State is what the master says that it has.
type State struct {
	Agents     []ListedAgent
	Frameworks []ListedFramework
	Tasks      []mesos.Task
	Executors  []master.Response_GetExecutors_Executor
}

// Proto returns the state as GET_STATE and the operator's SUBSCRIBED carry it.
func (s State) Proto() *master.Response_GetState {
	return &master.Response_GetState{
		GetAgents:     &master.Response_GetAgents{Agents: s.Agents},
		GetFrameworks: &master.Response_GetFrameworks{Frameworks: s.Frameworks},
		GetTasks:      &master.Response_GetTasks{Tasks: s.Tasks},
		GetExecutors:  &master.Response_GetExecutors{Executors: s.Executors},
	}
}

// Listed describes the agent as active, with the resources that it started with and none of them in use.
func (a *Agent) Listed() ListedAgent {
	info := mesos.AgentInfo{ID: new(a.AgentID()), Hostname: a.Name}
	return ListedAgent{AgentInfo: info, Active: true, TotalResources: Resources(a.resources)}
}

// Listed describes the framework as connected, and as holding some offers.
func (f *Framework) Listed(offers ...*mesos.Offer) ListedFramework {
	listed := ListedFramework{FrameworkInfo: f.Info, Active: true, Connected: true}
	for _, o := range offers {
		listed.Offers = append(listed.Offers, *o)
	}
	return listed
}

// ListedTask describes one of the framework's tasks.
func (f *Framework) ListedTask(t mesos.TaskInfo, state mesos.TaskState) mesos.Task {
	return mesos.Task{
		Name: t.Name, TaskID: t.TaskID, FrameworkID: *f.Info.ID, AgentID: t.AgentID,
		State: &state, Resources: t.Resources,
	}
}
