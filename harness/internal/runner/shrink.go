package runner

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties"
)

const (
	shrinkBudget  = 45 * time.Second
	finalReplays  = 5
	searchReplays = 12 // before a failure counts as one that does not come back
)

// A Shrunk is the smallest case found for a violation, with a play that shows it.
type Shrunk struct {
	Outcome
	Violation           properties.Violation
	Replays, Reproduced int
	Took                time.Duration // without the replays that confirm it
}

var hurry = PlayOptions{Enough: func(properties.Judgement) bool { return true }}

// Shrink makes a failing case as small as it can while it shows the same property and kind of violation.
// It searches without waiting out deadlines, and confirms the result with them. If
// that fails, or the context ends, the result is the outcome that it was given.
func (lab *Lab) Shrink(ctx context.Context, first Outcome, v properties.Violation) Shrunk {
	began := time.Now()
	small := lab.Minimize(ctx, first, v, func(Outcome) bool { return true })
	result := Shrunk{Outcome: first, Violation: v, Took: time.Since(began)}
	if lab.confirm(ctx, &result, small); result.Reproduced == 0 && len(small.Steps) < len(first.Case.Steps) {
		lab.confirm(ctx, &result, first.Case)
	}
	return result
}

// Minimize is the search of [Lab.Shrink], without the replays that confirm it.
// It takes a smaller case only if keep approves of the play that showed the violation.
func (lab *Lab) Minimize(ctx context.Context, first Outcome, v properties.Violation, keep func(Outcome) bool) cases.Case {
	search, cancel := context.WithTimeout(ctx, shrinkBudget)
	defer cancel()
	var keeping sync.Mutex
	// triesToShow is how many plays it took to show the violation, or 0.
	triesToShow := func(c cases.Case, most int) int {
		for tries := 1; tries <= most && search.Err() == nil; tries++ {
			// The play is not cut short by the budget, which would cost its cluster.
			o, _ := lab.Play(ctx, c, hurry)
			if _, shown := o.Shows(v); shown {
				keeping.Lock()
				defer keeping.Unlock()
				if keep(o) {
					return tries
				}
				break
			}
		}
		return 0
	}
	start, small := essentials(first, v), first.Case
	if tries := triesToShow(start, searchReplays); tries > 0 {
		// The rarer the failure, the more often a candidate must pass before it is given up.
		times := min(2*tries, searchReplays)
		if tries == 1 && lab.Target.Info().Kind == "sim" && start.Cluster.Stepped() {
			times = 1
		}
		small = cases.MinimizeWide(start, widthFor(start), func(c cases.Case) bool { return triesToShow(c, times) > 0 })
	}
	return small
}

// widthFor is how many plays of a case are worth running at once.
func widthFor(c cases.Case) int {
	if c.Slow() {
		return slowLanes
	}
	return 1
}

// essentials drops the steps that came after a violation, and on a stepped cluster those that were skipped.
func essentials(o Outcome, v properties.Violation) cases.Case {
	c := o.Case
	for _, step := range o.Ledger.Steps {
		if step.At > v.At && step.Number > 1 {
			c.Steps = c.Steps[:step.Number-1]
			break
		}
	}
	for _, step := range slices.Backward(o.Ledger.Steps) {
		if step.Skipped && step.Number > 0 && step.Number <= len(c.Steps) && len(c.Steps) > 1 && c.Cluster.Stepped() {
			c.Steps = slices.Concat(c.Steps[:step.Number-1], c.Steps[step.Number:])
		}
	}
	return c
}

// confirm replays a case with the full deadlines, and keeps a play that shows the violation.
func (lab *Lab) confirm(ctx context.Context, result *Shrunk, c cases.Case) {
	result.Replays, result.Reproduced = 0, 0
	like := result.Violation
	var mutex sync.Mutex
	var proved bool
	replay := func(options PlayOptions) {
		o, err := lab.Play(ctx, c, options)
		if err != nil || o.Inconclusive != "" {
			return
		}
		mutex.Lock()
		defer mutex.Unlock()
		result.Replays++
		if v, shown := o.Shows(like); shown {
			result.Reproduced++
			if !o.Hurried {
				result.Outcome, result.Violation, proved = o, v, true
			}
		}
	}
	// One play with the deadline is the proof. The others only measure the rate.
	left := finalReplays
	for ; left > 0 && !proved && ctx.Err() == nil; left-- {
		replay(PlayOptions{Waits: like.Absence})
	}
	var replays errgroup.Group
	replays.SetLimit(widthFor(c))
	for range left {
		replays.Go(func() error { replay(hurry); return nil })
	}
	_ = replays.Wait() // a play that breaks is not counted
}
