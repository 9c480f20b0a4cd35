package runner

import (
	"context"
	"time"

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
	return lab.ShrinkWhile(ctx, first, v, func(Outcome) bool { return true })
}

// ShrinkWhile is [Lab.Shrink] that takes a smaller case only if keep approves of the play that showed the violation.
func (lab *Lab) ShrinkWhile(ctx context.Context, first Outcome, v properties.Violation, keep func(Outcome) bool) Shrunk {
	began := time.Now()
	search, cancel := context.WithTimeout(ctx, shrinkBudget)
	defer cancel()
	tries := 0
	fails := func(c cases.Case, times int) bool {
		for tries = 1; tries <= times && search.Err() == nil; tries++ {
			// The play is not cut short by the budget, which would cost its cluster.
			o, _ := lab.Play(ctx, c, hurry)
			if _, shown := o.Shows(v); shown {
				return keep(o)
			}
		}
		return false
	}
	start, small := cutAfter(first, v), first.Case
	if fails(start, searchReplays) {
		// The rarer the failure, the more often a candidate must pass before it is given up.
		times := min(2*tries, searchReplays)
		if tries == 1 && lab.Target.Info().Kind == "sim" && start.Cluster.Stepped() {
			times = 1
		}
		small = cases.Minimize(start, func(c cases.Case) bool { return fails(c, times) })
	}
	result := Shrunk{Outcome: first, Violation: v, Took: time.Since(began)}
	if lab.confirm(ctx, &result, small); result.Reproduced == 0 && len(small.Steps) < len(first.Case.Steps) {
		lab.confirm(ctx, &result, first.Case)
	}
	return result
}

// cutAfter drops the steps that came after a violation.
func cutAfter(o Outcome, v properties.Violation) cases.Case {
	c := o.Case
	for _, step := range o.Ledger.Steps {
		if step.At > v.At && step.Number > 1 {
			c.Steps = c.Steps[:step.Number-1]
			break
		}
	}
	return c
}

// confirm replays a case with the full deadlines, and keeps a play that shows the violation.
func (lab *Lab) confirm(ctx context.Context, result *Shrunk, c cases.Case) {
	result.Replays, result.Reproduced = 0, 0
	like := result.Violation
	var proved bool
	replay := func(options PlayOptions) {
		o, err := lab.Play(ctx, c, options)
		if err != nil || o.Inconclusive != "" {
			return
		}
		result.Replays++
		if v, shown := o.Shows(like); shown {
			result.Reproduced++
			if !o.Hurried {
				result.Outcome, result.Violation, proved = o, v, true
			}
		}
	}
	// One play with the deadline is the proof. The others only measure the rate.
	for i := 0; i < finalReplays && ctx.Err() == nil; i++ {
		if proved {
			replay(hurry)
		} else {
			replay(PlayOptions{Waits: like.Absence})
		}
	}
}
