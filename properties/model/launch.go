package model

import (
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// The flaws of a task.
const (
	BadOffers     Flaw = "bad-offers" // its ACCEPT has a flaw
	BadID         Flaw = "bad-id"
	DuplicateID   Flaw = "duplicate-id"
	WrongAgent    Flaw = "wrong-agent"
	NoCommand     Flaw = "no-command"
	TwoCommands   Flaw = "command-and-executor"
	NoResources   Flaw = "no-resources"
	BadResources  Flaw = "bad-resources"
	NegativeGrace Flaw = "negative-grace"
	HasID         Flaw = "operation-id"
	TooLarge      Flaw = "too-large"
	SamePort      Flaw = "same-port"
	BadGroup      Flaw = "bad-group" // another member has a flaw
)

// LongestName is the length of the longest id that Mesos takes. It makes file names of ids, and of roles.
const LongestName = 255

func validID(id string) bool {
	return id != "" && id != "." && id != ".." && len(id) <= LongestName && !strings.ContainsAny(id, "/\\")
}

// newTask reads a task of an ACCEPT, and finds the flaws that do not depend on its executor or its size.
func (l *Model) newTask(a *Accept, op *mesos.Offer_Operation, info *mesos.TaskInfo) *Task {
	f := a.Framework
	t := &Task{At: l.at, ID: info.TaskID.Value, Framework: f, Agent: a.agent, Role: a.role, Accept: a}
	var malformed error
	t.Resources, malformed = resources.FromProto(info.Resources)
	t.exits = info.Command != nil && l.Start.Commands[info.Command.GetValue()] != history.Endless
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
	a.Tasks, l.Tasks = append(a.Tasks, t), append(l.Tasks, t)
	return t
}

func (l *Model) launch(a *Accept, op *mesos.Offer_Operation) {
	for i := range op.Launch.TaskInfos {
		info := &op.Launch.TaskInfos[i]
		t := l.newTask(a, op, info)
		switch {
		case t.Flaw != "":
		case info.Command == nil && info.Executor == nil:
			t.Flaw = NoCommand
		case info.Command != nil && info.Executor != nil:
			t.Flaw = TwoCommands
		default:
			t.Flaw = l.place(a, info.Executor, t)
		}
		l.admit(t)
	}
}

func (l *Model) launchGroup(a *Accept, op *mesos.Offer_Operation) {
	var group []*Task
	var sum resources.Set
	for i := range op.LaunchGroup.TaskGroup.Tasks {
		t := l.newTask(a, op, &op.LaunchGroup.TaskGroup.Tasks[i])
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
		flaw = l.place(a, &op.LaunchGroup.Executor, group...)
	}
	for _, t := range group {
		if t.Group = group; t.Flaw == "" {
			t.Flaw = flaw
		}
	}
	for _, t := range group {
		l.admit(t)
	}
}

// place takes the resources of some tasks, and those of their executor if it is a new one.
func (l *Model) place(a *Accept, info *mesos.ExecutorInfo, tasks ...*Task) Flaw {
	var need resources.Set
	for _, t := range tasks {
		need = need.Plus(t.Resources)
	}
	e := a.Framework.executor(info.GetExecutorID().Value)
	isNew := info != nil && (e == nil || e.Exited || e.Agent != a.agent)
	if isNew {
		e = &Executor{At: l.at, ID: info.ExecutorID.Value, Info: *info, Framework: a.Framework, Agent: a.agent, Role: a.role}
		e.Resources, _ = resources.FromProto(info.Resources)
		need = need.Plus(e.Resources)
	}
	if !a.take(need) {
		return TooLarge
	}
	if isNew {
		l.Executors, a.Framework.Executors = append(l.Executors, e), append(a.Framework.Executors, e)
		a.agent.Executors = append(a.agent.Executors, e)
	}
	for _, t := range tasks {
		if t.Executor = e; e != nil {
			e.Tasks = append(e.Tasks, t)
		}
	}
	return ""
}

// admit enters a task into the accounts, and notes what answer it is owed.
func (l *Model) admit(t *Task) {
	f := t.Framework
	if t.Flaw != "" {
		f.refusals[t.ID] = append(f.refusals[t.ID], t)
		t.Answer = l.owe(LaunchAnswered, func() bool { return len(t.Updates) > 0 },
			"%v, which is invalid (%s), got no update", t, t.Flaw).unless(f.offline)
		return
	}
	f.tasks[t.ID], f.Tasks, t.Agent.Tasks = t, append(f.Tasks, t), append(t.Agent.Tasks, t)
	t.Answer = l.owe(LaunchAnswered, func() bool { return t.Ran || t.Final != nil },
		"%v did not reach TASK_RUNNING", t).about(t)
	t.AfterDrain = t.Agent.pastDrain
	t.findClashes()
	if t.Clashes || t.reusesID || t.exits || slices.ContainsFunc(t.Group, func(member *Task) bool { return member.exits }) {
		t.Ending = true
	}
	if t.exits {
		l.oweEnd(UpdateForwarded, t, "its command has exited")
	}
}
