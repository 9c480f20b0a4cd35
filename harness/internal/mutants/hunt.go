package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/simmesos"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
)

// maxSteps is the longest that a shrunk case may be.
const maxSteps = 8

// A hunt says how to search for faults.
type hunt struct {
	seed    uint64
	unaimed bool
	cases   int // a count and not a time, so that a slow machine misses no more than a fast one
	out     string
}

func (h hunt) String() string {
	if h.unaimed {
		return fmt.Sprint("unaimed generated cases, seed ", h.seed)
	}
	return fmt.Sprint("generated cases aimed at each fault's topic, seed ", h.seed)
}

// A result is how the hunt for one fault went.
type result struct {
	simmesos.Fault
	catch  *report.Failure // by the fault's own property; nil if there was none
	others []string        // the other properties that were violated on the way
	cases  int
	err    error
}

// conclusive hunts again if a hunt breaks down, as one may on an overloaded machine. A miss is final.
func (h hunt) conclusive(ctx context.Context, fault simmesos.Fault) result {
	const maxHunts = 3
	for hunts := 1; ; hunts++ {
		if r := h.one(ctx, fault); r.err == nil || hunts == maxHunts || ctx.Err() != nil {
			return r
		}
	}
}

// one searches until the fault's own property fails. Violations of others are noted, and do not end the search.
func (h hunt) one(ctx context.Context, fault simmesos.Fault) (r result) {
	r.Fault = fault
	out := filepath.Join(h.out, fault.Name)
	if h.out == "" {
		if out, r.err = os.MkdirTemp("", "mutant-"); r.err != nil {
			return r
		}
		defer os.RemoveAll(out)
	}
	target, err := cluster.Open(ctx, "sim:"+fault.Name, cluster.Options{})
	if r.err = err; err != nil {
		return r
	}
	lab := runner.NewLab(target, runner.LabOptions{Busy: 1})
	defer func() { r.err = errors.Join(r.err, lab.Close(), target.Close()) }()

	var mutex sync.Mutex
	violated := map[string]bool{}
	plan := h.plan(lab, fault)
	plan.Out, plan.Observe = out, func(o runner.Outcome) {
		mutex.Lock()
		defer mutex.Unlock()
		for _, v := range o.Violations {
			violated[v.Property] = true
		}
	}
	r.read(runner.Run(ctx, lab, plan))
	r.shrinkOn(ctx, lab, plan)
	delete(violated, fault.Property)
	r.others = slices.Sorted(maps.Keys(violated))
	return r
}

func (h hunt) plan(lab *runner.Lab, fault simmesos.Fault) runner.Plan {
	plan := runner.Plan{Seed: h.seed, Cases: h.cases, Strict: true, FailFast: true}
	if h.unaimed {
		plan.Source = plan.Generated(lab)
	}
	plan.Choice.Only = []string{fault.Property}
	return plan
}

// read takes the shortest failure of a run that a replay showed again.
func (r *result) read(run *report.Report) {
	r.cases = run.Cases
	confirmed := slices.DeleteFunc(run.Failures, func(f report.Failure) bool { return f.Reproduced == 0 })
	if len(confirmed) > 0 {
		r.catch = new(slices.MinFunc(confirmed, func(a, b report.Failure) int { return cmp.Compare(a.Steps, b.Steps) }))
	} else if run.Problem != "" {
		r.err = errors.New(run.Problem)
	}
}

// shrinkOn shrinks a case that is still too long for as long as that helps.
// On a busy machine the shrinker's time runs out early.
func (r *result) shrinkOn(ctx context.Context, lab *runner.Lab, plan runner.Plan) {
	for r.catch != nil && r.catch.Steps > maxSteps && r.err == nil {
		var saved []cases.Case
		if saved, r.err = cases.Load(filepath.Join(plan.Out, r.catch.Case)); r.err != nil {
			return
		}
		var again result
		plan.Source = slices.Values(slices.Repeat(saved, r.catch.Replays))
		if again.read(runner.Run(ctx, lab, plan)); again.catch == nil || again.catch.Steps >= r.catch.Steps {
			return
		}
		r.catch.Steps, r.catch.Case = again.catch.Steps, again.catch.Case
		r.catch.ShrinkSeconds += again.catch.ShrinkSeconds
	}
}

// shortcoming says why the result fails the suite. It is "" if it does not.
func (r result) shortcoming() string {
	switch {
	case r.err != nil:
		return fmt.Sprintf("%s: %s", r.Name, report.Printable(r.err.Error()))
	case r.catch == nil && len(r.others) > 0:
		return fmt.Sprintf("%s is caught only by %s, and not by %s", r.Name, strings.Join(r.others, ", "), r.Property)
	case r.catch == nil:
		return fmt.Sprintf("%s is missed by %s in %d cases", r.Name, r.Property, r.cases)
	case r.catch.Steps > maxSteps:
		return fmt.Sprintf("%s is shrunk only to %d steps, and not to %d or fewer", r.Name, r.catch.Steps, maxSteps)
	}
	return ""
}

func shortcomings(results []result) []string {
	var problems []string
	for _, r := range results {
		if problem := r.shortcoming(); problem != "" {
			problems = append(problems, problem)
		}
	}
	return problems
}
