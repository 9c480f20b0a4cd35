package historytest

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// The commands whose lifetimes a new cluster knows.
const (
	EndlessCommand = "sleep infinity"
	BriefCommand   = "true"
)

// Task describes a command task for the agent, which runs until it is killed.
func (a *Agent) Task(id, resources string) mesos.TaskInfo {
	return mesos.TaskInfo{
		Name: id, TaskID: mesos.TaskID{Value: id}, AgentID: a.AgentID(), Resources: Resources(resources),
		Command: &mesos.CommandInfo{Value: new(EndlessCommand)},
	}
}

// Status returns a status with a new uuid, as an executor makes it. Nobody has sent it yet.
func (c *Cluster) Status(t mesos.TaskInfo, state mesos.TaskState) mesos.TaskStatus {
	return mesos.TaskStatus{
		TaskID: t.TaskID, AgentID: &t.AgentID, State: &state,
		Source: mesos.SOURCE_EXECUTOR.Enum(), UUID: []byte(c.newID("uuid-")),
	}
}

// Gets delivers a status in an UPDATE.
func (f *Framework) Gets(status mesos.TaskStatus) *mesos.TaskStatus {
	update := &scheduler.Event_Update{Status: status}
	f.Receives(scheduler.Event{Type: scheduler.Event_UPDATE, Update: update})
	return &update.Status
}

// Acknowledges sends ACKNOWLEDGE.
func (f *Framework) Acknowledges(status mesos.TaskStatus) Call {
	return f.Sends(calls.Acknowledge(status.AgentID.GetValue(), status.TaskID.Value, status.UUID))
}

// Updated delivers a new status from a task's executor, and acknowledges it.
func (f *Framework) Updated(t mesos.TaskInfo, state mesos.TaskState) *mesos.TaskStatus {
	status := f.Gets(f.cluster.Status(t, state))
	f.Acknowledges(*status)
	return status
}

// Told delivers a status that the master has made itself, which needs no acknowledgement.
func (f *Framework) Told(t mesos.TaskInfo, state mesos.TaskState, reason mesos.TaskStatus_Reason) *mesos.TaskStatus {
	return f.Gets(mesos.TaskStatus{
		TaskID: t.TaskID, AgentID: &t.AgentID, State: &state, Reason: &reason, Source: mesos.SOURCE_MASTER.Enum(),
	})
}

// An Executor is a custom executor whose calls the history records.
type Executor struct {
	Info mesos.ExecutorInfo

	framework *Framework
	agent     *Agent
}

// Executor describes an executor. It starts with the first of its tasks to be launched.
func (f *Framework) Executor(a *Agent, id, resources string) *Executor {
	return &Executor{framework: f, agent: a, Info: mesos.ExecutorInfo{
		Type: mesos.ExecutorInfo_CUSTOM, ExecutorID: mesos.ExecutorID{Value: id}, FrameworkID: f.Info.ID,
		Command: &mesos.CommandInfo{Value: new(EndlessCommand)}, Resources: Resources(resources),
	}}
}

// Task describes a task for the executor.
func (e *Executor) Task(id, resources string) mesos.TaskInfo {
	t := e.agent.Task(id, resources)
	t.Command, t.Executor = nil, &e.Info
	return t
}

// Sends makes any call to the executor's agent.
func (e *Executor) Sends(body executor.Call) Call {
	body.FrameworkID, body.ExecutorID = *e.Info.FrameworkID, e.Info.ExecutorID
	return e.framework.cluster.call(history.ExecutorAPI, e.own(history.Record{ExecutorCall: &body}))
}

// Reports sends a new status to the agent. See [Framework.Gets] for its arrival.
func (e *Executor) Reports(t mesos.TaskInfo, state mesos.TaskState) mesos.TaskStatus {
	status := e.framework.cluster.Status(t, state)
	e.Sends(executor.Call{Type: executor.Call_UPDATE, Update: &executor.Call_Update{Status: status}})
	return status
}

// Receives delivers any event to the executor.
func (e *Executor) Receives(event executor.Event) {
	e.framework.cluster.Add(e.own(history.Record{ExecutorEvent: &event}))
}

// Exits makes the executor's process exit with a status.
func (e *Executor) Exits(status int) {
	e.framework.cluster.Add(e.own(history.Record{Fault: &history.Fault{Kind: history.ExecutorExit, Status: status}}))
}

func (e *Executor) own(r history.Record) history.Record {
	r.Who, r.Executor = e.framework.Info.Name, e.Info.ExecutorID.Value
	return r
}
