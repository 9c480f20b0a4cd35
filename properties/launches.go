package properties

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

const reasonsDoc = "task-state-reasons.md, "

// taskFlaws are the flaws that a task can have alone and in a group.
var taskFlaws = flaws(model.BadResources, model.HasID, model.BadID, model.DuplicateID, model.WrongAgent,
	model.NegativeGrace, model.NoResources, model.TooLarge)

var launchProperties = []Property{{
	ID:        "tasks.ports-exclusive",
	Guarantee: "A group in which two tasks take the same port is refused.",
	Source:    Suite,
	Kinds:     refusedKinds(flaws(model.SamePort)),
	Watch: func(c *Checker) {
		invalidRefused(c, func(_ *model.Task, flaw model.Flaw) bool { return flaw == model.SamePort })
	},
}, {
	ID:        "tasks.group-atomic",
	Guarantee: "If one task of a group is invalid, or the group does not fit, every member gets TASK_ERROR.",
	Source:    "nested-container-and-task-group.md, Task Groups",
	Assumes:   OnlyClient,
	Kinds:     refusedKinds(taskFlaws),
	Watch: func(c *Checker) {
		invalidRefused(c, func(t *model.Task, flaw model.Flaw) bool { return t.Group != nil && flaw != model.SamePort })
	},
}, {
	ID:        "tasks.invalid-refused",
	Guarantee: "An invalid task gets TASK_ERROR and does not start.",
	Source:    reasonsDoc + "TASK_ERROR",
	Assumes:   OnlyClient,
	Kinds:     refusedKinds(append(flaws(model.NoCommand, model.TwoCommands), taskFlaws...)),
	Watch: func(c *Checker) {
		invalidRefused(c, func(t *model.Task, _ model.Flaw) bool { return t.Group == nil })
	},
}, {
	ID:        "tasks.valid-launch-runs",
	Guarantee: "A valid task on valid offers reaches TASK_RUNNING, and runs until something ends it.",
	Source:    schedulerAPI + "ACCEPT",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-running", "ended-*"),
	Followed:  true,
	Watch: func(c *Checker) {
		afterDrain, afterKill := followDrains(c), followEarlyKills(c)
		On(c, func(e model.TaskLaunched) {
			if t := e.Task; t.Flaw == "" {
				wait := c.Await("not-running", func() bool { return t.Ran || t.Final != nil },
					"%v did not reach TASK_RUNNING", t)
				wait.About(t).Unless(func() bool { return t.KilledStaging })
			}
		})
		On(c, func(e model.TaskUpdated) {
			t, end := e.Task, e.Update
			switch {
			case t == nil || t.Flaw != "" || t.Final != end:
			case end.Because(mesos.REASON_INVALID_OFFERS): // offers.held-stay-valid reports it
			case end.Unasked || end.State == mesos.TASK_ERROR && !t.Clashes:
				c.Violation(end.At, "ended-"+reasonOf(end), "%v got %v for no reason: %q%v%v%v",
					t, Fact("state", end.State), end.Status.GetMessage(), afterDrain(t), afterKill(t),
					unspoken("source", end.Status.GetSource()))
			}
		})
	},
}}

// invalidRefused requires TASK_ERROR for the invalid tasks on valid offers that match.
// A task without a flaw of its own has that of the member that spoils its group.
func invalidRefused(c *Checker, matches func(*model.Task, model.Flaw) bool) {
	tasksRefused(c, func(t *model.Task) model.Flaw {
		flaw := t.Flaw
		if flaw == model.BadGroup {
			flaw = t.Group[slices.IndexFunc(t.Group, func(member *model.Task) bool { return member.Flaw != flaw })].Flaw
		}
		if flaw == model.BadOffers || !matches(t, flaw) {
			return ""
		}
		return flaw
	}, mesos.TASK_ERROR)
}

// followEarlyKills returns what to add to the message about a task that never started,
// if another task of its executor was killed before that had started.
func followEarlyKills(c *Checker) func(*model.Task) any {
	killed := map[*model.Task]*model.Task{}
	On(c, func(e model.TaskKilled) {
		if e.Executor == nil || e.Executor.Started() {
			return
		}
		for t := range where(e.WithGroup(), func(t *model.Task) bool { return t.KilledStaging }) {
			for sibling := range where(t.Executor.Tasks, func(s *model.Task) bool { return s != t }) {
				killed[sibling] = t
			}
		}
	})
	return func(t *model.Task) any {
		if killed[t] == nil || t.Started() {
			return ""
		}
		return Wrong("; %v was killed before their executor had started%v",
			Fact("killed-sibling", killed[t]), Because("sibling-killed-while-staging"))
	}
}
