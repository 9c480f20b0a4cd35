package properties_test

import (
	"net/http"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	operator "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

// A flawedCall is made by f, which holds an offer.
type flawedCall = func(*story) historytest.Call

// altered is a REVIVE with a change.
func altered(change func(historytest.Call)) flawedCall {
	return func(s *story) historytest.Call {
		call := s.f.Sends(calls.Revive())
		change(call)
		return call
	}
}

// alteredSubscribe is a new framework's SUBSCRIBE with a change.
func alteredSubscribe(change func(*history.HTTP)) flawedCall {
	return func(s *story) historytest.Call {
		call := s.Framework("g").Subscribes()
		change(call.Exchange.HTTP)
		return call
	}
}

var flawedStreamIDs = map[string]flawedCall{
	"no-stream-id":    altered(func(c historytest.Call) { c.Exchange.HTTP.StreamID = "" }),
	"wrong-stream-id": altered(func(c historytest.Call) { c.Exchange.HTTP.StreamID = "invented" }),
	"stray-stream-id": alteredSubscribe(func(h *history.HTTP) { h.StreamID = "invented" }),
	"wrong-stream-id, of an earlier stream": func(s *story) historytest.Call {
		earlier := *s.f
		s.reconnect()
		s.offer(all)
		return earlier.Sends(calls.Revive())
	},
}

func malformedCalls() map[string]flawedCall {
	flawed := map[string]flawedCall{
		"broken-body":     altered(func(c historytest.Call) { c.Call, c.Exchange.Raw = nil, []byte("{") }),
		"unknown-type":    altered(func(c historytest.Call) { c.Call.Type = scheduler.Call_UNKNOWN }),
		"no-framework-id": altered(func(c historytest.Call) { c.Call.FrameworkID = nil }),
	}
	for _, t := range []scheduler.Call_Type{
		scheduler.Call_SUBSCRIBE, scheduler.Call_ACCEPT, scheduler.Call_DECLINE, scheduler.Call_KILL,
		scheduler.Call_ACCEPT_INVERSE_OFFERS, scheduler.Call_DECLINE_INVERSE_OFFERS, scheduler.Call_SHUTDOWN,
		scheduler.Call_ACKNOWLEDGE, scheduler.Call_ACKNOWLEDGE_OPERATION_STATUS, scheduler.Call_RECONCILE,
		scheduler.Call_RECONCILE_OPERATIONS, scheduler.Call_MESSAGE, scheduler.Call_REQUEST,
		scheduler.Call_UPDATE_FRAMEWORK,
	} {
		flawed["no-payload, "+t.String()] = altered(func(c historytest.Call) { c.Call.Type = t })
	}
	return flawed
}

type unsupportedCall struct {
	send   flawedCall
	status int
}

var unsupportedCalls = map[string]unsupportedCall{
	"bad-method":       {altered(func(c historytest.Call) { c.Exchange.HTTP.Method = http.MethodGet }), 405},
	"bad-content-type": {altered(func(c historytest.Call) { c.Exchange.HTTP.ContentType = "text/plain" }), 415},
	"bad-accept":       {alteredSubscribe(func(h *history.HTTP) { h.Accept = "text/plain" }), 406},
}

var unsubscribedCalls = map[string]flawedCall{
	"unknown-framework": altered(func(c historytest.Call) { c.Call.FrameworkID = &mesos.FrameworkID{Value: "x"} }),
	"unknown-framework, torn down": func(s *story) historytest.Call {
		s.teardown()
		return s.f.Sends(calls.Revive())
	},
	"disconnected": func(s *story) historytest.Call {
		s.disconnect()
		return s.f.Sends(calls.Revive())
	},
}

// answers are the twins of a flawed call, with a wrong status and with the right one.
func answers(property, kind, name string, send flawedCall, wrong, right int) table {
	return twins(property, kind, name, func(s *story, broken bool) {
		s.offered()
		send(s).Gets(pick(broken, wrong, right))
	})
}

func (s *story) healthy() {
	s.Reads(master.Response{Type: master.Response_GET_HEALTH, GetHealth: &master.Response_GetHealth{Healthy: true}})
}

func (s *story) heartbeat() { s.f.Receives(scheduler.Event{Type: scheduler.Event_HEARTBEAT}) }

var httpRows = slices.Concat(
	twins("http.reads-answered", "refused", "GET_AGENTS", func(s *story, broken bool) {
		s.offered()
		if read := s.GetAgents(s.a.Listed()); broken {
			read.Gets(500).Response = nil
		}
	}),
	either("http.reads-answered", "a master that recovers answers", func(s *story, does bool) {
		s.offered()
		if read := s.GetAgents(s.a.Listed()); !does {
			read.Gets(503).Response = nil
		}
	}),
	twins("http.recordio-framing", "garbled", "a record has no length", func(s *story, broken bool) {
		s.offered()
		if broken {
			s.f.StreamEnds().Garbled = "a record has no length"
		}
	}),

	passes("http.subscribe-opens-stream", "SUBSCRIBED comes", func(s *story) { s.Subscribe("f") }),
	fails("http.subscribe-opens-stream", "refused", "503", func(s *story) { s.Framework("f").Subscribes().Gets(503) }),
	fails("http.subscribe-opens-stream", "no-stream-id", "the header is missing", func(s *story) {
		f := s.Framework("f")
		f.Subscribes().Exchange.HTTP.ReplyStreamID = ""
		f.Subscribed()
	}),
	fails("http.subscribe-opens-stream", "error", "ERROR comes", func(s *story) {
		f := s.Framework("f")
		f.Subscribes()
		f.GetsError("not today")
		f.StreamEnds()
	}),
	fails("http.subscribe-opens-stream", "unanswered", "nothing comes", func(s *story) {
		s.Framework("f").Subscribes()
		s.Expire()
	}),
	fails("http.subscribe-opens-stream", "not-first", "HEARTBEAT comes first", func(s *story) {
		s.f = s.Framework("f")
		s.f.Subscribes()
		s.heartbeat()
		s.f.Subscribed()
	}),

	twins("http.streams-stay-open", "closed", "a scheduler's", func(s *story, broken bool) {
		s.offered()
		if broken {
			s.f.StreamEnds()
		}
		s.healthy()
	}),
	twins("http.streams-stay-open", "closed", "the operator's", func(s *story, broken bool) {
		s.offered()
		stream := s.Operator(operator.Subscribe()).Stream
		s.Settle()
		s.Add(history.Record{Who: "operator", Stream: stream, Closed: &history.Closed{ByClient: !broken}})
		s.healthy()
	}),

	twins("http.stream-ids-unique", "reused", "two frameworks", func(s *story, broken bool) {
		f, g := s.Framework("f"), s.Framework("g")
		f.Subscribes().Exchange.HTTP.ReplyStreamID = "first"
		f.Subscribed()
		g.Subscribes().Exchange.HTTP.ReplyStreamID = pick(broken, "first", "second")
		g.Subscribed()
	}),

	forEach(flawedStreamIDs, func(flaw string, send flawedCall) table {
		return answers("http.stream-id-required", "accepted-"+kindOf(flaw), flaw, send, 202, 400)
	}),
	forEach(malformedCalls(), func(flaw string, send flawedCall) table {
		return answers("http.malformed-refused", "accepted-"+kindOf(flaw), flaw, send, 202, 400)
	}),
	either("http.malformed-refused", "an unknown type gets 501 or 400", func(s *story, does bool) {
		s.offered()
		s.f.Sends(&scheduler.Call{}).Gets(pick(does, 501, 400))
	}),
	forEach(unsupportedCalls, func(flaw string, call unsupportedCall) table {
		return answers("http.unsupported-refused", flaw, flaw, call.send, 400, call.status)
	}),
	forEach(unsubscribedCalls, func(flaw string, send flawedCall) table {
		return slices.Concat(
			answers("http.unsubscribed-forbidden", kindOf(flaw)+"-accepted", flaw+" 202", send, 202, 403),
			answers("http.unsubscribed-forbidden", kindOf(flaw)+"-bad-request", flaw+" 400", send, 400, 403),
		)
	}),

	answers("http.calls-accepted", "REVIVE", "REVIVE", altered(func(historytest.Call) {}), 200, 202),
	twins("http.calls-accepted", "DECLINE", "DECLINE", func(s *story, broken bool) {
		s.offered()
		s.f.Declines(s.o).Gets(pick(broken, 400, 202))
		s.offerIf(!broken, all)
	}),

	forEach(map[string]string{"JSON": "application/json", "nothing": ""}, func(name, accept string) table {
		return twins("http.content-negotiated", "wrong-encoding", "Accept names "+name, func(s *story, broken bool) {
			f := s.Framework("f")
			h := f.Subscribes().Exchange.HTTP
			h.Accept, h.ReplyType = accept, pick(broken, "application/x-protobuf", "application/json")
			f.Subscribed()
		})
	}),

	twins("http.heartbeats", "missing", "only the first comes", func(s *story, broken bool) {
		s.offered()
		s.Await(history.Heartbeats)
		s.heartbeat()
		s.expireIf(broken)
		s.heartbeat()
	}),
)
