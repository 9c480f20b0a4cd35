package properties

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// One symptom can have many causes. The functions here tell a violation's circumstances, so that a known defect
// excuses only what it can have caused. They never decide whether there is a violation.

// Because gives a violation the fact "cause". Pass it for a %v of the message, where it prints nothing.
func Because(cause string) error { return becauseIf(cause != "", cause) }

func becauseIf(applies bool, cause string) error {
	if !applies {
		return Wrong("")
	}
	return unspoken("cause", cause)
}

// unspoken is a [Fact] that the message leaves out.
func unspoken(name string, value any) error { return Wrong("%.0s", Fact(name, value)) }

// A lateCause is worked out when a wait expires, and not when it begins.
type lateCause func() string

func (cause lateCause) String() string { return cause() }

// followShortfalls returns what tells whether all that is missing from the offers was made by a framework's operations.
func followShortfalls(c *Checker) func(*model.Shortfall) error {
	type filterer struct {
		*model.Framework
		*model.Agent
	}
	shrunk, filtered := map[*model.Agent]resources.Set{}, map[filterer]resources.Set{}
	On(c, func(e model.ResourcesConverted) {
		if e.Flaw != "" || e.Accept == nil {
			return
		}
		if e.From.Any(resources.Kind.IsVolume) && e.To.Any(resources.Kind.IsVolume) {
			shrunk[e.Agent] = shrunk[e.Agent].Plus(e.To.Where(func(k resources.Kind) bool { return !k.IsVolume() }))
		}
		if e.Accept.Call.Accept.GetFilters().GetRefuseSeconds() != 0 {
			by := filterer{e.Accept.Framework, e.Agent}
			filtered[by] = filtered[by].Plus(e.To)
		}
	})
	return func(s *model.Shortfall) error {
		if shrunk[s.Agent].Contains(s.Resources) {
			return Because("freed-by-shrinking")
		}
		if filtered[filterer{s.Framework, s.Agent}].Contains(s.Resources) {
			return Because("made-by-filtered-accept")
		}
		return becauseIf(sumIsInexact(s.Resources), "inexact-sum")
	}
}

// sumIsInexact reports whether a resource comes in several parts, of which one has no exact binary fraction.
func sumIsInexact(set resources.Set) bool {
	const eighth = 125 // no smaller power of two is a whole number of thousandths
	return slices.ContainsFunc(set, func(part resources.Item) bool {
		return part.Milli%eighth != 0 && part.Milli < set.Quantity(part.Name)
	})
}

// followLosses returns what tells how the master came to give up the task of an update.
func followLosses(c *Checker) func(*model.Update) error {
	removed := map[*model.Agent]bool{}
	On(c, func(e model.AgentLost) {
		removed[e.Agent] = e.Reason == model.MachineDown || e.Reason == model.AgentShutDown
	})
	On(c, func(e model.AgentJoining) { removed[e.Agent] = true })
	return func(u *model.Update) error {
		if u.Task == nil || u.Task.Agent == nil || u.Status.GetSource() != mesos.SOURCE_MASTER {
			return Because("")
		}
		a := u.Task.Agent
		if _, down := c.Mode(a.Daemon); u.Because(mesos.REASON_AGENT_REMOVED) {
			return becauseIf(removed[a] || down, "agent-left")
		}
		return becauseIf(a.LinkAt != 0 && !u.Framework.Info.GetCheckpoint(), "disconnected-without-checkpoint")
	}
}

// repeatedInGroup tells whether a task's group names one id twice.
func repeatedInGroup(t *model.Task) error {
	ids := map[string]bool{}
	for _, member := range t.Group {
		ids[member.ID] = true
	}
	return becauseIf(len(ids) < len(t.Group), "id-twice-in-group")
}

// killedWhileStarting tells whether a task that is being killed now belongs to a group
// which the default executor has yet to run, and goes on to start.
func killedWhileStarting(t *model.Task) error {
	ran := slices.ContainsFunc(t.Group, func(member *model.Task) bool { return member.Ran })
	if t.Group == nil || t.Executor.Played() || ran {
		return Because("")
	}
	return unspoken("cause", lateCause(func() string {
		if t.Executor.Started() {
			return "killed-while-group-starts"
		}
		return ""
	}))
}

// followRecalls returns what tells whether an offer of a destroyed volume was left, while another of it was rescinded.
func followRecalls(c *Checker) func(holder any) error {
	peers := map[any][]*model.Offer{}
	On(c, func(e model.ResourcesConverted) {
		volumes := e.From.Where(isShared)
		holds := func(o *model.Offer) bool { return len(o.Resources.Common(volumes)) > 0 }
		holders := slices.Collect(where(e.Agent.Held, holds))
		for _, o := range holders {
			peers[o] = holders
		}
	})
	return func(holder any) error {
		rescinded := func(o *model.Offer) bool { return o.Ended == model.Withdrawn }
		return becauseIf(slices.ContainsFunc(peers[holder], rescinded), "another-offer-rescinded")
	}
}
