package driver

import (
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/agent"
	"github.com/mesos/mesos-go/api/v1/lib/executor"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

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

func (p *play) playExecutors() {
	for _, a := range p.Agents {
		for _, account := range a.Executors {
			if !account.Played() || a.Outage != "" {
				continue
			}
			e := p.executors[account]
			if e == nil {
				e = &playedExecutor{Executor: account, ended: map[string]bool{}, launched: p.now(), nextTry: p.now() + p.quickestStart}
				p.executors[account] = e
			}
			if e.awaited() && p.now() >= e.nextTry {
				p.connectExecutor(e)
			}
			for len(e.events) > 0 {
				event := e.events[0]
				e.events = e.events[1:]
				p.obey(e, event)
			}
		}
	}
}

// untilNextTry is how long it is until some executor should try to connect.
func (p *play) untilNextTry() time.Duration {
	soonest := time.Hour
	for _, e := range p.executors {
		if wait := e.nextTry - p.now(); e.awaited() && e.Agent.Outage == "" {
			soonest = min(soonest, wait)
		}
	}
	return soonest
}

// connectExecutor subscribes once the process has left its mark. Subscribing any earlier can crash the agent.
func (p *play) connectExecutor(e *playedExecutor) {
	defer func() { e.nextTry = p.now() + min(max((p.now()-e.launched)/3, time.Millisecond), 50*time.Millisecond) }()
	client := p.agent(e.Agent.Name)
	mark := fmt.Sprintf("/frameworks/%s/executors/%s/runs/latest/%s", e.Framework.ID, e.ID, startedMark)
	if e.container == nil && p.operate(p.ctx, client, &agent.Call{Type: agent.Call_READ_FILE, ReadFile: &agent.Call_ReadFile{Path: mark}}, nil) != nil {
		return
	}
	if e.container == nil { // the next one is first looked for a little earlier than this one was found
		p.quickestStart = min((p.now()-e.launched)*2/3, p.quickestStart+5*time.Millisecond)
	}
	out := p.executorCall(e, &executor.Call{Type: executor.Call_SUBSCRIBE, Subscribe: &executor.Call_Subscribe{UnacknowledgedUpdates: slices.Clone(e.unacknowledged)}})
	if e.stream = p.open(client, out.request, out.record); e.stream != nil {
		e.stream.executor = e
	}
}

func (p *play) executorCall(e *playedExecutor, call *executor.Call) *outgoing {
	call.FrameworkID, call.ExecutorID = mesos.FrameworkID{Value: e.Framework.ID}, e.Info.ExecutorID
	return &outgoing{
		p.agent(e.Agent.Name), p.encode(wire.Protobuf, wire.ExecutorPath, call),
		history.Record{Who: e.Framework.Name, Executor: e.ID, ExecutorCall: call},
	}
}

func (p *play) obey(e *playedExecutor, event *executor.Event) {
	switch {
	case event.Subscribed != nil:
		e.container = event.Subscribed.ContainerID
	case event.Launch != nil:
		delete(e.ended, event.Launch.Task.TaskID.Value)
		p.sendStatus(e, event.Launch.Task.TaskID.Value, mesos.TASK_RUNNING)
	case event.Kill != nil:
		p.sendStatus(e, event.Kill.TaskID.Value, mesos.TASK_KILLED)
	case event.Acknowledged != nil:
		e.unacknowledged = slices.DeleteFunc(e.unacknowledged, func(u executor.Call_Update) bool { return slices.Equal(u.Status.UUID, event.Acknowledged.UUID) })
	case event.Message != nil:
		p.send(p.executorCall(e, &executor.Call{Type: executor.Call_MESSAGE, Message: &executor.Call_Message{Data: event.Message.Data}}))
	}
}

func newUUID() []byte {
	uuid := make([]byte, 16)
	_, _ = rand.Read(uuid) // it cannot fail
	uuid[6], uuid[8] = uuid[6]&0x0f|0x40, uuid[8]&0x3f|0x80
	return uuid
}

func (p *play) sendStatus(e *playedExecutor, task string, state mesos.TaskState) {
	if e.ended[task] {
		return
	}
	e.ended[task] = model.Terminal(state)
	update := executor.Call_Update{Status: mesos.TaskStatus{
		TaskID: mesos.TaskID{Value: task}, State: &state, Source: mesos.SOURCE_EXECUTOR.Enum(), ExecutorID: &e.Info.ExecutorID, UUID: newUUID(),
	}}
	e.unacknowledged = append(e.unacknowledged, update)
	p.send(p.executorCall(e, &executor.Call{Type: executor.Call_UPDATE, Update: &update}))
}

// ready returns the player of an executor that can be told to do things, or nil.
func (p *play) ready(account *model.Executor) *playedExecutor {
	if e := p.executors[account]; e.connected() && !e.Ending && e.Agent.Link == model.Connected {
		return e
	}
	return nil
}

func (p *play) report(s cases.Step) deed {
	runs := func(t *model.Task) bool { return t.Live() && t.Started() && p.ready(t.Executor) != nil }
	t, ok := choose(s, p.tasks(s, runs))
	if !ok {
		return noTask(s, "is alive on a played executor")
	}
	state, text := mesos.TASK_RUNNING, " reports that it is running"
	switch s.Do {
	case cases.Finish:
		state, text = mesos.TASK_FINISHED, " finishes"
	case cases.Fail:
		state, text = mesos.TASK_FAILED, " fails"
	}
	return deed{text: t.ID + text, do: func() { p.sendStatus(p.ready(t.Executor), t.ID, state) }}
}

// chooseExecutor picks a played executor, by way of a task that it has or had.
func (p *play) chooseExecutor(s cases.Step, needsScheduler bool) (*playedExecutor, bool) {
	var candidates []*playedExecutor
	for _, t := range p.tasks(s, func(t *model.Task) bool { return t.Framework.Connected() || !needsScheduler }) {
		if e := p.ready(t.Executor); e != nil && !slices.Contains(candidates, e) {
			candidates = append(candidates, e)
		}
	}
	return choose(s, candidates)
}

func killContainerCall(id mesos.ContainerID, signal int32) *agent.Call {
	return &agent.Call{Type: agent.Call_KILL_CONTAINER, KillContainer: &agent.Call_KillContainer{ContainerID: id, Signal: &signal}}
}

func (p *play) exitExecutor(s cases.Step) deed {
	e, ok := p.chooseExecutor(s, false)
	if !ok || e.container == nil {
		return noTask(s, "has a played executor that runs")
	}
	const linuxUSR1, linuxUSR2 = 10, 12
	signal := map[int]int32{0: linuxUSR1, 1: linuxUSR2}[s.Status]
	return deed{text: fmt.Sprintf("%v, the executor of %v, exits with status %d", e, e.Tasks[0], s.Status), do: func() {
		if err := p.operate(p.ctx, p.agent(e.Agent.Name), killContainerCall(*e.container, signal), nil); err != nil {
			p.fail("signalling %v: %v", e, err)
		}
		p.record(history.Record{Who: e.Framework.Name, Executor: e.ID, Fault: &history.Fault{Kind: history.ExecutorExit, Status: s.Status}})
	}}
}
