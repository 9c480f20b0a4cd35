package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
)

// drawFields draws some fields at random, and for each a change or a removal. A field is one of a whole family of
// kinds, such as every UPDATE. It leaves out what the list has as a clock, prose or a fresh id for any of them,
// and the removal of what protobuf requires, which cannot be encoded.
func drawFields(instances []instance, list excuses, count int, seed uint64) (drawn []tamper) {
	eligible := map[tamper]bool{}
	for _, i := range instances {
		if i.action == change || i.action == remove && !i.target.Required {
			t := tamper{familyOf(i.kind), i.field, i.action}
			soFar, met := eligible[t]
			eligible[t] = (soFar || !met) && !list.find(instance{tamper: i.tamper}).free()
		}
	}
	byField := map[string][]tamper{}
	for _, t := range slices.SortedFunc(maps.Keys(eligible), tamper.compare) {
		if field := t.kind + " " + t.field; eligible[t] {
			byField[field] = append(byField[field], t)
		}
	}
	random, names := rand.New(rand.NewPCG(seed, 0)), slices.Sorted(maps.Keys(byField))
	for _, n := range random.Perm(len(names))[:min(count, len(names))] {
		actions := byField[names[n]]
		drawn = append(drawn, actions[random.IntN(len(actions))])
	}
	return drawn
}

// A trial is a search with generated cases, behind a proxy that makes one tamper.
type trial struct {
	tamper
	corrupted int             // messages
	failure   *report.Failure // the first that no known defect excuses
	problem   string          // why the run broke down
	cases     int
	took      time.Duration
}

// The outcomes of a trial.
const (
	caught         = "caught"
	notNoticed     = "not noticed"
	neverCorrupted = "never corrupted"
	brokeDown      = "inconclusive"
	falseAlarm     = "false alarm"
)

func (t trial) outcome() string {
	switch {
	case t.failure != nil && t.corrupted == 0:
		return falseAlarm
	case t.failure != nil:
		return caught
	case t.problem != "":
		return brokeDown
	case t.corrupted == 0:
		return neverCorrupted
	}
	return notNoticed
}

// asItShould reports whether a tamper was caught, or the control passed.
func (t trial) asItShould() bool {
	if t.tamper == (tamper{}) {
		return t.outcome() == neverCorrupted
	}
	return t.outcome() == caught
}

// overtaking is more than the cases that are in play at once, and so may end out of their order.
const overtaking = 16

// runLive tries each tamper on a target, and last the proxy alone, on the cases that caught them.
func (o options) runLive(ctx context.Context, tampers []tamper, w io.Writer) (problems []string, err error) {
	target, err := cluster.Open(ctx, o.live, cluster.Options{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	if o.out == "" {
		if o.out, err = os.MkdirTemp("", "tampers-"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(o.out)
	}
	fmt.Fprintf(w, "%d fields on %s, one at a time, each for up to %d generated cases of seed %d.\n\n",
		len(tampers), o.live, o.cases, o.seed)
	writeTrialHeading(w)
	catches, needed := 0, 1
	for n, t := range append(slices.Clip(tampers), tamper{}) {
		if n == len(tampers) {
			o.cases = min(o.cases, needed+overtaking)
		}
		result := o.try(ctx, target, t, filepath.Join(o.out, fmt.Sprint(n+1)))
		if ctx.Err() != nil {
			return append(problems, "it was interrupted"), nil
		}
		writeTrial(w, result)
		if result.outcome() == caught {
			catches, needed = catches+1, max(needed, result.cases)
		}
		if !result.asItShould() {
			problems = append(problems, result.shortcoming())
		}
	}
	fmt.Fprintf(w, "\nCaught %d of %d.\n", catches, len(tampers))
	return problems, nil
}

func (o options) try(ctx context.Context, target cluster.Target, t tamper, out string) trial {
	began, p := time.Now(), newProxy(target, t, o.seed)
	lab := runner.NewLab(p, runner.LabOptions{Busy: 1})
	plan := runner.Plan{
		Seed: o.seed, Cases: o.cases, Known: runner.KnownFor(known.Apache(), target.Info()),
		FailFast: true, NoShrink: true, Out: out,
	}
	result := trial{tamper: t}
	err := lab.Prepare(ctx)
	if err == nil {
		plan.Source = plan.Generated(lab) // in their own order, and not the slow ones first
		result.read(runner.Run(ctx, lab, plan))
	}
	result.corrupted, result.took = p.count(), time.Since(began)
	if err = errors.Join(err, lab.Close()); err != nil {
		result.problem = cmp.Or(result.problem, err.Error())
	}
	return result
}

func (t *trial) read(run *report.Report) {
	t.cases, t.problem = run.Cases, run.Problem
	news := slices.DeleteFunc(run.Failures, func(f report.Failure) bool { return f.Known != "" })
	if len(news) > 0 {
		first := slices.MinFunc(news, func(a, b report.Failure) int { return a.FoundAfter - b.FoundAfter })
		t.failure, t.cases = &first, first.FoundAfter
	}
}

func (t trial) name() string {
	if t.tamper == (tamper{}) {
		return "control: the proxy, with no tamper"
	}
	return t.String()
}

func (t trial) shortcoming() string {
	why := t.problem
	if t.failure != nil {
		why = t.failure.Detail
	}
	return strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", t.name(), t.outcome(), report.Printable(why)), ": ")
}

// Rows are written as they come, so their columns are fixed, and the longest is last.
const trialRow = "%-15v  %-36v  %5v  %7v  %9v  %v\n"

func writeTrialHeading(w io.Writer) {
	fmt.Fprintf(w, trialRow, "outcome", "property", "cases", "seconds", "corrupted", "field")
}

func writeTrial(w io.Writer, t trial) {
	outcome, property := t.outcome(), "-"
	if t.failure != nil {
		property = t.failure.Property
	} else if t.asItShould() {
		outcome = "passed"
	}
	fmt.Fprintf(w, trialRow, outcome, property, t.cases, fmt.Sprintf("%.1f", t.took.Seconds()), t.corrupted, t.name())
}
