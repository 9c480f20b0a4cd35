package properties

import (
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var quotaProperties = []Property{{
	ID:        "quota.calls-validated",
	Guarantee: "UPDATE_QUOTA succeeds if it is valid, and is refused if it is malformed or, unforced, does not fit the cluster or what the role uses.",
	Source:    "quota.proto, QuotaConfig, and quota.md, Updating Quotas",
	Needs:     needs(history.QuotaLimits),
	Benign:    true,
	Check:     func(c *Checker) { c.Validated(model.QuotaCalls) },
}, {
	ID:        "quota.limit-honoured",
	Guarantee: "No offer of unreserved resources takes a top-level role past its limit.",
	Source:    "quota.proto, QuotaConfig.limits",
	Needs:     needs(history.QuotaLimits),
	Benign:    true,
	Check: func(c *Checker) {
		for _, s := range c.Settles {
			if s.Limited {
				c.Exercised(s.At)
			}
			for e := range where(s.Excesses, func(e model.QuotaExcess) bool { return e.OverLimit }) {
				c.Violation(s.At, "over-limit", "with %v, role %s has %v %s more than its limit", e.Offer, e.Offer.Role, e.Amount, e.Name)
			}
		}
	},
}, {
	ID:        "quota.guarantee-held",
	Guarantee: "What a role needs to reach its guarantee is not offered to others.",
	Source:    "quota.md, Deprecated: Quota Guarantees",
	Needs:     needs(history.QuotaLimits),
	Benign:    true,
	Check: func(c *Checker) {
		for _, s := range c.Settles {
			if s.Guarded {
				c.Exercised(s.At)
			}
			for e := range where(s.Excesses, func(e model.QuotaExcess) bool { return !e.OverLimit }) {
				c.Violation(s.At, "headroom-offered", "%v went to role %s, and left %v %s too little for the guarantees", e.Offer, e.Offer.Role, e.Amount, e.Name)
			}
		}
	},
}}
