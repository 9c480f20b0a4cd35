package model

import (
	"slices"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A Stream is one SUBSCRIBE and what came of it.
type Stream struct {
	*Exchange
	Number int
	// Claimed is the framework whose id the call gave, if it gave one that the model knows.
	Claimed *Framework
	// Framework is set once SUBSCRIBED has come.
	Framework *Framework

	First      *scheduler.Event
	Error      *string
	EndedAt    int
	Garbled    string
	Heartbeat  time.Duration // the interval announced
	Heartbeats int
	Stalled    bool // the scheduler is not reading it
}

// Live reports whether the stream is its framework's current subscription.
func (s *Stream) Live() bool { return s != nil && s.Framework != nil && s.Framework.Stream == s }

func (set *FrameworkSet) subscribe(x *Exchange, number int) {
	claimed := set.frameworks[x.Call.Subscribe.FrameworkInfo.GetID().GetValue()]
	s := &Stream{Exchange: x, Number: number, Claimed: claimed}
	set.Streams = append(set.Streams, s)
	if x.OK() {
		set.streams[number] = s
	}
	set.line.emit(StreamOpened{s})
}

func (set *FrameworkSet) subscribed(s *Stream, e *scheduler.Event_Subscribed) {
	call, f, id := s.Call.Subscribe, s.Claimed, e.GetFrameworkID().GetValue()
	var namesake *Framework
	if f == nil {
		namesake = set.frameworks[id]
		f = set.newFramework(s.Who, id, *call.FrameworkInfo)
	}
	if f.Connected() {
		set.evict(s)
	}
	s.Framework, s.Heartbeat = f, seconds(e.GetHeartbeatIntervalSeconds())
	f.Stream, f.Streams, f.Removed, f.Forgotten = s, append(f.Streams, s), false, false
	place, _ := slices.BinarySearchFunc(set.connected, f, func(a, b *Framework) int { return a.At - b.At })
	set.connected = slices.Insert(set.connected, place, f)
	f.setInfo(*call.FrameworkInfo, call.SuppressedRoles, s.Constraints)
	set.line.emit(Subscribed{s, id, namesake})
}

// evict ends the subscription that a new stream takes over.
func (set *FrameworkSet) evict(s *Stream) {
	set.line.emit(Evicted{s.Claimed.Stream, s})
	set.unsubscribe(s.Claimed, Reconnected)
}

// streamClosed follows the end of a stream, and reports whether the history explains it.
func (set *FrameworkSet) streamClosed(s *Stream, closed *history.Closed) bool {
	s.EndedAt, s.Garbled = set.line.At, closed.Garbled
	tearsDown := func(x *Exchange) bool {
		return x.Framework == s.Framework && x.Flaw == "" && x.Call.GetType() == scheduler.Call_TEARDOWN
	}
	switch newest := set.Streams[len(set.Streams)-1]; {
	case !s.Live():
	case closed.ByClient:
		set.disconnect(s.Framework)
	case s.Garbled != "":
		set.unsubscribe(s.Framework, Reconnected)
	case newest.Claimed == s.Framework && newest != s && newest.At > set.line.Round.Since:
		set.evict(newest) // its end has overtaken the SUBSCRIBED on the new stream
	case slices.ContainsFunc(set.line.Round.Calls, tearsDown): // whatever the reply said
		set.teardown(s.Framework)
	default:
		return false
	}
	return true
}
