package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

// A bareHarness plays the benchmark's case with no generating, recording or judging.
type bareHarness struct {
	interval time.Duration // zero steps the allocator with the barrier
	fresh    bool          // a new cluster for each case
	sleep    time.Duration // after each step
}

var (
	conventional = bareHarness{interval: time.Second, fresh: true}
	tuned        = bareHarness{interval: 10 * time.Millisecond, sleep: 50 * time.Millisecond}
	floor        = bareHarness{}
)

func (h bareHarness) shape() cases.Shape {
	shape := cases.Uniform(agents)
	shape.AllocationInterval = h.interval
	return shape
}

func (h bareHarness) play(ctx context.Context, target cluster.Target, length time.Duration) (lap, error) {
	if !h.fresh {
		return h.playOnOneCluster(ctx, target, length)
	}
	steps, end := 0, startLap()
	for steps == 0 || end(steps).took < length {
		l, err := h.playOnOneCluster(ctx, target, 0)
		if steps += l.steps; err != nil {
			return lap{}, err
		}
	}
	return end(steps), nil
}

func (h bareHarness) playOnOneCluster(
	ctx context.Context, target cluster.Target, length time.Duration,
) (_ lap, err error) {
	c, err := target.Start(ctx, h.shape())
	if err != nil {
		return lap{}, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	ctx, cancel := context.WithTimeout(ctx, length+5*time.Minute)
	defer cancel()
	client := wire.NewClient(c.URL(cluster.MasterName), target.NewTransport())
	witness, err := subscribe(ctx, client, target.Identity())
	steps, end := 0, startLap()
	for err == nil && (steps == 0 || end(steps).took < length) {
		err = h.playCase(ctx, witness, target.Identity())
		steps += caseLength
	}
	return end(steps), err
}

func (h bareHarness) playCase(ctx context.Context, witness *bareScheduler, identity cluster.Identity) error {
	s, err := subscribe(ctx, witness.client, identity, "web")
	if err != nil {
		return err
	}
	defer s.stream.Close()
	for step := range caseLength {
		if step > 0 {
			err = s.call(ctx, calls.Decline(s.offers[0]).With(calls.RefuseSeconds(0)))
			s.offers = s.offers[1:]
		}
		if time.Sleep(h.sleep); h.interval == 0 {
			read := &master.Call{Type: master.Call_GET_MAINTENANCE_STATUS}
			err = errors.Join(err,
				witness.call(ctx, calls.Revive()),
				s.client.Operator(ctx, read, nil),
				s.client.Operator(ctx, read, nil),
				s.call(ctx, calls.Reconcile(calls.ReconcileTasks(map[string]string{"barrier": "barrier"}))))
			err = errors.Join(err, s.await(func(e *scheduler.Event) bool { return e.Update != nil }))
		}
		if err == nil && len(s.offers) < agents {
			err = s.await(func(*scheduler.Event) bool { return len(s.offers) == agents })
		}
		if err != nil {
			return err
		}
	}
	return s.call(ctx, &scheduler.Call{Type: scheduler.Call_TEARDOWN})
}

type bareScheduler struct {
	client   *wire.Client
	stream   *wire.Stream
	id       *mesos.FrameworkID
	streamID string
	offers   []mesos.OfferID
}

func subscribe(
	ctx context.Context, client *wire.Client, identity cluster.Identity, roles ...string,
) (*bareScheduler, error) {
	request, err := wire.Protobuf.Request(wire.SchedulerPath, calls.Subscribe(&mesos.FrameworkInfo{
		User: identity.User, Name: "bench", Principal: &identity.Principal, Roles: roles,
		Capabilities: []mesos.FrameworkInfo_Capability{{Type: mesos.FrameworkInfo_Capability_MULTI_ROLE}},
	}))
	if err != nil {
		return nil, err
	}
	reply, stream, err := client.Open(ctx, request)
	if stream == nil {
		return nil, errors.Join(err, &wire.StatusError{Reply: reply})
	}
	s := &bareScheduler{client: client, stream: stream, streamID: reply.StreamID}
	return s, s.await(func(e *scheduler.Event) bool {
		s.id = e.GetSubscribed().GetFrameworkID()
		return s.id != nil
	})
}

func (s *bareScheduler) call(ctx context.Context, call *scheduler.Call) error {
	call.FrameworkID = s.id
	request, err := wire.Protobuf.Request(wire.SchedulerPath, call)
	if err != nil {
		return err
	}
	request.StreamID = s.streamID
	reply, err := s.client.Do(ctx, request)
	if err == nil && reply.Status/100 != 2 {
		err = fmt.Errorf("%v: %w", call.Type, &wire.StatusError{Reply: reply})
	}
	return err
}

// await reads events, and collects offers, until one event is enough.
func (s *bareScheduler) await(enough func(*scheduler.Event) bool) error {
	for {
		var event scheduler.Event
		record, err := s.stream.Next()
		if err = errors.Join(err, wire.Protobuf.Decode(record, &event)); err != nil {
			return err
		}
		for _, offer := range event.GetOffers().GetOffers() {
			s.offers = append(s.offers, offer.ID)
		}
		if enough(&event) {
			return nil
		}
	}
}
