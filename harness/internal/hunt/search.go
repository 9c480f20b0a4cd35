package hunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/internal/order"
	"github.com/mesoscheck/mesoscheck/properties"
)

// examplesKept is how many cases of one signature may be tried before it counts as no difference.
const examplesKept = 3

func (c *comparer) unplayable(pinned cases.Case) bool { return !runner.Playable(pinned, c.lacks) }

// playBoth runs both sides in step, on one stream of cases. When either side gives up, the stream ends for both.
func (c *comparer) playBoth(ctx context.Context) (map[role]*report.Report, error) {
	feeding, stop := context.WithCancel(ctx)
	defer stop()
	var players sync.WaitGroup
	feeds := make([]chan cases.Case, len(roles))
	runs := make([]*report.Report, len(roles))
	problems := make([]error, len(roles))
	for i, r := range roles {
		plan := c.planFor(r)
		feeds[i] = make(chan cases.Case)
		plan.Source = func(yield func(cases.Case) bool) {
			defer stop()
			for next := range feeds[i] {
				if !yield(next) {
					return
				}
			}
		}
		players.Go(func() {
			runs[i] = runner.Run(ctx, c.sides[r].Lab, plan)
			problems[i] = publish(r, runs[i], plan.Out)
		})
	}
	c.feed(feeding, feeds)
	players.Wait()
	return map[role]*report.Report{before: runs[0], after: runs[1]}, errors.Join(problems...)
}

func (c *comparer) feed(ctx context.Context, feeds []chan cases.Case) {
	for _, feed := range feeds {
		defer close(feed)
	}
	for next := range c.plan.Generated(c.sides[before].Lab, c.lacks...) {
		next = c.steered(next)
		for _, feed := range feeds {
			select {
			case feed <- next:
			case <-ctx.Done():
				return
			}
		}
	}
}

// A search pairs the plays of each case, and keeps those that fail on one side only.
type search struct {
	choice   runner.Choice
	defects  known.List
	progress func(runner.Progress)
	pinned   map[string]bool // by key

	mutex    sync.Mutex
	pairs    map[string]map[role]runner.Outcome // by key, until both sides have played
	seen     map[sighting]int
	suspects map[sighting][]example // the best first
	avoid    map[string]bool        // the labels of steps that crashed either side
	counts   runner.Progress
}

// A sighting is a signature on one side.
type sighting struct {
	role
	signature
}

// An example is a play whose violation the other side did not show in the same case.
type example struct {
	sighting
	runner.Outcome
	violation properties.Violation
	hidden    bool // the other side failed in an earlier step
}

func newSearch(plan runner.Plan) *search {
	s := &search{
		choice: plan.Choice, defects: plan.Known, progress: plan.Progress, pinned: map[string]bool{},
		pairs: map[string]map[role]runner.Outcome{}, seen: map[sighting]int{},
		suspects: map[sighting][]example{}, avoid: map[string]bool{},
	}
	for _, c := range plan.Pinned {
		s.pinned[keyOf(c)] = true
	}
	return s
}

// keyOf tells cases apart. Their names do not: two failures may be saved from one case.
func keyOf(c cases.Case) string { return fmt.Sprint(c) }

func (s *search) observe(r role, o runner.Outcome) {
	key := keyOf(o.Case)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, v := range o.Violations {
		s.seen[sighting{r, signatureOf(v, s.defects)}]++
	}
	s.steerAroundCrash(o)
	if s.pairs[key] == nil {
		s.pairs[key] = map[role]runner.Outcome{}
	}
	s.pairs[key][r] = o
	s.counts.Steps += o.Steps
	if other, paired := s.pairs[key][r.other()]; paired {
		s.suspect(r, o, other)
		s.suspect(r.other(), other, o)
		s.counts.Cases, s.counts.Failures = s.counts.Cases+1, len(s.suspects)
		if !s.pinned[key] { // the case of a known defect is played again if it passes
			delete(s.pairs, key)
		}
	}
	s.tell("")
}

// tell reports progress. The caller holds the mutex.
func (s *search) tell(news string) {
	if s.counts.News = news; s.progress != nil {
		s.progress(s.counts)
	}
}

func (s *search) suspect(r role, o, other runner.Outcome) {
	for _, v := range o.Violations {
		at := sighting{r, signatureOf(v, s.defects)}
		_, both := at.in(other, s.defects)
		if both || !s.choice.Has(v.Property) || r == before && s.showsDefect(other, at.Known) {
			continue
		}
		examples := s.suspects[at]
		if !slices.ContainsFunc(examples, func(e example) bool { return e.Model == o.Model }) {
			examples = append(examples, example{at, o, v, reach(other) < stepOf(o, v)})
		}
		slices.SortStableFunc(examples, betterExample)
		s.suspects[at] = examples[:min(len(examples), examplesKept)]
	}
}

// showsDefect reports whether a play has any sign of a known defect. One that has only changed its sign is not fixed.
func (s *search) showsDefect(o runner.Outcome, id string) bool {
	return id != "" && slices.ContainsFunc(o.Violations, func(v properties.Violation) bool {
		return signatureOf(v, s.defects).Known == id
	})
}

// betterExample puts first the examples that are surest and cheapest to confirm.
func betterExample(a, b example) int {
	return cmp.Or(order.FalseFirst(a.hidden, b.hidden), order.FalseFirst(a.Case.Slow(), b.Case.Slow()),
		stepOf(a.Outcome, a.violation)-stepOf(b.Outcome, b.violation))
}

// steerAroundCrash keeps later cases, on both sides, from a step that has crashed either.
func (s *search) steerAroundCrash(o runner.Outcome) {
	if len(o.Model.Crashes) == 0 || len(o.Violations) == 0 {
		return
	}
	v := o.Violations[len(o.Violations)-1]
	labels := o.Culprit(v)
	if d := s.defects.Match(v); d != nil {
		labels = d.Avoid
	}
	for _, label := range labels {
		s.avoid[label] = true
	}
}

func (s *search) steered(c cases.Case) cases.Case {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return c.Avoiding(func(label string) bool { return s.avoid[label] })
}

// seenOnBoth reports whether both sides showed a signature, in whatever cases. The search must be over.
func (s *search) seenOnBoth(sig signature) bool {
	return s.seen[sighting{before, sig}] > 0 && s.seen[sighting{after, sig}] > 0
}
