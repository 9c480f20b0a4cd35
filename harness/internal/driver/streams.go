package driver

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// These stop a case on a cluster that floods its streams, while its history can still be read back.
const (
	maxRecords = history.MaxRecords / 4
	maxBytes   = history.MaxSize / 8
)

// A stream is one open subscription: of a scheduler, an executor or the operator.
type stream struct {
	number   int
	cancel   context.CancelFunc
	closed   bool
	gate     atomic.Pointer[chan struct{}] // the stream is not read until this is closed
	flushed  string                        // the latest barrier that came through
	executor *playedExecutor               // if it is an executor's
}

// An inbox holds what the readers have received, in order, until the play records it.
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

// each shows the records without taking them.
func (in *inbox) each(visit func(*history.Record)) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	for i := range in.records {
		visit(&in.records[i])
	}
}

// open sends a subscribing call and records it. If a stream comes of it, its events go to the inbox.
func (p *play) open(client *wire.Client, request wire.Request, r history.Record) *stream {
	ctx, cancel := context.WithCancel(p.ctx)
	impatience := time.AfterFunc(p.timing.Call, cancel)
	sent := p.now()
	reply, body, err := client.Open(ctx, request)
	impatience.Stop()
	r.Exchange = envelope(request, sent, reply, err)
	if body == nil {
		cancel()
		if r.ExecutorCall == nil { // an executor tries again, since its agent may be recovering
			p.record(r)
		}
		return nil
	}
	s := &stream{number: len(p.streams) + 1, cancel: cancel}
	p.streams[s.number], r.Stream = s, s.number
	p.record(r)
	encoding := wire.Protobuf
	if strings.HasPrefix(reply.ContentType, string(wire.JSON)) {
		encoding = wire.JSON
	}
	p.readers.Go(func() { p.inbox.put(s.read(ctx, body, encoding, r, &p.inbox)) })
	return s
}

// read passes on a stream's events, and returns the record of its end.
func (s *stream) read(ctx context.Context, body *wire.Stream, encoding wire.Encoding, opened history.Record, in *inbox) history.Record {
	defer body.Close()
	blank := history.Record{Who: opened.Who, Stream: opened.Stream, Executor: opened.Executor}
	end := blank
	end.Closed = &history.Closed{}
	for {
		if gate := s.gate.Load(); gate != nil {
			select {
			case <-*gate:
			case <-ctx.Done():
			}
		}
		data, err := body.Next()
		if errors.Is(err, wire.ErrFraming) {
			end.Closed.Garbled = err.Error()
		}
		in.count.Add(1)
		if in.bytes.Add(int64(len(data))); err != nil || in.flooded() {
			return end
		}
		r := blank
		switch {
		case opened.ExecutorCall != nil:
			r.ExecutorEvent = &executor.Event{}
			err = encoding.Decode(data, r.ExecutorEvent)
		case opened.OperatorCall != nil:
			r.OperatorEvent = &master.Event{}
			err = encoding.Decode(data, r.OperatorEvent)
			pruneEvent(r.OperatorEvent)
		default:
			r.Event = &scheduler.Event{}
			err = encoding.Decode(data, r.Event)
			pruneCapabilities(r.Event)
		}
		if err != nil {
			end.Closed.Garbled = err.Error()
			return end
		}
		in.put(r)
	}
}

// receive records what has arrived.
func (p *play) receive() {
	arrived := p.inbox.takeAll()
	if p.inbox.flooded() {
		p.fail("the cluster sent more than %d events, or %d MiB of them, in one case", maxRecords, maxBytes>>20)
		return
	}
	for _, r := range arrived {
		s := p.streams[r.Stream]
		if id := r.Event.GetUpdate().GetStatus().TaskID.Value; strings.HasPrefix(id, barrierPrefix) {
			s.flushed = id
			continue
		}
		if s.closed {
			continue
		}
		s.closed = r.Closed != nil
		p.record(r)
		if s.executor != nil && r.ExecutorEvent != nil {
			s.executor.events = append(s.executor.events, r.ExecutorEvent)
		}
	}
}

// awaitRecords returns when something has arrived, or after a while.
func (p *play) awaitRecords(longest time.Duration) {
	timer := time.NewTimer(longest)
	defer timer.Stop()
	select {
	case <-p.inbox.ready:
	case <-timer.C:
	case <-p.ctx.Done():
	}
}

// closeStream ends a stream from this side. What was still on its way is lost.
func (p *play) closeStream(who string, number int) {
	s := p.streams[number]
	s.cancel()
	s.closed = true
	p.record(history.Record{Who: who, Stream: number, Closed: &history.Closed{ByClient: true}})
}

func (p *play) closeStreams() {
	for _, s := range p.streams {
		s.cancel()
	}
	p.readers.Wait()
}
