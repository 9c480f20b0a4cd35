package properties

import (
	"math"
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/history"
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

// A Judge follows one history, live or saved, with some properties.
type Judge struct {
	*model.Model
	properties []Property
}

// A Wait is an effect that a property awaits.
type Wait = model.Debt

// NewJudge returns a judge that has seen nothing.
func NewJudge(properties []Property) *Judge { return &Judge{model.New(), properties} }

// Replay returns a judge that has followed a whole history.
func Replay(h history.History, properties []Property) *Judge { return &Judge{model.Of(h), properties} }

// MissingOffer returns the shortfall on which a wait expired while nothing else was overdue, or nil.
func (j *Judge) MissingOffer() *model.Shortfall {
	if s := j.Expired(); s != nil {
		return s.Shortfall
	}
	return nil
}

// Judgement is what the history shows. Ask for it once, after the last record.
//
// One fault in a cluster makes many later things look wrong, so judging stops
// at the first violation that is not benign. Pass the whole [Catalogue] even
// to learn of one property: the others tell it where to stop.
func (j *Judge) Judgement() Judgement { return judge(j.Model, j.properties) }

func judge(l *model.Model, properties []Property) Judgement {
	if l.Void {
		return Judgement{Inconclusive: l.Problem}
	}
	trusted := trustedRecords(l)
	checkers := make([]Checker, len(properties))
	var found []Violation
	end, derailer := trusted, Violation{At: -1}
	for i, p := range properties {
		c := &checkers[i]
		c.Model = l
		if p.DisabledBy(l.Start.Disabled) == "" {
			p.Check(c)
		}
		for _, v := range c.violations {
			v.Property = p.ID
			switch {
			case p.Benign:
				found = append(found, v)
			case v.At < end && !agentCrashed(l):
				end, derailer = v.At, v
			}
		}
	}
	j := Judgement{Exercised: map[string]int{}, Derailed: derailer.At >= 0 || len(l.Crashes) > 0}
	found = slices.DeleteFunc(found, func(v Violation) bool { return v.At >= end && l.History[v.At].Exit == nil })
	if derailer.At >= 0 {
		found = append(found, derailer)
	}
	j.keep(found)
	if derailer.At >= 0 {
		j.Derailer = derailer
	} else if j.Derailed && len(j.Violations) > 0 {
		j.Derailer = j.Violations[len(j.Violations)-1] // the crash
	}
	for i, p := range properties {
		for _, at := range checkers[i].exercised {
			if at < end || l.History[at].Exit != nil || at == end && p.ID == derailer.Property {
				j.Exercised[p.ID]++
			}
		}
	}
	if !j.Derailed {
		j.Inconclusive = doubt(l)
	}
	return j
}

// trustedRecords is how many records can be judged. What precedes a crash or
// a breakdown in the same step may be a symptom of it.
func trustedRecords(l *model.Model) int {
	trusted := math.MaxInt
	if l.Problem != "" {
		trusted = l.StepAt(l.ProblemAt).At
	}
	if h := l.Hangup; h != nil && h.Unprovoked {
		trusted++ // the step's own record bears the violation
	}
	if len(l.Crashes) > 0 {
		trusted = min(trusted, l.StepAt(l.Crashes[0].At).At)
	}
	if s := l.Expired(); s != nil {
		trusted = min(trusted, s.At+1)
	}
	return trusted
}

// agentCrashed reports whether an agent crashed. Its symptoms can show several steps before its exit is noticed.
func agentCrashed(l *model.Model) bool {
	return slices.ContainsFunc(l.Crashes, func(c model.Crash) bool {
		return slices.ContainsFunc(l.Agents, func(a *model.Agent) bool { return a.Name == c.Daemon })
	})
}

// Judged reports whether the step that begins at a record was judged.
func (j Judgement) Judged(step int) bool { return !j.Derailed || step <= j.Derailer.At }

func (j *Judgement) keep(found []Violation) {
	slices.SortStableFunc(found, func(a, b Violation) int { return a.At - b.At })
	seen := map[[2]string]bool{}
	for _, v := range found {
		if key := [2]string{v.Property, v.Kind}; !seen[key] {
			seen[key], j.Violations = true, append(j.Violations, v)
		}
	}
}

func doubt(l *model.Model) string {
	switch {
	case l.Problem != "":
		return l.Problem
	case !l.Ended:
		return "the history has no end record"
	case l.Expired() != nil:
		return "a wait expired on something that no property covers"
	}
	return ""
}
