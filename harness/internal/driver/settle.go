package driver

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// barrierPrefix begins the ids of the invented tasks that flush a stream.
const barrierPrefix = "barrier-"

// A wait is the progress of one settle.
type wait struct {
	began     time.Time
	due       []*properties.Wait
	overdrawn any // the owner of the overdraft before the latest flush
	barriers  int
	nextAsk   time.Duration // when to ask again whether enough has been seen
	nextRead  time.Duration
	nextKick  time.Duration
}

func newWait() *wait { return &wait{began: time.Now()} }

func (w *wait) elapsed() time.Duration { return time.Since(w.began) }

// pause is how long to leave the cluster alone before prodding it again. It grows with the wait.
func (w *wait) pause() time.Duration {
	return min(max(w.elapsed()/3, 2*time.Millisecond), 200*time.Millisecond)
}

// settle waits until the cluster owes nothing, doing what schedulers and executors do meanwhile.
// Unless it is thorough, it leaves out the flush when nothing can be on its way.
func (p *play) settle(thorough bool) {
	w := newWait()
	thorough = thorough || p.steeredAgent() != nil // the flush gives the master's messages time to reach the link
	for flushed := false; p.working(); {
		p.receive()
		if p.watchLinks(); p.react() {
			flushed = false
			continue
		}
		due := p.Due()
		if !slices.Equal(due, w.due) {
			w = newWait() // what follows from an effect gets a deadline of its own
			w.due = due
		}
		if effects := those(due, func(d *properties.Wait) bool { return !d.NeedsAllocation }); len(effects) > 0 {
			flushed = false
			p.awaitEffects(w, effects)
		} else if len(due) == 0 && p.Shortfall(p.now()) == nil && (flushed || !thorough && p.Quiet()) {
			// An offer can overtake the RESCIND, on another stream, that made room for it. So an overdraft must outlast a flush.
			if o := p.Overdraft(); o != nil && o.Owner != w.overdrawn {
				w.overdrawn = o.Owner
				p.flush(true)
				continue
			}
			p.endWait(w, false)
			return
		} else {
			flushed = p.awaitOffers(w, thorough)
		}
		if p.noteExits(); p.working() && p.overdue(w) {
			return
		}
	}
}

func (p *play) awaitEffects(w *wait, due []*properties.Wait) {
	var reads []master.Call_Type
	for _, d := range due {
		if d.Read != 0 && !slices.Contains(reads, d.Read) {
			reads = append(reads, d.Read)
		}
	}
	switch {
	case len(reads) > 0 && w.elapsed() >= w.nextRead:
		for _, call := range reads {
			p.readState(call)
		}
		if slices.ContainsFunc(due, func(d *properties.Wait) bool { return d.Read != 0 && !d.Met() }) {
			w.nextRead = w.elapsed() + w.pause()
		}
	case w.elapsed() >= max(w.nextKick, p.timing.Hurried/2):
		p.kick()
		p.flush(true)
		w.barriers, w.nextKick = w.barriers+1, w.elapsed()+w.pause()/2
	default:
		p.awaitRecords(min(w.pause(), p.untilNextTry()))
	}
}

// awaitOffers gives the allocator a turn, and reports whether every stream was flushed after it.
func (p *play) awaitOffers(w *wait, thorough bool) bool {
	if w.barriers > 1 && (len(p.Due()) > 0 || p.Shortfall(p.now()) != nil) {
		p.awaitRecords(w.pause())
	}
	p.kick()
	// What is owed usually comes at once. If it leaves nothing free, the rest of the barrier can be saved.
	patience := time.Now().Add(min(p.timing.Hurried/10+p.timedInterval(), time.Second))
	for p.receive(); w.barriers == 0 && p.working() && p.Shortfall(p.now()) != nil && time.Now().Before(patience); p.receive() {
		p.awaitRecords(time.Until(patience))
	}
	if !thorough && p.Quiet() && len(p.Due()) == 0 {
		return false
	}
	w.barriers++
	p.flush(true)
	return true
}

func (p *play) timedInterval() time.Duration {
	if p.Start.Stepped {
		return 0
	}
	if p.loan != nil {
		return min(p.Start.AllocationInterval, longestInterval)
	}
	return p.Start.AllocationInterval
}

// overdue ends a wait, as expired, if what is owed has been given its time.
func (p *play) overdue(w *wait) bool {
	if w.barriers < hurriedBarriers {
		return false
	}
	due := p.Due()
	if !slices.Equal(due, w.due) || len(due) == 0 && p.Shortfall(p.now()) == nil {
		return false
	}
	deadline, hurried := p.timing.Offer+3*p.timedInterval(), 5*p.timedInterval()
	if !p.Start.Stepped {
		hurried += p.timing.Hurried / 4
	}
	for _, d := range those(due, func(d *properties.Wait) bool { return !d.NeedsAllocation }) {
		timers, retry := d.Timer+3*p.timedInterval(), time.Duration(0)
		if d.NeedsPings {
			timers += p.timing.Ping
		}
		if d.NeedsRetry {
			retry = p.timing.Retry
		}
		deadline, hurried = max(deadline, p.timing.Effect+timers+retry), max(hurried, p.timing.Hurried+timers+retry/3)
	}
	if w.elapsed() >= deadline && w.barriers >= patientBarriers {
		p.endWait(w, true)
		return true
	}
	if p.options.Enough == nil || w.elapsed() < max(hurried, w.nextAsk) {
		return false
	}
	w.nextAsk = 2*w.elapsed() + 10*time.Millisecond
	expiry := history.Record{At: p.now(), Settle: &history.Settle{Waited: w.elapsed(), Expired: true}}
	if !p.options.Enough(slices.Concat(p.History, history.History{expiry, {At: expiry.At, End: &history.End{}}})) {
		return false
	}
	p.result.Hurried = true
	p.endWait(w, true)
	return true
}

func (p *play) endWait(w *wait, expired bool) {
	p.expired = expired
	p.record(history.Record{Settle: &history.Settle{Waited: w.elapsed(), Expired: expired}})
}

// kick makes a stepped allocator run.
func (p *play) kick() {
	if p.witness == nil {
		return
	}
	ctx, cancel := context.WithTimeout(p.ctx, p.timing.Call)
	defer cancel()
	if reply, err := p.master.Do(ctx, p.witness.revive); err != nil {
		p.fail("the barrier failed: %v", err)
	} else if reply.Status != http.StatusAccepted {
		p.fail("the barrier's REVIVE got %d %.200q", reply.Status, reply.Body)
	}
}

// awaitAllocator returns when the allocator has done all that it was asked to.
func (p *play) awaitAllocator() {
	// This call queues behind the allocator. The first may overtake the run that a kick asked for; the second cannot.
	for i := 0; i < 2 && p.working(); i++ {
		if _, err := p.read(p.ctx, master.Call_GET_MAINTENANCE_STATUS); err != nil {
			p.fail("the barrier failed: %v", err)
		}
	}
}

// flush returns when all that the master and its allocator had to send has arrived. Unless told to record it, it leaves it in the inbox.
func (p *play) flush(record bool) {
	if record {
		p.awaitAllocator()
	}
	id := p.name(barrierPrefix)
	var waiting []*stream
	var senders sync.WaitGroup
	for _, f := range those(p.Frameworks, (*model.Framework).Connected) {
		// An invented agent id gets an answer even from a new master that is waiting for its agents.
		out := p.schedulerCall(f, reconcileCall(scheduler.Call_Reconcile_Task{TaskID: mesos.TaskID{Value: id}, AgentID: &mesos.AgentID{Value: id}}))
		waiting = append(waiting, p.streams[f.Stream.Number])
		senders.Go(func() { p.transmit(out) })
	}
	senders.Wait()
	for deadline := time.Now().Add(p.timing.Call); p.working(); p.awaitRecords(100 * time.Millisecond) {
		if record {
			p.receive()
		}
		if waiting = slices.DeleteFunc(waiting, func(s *stream) bool { return p.passed(s, id) }); len(waiting) == 0 {
			return
		}
		if time.Now().After(deadline) {
			p.fail("a RECONCILE of an unknown task was not answered within %v", p.timing.Call)
		}
	}
}

// passed reports whether a barrier, or the end of the stream, has come through on a stream.
func (p *play) passed(s *stream, barrier string) bool {
	passed := s.closed || s.flushed == barrier
	p.inbox.each(func(r *history.Record) {
		passed = passed || r.Stream == s.number && (r.Closed != nil || r.Event.GetUpdate().GetStatus().TaskID.Value == barrier)
	})
	return passed
}

// react does what schedulers and executors do by themselves, and reports whether it did anything.
func (p *play) react() bool {
	before := len(p.History)
	for _, f := range p.Frameworks {
		if f.Connected() && !p.actors[f.Name].withholds {
			p.acknowledgeAll(f)
		}
	}
	p.playExecutors()
	return len(p.History) > before
}
