package driver

import (
	"cmp"
	"fmt"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A recorder makes the calls of one play, receives its events, and gives all that to the judge in one order.
// Only its readers of streams run beside it.
type recorder struct {
	api        api
	clock      clock
	judge      *properties.Judge
	identity   cluster.Identity
	schedulers cases.Schedulers
	problem    string // why the play cannot go on

	inbox    inbox
	readers  sync.WaitGroup
	streams  []*stream // by number, from 1
	barriers int
}

func newRecorder(a api, c clock, judge *properties.Judge, identity cluster.Identity) *recorder {
	return &recorder{
		api: a, clock: c, judge: judge, identity: identity, schedulers: cases.Schedulers{},
		inbox: inbox{ready: make(chan struct{}, 1)},
	}
}

// broken reports whether the harness or the model has lost track of the cluster.
func (r *recorder) broken() bool { return r.problem != "" || r.judge.Problem != "" }

func (r *recorder) crashed() bool { return len(r.judge.Crashes) > 0 }

func (r *recorder) working() bool { return !r.broken() && !r.crashed() && r.api.ctx.Err() == nil }

func (r *recorder) Fail(format string, args ...any) {
	r.problem = cmp.Or(r.problem, fmt.Sprintf(format, args...))
}

// check fails the play on an error, and says what it was doing.
func (r *recorder) check(err error, doing string, args ...any) {
	if err != nil {
		r.Fail("%s: %v", fmt.Sprintf(doing, args...), err)
	}
}

func (r *recorder) until(limit time.Duration, check func() error) error {
	return until(r.api.ctx, r.clock, limit, check)
}

func (r *recorder) Record(record history.Record) {
	record.At = r.clock.now()
	r.judge.Apply(record)
}

var paths = map[history.API]string{
	history.SchedulerAPI: wire.SchedulerPath,
	history.OperatorAPI:  wire.OperatorPath,
	history.ExecutorAPI:  wire.ExecutorPath,
}

// exchange sends a call by some means, and fills in who sent it, when, and the reply.
func (r *recorder) exchange(out *cases.Outgoing, send func(wire.Request) (wire.Reply, error)) (reply wire.Reply) {
	request := wire.Request{
		Method: out.Method, Path: paths[out.API], ContentType: out.ContentType, Accept: out.Accept,
		StreamID: out.StreamID, As: wire.Caller(out.Credentials),
	}
	out.Principal = cmp.Or(out.Principal, r.identity.Principal)
	if out.Principal != r.identity.Principal {
		request.As = wire.Colleague
	}
	if out.Credentials != "" || !r.identity.Required || out.API == history.ExecutorAPI {
		out.Principal = "" // no one is authenticated
	}
	var err error
	if request.Body, err = out.Body(); err == nil {
		out.Sent = r.clock.now()
		reply, err = send(request)
	}
	if out.Lost != "" {
		return reply
	}
	out.Status, out.ReplyType, out.ReplyStreamID = reply.Status, reply.ContentType, reply.StreamID
	out.Location = reply.Location
	const longest = 500
	if err != nil {
		out.Status, out.ReplyText = 0, err.Error()
	} else if !out.OK() {
		out.ReplyText = strings.ToValidUTF8(string(reply.Body[:min(len(reply.Body), longest)]), "?")
	}
	return reply
}

// transmit sends a call to a daemon. If its reply is to be lost, it hangs up before that.
// Calls may be transmitted side by side.
func (r *recorder) transmit(daemon string, out *cases.Outgoing) wire.Reply {
	ctx, hangUp := r.api.forCall()
	defer hangUp()
	if out.Lost != "" {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotFirstResponseByte: hangUp})
	}
	return r.exchange(out, func(request wire.Request) (wire.Reply, error) {
		return r.api.client(daemon).Do(ctx, request)
	})
}

func (r *recorder) Transmit(out *cases.Outgoing) { r.transmit(out.To, out) }

func (r *recorder) transmitTogether(all []*cases.Outgoing) {
	var senders sync.WaitGroup
	for _, out := range all {
		senders.Go(func() { r.Transmit(out) })
	}
	senders.Wait()
}

func (r *recorder) Send(out *cases.Outgoing) {
	if out.Call.GetSubscribe() != nil || out.OperatorCall.GetType() == master.Call_SUBSCRIBE {
		r.open("", out)
		return
	}
	r.Transmit(out)
	if r.judge.Start.OfferTimeout > 0 {
		r.noteOvertaken(out)
	}
	r.Record(out.Record)
}

// race sends calls at once, and records them.
func (r *recorder) race(all []*cases.Outgoing) {
	r.transmitTogether(all)
	if !slices.ContainsFunc(all, func(out *cases.Outgoing) bool { return out.Status == 0 }) {
		r.noteOvertaken(all...)
	}
	// The operator's call goes last: an offer that it took from under a framework's call is noted there.
	for _, turn := range []history.API{history.SchedulerAPI, history.OperatorAPI} {
		for _, out := range all {
			if out.API == turn {
				out.Raced = len(all) > 1
				r.Record(out.Record)
			}
		}
	}
}

// noteOvertaken finds the RESCINDs that raced some calls. A master rescinds only an offer
// that is still held, so a RESCIND of an offer that a call names came before that call.
func (r *recorder) noteOvertaken(all ...*cases.Outgoing) {
	named := func(out *cases.Outgoing) []mesos.OfferID {
		return slices.Concat(out.Call.GetAccept().GetOfferIDs(), out.Call.GetDecline().GetOfferIDs())
	}
	all = those(all, func(out *cases.Outgoing) bool { return len(named(out)) > 0 && out.OK() })
	if len(all) == 0 {
		return
	}
	r.flushStreams(func() {})
	for _, record := range r.inbox.peek() {
		for _, out := range all {
			if rescind := record.Event.GetRescind(); rescind != nil && slices.Contains(named(out), rescind.OfferID) {
				out.Overtaken = append(out.Overtaken, rescind.OfferID.Value)
			}
		}
	}
}

func (r *recorder) ReadState(call master.Call_Type) {
	out := cases.OperatorCall(&master.Call{Type: call})
	reply := r.transmit("", out)
	if out.OK() {
		out.Response = &master.Response{}
		if err := wire.Protobuf.Decode(reply.Body, out.Response); err != nil {
			r.Fail("the answer to %v is garbled: %v", call, err)
			return
		}
		pruneResponse(out.Response)
	}
	r.Record(out.Record)
}
