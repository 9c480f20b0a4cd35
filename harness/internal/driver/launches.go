package driver

import (
	"cmp"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// The played executor's process only marks its start and waits. Two signals make it exit with a chosen status.
const (
	startedMark   = "started"
	playedCommand = "trap 'exit 0' USR1; trap 'exit 1' USR2; sleep 86400 & echo > " + startedMark + "; wait"
)

var commands = map[string]string{"sleep": "sleep 86400", "succeed": "exit 0", "fail": "exit 1"}

func (b *builder) launch(op cases.Op) bool {
	group := op.Do == cases.LaunchGroup
	before := b.left
	if op.Flaw == "executor-id" { // a command task's own executor takes the task's id
		op.Command = cmp.Or(op.Command, "sleep")
	}
	var executor *mesos.ExecutorInfo
	if group || op.Command == "" {
		if executor = b.executor(op); executor == nil {
			return false
		}
	}
	count := op.Tasks()
	tasks := make([]mesos.TaskInfo, count)
	var ids []string
	for i := range tasks {
		if !b.task(&tasks[i], op, i == 0) {
			return false
		}
		if group || op.Command != "" {
			tasks[i].Command = &mesos.CommandInfo{Value: new(commands[cmp.Or(op.Command, "sleep")])}
		} else {
			tasks[i].Executor = executor
		}
		if i == count-1 && !b.spoilTask(tasks, op) {
			return false
		}
		ids = append(ids, tasks[i].TaskID.Value)
	}
	wire, text := mesos.Offer_Operation{Type: mesos.Offer_Operation_LAUNCH, Launch: &mesos.Offer_Operation_Launch{TaskInfos: tasks}}, "launches "
	if group {
		wire, text = mesos.Offer_Operation{
			Type:        mesos.Offer_Operation_LAUNCH_GROUP,
			LaunchGroup: &mesos.Offer_Operation_LaunchGroup{Executor: *executor, TaskGroup: mesos.TaskGroupInfo{Tasks: tasks}},
		}, "launches the group "
	}
	if op.Flaw == string(model.HasID) {
		wire.ID = &mesos.OperationID{Value: b.name("op")}
	}
	if op.Flaw != "" && op.Flaw != "reused-id" && op.Flaw != "executor-id" && (group || count == 1) {
		b.left = before
	}
	if text += brief(ids); op.Command != "" {
		text += " (" + commands[op.Command] + ")"
	}
	b.operations, b.texts = append(b.operations, wire), append(b.texts, flawed(text, op.Flaw))
	// One malformed task spoils its whole LAUNCH in Mesos, which nothing promises.
	return group || count == 1 || op.Flaw != string(model.BadResources)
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

// executor returns the executor for an operation: one that runs already if it asks for that and there is one, or a new one.
func (b *builder) executor(op cases.Op) *mesos.ExecutorInfo {
	if op.Executor == "running" {
		if running := b.running(); running != nil {
			return &running.Info
		}
		b.instead("no played executor of %v runs on %v, so a new one was launched", b.framework, b.agent)
	}
	info := &mesos.ExecutorInfo{
		Type: mesos.ExecutorInfo_CUSTOM, ExecutorID: mesos.ExecutorID{Value: b.name("e")}, FrameworkID: &mesos.FrameworkID{Value: b.framework.ID},
		Command: &mesos.CommandInfo{Value: new(playedCommand)}, ShutdownGracePeriod: &mesos.DurationInfo{},
	}
	want := amounts("", "cpus:0.1;mem:32")
	if op.Do == cases.LaunchGroup {
		info.Type, info.Command, want = mesos.ExecutorInfo_DEFAULT, nil, amounts("", "cpus:0.1;mem:32;disk:1")
	}
	set := b.take(want, false)
	if slices.ContainsFunc(want, func(item resources.Item) bool { return set.Quantity(item.Name) < item.Milli }) {
		return nil
	}
	info.Resources = b.proto(set)
	return info
}

func (b *builder) task(info *mesos.TaskInfo, op cases.Op, first bool) bool {
	want := amounts(op.Resources, "cpus:0.25;mem:64")
	if op.Flaw == string(model.SamePort) {
		want = want.Plus(amounts("", "ports:1"))
	}
	set := b.take(want, op.Reserved)
	b.noteCut(op, set)
	if op.Volume && first {
		volumes := b.left.Where(resources.Kind.IsVolume)
		if len(volumes) == 0 {
			volumes = b.unmade
		}
		if len(volumes) == 0 {
			return false
		}
		if set = set.Plus(volumes[:1]); !volumes[0].Shared {
			b.left = b.left.Beyond(volumes[:1])
		}
	}
	id := b.name("t")
	*info = mesos.TaskInfo{Name: id, TaskID: mesos.TaskID{Value: id}, AgentID: mesos.AgentID{Value: b.agent.ID}, Resources: b.proto(set)}
	return set.Quantity("cpus") > 0 && (!op.Reserved || set.Any(reserved))
}

// spoilTask gives the last task an operation's flaw, and reports whether it could.
func (b *builder) spoilTask(tasks []mesos.TaskInfo, op cases.Op) bool {
	t := &tasks[len(tasks)-1]
	useIDOf := func(match func(*model.Task) bool) bool {
		earlier := those(b.framework.Tasks, func(t *model.Task) bool { return b.framework.Task(t.ID) == t && match(t) })
		if len(earlier) > 0 {
			t.TaskID.Value = earlier[len(earlier)-1].ID
		}
		return len(earlier) > 0
	}
	switch model.Flaw(op.Flaw) {
	case model.BadID:
		t.TaskID.Value += "/x"
	case model.DuplicateID:
		if op.Do == cases.LaunchGroup {
			t.TaskID = tasks[0].TaskID
			return len(tasks) > 1
		}
		return useIDOf(func(t *model.Task) bool { return t.Live() && t.Agent.Link == model.Connected })
	case "reused-id":
		// The agent may have missed the acknowledgement. The master would take its retry for the end of the new task.
		if b.agent.EverSteered() {
			return false
		}
		return useIDOf(func(t *model.Task) bool { return t.Final != nil && t.Final.AcknowledgedAt != 0 && t.Agent == b.agent })
	case "executor-id":
		running := b.running()
		if running == nil || b.framework.Task(running.ID) != nil {
			return false
		}
		t.TaskID.Value = running.ID
	case model.WrongAgent:
		t.AgentID.Value = invented
	case model.NoCommand:
		t.Command, t.Executor = nil, nil
	case model.TwoCommands:
		t.Command = &mesos.CommandInfo{Value: new(commands["sleep"])}
		return t.Executor != nil
	case model.NoResources:
		t.Resources = nil
	case model.BadResources:
		t.Resources = b.proto(amounts("", "cpus:1"))
		t.Resources[0].Scalar.Value = -1
	case model.NegativeGrace:
		t.KillPolicy = &mesos.KillPolicy{GracePeriod: &mesos.DurationInfo{Nanoseconds: -1}}
	case model.TooLarge:
		t.Resources = b.proto(excess(resources.Kind{Name: "cpus"}))
	case model.SamePort:
		t.Resources = tasks[0].Resources
		return len(tasks) > 1 && slices.ContainsFunc(t.Resources, func(r mesos.Resource) bool { return r.Ranges != nil })
	}
	return true
}
