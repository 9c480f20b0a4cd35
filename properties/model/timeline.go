package model

import (
	"slices"
	"time"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A Timeline is how far a history has come, and what holds for the cluster as a whole.
type Timeline struct {
	Start   history.Start
	History history.History
	Steps   []*Step // the first stands for all that precedes the history's own steps

	At    int           // the latest record
	Now   time.Duration // and its time
	Round Round

	MasterDown    bool
	MasterVersion string
	// FirstFault is the first record that disturbed a daemon, or 0. For what is in doubt, see [Agent.DisturbedAt].
	FirstFault int

	// Problem says why the model stopped following the history, at ProblemAt.
	// It blames the machine or the harness, not the cluster.
	Problem   string
	ProblemAt int
	Ended     bool
	Void      bool // the problem spoils all of the history

	// Listener is given each [Transition], if it is not nil.
	Listener func(transition any)

	restartedAt int // the master's
}

// A Round is what has happened since the latest settle. A history without settles is one round.
type Round struct {
	Since  int         // that settle
	Calls  []*Exchange // without acknowledgements and reads
	Offers []*Offer
	Raced  bool // some calls were sent at once
	Ends   int  // how many tasks and executors were heard to end
	// Unblocked is what has made frameworks eligible for more, if anything.
	Unblocked Cause

	rescinds Cause // what may rescind offers
}

// MayRescind reports whether something in the round can make the master take offers back.
func (r *Round) MayRescind() bool { return r.rescinds != 0 }

// A Step is a step of the case or of its audit. Steps are for readers: no state depends on them.
type Step struct {
	At int
	history.Step
}

// StepAt returns the step that a record belongs to.
func (t *Timeline) StepAt(at int) *Step {
	next, _ := slices.BinarySearchFunc(t.Steps, at+1, func(s *Step, at int) int { return s.At - at })
	return t.Steps[max(next-1, 0)]
}

// Has reports whether the cluster has a feature.
func (t *Timeline) Has(f history.Feature) bool { return slices.Contains(t.Start.Features, f) }

func (t *Timeline) emit(transition any) {
	if t.Listener != nil {
		t.Listener(transition)
	}
}

func (t *Timeline) stop(problem string) {
	if t.Problem == "" && problem != "" {
		t.Problem, t.ProblemAt = problem, t.At
	}
}

func (t *Timeline) end(e history.End) {
	t.Ended, t.Void = true, e.Void && e.Problem != ""
	if t.Void {
		t.Problem = "" // whatever it was, this is its cause
	}
	t.stop(e.Problem)
}

func seconds(s float64) time.Duration {
	return time.Duration(min(s, LongestRefusal.Seconds()) * float64(time.Second))
}
