// Command mutants measures the suite itself. It runs generated cases against each
// seeded fault of the simulator, and fails unless the property that the fault
// names catches it with a short case.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mesoscheck/mesoscheck/fixtures/simmesos"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var h hunt
	flags := flag.NewFlagSet("mutants", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Uint64Var(&h.seed, "seed", 1, "the seed of the generated cases")
	flags.BoolVar(&h.unaimed, "unaimed", false,
		"generate cases for all topics, not only for that of the fault's property")
	flags.IntVar(&h.cases, "cases", 1000, "how many cases to play before a fault counts as missed")
	flags.StringVar(&h.out, "out", "", "keep each fault's failures below this `DIR`")
	glob := flags.String("faults", "*", "hunt only the faults whose name or property matches this `GLOB`")
	parallel := flags.Int("parallel", 8*runtime.GOMAXPROCS(0), "how many faults to hunt at once")
	if flags.Parse(args) != nil {
		return report.ExitUsage
	}
	faults, err := choose(*glob)
	if err == nil && (flags.NArg() > 0 || *parallel < 1 || h.cases < 1) {
		err = errors.New("it takes only flags, and -parallel and -cases must be positive")
	}
	if err != nil {
		fmt.Fprintln(stderr, "mutants:", err)
		return report.ExitUsage
	}
	fmt.Fprintf(stdout, "Hunting %d seeded faults of the simulator (not Mesos) with %v.\n\n", len(faults), h)
	began := time.Now()
	results := h.all(ctx, faults, *parallel, stderr)
	if ctx.Err() != nil {
		fmt.Fprintln(stderr, "mutants: interrupted")
		return report.ExitInconclusive
	}
	writeTable(stdout, results, time.Since(began))
	problems := shortcomings(results)
	for _, problem := range problems {
		fmt.Fprintln(stdout, "FAIL ", problem)
	}
	if len(problems) > 0 {
		return report.ExitFailed
	}
	return report.ExitOK
}

func choose(glob string) ([]simmesos.Fault, error) {
	faults := slices.DeleteFunc(simmesos.Faults(), func(f simmesos.Fault) bool {
		byName, _ := path.Match(glob, f.Name)
		byProperty, _ := path.Match(glob, f.Property)
		return !byName && !byProperty
	})
	if len(faults) == 0 {
		return nil, fmt.Errorf("no fault matches %q; 'mesoscheck list --faults' names them", glob)
	}
	return faults, nil
}

// all hunts faults side by side, and returns the results in the same order.
func (h hunt) all(ctx context.Context, faults []simmesos.Fault, parallel int, progress io.Writer) []result {
	results := make([]result, len(faults))
	var hunters errgroup.Group
	hunters.SetLimit(parallel)
	// The last of the table wait longest, on pings and restarts, so they start first.
	for i, fault := range slices.Backward(faults) {
		hunters.Go(func() error {
			if results[i] = h.conclusive(ctx, fault); results[i].shortcoming() != "" && ctx.Err() == nil {
				fmt.Fprintln(progress, results[i].shortcoming())
			}
			return nil
		})
	}
	_ = hunters.Wait() // a hunter's error is in its result
	return results
}
