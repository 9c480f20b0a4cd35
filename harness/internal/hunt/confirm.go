package hunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/internal/order"
	"github.com/mesoscheck/mesoscheck/properties"
)

const (
	// significance is met by 5 failures in 5 replays against none in 5, or by 8 in 40 against none in 40.
	significance = 0.005
	mostReplays  = 40
	// replaysPerFailure ends the replays of a case that fails too seldom to get there.
	replaysPerFailure = 10
	trialsAtOnce      = 4
)

// A trialResult is what came of replaying an example on both sides.
type trialResult int

// The results, from the least telling to the most.
const (
	shared    trialResult = iota // the other side shows it too
	elusive                      // it came back too seldom to tell the sides apart
	hidden                       // the other side always fails before it gets that far
	confirmed                    // one side shows it, and the other does not
)

// A trial is the replays of one case on both sides.
type trial struct {
	example
	result trialResult
	shrunk runner.Shrunk    // its replays are those of the failing side
	others []runner.Outcome // the replays of the other side
}

// settleSuspects tries each suspected difference, and files those that hold.
func (c *comparer) settleSuspects(ctx context.Context, result *Comparison) error {
	causes := c.causes()
	trials, problems := make([]trial, len(causes)), make([]error, len(causes))
	var group errgroup.Group
	group.SetLimit(trialsAtOnce)
	for i, examples := range causes {
		group.Go(func() error {
			trials[i], problems[i] = c.tryCause(ctx, examples)
			return nil // one trial that breaks does not end the others
		})
	}
	problems = append(problems, group.Wait())
	for _, t := range trials {
		if t.result == confirmed || t.result > shared && !c.seenOnBoth(t.signature) {
			problems = append(problems, c.file(result, t))
		}
	}
	return errors.Join(problems...)
}

// causes groups the examples by side and by what they seem to show. The signs of one known defect are one cause.
func (c *comparer) causes() [][]example {
	groups := map[string][]example{}
	for at, examples := range c.suspects {
		name := fmt.Sprint(at.role, cmp.Or(at.Known, at.String()), c.property(at.Property).Required())
		groups[name] = append(groups[name], examples...)
	}
	var causes [][]example
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		causes = append(causes, slices.SortedFunc(slices.Values(groups[name]), func(a, b example) int {
			return cmp.Or(order.FalseFirst(c.seenOnBoth(a.signature), c.seenOnBoth(b.signature)), betterExample(a, b))
		}))
	}
	// Those that mostly wait start first, and wait while the others work.
	slices.SortStableFunc(causes, func(a, b []example) int {
		return order.FalseFirst(b[0].Case.Slow(), a[0].Case.Slow())
	})
	return causes
}

func (c *comparer) property(id string) properties.Property {
	all := c.sides[before].Lab.Properties
	return all[slices.IndexFunc(all, func(p properties.Property) bool { return p.ID == id })]
}

// tryCause tries examples until one is confirmed, and otherwise returns the most telling trial.
// One slow case that eludes is enough.
func (c *comparer) tryCause(ctx context.Context, examples []example) (best trial, err error) {
	for _, e := range examples[:min(len(examples), examplesKept)] {
		t, err := c.try(ctx, e)
		if err != nil {
			return best, fmt.Errorf("replaying %v: %w", e.signature, err)
		}
		if t.result > best.result {
			best = t
		}
		if best.result == confirmed || t.result == elusive && e.Case.Slow() {
			break
		}
	}
	return best, nil
}

func (c *comparer) try(ctx context.Context, e example) (trial, error) {
	t := trial{example: e, result: shared}
	if c.seenOnBoth(e.signature) { // most likely it is chance, and not worth shrinking
		if e.hidden {
			return t, nil
		}
		others, err := replay(ctx, c.sides[e.other()].Lab, e.Case, e.violation.Absence)
		if err != nil || c.anyShows(others, e.signature) {
			return t, err
		}
	}
	c.announce(fmt.Sprintf("Shrinking %v, which the %s side shows in %s.", e.signature, e.role, e.Case.Name))
	began := time.Now()
	small := c.sides[e.role].Lab.Minimize(ctx, e.Outcome, e.violation, func(o runner.Outcome) bool {
		return c.stillDiffers(ctx, e, o)
	})
	t.shrunk = runner.Shrunk{Outcome: e.Outcome, Violation: e.violation, Took: time.Since(began)}
	err := c.replayOnBoth(ctx, &t, small)
	if err == nil && t.result == elusive && t.shrunk.Reproduced == 0 && len(small.Steps) < len(e.Case.Steps) {
		err = c.replayOnBoth(ctx, &t, e.Case) // shrinking does not wait out deadlines, and can be misled
	}
	return t, err
}

func (c *comparer) announce(news string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.tell(news)
}

func (c *comparer) anyShows(plays []runner.Outcome, sig signature) bool {
	return slices.ContainsFunc(plays, func(o runner.Outcome) bool {
		_, shown := sig.in(o, c.defects)
		return shown
	})
}

// stillDiffers keeps shrinking from slipping to a failure that looks the same and that both sides have.
func (c *comparer) stillDiffers(ctx context.Context, e example, smaller runner.Outcome) bool {
	v, shown := e.in(smaller, c.defects)
	if !shown {
		return false
	}
	other, err := c.sides[e.other()].Lab.Play(ctx, smaller.Case, runner.PlayOptions{
		Enough: func(properties.Judgement) bool { return true },
	})
	return err == nil && !c.anyShows([]runner.Outcome{other}, e.signature) &&
		(e.hidden || reach(other) >= stepOf(smaller, v))
}

// replayOnBoth replays a case until the other side shows the violation, or chance is ruled out, or there is little hope
// of either. Both sides get the same deadlines, so that a busy machine favours neither.
func (c *comparer) replayOnBoth(ctx context.Context, t *trial, played cases.Case) error {
	t.result, t.others, t.shrunk.Replays, t.shrunk.Reproduced = elusive, nil, 0, 0
	for t.shrunk.Replays < min(mostReplays, (t.shrunk.Reproduced+1)*replaysPerFailure) {
		own, others, err := c.replayPair(ctx, t.example, played)
		if err != nil {
			return err
		}
		if t.others = append(t.others, others...); c.anyShows(others, t.signature) {
			t.result = shared
			return nil
		}
		for _, o := range own {
			t.shrunk.Replays++
			if v, shown := t.in(o, c.defects); shown {
				t.shrunk.Outcome, t.shrunk.Violation, t.shrunk.Reproduced = o, v, t.shrunk.Reproduced+1
			}
		}
		switch passes := t.passes(); {
		case chanceOfSplit(t.shrunk.Reproduced, t.shrunk.Replays, len(passes)) <= significance:
			t.result, t.others = confirmed, passes
			return nil
		case len(passes) == 0 && chanceOfSplit(t.shrunk.Reproduced, t.shrunk.Replays, len(t.others)) <= significance:
			t.result = hidden
			return nil
		}
	}
	return nil
}

func (c *comparer) replayPair(
	ctx context.Context, e example, small cases.Case,
) (own, others []runner.Outcome, err error) {
	var group errgroup.Group
	for r, plays := range map[role]*[]runner.Outcome{e.role: &own, e.other(): &others} {
		group.Go(func() (err error) {
			*plays, err = replay(ctx, c.sides[r].Lab, small, e.violation.Absence)
			return err
		})
	}
	err = group.Wait()
	return own, others, err
}

// passes lists the replays of the other side that got as far as the violation.
func (t *trial) passes() []runner.Outcome {
	step := stepOf(t.shrunk.Outcome, t.shrunk.Violation)
	return slices.DeleteFunc(slices.Clone(t.others), func(o runner.Outcome) bool { return reach(o) < step })
}

// file saves the evidence of a trial, and adds it to the result.
func (c *comparer) file(result *Comparison, t trial) error {
	p := c.property(t.Property)
	d := Difference{
		Change: changeOf(t, p), FailsOn: string(t.role), Advisory: !p.Required(), OtherReplays: len(t.others),
	}
	d.Failure = report.Failure{Seen: c.seen[t.sighting], FoundIn: t.Case.Name, ShrunkFrom: len(t.Case.Steps)}
	v, side := t.shrunk.Violation, c.sides[t.role]
	ownFirst := slices.Concat(runner.KnownFor(c.defects, side.Lab.Target.Info()), c.defects)
	d.Name(ownFirst.Match(v))
	flags := append(slices.Clone(side.ReplayFlags), "--strict")
	if t.shrunk.Reproduced < t.shrunk.Replays {
		flags = append(flags, "--repeat", fmt.Sprint(mostReplays))
	}
	err := runner.SaveFailure(c.plan.Out, len(result.Differences)+len(result.Elusive)+1, &d.Failure, t.shrunk, flags)
	if len(t.others) > 0 {
		other := t.others[0]
		d.OtherHistory = path.Join(path.Dir(d.History), string(t.other())+"-history.jsonl")
		err = errors.Join(err, other.Model.History.Save(filepath.Join(c.plan.Out, d.OtherHistory)))
		for _, v := range other.Violations {
			d.Instead = append(d.Instead, signatureOf(v, nil).String())
		}
	}
	if t.result == elusive {
		result.Elusive = append(result.Elusive, d)
	} else {
		result.Differences = append(result.Differences, d)
	}
	return err
}

func changeOf(t trial, p properties.Property) Change {
	switch {
	case t.result != confirmed:
		return Undecided
	case !p.Required():
		return Advisory
	case t.role == after:
		return Regressed
	}
	return Fixed
}
