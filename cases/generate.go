package cases

import (
	"math/bits"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// Options steer generation.
type Options struct {
	// Topics aims at the properties of these topics. If none of them is known, it aims at all.
	Topics []string
	// Lacks lists the features that the target does not have.
	Lacks []string
}

// Generator returns a generator of whole cases. Each case has one main theme and up to two
// others, and leaves out some of their moves: a bug that one kind of step hides is then still found.
//
// Inside rapid.Check, a failing case shrinks to the steps that it needs. That takes thousands of tries, each of
// which must fail as surely as the first, so a failure on a cluster is better given to [Minimize].
func Generator(options Options) *rapid.Generator[Case] {
	usable := those(themes, func(t theme) bool { return !options.lacks(t.needs) })
	aimed := preferably(usable, func(t theme) bool {
		return slices.ContainsFunc(options.Topics, func(topic string) bool {
			return slices.Contains(strings.Fields(t.topics), topic)
		})
	})
	sides := those(usable, func(t theme) bool { return !t.alone })
	moves := movesByTheme()
	return rapid.Custom(func(t *rapid.T) Case {
		g := &generator{t: t, Options: options}
		main := weighted(g, aimed, func(t theme) int { return t.weight })
		mix := g.swarm(slices.Concat(moves[main.name], moves[everyTheme]))
		for range g.below(3) {
			for _, m := range g.swarm(moves[oneOf(g, sides...).name]) {
				mix = append(mix, weightedMove{(m.weight + 1) / 2, m.draw})
			}
		}
		return g.generate(main, mix)
	})
}

func (o Options) lacks(feature history.Feature) bool {
	return slices.Contains(o.Lacks, string(feature))
}

// A generator draws one case. It guesses at the state of the cluster, well enough that few steps lack their subject.
type generator struct {
	t *rapid.T
	Options
	shape Shape
	steps []Step
	guess
}

// A guess is what the generator believes of the cluster.
type guess struct {
	frameworks    []*guessedFramework
	subscribed    int
	checkpointing bool

	tasks, executors, reservations, volumes int
	starving                                int // steps since the last REVIVE that keep offers away
	used, stale, rescinded, removed         bool
	deactivated, out                        int
	scheduled                               []string
}

type guessedFramework struct {
	name      string
	roles     []string
	multiRole bool
	connected bool
}

func (g *generator) generate(main theme, mix []weightedMove) Case {
	g.shape = standard
	if len(main.shapes) > 0 {
		g.shape = oneOf(g, main.shapes...)
	}
	g.checkpointing = main.needs == history.Faults || main.needs == history.Upgrades
	g.keepWatching()
	if main.opening != nil {
		main.opening(g)
	}
	for range 1 + g.below(3) - min(len(g.frameworks), 1) {
		g.group(func() bool { drawSubscribe(g); return true })
	}
	length := len(g.steps) + main.length/3 + g.below(main.length)
	for more := true; more; {
		more = g.group(func() bool {
			before := len(g.steps)
			if !g.goesOn() || before >= length {
				return false
			}
			g.prepare()
			weighted(g, mix, func(m weightedMove) int { return m.weight }).draw(g)
			if len(g.steps) == before {
				length-- // the move did not apply; this keeps the loop finite
			}
			g.keepWatching()
			return true
		})
	}
	if main.closing != nil && g.goesOn() {
		g.prepare()
		main.closing(g)
	}
	return g.thin(Case{Name: main.name, Cluster: g.shape, Steps: g.steps})
}

// thin nearly always returns the case as it is. It lets rapid remove the single steps of a move that must stay.
func (g *generator) thin(c Case) Case {
	for i := len(c.Steps) - 1; i >= 0; i-- {
		if g.goesOn() {
			continue
		}
		shorter := c
		shorter.Steps = slices.Concat(c.Steps[:i], c.Steps[i+1:])
		if shorter.Validate() == nil {
			c = shorter
		}
	}
	return c
}

// group makes some draws those of a generator of their own, which rapid can then remove as a whole.
func (g *generator) group(draw func() bool) bool {
	return rapid.Custom(func(*rapid.T) bool { return draw() }).Draw(g.t, "move")
}

// goesOn is nearly always true, and shrinks to false. That lets rapid cut a case short.
func (g *generator) goesOn() bool { return g.below(1000) > 0 }

// swarm leaves out about one move in five, but never the first.
func (g *generator) swarm(moves []weightedMove) []weightedMove {
	return append(moves[:1:1], someOf(g, 80, moves[1:]...)...)
}

// add appends a step, unless the target lacks what it needs. It reports whether it did.
func (g *generator) add(s Step) bool {
	if slices.ContainsFunc(s.needs(), g.lacks) {
		return false
	}
	if s.Framework == "" && s.Agent == "" && s.takes("pick") {
		s.Pick = g.below(6)
	}
	g.steps = append(g.steps, s)
	return true
}

// below draws evenly from 0 to n-1, and shrinks to 0. It is built from bits, since all of rapid's other
// generators favour small values: half of the cases would have one of a few themes.
func (g *generator) below(n int) int {
	width := bits.Len(uint(n)) + 3
	value := 0
	for range width {
		if value <<= 1; bit.Draw(g.t, "bit") {
			value++
		}
	}
	return value * n >> width
}

var bit = rapid.Bool()

// chance is true so many times in a hundred. It shrinks to false.
func (g *generator) chance(percent int) bool { return g.below(100) >= 100-percent }

func oneOf[T any](g *generator, items ...T) T { return items[g.below(len(items))] }

// maybe returns one of some items so many times in a hundred, and the zero value otherwise.
func maybe[T any](g *generator, percent int, items ...T) (item T) {
	if g.chance(percent) {
		return oneOf(g, items...)
	}
	return item
}

// someOf keeps each item so many times in a hundred.
func someOf[T any](g *generator, percent int, items ...T) []T {
	var kept []T
	for _, item := range items {
		if g.chance(percent) {
			kept = append(kept, item)
		}
	}
	return kept
}

func weighted[T any](g *generator, items []T, weight func(T) int) T {
	total := 0
	for _, item := range items {
		total += weight(item)
	}
	n := g.below(total)
	for _, item := range items {
		if n -= weight(item); n < 0 {
			return item
		}
	}
	panic("unreachable")
}

// flaw draws one of an action's flaws so many times in a hundred.
func (g *generator) flaw(percent int, action Action) Flaw {
	return maybe(g, percent, action.definition().Flaws...)
}

func (g *generator) agents() []string {
	names := make([]string, len(g.shape.Agents))
	for i := range names {
		names[i] = AgentName(i)
	}
	return names
}
