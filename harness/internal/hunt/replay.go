// Package hunt finds where targets differ: it compares two, and bisects many.
package hunt

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/properties"
)

// batch is how many replays run at once, so that their deadlines pass together.
const batch = 5

// A signature tells one failure from another, on any target: it is a group without what differs between builds.
type signature report.Group

// lineNumber ends the kind of a crash. One crash is on another line in each build.
var lineNumber = regexp.MustCompile(`:\d+$`)

func signatureOf(v properties.Violation, defects known.List) signature {
	s := signature(report.GroupOf(v, defects))
	s.Kind = lineNumber.ReplaceAllString(s.Kind, "")
	return s
}

func (s signature) String() string { return s.Property + " (" + s.Kind + ")" }

// in returns the violation of an outcome that has this signature.
func (s signature) in(o runner.Outcome, defects known.List) (properties.Violation, bool) {
	for _, v := range o.Violations {
		if signatureOf(v, defects) == s {
			return v, true
		}
	}
	return properties.Violation{}, false
}

// stepOf is the number of the step that a violation showed in. The audit counts as one step after the last.
func stepOf(o runner.Outcome, v properties.Violation) int {
	if step := o.Model.StepAt(v.At); step.Number > 0 || step == o.Model.Steps[0] {
		return step.Number
	}
	return len(o.Case.Steps) + 1
}

// reach is the last step of a play that was judged. The play says nothing of later ones.
func reach(o runner.Outcome) int {
	if !o.Derailed || len(o.Violations) == 0 {
		return math.MaxInt
	}
	return stepOf(o, o.Derailer)
}

// replay plays a case a batch of times, and returns the plays that were conclusive. It fails if none was.
// Every absence that they show has been given its full deadline.
func replay(ctx context.Context, lab *runner.Lab, c cases.Case, waits bool) ([]runner.Outcome, error) {
	options := runner.PlayOptions{Waits: waits, Enough: func(j properties.Judgement) bool {
		return j.Derailed && !slices.ContainsFunc(j.Violations, func(v properties.Violation) bool { return v.Absence })
	}}
	plays := make([]runner.Outcome, batch)
	var group errgroup.Group
	for i := range plays {
		group.Go(func() (err error) {
			plays[i], err = lab.Play(ctx, c, options)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	doubt := plays[0].Inconclusive
	if plays = slices.DeleteFunc(plays, func(o runner.Outcome) bool { return o.Inconclusive != "" }); len(plays) == 0 {
		return nil, fmt.Errorf("%s could not be played in %d tries: %s", c.Name, batch, doubt)
	}
	return plays, nil
}

// chanceOfSplit is the probability that all failures would fall among the first
// plays and none among the others, if both failed equally often: Fisher's exact test.
func chanceOfSplit(failures, plays, otherPlays int) float64 {
	chance := 1.0
	for i := range failures {
		chance *= float64(plays-i) / float64(plays+otherPlays-i)
	}
	return chance
}
