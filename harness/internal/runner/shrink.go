package runner

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties"
)

const finalReplays = 5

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
	replays.SetLimit(lab.widthFor(c))
	for range left {
		replays.Go(func() error { replay(hurry); return nil })
	}
	_ = replays.Wait() // a play that breaks is not counted
}
