package properties

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

var reservationProperties = []Property{{
	ID:        "reservations.static-kept",
	Guarantee: "A static reservation cannot be undone.",
	Source:    "reservation.md, Static Reservation",
	Check:     func(c *Checker) { c.Kept(model.StaticReservationKept, "undone") },
}, {
	ID:        "reservations.invalid-refused",
	Guarantee: "A RESERVE for another role or principal, and a RESERVE or UNRESERVE of what is not in the offers, change nothing.",
	Source:    "reservation.md, Dynamic Reservation",
	Check:     func(c *Checker) { c.Kept(model.BadReservationIgnored, "applied") },
}, {
	ID:        "reservations.applied",
	Guarantee: "A valid RESERVE or UNRESERVE changes the agent's resources exactly as asked, labels and refinements included.",
	Source:    "reservation.md, Dynamic Reservation and Reservation Labels",
	Check:     func(c *Checker) { c.Kept(model.ReservationApplied, "not-applied") },
}, {
	ID:        "reservations.operator-calls",
	Guarantee: "An operator's reservation call succeeds if the resources are unused, offered or not, and is refused otherwise.",
	Source:    "reservation.md, /reserve and /unreserve",
	Check:     func(c *Checker) { c.Validated(model.ReservationCalls) },
}, {
	ID:        "reservations.refined-hidden",
	Guarantee: "Refined reservations are offered only to frameworks with RESERVATION_REFINEMENT.",
	Source:    "reservation.md, Reservation Refinement",
	Benign:    true,
	Check: func(c *Checker) {
		needsCapability(c, mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT, func(k resources.Kind) bool { return k.Reservations.Depth() > 1 })
	},
}, {
	ID:        "reservations.reoffered",
	Guarantee: "Reserved resources come back to their role, however late or fragmented, and go to no unrelated one.",
	Source:    "reservation.md, Dynamic Reservation",
	Check: func(c *Checker) {
		c.Reoffered(model.ReservationFreed)
		for _, o := range c.Offers {
			if foreign := o.Resources.Where(func(k resources.Kind) bool { return !k.UsableBy(o.Role) }); len(foreign) > 0 {
				c.Violation(o.At, "unrelated-role", "%v offers %v to role %s", o, foreign, o.Role)
			}
		}
	},
}}

// needsCapability requires that some kinds of resources go only to frameworks with a capability.
func needsCapability(c *Checker, capability mesos.FrameworkInfo_Capability_Type, special func(resources.Kind) bool) {
	for o := range where(c.Offers, func(o *model.Offer) bool { return !o.Can(capability) }) {
		hidden := func(k resources.Kind) bool { return special(k) && k.UsableBy(o.Role) }
		if o.AgentTotal.Any(hidden) || o.Resources.Any(special) {
			c.Require(!o.Resources.Any(special), o.At, "offered", "%v lacks %v, but %v holds %v", o.Framework, capability, o, o.Resources.Where(special))
		}
	}
}
