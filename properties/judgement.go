package properties

import (
	"math"
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A Judgement is what one history shows.
type Judgement struct {
	// Exercised counts, by property id, how often each was put to the test.
	Exercised map[string]int
	// Violations are in the order of their records, with at most one of each property and kind.
	Violations []Violation
	// Derailed is set if a violation or a crash left the rest of the history unjudged.
	Derailed bool
	// Derailer is that violation. No step that begins after its record is judged.
	Derailer Violation
	// Inconclusive says why the history shows less than its case set out to. It is "" if it is whole, or derailed.
	Inconclusive string
}

// Judged reports whether the step that begins at a record was judged.
func (j Judgement) Judged(step int) bool { return !j.Derailed || step <= j.Derailer.At }

// Judgement is what the records so far show. One fault in a cluster makes many later things look wrong,
// so judging stops at the first violation that is not benign.
func (j *Judge) Judgement() Judgement {
	if j.Void {
		return Judgement{Inconclusive: j.Problem}
	}
	// An agent's crash can show its symptoms several steps before its exit is noticed.
	agentCrashed := slices.ContainsFunc(j.Crashes, func(c model.Crash) bool { return c.Agent != nil })
	exercised := make([][]int, len(j.properties))
	var found, derailer []Violation
	end := j.trustedRecords()
	for i, p := range j.properties {
		var violations []Violation
		exercised[i], violations = j.findings(i)
		for _, v := range violations {
			v.Property = p.ID
			switch {
			case p.Benign:
				found = append(found, v)
			case v.At < end && !agentCrashed:
				end, derailer = v.At, []Violation{v}
			}
		}
	}
	judged := func(at int) bool { return at < end || j.History[at].Exit != nil }
	found = slices.DeleteFunc(found, func(v Violation) bool { return !judged(v.At) })
	result := Judgement{Exercised: map[string]int{}, Violations: firstOfEachKind(append(found, derailer...))}
	result.Derailed = len(derailer) > 0 || len(j.Crashes) > 0
	if !result.Derailed {
		result.Inconclusive = j.doubt()
	} else if last := slices.Concat(result.Violations, derailer); len(last) > 0 {
		result.Derailer = last[len(last)-1] // or else the crash
	}
	for i, p := range j.properties {
		for _, at := range exercised[i] {
			if judged(at) || at == end && len(derailer) > 0 && p.ID == derailer[0].Property {
				result.Exercised[p.ID]++
			}
		}
	}
	return result
}

// trustedRecords is how many records can be judged. What precedes a crash or
// a breakdown in the same step may be a symptom of it.
func (j *Judge) trustedRecords() int {
	trusted := math.MaxInt
	if j.Problem != "" {
		trusted = j.StepAt(j.ProblemAt).At
	}
	if j.Hangup != nil && j.Hangup.Unprovoked {
		trusted++ // the step's own record bears the violation
	}
	if len(j.Crashes) > 0 {
		trusted = min(trusted, j.StepAt(j.Crashes[0].At).At)
	}
	if s := j.Expired(); s != nil {
		trusted = min(trusted, s.At+1)
	}
	return trusted
}

func firstOfEachKind(found []Violation) (kept []Violation) {
	slices.SortStableFunc(found, func(a, b Violation) int { return a.At - b.At })
	seen := map[[2]string]bool{}
	for _, v := range found {
		if key := [2]string{v.Property, v.Kind}; !seen[key] {
			seen[key], kept = true, append(kept, v)
		}
	}
	return kept
}

func (j *Judge) doubt() string {
	switch {
	case j.Problem != "":
		return j.Problem
	case !j.Ended:
		return "the history has no end record"
	case j.Expired() != nil:
		return "a wait expired on something that no property covers"
	}
	return ""
}
