package cluster

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

// A framework is just enough of a checkpointing scheduler to run tasks.
type framework struct {
	t        *testing.T
	client   *wire.Client
	stream   *wire.Stream
	streamID string
	id       string
	offers   []mesos.Offer
	states   map[string]*mesos.TaskStatus
}

func subscribe(t *testing.T, c *cluster) *framework {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	f := &framework{t: t, client: c.master().client, states: map[string]*mesos.TaskStatus{}}
	reply, stream, err := f.client.Open(ctx, f.request(
		`{"type":"SUBSCRIBE","subscribe":{"framework_info":{"user":"root","name":"test","checkpoint":true}}}`))
	must(t, err)
	if stream == nil {
		t.Fatalf("SUBSCRIBE: %d %s", reply.Status, reply.Body)
	}
	f.stream, f.streamID = stream, reply.StreamID
	f.readUntil(func() bool { return f.id != "" })
	return f
}

func (f *framework) request(body string) wire.Request {
	return wire.Request{
		Path: wire.SchedulerPath, ContentType: string(wire.JSON),
		Accept: string(wire.Protobuf), StreamID: f.streamID, Body: []byte(body),
	}
}

func (f *framework) call(format string, args ...any) {
	f.t.Helper()
	body := fmt.Sprintf(`{"framework_id":{"value":%q},%s}`, f.id, fmt.Sprintf(format, args...))
	reply, err := f.client.Do(f.t.Context(), f.request(body))
	if err != nil || reply.Status != http.StatusAccepted {
		f.t.Fatalf("%s: %d %s %v", body, reply.Status, reply.Body, err)
	}
}

func (f *framework) readUntil(done func() bool) {
	f.t.Helper()
	for !done() {
		record, err := f.stream.Next()
		must(f.t, err)
		var event scheduler.Event
		must(f.t, wire.Protobuf.Decode(record, &event))
		f.offers = append(f.offers, event.GetOffers().GetOffers()...)
		if event.Subscribed != nil {
			f.id = event.Subscribed.FrameworkID.Value
		}
		if event.Update != nil {
			f.acknowledge(event.Update.Status)
		}
	}
}

func (f *framework) acknowledge(status mesos.TaskStatus) {
	f.states[status.TaskID.Value] = &status
	if len(status.UUID) > 0 {
		call := scheduler.Call_Acknowledge{AgentID: *status.AgentID, TaskID: status.TaskID, UUID: status.UUID}
		ack, err := call.MarshalJSON()
		must(f.t, err)
		f.call(`"type":"ACKNOWLEDGE","acknowledge":%s`, ack)
	}
}

func (f *framework) launch(id, script string, inGroup bool) {
	const resources = `"resources":[{"name":"cpus","type":"SCALAR","scalar":{"value":0.5}},
		{"name":"mem","type":"SCALAR","scalar":{"value":64}},{"name":"disk","type":"SCALAR","scalar":{"value":64}}]`
	f.readUntil(func() bool { return len(f.offers) > 0 })
	offer := f.offers[0]
	f.offers = f.offers[1:]
	task := fmt.Sprintf(`{"name":%q,"task_id":{"value":%[1]q},"agent_id":{"value":%q},"command":{"value":%q},%s}`,
		id, offer.AgentID.Value, script, resources)
	operation := fmt.Sprintf(`{"type":"LAUNCH","launch":{"task_infos":[%s]}}`, task)
	if inGroup {
		operation = fmt.Sprintf(`{"type":"LAUNCH_GROUP","launch_group":{"task_group":{"tasks":[%s]},
			"executor":{"type":"DEFAULT","executor_id":{"value":%q},"framework_id":{"value":%q},%s}}}`,
			task, id, f.id, resources)
	}
	f.call(`"type":"ACCEPT","accept":{"offer_ids":[{"value":%q}],"operations":[%s],"filters":{"refuse_seconds":0}}`,
		offer.ID.Value, operation)
}

// next waits until a task is past the given states.
func (f *framework) next(id string, past ...mesos.TaskState) *mesos.TaskStatus {
	f.t.Helper()
	f.readUntil(func() bool { return f.states[id] != nil && !slices.Contains(past, f.states[id].GetState()) })
	return f.states[id]
}

func (f *framework) end(id string) *mesos.TaskStatus {
	return f.next(id, mesos.TASK_STARTING, mesos.TASK_RUNNING)
}

func wantFromExecutor(t *testing.T, status *mesos.TaskStatus, want mesos.TaskState) {
	t.Helper()
	if status.GetState() != want || status.GetSource() != mesos.SOURCE_EXECUTOR {
		t.Fatalf("got %v, want %v from the executor", status, want)
	}
}

func startWithFramework(t *testing.T) (*cluster, *framework) {
	shape := durable(1)
	shape.AllocationInterval = 10 * time.Millisecond
	c := start(t, open(t, specs["named-target"](t), Options{TimeScale: 4}), shape)
	return c, subscribe(t, c)
}

const untilKilled = `trap 'exit 0' TERM; sleep 1000 & wait`

func TestBuiltInExecutorsRunScriptsOnTheNamedTarget(t *testing.T) {
	_, f := startWithFramework(t)
	for id, inGroup := range map[string]bool{"command": false, "group": true} {
		f.launch(id, "echo hello && sleep 0", inGroup)
		wantFromExecutor(t, f.end(id), mesos.TASK_FINISHED)
	}
}

func TestExecutorsOutliveKillButNotRebootOnTheNamedTarget(t *testing.T) {
	c, f := startWithFramework(t)
	for id, inGroup := range map[string]bool{"command": false, "group": true, "rebooted": false} {
		f.launch(id, untilKilled, inGroup)
		wantFromExecutor(t, f.next(id, mesos.TASK_STARTING), mesos.TASK_RUNNING)
	}
	inject(t, c, agent0, Kill)
	awaitAbsence(t, c, agent0)
	inject(t, c, agent0, Start)
	awaitAgent(t, c, agent0, 4)
	for _, id := range []string{"command", "group"} {
		f.call(`"type":"KILL","kill":{"task_id":{"value":%q}}`, id)
		wantFromExecutor(t, f.end(id), mesos.TASK_KILLED)
	}
	inject(t, c, agent0, Reboot, Start)
	if status := f.end("rebooted"); status.GetSource() == mesos.SOURCE_EXECUTOR {
		t.Errorf("an executor outlived the reboot: %v", status)
	}
}
