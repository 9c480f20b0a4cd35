package driver

import (
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	agentcalls "github.com/mesos/mesos-go/api/v1/lib/agent/calls"
	"github.com/mesos/mesos-go/api/v1/lib/executor"
	executorcalls "github.com/mesos/mesos-go/api/v1/lib/executor/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The actors do what schedulers and executors do by themselves: acknowledge updates, and run and kill tasks.
type actors struct {
	rec       *recorder
	executors map[*model.Executor]*playedExecutor
	// quickestStart is how long an executor surely takes to start on this cluster.
	// Asking earlier only slows its agent down.
	quickestStart *time.Duration
}

// react reports whether anyone did anything.
func (a *actors) react() bool {
	judge := a.rec.judge
	before := len(judge.History)
	for _, f := range judge.Frameworks {
		if f.Connected() && !a.rec.schedulers[f.Name].Withholds {
			a.acknowledgeAll(f)
		}
	}
	for _, host := range judge.Agents {
		for _, e := range host.Executors {
			if e.Played() && host.Outage == "" {
				a.play(e)
			}
		}
	}
	return len(judge.History) > before
}

func (a *actors) acknowledgeAll(f *model.Framework) {
	var all []*scheduler.Call
	for _, u := range f.Unacknowledged {
		all = append(all, calls.Acknowledge(u.Status.AgentID.GetValue(), u.Status.TaskID.Value, u.Status.UUID))
	}
	for _, op := range those(f.Operations, (*model.Operation).Unacknowledged) {
		agentID, uuid := op.Status.AgentID.GetValue(), op.Status.UUID.Value
		all = append(all, calls.AcknowledgeOperationStatus(agentID, "", uuid, op.ID))
	}
	for _, call := range all {
		out := a.rec.schedulers.Call(f, call)
		a.rec.Send(out)
		if !out.OK() {
			a.rec.schedulers[f.Name].Withholds = true // it would only be refused again
			return
		}
	}
}

// A playedExecutor speaks the executor API for a process that only sleeps, so that steps decide what its tasks do.
type playedExecutor struct {
	*model.Executor
	stream            *stream
	container         *mesos.ContainerID
	events            []*executor.Event // not yet acted on
	unacknowledged    []executor.Call_Update
	ended             map[string]bool // by task id
	launched, nextTry time.Duration
}

func (e *playedExecutor) connected() bool { return e != nil && e.stream != nil && !e.stream.closed }

// awaited reports whether the executor has yet to connect. One whose tasks were all killed before it started does not.
func (e *playedExecutor) awaited() bool {
	needless := e.InDoubt() && !slices.ContainsFunc(e.Tasks, (*model.Task).Live)
	return !e.connected() && !e.Ending && !needless
}

func (e *playedExecutor) call(call *executor.Call) *cases.Outgoing {
	call.With(executorcalls.Framework(e.Framework.ID), executorcalls.Executor(e.ID))
	record := history.Record{Who: e.Framework.Name, Executor: e.ID, ExecutorCall: call}
	return cases.NewOutgoing(history.ExecutorAPI, record)
}

func (a *actors) play(account *model.Executor) {
	e, now := a.executors[account], a.rec.clock.now()
	if e == nil {
		e = &playedExecutor{Executor: account, ended: map[string]bool{}, launched: now, nextTry: now + *a.quickestStart}
		a.executors[account] = e
	}
	if e.awaited() && now >= e.nextTry {
		a.connect(e)
		now = a.rec.clock.now()
		e.nextTry = now + min(max((now-e.launched)/3, time.Millisecond), 50*time.Millisecond)
	}
	for _, event := range e.events {
		a.obey(e, event)
	}
	e.events = nil
}

// untilNextTry is how long it is until some executor should try to connect.
func (a *actors) untilNextTry() time.Duration {
	soonest := time.Hour
	for _, e := range a.executors {
		if e.awaited() && e.Agent.Outage == "" {
			soonest = min(soonest, e.nextTry-a.rec.clock.now())
		}
	}
	return soonest
}

// connect subscribes once the process has left its mark. Subscribing any earlier can crash the agent.
func (a *actors) connect(e *playedExecutor) {
	if e.container == nil {
		mark := fmt.Sprintf("/frameworks/%s/executors/%s/runs/latest/%s", e.Framework.ID, e.ID, cases.StartedMark)
		if a.rec.api.ask(e.Agent.Name, agentcalls.ReadFile(mark, 0), nil) != nil {
			return
		}
		// The next one is first looked for a little earlier than this one was found.
		*a.quickestStart = min((a.rec.clock.now()-e.launched)*2/3, *a.quickestStart+5*time.Millisecond)
	}
	e.stream = a.rec.open(e.Agent.Name, e.call(executorcalls.Subscribe(nil, slices.Clone(e.unacknowledged))))
	if e.stream != nil {
		e.stream.deliver = func(event *executor.Event) { e.events = append(e.events, event) }
	}
}

func (a *actors) obey(e *playedExecutor, event *executor.Event) {
	switch {
	case event.Subscribed != nil:
		e.container = event.Subscribed.ContainerID
	case event.Launch != nil:
		delete(e.ended, event.Launch.Task.TaskID.Value)
		a.Report(e.Executor, event.Launch.Task.TaskID.Value, mesos.TASK_RUNNING)
	case event.Kill != nil:
		a.Report(e.Executor, event.Kill.TaskID.Value, mesos.TASK_KILLED)
	case event.Acknowledged != nil:
		e.unacknowledged = slices.DeleteFunc(e.unacknowledged, func(u executor.Call_Update) bool {
			return slices.Equal(u.Status.UUID, event.Acknowledged.UUID)
		})
	case event.Message != nil:
		a.send(e, executorcalls.Message(event.Message.Data))
	}
}

func (a *actors) send(e *playedExecutor, call *executor.Call) {
	out := e.call(call)
	a.rec.transmit(e.Agent.Name, out)
	a.rec.Record(out.Record)
}

func newUUID() []byte {
	uuid := make([]byte, 16)
	_, _ = rand.Read(uuid) // it cannot fail
	uuid[6], uuid[8] = uuid[6]&0x0f|0x40, uuid[8]&0x3f|0x80
	return uuid
}

func (a *actors) Ready(account *model.Executor) bool {
	e := a.executors[account]
	return e.connected() && e.container != nil && !e.Ending && e.Agent.Link == model.Connected
}

func (a *actors) Report(account *model.Executor, task string, state mesos.TaskState) {
	e := a.executors[account]
	if e.ended[task] {
		return
	}
	e.ended[task] = model.Terminal(state)
	call := executorcalls.Update(mesos.TaskStatus{
		TaskID: mesos.TaskID{Value: task}, State: &state, UUID: newUUID(),
		Source: mesos.SOURCE_EXECUTOR.Enum(), ExecutorID: &e.Info.ExecutorID,
	})
	e.unacknowledged = append(e.unacknowledged, *call.Update)
	a.send(e, call)
}

func (a *actors) Exit(e *model.Executor, status int) {
	const linuxUSR1, linuxUSR2 = 10, 12
	signal := map[int]int32{0: linuxUSR1, 1: linuxUSR2}[status]
	a.rec.check(a.rec.api.signalContainer(e.Agent.Name, *a.executors[e].container, signal), "signalling %v", e)
	fault := &history.Fault{Kind: history.ExecutorExit, Status: status}
	a.rec.Record(history.Record{Who: e.Framework.Name, Executor: e.ID, Fault: fault})
}
