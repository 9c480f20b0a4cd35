package driver

import (
	"slices"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A settler waits until the cluster owes nothing: until the judge has no wait that is due, and all that is free
// has been offered. Meanwhile the actors do what schedulers and executors do by themselves.
//
// A barrier is a run of the allocator, followed by a flush of all that the master then has to send.
type settler struct {
	rec     *recorder
	judge   *properties.Judge
	clock   clock
	actors  *actors
	daemons *daemons
	witness *witness

	timing   Timing
	interval time.Duration // between the allocator's own runs, as far as they are waited for
	enough   func(history.History) bool

	expired bool // the latest wait did
	hurried bool // before its deadline
}

// A wait is the progress of one settle.
type wait struct {
	clock     clock
	began     time.Duration
	due       []*properties.Wait
	overdrawn any // the owner of the overdraft before the latest flush
	barriers  int
	nextAsk   time.Duration // when to ask again whether enough has been seen
	nextRead  time.Duration
	nextKick  time.Duration
}

func (s *settler) newWait(due []*properties.Wait) *wait {
	return &wait{clock: s.clock, began: s.clock.now(), due: due}
}

func (w *wait) elapsed() time.Duration { return w.clock.now() - w.began }
func (w *wait) pause() time.Duration   { return pauseAfter(w.elapsed()) }

// effects lists what is due without a run of the allocator.
func (w *wait) effects() []*properties.Wait {
	return those(w.due, func(d *properties.Wait) bool { return !d.NeedsAllocation })
}

func (s *settler) offerOwed() bool { return s.judge.Shortfall(s.clock.now()) != nil }
func (s *settler) owed() bool      { return len(s.judge.Due()) > 0 || s.offerOwed() }

// Settle leaves out the flush when nothing can be on its way, unless it is thorough.
func (s *settler) Settle(thorough bool) {
	w := s.newWait(nil)
	// The flush gives the master's messages time to reach a link that holds or drops them.
	thorough = thorough || slices.ContainsFunc(s.judge.Agents, (*model.Agent).Steered)
	for flushed := false; s.rec.working(); {
		s.rec.receive()
		s.daemons.watchLinks()
		if s.actors.react() {
			flushed = false
			continue
		}
		if due := s.judge.Due(); !slices.Equal(due, w.due) {
			w = s.newWait(due) // what follows from an effect gets a deadline of its own
		}
		switch effects := w.effects(); {
		case len(effects) > 0:
			flushed = false
			s.awaitEffects(w, effects)
		case len(w.due) > 0 || s.offerOwed() || !flushed && (thorough || !s.judge.Quiet()):
			flushed = s.awaitOffers(w, thorough)
		default:
			// An offer can overtake the RESCIND, on another stream, that made room for it.
			// So an overdraft must outlast a flush.
			if o := s.judge.Overdraft(); o != nil && o.Owner != w.overdrawn {
				w.overdrawn = o.Owner
				s.flush()
				continue
			}
			s.end(w, false)
			return
		}
		s.daemons.noteExits()
		if s.rec.working() && s.overdue(w) {
			s.end(w, true)
			return
		}
	}
}

func (s *settler) awaitEffects(w *wait, due []*properties.Wait) {
	var reads []master.Call_Type
	for _, d := range due {
		if d.Read != 0 && !slices.Contains(reads, d.Read) {
			reads = append(reads, d.Read)
		}
	}
	switch {
	case len(reads) > 0 && w.elapsed() >= w.nextRead:
		for _, call := range reads {
			s.rec.ReadState(call)
		}
		if slices.ContainsFunc(due, func(d *properties.Wait) bool { return d.Read != 0 && !d.Met() }) {
			w.nextRead = w.elapsed() + w.pause()
		}
	case w.elapsed() >= max(w.nextKick, s.timing.Hurried/2):
		s.kick()
		s.flush()
		w.barriers, w.nextKick = w.barriers+1, w.elapsed()+w.pause()/2
	default:
		s.rec.awaitRecords(min(w.pause(), s.actors.untilNextTry()))
	}
}

// awaitOffers gives the allocator a turn, and reports whether every stream was flushed after it.
func (s *settler) awaitOffers(w *wait, thorough bool) bool {
	if w.barriers > 1 && s.owed() {
		s.rec.awaitRecords(w.pause())
	}
	s.kick()
	// What is owed usually comes at once. If it leaves nothing free, the rest of the barrier can be saved.
	patience := s.clock.now() + min(s.timing.Hurried/10+s.interval, time.Second)
	s.receiveWhile(patience, func() bool { return w.barriers == 0 && s.offerOwed() })
	if !thorough && s.judge.Quiet() && len(s.judge.Due()) == 0 {
		return false
	}
	w.barriers++
	s.flush()
	return true
}

// receiveWhile records what arrives, as long as a condition holds and a time has not passed.
func (s *settler) receiveWhile(end time.Duration, holds func() bool) {
	for s.rec.receive(); s.rec.working() && holds() && s.clock.now() < end; s.rec.receive() {
		s.rec.awaitRecords(end - s.clock.now())
	}
}

func (s *settler) AwaitTime(end time.Duration) { s.receiveWhile(end+1, func() bool { return true }) }

func (s *settler) AwaitAnswers() {
	w, due := s.newWait(nil), func() bool { return len(s.judge.Due()) > 0 }
	s.receiveWhile(w.began+s.timing.Effect, due)
	if s.rec.working() && due() {
		s.end(w, true)
	}
}

// awaitNewcomer gives a framework that has just subscribed the time to be offered what it can get.
func (s *settler) awaitNewcomer() {
	w := s.newWait(nil)
	for ; s.rec.working(); w.barriers++ {
		unanswered := len(s.judge.Due()) > 0 && w.elapsed() < s.timing.Offer
		if w.barriers >= hurriedBarriers && w.elapsed() >= 5*s.interval && !unanswered {
			break
		}
		s.kick()
		s.flush()
		s.rec.awaitRecords(s.interval)
	}
	s.end(w, false)
}

// overdue reports whether what is owed has been given its time.
func (s *settler) overdue(w *wait) bool {
	if w.barriers < hurriedBarriers || !slices.Equal(s.judge.Due(), w.due) || !s.owed() {
		return false
	}
	deadline, hurried := s.deadlines(w)
	if w.elapsed() >= deadline && w.barriers >= patientBarriers {
		return true
	}
	if s.enough == nil || w.elapsed() < max(hurried, w.nextAsk) {
		return false
	}
	w.nextAsk = 2*w.elapsed() + 10*time.Millisecond
	now := s.clock.now()
	s.hurried = s.enough(slices.Concat(s.judge.History, history.History{
		{At: now, Settle: &history.Settle{Waited: w.elapsed(), Expired: true}},
		{At: now, End: &history.End{}},
	}))
	return s.hurried
}

// deadlines says how long a wait must last to prove an absence, and how long to make it likely.
func (s *settler) deadlines(w *wait) (proven, likely time.Duration) {
	proven, likely = s.timing.Offer+3*s.interval, 5*s.interval
	if !s.judge.Start.Stepped {
		likely += s.timing.Hurried / 4
	}
	for _, d := range w.effects() {
		timers, retry := d.Timer+3*s.interval, time.Duration(0)
		if d.NeedsPings {
			timers += s.timing.Ping
		}
		if d.NeedsRetry {
			retry = s.timing.Retry
		}
		proven, likely = max(proven, s.timing.Effect+timers+retry), max(likely, s.timing.Hurried+timers+retry/3)
	}
	return proven, likely
}

func (s *settler) end(w *wait, expired bool) {
	s.expired = s.expired || expired
	s.rec.Record(history.Record{Settle: &history.Settle{Waited: w.elapsed(), Expired: expired}})
}

func (s *settler) kick() { s.rec.check(s.witness.kick(s.rec.api), "the barrier failed") }

// awaitAllocator returns when the allocator has done all that it was asked to.
func (s *settler) awaitAllocator() {
	// This call queues behind the allocator. The first may overtake the run that a kick asked for; the second cannot.
	for i := 0; i < 2 && s.rec.working(); i++ {
		_, err := s.rec.api.Read(master.Call_GET_MAINTENANCE_STATUS)
		s.rec.check(err, "the barrier failed")
	}
}

// flush returns when all that the master and its allocator had to send is recorded.
func (s *settler) flush() {
	s.awaitAllocator()
	s.rec.flushStreams(s.rec.receive)
}
