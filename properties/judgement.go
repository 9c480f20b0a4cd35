package properties

import (
	"math"
	"slices"
)

// A Judgement is what one history shows.
type Judgement struct {
	// Exercised counts, by property id, how often each was put to the test.
	Exercised map[string]int
	// Violations are in the order of their records. Those of one property and kind differ in their facts.
	Violations []Violation
	// Derailed is set if a violation or a crash left some of the rest of the history unjudged.
	Derailed bool
	// Derailer is the first such violation. No step that begins after its record is judged in full.
	Derailer Violation
	// Inconclusive says why the history shows less than its case set out to. It is "" if it is whole, or derailed.
	Inconclusive string
}

// Judged reports whether the step that begins at a record was judged.
func (j Judgement) Judged(step int) bool { return !j.Derailed || step <= j.Derailer.At }

// Judgement is what the records so far show.
//
// One fault in a cluster makes later things look wrong. So a violation that is not benign taints its agents, or
// else its frameworks, and later violations there are left out. All else is still judged, but no longer counted.
func (j *Judge) Judgement() Judgement {
	if j.Void {
		return Judgement{Inconclusive: j.Problem}
	}
	exercised := make([][]int, len(j.properties))
	var found []finding
	for i := range j.properties {
		var violations []Violation
		exercised[i], violations = j.findings(i)
		for _, v := range violations {
			v.Property = j.properties[i].ID
			found = append(found, finding{v, &j.properties[i]})
		}
	}
	end := j.trustedRecords()
	trusted := func(at int) bool { return at < end || j.History[at].Exit != nil }
	found = slices.DeleteFunc(found, func(f finding) bool { return !trusted(f.At) || j.symptomOfCrash(f) })
	result := Judgement{Exercised: map[string]int{}, Derailed: true}
	var tainting []finding
	result.Violations, tainting = j.untainted(found)
	switch {
	case len(tainting) > 0:
		result.Derailer, end = tainting[0].Violation, tainting[0].At
	case len(j.Crashes) == 0:
		result.Derailed, result.Inconclusive = false, j.doubt()
	case len(result.Violations) > 0:
		result.Derailer = result.Violations[len(result.Violations)-1]
	}
	for i, p := range j.properties {
		for _, at := range exercised[i] {
			if trusted(at) || at == end && p.ID == result.Derailer.Property {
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
