package model

import (
	"cmp"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// LongestName is the length of the longest id that Mesos takes. It makes file names of ids, and of roles.
const LongestName = 255

func validID(id string) bool {
	return id != "" && id != "." && id != ".." && len(id) <= LongestName && !strings.ContainsAny(id, "/\\")
}

// newTask reads a task of an ACCEPT, and finds the flaws that do not depend on its executor or its size.
func (set *TaskSet) newTask(a *Accept, op *mesos.Offer_Operation, info *mesos.TaskInfo) *Task {
	f := a.Framework
	t := &Task{At: set.line.At, ID: info.TaskID.Value, Framework: f, Agent: a.agent, Role: a.Role, Accept: a}
	var malformed error
	t.Resources, malformed = resources.FromProto(info.Resources)
	t.Info = info
	if info.Command != nil {
		t.Lifetime = set.line.Start.Commands[info.Command.GetValue()]
		t.mayExit = t.Lifetime != history.Endless
	}
	switch earlier := f.tasks[t.ID]; {
	case a.Flaw != "":
		t.Flaw = BadOffers
	case malformed != nil:
		t.Flaw = BadResources
	case op.ID != nil:
		t.Flaw = HasID
	case !validID(t.ID):
		t.Flaw = BadID
	case earlier != nil && earlier.Final == nil:
		t.Flaw = DuplicateID
	case info.AgentID.Value != a.agent.ID:
		t.Flaw = WrongAgent
	case info.GetKillPolicy().GetGracePeriod().GetNanoseconds() < 0:
		t.Flaw = NegativeGrace
	case len(info.Resources) == 0:
		t.Flaw = NoResources
	}
	a.Tasks, set.Tasks = append(a.Tasks, t), append(set.Tasks, t)
	return t
}

func (set *TaskSet) launch(a *Accept, op *mesos.Offer_Operation) {
	for i := range op.Launch.TaskInfos {
		info := &op.Launch.TaskInfos[i]
		t := set.newTask(a, op, info)
		switch {
		case t.Flaw != "":
		case info.Command == nil && info.Executor == nil:
			t.Flaw = NoCommand
		case info.Command != nil && info.Executor != nil:
			t.Flaw = TwoCommands
		default:
			t.Flaw = set.place(a, info.Executor, t)
		}
		t.admit()
	}
}

func (set *TaskSet) launchGroup(a *Accept, op *mesos.Offer_Operation) {
	var group []*Task
	var sum resources.Set
	for i := range op.LaunchGroup.TaskGroup.Tasks {
		t := set.newTask(a, op, &op.LaunchGroup.TaskGroup.Tasks[i])
		switch {
		case t.Flaw != "":
		case slices.ContainsFunc(group, func(member *Task) bool { return member.ID == t.ID }):
			t.Flaw = DuplicateID
		case slices.ContainsFunc(sum.Common(t.Resources), func(i resources.Item) bool { return len(i.Ranges) > 0 }):
			t.Flaw = SamePort
		}
		group, sum = append(group, t), sum.Plus(t.Resources)
	}
	flaw := BadGroup
	if !slices.ContainsFunc(group, func(t *Task) bool { return t.Flaw != "" }) {
		flaw = set.place(a, &op.LaunchGroup.Executor, group...)
	}
	for _, t := range group {
		t.Group, t.Flaw = group, cmp.Or(t.Flaw, flaw)
	}
	for _, t := range group {
		t.admit()
	}
}

// place takes the resources of some tasks, and those of their executor if it is a new one.
func (set *TaskSet) place(a *Accept, info *mesos.ExecutorInfo, tasks ...*Task) Flaw {
	var need resources.Set
	for _, t := range tasks {
		need = need.Plus(t.Resources)
	}
	f := a.Framework
	e := f.Executor(info.GetExecutorID().Value)
	isNew := info != nil && (e == nil || e.Exited || e.Agent != a.agent)
	if isNew {
		e = &Executor{At: a.At, ID: info.ExecutorID.Value, Info: *info, Framework: f, Agent: a.agent, Role: a.Role}
		e.Resources, _ = resources.FromProto(info.Resources)
		need = need.Plus(e.Resources)
	}
	if !a.left.Contains(need) {
		return TooLarge
	}
	a.left = a.left.Beyond(need.Where(unshared)) // a shared volume stays
	if isNew {
		set.Executors, f.Executors = append(set.Executors, e), append(f.Executors, e)
		a.agent.Executors = append(a.agent.Executors, e)
	}
	for _, t := range tasks {
		t.Executor = e
	}
	if e != nil {
		e.Tasks = append(e.Tasks, tasks...)
	}
	return ""
}

// admit enters the task into the state of its framework and its agent.
func (t *Task) admit() {
	f, a := t.Framework, t.Agent
	if t.Flaw != "" {
		f.refusals[t.ID], f.Refused = append(f.refusals[t.ID], t), append(f.Refused, t)
		f.line.emit(TaskLaunched{t})
		return
	}
	t.findClashes()
	f.tasks[t.ID], f.Tasks, a.Tasks, a.Launched = t, append(f.Tasks, t), append(a.Tasks, t), append(a.Launched, t)
	t.Ending = t.Ending || t.Clashes || t.reusesID
	if t.mayExit {
		t.mayEnd()
	}
	f.line.emit(TaskLaunched{t})
	if t.Lifetime == history.Succeeds || t.Lifetime == history.Fails {
		t.mustEnd(CommandExited)
	}
}

// findClashes looks for an executor on a command task's agent that may have the task's id, which
// the task's own executor would take. No event says when an agent has let go of an executor.
func (t *Task) findClashes() {
	if t.Executor != nil {
		return
	}
	t.Clashes = slices.ContainsFunc(t.Framework.Executors, func(e *Executor) bool {
		return e.ID == t.ID && e.Agent == t.Agent
	})
	t.reusesID = t.Framework.tasks[t.ID] != nil && slices.ContainsFunc(t.Framework.Tasks, func(earlier *Task) bool {
		return earlier.ID == t.ID && earlier.Agent == t.Agent && earlier.Executor == nil
	})
}

// decideReuse follows the first update of a command task that has the id of an earlier one.
// Unless the agent has dropped it for that, it is an ordinary task again, and needs a reason to end.
func (t *Task) decideReuse(s *mesos.TaskStatus) {
	round := &t.Framework.line.Round
	mayHaveOtherReason := t.Clashes || t.mayExit || round.Raced || t.At < round.Since || round.Since == 0
	dropped := s.GetState() == mesos.TASK_DROPPED || s.GetState() == mesos.TASK_LOST
	droppedForID := dropped && s.GetSource() == mesos.SOURCE_AGENT && s.GetReason() == mesos.REASON_TASK_INVALID
	t.Ending = t.Ending && (mayHaveOtherReason || droppedForID)
}
