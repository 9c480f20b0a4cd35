package model

import (
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A Stream is one SUBSCRIBE and what came of it.
type Stream struct {
	*Exchange
	Number int
	Flaw   Flaw // of the FrameworkInfo
	// Claimed is the framework whose id the call gave, if it gave one that the ledger knows.
	Claimed *Framework
	// Framework is set once SUBSCRIBED has come, at SubscribedAt, with GivenID.
	Framework    *Framework
	SubscribedAt int
	GivenID      string
	IDTaken      bool // a new framework was given the id of another
	EvictedAt    int  // when it ended an earlier subscription, or 0
	Answer       *Debt

	First      scheduler.Event_Type
	Events     int
	Error      *string
	EndedAt    int
	Garbled    string
	Heartbeat  time.Duration // the interval announced
	heartbeats int
	stalled    bool // the scheduler is not reading it

	constraints history.Constraints
}

// Live reports whether the stream is its framework's current subscription.
func (s *Stream) Live() bool { return s != nil && s.Framework != nil && s.Framework.Stream == s }

// Stream returns the scheduler stream with a number, or nil.
func (l *Model) Stream(number int) *Stream { return l.streams[number] }

func (l *Model) subscribe(x *Exchange, r *history.Record) {
	call := x.Call.Subscribe
	s := &Stream{Exchange: x, Number: r.Stream, constraints: r.Constraints}
	s.Claimed = l.frameworkByID(call.FrameworkInfo.GetID().GetValue())
	switch s.Flaw = infoFlaw(call.FrameworkInfo, call.SuppressedRoles, r.Constraints); {
	case s.Flaw != "":
	case x.Call.GetFrameworkID().GetValue() != call.FrameworkInfo.GetID().GetValue():
		s.Flaw = IDsDiffer
	case s.Claimed == nil:
	case l.RemovedByThisMaster(s.Claimed):
		s.Flaw = RemovedID
	case s.Claimed.Removed:
		s.Flaw = Unsure // a new master does not know what the last one removed
	case s.Claimed.Info.GetPrincipal() != call.FrameworkInfo.GetPrincipal():
		s.Flaw = OtherPrincipal
	}
	l.Streams = append(l.Streams, s)
	if x.OK() {
		l.streams[s.Number] = s
		s.Answer = l.owe(SubscribeAnswered, func() bool { return s.Framework != nil || s.Error != nil || s.EndedAt != 0 },
			"%v got neither SUBSCRIBED nor ERROR", x)
	}
}

func (l *Model) event(r *history.Record) {
	s, e := l.streams[r.Stream], r.Event
	if s == nil {
		return
	}
	if s.Events++; s.Events == 1 {
		s.First = e.Type
	}
	switch f := s.Framework; {
	case e.Error != nil:
		s.Error = &e.Error.Message
	case e.Type == scheduler.Event_HEARTBEAT:
		s.heartbeats++
	case e.Subscribed != nil && f == nil:
		l.subscribed(s, e.Subscribed)
	case f == nil:
	case e.Offers != nil:
		for i := range e.Offers.Offers {
			l.offered(s, &e.Offers.Offers[i])
		}
	case e.Rescind != nil:
		l.rescinded(f, e.Rescind.OfferID.Value)
	case e.InverseOffers != nil && s.Live():
		l.inverseOffered(f, e.InverseOffers.InverseOffers)
	case e.RescindInverseOffer != nil:
		f.dropInverseOffer(e.RescindInverseOffer.InverseOfferID.Value)
	case e.Update != nil:
		l.updated(s, &e.Update.Status)
	case e.UpdateOperationStatus != nil:
		l.operationUpdated(f, &e.UpdateOperationStatus.Status)
	case e.Message != nil:
		l.messageArrived(f.executor(e.Message.ExecutorID.Value), false, e.Message.Data)
	case e.Failure != nil:
		l.failure(f, e.Failure)
	}
}

func (l *Model) closed(r *history.Record) {
	if l.watcher != nil && l.watcher.stream == r.Stream {
		l.watcher = nil
		if !r.Closed.ByClient {
			l.hungUp("the operator")
		}
	}
	s := l.streams[r.Stream]
	if s == nil || s.EndedAt != 0 {
		return
	}
	s.EndedAt, s.Garbled = l.at, r.Closed.Garbled
	switch newest := l.Streams[len(l.Streams)-1]; {
	case !s.Live():
	case r.Closed.ByClient:
		l.disconnect(s.Framework)
	case s.Garbled != "":
		l.dropSubscription(s.Framework, Reconnected)
	case newest.Claimed == s.Framework && newest != s && newest.At > l.settledAt:
		l.evict(newest) // its end has overtaken the SUBSCRIBED on the new stream
	default:
		l.hungUp(s.Who)
	}
}

func (l *Model) awaitHeartbeats() {
	for _, f := range l.Frameworks {
		if s := f.Stream; s != nil && s.Heartbeat > 0 {
			// The first one comes at once; the second shows that they go on.
			want := max(s.heartbeats+1, 2)
			l.owe(HeartbeatSent, func() bool { return s.heartbeats >= want },
				"%v got no HEARTBEAT, though one was announced for every %v", f, s.Heartbeat).Timer = s.Heartbeat * time.Duration(want-s.heartbeats)
		}
	}
}

func seconds(s float64) time.Duration {
	const year = 365 * 24 * 60 * 60
	return time.Duration(min(s, year) * float64(time.Second))
}
