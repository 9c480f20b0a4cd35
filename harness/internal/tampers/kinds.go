package main

import (
	"fmt"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/harness/internal/tampers/fields"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// messageOf returns the event or the answer to a read that a record holds, or nil.
func messageOf(r history.Record) any {
	switch {
	case r.Event != nil:
		return r.Event
	case r.ExecutorEvent != nil:
		return r.ExecutorEvent
	case r.OperatorEvent != nil:
		return r.OperatorEvent
	case r.Response != nil:
		return r.Response
	}
	return nil
}

// withMessage returns a record with another event or answer.
func withMessage(r history.Record, message any) history.Record {
	switch m := message.(type) {
	case *scheduler.Event:
		r.Event = m
	case *executor.Event:
		r.ExecutorEvent = m
	case *master.Event:
		r.OperatorEvent = m
	case *master.Response:
		r.Response = m
	}
	return r
}

// callOf returns the body of the call that a record holds, or nil.
func callOf(r history.Record) any {
	switch {
	case r.Call != nil:
		return r.Call
	case r.ExecutorCall != nil:
		return r.ExecutorCall
	case r.OperatorCall != nil:
		return r.OperatorCall
	}
	return nil
}

func isEvent(r history.Record) bool { return r.Response == nil && messageOf(r) != nil }

// uuidOf returns what an update to a scheduler shares with its retries, or "".
func uuidOf(r history.Record) string {
	if update := r.Event.GetUpdate(); update != nil {
		return string(update.Status.UUID)
	} else if update := r.Event.GetUpdateOperationStatus(); update != nil {
		return string(update.Status.UUID.GetValue())
	}
	return ""
}

// kindOf names the kind of a message: where it came, its type, and for a status its state, source and reason.
func kindOf(message any) string {
	switch m := message.(type) {
	case *scheduler.Event:
		kind := "scheduler:" + m.GetType().String()
		if m.Update != nil {
			return kind + kindOfStatus(&m.Update.Status)
		} else if m.UpdateOperationStatus != nil {
			return kind + ":" + m.UpdateOperationStatus.Status.GetState().String()
		}
		return kind
	case *executor.Event:
		return "executor:" + m.GetType().String()
	case *master.Event:
		if m.TaskUpdated != nil {
			return "operator:" + m.GetType().String() + kindOfStatus(&m.TaskUpdated.Status)
		}
		return "operator:" + m.GetType().String()
	}
	return "read:" + message.(*master.Response).GetType().String()
}

func kindOfStatus(s *mesos.TaskStatus) string {
	kind := ":" + s.GetState().String()
	if s.Source != nil {
		kind += ":" + s.Source.String()
	}
	if s.Reason != nil {
		kind += ":" + s.Reason.String()
	}
	return kind
}

// kindOfReply names the kind of the reply to a call: its API, the type of the call, and the status.
func kindOfReply(r history.Record) string {
	call := "RAW"
	switch {
	case r.Call != nil:
		call = r.Call.GetType().String()
	case r.ExecutorCall != nil:
		call = r.ExecutorCall.GetType().String()
	case r.OperatorCall != nil:
		call = r.OperatorCall.GetType().String()
	}
	return fmt.Sprintf("reply:%s:%s:%d", r.Exchange.API, call, r.Exchange.Status)
}

// shorten keeps the first parts of a kind.
func shorten(kind string, parts int) string {
	all := strings.Split(kind, ":")
	return strings.Join(all[:min(parts, len(all))], ":")
}

// familyOf is the kind of an event or a read without its state, source and reason. A reply's kind is a family.
func familyOf(kind string) string {
	if strings.HasPrefix(kind, "reply:") {
		return kind
	}
	return shorten(kind, 2)
}

// mustPrecede reports whether Mesos promises the order of two events of one stream:
//
//   - SUBSCRIBED is the first event (scheduler-http-api.md, executor-http-api.md, operator-http-api.md).
//   - The events about one task, operation or offer tell its life in order: a task is added or launched before it is
//     updated, acknowledged or killed, its updates come one at a time, and only an offer that was made is rescinded.
//   - On the operator's stream a framework is added before anything names it, and removed after that.
//     An agent is not: Master::addSlave may announce its tasks first.
//
// Two events that say the same, such as an update and its retry, have no order that could be told.
func mustPrecede(first, second any) bool {
	kind := kindOf(first)
	if shorten(kind, 3) == shorten(kindOf(second), 3) {
		return false
	}
	if strings.HasSuffix(kind, ":SUBSCRIBED") {
		return true
	}
	if strings.HasPrefix(kind, "executor:") && kind != "executor:LAUNCH" && kind != "executor:LAUNCH_GROUP" {
		return false // a KILL and an ACKNOWLEDGED may cross
	}
	subjects := []string{"TaskID.value", "OperationID.value", "OfferID.value"}
	if kind == "operator:FRAMEWORK_ADDED" || kindOf(second) == "operator:FRAMEWORK_REMOVED" {
		subjects = append(subjects, "FrameworkID.value")
	}
	ours, theirs := fields.Seen{}, fields.Seen{}
	ours.Add(fields.Of(first))
	theirs.Add(fields.Of(second))
	return slices.ContainsFunc(subjects, func(subject string) bool {
		return slices.ContainsFunc(ours[subject], func(id string) bool { return slices.Contains(theirs[subject], id) })
	})
}
