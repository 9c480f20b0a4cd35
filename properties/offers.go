package properties

import (
	"cmp"
	"fmt"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

var offerProperties = []Property{{
	ID:        "offers.unique-ids",
	Guarantee: "No two offers have the same id.",
	Source:    "mesos.proto, OfferID",
	Kinds:     kinds("reused"),
	Watch: func(c *Checker) {
		On(c, func(e model.OfferMade) {
			c.Require(e.Namesake == nil, e.At, "reused", "%v has the same id as %v", e.Offer, e.Namesake)
		})
	},
}, {
	ID:        "offers.well-formed",
	Guarantee: "An offer holds valid resources of one known agent, for one role of the framework that receives it.",
	Source:    "mesos.proto, Offer",
	Kinds:     kinds("offered", "wrong-agent", "wrong-framework", "bad-resources", "mixed-roles"),
	Watch:     func(c *Checker) { notOffered(c, model.NotItsRole, nil, "that is not one of its roles") },
	Check: func(c *Checker) {
		for _, o := range c.Offers {
			wire := o.Wire
			otherRole := func(r mesos.Resource) bool {
				return r.AllocationInfo != nil && r.AllocationInfo.GetRole() != o.Role
			}
			switch {
			case o.Agent == nil || o.Agent.Hostname != wire.Hostname:
				c.Violation(o.At, "wrong-agent", "%v names agent %q on host %q, which do not go together",
					o, wire.AgentID.Value, wire.Hostname)
			case wire.FrameworkID.Value != o.Framework.ID:
				c.Violation(o.At, "wrong-framework", "%v went to %v but names framework %q",
					o, o.Framework, wire.FrameworkID.Value)
			case o.Malformed != nil:
				c.Violation(o.At, "bad-resources", "%v has a malformed %v", o, o.Malformed)
			default:
				c.Require(!slices.ContainsFunc(wire.Resources, otherRole), o.At, "mixed-roles",
					"%v is for role %s but has resources allocated to another", o, Fact("role", o.Role))
			}
		}
	},
}, {
	ID:        "offers.timeout",
	Guarantee: "With --offer_timeout, an offer that is held for longer is rescinded.",
	Source:    schedulerAPI + "OFFERS",
	Assumes:   Settles,
	Kinds:     kinds("not-rescinded"),
	Watch: func(c *Checker) {
		onAwaited(c, history.OfferTimeouts, func() {
			timeout := c.Start.OfferTimeout
			for _, a := range c.Agents {
				for o := range where(a.Held, func(*model.Offer) bool { return timeout > 0 }) {
					wait := awaitRescind(c, "not-rescinded", o, fmt.Sprint("offers time out after ", timeout))
					wait.Timer = max(c.History[o.At].At+timeout-c.Now, 0)
				}
			}
		})
	},
}, {
	ID:        "offers.minimum-size",
	Guarantee: "No offer is smaller than --min_allocatable_resources.",
	Source:    "configuration/master.md, --min_allocatable_resources",
	Assumes:   Settles,
	Kinds:     kinds("too-small"),
	Benign:    true,
	Watch: func(c *Checker) {
		tooSmall := func(b model.Bar) bool { return b.Kind == model.TooSmall }
		On(c, func(e model.Settled) { c.ExercisedIf(slices.ContainsFunc(e.Withheld, tooSmall), e.At) })
		On(c, func(e model.OfferMade) {
			if o := e.Offer; !c.Allocatable(o.Framework, o.Role, o.Resources) {
				c.Violation(o.At, "too-small", "%v holds only %v; the minimum is %s",
					o, Fact("resources", o.Resources), c.Start.MinAllocatable)
			}
		})
	},
}, {
	ID:        "offers.constraints-honoured",
	Guarantee: "A role gets no offers from agents that its offer constraints exclude.",
	Source:    "scheduler.proto, OfferConstraints",
	Needs:     needs(history.OfferConstraints),
	Assumes:   Settles,
	Kinds:     kinds("offered"),
	Benign:    true,
	Watch:     func(c *Checker) { notOffered(c, model.Constrained, nil, "its constraints exclude that agent") },
}, {
	ID:        "offers.conserved",
	Guarantee: "No resources are lost, and none are offered or used twice.",
	Source:    Suite,
	Assumes:   Settles | OnlyClient,
	Kinds: kinds("not-offered", "exactly-the-minimum", "given-twice", "volume-destroyed-by-operator",
		"volume-destroyed-in-same-role", "volume-destroyed-in-other-role", destroyedMeanwhile),
	Followed: true,
	Watch: func(c *Checker) {
		reoffered(c, "not-offered", model.Unexplained, model.Declined, model.Rescinded, model.Converted,
			model.TaskEnded)
		reoffered(c, "exactly-the-minimum", atMinimum)
		destroyed, recalled := followDestroyedVolumes(c), followRecalls(c)
		onOverdraft(c, func(at int, o *model.Overdraft) {
			kind := "given-twice"
			if offer, ok := o.Owner.(*model.Offer); ok && o.Excess.Where(isShared).Equal(o.Excess) {
				kind = cmp.Or(destroyed[offer], kind)
			}
			c.Violation(at, kind, "%v: %v has %v more than the agent had left%v",
				o.Agent, o.Owner, Fact("excess", o.Excess), recalled(o.Owner))
		})
	},
}}

func isShared(k resources.Kind) bool { return k.Shared }

// onOverdraft has a function called for a settle at which an agent has given out more than it has.
// An effect that is overdue would explain that, and is reported in its place.
func onOverdraft(c *Checker, react func(at int, o *model.Overdraft)) {
	On(c, func(e model.Settled) {
		if e.Overdraft != nil && !c.judge.overdue {
			react(e.At, e.Overdraft)
		}
	})
}

// destroyedMeanwhile is the kind for a volume that a periodic allocation offered while it was being destroyed.
const destroyedMeanwhile = "volume-offered-while-destroyed"

// followDestroyedVolumes keeps, for each offer of a shared volume that someone else has destroyed,
// the kind of violation that it is if the offer is not rescinded.
func followDestroyedVolumes(c *Checker) map[*model.Offer]string {
	destroyed := map[*model.Offer]string{}
	var recalled resources.Set // in this round
	On(c, func(e model.ResourcesConverted) {
		for _, o := range e.Agent.Held {
			volumes := o.Resources.Common(e.From.Where(isShared))
			switch {
			case e.Flaw != "" || len(volumes) == 0 || e.Accept != nil && slices.Contains(e.Accept.Offers, o):
				continue
			case e.Accept == nil:
				destroyed[o] = "volume-destroyed-by-operator"
			case e.Accept.Role == o.Role:
				destroyed[o] = "volume-destroyed-in-same-role"
			default:
				destroyed[o] = "volume-destroyed-in-other-role"
			}
			recalled = recalled.Plus(volumes)
		}
	})
	On(c, func(e model.OfferMade) {
		if !c.Start.Stepped && e.Ended == "" && len(e.Resources.Common(recalled)) > 0 {
			destroyed[e.Offer] = destroyedMeanwhile
		}
	})
	On(c, func(model.Settled) { recalled = nil })
	return destroyed
}
