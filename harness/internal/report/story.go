package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A Line is one step in words, with what came of it.
type Line struct {
	Number   int      `json:"number,omitempty"` // 0 for a step of the audit
	Text     string   `json:"text"`
	Outcomes []string `json:"outcomes,omitempty"`
}

// Story tells a history in words, up to the step of one record.
func Story(l *model.Model, through int) []Line {
	last := l.StepAt(through)
	offers := map[int][]*model.Offer{}
	for _, o := range l.Offers {
		offers[o.At] = append(offers[o.At], o)
	}
	var lines []Line
	waiting := map[string][]string{} // by agent
	for at, r := range l.History {
		if r.Traffic != nil {
			waiting[r.Who] = r.Traffic.Waiting
		}
		switch {
		case r.Step != nil && at > last.At:
			return lines
		case r.Step != nil && !r.Step.Skipped:
			lines = append(lines, Line{Number: r.Step.Number, Text: r.Step.Text})
		case len(lines) > 0 && r.Fault != nil && r.Fault.Kind == history.CutLink && len(waiting[r.Who]) > 0:
			line := &lines[len(lines)-1]
			line.Outcomes = append(line.Outcomes, "lost with the link: "+counted(waiting[r.Who]))
			delete(waiting, r.Who)
		case len(lines) > 0:
			line := &lines[len(lines)-1]
			line.Outcomes = append(line.Outcomes, outcomes(l, &r, offers[at])...)
		}
	}
	return lines
}

func outcomes(l *model.Model, r *history.Record, offers []*model.Offer) []string {
	say := func(format string, args ...any) []string { return []string{fmt.Sprintf(format, args...)} }
	switch e := r.Event; {
	case r.Exit != nil:
		return say("%s exited with status %d", r.Who, r.Exit.Status)
	case r.Traffic != nil:
		return say("%s", TrafficText(r.Who, r.Traffic))
	case r.Exchange != nil && r.Exchange.Status == 0:
		return say("no reply")
	case r.Exchange != nil && !r.Exchange.OK():
		return say("%d %.80s", r.Exchange.Status, r.Exchange.ReplyText)
	case e == nil:
	case e.Offers != nil:
		slices.SortFunc(offers, func(a, b *model.Offer) int {
			return strings.Compare(a.Wire.Hostname, b.Wire.Hostname)
		})
		var lines []string
		for _, o := range offers {
			lines = append(lines, fmt.Sprintf("%s offered %v: %s %v", r.Who, o, o.Wire.Hostname, notable(o)))
		}
		return lines
	case e.Rescind != nil && l.Offer(e.Rescind.OfferID.Value) != nil:
		return say("%v rescinded", l.Offer(e.Rescind.OfferID.Value))
	case e.Update != nil && e.Update.Status.Reason != nil:
		status := e.Update.Status
		return say("%s %v (%s)",
			status.TaskID.Value, status.GetState(), words(strings.TrimPrefix(status.Reason.String(), "REASON_")))
	case e.Update != nil:
		return say("%s %v", e.Update.Status.TaskID.Value, e.Update.Status.GetState())
	case e.UpdateOperationStatus != nil:
		return say("%s %v",
			e.UpdateOperationStatus.Status.GetOperationID().GetValue(), e.UpdateOperationStatus.Status.State)
	case e.Error != nil:
		return say("%s got ERROR: %.80s", r.Who, e.Error.Message)
	case e.Failure != nil && e.Failure.ExecutorID != nil:
		return say("%s got FAILURE for %s", r.Who, e.Failure.ExecutorID.Value)
	case e.Failure != nil:
		return say("%s got FAILURE for the agent", r.Who)
	case e.InverseOffers != nil:
		return say("%s got %d inverse offers", r.Who, len(e.InverseOffers.InverseOffers))
	}
	return nil
}

// notable leaves out plain disk and ports, unless there is nothing else.
func notable(o *model.Offer) resources.Set {
	set := o.Resources.Where(func(k resources.Kind) bool {
		return k.Reservations != "" || k.Name != "disk" && k.Name != "ports"
	})
	if len(set) > 0 {
		return set
	}
	return o.Resources
}

func words(constant string) string { return strings.ToLower(strings.ReplaceAll(constant, "_", " ")) }
