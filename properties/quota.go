package properties

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/eligibility"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

var quotaProperties = []Property{{
	ID: "quota.calls-validated",
	Guarantee: "UPDATE_QUOTA succeeds if it is valid, and is refused if it is malformed or, unforced, " +
		"does not fit the cluster or what the role uses.",
	Source:  "quota.proto, QuotaConfig, and quota.md, Updating Quotas",
	Needs:   needs(history.QuotaLimits),
	Assumes: OnlyClient,
	Kinds: validatedKinds(model.Negative, model.BeyondMaximum, model.NotScalar, model.GuaranteeAboveLimit,
		model.BadRole, model.GuaranteeTooLarge, model.LimitBelowUse, model.LimitTooLarge),
	Benign: true,
	Watch: func(c *Checker) {
		On(c, func(e model.OperatorCalled) {
			if call := e.OperatorCall.UpdateQuota; call != nil {
				validated(c, e.Exchange, quotaCallFlaw(c, call))
			}
		})
	},
}, {
	ID:        "quota.limit-honoured",
	Guarantee: "No offer of unreserved resources takes a top-level role past its limit.",
	Source:    "quota.proto, QuotaConfig.limits",
	Needs:     needs(history.QuotaLimits),
	Assumes:   Settles | OnlyClient | Untainted,
	Kinds:     kinds("over-limit"),
	Benign:    true,
	Watch: func(c *Checker) {
		eachOfferedUnderQuota(c, func(o *model.Offer, name string, own *model.Quota) bool {
			// Mesos says that it supports no quota on nested roles, and offers them past their parent's limit.
			limit, limited := own.Limits[name]
			if !limited || name == "ports" || o.Role != model.TopRole(o.Role) {
				return false
			}
			has, _ := c.Consumed(o.Role, name, true)
			for _, nested := range c.Round.Offers {
				if nested.Ended == "" && nested.Role != o.Role && model.TopRole(nested.Role) == o.Role {
					has -= nested.Resources.Get(resources.Kind{Name: name}).Milli
				}
			}
			if has > limit {
				c.Violation(c.At, "over-limit", "with %v, role %s has %v %s more than its limit",
					o, Fact("role", o.Role), float64(has-limit)/1000, Fact("resource", name))
			}
			return has >= limit
		})
	},
}, {
	ID:        "quota.guarantee-held",
	Guarantee: "What a role needs to reach its guarantee is not offered to others.",
	Source:    "quota.md, Deprecated: Quota Guarantees",
	Needs:     needs(history.QuotaLimits),
	Assumes:   Settles | OnlyClient | Untainted,
	Kinds:     kinds("headroom-offered"),
	Benign:    true,
	Watch: func(c *Checker) {
		eachOfferedUnderQuota(c, func(o *model.Offer, name string, own *model.Quota) bool {
			_, spare, needed := c.Headroom(name)
			if !needed || own.Guarantees[name] != 0 {
				return false
			}
			if spare < 0 {
				c.Violation(c.At, "headroom-offered",
					"%v went to role %s, and left %v %s too little for the guarantees",
					o, Fact("role", o.Role), float64(-spare)/1000, Fact("resource", name))
			}
			return spare <= 0
		})
	},
}}

// eachOfferedUnderQuota checks, at a settle, each unreserved resource in the round's offers that quotas surely bind.
// The check is given the quota of the offer's role, and reports whether a quota leaves no more room.
func eachOfferedUnderQuota(c *Checker, check func(o *model.Offer, name string, own *model.Quota) (tight bool)) {
	On(c, func(e model.Settled) {
		if e.Expired || len(c.Quota) == 0 || c.Round.Raced || c.Start.OfferTimeout > 0 { // an offer may end unseen
			return
		}
		tight := false
		for _, o := range c.Round.Offers {
			if o.Ended != "" || o.Raced && (c.QuotaAt > c.Round.Since || c.FirstFault != 0) {
				continue
			}
			own := cmp.Or(c.Quota[model.TopRole(o.Role)], &model.Quota{})
			for _, item := range o.Resources.Where(func(k resources.Kind) bool { return k.Reservations == "" }) {
				tight = check(o, item.Name, own) || tight
			}
		}
		c.ExercisedIf(tight, e.At)
	})
}

func quotaCallFlaw(c *Checker, call *master.Call_UpdateQuota) model.Flaw {
	var changed []string
	for _, config := range call.QuotaConfigs {
		if flaw := quotaFlaw(config.Role, model.QuotaOf(config)); flaw != "" {
			return flaw
		}
		changed = append(changed, config.Role)
	}
	switch {
	case call.GetForce():
		return ""
	case c.Round.Raced || slices.ContainsFunc(c.Agents, func(a *model.Agent) bool { return a.Link != model.Connected }):
		return model.Unsure
	}
	return capacityFlaw(c, c.QuotaAfter(call), changed)
}

func quotaFlaw(role string, q *model.Quota) model.Flaw {
	for _, amounts := range []map[string]int64{q.Limits, q.Guarantees} {
		for _, name := range slices.Sorted(maps.Keys(amounts)) {
			switch limit, limited := q.Limits[name]; {
			case amounts[name] < 0:
				return model.Negative
			case amounts[name] > largestQuota(name):
				return model.BeyondMaximum
			case name == "ports":
				return model.NotScalar
			case limited && q.Guarantees[name] > limit:
				return model.GuaranteeAboveLimit
			}
		}
	}
	switch {
	case !eligibility.ValidRole(role):
		return model.BadRole
	case role != model.TopRole(role):
		return model.Unsure // quota on nested roles is refused today, and meant to work
	}
	return ""
}

// largestQuota is the most that Mesos takes, in thousandths: an exabyte, or else a trillion (MESOS-10008).
func largestQuota(name string) int64 {
	if name == "mem" || name == "disk" {
		return resources.Milli(1 << 40)
	}
	return resources.Milli(1e12)
}

// capacityFlaw checks all guarantees, and the limits of the roles that a call changes, against the cluster.
func capacityFlaw(c *Checker, quotas map[string]*model.Quota, changed []string) (flaw model.Flaw) {
	guaranteed := map[string]int64{}
	for _, role := range slices.Sorted(maps.Keys(quotas)) {
		q := quotas[role]
		for name, amount := range q.Guarantees {
			guaranteed[name] += amount
			if guaranteed[name] > c.Capacity(name) {
				return model.GuaranteeTooLarge
			}
		}
		for _, name := range slices.Sorted(maps.Keys(q.Limits)) {
			switch least, most := c.Consumed(role, name, false); {
			case !slices.Contains(changed, role):
			case q.Limits[name] < least:
				return model.LimitBelowUse
			case q.Limits[name] < most:
				flaw = model.Unsure
			case q.Limits[name] > c.Capacity(name) && flaw == "":
				flaw = model.LimitTooLarge
			}
		}
	}
	return flaw
}
