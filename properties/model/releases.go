package model

import (
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/eligibility"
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
)

// Frees reports whether the cause frees resources, rather than making a framework eligible for them.
func (c Cause) Frees() bool { return c < Revived }

// A Release is a moment from which some resources on an agent are due to be offered.
type Release struct {
	At    int
	Cause Cause
	Left  resources.Set // what of them has stayed free ever since

	offered bool
}

func (a *Agent) release(set resources.Set, cause Cause) {
	if set = set.Where(unshared); len(set) > 0 {
		a.Releases = append(a.Releases, &Release{At: a.line.At, Cause: cause, Left: set})
	}
}

// unblock notes that the framework has become eligible, in a role, for what is free.
func (f *Framework) unblock(role string, cause Cause) {
	f.line.Round.Unblocked = cause
	noted := func(r *Release) bool { return r.At == f.line.At && r.Cause == cause }
	for _, a := range f.agents.Agents {
		if !slices.ContainsFunc(a.Releases, noted) {
			a.release(eligibility.Visible(&f.Info, role, a.slack), cause)
		}
	}
}

// closeRound forgets releases as far as their resources are no longer free. It returns what is surely free.
func (a *Agent) closeRound() (free resources.Set) {
	free, a.slack = a.Free()
	a.Releases = slices.DeleteFunc(a.Releases, func(r *Release) bool {
		r.Left = r.Left.Common(a.slack)
		return len(r.Left) == 0 || !r.Cause.Frees()
	})
	return free
}
