package hunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/internal/order"
	"github.com/mesoscheck/mesoscheck/properties"
)

const (
	// missChance bounds the chance that a target which has the failure passes all its replays.
	missChance = 0.01
	// DefaultRepeat is how often a case is played on a target before its failure rate is known.
	DefaultRepeat = 30
)

// A Bisection seeks the place, in an ordered list of targets, where the result of a case changes.
type Bisection struct {
	Case    cases.Case
	Targets []string
	Repeat  int // the most plays to spend on a target in looking for a first failure
	// WithLab opens a target, and closes it once use returns. A target for which it fails is skipped.
	WithLab func(target string, use func(*runner.Lab) error) error
	// Progress hears of each target's result as it is settled.
	Progress func(Probe)

	probes []Probe
	sought *clue
}

// A Probe is the result of the case on one target.
type Probe struct {
	Target        string
	Plays, Failed int
	// Skipped says why the target tells nothing.
	Skipped error

	played int
	clues  map[signature]*clue
	reach  map[int]int // how many plays were judged up to each step
	// departure is set if some play did not follow the case.
	departure error
}

// A clue is one signature as a target showed it.
type clue struct {
	violation     properties.Violation
	step          int
	failed, plays int
}

// A Boundary is where the result changes.
type Boundary struct {
	Violation properties.Violation
	// Last has the result of the first target, and First is the next that does not.
	// Between lists those skipped between them.
	Last, First Probe
	Between     []Probe
}

// ErrNoChange is returned if no two targets differ.
var ErrNoChange = errors.New("the case has the same result on every target that could be tried")

// Find halves the list until two neighbours differ. If the two ends agree, it walks the list instead.
func (b *Bisection) Find(ctx context.Context) (*Boundary, error) {
	b.probes = make([]Probe, len(b.Targets))
	low, high, err := b.bracket(ctx)
	for err == nil {
		middle, ok := b.middle(low, high)
		if !ok {
			return &Boundary{b.sought.violation, b.probes[low], b.probes[high], b.probes[low+1 : high]}, nil
		}
		switch p := b.settle(ctx, middle); {
		case p.Skipped != nil:
		case p.fails() == b.probes[low].fails():
			low = middle
		default:
			high = middle
		}
		err = ctx.Err()
	}
	return nil, err
}

func (p *Probe) fails() bool { return p.Failed > 0 }

// middle is the untried target nearest to halfway between two.
func (b *Bisection) middle(low, high int) (int, bool) {
	var untried []int
	for i := low + 1; i < high; i++ {
		if b.probes[i].Skipped == nil {
			untried = append(untried, i)
		}
	}
	if len(untried) == 0 {
		return 0, false
	}
	return untried[(len(untried)-1)/2], true
}

// bracket finds two targets that differ, and the violation in which they do.
func (b *Bisection) bracket(ctx context.Context) (low, high int, err error) {
	last := len(b.Targets) - 1
	for low < last && b.survey(ctx, low).Skipped != nil && ctx.Err() == nil {
		low++
	}
	for high = last; high > low && b.survey(ctx, high).Skipped != nil && ctx.Err() == nil; {
		high--
	}
	if low >= high {
		return 0, 0, cmp.Or(ctx.Err(), errors.New("fewer than two of the targets can play the case"))
	}
	if b.differ(ctx, low, high) {
		return low, high, nil
	}
	for next := low + 1; next < high && ctx.Err() == nil; next++ {
		if b.survey(ctx, next).Skipped == nil && b.differ(ctx, low, next) {
			return low, next, nil
		}
	}
	return 0, 0, cmp.Or(ctx.Err(), ErrNoChange)
}

// differ reports whether one of two targets has a violation that the other is cleared of.
// That violation is then the one sought.
func (b *Bisection) differ(ctx context.Context, i, j int) bool {
	for _, pair := range [][2]int{{j, i}, {i, j}} {
		failing, other := &b.probes[pair[0]], &b.probes[pair[1]]
		for _, sig := range slices.SortedFunc(maps.Keys(failing.clues), b.byRelevance) {
			if other.clues[sig] != nil {
				continue
			}
			b.sought = new(*failing.clues[sig])
			b.sought.plays = failing.played
			b.playEnough(ctx, pair[1])
			if other.Skipped == nil && other.Plays >= b.sought.playsToClear() && !other.fails() {
				b.settle(ctx, i)
				b.settle(ctx, j)
				return true
			}
		}
	}
	return false
}

// byRelevance puts first the violations of the properties that the case names.
func (b *Bisection) byRelevance(x, y signature) int {
	unnamed := func(s signature) bool { return !slices.Contains(b.Case.Checks, s.Property) }
	return cmp.Or(order.FalseFirst(unnamed(x), unnamed(y)), cmp.Compare(x.String(), y.String()))
}

// playsToClear is how many passes make it unlikely that a target has the failure.
// The rate is taken a little lower than was seen.
func (c *clue) playsToClear() int {
	rate := float64(c.failed) / float64(c.plays+2)
	return int(math.Ceil(math.Log(missChance) / math.Log(1-rate)))
}

// survey plays the case until some violation has shown a batch of times, so that its rate is known,
// or the repeats are spent.
func (b *Bisection) survey(ctx context.Context, i int) *Probe {
	p := &b.probes[i]
	b.playUntil(ctx, i, func() bool {
		return p.played >= b.Repeat ||
			slices.ContainsFunc(slices.Collect(maps.Values(p.clues)), func(c *clue) bool { return c.failed >= batch })
	})
	if p.Skipped != nil {
		b.Progress(*p)
	}
	return p
}

// playEnough plays the case until the violation sought shows, or the target is cleared of it,
// or something else hides it.
func (b *Bisection) playEnough(ctx context.Context, i int) {
	p, needed := &b.probes[i], b.sought.playsToClear()
	b.playUntil(ctx, i, func() bool {
		p.count(b.sought)
		return p.fails() || p.Plays >= needed || p.played-p.Plays >= needed
	})
}

func (b *Bisection) settle(ctx context.Context, i int) *Probe {
	p := &b.probes[i]
	if b.playEnough(ctx, i); p.Skipped == nil && !p.fails() && p.Plays < b.sought.playsToClear() {
		p.Skipped = p.departure
		if len(p.clues) > 0 {
			p.Skipped = fmt.Errorf("it fails earlier in the case, with %v",
				slices.SortedFunc(maps.Keys(p.clues), b.byRelevance))
		}
	}
	b.Progress(*p)
	return p
}

// count sets how many plays got as far as a violation, and how many showed it.
func (p *Probe) count(sought *clue) {
	p.Plays, p.Failed = 0, 0
	for step, plays := range p.reach {
		if step >= sought.step {
			p.Plays += plays
		}
	}
	if own := p.clues[signatureOf(sought.violation, nil)]; own != nil {
		p.Plays, p.Failed = p.played, own.failed
	}
}

func (b *Bisection) playUntil(ctx context.Context, i int, enough func() bool) {
	p := &b.probes[i]
	if p.Target == "" {
		*p = Probe{Target: b.Targets[i], clues: map[signature]*clue{}, reach: map[int]int{}}
	}
	if p.Skipped != nil || enough() {
		return
	}
	p.Skipped = b.WithLab(p.Target, func(lab *runner.Lab) error {
		if !runner.Playable(b.Case, lab.Lacks()) {
			return errors.New("it lacks a feature that the case needs")
		}
		for !enough() {
			plays, err := replay(ctx, lab, b.Case, true)
			if err != nil {
				return err
			}
			for _, o := range plays {
				p.add(o)
			}
		}
		return nil
	})
}

func (p *Probe) add(o runner.Outcome) {
	p.played++
	through := reach(o)
	for _, d := range o.Departures {
		if !d.Cut && !o.Case.Steps[d.Step-1].Optional {
			through = min(through, d.Step-1)
			p.departure = fmt.Errorf("step %d is not played as written: %s", d.Step, d.Text)
		}
	}
	p.reach[through]++
	for _, v := range o.Violations {
		sig := signatureOf(v, nil)
		if p.clues[sig] == nil {
			p.clues[sig] = &clue{violation: v, step: stepOf(o, v)}
		}
		p.clues[sig].failed++
	}
}

// String tells the probe's result in a line.
func (p Probe) String() string {
	switch {
	case p.Skipped != nil:
		return fmt.Sprintf("skipped  %s: %v", p.Target, p.Skipped)
	case p.fails():
		return fmt.Sprintf("fails    %s: in %d of %d plays", p.Target, p.Failed, p.Plays)
	}
	return fmt.Sprintf("passes   %s: in all of %d plays", p.Target, p.Plays)
}

// String tells where the result changes.
func (b *Boundary) String() string {
	verb := "passes"
	if b.First.fails() {
		verb = "fails"
	}
	text := fmt.Sprintf("%v first %s on %s, after %s.",
		signatureOf(b.Violation, nil), verb, b.First.Target, b.Last.Target)
	for _, p := range b.Between {
		text += fmt.Sprintf("\nOr already on %s, which was skipped.", p.Target)
	}
	return text
}
