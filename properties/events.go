package properties

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

var eventProperties = []Property{{
	ID:        "http.events-well-formed",
	Guarantee: "An event has the payload of its type. SUBSCRIBED comes once and first, and nothing follows an ERROR.",
	Source:    schedulerAPI + "Events",
	Assumes:   WholeMessages,
	Kinds:     kinds("wrong-payload", "out-of-place"),
	Benign:    true,
	Watch: func(c *Checker) {
		failed, opened := map[*model.Stream]bool{}, map[*model.Stream]bool{}
		On(c, func(e model.Received) {
			s, t := e.Stream, e.Event.Type
			err := payloadDiffers(t, e.Event)
			c.Require(err == nil, c.At, "wrong-payload", "an event on the stream of %v %v", owner(s), err)
			misplaced := failed[s] && t != scheduler.Event_HEARTBEAT || t == scheduler.Event_SUBSCRIBED && opened[s]
			if misplaced {
				c.Violation(c.At, "out-of-place", "%v got %v after SUBSCRIBED or ERROR", owner(s), Fact("event", t))
			}
			failed[s], opened[s] = s.Error != nil, s.Framework != nil
		})
	},
}, {
	ID:        "frameworks.subscribed-fields",
	Guarantee: "SUBSCRIBED describes the master that sent it, and announces an interval for heartbeats.",
	Source:    "scheduler.proto, Event.Subscribed, and mesos.proto, MasterInfo",
	Assumes:   WholeMessages,
	Kinds:     kinds("wrong-field", "earlier-master"),
	Benign:    true,
	Watch: func(c *Checker) {
		var first *scheduler.Event_Subscribed // of the master that runs
		earlier := map[string]bool{}
		On(c, func(model.MasterRestarted) {
			earlier[cmp.Or(first.GetMasterInfo(), c.Start.Leader).GetID()], first = true, nil
		})
		On(c, func(e model.Subscribed) {
			got := c.History[c.At].Event.Subscribed
			first = cmp.Or(first, got)
			want := scheduler.Event_Subscribed{
				FrameworkID:              &mesos.FrameworkID{Value: cmp.Or(e.Framework.ID, "any")},
				MasterInfo:               wantedMaster(c, first.MasterInfo, len(earlier) > 0),
				HeartbeatIntervalSeconds: new(max(first.GetHeartbeatIntervalSeconds(), 0.001)),
			}
			err := compareFields(*got, want, "master_info.capabilities") // histories leave those out
			c.Require(err == nil, c.At, "wrong-field", "the SUBSCRIBED of %v %v", e.Framework, err)
			if id := got.GetMasterInfo().GetID(); id != "" && earlier[id] {
				c.Violation(c.At, "earlier-master", "the SUBSCRIBED of %v has the id %q, of a master that has died",
					e.Framework, id)
			}
		})
	},
}, {
	ID:        "frameworks.errors-caused",
	Guarantee: "An ERROR ends a subscription that was invalid, taken over or removed, and an invalid one gets it.",
	Source:    schedulerAPI + "ERROR",
	Assumes:   OnlyClient | WholeMessages,
	Kinds:     kinds("uncaused", "missing"),
	Benign:    true,
	Watch: func(c *Checker) {
		On(c, func(e model.Received) {
			if s := e.Stream; e.Event.Error != nil {
				c.Require(!s.Live() || takenOver(c, s), c.At, "uncaused",
					"%v got ERROR %q, though its subscription was sound", owner(s), e.Event.Error.Message)
			}
		})
	},
	Check: func(c *Checker) {
		for s := range where(c.Streams, func(s *model.Stream) bool { return s.Framework == nil && s.EndedAt != 0 }) {
			if !c.History[s.EndedAt].Closed.ByClient && s.Garbled == "" && s.First == nil {
				c.Violation(s.EndedAt, "missing", "the stream of %v ended with neither SUBSCRIBED nor ERROR",
					s.Exchange)
			}
		}
	},
}, {
	ID:        "agents.failures-caused",
	Guarantee: "A FAILURE comes once, and names an agent that was lost, or an executor that had reason to end.",
	Source:    schedulerAPI + "FAILURE",
	Assumes:   OnlyClient | WholeMessages,
	Kinds:     kinds("healthy-agent", "healthy-executor", "repeated", "wrong-field"),
	Benign:    true,
	Watch: func(c *Checker) {
		type loss struct {
			framework *model.Framework
			subject   any
			fault     int
		}
		told := map[loss]bool{}
		On(c, func(e model.Received) {
			f, got := e.Stream.Framework, e.Event.Failure
			if f == nil || got == nil {
				return
			}
			a, subject := failureCaused(c, f, got)
			if subject != nil {
				l := loss{f, subject, a.DisturbedAt}
				c.Require(!told[l], c.At, "repeated", "%v got a second FAILURE for %v", f, subject)
				told[l] = true
			}
		})
	},
}}

// takenOver reports whether the latest SUBSCRIBE is for a stream's framework. Its SUBSCRIBED may be still to come.
func takenOver(c *Checker, s *model.Stream) bool {
	newest := c.Streams[len(c.Streams)-1]
	return newest != s && newest.Claimed == s.Framework && newest.At > c.Round.Since
}

// failureCaused checks a FAILURE. If it has a cause, it returns its agent, and the agent or executor that failed.
func failureCaused(c *Checker, f *model.Framework, got *scheduler.Event_Failure) (*model.Agent, any) {
	var subject any
	want, a := scheduler.Event_Failure{AgentID: got.AgentID}, c.Agent(got.GetAgentID().GetValue())
	e := f.Executor(got.GetExecutorID().GetValue())
	switch {
	case got.ExecutorID == nil && (a == nil || a.DisturbedAt == 0 || a.Link == model.Connected):
		c.Violation(c.At, "healthy-agent", "%v got FAILURE for the agent %v, which was not lost",
			f, named(cmp.Or(got.GetAgentID().GetValue(), "with no id"), a))
		return nil, nil
	case got.ExecutorID == nil:
		subject = a
	case e == nil || e.EndedUnasked:
		c.Violation(c.At, "healthy-executor", "%v got FAILURE for the executor %v, which had no reason to end",
			f, named(got.ExecutorID.Value, e))
		return nil, nil
	default:
		a, subject = e.Agent, e
		want = scheduler.Event_Failure{AgentID: &mesos.AgentID{Value: a.ID}, ExecutorID: got.ExecutorID,
			Status: got.Status}
	}
	err := cmp.Or(compareFields(*got, want),
		wrongIf(got.ExecutorID != nil && got.Status == nil, "lacks %s", Fact("field", "status")))
	c.Require(err == nil, c.At, "wrong-field", "the FAILURE for %v %v", subject, err)
	return a, subject
}

// payloadDiffers says what is wrong unless an event has the member that its type names, if there is one, and no other.
// A type that only a fork knows may have any.
func payloadDiffers(eventType fmt.Stringer, event any) error {
	name, value := strings.ToLower(eventType.String()), reflect.ValueOf(event).Elem()
	if _, err := strconv.Atoi(name); err == nil {
		return nil
	}
	for i, member := range fieldNames(value.Type()) {
		field := value.Field(i)
		if field.Kind() != reflect.Pointer {
			continue
		}
		if has := !field.IsNil(); has != (member == name) {
			lacksOrHas := map[bool]string{false: "lacks", true: "has"}[has]
			return Wrong("has the type %v, but %s %s", Fact("event", eventType), lacksOrHas, Fact("field", member))
		}
	}
	return wrongIf(name == "unknown", "has no %s", Fact("field", "type"))
}
