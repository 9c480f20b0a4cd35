package properties

import (
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/eligibility"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// These causes of a missing offer lie with the allocator, and not with a call or a fault.
const (
	passedOver      model.Cause = -1 - iota // it has the resources, and gave them to no one
	beyondFilter                            // they are more than the framework declined
	behindIncapable                         // another framework in the role lacks the capability to see some of them
	atMinimum                               // they reach the minimum size only exactly, summed over reservations
)

// reoffered requires that resources which are due for one of some causes are offered.
// A missing offer has one likeliest cause, so only one property reports it.
func reoffered(c *Checker, kind string, causes ...model.Cause) {
	On(c, func(e model.OfferMade) {
		for _, release := range e.Releases {
			c.ExercisedIf(slices.Contains(causes, release.Cause), e.At)
		}
	})
	madeBy := followShortfalls(c)
	report := func(s *model.Shortfall, e model.Settled) {
		ifLeaked, ifPassedOver := blame(c, s)
		circumstance, earlier := madeBy(s), len(c.Offers)
		c.Finally(func() { // by then, a newcomer has shown whether the allocator still had them
			cause := ifLeaked
			if s.OfferedToOtherIn(c.Offers[earlier:]) {
				cause = ifPassedOver
			}
			if slices.Contains(causes, cause) {
				c.Violation(e.At, kind, "%v: %v are free and owed to %v, but were not offered within %v%v",
					s.Agent, Fact("resources", s.Resources), s.Framework, waited(e.Settle), circumstance)
			}
		})
	}
	On(c, func(e model.Settled) {
		if first := c.judge.MissingOffer(); first != nil {
			for _, s := range c.ShortfallsLike(first) { // a known defect on one agent must not hide a leak on another
				report(s, e)
			}
		}
	})
}

// blame names the likeliest cause of a shortfall if the allocator has lost the resources, and if it has not.
func blame(c *Checker, s *model.Shortfall) (ifLeaked, ifPassedOver model.Cause) {
	ifLeaked = bestRelease(s)
	if ifLeaked <= model.Declined && c.RivalBarred(s.Framework, s.Agent, s.Resources) {
		ifLeaked = passedOver
	}
	switch filtered, lasts := s.Framework.Filters(s.Role, s.Agent); {
	case c.Round.Unblocked == model.Reactivated:
		ifLeaked, ifPassedOver = model.Reactivated, model.Reactivated
	case c.Round.Unblocked != 0:
		ifPassedOver = c.Round.Unblocked
	case lasts:
		ifPassedOver = beyondFilter
	case filtered:
		ifPassedOver = model.Expired
	default:
		ifPassedOver = passedOver
	}
	for rival, role := range c.Claimants {
		seen := eligibility.Visible(&rival.Info, role, s.Resources)
		if role == s.Role && len(seen) < len(s.Resources) && !c.Allocatable(rival, role, seen) {
			ifLeaked, ifPassedOver = behindIncapable, behindIncapable
		}
	}
	if barelyAllocatable(c, s) {
		ifPassedOver = atMinimum // a newcomer that takes any size shows that it has not leaked
		if !c.Has(history.OfferFilters) {
			ifLeaked = atMinimum // no newcomer can take it
		}
	}
	return ifLeaked, ifPassedOver
}

// bestRelease names the release that best explains why resources have vanished.
func bestRelease(s *model.Shortfall) model.Cause {
	best, bestFit := model.Unexplained, 0
	for _, r := range s.Agent.Releases {
		if !r.Cause.Frees() || len(r.Left.Common(s.Resources)) == 0 {
			continue
		}
		fit := 1
		if r.Left.Contains(s.Resources) && r.Cause != model.Declined {
			fit = 2
		}
		if fit > bestFit || fit == bestFit && r.Cause > best {
			best, bestFit = r.Cause, fit
		}
	}
	return best
}

// barelyAllocatable reports whether a shortfall would be too small
// with a thousandth less of something that it has in several kinds.
func barelyAllocatable(c *Checker, s *model.Shortfall) bool {
	return slices.ContainsFunc(s.Resources, func(item resources.Item) bool {
		less := s.Resources.Beyond(resources.Of(resources.Item{Kind: item.Kind, Milli: 1}))
		split := item.Milli > 0 && item.Milli < s.Resources.Quantity(item.Name)
		return split && !c.Allocatable(s.Framework, s.Role, less)
	})
}
