package certify

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/alessio/shellescape"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
)

// Options are all that a vendor can choose.
type Options struct {
	Product report.Product
	Seed    uint32 // the fresh seed, which must be above [FixedSeed]
	Shard   runner.Shard
	Flags   []string // from runner.TargetFlags, which withholds secrets
	Out     string   // from report.NewFolder
	// Progress, if set, hears how the run is going.
	Progress func(runner.Progress)
}

// Run plays the plan and writes its bundle. An interrupted run still gets one, which is incomplete.
func Run(ctx context.Context, lab *runner.Lab, o Options) (*report.Report, error) {
	return current().run(ctx, lab, o)
}

func (p *plan) run(ctx context.Context, lab *runner.Lab, o Options) (*report.Report, error) {
	if err := os.Mkdir(filepath.Join(o.Out, historyFolder), 0o777); err != nil {
		return nil, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	c := &report.Certificate{
		Plan: p.version, Fingerprint: p.fingerprint(), Product: o.Product, Date: time.Now().UTC().Format(time.RFC3339),
		Flags: o.Flags, Commands: []string{o.command()}, Lacks: lab.Lacks(), Batches: p.firstBatches(uint64(o.Seed)),
	}
	k := &keeper{out: o.Out, abort: abort, plays: map[string]int{}, tally: p.blankReport(c.Lacks)}
	more := func() iter.Seq[cases.Case] {
		next := p.nextBatches(uint64(o.Seed), o.Shard, c.Batches, shortIn(k.tally, nil))
		if len(next) == 0 {
			return nil
		}
		c.Batches = append(c.Batches, next...)
		return p.generate(next, o.Shard, c.Lacks)
	}
	// Known defects are named and steered around as in any run, which is quick.
	// The assessment then counts them as failures.
	r := runner.Run(ctx, lab, runner.Plan{
		Pinned: p.pinnedFor(o.Shard, c.Lacks),
		Source: p.generate(c.Batches, o.Shard, c.Lacks), More: more, Seed: uint64(o.Seed),
		Known: p.defectsOf(lab.Target.Info()), Out: o.Out, ReplayFlags: o.Flags, Observe: k.keep, Progress: o.Progress,
	})
	r.Shard, r.Certificate = o.Shard.String(), c
	return r, p.seal(r, o.Out)
}

// seal decides a report from the histories in its folder, as a later check will, and writes the rest of the bundle.
func (p *plan) seal(r *report.Report, folder string) error {
	files, err := listFiles(folder)
	if err != nil {
		return err
	}
	if _, err := p.assess(r, folder, files); err != nil {
		return err
	}
	if err := runner.Publish(r, folder); err != nil {
		return err
	}
	return writeChecksums(folder)
}

// A keeper saves the history of each play that counts.
type keeper struct {
	out   string
	abort context.CancelCauseFunc

	mutex sync.Mutex
	plays map[string]int // by case
	tally *report.Report // only its properties are kept up
}

func (k *keeper) keep(o runner.Outcome) {
	k.mutex.Lock()
	name := o.Case.Name
	if k.plays[name]++; k.plays[name] > 1 {
		name += "." + strconv.Itoa(k.plays[name])
	}
	k.tally.AddExercises(o.Exercised)
	for _, v := range o.Violations {
		if p := k.tally.Property(v.Property); p != nil {
			p.Status = report.Fail
		}
	}
	k.mutex.Unlock()
	if err := o.Model.History.Save(filepath.Join(k.out, historyFolder, name+".jsonl.gz")); err != nil {
		k.abort(errors.Join(errors.New("a history could not be saved"), err))
	}
}

func (o Options) command() string {
	words := slices.Concat([]string{"mesoscheck", "certify"}, o.Flags, []string{"--seed", fmt.Sprint(o.Seed)})
	for _, option := range [][2]string{
		{"--shard", o.Shard.String()}, {"--product", o.Product.Name},
		{"--vendor", o.Product.Vendor}, {"--product-version", o.Product.Version},
	} {
		if option[1] != "" {
			words = append(words, option[0]+"="+option[1])
		}
	}
	return shellescape.QuoteCommand(words)
}

// replayCommand plays a failure's case again, from inside the bundle.
func replayCommand(f report.Failure, flags []string) string {
	words := slices.Concat([]string{"mesoscheck", "replay", f.Case}, flags, []string{"--strict"})
	if f.Reproduced < f.Replays {
		words = append(words, "--repeat", "20")
	}
	return shellescape.QuoteCommand(words)
}
