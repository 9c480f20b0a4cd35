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
	Source: "quota.proto, QuotaConfig, and quota.md, Updating Quotas, " +
		"and the test AvailableResourcesSingleDisconnectedAgent",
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
			if o.Ended != "" || o.Raced && (c.QuotaAt > c.Round.Since || disturbed(c)) {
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
	var found []model.Flaw
	for _, config := range call.QuotaConfigs {
		changed, found = append(changed, config.Role), append(found, quotaFlaws(config.Role, model.QuotaOf(config))...)
	}
	for _, flaw := range quotaFlawsByWeight {
		if slices.Contains(found, flaw) {
			return flaw
		}
	}
	switch {
	case call.GetForce():
		return ""
	case c.Round.Raced || slices.ContainsFunc(c.Agents, func(a *model.Agent) bool { return !registered(c, a) }):
		return model.Unsure
	}
	return capacityFlaw(c, c.QuotaAfter(call), changed)
}

// quotaFlawsByWeight orders the flaws of one call. Those that some Mesos lets through come late, and so hide no other.
var quotaFlawsByWeight = flaws(model.Negative, model.GuaranteeAboveLimit, model.BadRole, model.BeyondMaximum,
	model.NotScalar, model.Unsure)

func quotaFlaws(role string, q *model.Quota) (found []model.Flaw) {
	flag := func(flaw model.Flaw, applies bool) {
		if applies {
			found = append(found, flaw)
		}
	}
	for _, amounts := range []map[string]int64{q.Limits, q.Guarantees} {
		for name, amount := range amounts {
			limit, limited := q.Limits[name]
			flag(model.Negative, amount < 0)
			flag(model.BeyondMaximum, amount > largestQuota(name))
			flag(model.NotScalar, name == "ports")
			flag(model.GuaranteeAboveLimit, limited && q.Guarantees[name] > limit)
		}
	}
	flag(model.BadRole, !eligibility.ValidRole(role))
	flag(model.Unsure, role != model.TopRole(role)) // quota on nested roles is refused today, and meant to work
	return found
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

// disturbed reports whether a fault has touched some agent in this round or the one before it.
// Its return, or the master's, can then change what the roles consume after an offer was made.
func disturbed(c *Checker) bool {
	since := 0
	if n := len(c.Settles); n > 2 {
		since = c.Settles[n-3].At
	}
	return slices.ContainsFunc(c.Agents, func(a *model.Agent) bool {
		return a.DisturbedSince(since) || a.LinkAt > since || a.Link == model.Returning
	})
}
