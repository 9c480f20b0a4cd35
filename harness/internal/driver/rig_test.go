package driver

import (
	"context"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/agent"
	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"go.uber.org/goleak"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A fakeClock passes time only when it is waited on.
type fakeClock struct {
	time  time.Duration
	stall time.Duration // what each wait takes beyond its length
	inbox *inbox        // what is in it ends a wait before any time has passed
	tick  func()
}

func (c *fakeClock) now() time.Duration { return c.time }

func (c *fakeClock) after(d time.Duration) <-chan time.Time {
	if len(c.inbox.peek()) > 0 {
		return nil
	}
	c.time += max(d, 0) + c.stall
	c.tick()
	rung := make(chan time.Time)
	close(rung)
	return rung
}

// A rig is the parts of a play on a cluster that a test speaks for. It has one agent.
type rig struct {
	cluster.Cluster // nil: the parts may ask for nothing that the rig does not answer
	story           *historytest.Cluster
	agent           *historytest.Agent
	told            int // how many of the story's records the recorder has

	clock   *fakeClock
	judge   *properties.Judge
	rec     *recorder
	actors  *actors
	daemons *daemons
	settler *settler

	exits []cluster.Exit
	// answer gives the status of a call, and for a subscription its stream. Each call gets 202 if it is nil.
	answer func(*http.Request, history.Record) (int, io.ReadCloser)
	mutex  sync.Mutex
	calls  []history.Record // all that was sent, recorded or not
}

func newRig(t *testing.T, catalogue ...properties.Property) *rig {
	r := &rig{story: historytest.New(), judge: properties.NewJudge(catalogue)}
	r.agent = r.story.Agent("cpus:1 mem:128")
	r.clock = &fakeClock{tick: func() {}}
	a := api{t.Context(), r, r, TimingFor(false, 1), &masters{[]string{"master"}, "master"}}
	r.rec = newRecorder(a, r.clock, r.judge, cluster.Identity{Principal: "owner", Required: true})
	r.clock.inbox = &r.rec.inbox
	t.Cleanup(r.rec.closeStreams)
	r.actors = &actors{r.rec, map[*model.Executor]*playedExecutor{}, new(time.Duration)}
	r.daemons = &daemons{rec: r.rec, api: a, judge: r.judge, exited: map[string]bool{}}
	r.settler = &settler{
		rec: r.rec, judge: r.judge, clock: r.clock, actors: r.actors, daemons: r.daemons, witness: &witness{},
		timing: a.timing,
	}
	return r
}

// tell records what the story has gained, as if the recorder had sent and received it.
func (r *rig) tell() {
	h := r.story.History()
	for _, record := range h[r.told : len(h)-1] { // all but its end
		if record.Call.GetSubscribe() != nil {
			r.rec.schedulers[record.Who] = &cases.Scheduler{}
		}
		for len(r.rec.streams) < record.Stream {
			r.rec.streams = append(r.rec.streams, &stream{cancel: func() {}})
		}
		r.rec.Record(record)
	}
	r.told = len(h) - 1
}

func (r *rig) URL(daemon string) string       { return "http://" + daemon }
func (r *rig) Exits() ([]cluster.Exit, error) { return r.exits, nil }
func (r *rig) CloseIdleConnections()          {}

func (r *rig) Inject(context.Context, string, cluster.Fault) error { return nil }

// RoundTrip sends nothing anywhere. It answers the barriers itself, and leaves the rest to the test.
func (r *rig) RoundTrip(request *http.Request) (*http.Response, error) {
	var sent history.Record
	var call wire.Message
	switch {
	case request.URL.Path == wire.SchedulerPath:
		sent.Call = &scheduler.Call{}
		call = sent.Call
	case request.URL.Path == wire.ExecutorPath:
		sent.ExecutorCall = &executor.Call{}
		call = sent.ExecutorCall
	case request.URL.Host == "master":
		sent.OperatorCall = &master.Call{}
		call = sent.OperatorCall
	default:
		call = &agent.Call{}
	}
	body, _ := io.ReadAll(request.Body)
	if err := wire.Encoding(request.Header.Get("Content-Type")).Decode(body, call); err != nil {
		return nil, err
	}
	r.mutex.Lock()
	r.calls = append(r.calls, sent)
	r.mutex.Unlock()
	response := &http.Response{StatusCode: http.StatusAccepted, Body: http.NoBody}
	if asked := sent.Call.GetReconcile().GetTasks(); len(asked) > 0 {
		for _, f := range those(r.judge.Frameworks, (*model.Framework).Connected) {
			r.rec.inbox.put(history.Record{Stream: f.Stream.Number, Event: update(asked[0].TaskID.Value)})
		}
	} else if r.answer != nil {
		response.StatusCode, response.Body = r.answer(request, sent)
	}
	return response, nil
}

func update(task string) *scheduler.Event {
	status := mesos.TaskStatus{TaskID: mesos.TaskID{Value: task}, State: mesos.TASK_LOST.Enum()}
	return &scheduler.Event{Type: scheduler.Event_UPDATE, Update: &scheduler.Event_Update{Status: status}}
}

// sent counts the scheduler calls of a type.
func (r *rig) sent(kind scheduler.Call_Type) int {
	return len(those(r.calls, func(call history.Record) bool { return call.Call.GetType() == kind }))
}

func (r *rig) latest() history.Record { return r.judge.History[len(r.judge.History)-1] }
