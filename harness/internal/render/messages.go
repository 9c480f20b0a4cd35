package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// The limits on the raw messages of one failure, in characters.
const (
	longestMessage = 4000
	messageBudget  = 100_000
)

// A message is one record as it was saved.
type message struct {
	ID, Summary, JSON string
	Line              int // in the history's file
	At                time.Duration
	Class             string
}

// listMessages spends its budget from the end, where the violation is.
func (t *timeline) listMessages() {
	const shortest = 200
	budget := messageBudget
	for at := t.last; at >= t.first; at-- {
		r := &t.History[at]
		m := message{ID: t.link(at), Summary: describe(r), Line: at + 1, At: r.At.Round(100 * time.Microsecond)}
		m.JSON = clip(encode(r), max(min(longestMessage, budget), shortest))
		budget -= len(m.JSON)
		if at == t.violation {
			m.Class = "culprit"
		} else if r.Step != nil {
			m.Class = "step"
		}
		t.Messages = append(t.Messages, m)
	}
	slices.Reverse(t.Messages)
}

func encode(r *history.Record) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(r); err != nil {
		return err.Error()
	}
	return text.String()
}

// describe names a record in a few words.
func describe(r *history.Record) string {
	say := func(format string, args ...any) string { return clip(fmt.Sprintf(format, args...), 300) }
	switch {
	case r.Step != nil:
		return say("%s: %s", stepName(r.Step.Number), r.Step.Text)
	case r.Settle != nil && r.Settle.Expired:
		return say("the wait expired after %v", r.Settle.Waited.Round(time.Millisecond))
	case r.Settle != nil:
		return "settled"
	case r.Call != nil:
		return say("%s sends %v: %d", r.Who, r.Call.Type, r.Exchange.Status)
	case r.OperatorCall != nil:
		return say("the operator sends %v: %d", r.OperatorCall.Type, r.Exchange.Status)
	case r.ExecutorCall != nil:
		return say("an executor of %s sends %v: %d", r.Who, r.ExecutorCall.Type, r.Exchange.Status)
	case r.Exchange != nil:
		return say("%s sends a malformed call: %d", r.Who, r.Exchange.Status)
	case r.Event.GetUpdate() != nil:
		status := r.Event.Update.Status
		return say("%s gets UPDATE: %s %v %s", r.Who, status.TaskID.Value, status.GetState(), status.GetMessage())
	case r.Event != nil:
		return say("%s gets %v", r.Who, r.Event.Type)
	case r.OperatorEvent != nil:
		return say("the operator gets %v", r.OperatorEvent.Type)
	case r.ExecutorEvent != nil:
		return say("an executor of %s gets %v", r.Who, r.ExecutorEvent.Type)
	case r.Closed != nil:
		return say("the stream of %s ends", r.Who)
	case r.Traffic != nil:
		return say("%s", report.TrafficText(r.Who, r.Traffic))
	case r.Fault != nil && r.Fault.Kind == history.CutLink:
		return say("the link of %s is cut", r.Who)
	case r.Fault != nil && r.Fault.Kind == history.Release:
		return say("the link of %s lets %s pass again", r.Who, r.Fault.Message)
	case r.Fault != nil && r.Fault.Message != "":
		return say("the link of %s begins to %s each %s", r.Who, r.Fault.Kind, r.Fault.Message)
	case r.Fault != nil:
		return say("fault: %s %s %s", r.Fault.Kind, r.Who, r.Executor)
	case r.Exit != nil:
		return say("%s exits with status %d", r.Who, r.Exit.Status)
	case r.Start != nil:
		return "the case starts"
	}
	return "the case ends"
}
