package render

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The geometry of a drawing, in its own units.
const (
	plotLeft   = 120
	plotRight  = 1090
	axisHeight = 26
	charWidth  = 6.4
)

// A timeline shows at most this much of what led up to a violation.
const (
	mostSteps   = 12
	mostRecords = 240
)

// A timeline draws a stretch of a history. Records are spaced by their order and not
// by their time, or else one long wait would squeeze all the rest together.
type timeline struct {
	*model.Model
	first, last int // the records that are shown
	violation   int
	exhibit     int
	edges       []float64 // where each record begins, and where the last one ends

	Cut      bool // earlier records are left out
	Columns  []column
	Lanes    []*lane
	Height   float64
	Culprit  shape
	Charts   []chart
	Depth    float64 // the height of the charts
	Messages []message
}

// A column is the records of one step.
type column struct {
	shape
	Shaded bool
}

// A shape is a bar or a mark, with the words for it.
type shape struct {
	X, Y, Width float64
	Class       string
	Label       string // drawn on it
	Title       string // shown on hovering
	Link        string // the id of its raw message
}

func loadTimeline(e Exhibit, number int) (*timeline, error) {
	h, err := history.Load(filepath.Join(e.Folder, e.History))
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read", e.History)
	}
	if e.At < 0 || e.At >= len(h) {
		return nil, errors.New("the history does not have the record of the violation")
	}
	t := &timeline{violation: e.At, exhibit: number}
	t.choose(h)
	t.follow(h[:t.last+1])
	t.drawLanes()
	t.Culprit = shape{X: t.x(e.At), Title: e.Detail, Link: t.link(e.At)}
	t.listMessages()
	return t, nil
}

// choose picks the records to show, and gives each its place.
func (t *timeline) choose(h history.History) {
	const mostAfter = 20
	for t.last = t.violation; t.last+1 < min(len(h), t.violation+mostAfter) && h[t.last+1].Step == nil; {
		t.last++
	}
	starts := []int{t.last + 1}
	for t.first = t.last; t.first > 0; t.first-- {
		if step := h[t.first].Step; step != nil && !step.Skipped {
			starts = append([]int{t.first}, starts...)
		}
		if t.Cut = t.first > 1 && (len(starts) > mostSteps || t.last-t.first+1 >= mostRecords); t.Cut || t.first == 1 {
			break
		}
	}
	if t.first = min(t.first, t.violation); starts[0] != t.first {
		starts = append([]int{t.first}, starts...)
	}
	t.place(h, starts)
}

// place spreads the records over one column for each step. A step of few records still gets room for labels.
func (t *timeline) place(h history.History, starts []int) {
	const padding = 10
	unit := float64(plotRight-plotLeft) / float64(t.last+1-t.first+padding*(len(starts)-1))
	x := float64(plotLeft)
	for i, start := range starts[:len(starts)-1] {
		records := starts[i+1] - start
		c := column{shape{X: round(x), Width: round(unit * float64(records+padding)), Link: t.link(start)}, i%2 == 0}
		if step := h[start].Step; step != nil {
			c.Title = stepName(step.Number) + ": " + step.Text
			c.Label = fit(c.Title, c.Width)
		}
		for n := range records {
			t.edges = append(t.edges, x+c.Width*float64(n)/float64(records))
		}
		t.Columns, x = append(t.Columns, c), x+c.Width
	}
	t.edges = append(t.edges, plotRight)
}

func stepName(number int) string {
	if number == 0 {
		return "audit"
	}
	return strconv.Itoa(number)
}

// x is the middle of a record. Records out of view are at the edges.
func (t *timeline) x(at int) float64 {
	switch {
	case at < t.first:
		return plotLeft
	case at > t.last:
		return plotRight
	}
	return round((t.edges[at-t.first] + t.edges[at-t.first+1]) / 2)
}

func (t *timeline) link(at int) string {
	return fmt.Sprintf("failure-%d-record-%d", t.exhibit, max(at, t.first))
}

// round keeps one decimal. It adds nothing to a product, which some processors would fuse:
// a page must be the same on all.
func round(x float64) float64 { return math.Round(x*10) / 10 }

// fit cuts a label to a width.
func fit(text string, width float64) string {
	if room := int((width-8)/charWidth) - 1; room >= 2 {
		return clip(strings.TrimSpace(text), room)
	}
	return ""
}
