// Command record plays pinned cases on real Mesos, and saves their histories
// in fixtures/recorded. Its tests judge those histories, and hold the simulator to them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/fixtures/recorded"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
)

const (
	// maxPlays is how often a case is played before it is given up. Some defects show only in some plays.
	maxPlays = 10
	atOnce   = 4
)

func main() {
	options := cluster.Options{Progress: os.Stderr}
	flag.StringVar(&options.ZooKeeper, "zookeeper", "",
		"docker:IMAGE or local:PREFIX of ZooKeeper, for cases with three masters")
	build := flag.String("build", "", "a name for the target, if it is another build than Apache's "+recorded.Version)
	if flag.Parse(); flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr,
			"usage: go run ./harness/internal/record [-zookeeper SPEC] [-build NAME] TARGET [CASE...]")
		os.Exit(report.ExitUsage)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := recordAll(ctx, flag.Arg(0), *build, options, flag.Args()[1:])
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "record:", err)
		os.Exit(report.ExitFailed)
	}
}

// recordAll records the cases named, or every pinned one. One that cannot be recorded keeps its old history.
func recordAll(ctx context.Context, spec, build string, options cluster.Options, names []string) (err error) {
	chosen := cases.Pinned()
	if len(names) > 0 {
		if chosen, err = runner.LoadCases(names, nil); err != nil {
			return err
		}
	}
	if _, err := os.Stat(recorded.Folder); err != nil {
		return fmt.Errorf("run it at the root of the repository: %w", err)
	}
	target, err := cluster.Open(ctx, spec, options)
	if err != nil {
		return err
	}
	lab := runner.NewLab(target, runner.LabOptions{})
	defer func() { err = errors.Join(err, lab.Close(), target.Close()) }()
	if info := target.Info(); info.Simulator || build == "" && info.Version != recorded.Version {
		return fmt.Errorf("the histories are those of real Mesos %s, which %s is not", recorded.Version, spec)
	}
	problems := make([]error, len(chosen))
	var players errgroup.Group
	players.SetLimit(atOnce)
	for i, c := range chosen {
		players.Go(func() error { problems[i] = record(ctx, lab, build, c); return nil })
	}
	return errors.Join(players.Wait(), errors.Join(problems...))
}

func record(ctx context.Context, lab *runner.Lab, build string, c cases.Case) error {
	if !runner.Playable(c, lab.Lacks()) {
		return fmt.Errorf("%s needs a feature that the target lacks: one of %v", c.Name, lab.Lacks())
	}
	allowed := known.Apache().For(lab.Target.Info().Version)
	folder, expected := recorded.Folder, allowed
	if build != "" { // it may have fixed some defects of its version
		folder, expected = filepath.Join(recorded.OthersFolder, build), nil
	}
	for plays := 1; ; plays++ {
		o, err := lab.Play(ctx, c, runner.PlayOptions{Waits: true})
		if err != nil {
			return err
		}
		// A play that shows something new is no reason to try again: that would hide it.
		if err := unknownViolations(o.Judgement, allowed); err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		if err := incomplete(c, o.Judgement, expected); err != nil && plays < maxPlays {
			continue
		} else if err != nil {
			return fmt.Errorf("%s, in each of %d plays: %w", c.Name, plays, err)
		}
		h, err := scrub(o.Model.History)
		if err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		fmt.Printf("%s: %d records, from play %d\n", c.Name, len(h), plays)
		return errors.Join(os.MkdirAll(folder, 0o777), h.Save(filepath.Join(folder, c.Name+recorded.Suffix)))
	}
}
