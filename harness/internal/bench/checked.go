package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
)

// playWhole returns how many steps a case took. It fails unless the case passes with none skipped.
func playWhole(ctx context.Context, lab *runner.Lab, c cases.Case) (int, error) {
	o, err := lab.Play(ctx, c, runner.PlayOptions{})
	if err == nil && (o.Inconclusive != "" || len(o.Violations) > 0 || o.Skipped > 0) {
		err = fmt.Errorf("the case did not pass, or skipped steps (%d): %s%v", o.Skipped, o.Inconclusive, o.Violations)
	}
	return o.Steps, err
}

// playChecked times whole plays on one warm cluster: recording, the audit, the reset and judging.
func playChecked(c cases.Case) func(context.Context, cluster.Target, time.Duration) (lap, error) {
	return func(ctx context.Context, target cluster.Target, length time.Duration) (_ lap, err error) {
		lab := runner.NewLab(target, runner.LabOptions{Busy: 1})
		defer func() { err = errors.Join(err, lab.Close()) }()
		warming := c
		warming.Steps = c.Steps[:1]
		_, err = playWhole(ctx, lab, warming)
		steps, end := 0, startLap()
		for err == nil && (steps == 0 || end(steps).took < length) {
			var n int
			n, err = playWhole(ctx, lab, c)
			steps += n
		}
		return end(steps), err
	}
}

// playMix times a run of generated cases with the default settings, the start of its clusters included.
func playMix(ctx context.Context, target cluster.Target, length time.Duration) (_ lap, err error) {
	out, err := os.MkdirTemp("", "mesoscheck-bench-")
	if err != nil {
		return lap{}, err
	}
	lab := runner.NewLab(target, runner.LabOptions{})
	defer func() { err = errors.Join(err, lab.Close(), os.RemoveAll(out)) }()
	end := startLap()
	r := runner.Run(ctx, lab, runner.Plan{
		Seed: uint64(time.Now().Unix()), Duration: 6 * length,
		Known: runner.KnownFor(known.Apache(), target.Info()), Out: out,
	})
	if r.ExitCode() != report.ExitOK {
		return lap{}, fmt.Errorf("the run with seed %d did not pass: %s %s", r.Seed, r.Tally(), r.Problem)
	}
	return end(r.Steps), nil
}
