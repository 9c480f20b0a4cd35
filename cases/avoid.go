package cases

import "slices"

// The states in which a known defect strikes a step that is harmless otherwise.
const (
	shrinkBesideFreeDisk   = "shrink-beside-free-disk"
	volumeOfLongRole       = "volume-of-long-role"
	taskNamedLikeExecutor  = "task-named-like-executor"
	roleWithItsSuppression = "role-changed-with-its-suppression"
)

// AvoidableStates lists what [Case.Avoid] can name.
var AvoidableStates = []string{roleWithItsSuppression, shrinkBesideFreeDisk, taskNamedLikeExecutor, volumeOfLongRole}

// Avoiding returns the case without the steps that have some labels, and kept out of some [AvoidableStates].
// The states are written into the case, so that a replay of it does the same.
func (c Case) Avoiding(avoided func(labelOrState string) bool) Case {
	c = c.Without(func(s Step) bool { return slices.ContainsFunc(s.Labels(), avoided) })
	keptOutOf := func(state string) bool { return avoided(state) || slices.Contains(c.Avoid, state) }
	c.Avoid = those(AvoidableStates, keptOutOf)
	return c
}

// avoids reports whether steps must keep out of a state. They choose another subject then, or are skipped.
func (p *Planner) avoids(state string) bool { return slices.Contains(p.Avoid, state) }
