package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mesoscheck/mesoscheck/properties"
)

// A verdict is what the judge made of one instance.
type verdict struct {
	instance
	edit         string
	excuse       *excuse
	violations   []properties.Violation // that the tamper brought about
	advisory     bool                   // none of them would fail a run
	inconclusive string
	panicked     string
}

func (v verdict) noticed() bool { return len(v.violations) > 0 }

// gap reports whether the tamper went unnoticed although a client could know.
func (v verdict) gap() bool { return !v.noticed() && v.excuse == nil }

// measure judges instances side by side, and returns the verdicts in the same order.
func measure(instances []instance, list excuses) []verdict {
	verdicts := make([]verdict, len(instances))
	var judges errgroup.Group
	judges.SetLimit(runtime.GOMAXPROCS(0))
	for n, i := range instances {
		judges.Go(func() error {
			verdicts[n] = i.verdict()
			verdicts[n].excuse = list.find(i)
			return nil
		})
	}
	_ = judges.Wait() // a judge's panic is in its verdict
	return verdicts
}

func (i instance) verdict() (v verdict) {
	tampered, edit := i.apply()
	v = verdict{instance: i, edit: edit}
	defer func() {
		if cause := recover(); cause != nil {
			v.panicked = fmt.Sprintf("%v\n%s", cause, debug.Stack())
		}
	}()
	_, judgement := i.recording.judge(tampered)
	v.violations, v.inconclusive = i.recording.news(judgement.Violations), judgement.Inconclusive
	v.advisory = v.noticed() && !slices.ContainsFunc(i.recording.catalogue, func(p properties.Property) bool {
		broken := func(violation properties.Violation) bool { return violation.Property == p.ID }
		return p.Required() && slices.ContainsFunc(v.violations, broken)
	})
	return v
}

// target is the score, in percent, below which a whole run fails.
const target = 95

// A tally counts verdicts. Each is in one of its first four counts.
type tally struct {
	noticed int
	gaps    int
	listed  int // unnoticed, and of the class other
	free    int // of another class, noticed or not

	advisory int // among the noticed
	knowable int // among the listed
}

func tallyOf(verdicts []verdict) (t tally) {
	for _, v := range verdicts {
		switch {
		case v.excuse.free():
			t.free++
		case v.noticed():
			if t.noticed++; v.advisory {
				t.advisory++
			}
		case v.gap():
			t.gaps++
		default:
			if t.listed++; v.excuse.knowable {
				t.knowable++
			}
		}
	}
	return t
}

func (t tally) scored() int    { return t.noticed + t.gaps + t.listed }
func (t tally) score() float64 { return 100 * float64(t.noticed) / float64(max(t.scored(), 1)) }

// failures says why a run fails. Only a whole run can show that the score is low, or that an excuse is idle.
func failures(verdicts []verdict, list excuses, whole bool) (problems []string) {
	used, panics := map[*excuse]bool{}, 0
	for _, v := range verdicts {
		used[v.excuse] = used[v.excuse] || !v.noticed()
		if v.panicked == "" {
			continue
		}
		if panics++; panics == 1 {
			problems = append(problems, fmt.Sprintf("%v at %s panics: %s", v.tamper, v.place(), v.panicked))
		}
	}
	if panics > 1 {
		problems = append(problems, fmt.Sprintf("the judge panics on %d more tampers", panics-1))
	}
	t := tallyOf(verdicts)
	if t.gaps > 0 {
		problems = append(problems, fmt.Sprintf("%d tampers go unnoticed and are not in %s", t.gaps, listName))
	}
	if !whole {
		return problems
	}
	for _, e := range list {
		if !used[e] {
			problems = append(problems, fmt.Sprintf("%q in %s excuses nothing", e.glob, listName))
		}
	}
	if t.score() < target {
		problems = append(problems, fmt.Sprintf("the score is below %d%%", target))
	}
	return problems
}
