package model

import (
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

const (
	defaultRefusal = 5 * time.Second
	longestRefusal = 365 * 24 * time.Hour
	// ShortRefusal is the longest filter that an await-filters step waits out.
	ShortRefusal = 2 * time.Second
)

// A restriction keeps offers from a framework since some record. Unless it is sure, it only may.
type restriction struct {
	since int
	sure  bool
}

type filterKey struct {
	role  string
	agent *Agent
}

// A filter is resources that a framework has refused. It surely holds until
// one time, and surely no longer after another.
type filter struct {
	restriction
	resources resources.Set
	until     time.Duration
	expiry    time.Duration
	bar       Bar
}

// addFilter notes the filter that a call puts on what it leaves of an offer. Without a call it is the default filter.
func (l *Model) addFilter(o *Offer, refused resources.Set, x *Exchange, sure bool) {
	var filters *mesos.Filters
	sent := l.now
	if x != nil {
		filters, sent = x.Call.GetAccept().GetFilters(), x.Sent
		if x.Call.Decline != nil {
			filters = x.Call.Decline.Filters
		}
	}
	asked := filters.GetRefuseSeconds()
	if asked == 0 || len(refused) == 0 {
		return
	}
	length, bar := seconds(asked), Filtered
	if asked < 0 {
		length = defaultRefusal
	}
	if asked < 0 || asked > longestRefusal.Seconds() {
		bar = FilteredExtremely
	}
	key := filterKey{o.Role, o.Agent}
	o.Framework.filters[key] = append(o.Framework.filters[key], &filter{
		restriction: restriction{l.at, sure && !o.Resources.Any(shared)},
		resources:   refused,
		until:       sent + length,
		expiry:      l.now + max(length, l.Start.AllocationInterval),
		bar:         bar,
	})
}

// doubtFilters marks filters that the master may or may not have cleared.
func (f *Framework) doubtFilters(match func(filterKey) bool) {
	for key, filters := range f.filters {
		for _, filter := range filters {
			filter.sure = filter.sure && !match(key)
		}
	}
}

// disproveFilters stops relying on filters that an offer has broken, so that one fault is reported once.
func (f *Framework) disproveFilters(o *Offer) {
	if o.Despite == Filtered || o.Despite == FilteredExtremely || o.Despite == FilteredPastRevive {
		f.doubtFilters(func(k filterKey) bool { return k.role == o.Role })
	}
}

// outlives reports whether an offer is the first since a filter on its resources expired.
func (l *Model) outlives(o *Offer) bool {
	first := false
	for _, filter := range o.Framework.filters[filterKey{o.Role, o.Agent}] {
		if filter.sure && l.now >= filter.until && filter.resources.Contains(o.Resources) {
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
	return roles, containsAll(f.Roles, roles)
}

func (l *Model) revive(f *Framework, roles []string) {
	roles, sure := f.named(roles)
	if !sure {
		f.doubtFilters(func(k filterKey) bool { return slices.Contains(roles, k.role) })
		for _, role := range roles {
			if r, ok := f.suppressed[role]; ok {
				f.suppressed[role] = restriction{since: r.since}
			}
		}
		return
	}
	for _, role := range roles {
		if _, ok := f.suppressed[role]; ok {
			delete(f.suppressed, role)
			l.unblock(Revived, f, role)
		}
	}
	for key, filters := range f.filters {
		if slices.Contains(roles, key.role) {
			delete(f.filters, key)
			l.unblock(Revived, f, key.role)
			continue
		}
		for _, filter := range filters {
			filter.bar = FilteredPastRevive
		}
	}
}

func (l *Model) suppress(f *Framework, roles []string) {
	roles, sure := f.named(roles)
	for _, role := range roles {
		if slices.Contains(f.Roles, role) {
			f.suppress(role, restriction{l.at, sure})
		}
	}
}

func (f *Framework) suppress(role string, r restriction) {
	if !f.suppressed[role].sure {
		f.suppressed[role] = r
	}
}

// ShortFiltersEnd is when the last filter that is about to expire has done so, or zero if there is none.
func (l *Model) ShortFiltersEnd() time.Duration {
	var end time.Duration
	l.eachShortFilter(func(_ *Framework, _ filterKey, filter *filter) { end = max(end, filter.expiry) })
	return end
}

// OnlyLongFilters reports whether there are filters, and each of them has too long left to be waited out.
func (l *Model) OnlyLongFilters() bool {
	long, all := 0, 0
	for _, f := range l.Frameworks {
		for _, filters := range f.filters {
			for _, filter := range filters {
				if all++; filter.expiry-l.now > ShortRefusal {
					long++
				}
			}
		}
	}
	return long > 0 && long == all
}

func (l *Model) eachShortFilter(visit func(*Framework, filterKey, *filter)) {
	for _, f := range l.Frameworks {
		for key, filters := range f.filters {
			for _, filter := range filters {
				if left := filter.expiry - l.now; left > 0 && left <= ShortRefusal {
					visit(f, key, filter)
				}
			}
		}
	}
}

func (l *Model) awaitFilters() {
	l.eachShortFilter(func(f *Framework, key filterKey, _ *filter) { l.unblock(Expired, f, key.role) })
}

// Restricted reports whether a REVIVE may make a difference to a framework.
func (l *Model) Restricted(f *Framework) bool { return len(f.suppressed)+len(f.filters) > 0 }
