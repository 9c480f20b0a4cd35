package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/quota"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// Quotas are the quota and the weight of each role that has one.
type Quotas struct {
	Quota   map[string]*Quota
	QuotaAt int // the latest change
	Weights map[string]float64

	line   *Timeline
	agents *AgentSet
}

// A Quota holds thousandths by resource name.
type Quota struct{ Limits, Guarantees map[string]int64 }

func (q *Quota) String() string { return fmt.Sprint("limits ", q.Limits, " guarantees ", q.Guarantees) }

// Empty reports whether the quota is that of a role without one.
func (q *Quota) Empty() bool { return len(q.Limits)+len(q.Guarantees) == 0 }

// QuotaOf reads a quota.
func QuotaOf(config quota.QuotaConfig) *Quota {
	read := func(values map[string]mesos.Value_Scalar) map[string]int64 {
		amounts := map[string]int64{}
		for name, value := range values {
			amounts[name] = resources.Milli(value.Value)
		}
		return amounts
	}
	q := &Quota{Limits: read(config.Limits), Guarantees: read(config.Guarantees)}
	maps.DeleteFunc(q.Guarantees, func(_ string, amount int64) bool { return amount == 0 }) // it is the default
	return q
}

// TopRole is a role's ancestor at the top level, or the role itself.
func TopRole(role string) string {
	top, _, _ := strings.Cut(role, "/")
	return top
}

// QuotaRoles lists the roles that have a quota.
func (qs *Quotas) QuotaRoles() []string { return slices.Sorted(maps.Keys(qs.Quota)) }

// WeightedRoles lists the roles whose weight has been set.
func (qs *Quotas) WeightedRoles() []string { return slices.Sorted(maps.Keys(qs.Weights)) }

// QuotaAfter is what [Quotas.Quota] would be if the master took a call.
func (qs *Quotas) QuotaAfter(call *master.Call_UpdateQuota) map[string]*Quota {
	after := maps.Clone(qs.Quota)
	for _, config := range call.QuotaConfigs {
		after[config.Role] = QuotaOf(config)
	}
	maps.DeleteFunc(after, func(_ string, q *Quota) bool { return q.Empty() })
	return after
}

func (qs *Quotas) updateQuota(call *master.Call_UpdateQuota) {
	qs.Quota, qs.QuotaAt, qs.line.Round.rescinds = qs.QuotaAfter(call), qs.line.At, Rescinded
}

func (qs *Quotas) updateWeights(call *master.Call_UpdateWeights) {
	qs.line.Round.rescinds = Rescinded
	for _, info := range call.WeightInfos {
		qs.Weights[info.GetRole()] = info.Weight
	}
}

// Consumed bounds what a top-level role has of a resource: all that is
// reserved for it or its children, and what they use or are offered beyond that.
func (qs *Quotas) Consumed(role, name string, withOffers bool) (least, most int64) {
	for _, a := range qs.agents.Agents {
		if a.Link == Removed {
			continue
		}
		count := func(amount int64, sure bool) {
			most += amount
			if sure && a.Link == Connected {
				least += amount
			}
		}
		count(a.Total.Where(func(k resources.Kind) bool { return TopRole(k.Role()) == role }).Quantity(name), true)
		for h := range a.Holdings {
			if TopRole(h.Role) == role && (withOffers || !h.Offered) {
				count(h.Resources.Get(resources.Kind{Name: name}).Milli, h.Sure)
			}
		}
	}
	return least, most
}

// Headroom bounds the unreserved amount of a resource that is free beyond what unmet guarantees need.
// It reports whether some guarantee may be unmet.
func (qs *Quotas) Headroom(name string) (least, most int64, needed bool) {
	for role, q := range qs.Quota {
		if guarantee := q.Guarantees[name]; guarantee > 0 {
			has, mayHave := qs.Consumed(role, name, true)
			least, most = least-max(guarantee-has, 0), most-max(guarantee-mayHave, 0)
			needed = needed || guarantee > has
		}
	}
	for _, a := range qs.agents.Agents {
		free, mayBeFree := a.Free()
		if a.Link == Connected {
			least += free.Get(resources.Kind{Name: name}).Milli
		}
		if a.Link != Removed {
			most += mayBeFree.Get(resources.Kind{Name: name}).Milli
		}
	}
	return least, most, needed
}

// allow returns the part of some free resources that quotas surely let a role have.
func (qs *Quotas) allow(role string, free resources.Set) resources.Set {
	if len(qs.Quota) == 0 {
		return free
	}
	if qs.agents.Recovering() {
		return nil // a new master holds offers back until it knows what the roles consume
	}
	var allowed []resources.Item
	for _, item := range free {
		if item.Reservations == "" && item.Milli > 0 {
			item.Milli = min(item.Milli, qs.room(role, item.Name))
		}
		if item.Reservations == "" || qs.Quota[TopRole(role)] == nil {
			allowed = append(allowed, item)
		}
	}
	return resources.Of(allowed...)
}

// room is how much more of an unreserved resource a role may surely have.
func (qs *Quotas) room(role, name string) int64 {
	room := qs.agents.Capacity(name)
	if spare, _, needed := qs.Headroom(name); needed {
		room = spare
	}
	q := qs.Quota[TopRole(role)]
	if q == nil {
		return room
	}
	_, has := qs.Consumed(TopRole(role), name, true)
	if role == TopRole(role) {
		room = max(room, q.Guarantees[name]-has)
	}
	if limit, limited := q.Limits[name]; limited {
		room = min(room, limit-has)
	}
	return room
}
