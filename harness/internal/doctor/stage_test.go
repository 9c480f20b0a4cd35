package doctor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

const (
	patientName    = "patient"
	stagePrincipal = "mesoscheck" // sets the scenarios up, and may view everything
	sharedRole     = "web"
	forever        = 3600 // seconds of a filter that outlasts the test
)

// A stage is a real cluster on which a scenario is set up.
type stage struct {
	*testing.T
	cluster cluster.Cluster
	client  *wire.Client
}

func (s *stage) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *stage) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

func post(ctx context.Context, client *wire.Client, path, streamID, call string) error {
	reply, err := client.Do(ctx, wire.Request{
		Path: path, ContentType: string(wire.JSON), StreamID: streamID, Body: []byte(call),
	})
	if err == nil && reply.Status != http.StatusOK && reply.Status != http.StatusAccepted {
		err = fmt.Errorf("%s: HTTP %d %s", call, reply.Status, reply.Body)
	}
	return err
}

func (s *stage) operate(format string, args ...any) {
	s.Helper()
	s.must(post(s.Context(), s.client, wire.OperatorPath, "", fmt.Sprintf(format, args...)))
}

func (s *stage) agents() []*agent {
	var response master.Response
	s.must(s.client.Operator(s.Context(), reads[master.Call_GET_AGENTS], &response))
	return newAgents(response.GetAgents.Agents)
}

func (s *stage) reading() *reading {
	r, err := takeReading(s.Context(), reader{s.client})
	s.must(err)
	return r
}

func (s *stage) resources(text string) []mesos.Resource {
	set, err := resources.Parse(text)
	s.must(err)
	return set.Proto(resources.Legacy, "")
}

func (s *stage) json(value any) []byte {
	data, err := json.Marshal(value)
	s.must(err)
	return data
}

// An actor is a framework that holds its offers, or declines each with a filter.
type actor struct {
	*stage
	id, streamID string
	disconnect   func()

	mu       sync.Mutex
	held     []mesos.Offer
	declines bool
	refuse   float64
	received int
}

// A part says how an actor subscribes. Members of JSON objects start with a comma.
type part struct {
	name, role string
	user       string // nobody if empty
	info       string // more members of its FrameworkInfo
	subscribe  string // more members of its SUBSCRIBE
}

func (s *stage) join(p part) *actor {
	s.Helper()
	ctx, cancel := context.WithCancel(s.Context())
	call := fmt.Sprintf(`{"type":"SUBSCRIBE","subscribe":{"framework_info":{"user":%q,"name":%q,"roles":[%s],
		"failover_timeout":3600,"capabilities":[{"type":"MULTI_ROLE"}]%s}%s}}`,
		cmp.Or(p.user, "nobody"), p.name, quotedIfAny(p.role), p.info, p.subscribe)
	reply, stream, err := s.client.Open(ctx, wire.Request{
		Path: wire.SchedulerPath, ContentType: string(wire.JSON), Accept: string(wire.Protobuf), Body: []byte(call),
	})
	if stream == nil {
		s.Fatalf("SUBSCRIBE: HTTP %d %s: %v", reply.Status, reply.Body, err)
	}
	event, err := nextEvent(stream)
	s.must(err)
	if event.Subscribed == nil {
		s.Fatalf("SUBSCRIBE: %v", event)
	}
	a := &actor{stage: s, id: event.Subscribed.FrameworkID.Value, streamID: reply.StreamID, disconnect: cancel}
	var listening sync.WaitGroup
	listening.Go(func() { a.listen(stream) })
	s.Cleanup(listening.Wait)
	return a
}

// visit subscribes a patient without an id, and closes its connection after a while.
func (s *stage) visit(failoverSeconds int, stay time.Duration) {
	call := fmt.Sprintf(`{"type":"SUBSCRIBE","subscribe":{
		"framework_info":{"user":"nobody","name":%q,"role":%q,"failover_timeout":%d}}}`,
		patientName, sharedRole, failoverSeconds)
	reply, stream, err := s.client.Open(s.Context(), wire.Request{
		Path: wire.SchedulerPath, ContentType: string(wire.JSON), Body: []byte(call),
	})
	if stream != nil {
		defer stream.Close()
		_, err = stream.Next()
		time.Sleep(stay)
	}
	if (stream == nil || err != nil) && s.Context().Err() == nil {
		s.Errorf("SUBSCRIBE: HTTP %d %s: %v", reply.Status, reply.Body, err)
	}
}

// asColleague sends the doctor's calls as the principal from whom a scenario's ACLs hide things.
func (s *stage) asColleague(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	reply, err := s.client.Do(request.Context(), wire.Request{
		Path: request.URL.Path, Body: body, As: wire.Colleague,
		ContentType: request.Header.Get("Content-Type"), Accept: request.Header.Get("Accept"),
	})
	return &http.Response{StatusCode: reply.Status, Body: io.NopCloser(bytes.NewReader(reply.Body))}, err
}

// dumps saves the state in both forms, as that principal.
func (s *stage) dumps() map[string][]byte {
	dumps := map[string][]byte{}
	for form, request := range map[string]wire.Request{
		formV0: {Method: http.MethodGet, Path: "/master/state"},
		formV1: {Path: wire.OperatorPath, ContentType: string(wire.JSON), Body: []byte(`{"type":"GET_STATE"}`)},
	} {
		request.As, request.Accept = wire.Colleague, string(wire.JSON)
		reply, err := s.client.Do(s.Context(), request)
		s.must(err)
		dumps[form] = reply.Body
	}
	return dumps
}

func quotedIfAny(role string) string {
	if role == "" {
		return ""
	}
	return fmt.Sprintf("%q", role)
}

func nextEvent(stream *wire.Stream) (*scheduler.Event, error) {
	record, err := stream.Next()
	if err != nil {
		return nil, err
	}
	var event scheduler.Event
	return &event, wire.Protobuf.Decode(record, &event)
}

func (a *actor) listen(stream *wire.Stream) {
	defer stream.Close()
	for event, err := nextEvent(stream); err == nil; event, err = nextEvent(stream) {
		a.mu.Lock()
		offers := event.GetOffers().GetOffers()
		a.held, a.received = append(a.held, offers...), a.received+len(offers)
		if event.Rescind != nil {
			a.held = slices.DeleteFunc(a.held, func(o mesos.Offer) bool { return o.ID == event.Rescind.OfferID })
		}
		a.declineHeld()
		a.mu.Unlock()
	}
}

func (a *actor) send(format string, args ...any) {
	call := fmt.Sprintf(`{"framework_id":{"value":%q},%s}`, a.id, fmt.Sprintf(format, args...))
	err := post(a.Context(), a.client, wire.SchedulerPath, a.streamID, call)
	if err != nil && a.Context().Err() == nil {
		a.Error(err)
	}
}

func (a *actor) declineHeld() {
	for ; a.declines && len(a.held) > 0; a.held = a.held[1:] {
		a.send(`"type":"DECLINE","decline":{"offer_ids":[{"value":%q}],"filters":{"refuse_seconds":%v}}`,
			a.held[0].ID.Value, a.refuse)
	}
}

// declining makes the actor decline what it holds and all that comes.
func (a *actor) declining(refuseSeconds float64) *actor {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.declines, a.refuse = true, refuseSeconds
	a.declineHeld()
	return a
}

// offered waits until the actor has had n offers in all.
func (a *actor) offered(n int) *actor {
	a.Helper()
	a.await("offers", func() bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		return a.received >= n
	})
	return a
}

// launching starts a sleeping task on the actor's offer of the first agent, and leaves no filter.
func (a *actor) launching(size string) *actor {
	a.Helper()
	var o mesos.Offer
	a.await("an offer", func() bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		i := slices.IndexFunc(a.held, func(o mesos.Offer) bool { return o.Hostname == cases.AgentName(0) })
		if i < 0 {
			return false
		}
		o = a.held[i]
		a.held = slices.Delete(a.held, i, i+1)
		return true
	})
	a.send(`"type":"ACCEPT","accept":{"offer_ids":[{"value":%q}],"filters":{"refuse_seconds":0},
		"operations":[{"type":"LAUNCH","launch":{"task_infos":[{"name":"sleep","task_id":{"value":%[1]q},
			"agent_id":{"value":%q},"resources":%s,"command":{"value":"sleep 600"}}]}}]}`,
		o.ID.Value, o.AgentID.Value, a.json(a.resources(size)))
	a.await("the task", func() bool { return len(a.listed().used) > 0 })
	return a
}

func (a *actor) tearDown() {
	a.operate(`{"type":"TEARDOWN","teardown":{"framework_id":{"value":%q}}}`, a.id)
}

func (a *actor) listed() *framework {
	found, err := (&sample{readings: []*reading{a.reading()}}).choose(a.id)
	a.must(err)
	return found[0]
}

func (s *stage) patient() *actor { return s.join(part{name: patientName, role: sharedRole}) }

// decoys adds frameworks of the patient's role that look like causes and are
// none: one is suppressed, and one declines with a long filter.
func (s *stage) decoys() {
	s.join(part{name: "idle decoy", role: sharedRole, subscribe: `,"suppressed_roles":["` + sharedRole + `"]`})
	s.join(part{name: "sated decoy", role: sharedRole}).declining(forever)
}
