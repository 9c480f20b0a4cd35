// Command bench measures mesoscheck beside conventional harnesses, on one target and in one run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"text/tabwriter"
	"time"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

func main() {
	spec := flag.String("target", "sim", "docker:IMAGE, local:PREFIX or sim")
	each := flag.Duration("each", 10*time.Second, "how long to run each contender; a case that has begun is finished")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := bench(ctx, *spec, *each)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// A contender plays cases for a while, and returns how many steps it took.
type contender struct {
	name string
	play func(context.Context, cluster.Target, time.Duration) (steps int, took time.Duration, err error)
}

func bench(ctx context.Context, spec string, each time.Duration) (err error) {
	target, err := cluster.Open(ctx, spec, cluster.Options{Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, (&report.Report{Target: target.Info()}).Subject()+"\tsteps\tsteps a second\ttimes (a)\ttimes (b)\ttimes (c)")
	var rates []float64
	for _, c := range []contender{
		{"(a) fresh cluster, default interval", conventional.play},
		{"(b) warm, 10 ms interval, 50 ms sleeps", tuned.play},
		{"(c) floor: the calls and the full barrier", floor.play},
		{"(d) mesoscheck, one cluster", playChecked(declines(agents, 1, caseLength))},
		{"mesoscheck, default mix", playMix},
		{"mesoscheck, 30 agents, 20 frameworks", playChecked(declines(30, 20, 1000))},
	} {
		steps, took, err := c.play(ctx, target, each)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		rate := float64(steps) / took.Seconds()
		rates = append(rates, rate)
		fmt.Fprintf(table, "%s\t%d\t%.2f", c.name, steps, rate)
		for _, base := range rates[:min(len(rates), 3)] {
			fmt.Fprintf(table, "\t%.2f", rate/base)
		}
		fmt.Fprintln(table)
	}
	if target.Info().Simulator {
		fmt.Fprintln(table, report.SimulatorNotice)
	}
	return table.Flush()
}
