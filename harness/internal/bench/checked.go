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

// playChecked times whole plays on one warm cluster: recording, the audit, the reset and judging.
func playChecked(c cases.Case) func(context.Context, cluster.Target, time.Duration) (int, time.Duration, error) {
	return func(ctx context.Context, target cluster.Target, length time.Duration) (steps int, took time.Duration, err error) {
		lab := runner.NewLab(target, runner.LabOptions{Parallel: 1})
		defer func() { err = errors.Join(err, lab.Close()) }()
		warming := c
		warming.Steps = c.Steps[:1]
		if _, err := lab.Play(ctx, warming, runner.PlayOptions{}); err != nil {
			return 0, 0, err
		}
		began := time.Now()
		for time.Since(began) < length {
			o, err := lab.Play(ctx, c, runner.PlayOptions{})
			if err != nil || o.Inconclusive != "" || len(o.Violations) > 0 {
				return 0, 0, errors.Join(err, fmt.Errorf("the case did not pass: %s%v", o.Inconclusive, o.Violations))
			}
			steps += o.Steps
		}
		return steps, time.Since(began), nil
	}
}

// playMix times a run of generated cases with the default settings, the start of its clusters included.
func playMix(ctx context.Context, target cluster.Target, length time.Duration) (steps int, took time.Duration, err error) {
	out, err := os.MkdirTemp("", "mesoscheck-bench-")
	if err != nil {
		return 0, 0, err
	}
	lab := runner.NewLab(target, runner.LabOptions{})
	defer func() { err = errors.Join(err, lab.Close(), os.RemoveAll(out)) }()
	began := time.Now()
	r := runner.Run(ctx, lab, runner.Plan{Seed: uint64(began.Unix()), Duration: 4 * length, Known: runner.KnownFor(known.Apache(), target.Info()), Out: out})
	if r.ExitCode() != report.ExitOK {
		return 0, 0, fmt.Errorf("the run with seed %d did not pass: %s %s", r.Seed, r.Tally(), r.Problem)
	}
	return r.Steps, time.Since(began), nil
}
