package model

import (
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A Cause is why resources should be offered: what freed them, or what made a framework eligible for them.
type Cause int

// The causes. Where several could explain a leak, a later one is the likelier.
const (
	Unexplained Cause = iota + 1
	Declined
	Rescinded
	Converted // an operator's reservation or volume call took the offer
	Rescheduled
	TaskEnded
	Reconnected
	TornDown
	AgentReturned
	ReservationFreed
	ExecutorExited
	InvalidAccept
	VolumeChanged

	// These do not free anything.
	Revived
	Unsuppressed
	Expired
	Reactivated
	BeyondFilter    // it is more than the framework declined
	BehindIncapable // another framework in the role lacks the capability to see it
	AtMinimum       // it reaches the minimum size only exactly, as the sum of several reservations
	PassedOver      // the allocator has it, and gave it to no one
)

// A Release is a moment from which some resources on an agent are due to be offered.
type Release struct {
	At    int
	Cause Cause
	// OfferedAt is the first offer that held some of them, or 0.
	OfferedAt int

	left resources.Set // what of them has stayed free ever since
}

func (l *Model) release(a *Agent, set resources.Set, cause Cause) {
	if set = set.Where(unshared); len(set) > 0 {
		r := &Release{At: l.at, Cause: cause, left: set}
		l.Releases, a.releases = append(l.Releases, r), append(a.releases, r)
	}
}

// unblock notes that a framework has become eligible, in a role, for what is free.
func (l *Model) unblock(cause Cause, f *Framework, role string) {
	l.step().unblock = cause
	for _, a := range l.Agents {
		if !slices.ContainsFunc(a.releases, func(r *Release) bool { return r.At == l.at && r.Cause == cause }) {
			l.release(a, visible(f, role, a.slack), cause)
		}
	}
}

// closeReleases forgets releases as far as their resources are no longer free.
func (a *Agent) closeReleases(free resources.Set) {
	a.releases = slices.DeleteFunc(a.releases, func(r *Release) bool {
		r.left = r.left.Common(free)
		return len(r.left) == 0 || r.Cause >= Revived
	})
}

// leakCause names the release that best explains why resources have vanished.
func (a *Agent) leakCause(missing resources.Set) Cause {
	best, bestFit := Unexplained, 0
	for _, r := range a.releases {
		if r.Cause >= Revived || len(r.left.Common(missing)) == 0 {
			continue
		}
		fit := 1
		if r.left.Contains(missing) && r.Cause != Declined {
			fit = 2
		}
		if fit > bestFit || fit == bestFit && r.Cause > best {
			best, bestFit = r.Cause, fit
		}
	}
	return best
}
