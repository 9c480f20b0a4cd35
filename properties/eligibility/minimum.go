package eligibility

import (
	"math"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// DefaultMinimum is Mesos's default for --min_allocatable_resources.
const DefaultMinimum = "cpus:0.01|mem:32"

// A Minimum lists alternatives, one of which an offer must contain. With no alternatives, any offer is large enough.
type Minimum []resources.Set

// ParseMinimum reads the master's --min_allocatable_resources. It leaves out what a master would not start with.
// An alternative such as cpus:0 asks for nothing, so that every offer meets it.
func ParseMinimum(flag string) Minimum {
	var m Minimum
	for text := range strings.SplitSeq(flag, "|") {
		alternative, err := resources.Parse(text)
		if err == nil && text != "" {
			m = append(m, alternative)
		}
	}
	return m
}

// OwnMinimum returns the minimum in a framework's offer_filters for a role, if it has set one.
func OwnMinimum(info *mesos.FrameworkInfo, role string) (Minimum, bool) {
	own := info.OfferFilters[role].MinAllocatableResources
	if own == nil {
		return nil, false
	}
	var m Minimum
	for _, alternative := range own.Quantities {
		var items []resources.Item
		for name, scalar := range alternative.Quantities {
			items = append(items, resources.Scalar(name, scalar.Value))
		}
		m = append(m, resources.Of(items...))
	}
	return m, true
}

// For returns the minimum that holds for a framework in a role, where m is the master's. Its own replaces that.
func (m Minimum) For(info *mesos.FrameworkInfo, role string) Minimum {
	if own, ok := OwnMinimum(info, role); ok {
		return own
	}
	return m
}

// Admits reports whether a set is large enough to be offered. The empty set never is.
func (m Minimum) Admits(set resources.Set) bool {
	if len(set) == 0 {
		return false
	}
	short := func(need resources.Item) bool { return size(set, need.Name) < need.Milli }
	met := func(alternative resources.Set) bool { return !slices.ContainsFunc(alternative, short) }
	return len(m) == 0 || slices.ContainsFunc(m, met)
}

// size is how much of a resource counts towards a minimum, in thousandths. Each value in a range counts as one.
func size(set resources.Set, name string) int64 {
	var milli int64
	for i := range set {
		if set[i].Name != name {
			continue
		}
		milli += set[i].Milli
		for _, r := range set[i].Ranges {
			milli += 1000 * int64(min(r.End-r.Begin, math.MaxInt32)+1)
		}
	}
	return milli
}
