package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

const (
	chartHeight = 20
	mostAgents  = 8
)

var charted = []string{"cpus", "mem", "disk"}

// A chart is one resource of one agent over time, as stacked areas.
type chart struct {
	Agent, Resource        string
	Title                  string
	Y                      float64
	Used, Offered, Missing string // SVG paths

	daemon  *model.Daemon
	samples []sample // one for each record shown
}

// A sample is in thousandths.
type sample struct{ total, used, offered, missing int64 }

// follow runs a model over a history, and charts the agents after each record that is shown.
func (t *timeline) follow(h history.History) {
	t.Model = model.New()
	t.Apply(h[0])
	daemons := t.Daemons()
	for _, d := range daemons[:min(len(daemons), mostAgents)] {
		for _, name := range charted {
			t.Charts = append(t.Charts, chart{daemon: d, Resource: name})
		}
	}
	for at := range h {
		if at > 0 {
			t.Apply(h[at])
		}
		for i := 0; at >= t.first && i < len(t.Charts); i++ {
			t.Charts[i].measure()
		}
	}
	t.markMissing()
	for i := range t.Charts {
		t.draw(&t.Charts[i])
	}
}

func (c *chart) measure() {
	agent := c.daemon.Agent
	used, offered := agent.Usage()
	unshared := func(k resources.Kind) bool { return !k.Shared }
	used, offered = used.Where(unshared), offered.Where(unshared)
	c.samples = append(c.samples, sample{
		total: agent.Total.Quantity(c.Resource), used: used.Quantity(c.Resource), offered: offered.Quantity(c.Resource),
	})
}

// markMissing charts what was owed and never offered, from the step whose wait expired.
func (t *timeline) markMissing() {
	expired := t.Expired()
	if expired == nil || expired.Shortfall == nil {
		return
	}
	from := max(t.StepAt(expired.At).At+1-t.first, 0)
	for _, c := range t.Charts {
		for i := from; i < len(c.samples) && c.daemon == expired.Shortfall.Agent.Daemon; i++ {
			s := &c.samples[i]
			s.missing = max(min(expired.Shortfall.Resources.Quantity(c.Resource), s.total-s.used-s.offered), 0)
		}
	}
}

func (t *timeline) draw(c *chart) {
	const gap, agentGap = 3, 8
	if c.Resource == charted[0] {
		c.Agent, t.Depth = fit(c.daemon.Name, plotLeft-30), t.Depth+agentGap
	}
	c.Y, t.Depth = t.Depth, t.Depth+chartHeight+gap
	s := c.samples[t.violation-t.first]
	c.Title = fmt.Sprintf("%s %s at the violation: %g used, %g offered and %g missing, of %g",
		c.daemon.Name, c.Resource, whole(s.used), whole(s.offered), whole(s.missing), whole(s.total))
	c.Used = t.area(c.samples, func(s sample) int64 { return s.used })
	c.Offered = t.area(c.samples, func(s sample) int64 { return s.used + s.offered })
	if slices.ContainsFunc(c.samples, func(s sample) bool { return s.missing > 0 }) {
		c.Missing = t.area(c.samples, func(s sample) int64 {
			return min(s.missing, 1) * (s.used + s.offered + s.missing)
		})
	}
}

func whole(milli int64) float64 { return float64(milli) / 1000 }

// area outlines a share of the total, from the foot of the chart.
func (t *timeline) area(samples []sample, amount func(sample) int64) string {
	var path strings.Builder
	fmt.Fprintf(&path, "M%d %d", plotLeft, chartHeight)
	level := float64(chartHeight)
	for i, s := range samples {
		share := min(float64(amount(s))/float64(max(s.total, 1)), 1)
		if y := round(chartHeight * (1 - share)); y != level {
			x := t.x(t.first + i)
			if i == 0 {
				x = plotLeft
			}
			fmt.Fprintf(&path, "H%gV%g", x, y)
			level = y
		}
	}
	fmt.Fprintf(&path, "H%dV%dZ", plotRight, chartHeight)
	return path.String()
}
