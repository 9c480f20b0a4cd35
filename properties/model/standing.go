package model

import (
	"math"
	"regexp"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A Bar is a reason why resources must not be offered to a framework in a role.
type Bar int

// The bars.
const (
	NoBar Bar = iota
	NotItsRole
	AgentAbsent
	AgentDeactivated
	Suppressed
	SuppressedPastAgentChange // the agent has registered again since
	Constrained
	Filtered
	FilteredExtremely  // with a negative or huge refuse_seconds
	FilteredPastRevive // the framework has since revived other roles
	TooSmall
)

// bar says why a framework must not be offered some resources. Only
// restrictions for which binds is true, given the record that made them, count.
func (l *Model) bar(f *Framework, role string, a *Agent, offer resources.Set, binds func(since int) bool) Bar {
	suppression := f.suppressed[role]
	switch {
	case !slices.Contains(f.Roles, role) && binds(f.infoAt):
		return NotItsRole
	case a.Link >= Away && a.linkAt < l.settledAt:
		return AgentAbsent
	case a.Deactivated != 0 && binds(a.Deactivated):
		return AgentDeactivated
	case suppression.sure && suppression.since < a.linkAt:
		return SuppressedPastAgentChange
	case suppression.sure && binds(suppression.since):
		return Suppressed
	case !admits(f.Constraints[role], a.attributes) && binds(f.infoAt):
		return Constrained
	}
	for _, filter := range f.filters[filterKey{role, a}] {
		if filter.sure && l.now < filter.until && filter.resources.Contains(offer) && binds(filter.since) {
			return filter.bar
		}
	}
	return NoBar
}

func always(int) bool { return true }

// claimants yields each connected framework with each of its roles.
func (l *Model) claimants(yield func(*Framework, string) bool) {
	for _, f := range l.connected {
		for _, role := range f.Roles {
			if !yield(f, role) {
				return
			}
		}
	}
}

// visible is the part of some resources that can be offered to a framework in a role.
func visible(f *Framework, role string, free resources.Set) resources.Set {
	refines := f.Can(mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT)
	return free.Where(func(k resources.Kind) bool { return k.UsableBy(role) && (refines || k.Reservations.Depth() < 2) })
}

// reaches reports whether the master offers an agent to a framework at all.
func (l *Model) reaches(f *Framework, a *Agent) bool {
	return !l.Start.FiltersGPUs || f.Can(mesos.FrameworkInfo_Capability_GPU_RESOURCES) || a.Total.Quantity("gpus") == 0
}

// owed is the part of an agent's free resources that must be offered to
// someone, because this framework would take it in this role.
func (l *Model) owed(f *Framework, role string, a *Agent, free resources.Set) resources.Set {
	if a.Link != Connected || a.Deactivated != 0 || f.suppressed[role].since != 0 || !admits(f.Constraints[role], a.attributes) {
		return nil
	}
	if !l.reaches(f, a) {
		return nil
	}
	owed := l.withinQuota(role, visible(f, role, free))
	for _, filter := range f.filters[filterKey{role, a}] {
		if l.now <= filter.expiry {
			owed = owed.Beyond(filter.resources)
		}
	}
	if !l.allocatable(f, role, owed) {
		return nil
	}
	return owed
}

func (l *Model) filtering(f *Framework, role string, a *Agent) bool {
	return slices.ContainsFunc(f.filters[filterKey{role, a}], func(filter *filter) bool { return l.now <= filter.expiry })
}

// barredRival reports whether some other framework has turned these resources down, or cannot have them.
func (l *Model) barredRival(f *Framework, a *Agent, set resources.Set) bool {
	for rival, role := range l.claimants {
		if rival != f && (l.bar(rival, role, a, set, always) != NoBar || len(visible(rival, role, set)) == 0) {
			return true
		}
	}
	return false
}

// allocatable reports whether resources are enough to be offered to a framework in a role.
func (l *Model) allocatable(f *Framework, role string, set resources.Set) bool {
	if len(set) == 0 || len(l.minimums) == 0 || f.takesCrumbs(role) {
		return len(set) > 0
	}
	return slices.ContainsFunc(l.minimums, func(minimum resources.Set) bool {
		short := func(need resources.Item) bool { return size(set, need.Name) < need.Milli }
		return !slices.ContainsFunc(minimum, short)
	})
}

// size is how much of a resource counts towards a minimum, in thousandths. Each value in a range counts as one.
func size(set resources.Set, name string) int64 {
	milli := set.Quantity(name)
	for _, item := range set {
		for _, r := range item.Ranges {
			if item.Name == name {
				milli += 1000 * int64(min(r.End-r.Begin, math.MaxInt32)+1)
			}
		}
	}
	return milli
}

// takesCrumbs reports whether the framework has asked for offers however small.
func (f *Framework) takesCrumbs(role string) bool {
	own := f.Info.OfferFilters[role].MinAllocatableResources
	return own != nil && len(own.Quantities) == 0
}

func parseMinimums(flag string) []resources.Set {
	var minimums []resources.Set
	for text := range strings.SplitSeq(flag, "|") {
		if minimum, err := resources.Parse(text); err == nil && text != "" { // that of cpus:0 is empty, and always met
			minimums = append(minimums, minimum)
		}
	}
	return minimums
}

// admits reports whether offer constraints let an agent through.
func admits(groups [][]history.Constraint, attributes map[string]string) bool {
	return len(groups) == 0 || slices.ContainsFunc(groups, func(group []history.Constraint) bool {
		return !slices.ContainsFunc(group, func(c history.Constraint) bool { return !meets(c, attributes) })
	})
}

func meets(c history.Constraint, attributes map[string]string) bool {
	value, holds := attributes[c.Attribute]
	switch {
	case value == history.NotText && strings.HasPrefix(c.Test, "text_"):
		return true // such a test is left to the scheduler
	case strings.HasSuffix(c.Test, "equals"):
		holds = holds && value == c.Value
	case strings.HasSuffix(c.Test, "matches"):
		matches, _ := regexp.MatchString("^(?:"+c.Value+")$", value)
		holds = holds && matches
	}
	return holds != strings.Contains(c.Test, "not_")
}
