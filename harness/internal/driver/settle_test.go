package driver

import (
	"testing"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// owingAnOffer is a rig whose framework has subscribed and has been offered nothing.
func owingAnOffer(t *testing.T, catalogue ...properties.Property) (*rig, *historytest.Framework) {
	r := newRig(t, catalogue...)
	f := r.story.Subscribe("f")
	r.tell()
	return r, f
}

func (r *rig) settle(t *testing.T, thorough bool) history.Settle {
	t.Helper()
	r.settler.Settle(thorough)
	if r.latest().Settle == nil {
		t.Fatalf("the history ends with %+v, and the problem is %q", r.latest(), r.rec.problem+r.judge.Problem)
	}
	return *r.latest().Settle
}

// at does something once the clock has reached a time.
func (r *rig) at(moment time.Duration, do func()) {
	r.clock.tick = func() {
		if r.clock.time >= moment {
			r.clock.tick = func() {}
			do()
			r.tell()
		}
	}
}

func TestOnlyAThoroughSettleFlushesWhenNothingIsFree(t *testing.T) {
	for thorough, flushes := range map[bool]int{false: 0, true: 1} {
		r, f := owingAnOffer(t)
		f.Offered(r.agent, "cpus:1 mem:128")
		r.tell()
		if got := r.settle(t, thorough); got != (history.Settle{}) || r.rec.barriers != flushes {
			t.Errorf("thorough %v: got %+v after %d flushes", thorough, got, r.rec.barriers)
		}
	}
}

func TestAnOfferIsAwaitedUntilItComesOrItsDeadlinePasses(t *testing.T) {
	for comes, expires := range map[time.Duration]bool{4 * time.Second: false, 6 * time.Second: true} {
		r, f := owingAnOffer(t)
		r.at(comes, func() { f.Offered(r.agent, "cpus:1 mem:128") })
		got := r.settle(t, false)
		if got.Expired != expires || got.Waited < min(comes, r.settler.timing.Offer) || r.settler.hurried {
			t.Errorf("for an offer after %v: got %+v", comes, got)
		}
	}
}

func TestAStalledMachineIsNotTakenForASilentCluster(t *testing.T) {
	r, _ := owingAnOffer(t)
	r.clock.stall = time.Hour
	if got := r.settle(t, false); !got.Expired || r.rec.barriers < patientBarriers {
		t.Errorf("got %+v after %d barriers", got, r.rec.barriers)
	}
}

func TestAWaitIsHurriedOnlyIfThatIsEnough(t *testing.T) {
	for _, enough := range []bool{false, true} {
		r, _ := owingAnOffer(t)
		r.settler.enough = func(h history.History) bool { return enough && h[len(h)-2].Settle.Expired }
		got := r.settle(t, false)
		early := got.Waited < r.settler.timing.Offer
		if !got.Expired || early != enough || r.settler.hurried != enough {
			t.Errorf("enough %v: got %+v, hurried %v", enough, got, r.settler.hurried)
		}
	}
}

func TestTheDeadlineCoversTheTimersThatAWaitNeeds(t *testing.T) {
	for want, due := range map[time.Duration]*properties.Wait{
		5 * time.Second:  {NeedsAllocation: true},
		15 * time.Second: {},
		17 * time.Second: {Timer: 2 * time.Second},
		20 * time.Second: {NeedsPings: true},
		60 * time.Second: {NeedsRetry: true},
	} {
		if got, _ := newRig(t).settler.deadlines(&wait{due: []*properties.Wait{due}}); got != want {
			t.Errorf("%+v: got %v, want %v", due, got, want)
		}
	}
}

func TestACrashEndsTheWaitWithoutASettle(t *testing.T) {
	r, _ := owingAnOffer(t)
	r.at(time.Second, func() { r.exits = []cluster.Exit{{Daemon: "master", Status: 134}} })
	r.settler.Settle(false)
	if r.latest().Exit == nil || r.settler.expired {
		t.Errorf("the history ends with %+v", r.latest())
	}
}

func TestAnyPropertyCanMakeTheSettlerWait(t *testing.T) {
	for comes, expires := range map[time.Duration]bool{10 * time.Second: false, time.Minute: true} {
		happened := false
		r, f := owingAnOffer(t, properties.Property{ID: "acme.slow", Watch: func(c *properties.Checker) {
			properties.On(c, func(model.Subscribed) {
				c.Await("missing", func() bool { return happened }, "it did not happen")
			})
		}})
		f.Offered(r.agent, "cpus:1 mem:128")
		r.tell()
		r.at(comes, func() {
			happened = true
			f.Receives(scheduler.Event{Type: scheduler.Event_HEARTBEAT})
		})
		if got := r.settle(t, false); got.Expired != expires || r.clock.time < min(comes, r.settler.timing.Effect) {
			t.Errorf("for an effect after %v: got %+v", comes, got)
		}
	}
}
