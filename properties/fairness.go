package properties

import (
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// shareTolerance is how far apart two dominant shares must be for their order to count.
const shareTolerance = 0.05

var fairnessProperties = []Property{{
	ID:        "fairness.no-starvation",
	Guarantee: "Once the other frameworks have filtered or suppressed resources, or these are reserved for its role, a framework is offered them.",
	Source:    "app-framework-development-guide.md, Multi-Scheduler Scalability",
	Check: func(c *Checker) {
		c.Reoffered(model.PassedOver, model.BehindIncapable)
		for o := range where(c.Offers, func(o *model.Offer) bool { return o.Contested }) {
			c.Exercised(o.At)
		}
	},
}, {
	ID:        "fairness.drf-order",
	Guarantee: "Of the roles that would take an offer, the one with the lowest weighted dominant share gets it.",
	Source:    Observed,
	Needs:     needs(history.DRF),
	Benign:    true,
	Check: func(c *Checker) {
		for s := range where(c.Settles, func(s *model.Settle) bool { return s.Contest != nil }) {
			contest, kind := s.Contest, "higher-share-first"
			if contest.ParentWeighed {
				kind = "weight-of-parent-ignored"
			}
			c.Require(contest.Share <= contest.RivalShare+shareTolerance, s.At, kind,
				"%v went to role %s with a share of %.2f, ahead of %s with %.2f", contest.Offer, contest.Offer.Role, contest.Share, contest.RivalRole, contest.RivalShare)
		}
	},
}, {
	ID:        "fairness.weights-validated",
	Guarantee: "UPDATE_WEIGHTS takes positive weights of valid roles, and no others.",
	Source:    "weights.md, Update",
	Check:     func(c *Checker) { c.Validated(model.WeightCalls) },
}}
