package driver

import (
	"cmp"
	"context"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A lease is the terms on which a session has its cluster: as [owned] or as [borrowed].
type lease interface {
	// play plays a case, and then undoes it.
	play(context.Context, cases.Case, Options) Result
	// forbids reports whether a step must not be played.
	forbids(*cases.Planner, cases.Step) bool
	// guard comes before each step, and may fail the play.
	guard(*play)
	// trouble says why the cluster must be left alone from now on, or is nil.
	trouble() error
	// giveBack comes before the cluster is closed, and says what could not be undone.
	giveBack() error
}

// survey looks for what a case has left on the cluster. It passes over the witness.
func (s *Session) survey(ctx context.Context, of *model.Model, before *cases.Survey) *cases.Survey {
	found := &cases.Survey{Model: of, Reader: s.api.within(ctx), Owner: s.owner, Keep: s.witness.id, Before: before}
	found.Take()
	return found
}

// sweep sends the calls that remove some leftovers. It returns the first error, which is the most telling.
func sweep(a api, leftovers []cases.Leftover) (err error) {
	for _, left := range leftovers {
		if left.Call != nil {
			err = cmp.Or(err, a.operate(left.Call, nil))
		}
	}
	return err
}
