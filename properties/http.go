package properties

import (
	"cmp"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var httpProperties = []Property{{
	ID:        "http.recordio-framing",
	Guarantee: "An event stream is RecordIO, and each record is one event.",
	Source:    schedulerAPI + "RecordIO response format",
	Kinds:     kinds("garbled"),
	Check: func(c *Checker) {
		for s := range where(c.Streams, func(s *model.Stream) bool { return s.First != nil || s.Garbled != "" }) {
			if s.HTTP != nil {
				c.Require(s.Garbled == "", max(s.At, s.EndedAt), "garbled", "the stream of %v is garbled: %s",
					owner(s), s.Garbled)
			}
		}
	},
}, {
	ID:        "http.subscribe-opens-stream",
	Guarantee: "A valid SUBSCRIBE gets 200, a stream id, and a stream that begins with SUBSCRIBED.",
	Source:    schedulerAPI + "SUBSCRIBE",
	Assumes:   OnlyClient,
	Kinds:     kinds("refused", "no-stream-id", "error", "unanswered", "not-first"),
	Watch: func(c *Checker) {
		On(c, func(e model.StreamOpened) {
			s, flaw := e.Stream, subscribeFlaw(c, e.Stream)
			switch {
			case flaw == model.Unsure && s.OK():
				awaitSubscription(c, s).Uncounted() // either answer is right
			case flaw != "":
			case s.HTTP != nil && s.Status != http.StatusOK || !s.OK():
				c.Violation(s.At, "refused", "%v got %d %q", s.Exchange, Fact("status", s.Status), s.ReplyText)
			case s.HTTP != nil && s.HTTP.ReplyStreamID == "":
				c.Violation(s.At, "no-stream-id", "the reply to %v has no Mesos-Stream-Id", s.Exchange)
			default:
				awaitSubscription(c, s).Uncounted()
				c.Finally(func() { beginsWithSubscribed(c, s) })
			}
		})
	},
}, {
	ID:        "http.streams-stay-open",
	Guarantee: "A healthy master keeps the stream of a scheduler or an operator open until the subscription ends.",
	Source:    schedulerAPI + "Events",
	Assumes:   OnlyClient,
	Kinds:     kinds("closed"),
	Watch:     func(c *Checker) { On(c, func(model.Subscribed) { c.Exercised(c.At) }) },
	Check: func(c *Checker) {
		// It is placed at the start of its step, since a call may have been refused before the stream's end arrived.
		if h := c.Hangup; h != nil && h.Unprovoked {
			c.Violation(c.StepAt(h.At).At, "closed",
				"the master closed the stream of %s, though it was healthy and answered promptly",
				Fact("client", h.Who))
		}
	},
}, {
	ID:        "http.stream-ids-unique",
	Guarantee: "Each subscription gets a stream id of its own.",
	Source:    schedulerAPI + "SUBSCRIBE",
	Kinds:     kinds("reused"),
	Check: func(c *Checker) {
		seen := map[string]bool{}
		for s := range where(c.Streams, func(s *model.Stream) bool { return s.Framework != nil && s.HTTP != nil }) {
			id := s.HTTP.ReplyStreamID
			if len(seen) > 0 {
				c.Require(!seen[id], s.At, "reused", "%v was given the stream id %q again", owner(s), id)
			}
			seen[id] = true
		}
	},
}, {
	ID:        "http.stream-id-required",
	Guarantee: "A call without the current stream id is refused, and so is a SUBSCRIBE with one.",
	Source:    schedulerAPI + "Calls",
	Assumes:   OnlyClient,
	Kinds:     flawKinds("accepted-", streamIDFlaws),
	Benign:    true,
	Check: func(c *Checker) {
		for x := range callsWith(c, streamIDFlaws...) {
			c.Require(x.Refused(), x.At, "accepted-"+string(x.Flaw), "%v", flawedCall(x))
		}
	},
}, {
	ID: "http.malformed-refused",
	Guarantee: "A call that cannot be parsed, or that lacks its type, payload or framework id, " +
		"gets a 4xx or 5xx status.",
	Source: schedulerAPI + "Overview",
	Kinds:  flawKinds("accepted-", bodyFlaws),
	Benign: true,
	Check: func(c *Checker) {
		for x := range callsWith(c, bodyFlaws...) {
			c.Require(x.Status >= http.StatusBadRequest, x.At, "accepted-"+string(x.Flaw), "%v", flawedCall(x))
		}
	},
}, {
	ID:        "http.unsupported-refused",
	Guarantee: "An unsupported method gets 405, an unsupported Content-Type 415, and an unsupported Accept 406.",
	Source:    "the tests GetRequest, UnsupportedContentMediaType and NotAcceptable",
	Kinds:     flawKinds("", slices.Sorted(maps.Keys(unsupported))),
	Benign:    true,
	Check: func(c *Checker) {
		for x := range where(c.Exchanges, func(x *model.Exchange) bool { return unsupported[x.Flaw] != 0 }) {
			c.Require(x.Status == unsupported[x.Flaw], x.At, string(x.Flaw), "%v, not %d",
				flawedCall(x), unsupported[x.Flaw])
		}
	},
}, {
	ID:        "http.unsubscribed-forbidden",
	Guarantee: "A call from a framework that is not subscribed gets 403.",
	Source:    schedulerAPI + "SUBSCRIBE and Disconnections",
	Assumes:   OnlyClient,
	Kinds:     kinds("disconnected-*", "unknown-framework-*"),
	Benign:    true,
	Check: func(c *Checker) {
		for x := range callsWith(c, model.NotConnected, model.UnknownFramework) {
			kind := string(x.Flaw) + "-" + strings.ToLower(strings.ReplaceAll(http.StatusText(x.Status), " ", "-"))
			c.Require(x.Status == http.StatusForbidden, x.At, kind, "%v, not 403", flawedCall(x))
		}
	},
}, {
	ID:        "http.calls-accepted",
	Guarantee: "A well-formed call of a subscribed framework gets 202.",
	Source:    schedulerAPI + "Overview",
	Assumes:   OnlyClient,
	Kinds:     kinds("*"),
	Check: func(c *Checker) {
		for x := range callsWith(c, "") {
			if t := x.Call.Type; t != scheduler.Call_SUBSCRIBE && t != scheduler.Call_UPDATE_FRAMEWORK {
				c.Require(x.Status == http.StatusAccepted, x.At, t.String(),
					"%v got %d %q", x, Fact("status", x.Status), x.ReplyText)
			}
		}
	},
}, {
	ID:        "http.reads-answered",
	Guarantee: "An operator's GET call or SUBSCRIBE gets 200 from a leading master that has recovered.",
	Source:    "operator-http-api.md, Calls To Master And Responses",
	Assumes:   OnlyClient,
	Kinds:     kinds("refused"),
	Watch: func(c *Checker) {
		On(c, func(e model.OperatorCalled) {
			call := e.OperatorCall.Type
			reads := call == master.Call_SUBSCRIBE || strings.HasPrefix(call.String(), "GET_")
			if reads && e.HTTP != nil && !slices.Contains(notNowOrNotYou, e.Status) {
				c.Require(e.Status == http.StatusOK, e.At, "refused",
					"%v got %d %q", e.Exchange, Fact("status", e.Status), e.ReplyText)
			}
		})
	},
}, {
	ID:        "http.content-negotiated",
	Guarantee: "Events come in the encoding that Accept names, and in JSON if it names none.",
	Source:    schedulerAPI + "Overview",
	Kinds:     kinds("wrong-encoding"),
	Benign:    true,
	Check: func(c *Checker) {
		opened := func(s *model.Stream) bool { return s.Status == http.StatusOK && s.HTTP != nil }
		for s := range where(c.Streams, opened) {
			want, got := cmp.Or(s.HTTP.Accept, "application/json"), s.HTTP.ReplyType
			c.Require(strings.HasPrefix(got, want), s.At, "wrong-encoding",
				"%v asked for %s and got %q", owner(s), Fact("asked", want), Fact("got", got))
		}
	},
}, {
	ID:        "http.heartbeats",
	Guarantee: "HEARTBEAT events keep coming at the interval that SUBSCRIBED announced.",
	Source:    schedulerAPI + "HEARTBEAT",
	Assumes:   Settles,
	Kinds:     kinds("missing"),
	Watch: func(c *Checker) {
		onAwaited(c, history.Heartbeats, func() {
			for s := range where(c.Streams, func(s *model.Stream) bool { return s.Live() && s.Heartbeat > 0 }) {
				want := max(s.Heartbeats+1, 2) // the first one comes at once; the second shows that they go on
				wait := c.Await("missing", func() bool { return s.Heartbeats >= want },
					"%v got no HEARTBEAT, though one was announced for every %v", s.Framework, s.Heartbeat)
				wait.Timer = s.Heartbeat * time.Duration(want-s.Heartbeats)
			}
		})
	},
}}

// notNowOrNotYou are the statuses of a master that does not lead or still recovers, and those of a cluster's ACLs.
var notNowOrNotYou = []int{http.StatusTemporaryRedirect, http.StatusServiceUnavailable, http.StatusForbidden}

var (
	streamIDFlaws = flaws(model.NoStreamID, model.WrongStreamID, model.StrayStreamID)
	bodyFlaws     = flaws(model.BrokenBody, model.UnknownType, model.NoPayload, model.NoFrameworkID)
	unsupported   = map[model.Flaw]int{
		model.BadMethod:      http.StatusMethodNotAllowed,
		model.BadContentType: http.StatusUnsupportedMediaType,
		model.BadAccept:      http.StatusNotAcceptable,
	}
)

// callsWith yields the scheduler calls over HTTP whose envelope has one of some flaws.
func callsWith(c *Checker, flaws ...model.Flaw) iter.Seq[*model.Exchange] {
	return where(c.Exchanges, func(x *model.Exchange) bool {
		return x.OperatorCall == nil && x.HTTP != nil && slices.Contains(flaws, x.Flaw)
	})
}

func flawedCall(x *model.Exchange) error {
	return Wrong("%v (%s) got %d", x, Fact("flaw", x.Flaw), Fact("status", x.Status))
}

// owner names who opened a stream.
func owner(s *model.Stream) error { return named(s.Who, s.Framework) }

func awaitSubscription(c *Checker, s *model.Stream) *Wait {
	answered := func() bool { return s.Framework != nil || s.Error != nil || s.EndedAt != 0 }
	return c.Await("unanswered", answered, "%v got neither SUBSCRIBED nor ERROR", s.Exchange)
}

func beginsWithSubscribed(c *Checker, s *model.Stream) {
	switch {
	case s.Framework == nil && s.Error != nil:
		c.Violation(s.At, "error", "%v got ERROR %q", s.Exchange, *s.Error)
	case s.Framework != nil || s.EndedAt != 0 && s.First != nil:
		c.Require(s.First.Type == scheduler.Event_SUBSCRIBED, s.At, "not-first",
			"the stream of %v began with %v", owner(s), Fact("event", s.First.Type))
	}
}
