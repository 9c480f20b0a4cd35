package driver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

// A witness is a framework with no roles. It gets no offers, and its REVIVE makes a stepped allocator run.
// The zero value is that of a cluster which needs none.
type witness struct {
	info   *mesos.FrameworkInfo
	id     string
	revive wire.Request
	stop   func() // nil unless it is subscribed
}

func newWitness(owner cases.Owner) witness {
	info := owner.FrameworkInfo(cases.Step{Framework: "mesoscheck-witness"})
	info.Roles, info.FailoverTimeout = nil, nil
	return witness{info: &info}
}

// subscribe makes it a new framework of the leading master. Its stream outlasts the context.
func (w *witness) subscribe(a api) error {
	w.dismiss()
	if w.info == nil {
		return nil
	}
	request, err := wire.Protobuf.Request(wire.SchedulerPath, calls.Subscribe(w.info))
	if err != nil {
		return err
	}
	life, stop := context.WithCancel(context.WithoutCancel(a.ctx))
	defer time.AfterFunc(a.timing.Call, stop).Stop()
	defer context.AfterFunc(a.ctx, stop)()
	reply, stream, err := a.client("").Open(life, request)
	if stream == nil {
		stop()
		return fmt.Errorf("subscribing a framework: %w", errors.Join(err, &wire.StatusError{Reply: reply}))
	}
	ids := make(chan string, 1)
	go listen(stream, ids)
	w.id = <-ids
	w.stop = func() {
		stop()
		<-ids
	}
	if w.id == "" {
		return errors.New("subscribing a framework: its stream ended, or was garbled, before SUBSCRIBED")
	}
	w.revive, err = wire.Protobuf.Request(wire.SchedulerPath, calls.Revive().With(calls.Framework(w.id)))
	w.revive.StreamID = reply.StreamID
	return err
}

// listen reports the witness's id, and then discards its events. It closes the channel when the stream has ended.
func listen(stream *wire.Stream, ids chan<- string) {
	defer close(ids)
	defer stream.Close()
	for known := false; ; {
		record, err := stream.Next()
		if err != nil {
			return
		}
		var event scheduler.Event
		if !known && wire.Protobuf.Decode(record, &event) == nil && event.Subscribed != nil {
			known = true
			ids <- event.Subscribed.GetFrameworkID().GetValue()
		}
	}
}

func (w *witness) dismiss() {
	if w.stop != nil {
		w.stop()
		w.id, w.stop = "", nil
	}
}

// kick makes the allocator run.
func (w *witness) kick(a api) error {
	if w.stop == nil {
		return nil
	}
	ctx, cancel := a.forCall()
	defer cancel()
	reply, err := a.client("").Do(ctx, w.revive)
	if err == nil && reply.Status != http.StatusAccepted {
		return fmt.Errorf("its REVIVE got %d %.200q", reply.Status, reply.Body)
	}
	return err
}
