package model

import (
	"cmp"
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A Contest is an offer that a framework in another role would also have taken.
// Shares are weighted dominant shares of the roles, without that offer.
type Contest struct {
	Offer             *Offer
	Share, RivalShare float64
	RivalRole         string // the one with the lowest share
	// ParentWeighed is set if either role got its weight while only roles below it were in use.
	ParentWeighed bool
}

// contest looks for a contest where all shares are known: one DECLINE, then one offer, and nothing else in play.
func (l *Model) contest() *Contest {
	calls := l.step().calls
	if !l.Start.Stepped || len(l.quotas) > 0 || len(l.fresh) != 1 || len(calls) != 1 || calls[0].Call.GetDecline() == nil || !l.sharesKnown() {
		return nil
	}
	o := l.fresh[0]
	if o.Raced || o.Resources.Any(reserved) {
		return nil
	}
	var best *Contest
	for f, role := range l.claimants {
		if topRole(role) == topRole(o.Role) || !l.owed(f, role, o.Agent, o.Resources).Equal(o.Resources) {
			continue
		}
		if share := l.share(topRole(role), o); best == nil || share < best.RivalShare {
			best = &Contest{o, l.share(topRole(o.Role), o), share, topRole(role), l.weighedAsParent[topRole(role)] || l.weighedAsParent[topRole(o.Role)]}
		}
	}
	return best
}

// onlyAParent reports whether roles below a role are in use, while no framework is subscribed to the role itself.
func (l *Model) onlyAParent(role string) bool {
	var used []string
	for _, f := range l.Frameworks {
		if !f.Removed {
			used = append(used, f.Roles...)
		}
	}
	if slices.Contains(used, role) {
		return false
	}
	for _, a := range l.Agents {
		for h := range a.holdings {
			used = append(used, h.role)
		}
	}
	return slices.ContainsFunc(used, func(other string) bool { return other != role && resources.Within(other, role) })
}

func (l *Model) sharesKnown() bool {
	for _, a := range l.Agents {
		if a.Link != Connected || a.Total.Any(shared) {
			return false
		}
		for h := range a.holdings {
			if !h.sure {
				return false
			}
		}
	}
	return l.endedAt <= l.settledAt // what ended during the step may have been counted or not
}

func (l *Model) share(role string, without *Offer) float64 {
	var has resources.Set
	for _, a := range l.Agents {
		for h := range a.holdings {
			if topRole(h.role) == role && h.owner != any(without) {
				has = has.Plus(h.resources)
			}
		}
	}
	var dominant float64
	for _, item := range has {
		if total := l.capacity(item.Name); total > 0 && !slices.Contains(l.Start.Unweighed, item.Name) {
			dominant = max(dominant, float64(has.Quantity(item.Name))/float64(total))
		}
	}
	return dominant / cmp.Or(l.weights[role], 1)
}
