package driver

import (
	"context"
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// withUpdate is a rig whose framework has an update to acknowledge.
func withUpdate(t *testing.T) *rig {
	r, f := owingAnOffer(t)
	task := r.agent.Task("t1", "cpus:1")
	f.Accepts(f.Offered(r.agent, "cpus:1 mem:128"), calls.OpLaunch(task))
	f.Gets(r.story.Status(task, mesos.TASK_RUNNING))
	r.tell()
	return r
}

func TestAnUpdateIsAcknowledgedOnceUnlessItsSchedulerWithholds(t *testing.T) {
	for withholds, want := range map[bool]int{false: 1, true: 0} {
		r := withUpdate(t)
		r.rec.schedulers["f"].Withholds = withholds
		if r.actors.react() == withholds || r.actors.react() || r.sent(scheduler.Call_ACKNOWLEDGE) != want {
			t.Errorf("withholding %v: it sent %+v", withholds, r.calls)
		}
	}
}

func TestARefusedAcknowledgementIsNotRepeated(t *testing.T) {
	r := withUpdate(t)
	r.answer = func(*http.Request, history.Record) (int, io.ReadCloser) { return http.StatusBadRequest, http.NoBody }
	r.actors.react()
	if r.actors.react() || len(r.calls) != 1 {
		t.Errorf("it sent %+v", r.calls)
	}
}

// An executorRig has launched the task t1 on a played executor.
type executorRig struct {
	*rig
	started bool // its process has left the mark
	task    mesos.TaskInfo
}

func withExecutor(t *testing.T) *executorRig {
	base, f := owingAnOffer(t)
	r := &executorRig{rig: base}
	f.Offered(r.agent, "cpus:1 mem:128")
	r.tell()
	planner := &cases.Planner{Model: r.judge.Model, Schedulers: r.rec.schedulers, Forbids: (&owned{}).forbids}
	launch := planner.Plan(1, cases.Step{Do: cases.Accept, Ops: []cases.Op{{Do: cases.Launch}}}).Call
	r.rec.Send(launch)
	r.task, r.calls = launch.Call.Accept.Operations[0].Launch.TaskInfos[0], nil
	r.answer = func(request *http.Request, sent history.Record) (int, io.ReadCloser) {
		switch {
		case !r.started:
			return http.StatusNotFound, http.NoBody
		case sent.ExecutorCall.GetSubscribe() != nil:
			silent, end := io.Pipe()
			context.AfterFunc(request.Context(), func() { end.Close() })
			return http.StatusOK, silent
		}
		return http.StatusAccepted, http.NoBody
	}
	return r
}

// act lets a second pass and gives the executor some events. It returns the calls that the executor then makes.
func (r *executorRig) act(events ...executor.Event) (made []*executor.Call) {
	r.clock.time, r.calls = r.clock.time+time.Second, nil
	for _, event := range events {
		r.rec.inbox.put(history.Record{Who: "f", Executor: "e1", Stream: len(r.rec.streams), ExecutorEvent: &event})
	}
	r.rec.receive()
	r.actors.react()
	for _, call := range r.calls {
		if call.ExecutorCall != nil {
			made = append(made, call.ExecutorCall)
		}
	}
	return made
}

func (r *executorRig) launch() executor.Event {
	return executor.Event{Type: executor.Event_LAUNCH, Launch: &executor.Event_Launch{Task: r.task}}
}

func TestAnExecutorSubscribesOnlyOnceItsProcessHasStarted(t *testing.T) {
	r := withExecutor(t)
	if made := r.act(); len(made) > 0 || len(r.calls) != 1 {
		t.Fatalf("before the mark it sent %+v", r.calls)
	}
	r.started = true
	if made := append(r.act(), r.act()...); len(made) != 1 || made[0].Subscribe == nil {
		t.Errorf("after the mark it sent %v", made)
	}
}

func TestAnExecutorRunsATaskAndEndsItOnce(t *testing.T) {
	r := withExecutor(t)
	r.started = true
	r.act()
	kill := executor.Event{Type: executor.Event_KILL, Kill: &executor.Event_Kill{TaskID: r.task.TaskID}}
	var states []mesos.TaskState
	for _, call := range r.act(r.launch(), kill, kill) {
		states = append(states, call.Update.Status.GetState())
	}
	if !slices.Equal(states, []mesos.TaskState{mesos.TASK_RUNNING, mesos.TASK_KILLED}) {
		t.Errorf("it reported %v", states)
	}
}

func TestAnExecutorSubscribesAgainWithWhatWasNotAcknowledged(t *testing.T) {
	for acknowledged, want := range map[bool]int{false: 1, true: 0} {
		r := withExecutor(t)
		r.started = true
		r.act()
		running := r.act(r.launch())[0].Update.Status
		if acknowledged {
			ack := &executor.Event_Acknowledged{TaskID: running.TaskID, UUID: running.UUID}
			r.act(executor.Event{Type: executor.Event_ACKNOWLEDGED, Acknowledged: ack})
		}
		r.rec.stream(len(r.rec.streams)).closed = true
		if made := r.act(); len(made) != 1 || len(made[0].GetSubscribe().GetUnacknowledgedUpdates()) != want {
			t.Errorf("acknowledged %v: it sent %v", acknowledged, made)
		}
	}
}
