package properties

import "github.com/mesoscheck/mesoscheck/properties/model"

var filterProperties = []Property{{
	ID:        "filters.honoured",
	Guarantee: "Declined resources are not offered to that framework and role again while the filter lasts.",
	Source:    schedulerAPI + "ACCEPT and DECLINE",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("offered"),
	Benign:    true,
	Watch: func(c *Checker) {
		ordinary := func(b model.Bar) bool { return !extreme(b) && !revivedSince(b) }
		notOffered(c, model.Filtered, ordinary, "it has a filter on them")
	},
}, {
	ID:        "filters.extreme-durations",
	Guarantee: "A negative refuse_seconds means the default of 5 s, and a huge one a year.",
	Source:    "mesos.proto, Filters, and MESOS-7660",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("offered"),
	Benign:    true,
	Watch: func(c *Checker) {
		matches := func(b model.Bar) bool { return extreme(b) && !revivedSince(b) }
		notOffered(c, model.Filtered, matches, "it refused them with a negative or huge refuse_seconds")
		On(c, func(e model.Settled) { c.ExercisedIf(!c.Start.Stepped && c.OutlastsDefault(), e.At) })
	},
}, {
	ID:        "filters.expire",
	Guarantee: "Once a filter has expired, its resources are offered again.",
	Source:    "mesos.proto, Filters",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-offered"),
	Watch: func(c *Checker) {
		reoffered(c, "not-offered", model.Expired)
		On(c, func(e model.OfferMade) { c.ExercisedIf(e.AfterFilter, e.At) })
	},
}, {
	ID:        "filters.cover-only-declined",
	Guarantee: "A filter hides only what was left unused: not what the same ACCEPT reserved, nor what is freed later.",
	Source:    "mesos.proto, Filters",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-offered"),
	Watch: func(c *Checker) {
		reoffered(c, "not-offered", beyondFilter)
		On(c, func(e model.OfferMade) {
			_, lasts := e.Framework.Filters(e.Role, e.Agent)
			c.ExercisedIf(lasts && e.Ended == "" && e.Despite.Kind == model.NoBar, e.At)
		})
	},
}, {
	ID:        "filters.revive-clears",
	Guarantee: "REVIVE clears the filters and the suppression of its roles.",
	Source:    schedulerAPI + "REVIVE",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-offered"),
	Watch:     func(c *Checker) { reoffered(c, "not-offered", model.Revived) },
}, {
	ID:        "filters.revive-scoped",
	Guarantee: "REVIVE of some roles leaves the filters of the others in place.",
	Source:    schedulerAPI + "REVIVE",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("offered"),
	Benign:    true,
	Watch: func(c *Checker) {
		notOffered(c, model.Filtered, revivedSince, "it has a filter on them and revived only other roles")
	},
}, {
	ID:        "filters.suppress-honoured",
	Guarantee: "A role gets no offers while it is suppressed, whether by SUPPRESS, SUBSCRIBE or UPDATE_FRAMEWORK.",
	Source:    schedulerAPI + "SUPPRESS",
	Assumes:   Settles,
	Kinds:     kinds("offered"),
	Benign:    true,
	Watch: func(c *Checker) {
		sameAgent := func(b model.Bar) bool { return !agentChangedSince(b) }
		notOffered(c, model.Suppressed, sameAgent, "it has suppressed that role")
	},
}, {
	ID: "filters.unsuppress-resumes",
	Guarantee: "A role that SUBSCRIBE or UPDATE_FRAMEWORK leaves out of suppressed_roles gets offers again, " +
		"and from 1.9.0 on loses its filters.",
	Source:  schedulerAPI + "SUBSCRIBE and Updating framework roles, and MESOS-9932",
	Assumes: Settles | OnlyClient,
	Kinds:   kinds("not-offered"),
	Watch:   func(c *Checker) { reoffered(c, "not-offered", model.Unsuppressed) },
}}

func extreme(b model.Bar) bool {
	return b.RefuseSeconds < 0 || b.RefuseSeconds > model.LongestRefusal.Seconds()
}

func revivedSince(b model.Bar) bool { return b.Since < b.Framework.RevivedAt }
