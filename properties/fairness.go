package properties

import (
	"cmp"
	"slices"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/eligibility"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// shareTolerance is how far apart two dominant shares must be for their order to count.
const shareTolerance = 0.05

var fairnessProperties = []Property{{
	ID: "fairness.no-starvation",
	Guarantee: "Once the other frameworks have filtered or suppressed resources, or these are reserved for its role, " +
		"a framework is offered them.",
	Source:  "app-framework-development-guide.md, Multi-Scheduler Scalability",
	Assumes: Settles | OnlyClient,
	Kinds:   kinds("not-offered", "behind-incapable-framework"),
	Watch: func(c *Checker) {
		reoffered(c, "not-offered", passedOver)
		reoffered(c, "behind-incapable-framework", behindIncapable)
		On(c, func(e model.OfferMade) {
			c.ExercisedIf(e.Ended == "" && c.RivalBarred(e.Framework, e.Agent, e.Resources), e.At)
		})
	},
}, {
	ID:        "fairness.drf-order",
	Guarantee: "Of the roles that would take an offer, the one with the lowest weighted dominant share gets it.",
	Source:    "the tests UnreservedDRF, NestedRoleDRF and UpdateWeight",
	Needs:     needs(history.DRF),
	Assumes:   Settles | OnlyClient | Untainted,
	Kinds:     kinds("higher-share-first", "weight-of-parent-ignored"),
	Benign:    true,
	Watch: func(c *Checker) {
		replaced := followParentWeights(c)
		On(c, func(e model.Settled) {
			o := contested(c)
			if o == nil || e.Expired || neediestRival(c, o) == "" {
				return
			}
			role, rival, kind := model.TopRole(o.Role), neediestRival(c, o), "higher-share-first"
			if len(replaced[role])+len(replaced[rival]) > 0 {
				kind = "weight-of-parent-ignored"
			}
			own, least := share(c, role, o), share(c, rival, o)
			ownBefore := own * weight(c, role) / slices.Max(append(replaced[role], weight(c, role)))
			leastBefore := least * weight(c, rival) / slices.Min(append(replaced[rival], weight(c, rival)))
			c.Require(own <= least+shareTolerance, e.At, kind,
				"%v went to role %s with a share of %.2f, ahead of %s with %.2f%v",
				o, Fact("role", o.Role), own, Fact("rival", rival), least,
				becauseIf(ownBefore <= leastBefore+shareTolerance, "right-by-earlier-weight"))
		})
	},
}, {
	ID:        "fairness.weights-validated",
	Guarantee: "UPDATE_WEIGHTS takes positive weights of valid roles, and no others.",
	Source:    "weights.md, Update",
	Kinds:     validatedKinds(model.NotPositive, model.BadRole),
	Watch: func(c *Checker) {
		On(c, func(e model.OperatorCalled) {
			if call := e.OperatorCall.UpdateWeights; call != nil {
				validated(c, e.Exchange, weightsFlaw(call))
			}
		})
	},
}}

func weightsFlaw(call *master.Call_UpdateWeights) (flaw model.Flaw) {
	for _, info := range call.WeightInfos {
		if info.Weight <= 0 {
			flaw = model.NotPositive
		} else if !eligibility.ValidRole(info.GetRole()) {
			flaw = model.BadRole
		}
	}
	return flaw
}

// contested returns the round's offer if all shares were known when it was made:
// after one DECLINE came one offer, and nothing else was in play. It returns nil otherwise.
func contested(c *Checker) *model.Offer {
	round := c.Round
	oneDecline := len(round.Calls) == 1 && round.Calls[0].Call.GetDecline() != nil
	if !oneDecline || len(round.Offers) != 1 || round.Ends > 0 || !c.Start.Stepped || len(c.Quota) > 0 {
		return nil
	}
	for _, a := range c.Agents {
		if a.Link != model.Connected || a.Total.Any(isShared) {
			return nil
		}
		for h := range a.Holdings {
			if !h.Sure {
				return nil
			}
		}
	}
	o := round.Offers[0]
	if o.Raced || o.Resources.Any(func(k resources.Kind) bool { return k.Reservations != "" }) {
		return nil
	}
	return o
}

// neediestRival is the top-level role with the lowest share of the others that would take all of an offer, or "".
func neediestRival(c *Checker, o *model.Offer) (neediest string) {
	for f, role := range c.Claimants {
		top := model.TopRole(role)
		rivals := top != model.TopRole(o.Role) && c.Owed(f, role, o.Agent, o.Resources).Equal(o.Resources)
		if rivals && (neediest == "" || share(c, top, o) < share(c, neediest, o)) {
			neediest = top
		}
	}
	return neediest
}

// share is a top-level role's weighted dominant share, without one offer.
func share(c *Checker, role string, without *model.Offer) float64 {
	var has resources.Set
	for _, a := range c.Agents {
		for h := range a.Holdings {
			if model.TopRole(h.Role) == role && h.Owner != any(without) {
				has = has.Plus(h.Resources)
			}
		}
	}
	var dominant float64
	for _, item := range has {
		if total := c.Capacity(item.Name); total > 0 && !slices.Contains(c.Start.Unweighed, item.Name) {
			dominant = max(dominant, float64(has.Quantity(item.Name))/float64(total))
		}
	}
	return dominant / weight(c, role)
}

func weight(c *Checker, role string) float64 { return cmp.Or(c.Weights[role], 1) }

// followParentWeights keeps, by role, the weights that were replaced while it was only a parent.
func followParentWeights(c *Checker) map[string][]float64 {
	replaced := map[string][]float64{}
	On(c, func(e model.OperatorCalled) {
		for _, info := range e.OperatorCall.GetUpdateWeights().GetWeightInfos() {
			switch role := info.GetRole(); {
			case !e.OK():
			case onlyAParent(c, role):
				replaced[role] = append(replaced[role], weight(c, role))
			default:
				delete(replaced, role)
			}
		}
	})
	return replaced
}

// onlyAParent reports whether roles below a role are in use, while no framework is subscribed to the role itself.
func onlyAParent(c *Checker, role string) bool {
	var used []string
	for f := range where(c.Frameworks, func(f *model.Framework) bool { return !f.Removed }) {
		used = append(used, f.Roles...)
	}
	if slices.Contains(used, role) {
		return false
	}
	for _, a := range c.Agents {
		for h := range a.Holdings {
			used = append(used, h.Role)
		}
	}
	return slices.ContainsFunc(used, func(other string) bool { return other != role && resources.Within(other, role) })
}
