package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// These stop a case on a cluster that floods its streams, while its history can still be read back.
const (
	maxRecords = history.MaxRecords / 4
	maxBytes   = history.MaxSize / 8
)

// A stream is one open subscription: of a scheduler, an executor or the operator.
type stream struct {
	cancel  context.CancelFunc
	closed  bool
	gate    atomic.Pointer[chan struct{}] // the stream is not read until this is closed
	flushed string                        // the latest barrier that came through
	deliver func(*executor.Event)         // takes an executor's events once they are recorded
}

// An inbox holds what the readers have received, in order, until the recorder takes it.
type inbox struct {
	mutex        sync.Mutex
	records      []history.Record
	ready        chan struct{}
	count, bytes atomic.Int64 // of all that has arrived
}

func (in *inbox) flooded() bool { return in.count.Load() > maxRecords || in.bytes.Load() > maxBytes }

func (in *inbox) put(r history.Record) {
	in.mutex.Lock()
	in.records = append(in.records, r)
	in.mutex.Unlock()
	select {
	case in.ready <- struct{}{}:
	default:
	}
}

func (in *inbox) takeAll() []history.Record {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	taken := in.records
	in.records = nil
	return taken
}

// peek returns the records without taking them.
func (in *inbox) peek() []history.Record {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return in.records
}

func (r *recorder) stream(number int) *stream { return r.streams[number-1] }

// open sends a subscribing call to a daemon and records it. If a stream comes of it, its events go to the inbox.
func (r *recorder) open(daemon string, out *cases.Outgoing) *stream {
	ctx, cancel := context.WithCancel(r.api.ctx)
	impatience := time.AfterFunc(r.api.timing.Call, cancel)
	var body *wire.Stream
	r.exchange(out, func(request wire.Request) (reply wire.Reply, err error) {
		reply, body, err = r.api.client(daemon).Open(ctx, request)
		return reply, err
	})
	impatience.Stop()
	if body == nil {
		cancel()
		if out.ExecutorCall == nil { // an executor tries again, since its agent may be recovering
			r.Record(out.Record)
		}
		return nil
	}
	s := &stream{cancel: cancel}
	r.streams = append(r.streams, s)
	out.Stream = len(r.streams)
	r.Record(out.Record)
	r.readers.Go(func() {
		defer body.Close()
		end := history.Record{Who: out.Who, Stream: out.Stream, Executor: out.Executor}
		end.Closed = &history.Closed{Garbled: s.read(ctx, body, out, &r.inbox)}
		r.inbox.put(end)
	})
	return s
}

// read passes on a stream's events until it ends, and returns what was wrong with its bytes, if anything.
func (s *stream) read(ctx context.Context, body *wire.Stream, opened *cases.Outgoing, in *inbox) (garbled string) {
	encoding := wire.Protobuf
	if strings.HasPrefix(opened.ReplyType, string(wire.JSON)) {
		encoding = wire.JSON
	}
	for {
		if gate := s.gate.Load(); gate != nil {
			select {
			case <-*gate:
			case <-ctx.Done():
			}
		}
		data, err := body.Next()
		in.count.Add(1)
		in.bytes.Add(int64(len(data)))
		if errors.Is(err, wire.ErrFraming) {
			return err.Error()
		} else if err != nil || in.flooded() {
			return ""
		}
		r := history.Record{Who: opened.Who, Stream: opened.Stream, Executor: opened.Executor}
		switch opened.API {
		case history.ExecutorAPI:
			r.ExecutorEvent = &executor.Event{}
			err = encoding.Decode(data, r.ExecutorEvent)
		case history.OperatorAPI:
			r.OperatorEvent = &master.Event{}
			err = encoding.Decode(data, r.OperatorEvent)
			pruneEvent(r.OperatorEvent)
		default:
			r.Event = &scheduler.Event{}
			err = encoding.Decode(data, r.Event)
			pruneCapabilities(r.Event)
		}
		if err != nil {
			return err.Error()
		}
		in.put(r)
	}
}

// receive records what has arrived.
func (r *recorder) receive() {
	arrived := r.inbox.takeAll()
	if r.inbox.flooded() {
		r.Fail("the cluster sent more than %d events, or %d MiB of them, in one case", maxRecords, maxBytes>>20)
		return
	}
	for _, record := range arrived {
		s := r.stream(record.Stream)
		if id := updatedTask(record); strings.HasPrefix(id, barrierPrefix) {
			s.flushed = id
		} else if !s.closed {
			s.closed = record.Closed != nil
			r.Record(record)
			if record.ExecutorEvent != nil {
				s.deliver(record.ExecutorEvent)
			}
		}
	}
}

func updatedTask(r history.Record) string { return r.Event.GetUpdate().GetStatus().TaskID.Value }

// awaitRecords returns when something has arrived, or after a while.
func (r *recorder) awaitRecords(longest time.Duration) {
	select {
	case <-r.inbox.ready:
	case <-r.clock.after(longest):
	case <-r.api.ctx.Done():
	}
}

func (r *recorder) Disconnect(f *model.Framework) {
	s := r.stream(f.Stream.Number)
	s.cancel()
	s.closed = true
	r.Record(history.Record{Who: f.Name, Stream: f.Stream.Number, Closed: &history.Closed{ByClient: true}})
}

func (r *recorder) closeStreams() {
	for _, s := range r.streams {
		s.cancel()
	}
	r.readers.Wait()
}

// barrierPrefix begins the ids of invented tasks, whose updates are left out of the history.
const barrierPrefix = "barrier-"

// reconcileInvented names an invented agent too, which gets an answer even from a master that waits for its agents.
func (r *recorder) reconcileInvented(f *model.Framework, id string) *cases.Outgoing {
	return r.schedulers.Call(f, calls.Reconcile(calls.ReconcileTasks(map[string]string{id: "invented"})))
}

// flushStreams returns when all that the master had sent to the schedulers has arrived.
// Unless it is received meanwhile, it stays in the inbox.
func (r *recorder) flushStreams(meanwhile func()) {
	r.barriers++
	id := fmt.Sprint(barrierPrefix, r.barriers)
	var waiting []int
	var questions []*cases.Outgoing
	for _, f := range those(r.judge.Frameworks, (*model.Framework).Connected) {
		waiting, questions = append(waiting, f.Stream.Number), append(questions, r.reconcileInvented(f, id))
	}
	r.transmitTogether(questions)
	passed := func(number int) bool {
		s := r.stream(number)
		return s.closed || s.flushed == id || slices.ContainsFunc(r.inbox.peek(), func(record history.Record) bool {
			return record.Stream == number && (record.Closed != nil || updatedTask(record) == id)
		})
	}
	for deadline := r.clock.now() + r.api.timing.Call; r.working(); r.awaitRecords(100 * time.Millisecond) {
		meanwhile()
		waiting = slices.DeleteFunc(waiting, passed)
		if len(waiting) == 0 {
			return
		}
		if r.clock.now() > deadline {
			r.Fail("a RECONCILE of an unknown task was not answered within %v", r.api.timing.Call)
		}
	}
}

func (r *recorder) Stall(f *model.Framework, kind history.FaultKind) (resume func()) {
	// So many answers of this size are more than the sockets between a master and a scheduler hold.
	const answers, size = 96, 64 << 10
	gate, number := make(chan struct{}), f.Stream.Number
	r.stream(number).gate.Store(&gate)
	r.Record(history.Record{Who: f.Name, Stream: number, Fault: &history.Fault{Kind: kind}})
	out := r.reconcileInvented(f, barrierPrefix+strings.Repeat("x", size))
	out.Call.Reconcile.Tasks, out.ContentType = slices.Repeat(out.Call.Reconcile.Tasks, answers), string(wire.Protobuf)
	r.Transmit(out)
	if !out.OK() {
		r.Fail("a large RECONCILE got %d %s", out.Status, out.ReplyText)
	}
	return func() {
		close(gate)
		r.Record(history.Record{Who: f.Name, Stream: number, Fault: &history.Fault{Kind: history.Unstall}})
	}
}
