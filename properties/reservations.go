package properties

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/eligibility"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

var reservationProperties = []Property{{
	ID:        "reservations.static-kept",
	Guarantee: "A static reservation cannot be undone.",
	Source:    "reservation.md, Static Reservation",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("undone"),
	Watch: func(c *Checker) {
		totalFollows(c, "undone", func(op model.Conversion) bool { return op.Flaw == model.Static })
	},
}, {
	ID: "reservations.invalid-refused",
	Guarantee: "A RESERVE for another role or principal, and a RESERVE or UNRESERVE of what is not in the offers, " +
		"change nothing.",
	Source:  "reservation.md, Dynamic Reservation",
	Assumes: Settles | OnlyClient,
	Kinds:   kinds("applied"),
	Watch: func(c *Checker) {
		totalFollows(c, "applied", func(op model.Conversion) bool {
			return !op.Volumes && op.Flaw != "" && op.Flaw != model.Static
		})
	},
}, {
	ID: "reservations.applied",
	Guarantee: "A valid RESERVE or UNRESERVE changes the agent's resources exactly as asked, " +
		"labels and refinements included.",
	Source:  "reservation.md, Dynamic Reservation and Reservation Labels",
	Assumes: Settles | OnlyClient,
	Kinds:   kinds("not-applied"),
	Watch: func(c *Checker) {
		totalFollows(c, "not-applied", func(op model.Conversion) bool { return !op.Volumes && op.Flaw == "" })
	},
}, {
	ID: "reservations.operator-calls",
	Guarantee: "An operator's reservation call succeeds if the resources are unused, offered or not, " +
		"and is refused otherwise.",
	Source:  "reservation.md, /reserve and /unreserve",
	Assumes: Settles | OnlyClient,
	Kinds: validatedKinds(model.UnknownAgent, model.BadResources, model.NotDynamic, model.BadRole, model.Static,
		model.HoldsVolume, model.TooLarge),
	Watch: func(c *Checker) { conversionsValidated(c, false) },
}, {
	ID:        "reservations.refined-hidden",
	Guarantee: "Refined reservations are offered only to frameworks with RESERVATION_REFINEMENT.",
	Source:    "reservation.md, Reservation Refinement",
	Kinds:     kinds("offered"),
	Benign:    true,
	Watch:     func(c *Checker) { needsCapability(c, mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT) },
}, {
	ID:        "reservations.reoffered",
	Guarantee: "Reserved resources come back to their role, however late or fragmented, and go to no unrelated one.",
	Source:    "reservation.md, Dynamic Reservation",
	Assumes:   OnlyClient,
	Kinds:     kinds("not-offered", "unrelated-role"),
	Watch:     func(c *Checker) { reoffered(c, "not-offered", model.ReservationFreed) },
	Check: func(c *Checker) {
		for _, o := range c.Offers {
			foreign := o.Resources.Where(func(k resources.Kind) bool { return !k.UsableBy(o.Role) })
			if len(foreign) > 0 {
				c.Violation(o.At, "unrelated-role", "%v offers %v to role %s",
					o, Fact("resources", foreign), Fact("role", o.Role))
			}
		}
	},
}}

// totalFollows requires that after an operation that matches, its agent is listed with what the model gives it:
// with the change if the operation is valid, and without if not.
func totalFollows(c *Checker, kind string, matches func(model.Conversion) bool) {
	On(c, func(e model.ResourcesConverted) {
		if matches(e.Conversion) {
			awaitTotal(c, kind, e.Agent)
		}
	})
}

// conversionsValidated requires the right answer to the operator's calls on volumes, or else on reservations.
func conversionsValidated(c *Checker, volumes bool) {
	On(c, func(e model.OperatorCalled) {
		if id, op := model.OperationOf(e.OperatorCall); op != nil && model.ConversionOf(op).Volumes == volumes {
			validated(c, e.Exchange, conversionFlaw(c, c.Agent(id), op))
		}
	})
}

func conversionFlaw(c *Checker, a *model.Agent, wire *mesos.Offer_Operation) model.Flaw {
	if a == nil || a.Link >= model.Unreachable {
		return model.UnknownAgent
	}
	if c.Round.Raced {
		return model.Unsure
	}
	op := model.ConversionOf(wire)
	least, most := a.Unused()
	op.CheckOn(a, wire)
	op.Flag(model.TooLarge, !most.Contains(op.From))
	// An allocator that runs by itself may offer the resources again before the operation gets them.
	op.Flag(model.Unsure, !least.Contains(op.From) || !c.Start.Stepped || a.Link != model.Connected)
	op.Flag(model.Unsure, op.To.Any(func(k resources.Kind) bool { return len(k.Role()) > model.LongestName }))
	return op.Flaw
}

// needsCapability requires that the kinds of resources which a capability unlocks go only to frameworks that have it.
func needsCapability(c *Checker, capability eligibility.Capability) {
	gate := slices.IndexFunc(eligibility.Gates, func(g eligibility.Gate) bool { return g.Capability == capability })
	special := eligibility.Gates[gate].Keeps
	On(c, func(e model.OfferMade) {
		o := e.Offer
		switch {
		case o.Framework.Can(capability):
		case o.Resources.Any(special):
			c.Violation(o.At, "offered", "%v lacks %v, but %v holds %v",
				o.Framework, capability, o, Fact("resources", o.Resources.Where(special)))
		case o.Ended == "":
			c.ExercisedIf(eligibility.UsableBy(o.Role, o.Agent.Total).Any(special), o.At)
		}
	})
}
