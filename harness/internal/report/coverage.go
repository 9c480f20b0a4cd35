package report

import (
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// Coverage counts what was seen, by kind (calls, events, states, reasons, faults, step pairs) and name.
type Coverage map[string]map[string]int

func (c Coverage) count(kind, name string, n int) {
	if c[kind] == nil {
		c[kind] = map[string]int{}
	}
	c[kind][name] += n
}

// Merge adds the counts of another run.
func (c Coverage) Merge(other Coverage) {
	for kind, counts := range other {
		for name, n := range counts {
			c.count(kind, name, n)
		}
	}
}

// Add counts what a history holds.
func (c Coverage) Add(h history.History) {
	previous := ""
	for i := range h {
		switch r := &h[i]; {
		case r.Step != nil && r.Step.Number > 0 && !r.Step.Skipped:
			if previous != "" {
				c.count("step pairs", previous+" "+r.Step.Label, 1)
			}
			previous = r.Step.Label
		case r.Call != nil && r.Exchange.Lost != "":
			c.count("faults", "lost-reply", 1)
		case r.Call != nil:
			c.count("scheduler calls", r.Call.Type.String(), 1)
		case r.OperatorCall != nil:
			c.count("operator calls", r.OperatorCall.Type.String(), 1)
		case r.Fault != nil:
			c.count("faults", string(r.Fault.Kind), 1)
		case r.Event != nil:
			c.count("events", r.Event.Type.String(), 1)
			if update := r.Event.Update; update != nil {
				c.count("task states", update.Status.GetState().String(), 1)
				if reason := update.Status.Reason; reason != nil {
					c.count("reasons", reason.String(), 1)
				}
			}
		}
	}
}
