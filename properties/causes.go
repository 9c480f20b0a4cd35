package properties

import (
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// One symptom can have many causes. The functions here tell a violation's circumstances, so that a known defect
// excuses only what it can have caused. They never decide whether there is a violation.

// Because gives a violation the fact "cause". Pass it for a %v of the message, where it prints nothing.
func Because(cause string) error { return becauseIf(cause != "", cause) }

func becauseIf(applies bool, cause string) error {
	if !applies {
		return Wrong("")
	}
	return unspoken("cause", cause)
}

// unspoken is a [Fact] that the message leaves out.
func unspoken(name string, value any) error { return Wrong("%.0s", Fact(name, value)) }

// followShortfalls returns what tells whether all that is missing from the offers was made by a framework's operations.
func followShortfalls(c *Checker) func(*model.Shortfall) error {
	type filterer struct {
		*model.Framework
		*model.Agent
	}
	shrunk, filtered := map[*model.Agent]resources.Set{}, map[filterer]resources.Set{}
	On(c, func(e model.ResourcesConverted) {
		if e.Flaw != "" || e.Accept == nil {
			return
		}
		if e.From.Any(resources.Kind.IsVolume) && e.To.Any(resources.Kind.IsVolume) {
			shrunk[e.Agent] = shrunk[e.Agent].Plus(e.To.Where(func(k resources.Kind) bool { return !k.IsVolume() }))
		}
		if e.Accept.Call.Accept.GetFilters().GetRefuseSeconds() != 0 {
			by := filterer{e.Accept.Framework, e.Agent}
			filtered[by] = filtered[by].Plus(e.To)
		}
	})
	return func(s *model.Shortfall) error {
		if shrunk[s.Agent].Contains(s.Resources) {
			return Because("freed-by-shrinking")
		}
		if filtered[filterer{s.Framework, s.Agent}].Contains(s.Resources) {
			return Because("made-by-filtered-accept")
		}
		return becauseIf(sumIsInexact(s.Resources), "inexact-sum")
	}
}

// sumIsInexact reports whether a resource comes in several parts, of which one has no exact binary fraction.
func sumIsInexact(set resources.Set) bool {
	const eighth = 125 // no smaller power of two is a whole number of thousandths
	return slices.ContainsFunc(set, func(part resources.Item) bool {
		return part.Milli%eighth != 0 && part.Milli < set.Quantity(part.Name)
	})
}
