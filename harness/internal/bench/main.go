// Command bench measures mesoscheck beside conventional harnesses, on one target and in one run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// A bench is one run of the benchmark.
type bench struct {
	spec   string
	target cluster.Target
	each   time.Duration
}

// A part writes one table.
type part struct {
	name  string
	write func(bench, context.Context, io.Writer) error
}

var parts = []part{{"start", bench.starts}, {"rates", bench.rates}, {"scale", bench.scale}}

func main() {
	var b bench
	flag.StringVar(&b.spec, "target", "sim", "docker:IMAGE, local:PREFIX or sim")
	flag.DurationVar(&b.each, "each", 10*time.Second,
		"how long to run each contender; a case that has begun is finished")
	only := flag.String("only", "", "the one table to make: start, rates or scale")
	flag.Parse()
	chosen := slices.DeleteFunc(parts, func(p part) bool { return *only != "" && !strings.EqualFold(*only, p.name) })
	if len(chosen) == 0 {
		fmt.Fprintf(os.Stderr, "bench: -only must be start, rates or scale, and is %q\n", *only)
		os.Exit(report.ExitUsage)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := b.run(ctx, chosen)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b bench) run(ctx context.Context, parts []part) (err error) {
	if b.target, err = cluster.Open(ctx, b.spec, cluster.Options{Progress: os.Stderr}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.target.Close()) }()
	fmt.Println((&report.Report{Target: b.target.Info()}).Subject())
	if b.target.Info().Simulator {
		fmt.Println(report.SimulatorNotice)
	}
	for _, p := range parts {
		fmt.Println()
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		if err := errors.Join(p.write(b, ctx, table), table.Flush()); err != nil {
			return err
		}
	}
	return nil
}
