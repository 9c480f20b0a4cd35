package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	mesosquota "github.com/mesos/mesos-go/api/v1/lib/quota"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// The flaws of a quota or a weight.
const (
	Negative            Flaw = "negative"
	NotScalar           Flaw = "not-scalar"
	BeyondMaximum       Flaw = "beyond-maximum"
	GuaranteeAboveLimit Flaw = "guarantee-above-limit"
	GuaranteeTooLarge   Flaw = "guarantee-above-cluster"
	LimitTooLarge       Flaw = "limit-above-cluster"
	LimitBelowUse       Flaw = "limit-below-use"
	NotPositive         Flaw = "not-positive"
)

// A quota holds thousandths by resource name.
type quota struct {
	since              int
	limits, guarantees map[string]int64
}

func (q *quota) String() string { return fmt.Sprint("limits ", q.limits, " guarantees ", q.guarantees) }

func quotaOf(config *mesosquota.QuotaConfig) *quota {
	read := func(values map[string]mesos.Value_Scalar) map[string]int64 {
		amounts := map[string]int64{}
		for name, value := range values {
			amounts[name] = resources.Milli(value.Value)
		}
		return amounts
	}
	q := &quota{limits: read(config.Limits), guarantees: read(config.Guarantees)}
	maps.DeleteFunc(q.guarantees, func(_ string, amount int64) bool { return amount == 0 }) // it is the default
	return q
}

func (q *quota) empty() bool { return len(q.limits)+len(q.guarantees) == 0 }

// QuotaRoles lists the roles that have a quota.
func (l *Model) QuotaRoles() []string { return slices.Sorted(maps.Keys(l.quotas)) }

// WeightedRoles lists the roles whose weight has been set.
func (l *Model) WeightedRoles() []string { return slices.Sorted(maps.Keys(l.weights)) }

func topRole(role string) string {
	top, _, _ := strings.Cut(role, "/")
	return top
}

func (l *Model) updateQuota(x *Exchange) {
	call := x.OperatorCall.UpdateQuota
	after, flaw := maps.Clone(l.quotas), Flaw("")
	for i := range call.QuotaConfigs {
		role, q := call.QuotaConfigs[i].Role, quotaOf(&call.QuotaConfigs[i])
		if q.since, after[role] = l.at, q; q.empty() {
			delete(after, role)
		}
		if flaw == "" {
			flaw = quotaFlaw(role, q)
		}
	}
	if flaw == "" && !call.GetForce() {
		flaw = l.capacityFlaw(after)
	}
	if l.rule(x, QuotaCalls, flaw) {
		l.quotas, l.quotasAt, l.step().rescind = after, l.at, Rescinded
	}
}

// largestQuota is the most that Mesos takes, in thousandths: an exabyte, or else a trillion (MESOS-10008).
func largestQuota(name string) int64 {
	if name == "mem" || name == "disk" {
		return resources.Milli(1 << 40)
	}
	return resources.Milli(1e12)
}

func quotaFlaw(role string, q *quota) Flaw {
	for _, amounts := range []map[string]int64{q.limits, q.guarantees} {
		for _, name := range slices.Sorted(maps.Keys(amounts)) {
			limit, limited := q.limits[name]
			switch {
			case amounts[name] < 0:
				return Negative
			case amounts[name] > largestQuota(name):
				return BeyondMaximum
			case name == "ports":
				return NotScalar
			case limited && q.guarantees[name] > limit:
				return GuaranteeAboveLimit
			}
		}
	}
	switch {
	case !validRole(role):
		return BadRole
	case role != topRole(role):
		return Unsure // quota on nested roles is refused today, and meant to work
	}
	return ""
}

// capacityFlaw checks the quotas that the latest call has set against the size of the cluster.
func (l *Model) capacityFlaw(quotas map[string]*quota) Flaw {
	if l.step().Race || slices.ContainsFunc(l.Agents, func(a *Agent) bool { return a.Link != Connected }) {
		return Unsure
	}
	guaranteed := map[string]int64{}
	flaw := Flaw("")
	for _, role := range slices.Sorted(maps.Keys(quotas)) {
		q := quotas[role]
		for name, amount := range q.guarantees {
			if guaranteed[name] += amount; guaranteed[name] > l.capacity(name) {
				return GuaranteeTooLarge
			}
		}
		for _, name := range slices.Sorted(maps.Keys(q.limits)) {
			switch least, most := l.consumed(role, name, false); {
			case q.since != l.at:
			case q.limits[name] < least:
				return LimitBelowUse
			case q.limits[name] < most:
				flaw = Unsure
			case q.limits[name] > l.capacity(name) && flaw == "":
				flaw = LimitTooLarge
			}
		}
	}
	return flaw
}

func (l *Model) capacity(name string) int64 {
	var sum int64
	for _, a := range l.Agents {
		if a.Link < Unreachable {
			sum += a.Total.Quantity(name)
		}
	}
	return sum
}

// consumed bounds what a top-level role has of a resource: all that is
// reserved for it or its children, and what they use or are offered beyond that.
func (l *Model) consumed(role, name string, withOffers bool) (least, most int64) {
	for _, a := range l.Agents {
		if a.Link == Removed {
			continue
		}
		count := func(amount int64, sure bool) {
			if most += amount; sure && a.Link == Connected {
				least += amount
			}
		}
		count(a.Total.Where(func(k resources.Kind) bool { return topRole(k.Role()) == role }).Quantity(name), true)
		for h := range a.holdings {
			if _, offered := h.owner.(*Offer); topRole(h.role) == role && (withOffers || !offered) {
				count(h.resources.Get(resources.Kind{Name: name}).Milli, h.sure)
			}
		}
	}
	return least, most
}

// headroom bounds the unreserved amount of a resource that is free beyond what unmet guarantees need.
func (l *Model) headroom(name string) (least, most int64, needed bool) {
	for role, q := range l.quotas {
		if guarantee := q.guarantees[name]; guarantee > 0 {
			has, mayHave := l.consumed(role, name, true)
			least, most, needed = least-max(guarantee-has, 0), most-max(guarantee-mayHave, 0), needed || guarantee > has
		}
	}
	for _, a := range l.Agents {
		free, mayBeFree := a.free()
		if a.Link == Connected {
			least += free.Get(resources.Kind{Name: name}).Milli
		}
		if a.Link != Removed {
			most += mayBeFree.Get(resources.Kind{Name: name}).Milli
		}
	}
	return least, most, needed
}

// withinQuota is the part of some free resources that quotas surely let a role have.
func (l *Model) withinQuota(role string, free resources.Set) resources.Set {
	if len(l.quotas) == 0 {
		return free
	}
	if l.awaitsAgents() {
		return nil // a new master holds offers back until it knows what the roles consume
	}
	own := l.quotas[topRole(role)]
	var allowed []resources.Item
	for _, item := range free {
		if item.Reservations == "" && item.Milli > 0 {
			item.Milli = min(item.Milli, l.room(role, item.Name))
		}
		if item.Reservations == "" || own == nil {
			allowed = append(allowed, item)
		}
	}
	return resources.Of(allowed...)
}

// room is how much more of an unreserved resource a role may surely have.
func (l *Model) room(role, name string) int64 {
	room := l.capacity(name)
	if spare, _, needed := l.headroom(name); needed {
		room = spare
	}
	q := l.quotas[topRole(role)]
	if q == nil {
		return room
	}
	_, has := l.consumed(topRole(role), name, true)
	if role == topRole(role) {
		room = max(room, q.guarantees[name]-has)
	}
	if limit, limited := q.limits[name]; limited {
		room = min(room, limit-has)
	}
	return room
}

// A QuotaExcess is an offer that went past its role's limit, or into what another role's guarantee needs.
type QuotaExcess struct {
	Offer     *Offer
	Name      string
	Amount    float64
	OverLimit bool
}

func (l *Model) checkQuotas(s *Settle) {
	if len(l.quotas) == 0 || l.step().Race || l.Start.OfferTimeout > 0 { // an offer may have ended unseen
		return
	}
	for _, o := range l.fresh {
		if o.Ended != "" || o.Raced && l.quotasAt > l.settledAt || l.FirstFault != 0 && o.Raced {
			continue
		}
		for _, item := range o.Resources.Where(unreserved) {
			l.checkQuotaOn(s, o, item.Name)
		}
	}
}

func (l *Model) checkQuotaOn(s *Settle, o *Offer, name string) {
	role := topRole(o.Role)
	own := l.quotas[role]
	if own == nil {
		own = &quota{}
	}
	// Mesos says that it supports no quota on nested roles, and offers them past their parent's limit.
	if limit, limited := own.limits[name]; limited && name != "ports" && o.Role == role {
		has, _ := l.consumed(role, name, true)
		for _, later := range l.fresh {
			if later.Ended == "" && later.Role != role && topRole(later.Role) == role {
				has -= later.Resources.Get(resources.Kind{Name: name}).Milli
			}
		}
		if s.Limited = s.Limited || has >= limit; has > limit {
			s.Excesses = append(s.Excesses, QuotaExcess{o, name, float64(has-limit) / 1000, true})
		}
	}
	if _, spare, needed := l.headroom(name); needed && own.guarantees[name] == 0 {
		if s.Guarded = s.Guarded || spare <= 0; spare < 0 {
			s.Excesses = append(s.Excesses, QuotaExcess{o, name, float64(-spare) / 1000, false})
		}
	}
}

func (l *Model) updateWeights(x *Exchange) {
	infos, flaw := x.OperatorCall.UpdateWeights.WeightInfos, Flaw("")
	for _, info := range infos {
		if info.Weight <= 0 {
			flaw = NotPositive
		} else if !validRole(info.GetRole()) {
			flaw = BadRole
		}
	}
	if l.rule(x, WeightCalls, flaw) {
		l.step().rescind = Rescinded
		for _, info := range infos {
			l.weights[info.GetRole()], l.weighedAsParent[info.GetRole()] = info.Weight, l.onlyAParent(info.GetRole())
		}
	}
}

func (l *Model) oweQuotasAndWeights(p Promise) {
	if len(l.quotas) > 0 {
		l.oweState(p, master.Call_GET_QUOTA, func(r *master.Response) string {
			var listed, want []string
			for _, config := range r.GetGetQuota().GetStatus().Configs {
				if q := quotaOf(&config); !q.empty() {
					listed = append(listed, fmt.Sprint(config.Role, " ", q))
				}
			}
			for role, q := range l.quotas {
				want = append(want, fmt.Sprint(role, " ", q))
			}
			return compareLists("GET_QUOTA", listed, want)
		})
	}
	if len(l.weights) > 0 {
		l.oweState(p, master.Call_GET_WEIGHTS, func(r *master.Response) string {
			for role, weight := range l.weights {
				if weight != 1 && !slices.ContainsFunc(r.GetGetWeights().GetWeightInfos(), func(w mesos.WeightInfo) bool { return w.GetRole() == role && w.Weight == weight }) {
					return fmt.Sprintf("GET_WEIGHTS lacks the weight %v of %s", weight, role)
				}
			}
			return ""
		})
	}
}
