// Package runner plays many cases on a target, and shrinks and reports what they find.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/driver"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A Lab plays and judges cases on the warm clusters of one target. It is safe for concurrent use.
type Lab struct {
	Target     cluster.Target
	Properties []properties.Property
	Parallel   int // how many cases are played at once; unless room is tight, more may wait beside them

	pool  *pool
	slots chan struct{}

	surveyed  sync.Once
	surveyErr error
	disabled  map[history.Feature]string
	tuned     bool // its allocator is not as by default
}

// LabOptions are the settings of a lab. Each has a default.
type LabOptions struct {
	// Parallel is the most clusters that may exist at once, whatever they are doing.
	Parallel int
	// Busy, without Parallel, is how many cases are played at once, not counting those that mostly wait.
	Busy      int
	TimeScale float64
	Extra     []properties.Property // judged after the catalogue
}

// NewLab returns a lab that starts clusters as it needs them. The caller must close it, and then the target.
func NewLab(target cluster.Target, o LabOptions) *Lab {
	r := roomFor(runtime.GOMAXPROCS(0), target.Info().Memory)
	switch {
	case target.Info().Borrowed():
		r.parallel = 1
	case o.Parallel > 0:
		r = room{parallel: o.Parallel, idle: o.Parallel, total: o.Parallel}
	case o.Busy > 0:
		r.parallel = o.Busy
	}
	return &Lab{
		Target: target, Properties: slices.Concat(properties.Catalogue(), o.Extra), Parallel: r.parallel,
		pool:  newPool(target, driver.TimingFor(target.Info().Kind == "sim", cmp.Or(o.TimeScale, 1)), r),
		slots: make(chan struct{}, r.parallel),
	}
}

// Vacate removes the lab's warm clusters. No case may be in play.
func (lab *Lab) Vacate() { lab.pool.vacate() }

// ShareRoom vacates the lab, and from then on counts its clusters against the bound of another.
// No case may be in play on either.
func (lab *Lab) ShareRoom(other *Lab) {
	lab.Vacate()
	lab.pool.occupancy = other.pool.occupancy
}

// Close removes the lab's clusters.
func (lab *Lab) Close() error { return lab.pool.close() }

// Prepare takes a first cluster into use, and so learns the target's configuration. Call it before [Lab.Lacks].
// It fails if the configuration is refused, or a running cluster will not do.
// Any other trouble is left for the run to report.
func (lab *Lab) Prepare(ctx context.Context) error {
	if err := lab.survey(ctx); errors.Is(err, cluster.ErrUsage) || lab.Target.Info().Borrowed() {
		return err
	}
	return nil
}

// survey uses the shape that most cases have, so that its cluster is not started in vain.
func (lab *Lab) survey(ctx context.Context) error {
	lab.surveyed.Do(func() {
		var session lease
		if session, lab.surveyErr = lab.pool.take(ctx, cases.Case{}.Shape()); lab.surveyErr == nil {
			lab.disabled, lab.tuned = session.Disabled(), !session.StockAllocator()
			lab.pool.giveBack(session, true)
		}
	})
	return lab.surveyErr
}

// Disabled lists the features that the target's configuration takes away, each with the reason.
func (lab *Lab) Disabled() map[history.Feature]string { return lab.disabled }

// unusual reports whether the target's clusters differ from those that the built-in cases were written for.
// Such a case may then go otherwise, and a known defect that it does not show may still be there.
func (lab *Lab) unusual() bool { return lab.tuned || lab.Target.Info().Borrowed() }

// Lacks lists the features that the target does not have.
func (lab *Lab) Lacks() []string {
	var lacks []string
	has := driver.Features(lab.Target)
	for _, feature := range slices.Concat(history.AllFeatures(), history.DefaultFeatures()) {
		if !slices.Contains(has, feature) || lab.disabled[feature] != "" {
			lacks = append(lacks, string(feature))
		}
	}
	return lacks
}

// An Outcome is one play of a case, judged.
type Outcome struct {
	Case cases.Case
	driver.Result
	properties.Judgement
	Logs map[string][]byte // by daemon, if they were asked for
}

// Shows returns the outcome's violation of the same property and kind as another.
func (o Outcome) Shows(like properties.Violation) (properties.Violation, bool) {
	i := slices.IndexFunc(o.Violations, func(v properties.Violation) bool {
		return v.Property == like.Property && v.Kind == like.Kind
	})
	if i < 0 {
		return properties.Violation{}, false
	}
	return o.Violations[i], true
}

// PlayOptions change one play.
type PlayOptions struct {
	// Enough says whether a wait may expire early, given what would then be found. Nil means never.
	Enough func(properties.Judgement) bool
	// WantLogs says whether to fetch the cluster's logs. Nil means no.
	WantLogs func(properties.Judgement) bool
	// Waits is set for a case that is expected to spend its time on a deadline.
	Waits bool
}

// Play plays a case once. It fails only if no cluster could be started or a borrowed one can no longer be used,
// or the context ended first.
func (lab *Lab) Play(ctx context.Context, c cases.Case, options PlayOptions) (o Outcome, err error) {
	// The slot comes first, so that no cluster is started for a case that would only queue.
	if !c.Slow() && !options.Waits {
		lab.slots <- struct{}{}
		defer func() { <-lab.slots }()
	}
	session, err := lab.pool.take(ctx, c.Shape())
	if err != nil {
		return o, err
	}
	defer func() { lab.pool.giveBack(session, o.Reusable) }()
	defer func() {
		if cause := recover(); cause != nil { // in a user's property, perhaps; the clusters must still be removed
			stack := make([]byte, 4096)
			o = Outcome{}
			err = fmt.Errorf("panic while playing %s: %v\n%s", c.Name, cause, stack[:runtime.Stack(stack, false)])
		}
	}()
	play := driver.Options{Properties: lab.Properties}
	if options.Enough != nil {
		play.Enough = func(h history.History) bool {
			return options.Enough(properties.Replay(h, lab.Properties).Judgement())
		}
	}
	o = Outcome{Case: c, Result: session.Play(ctx, c, play)}
	if err := lab.pool.borrower.trouble(); err != nil {
		return Outcome{}, err
	}
	o.Judgement = o.Judge.Judgement()
	if options.WantLogs != nil && options.WantLogs(o.Judgement) {
		o.Logs = session.Logs(context.WithoutCancel(ctx))
	}
	if !o.Reusable && o.Inconclusive == "" {
		o.Reusable = session.Renew(ctx, c.Shape())
	}
	return o, nil
}
