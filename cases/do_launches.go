package cases

import (
	"cmp"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// The operations that launch tasks.
const (
	Launch      Action = "launch"
	LaunchGroup Action = "launch-group"
)

// The flaws of a task. The first two, and too-large, are also those of a volume.
const (
	BadID              Flaw = "bad-id"
	DuplicateID        Flaw = "duplicate-id"
	NoResources        Flaw = "no-resources"
	BadResources       Flaw = "bad-resources"
	NegativeGrace      Flaw = "negative-grace"
	OperationID        Flaw = "operation-id"
	TooLarge           Flaw = "too-large"
	NoCommand          Flaw = "no-command"
	CommandAndExecutor Flaw = "command-and-executor"
	ReusedID           Flaw = "reused-id"
	ExecutorID         Flaw = "executor-id"
	SamePort           Flaw = "same-port"
)

func init() {
	common := []Flaw{BadID, DuplicateID, WrongAgent, NoResources, BadResources, NegativeGrace, OperationID, TooLarge}
	define(definitions{
		Launch: {
			Meaning:   "Launches tasks, each on a played executor unless it has a command.",
			Fields:    "resources executor command count reserved volume",
			Flaws:     append(common, NoCommand, CommandAndExecutor, ReusedID, ExecutorID),
			Tasks:     1,
			AlsoNeeds: func(s Step) history.Feature { return when(s.Ops[0].Command == "", history.PlayedExecutor) },
			Impossible: func(r *review, s Step) {
				r.require(s.Ops[0].Executor == "" || s.Ops[0].Command == "", ".executor",
					"a task with a command has no played executor; leave one of them out")
			},
			Moves: []move{
				{drawLaunch, in{everyTheme: 1, "tasks": 4, "schedules": 1, "draining": 2, "outages": 2}},
				{drawLaunchCommand, in{"tasks": 1}},
				{drawInvalidLaunch, in{"tasks": 6}},
				{drawReuseID, in{"tasks": 1}},
			},
			Build: buildLaunch, BuiltFrom: "cpus for each task, room for any executor",
		},
		LaunchGroup: {
			Meaning: "Launches a task group on the default executor. A flaw spoils its last task.",
			Fields:  "resources command count reserved volume",
			Flaws:   append(common, SamePort),
			Tasks:   2,
			Moves:   []move{{drawInvalidGroup, in{"tasks": 5}}},
			Build:   buildLaunch, BuiltFrom: "cpus for each task, room for the executor",
		},
	})
}

// The played executor's process only makes this file and waits. SIGUSR1 makes it exit with 0, and SIGUSR2 with 1.
const (
	StartedMark   = "started"
	playedCommand = "trap 'exit 0' USR1; trap 'exit 1' USR2; sleep 86400 & echo > " + StartedMark + "; wait"
)

var commands = map[string]string{"sleep": "sleep 86400", "succeed": "exit 0", "fail": "exit 1"}

// firstFails is the command word for tasks of which the first fails, and the others sleep.
const firstFails = "first-fails"

func commandOf(op Op, task int) string {
	if op.Command == firstFails {
		return commands[cmp.Or(when(task == 0, "fail"), "sleep")]
	}
	return commands[cmp.Or(op.Command, "sleep")]
}

// Lifetimes says how long each command of a task runs.
var Lifetimes = map[string]history.Lifetime{
	commands["sleep"]: history.Endless, commands["succeed"]: history.Succeeds, commands["fail"]: history.Fails,
}

// Trial is a case that runs a command on each of so many agents.
func Trial(agents int) Case {
	trial := Case{Name: "trial", Steps: []Step{{Do: Subscribe, Framework: "trial"}}}
	for i := range agents {
		launch := Step{Do: Accept, Agent: AgentName(i), Ops: []Op{{Do: Launch, Command: "sleep"}}}
		trial.Steps = append(trial.Steps, launch)
	}
	return trial
}

func buildLaunch(b *builder, op Op) (mesos.Offer_Operation, string) {
	group, before := op.Do == LaunchGroup, b.left
	tasks := make([]mesos.TaskInfo, op.Tasks())
	asOne := group || len(tasks) == 1 // a flaw spoils all of them
	// One malformed task spoils its whole LAUNCH in Mesos, which nothing promises.
	fits(asOne || op.Flaw != BadResources)
	if op.Flaw == ExecutorID { // a command task's own executor takes the task's id
		op.Command = cmp.Or(op.Command, "sleep")
	}
	var runner *mesos.ExecutorInfo
	if group || op.Command == "" {
		runner = b.executor(op)
	}
	var ids []string
	for i := range tasks {
		tasks[i] = b.task(op, i == 0)
		if group || op.Command != "" {
			tasks[i].Command = &mesos.CommandInfo{Value: new(commandOf(op, i))}
		} else {
			tasks[i].Executor = runner
		}
		if i == len(tasks)-1 {
			b.spoilTask(tasks, op)
		}
		ids = append(ids, tasks[i].TaskID.Value)
	}
	operation := calls.OpLaunch(tasks...)
	if group {
		operation = calls.OpLaunchGroup(*runner, tasks...)
	}
	if op.Flaw == OperationID {
		operation.ID = &mesos.OperationID{Value: b.name("op")}
	}
	if op.Flaw != "" && op.Flaw != ReusedID && op.Flaw != ExecutorID && asOne {
		b.left = before
	}
	command := when(op.Command != "", " ("+commandOf(op, 0)+when(op.Command == firstFails, " in the first")+")")
	return operation, "launches " + when(group, "the group ") + brief(ids) + command
}

func brief(names []string) string {
	if len(names) > 4 {
		return names[0] + " to " + names[len(names)-1]
	}
	return strings.Join(names, ", ")
}

// take carves resources for a task or an executor, and removes them from what is left.
func (b *builder) take(want resources.Set, fromReservation bool) resources.Set {
	set := b.carve(want, unreserved, reserved)
	if fromReservation {
		set = b.carve(want, reserved, unreserved)
	}
	b.left = b.left.Beyond(set)
	return set
}

// running returns a played executor that could take another task, or nil.
func (b *builder) running() *model.Executor {
	for _, e := range b.agent.Executors {
		if e.Framework == b.framework && e.Role == b.role && e.Played() && !e.Ending && !e.InDoubt() {
			return e
		}
	}
	return nil
}

// executor returns a new executor, unless the operation asks for one that runs and there is such.
func (b *builder) executor(op Op) *mesos.ExecutorInfo {
	if op.Executor == "running" {
		if running := b.running(); running != nil {
			return &running.Info
		}
		b.insteadIf(true, "no played executor of %v runs on %v, so a new one was launched", b.framework, b.agent)
	}
	info := &mesos.ExecutorInfo{
		Type: mesos.ExecutorInfo_CUSTOM, ExecutorID: mesos.ExecutorID{Value: b.name("e")},
		FrameworkID: &mesos.FrameworkID{Value: b.framework.ID},
		Command:     &mesos.CommandInfo{Value: new(playedCommand)}, ShutdownGracePeriod: &mesos.DurationInfo{},
	}
	want := amounts("cpus:0.1;mem:32")
	if op.Do == LaunchGroup {
		info.Type, info.Command, want = mesos.ExecutorInfo_DEFAULT, nil, amounts("cpus:0.1;mem:32;disk:1")
	}
	set := b.take(want, false)
	for _, item := range want {
		fits(set.Quantity(item.Name) >= item.Milli)
	}
	info.Resources = b.proto(set)
	return info
}

func (b *builder) task(op Op, first bool) mesos.TaskInfo {
	want := amounts(op.Resources, "cpus:0.25;mem:64")
	if op.Flaw == SamePort {
		want = want.Plus(amounts("ports:1"))
	}
	set := b.take(want, op.Reserved)
	b.noteCut(op, set)
	if op.Volume && first {
		volumes := append(b.left.Where(resources.Kind.IsVolume), b.unmade...)
		fits(len(volumes) > 0)
		set = set.Plus(volumes[:1])
		if !volumes[0].Shared {
			b.left = b.left.Beyond(volumes[:1])
		}
	}
	fits(set.Quantity("cpus") > 0 && (!op.Reserved || set.Any(reserved)))
	id := b.name("t")
	return mesos.TaskInfo{
		Name: id, TaskID: mesos.TaskID{Value: id}, AgentID: mesos.AgentID{Value: b.agent.ID}, Resources: b.proto(set),
	}
}

// spoilTask gives the last task an operation's flaw.
func (b *builder) spoilTask(tasks []mesos.TaskInfo, op Op) {
	t := &tasks[len(tasks)-1]
	useIDOf := func(match func(*model.Task) bool) {
		earlier := those(b.framework.Tasks, func(t *model.Task) bool { return b.framework.Task(t.ID) == t && match(t) })
		fits(len(earlier) > 0)
		t.TaskID.Value = last(earlier)[0].ID
	}
	switch op.Flaw {
	case BadID:
		t.TaskID.Value += "/x"
	case DuplicateID:
		if op.Do == LaunchGroup {
			fits(len(tasks) > 1)
			t.TaskID = tasks[0].TaskID
		} else {
			useIDOf(func(t *model.Task) bool { return t.Live() && t.Agent.Link == model.Connected })
		}
	case ReusedID:
		// The agent may have missed the acknowledgement. The master would take its retry for the end of the new task.
		fits(!b.agent.EverSteered())
		useIDOf(func(t *model.Task) bool { return t.Final != nil && t.Final.AcknowledgedAt != 0 && t.Agent == b.agent })
		hadOwnExecutor := func(old *model.Task) bool { return old.ID == t.TaskID.Value && old.Executor == nil }
		clashes := op.Command != "" && slices.ContainsFunc(b.framework.Tasks, hadOwnExecutor)
		fits(!clashes || !b.avoids(taskNamedLikeExecutor))
	case ExecutorID:
		running := b.running()
		fits(running != nil && b.framework.Task(running.ID) == nil)
		fits(!b.avoids(taskNamedLikeExecutor))
		t.TaskID.Value = running.ID
	case WrongAgent:
		t.AgentID.Value = invented
	case NoCommand:
		t.Command, t.Executor = nil, nil
	case CommandAndExecutor:
		fits(t.Executor != nil)
		t.Command = &mesos.CommandInfo{Value: new(commands["sleep"])}
	case NoResources:
		t.Resources = nil
	case BadResources:
		t.Resources = b.proto(amounts("cpus:1"))
		t.Resources[0].Scalar.Value = -1
	case NegativeGrace:
		t.KillPolicy = &mesos.KillPolicy{GracePeriod: &mesos.DurationInfo{Nanoseconds: -1}}
	case TooLarge:
		t.Resources = b.proto(excess(resources.Kind{Name: "cpus"}))
	case SamePort:
		t.Resources = tasks[0].Resources
		fits(len(tasks) > 1 && slices.ContainsFunc(t.Resources, func(r mesos.Resource) bool { return r.Ranges != nil }))
	}
}

// task draws a valid launch, on a played executor if the target allows.
func (g *generator) task() Op {
	op := Op{Do: Launch, Resources: maybe(g, 50,
		"cpus:1;mem:512", "cpus:0.001;mem:1", "cpus:0.333;mem:33.3;disk:10;ports:1", "cpus:0.25;ports:2")}
	if g.lacks(history.PlayedExecutor) {
		op.Command = "sleep"
	} else if g.executors > 0 && g.chance(60) {
		op.Executor = "running"
	}
	return op
}

func (g *generator) needTask() {
	if g.tasks == 0 {
		g.accept(Step{Ops: []Op{g.task()}})
	}
}

func drawLaunch(g *generator) {
	op := g.task()
	if g.chance(10) {
		op.Resources = oneOf(g, "cpus:1000;mem:64", "cpus:0.1;mem:1000000", "cpus:0.1;disk:1000000;ports:1000")
	} else {
		op.Count = maybe(g, 20, 2, 3)
	}
	g.accept(Step{Ops: []Op{op}})
}

// drawLaunchCommand uses Mesos's own executors, which are real processes and so much slower.
func drawLaunchCommand(g *generator) {
	op := Op{Do: oneOf(g, Launch, LaunchGroup), Command: oneOf(g, "sleep", "sleep", "succeed", "fail", firstFails)}
	g.accept(Step{Ops: []Op{op}})
	if op.Command == "sleep" && g.chance(70) {
		g.add(Step{Do: Kill})
		g.tasks = max(g.tasks-1, 0)
	}
}

func drawInvalidLaunch(g *generator) {
	op := Op{Do: Launch, Flaw: g.flaw(100, Launch)}
	switch op.Flaw {
	case ReusedID:
		drawReuseID(g)
		return
	case DuplicateID, ExecutorID:
		g.needTask()
	}
	g.accept(Step{Ops: []Op{op}})
}

func drawInvalidGroup(g *generator) {
	flaw := cmp.Or(maybe(g, 60, SamePort, SamePort, DuplicateID), g.flaw(100, LaunchGroup))
	g.accept(Step{Ops: []Op{{Do: LaunchGroup, Flaw: flaw, Count: maybe(g, 25, 3)}}})
}

// drawReuseID launches a task under the id of one that has ended.
func drawReuseID(g *generator) {
	op := Op{Do: Launch, Command: maybe(g, 50, "sleep")}
	g.accept(Step{Ops: []Op{op}})
	g.add(Step{Do: Kill})
	g.tasks, op.Flaw = max(g.tasks-1, 0), ReusedID
	g.accept(Step{Ops: []Op{op}})
}
