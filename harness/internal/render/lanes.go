package render

import (
	"fmt"
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

const (
	rowHeight = 19
	mostRows  = 12 // of bars in a lane
	mostLanes = 24
)

// A lane is one party: a row of marks for its messages, and bars below.
type lane struct {
	Name, Kind string
	Y, Height  float64
	Bars       []shape
	Marks      []shape
	Hidden     int // bars that there was no row for

	rowEnds []float64
}

// lane finds or adds a lane. Past the limit it returns one that is not drawn.
func (t *timeline) lane(kind, name string) *lane {
	if i := slices.IndexFunc(t.Lanes, func(l *lane) bool { return l.Kind == kind && l.Name == name }); i >= 0 {
		return t.Lanes[i]
	}
	l := &lane{Name: name, Kind: kind}
	if len(t.Lanes) < mostLanes {
		t.Lanes = append(t.Lanes, l)
	}
	return l
}

func (t *timeline) drawLanes() {
	t.lane("operator", "operator")
	for _, agent := range t.Start.Agents[:min(len(t.Start.Agents), mostAgents)] {
		t.lane("agent", agent.Name)
	}
	for _, o := range t.Offers {
		t.drawOffer(o)
	}
	for _, task := range t.Tasks {
		t.drawTask(task)
	}
	for at := t.first; at <= t.last; at++ {
		t.drawRecord(at, &t.History[at])
	}
	order := []string{"framework", "operator", "master", "agent"}
	slices.SortStableFunc(t.Lanes, func(a, b *lane) int {
		return slices.Index(order, a.Kind) - slices.Index(order, b.Kind)
	})
	t.Height = axisHeight
	for _, l := range t.Lanes {
		l.Y, l.Height = t.Height, float64(max(len(l.rowEnds)*rowHeight+26, 32))
		l.Name = fit(l.Name, plotLeft)
		t.Height += l.Height
	}
}

func (t *timeline) drawOffer(o *model.Offer) {
	fate, end := "held", t.last+1
	if o.Ended != "" {
		fate, end = t.fate(o), o.EndedAt
	}
	if end < t.first {
		return
	}
	text := fmt.Sprintf("%v %s %s", o, o.Wire.Hostname, fate)
	t.addBar(t.lane("framework", o.Framework.Name), o.At, end, shape{
		Class: fate, Label: text, Title: fmt.Sprintf("%s: %v", text, o.Resources),
	})
}

func (t *timeline) fate(o *model.Offer) string {
	switch call := t.History[o.EndedAt].Call; {
	case o.Ended == model.Withdrawn:
		return "rescinded"
	case o.Ended != model.Used:
		return "lapsed"
	case call.GetDecline() != nil:
		return "declined"
	}
	return "used"
}

func (t *timeline) drawTask(task *model.Task) {
	end := t.last + 1
	if task.Final != nil {
		end = task.Final.At
	}
	if task.Agent != nil && task.Flaw == "" && end >= t.first {
		text := fmt.Sprintf("%v of %v %v", task, task.Framework.Name, task.State())
		t.addBar(t.lane("agent", task.Agent.Name), task.At, end, shape{
			Class: "task", Label: text, Title: fmt.Sprintf("%s: %v", text, task.Resources),
		})
	}
}

// addBar puts a bar in the first row that has room.
func (t *timeline) addBar(l *lane, from, to int, bar shape) {
	bar.X, bar.Link = t.x(from), t.link(from)
	bar.Width = round(max(t.x(to)-bar.X, 3))
	bar.Label = fit(bar.Label, bar.Width)
	if from == t.violation || to == t.violation {
		bar.Class += " culprit"
	}
	row := slices.IndexFunc(l.rowEnds, func(end float64) bool { return end < bar.X })
	if row < 0 && len(l.rowEnds) == mostRows {
		l.Hidden++
		return
	} else if row < 0 {
		row, l.rowEnds = len(l.rowEnds), append(l.rowEnds, 0)
	}
	bar.Y, l.rowEnds[row] = float64(22+row*rowHeight), bar.X+bar.Width
	l.Bars = append(l.Bars, bar)
}

func (t *timeline) drawRecord(at int, r *history.Record) {
	mark := shape{X: t.x(at), Class: "event", Title: describe(r), Link: t.link(at)}
	switch {
	case r.Fault != nil:
		mark.Class, mark.Label = "fault", clip(string(r.Fault.Kind), 16)
	case r.Exit != nil:
		mark.Class, mark.Label = "fault", "exit"
	case r.Exchange != nil && !r.Exchange.OK():
		mark.Class = "refused"
	case r.Exchange != nil:
		mark.Class = "call"
	case r.Start != nil || r.Step != nil || r.Settle != nil || r.End != nil:
		return
	}
	l := t.laneOf(r)
	l.Marks = append(l.Marks, mark)
}

func (t *timeline) laneOf(r *history.Record) *lane {
	switch {
	case r.OperatorCall != nil || r.OperatorEvent != nil || r.Who == "" || r.Who == "operator":
		return t.lane("operator", "operator")
	case slices.ContainsFunc(t.Start.Agents, func(a history.Agent) bool { return a.Name == r.Who }):
		return t.lane("agent", r.Who)
	case r.Executor == "" && (r.Fault != nil || r.Exit != nil):
		return t.lane("master", r.Who)
	}
	return t.lane("framework", r.Who)
}
