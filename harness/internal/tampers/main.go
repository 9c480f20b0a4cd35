// Command tampers measures the judge with faults that no one chose. It corrupts recordings of real Mesos in every
// way that their messages allow, one way at a time, and fails unless the judge notices. See docs/tampers.md.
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
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/mesoscheck/mesoscheck/fixtures/recorded"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/properties"
)

func main() {
	debug.SetGCPercent(400) // each of thousands of judges is garbage at once
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := run(ctx, os.Args[1:], properties.Catalogue(), os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

type options struct {
	folder, only, in, save string
	seed                   uint64
	instances              int
	verbose                bool

	live, out     string
	fields, cases int
}

func parseFlags(args []string, stderr io.Writer) (o options, err error) {
	flags := flag.NewFlagSet("tampers", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&o.folder, "recordings", path.Dir(recorded.Folder), "tamper with the histories below this `DIR`")
	flags.StringVar(&o.only, "only", "*", "make only the tampers that match this `GLOB`: 'KIND [FIELD [ACTION]]'")
	flags.StringVar(&o.in, "in", "*", "judge only the instances whose RECORDING:LINE matches this `GLOB`")
	flags.StringVar(&o.save, "save", "", "write the first unnoticed history, or else the first, to this `FILE`")
	flags.Uint64Var(&o.seed, "seed", 1, "the seed of all that is drawn")
	flags.IntVar(&o.instances, "instances", 3, "how many instances of each tamper to judge")
	flags.BoolVar(&o.verbose, "v", false, "print each instance, with its edit and what noticed it")
	flags.StringVar(&o.live, "live", "", "corrupt fields on the wire of this `TARGET`, and not in the recordings")
	flags.IntVar(&o.fields, "fields", 20, "with -live: how many fields to draw")
	flags.IntVar(&o.cases, "cases", runner.DefaultCases, "with -live: the most cases to play for one field")
	flags.StringVar(&o.out, "out", "", "with -live: keep each field's failures below this `DIR`")
	if err := flags.Parse(args); err != nil {
		return o, flag.ErrHelp // it has been printed
	}
	if flags.NArg() > 0 || min(o.instances, o.fields, o.cases) < 1 {
		return o, errors.New("it takes only flags, and counts must be positive")
	}
	return o, nil
}

func run(ctx context.Context, args []string, catalogue []properties.Property, stdout, stderr io.Writer) int {
	var problems []string
	o, err := parseFlags(args, stderr)
	if err == nil {
		problems, err = o.run(ctx, catalogue, stdout)
	}
	if err != nil {
		if !errors.Is(err, flag.ErrHelp) {
			fmt.Fprintln(stderr, "tampers:", err)
		}
		return report.ExitUsage
	}
	for _, problem := range problems {
		fmt.Fprintln(stdout, "FAIL ", problem)
	}
	if len(problems) > 0 {
		return report.ExitFailed
	}
	return report.ExitOK
}

func (o options) run(ctx context.Context, catalogue []properties.Property, w io.Writer) (problems []string, err error) {
	list, err := parseExcuses(listText)
	if err != nil {
		return nil, err
	}
	s, err := o.sample(catalogue)
	if err != nil {
		return nil, err
	}
	if o.live != "" {
		tampers := drawFields(s.instances, list, o.fields, o.seed)
		if len(tampers) == 0 {
			return nil, fmt.Errorf("%q matches no field that can be corrupted live", o.only)
		}
		return o.runLive(ctx, tampers, w)
	}
	verdicts := measure(s.instances, list)
	if o.verbose {
		writeEach(w, verdicts)
	} else {
		writeGaps(w, verdicts)
	}
	writeScore(w, verdicts, s)
	if o.save != "" {
		err = save(w, verdicts[max(0, slices.IndexFunc(verdicts, verdict.gap))], o.save)
	}
	return failures(verdicts, list, o.only == "*" && o.in == "*"), err
}

func (o options) sample(catalogue []properties.Property) (s sample, err error) {
	only, badOnly := compileGlob(o.only)
	in, badIn := compileGlob(o.in + "{,:*}")
	if err := errors.Join(badOnly, badIn); err != nil {
		return s, err
	}
	recordings, err := loadRecordings(o.folder, catalogue)
	if err != nil {
		return s, err
	}
	s = draw(recordings, func(t tamper) bool { return only.MatchString(t.String()) }, o.instances, o.seed)
	s.instances = slices.DeleteFunc(s.instances, func(i instance) bool { return !in.MatchString(i.place()) })
	if len(s.instances) == 0 {
		return s, fmt.Errorf("no tamper matches %q in %q; -v names them all", o.only, o.in)
	}
	return s, nil
}

// save writes a tampered history as it was judged, so that 'mesoscheck judge' gives the same verdict.
func save(w io.Writer, v verdict, file string) error {
	h, _ := v.apply()
	if v.panicked == "" {
		h, _ = v.recording.judge(h)
	}
	if err := h.Save(file); err != nil {
		return err
	}
	fmt.Fprintf(w, "Saved %s: %v at %s, %s.\n", file, v.tamper, v.place(), v.edit)
	return nil
}
