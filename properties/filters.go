package properties

import (
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var filterProperties = []Property{{
	ID:        "filters.honoured",
	Guarantee: "Declined resources are not offered to that framework and role again while the filter lasts.",
	Source:    schedulerAPI + "ACCEPT and DECLINE",
	Benign:    true,
	Check:     func(c *Checker) { c.Barred(model.Filtered, "it has a filter on them") },
}, {
	ID:        "filters.extreme-durations",
	Guarantee: "A negative refuse_seconds means the default of 5 s, and a huge one a year.",
	Source:    "mesos.proto, Filters",
	Benign:    true,
	Check: func(c *Checker) {
		c.Barred(model.FilteredExtremely, "it refused them with a negative or huge refuse_seconds")
	},
}, {
	ID:        "filters.expire",
	Guarantee: "Once a filter has expired, its resources are offered again.",
	Source:    "mesos.proto, Filters",
	Check: func(c *Checker) {
		c.Reoffered(model.Expired)
		for o := range where(c.Offers, func(o *model.Offer) bool { return o.AfterFilter }) {
			c.Exercised(o.At)
		}
	},
}, {
	ID:        "filters.cover-only-declined",
	Guarantee: "A filter hides only what was left unused: not what the same ACCEPT reserved, nor what is freed later.",
	Source:    "mesos.proto, Filters",
	Check: func(c *Checker) {
		c.Reoffered(model.BeyondFilter)
		for o := range where(c.Offers, func(o *model.Offer) bool { return o.PastFilter }) {
			c.Exercised(o.At)
		}
	},
}, {
	ID:        "filters.revive-clears",
	Guarantee: "REVIVE clears the filters and the suppression of its roles.",
	Source:    schedulerAPI + "REVIVE",
	Check:     func(c *Checker) { c.Reoffered(model.Revived) },
}, {
	ID:        "filters.revive-scoped",
	Guarantee: "REVIVE of some roles leaves the filters of the others in place.",
	Source:    schedulerAPI + "REVIVE",
	Benign:    true,
	Check: func(c *Checker) {
		c.Barred(model.FilteredPastRevive, "it has a filter on them and revived only other roles")
	},
}, {
	ID:        "filters.suppress-honoured",
	Guarantee: "A role gets no offers while it is suppressed, whether by SUPPRESS, SUBSCRIBE or UPDATE_FRAMEWORK.",
	Source:    schedulerAPI + "SUPPRESS",
	Benign:    true,
	Check:     func(c *Checker) { c.Barred(model.Suppressed, "it has suppressed that role") },
}, {
	ID:        "filters.unsuppress-resumes",
	Guarantee: "A role that SUBSCRIBE or UPDATE_FRAMEWORK leaves out of suppressed_roles gets offers again.",
	Source:    schedulerAPI + "SUBSCRIBE and Updating framework roles",
	Check:     func(c *Checker) { c.Reoffered(model.Unsuppressed) },
}}
