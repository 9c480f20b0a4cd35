package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// tooManyHidden allows a tenth of a run's steps to go unjudged.
// In a short run, where one case weighs much, it allows a quarter, up to 100.
func tooManyHidden(hidden, all int) bool { return hidden > max(all/10, min(all/4, 100)) }

// tooManyRetried allows one play in twenty to break down, and two in any run.
func tooManyRetried(retried, all int) bool { return retried > max(all/20, 2) }

// A Departure is one way in which a pinned or hand-written case was not played as it is written.
type Departure struct {
	Case string `json:"case"`
	Step int    `json:"step,omitempty"` // 0 if it concerns the whole case
	Text string `json:"text"`
	// Allowed is set if the case allows for it, so that the run can still pass.
	Allowed bool `json:"allowed,omitempty"`
	BuiltIn bool `json:"built_in,omitempty"` // the case is one of the suite's own
}

func (d Departure) String() string {
	if d.Step == 0 {
		return d.Case + ": " + d.Text
	}
	return fmt.Sprintf("%s, step %d: %s", d.Case, d.Step, d.Text)
}

// Counts reports whether the departure keeps a run from passing.
func (d Departure) Counts() bool { return !d.Allowed }

// Hide counts steps that a violation left unjudged, or kept from being played.
func (r *Report) Hide(cause string, steps int) {
	if steps == 0 {
		return
	}
	if r.Hidden == nil {
		r.Hidden = map[string]int{}
	}
	r.Hidden[cause] += steps
}

// Doubt says why the run is inconclusive, or "".
func (r *Report) Doubt() string {
	switch i := slices.IndexFunc(r.Properties, Property.Unmet); {
	case r.Problem != "":
		return r.Problem
	case i >= 0:
		return fmt.Sprintf("%s had to be exercised, and is %s", r.Properties[i].ID, r.Properties[i].Status)
	case slices.ContainsFunc(r.Properties, r.Fails):
		return ""
	case r.Blindness() != "":
		return r.Blindness()
	case !slices.ContainsFunc(r.Properties, func(p Property) bool { return p.Exercised > 0 }):
		return "no property was exercised"
	}
	return ""
}

// Blindness says why the run saw too little of what it set out to for a pass, or "".
func (r *Report) Blindness() string {
	hidden, retried := sum(r.Hidden), sum(r.Retried)
	departures := slices.DeleteFunc(slices.Clone(r.Departures), func(d Departure) bool { return d.Allowed })
	switch {
	case tooManyHidden(hidden, hidden+r.Judged):
		return fmt.Sprintf("%d of %d steps went unjudged, since a case is judged only up to its first violation; "+
			"they were hidden by %s",
			hidden, hidden+r.Judged, commonest(r.Hidden))
	case tooManyRetried(retried, retried+r.Cases):
		return fmt.Sprintf("%d of %d plays broke down and were repeated: %s",
			retried, retried+r.Cases, commonest(r.Retried))
	case len(departures) > 1:
		return fmt.Sprintf("not played as written: %v; and %d more", departures[0], len(departures)-1)
	case len(departures) > 0:
		return fmt.Sprintf("not played as written: %v", departures[0])
	}
	return ""
}

func sum(counts map[string]int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

// ByCount lists names, those with the highest counts first.
func ByCount(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
}

// commonest lists the few names with the highest counts.
func commonest(counts map[string]int) string {
	const mostNamed = 3
	names := ByCount(counts)
	var parts []string
	for _, name := range names[:min(len(names), mostNamed)] {
		parts = append(parts, fmt.Sprintf("%s (%d)", name, counts[name]))
	}
	if more := len(names) - mostNamed; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, "; ")
}
