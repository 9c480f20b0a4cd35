package driver

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	mastercalls "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// subscribed is a rig whose framework f has opened a stream through the recorder, and has got these bytes on it.
func subscribed(t *testing.T, stream string) *rig {
	r := newRig(t)
	r.tell()
	r.answer = func(*http.Request, history.Record) (int, io.ReadCloser) {
		return http.StatusOK, io.NopCloser(strings.NewReader(stream))
	}
	call := calls.Subscribe(&mesos.FrameworkInfo{Name: "f"})
	r.rec.Send(cases.NewOutgoing(history.SchedulerAPI, history.Record{Who: "f", Call: call}))
	r.rec.readers.Wait()
	r.rec.receive()
	return r
}

func framed(events ...*scheduler.Event) (stream string) {
	for _, event := range events {
		data, _ := event.Marshal()
		stream += fmt.Sprintf("%d\n%s", len(data), data)
	}
	return stream
}

func TestAStreamIsRecordedAfterItsCallAndWithoutBarriers(t *testing.T) {
	h := subscribed(t, framed(update("t1"), update(barrierPrefix+"1"), update("t2"))).judge.History[1:]
	if len(h) != 4 || h[0].Call == nil || updatedTask(h[1]) != "t1" || updatedTask(h[2]) != "t2" ||
		*h[3].Closed != (history.Closed{}) || h[3].Stream != h[0].Stream {
		t.Errorf("got %+v", h)
	}
}

func TestOnlyBadBytesGarbleAStream(t *testing.T) {
	for stream, garbled := range map[string]bool{"": false, "9\ncut": false, "nine\n": true, "2\n\xff\xff": true} {
		if end := subscribed(t, stream).latest().Closed; end == nil || (end.Garbled != "") != garbled {
			t.Errorf("%q ends with %+v", stream, end)
		}
	}
}

func TestWhatIsOnItsWayIsLostAtADisconnect(t *testing.T) {
	r, _ := owingAnOffer(t)
	f := r.judge.Frameworks[0]
	r.rec.inbox.put(history.Record{Who: f.Name, Stream: f.Stream.Number, Event: update("t1")})
	r.rec.Disconnect(f)
	r.rec.receive()
	if end := r.latest().Closed; end == nil || !end.ByClient {
		t.Errorf("the history ends with %+v", r.latest())
	}
}

func TestThePrincipalIsRecordedOnlyIfItAuthenticates(t *testing.T) {
	for _, row := range []struct {
		asked          history.Exchange
		open           bool // the master demands no credentials
		sent, recorded string
	}{
		{sent: "owner", recorded: "owner"},
		{asked: history.Exchange{Principal: wire.ColleaguePrincipal}, sent: "invented", recorded: "invented"},
		{asked: history.Exchange{Credentials: string(cases.WrongSecret)}, sent: "owner"},
		{asked: history.Exchange{Credentials: string(wire.Anonymous)}},
		{open: true, sent: "owner"},
	} {
		r, sent := newRig(t), ""
		r.tell()
		r.rec.identity.Required = !row.open
		r.answer = func(request *http.Request, _ history.Record) (int, io.ReadCloser) {
			sent, _, _ = wire.Authenticate(request, "owner", "the secret").BasicAuth()
			return http.StatusOK, http.NoBody
		}
		out := cases.OperatorCall(mastercalls.GetHealth())
		out.Principal, out.Credentials = row.asked.Principal, row.asked.Credentials
		r.rec.Send(out)
		if got := r.latest().Exchange.Principal; sent != row.sent || got != row.recorded {
			t.Errorf("%+v: it was sent as %q, and recorded as %q", row, sent, got)
		}
	}
}

func TestARaceNotesTheRescindThatOvertookACall(t *testing.T) {
	r, scripted := owingAnOffer(t)
	id := scripted.Offered(r.agent, "cpus:1 mem:128").ID
	r.tell()
	f := r.judge.Frameworks[0]
	rescind := &scheduler.Event{Type: scheduler.Event_RESCIND, Rescind: &scheduler.Event_Rescind{OfferID: id}}
	r.rec.inbox.put(history.Record{Who: f.Name, Stream: f.Stream.Number, Event: rescind})
	before := len(r.judge.History)
	r.rec.race([]*cases.Outgoing{
		cases.OperatorCall(mastercalls.DeactivateAgent(r.agent.AgentID())), r.rec.schedulers.Call(f, calls.Decline(id)),
	})
	r.rec.receive()
	h := r.judge.History[before:]
	if len(h) != 3 || h[0].Call == nil || h[1].OperatorCall == nil || h[2].Event != rescind {
		t.Fatalf("want the framework's call, the operator's and the RESCIND, got %+v", h)
	}
	if x := h[0].Exchange; !x.Raced || !h[1].Exchange.Raced || !slices.Equal(x.Overtaken, []string{id.Value}) {
		t.Errorf("got %+v and %+v", x, h[1].Exchange)
	}
}

func TestALostReplyIsNotRecordedEvenIfItCame(t *testing.T) {
	r, _ := owingAnOffer(t)
	out := r.rec.schedulers.Call(r.judge.Frameworks[0], calls.Request())
	out.Lost = history.Unapplied
	r.rec.Transmit(out)
	if r.sent(scheduler.Call_REQUEST) != 1 || out.Status != 0 || out.ReplyText != "" {
		t.Errorf("got %+v", out.Exchange)
	}
}
