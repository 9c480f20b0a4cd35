package runner

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties"
)

const (
	shrinkBudget  = 45 * time.Second
	readable      = 8  // steps
	searchReplays = 12 // before a failure counts as one that does not come back
)

// Minimize is the search of [Lab.Shrink], without the replays that confirm it.
// It takes a smaller case only if keep approves of the play that showed the violation.
func (lab *Lab) Minimize(
	ctx context.Context, first Outcome, v properties.Violation, keep func(Outcome) bool,
) cases.Case {
	s := &search{Lab: lab, like: v, keep: keep, smallest: first, deadline: time.Now().Add(shrinkBudget)}
	small := first.Case
	s.giveUpLongAt = time.Now().Add(shrinkBudget / 3)
	if found, ok := s.minimize(ctx, essentials(first, v), searchReplays); ok {
		small = found
	}
	if s.giveUpLongAt = (time.Time{}); len(small.Steps) <= readable {
		return small
	}
	// A case stays long if removing any step changes what the later ones pick.
	for _, start := range []cases.Case{withSubjects(s.smallest, true), withSubjects(s.smallest, false), small} {
		if found, ok := s.minimize(ctx, start, 2); ok && len(found.Steps) <= len(small.Steps) {
			return found
		}
	}
	return small
}

// A search looks for small cases that show one violation.
type search struct {
	*Lab
	like     properties.Violation
	keep     func(Outcome) bool
	deadline time.Time
	// giveUpLongAt, unless it is zero, is an earlier deadline that holds while no readable case has been found.
	giveUpLongAt time.Time

	mutex    sync.Mutex
	smallest Outcome
}

// minimize reports false if the case that it starts from does not show the violation in so many plays.
func (s *search) minimize(ctx context.Context, start cases.Case, plays int) (cases.Case, bool) {
	tries := s.triesToShow(ctx, start, plays)
	if tries == 0 {
		return start, false
	}
	// The rarer the failure, the more often a candidate must pass before it is given up.
	times := min(2*tries, searchReplays)
	if tries == 1 && s.Target.Info().Kind == "sim" && start.Cluster.Stepped() {
		times = 1
	}
	shows := func(c cases.Case) bool { return s.triesToShow(ctx, c, times) > 0 }
	return cases.Minimize(start, s.widthFor(start), shows), true
}

// triesToShow is how many plays it took to show the violation, or 0.
// No play is cut short by a deadline, which would cost its cluster.
func (s *search) triesToShow(ctx context.Context, c cases.Case, most int) int {
	for tries := 1; tries <= most && ctx.Err() == nil && s.hasTime(); tries++ {
		o, _ := s.Play(ctx, c, hurry)
		if _, shown := o.Shows(s.like); shown {
			if !s.take(o) {
				break
			}
			return tries
		}
	}
	return 0
}

func (s *search) hasTime() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	stuck := !s.giveUpLongAt.IsZero() && time.Now().After(s.giveUpLongAt) && len(s.smallest.Case.Steps) > readable
	return !stuck && time.Now().Before(s.deadline)
}

func (s *search) take(o Outcome) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	kept := s.keep(o)
	if kept && len(o.Case.Steps) <= len(s.smallest.Case.Steps) {
		s.smallest = o
	}
	return kept
}

// widthFor is how many plays of a case are worth running at once.
func (lab *Lab) widthFor(c cases.Case) int {
	if c.Slow() {
		return min(slowLanes, lab.pool.room.total)
	}
	return min(max(lab.Parallel/2, 1), slowLanes)
}

// withSubjects returns a case whose ACCEPTs and DECLINEs name the framework, and perhaps the agent,
// that they picked in a play.
func withSubjects(o Outcome, agents bool) cases.Case {
	c := o.Case
	c.Steps = slices.Clone(c.Steps)
	for _, x := range o.Model.Exchanges {
		ids := slices.Concat(x.Call.GetAccept().GetOfferIDs(), x.Call.GetDecline().GetOfferIDs())
		played := o.Model.StepAt(x.At)
		if len(ids) == 0 || played.Number == 0 || played.Race {
			continue
		}
		step, offer := &c.Steps[played.Number-1], o.Model.Offer(ids[0].Value)
		if step.Do != cases.Accept && step.Do != cases.Decline {
			continue
		}
		if step.Framework = x.Who; agents && offer != nil && offer.Agent != nil {
			step.Agent, step.Pick = offer.Agent.Name, 0
		}
	}
	return c
}

// essentials drops the steps that came after a violation, and on a stepped cluster those that were skipped.
func essentials(o Outcome, v properties.Violation) cases.Case {
	c := o.Case
	for _, step := range o.Model.Steps {
		if step.At > v.At && step.Number > 1 {
			c.Steps = c.Steps[:step.Number-1]
			break
		}
	}
	for _, step := range slices.Backward(o.Model.Steps) {
		if step.Skipped && step.Number > 0 && step.Number <= len(c.Steps) && len(c.Steps) > 1 && c.Cluster.Stepped() {
			c.Steps = slices.Concat(c.Steps[:step.Number-1], c.Steps[step.Number:])
		}
	}
	return c
}
