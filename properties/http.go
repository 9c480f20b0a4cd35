package properties

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

const schedulerAPI = "scheduler-http-api.md, "

var httpProperties = []Property{{
	ID:        "http.recordio-framing",
	Guarantee: "An event stream is RecordIO, and each record is one event.",
	Source:    schedulerAPI + "RecordIO response format",
	Check: func(c *Checker) {
		for s := range where(c.Streams, func(s *model.Stream) bool { return s.Events > 0 || s.Garbled != "" }) {
			c.Require(s.Garbled == "", max(s.At, s.EndedAt), "garbled", "the stream of %s is garbled: %s", s.Who, s.Garbled)
		}
	},
}, {
	ID:        "http.subscribe-opens-stream",
	Guarantee: "A valid SUBSCRIBE gets 200, a stream id, and a stream that begins with SUBSCRIBED.",
	Source:    schedulerAPI + "SUBSCRIBE",
	Check: func(c *Checker) {
		for s := range where(c.Streams, func(s *model.Stream) bool { return s.Flaw == "" }) {
			switch {
			case s.Status != http.StatusOK:
				c.Violation(s.At, "refused", "%v got %d %q", s.Exchange, s.Status, s.ReplyText)
			case s.Envelope().ReplyStreamID == "":
				c.Violation(s.At, "no-stream-id", "the reply to %v has no Mesos-Stream-Id", s.Exchange)
			case s.Framework == nil && s.Error != nil:
				c.Violation(s.At, "error", "%v got ERROR %q", s.Exchange, *s.Error)
			case c.Paid(s.Answer, "unanswered") && s.Events > 0 && s.First != scheduler.Event_SUBSCRIBED:
				c.Violation(s.At, "not-first", "the stream of %s began with %v", s.Who, s.First)
			}
		}
	},
}, {
	ID:        "http.streams-stay-open",
	Guarantee: "A healthy master keeps the stream of a scheduler or an operator open until the subscription ends.",
	Source:    schedulerAPI + "Events",
	Check: func(c *Checker) {
		for s := range where(c.Streams, func(s *model.Stream) bool { return s.Framework != nil }) {
			c.Exercised(s.SubscribedAt)
		}
		// It is placed at the start of its step, since a call may have been refused before the end of the stream arrived.
		if h := c.Hangup; h != nil && h.Unprovoked {
			c.Violation(c.StepAt(h.At).At, "closed", "the master closed the stream of %s, though it was healthy and answered promptly", h.Who)
		}
	},
}, {
	ID:        "http.stream-ids-unique",
	Guarantee: "Each subscription gets a stream id of its own.",
	Source:    schedulerAPI + "SUBSCRIBE",
	Check: func(c *Checker) {
		seen := map[string]bool{}
		for s := range where(c.Streams, func(s *model.Stream) bool { return s.Framework != nil }) {
			if len(seen) > 0 {
				c.Require(!seen[s.Envelope().ReplyStreamID], s.At, "reused", "%s was given the stream id %q again", s.Who, s.Envelope().ReplyStreamID)
			}
			seen[s.Envelope().ReplyStreamID] = true
		}
	},
}, {
	ID:        "http.stream-id-required",
	Guarantee: "A call without the current stream id is refused, and so is a SUBSCRIBE with one.",
	Source:    schedulerAPI + "Calls",
	Benign:    true,
	Check:     func(c *Checker) { refused(c, model.NoStreamID, model.WrongStreamID, model.StrayStreamID) },
}, {
	ID:        "http.malformed-refused",
	Guarantee: "A call that cannot be parsed, or that lacks its type, payload or framework id, gets a 4xx or 5xx status.",
	Source:    schedulerAPI + "Overview",
	Benign:    true,
	Check: func(c *Checker) {
		for x := range c.CallsWith(model.BrokenBody, model.UnknownType, model.NoPayload, model.NoFrameworkID) {
			c.Require(x.Status >= http.StatusBadRequest, x.At, "accepted-"+string(x.Flaw), "%v (%s) got %d", x, x.Flaw, x.Status)
		}
	},
}, {
	ID:        "http.unsupported-refused",
	Guarantee: "An unsupported method gets 405, an unsupported Content-Type 415, and an unsupported Accept 406.",
	Source:    Observed,
	Benign:    true,
	Check: func(c *Checker) {
		statuses := map[model.Flaw]int{
			model.BadMethod:      http.StatusMethodNotAllowed,
			model.BadContentType: http.StatusUnsupportedMediaType,
			model.BadAccept:      http.StatusNotAcceptable,
		}
		for x := range c.CallsWith(model.BadMethod, model.BadContentType, model.BadAccept) {
			c.Require(x.Status == statuses[x.Flaw], x.At, string(x.Flaw), "%v (%s) got %d, not %d", x, x.Flaw, x.Status, statuses[x.Flaw])
		}
	},
}, {
	ID:        "http.unsubscribed-forbidden",
	Guarantee: "A call from a framework that is not subscribed gets 403.",
	Source:    schedulerAPI + "SUBSCRIBE and Disconnections",
	Benign:    true,
	Check: func(c *Checker) {
		for x := range c.CallsWith(model.Disconnected, model.UnknownFramework) {
			kind := string(x.Flaw) + "-" + strings.ToLower(strings.ReplaceAll(http.StatusText(x.Status), " ", "-"))
			c.Require(x.Status == http.StatusForbidden, x.At, kind, "%v (%s) got %d, not 403", x, x.Flaw, x.Status)
		}
	},
}, {
	ID:        "http.calls-accepted",
	Guarantee: "A well-formed call of a subscribed framework gets 202.",
	Source:    schedulerAPI + "Overview",
	Check: func(c *Checker) {
		for x := range c.CallsWith("") {
			if t := x.Call.Type; t != scheduler.Call_SUBSCRIBE && t != scheduler.Call_UPDATE_FRAMEWORK {
				c.Require(x.Status == http.StatusAccepted, x.At, t.String(), "%v got %d %q", x, x.Status, x.ReplyText)
			}
		}
	},
}, {
	ID:        "http.content-negotiated",
	Guarantee: "Events come in the encoding that Accept names, and in JSON if it names none.",
	Source:    schedulerAPI + "Overview",
	Benign:    true,
	Check: func(c *Checker) {
		for s := range where(c.Streams, func(s *model.Stream) bool { return s.Status == http.StatusOK }) {
			want := cmp.Or(s.Envelope().Accept, "application/json")
			c.Require(strings.HasPrefix(s.Envelope().ReplyType, want), s.At, "wrong-encoding", "%s asked for %s and got %q", s.Who, want, s.Envelope().ReplyType)
		}
	},
}, {
	ID:        "http.heartbeats",
	Guarantee: "HEARTBEAT events keep coming at the interval that SUBSCRIBED announced.",
	Source:    schedulerAPI + "HEARTBEAT",
	Check:     func(c *Checker) { c.Kept(model.HeartbeatSent, "missing") },
}}

func refused(c *Checker, flaws ...model.Flaw) {
	for x := range c.CallsWith(flaws...) {
		c.Require(x.Refused(), x.At, "accepted-"+string(x.Flaw), "%v (%s) got %d", x, x.Flaw, x.Status)
	}
}
