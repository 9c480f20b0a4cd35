package model

import (
	"cmp"
	"maps"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

const (
	// DefaultRefusal is as long as a filter lasts if a framework does not say.
	DefaultRefusal = 5 * time.Second
	// LongestRefusal is as long as a filter lasts, whatever a framework asks for.
	LongestRefusal = 365 * 24 * time.Hour
	// ShortRefusal is the most that a filter may have left if it is to be waited out.
	ShortRefusal = 2 * time.Second
)

// A restriction keeps offers from a framework since some record. Unless it is sure, it only may.
type restriction struct {
	since int
	sure  bool

	filterCleared bool // of a suppression: see [Bar.FilterCleared]
}

type filterKey struct {
	role  string
	agent *Agent
}

// A filter is resources that a framework has refused. It surely holds until one time,
// and surely no longer after its expiry.
type filter struct {
	restriction
	resources     resources.Set
	until, expiry time.Duration
	asked         float64 // as refuse_seconds
	framework     *Framework
	role          string
}

// refuse notes the filter that a call puts on what it leaves of an offer. Without a call it is the default filter.
func (o *Offer) refuse(refused resources.Set, x *Exchange, sure bool) {
	line := o.Framework.line
	var filters *mesos.Filters
	sent := line.Now
	if x != nil {
		filters, sent = cmp.Or(x.Call.GetDecline().GetFilters(), x.Call.GetAccept().GetFilters()), x.Sent
	}
	asked := filters.GetRefuseSeconds()
	if asked == 0 || len(refused) == 0 {
		return
	}
	length := seconds(asked)
	if asked < 0 {
		length = DefaultRefusal
	}
	added := &filter{
		restriction: restriction{since: line.At, sure: sure && !o.Resources.Any(shared)},
		resources:   refused,
		until:       sent + length,
		expiry:      line.Now + max(length, line.Start.AllocationInterval),
		asked:       asked,
		framework:   o.Framework,
		role:        o.Role,
	}
	key := filterKey{o.Role, o.Agent}
	o.Framework.filters[key] = append(o.Framework.filters[key], added)
	o.Agent.filters = append(o.Agent.filters, added)
}

// Filters reports whether the framework has had a filter on an agent since its last REVIVE, and whether one may last.
func (f *Framework) Filters(role string, a *Agent) (had, lasts bool) {
	filters := f.filters[filterKey{role, a}]
	unexpired := func(filter *filter) bool { return f.line.Now <= filter.expiry }
	return len(filters) > 0, slices.ContainsFunc(filters, unexpired)
}

// SuppressionChangesWith reports whether new roles would add one that is suppressed, or drop one that may be.
func (f *Framework) SuppressionChangesWith(roles, suppressed []string) bool {
	added := func(role string) bool { return !slices.Contains(f.Roles, role) }
	dropped := func(role string) bool { return f.suppressed[role].since != 0 && !slices.Contains(roles, role) }
	return slices.ContainsFunc(suppressed, added) || slices.ContainsFunc(f.Roles, dropped)
}

// Restricted reports whether a REVIVE may make a difference to a framework.
func (*FrameworkSet) Restricted(f *Framework) bool { return len(f.suppressed)+len(f.filters) > 0 }

// doubtFilters marks filters that the master may or may not have cleared.
func (f *Framework) doubtFilters(match func(filterKey) bool) {
	for key, filters := range f.filters {
		for _, filter := range filters {
			filter.sure = filter.sure && !match(key)
		}
	}
}

// outlivesFilter reports whether the offer is the first since a filter on its resources expired.
func (o *Offer) outlivesFilter() bool {
	first := false
	for _, filter := range o.Framework.filters[filterKey{o.Role, o.Agent}] {
		if filter.sure && o.Framework.line.Now >= filter.until && filter.resources.Contains(o.Resources) {
			first, filter.sure = true, false
		}
	}
	return first
}

// named resolves the roles of a REVIVE or SUPPRESS. If one is not subscribed, the master may ignore the call.
func (f *Framework) named(roles []string) (_ []string, sure bool) {
	if len(roles) == 0 {
		return f.Roles, true
	}
	return roles, !slices.ContainsFunc(roles, func(role string) bool { return !slices.Contains(f.Roles, role) })
}

func (f *Framework) revive(roles []string) {
	roles, sure := f.named(roles)
	revived := func(key filterKey) bool { return slices.Contains(roles, key.role) }
	for _, role := range roles {
		if r, ok := f.suppressed[role]; ok && sure {
			delete(f.suppressed, role)
			f.unblock(role, Revived)
		} else if ok {
			f.suppressed[role] = restriction{since: r.since}
		}
	}
	if !sure {
		f.doubtFilters(revived)
		return
	}
	f.RevivedAt = f.line.At
	for _, role := range roles { // in order, since the first to free something is taken for the cause
		if f.clearFilters(func(key filterKey) bool { return key.role == role }) {
			f.unblock(role, Revived)
		}
	}
}

func (f *Framework) suppress(roles []string) {
	roles, sure := f.named(roles)
	for _, role := range roles {
		if slices.Contains(f.Roles, role) && !f.suppressed[role].sure {
			f.suppressed[role] = restriction{since: f.line.At, sure: sure}
		}
	}
}

// setSuppressed follows the suppressed_roles of a SUBSCRIBE or an UPDATE_FRAMEWORK.
func (f *Framework) setSuppressed(roles []string) {
	for _, role := range slices.Sorted(maps.Keys(f.suppressed)) {
		if !slices.Contains(roles, role) {
			f.unsuppress(role)
			f.unblock(role, Unsuppressed)
		}
	}
	f.doubtFilters(func(k filterKey) bool { return !slices.Contains(f.Roles, k.role) })
	for _, role := range roles {
		if !f.suppressed[role].sure {
			f.suppressed[role] = restriction{since: f.line.At, sure: true}
		}
	}
}

// unsuppress is like a REVIVE of the role since MESOS-9932, which came in the same release as UPDATE_FRAMEWORK.
func (f *Framework) unsuppress(role string) {
	if f.suppressed[role].sure && f.line.Has(history.UpdateFramework) {
		f.clearFilters(func(key filterKey) bool { return key.role == role })
	}
	f.doubtFilters(func(key filterKey) bool { return key.role == role })
	delete(f.suppressed, role)
}

// clearFilters removes the filters that match, and reports whether there were any.
func (f *Framework) clearFilters(match func(filterKey) bool) bool {
	before := len(f.filters)
	maps.DeleteFunc(f.filters, func(key filterKey, _ []*filter) bool { return match(key) })
	return len(f.filters) < before
}

// changeAttributes follows an agent that returns with other attributes. As Mesos's test RemoveFilters asserts,
// no filter on it lasts: a framework may have refused the agent for what it was.
func (a *Agent) changeAttributes() {
	for _, filter := range a.filters {
		f, role := filter.framework, filter.role
		cleared := f.clearFilters(func(key filterKey) bool { return key == filterKey{role, a} })
		if suppression, ok := f.suppressed[role]; ok && cleared {
			suppression.filterCleared = true
			f.suppressed[role] = suppression
		}
	}
}

// OutlastsDefault reports whether a filter that asked for more than [LongestRefusal] surely holds,
// though the default filter would have expired, and the allocator would have run since.
func (set *FrameworkSet) OutlastsDefault() bool {
	outlasts := func(filter *filter) bool {
		age := set.line.Now - set.line.History[filter.since].At
		huge := filter.asked > LongestRefusal.Seconds()
		return filter.sure && huge && age > DefaultRefusal+set.line.Start.AllocationInterval
	}
	for _, f := range set.connected {
		for _, filters := range f.filters {
			if slices.ContainsFunc(filters, outlasts) {
				return true
			}
		}
	}
	return false
}

// eachFilter shows every filter, with the time that it has left at most.
func (set *FrameworkSet) eachFilter(visit func(f *Framework, role string, left time.Duration)) {
	for _, f := range set.Frameworks {
		for key, filters := range f.filters {
			for _, filter := range filters {
				visit(f, key.role, filter.expiry-set.line.Now)
			}
		}
	}
}

func short(left time.Duration) bool { return left > 0 && left <= ShortRefusal }

// ShortFiltersEnd is when the last filter that is about to expire has done so, or zero if there is none.
func (set *FrameworkSet) ShortFiltersEnd() (end time.Duration) {
	set.eachFilter(func(_ *Framework, _ string, left time.Duration) {
		if short(left) {
			end = max(end, set.line.Now+left)
		}
	})
	return end
}

// OnlyLongFilters reports whether there are filters, and each of them has too long left to be waited out.
func (set *FrameworkSet) OnlyLongFilters() bool {
	var lefts []time.Duration
	set.eachFilter(func(_ *Framework, _ string, left time.Duration) { lefts = append(lefts, left) })
	return len(lefts) > 0 && slices.Min(lefts) > ShortRefusal
}

func (set *FrameworkSet) outwaitFilters() {
	set.eachFilter(func(f *Framework, role string, left time.Duration) {
		if short(left) {
			f.unblock(role, Expired)
		}
	})
}
