package cases

import (
	"math/bits"
	"slices"

	"pgregory.net/rapid"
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
func Generator(options Options) *rapid.Generator[Case] {
	usable := slices.DeleteFunc(slices.Clone(themes), func(t theme) bool { return slices.Contains(options.Lacks, t.needs) })
	aimed := slices.DeleteFunc(slices.Clone(usable), func(t theme) bool {
		return !slices.ContainsFunc(t.topics, func(topic string) bool { return slices.Contains(options.Topics, topic) })
	})
	if len(aimed) == 0 {
		aimed = usable
	}
	sides := slices.DeleteFunc(slices.Clone(usable), func(t theme) bool { return t.alone })
	return rapid.Custom(func(t *rapid.T) Case {
		g := &generator{t: t, lacks: options.Lacks}
		return g.generate(weighted(g, aimed, func(t theme) int { return t.weight }), sides)
	})
}

// A generator draws one case. It guesses at the state of the cluster, well enough that few steps lack their subject.
type generator struct {
	t     *rapid.T
	lacks []string
	shape Shape
	steps []Step
	guess
}

func (g *generator) generate(main theme, sides []theme) Case {
	g.shape = standard
	if len(main.shapes) > 0 {
		g.shape = oneOf(g, main.shapes...)
	}
	moves := g.swarm(slices.Concat(main.moves, basics))
	for range g.below(3) {
		for _, m := range g.swarm(oneOf(g, sides...).moves) {
			moves = append(moves, move{(m.weight + 1) / 2, m.make})
		}
	}
	g.checkpointing = main.needs == "faults" || main.needs == "upgrades"
	if main.opening != nil {
		main.opening(g)
	}
	for range 1 + g.below(3) - min(len(g.frameworks), 1) {
		g.subscribe()
	}
	for length := len(g.steps) + main.length/3 + g.below(main.length); len(g.steps) < length; {
		before := len(g.steps)
		g.prepare()
		weighted(g, moves, func(m move) int { return m.weight }).make(g)
		if len(g.steps) == before {
			length-- // the move did not apply; this keeps the loop finite
		}
	}
	if main.closing != nil {
		g.prepare()
		main.closing(g)
	}
	return Case{Name: main.name, Cluster: g.shape, Steps: g.steps}
}

// swarm leaves out about one move in five, but never the first.
func (g *generator) swarm(moves []move) []move {
	return append(moves[:1:1], slices.DeleteFunc(slices.Clone(moves[1:]), func(move) bool { return g.chance(20) })...)
}

// add appends a step, unless the target lacks what it needs. It reports whether it did.
func (g *generator) add(s Step) bool {
	for i, op := range s.Ops {
		if op.Do == Launch && op.Command == "" && g.lacking("played-executor") {
			s.Ops[i].Command, s.Ops[i].Executor = "sleep", ""
		}
	}
	if slices.ContainsFunc(s.Needs(), g.lacking) {
		return false
	}
	if s.Framework == "" && s.Agent == "" && slices.Contains(Actions[s.Do].Fields, "pick") {
		s.Pick = g.below(6)
	}
	g.steps = append(g.steps, s)
	return true
}

func (g *generator) lacking(feature string) bool { return slices.Contains(g.lacks, feature) }

// below draws evenly from 0 to n-1. It is built from single bits, because rapid's integers favour small values.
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
func (g *generator) flaw(percent int, action Action) string {
	return maybe(g, percent, slices.Concat(Actions[action].Flaws, Operations[action].Flaws)...)
}
