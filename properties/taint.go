package properties

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mesoscheck/mesoscheck/internal/order"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// mostOfAKind bounds how many violations of one property and kind a judgement lists.
const mostOfAKind = 16

// A finding is a violation with its property.
type finding struct {
	Violation
	of *Property
}

func (f finding) subjects(subjectType string) []Subject {
	return slices.Collect(where(f.Subjects, func(s Subject) bool { return s.Type == subjectType }))
}

// standsAlone reports whether the finding is about the fields of one message, and rests on no account of the model's.
func (f finding) standsAlone() bool { return f.of.Assumes == WholeMessages }

// taints reports whether a later finding may be a mere consequence of this one.
func (f finding) taints(later finding) bool {
	share := func(subjectType string) bool {
		has := func(s Subject) bool { return slices.Contains(later.Subjects, s) }
		return slices.ContainsFunc(f.subjects(subjectType), has)
	}
	aboutAnswers := later.of.Topic() == "operator" || later.of.Topic() == "http"
	switch {
	case later.standsAlone(), f.of.Followed && !f.Absence && aboutAnswers:
		return false
	case later.of.Assumes&Untainted != 0:
		return true
	case f.subjects("agent") != nil && later.subjects("agent") != nil:
		return share("agent")
	case later.of.Assumes&OnlyClient != 0: // it rests on what others hold
		return true
	}
	return share("framework") || f.subjects("agent") == nil && f.subjects("framework") == nil
}

// untainted returns the violations that no earlier one accounts for, and those of them that taint.
// Of several at one record, those that taint come first, in the order of their properties.
func (j *Judge) untainted(found []finding) (kept []Violation, tainting []finding) {
	slices.SortStableFunc(found, func(a, b finding) int {
		return cmp.Or(a.At-b.At, order.FalseFirst(a.of.Benign, b.of.Benign))
	})
	seen := map[[2]string][]string{}
	for _, f := range found {
		crash := j.History[f.At].Exit != nil
		if !crash && slices.ContainsFunc(tainting, func(earlier finding) bool { return earlier.taints(f) }) {
			continue
		}
		if !f.of.Benign || f.Absence { // no case goes on after an expired wait
			tainting = append(tainting, f)
		}
		kind, facts := [2]string{f.Property, f.Kind}, fmt.Sprint(f.Facts)
		if len(seen[kind]) < mostOfAKind && !slices.Contains(seen[kind], facts) {
			seen[kind], kept = append(seen[kind], facts), append(kept, f.Violation)
		}
	}
	return kept, tainting
}

// symptomOfCrash reports whether a finding may come of an agent that had already crashed.
// Its exit can be noticed several steps later, so all is in doubt that concerns it since it was last heard from.
func (j *Judge) symptomOfCrash(f finding) bool {
	return slices.ContainsFunc(j.Crashes, func(crash model.Crash) bool {
		a := crash.Agent
		if a == nil || f.standsAlone() || f.At <= a.AliveAt || j.History[f.At].Exit != nil {
			return false
		}
		agents := f.subjects("agent")
		concerns := func(s Subject) bool { return s.Name == a.Name }
		return slices.ContainsFunc(agents, concerns) || agents == nil && !f.of.Benign
	})
}
