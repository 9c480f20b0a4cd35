package properties

import (
	"cmp"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var statusProperties = []Property{{
	ID:        "tasks.status-fields",
	Guarantee: "A status names its task's agent, executor and container, and has a uuid unless the master made it.",
	Source:    "mesos.proto, TaskStatus and ContainerStatus",
	Assumes:   WholeMessages,
	Kinds:     kinds("wrong-field", "wrong-container"),
	Benign:    true,
	Watch: func(c *Checker) {
		sent, containers := followReports(c), followContainers(c)
		On(c, func(e model.TaskUpdated) {
			u := e.Update
			if u.Repeats != nil {
				return
			}
			about := Wrong("the %v of %v", Fact("state", u.State), named(u.Status.TaskID.Value, u.Task))
			err := compareFields(*u.Status, wantedStatus(u, sent[string(u.Status.UUID)]), freeInStatus(u)...)
			c.Require(err == nil, u.At, "wrong-field", "%v %v", about, err)
			if err := containers.check(u); err != nil {
				c.Violation(u.At, "wrong-container", "%v %v", about, err)
			}
		})
	},
}, {
	ID:        "tasks.retries-equal",
	Guarantee: "An update that is sent again is the same as the first time.",
	Source:    schedulerAPI + "ACKNOWLEDGE, and mesos.proto, TaskStatus.uuid",
	Kinds:     kinds("changed"),
	Benign:    true,
	Watch: func(c *Checker) {
		On(c, func(u model.TaskUpdated) {
			if u.Repeats != nil {
				err := compareFields(u.Status, u.Repeats.Status)
				c.Require(err == nil, u.At, "changed", "a retry of the %v of %v %v",
					u.Repeats.State, named(u.Repeats.Status.TaskID.Value, u.Task), err)
			}
		})
	},
}}

const uuidSize = 16

// wantedStatus is an update's status as it should be, given what its executor sent, which may be nil.
// Whether the state, the source and the reason fit is for tasks.updates-caused, unless the executor chose them.
func wantedStatus(u *model.Update, sent *mesos.TaskStatus) mesos.TaskStatus {
	got, t := u.Status, u.Task
	want := mesos.TaskStatus{TaskID: got.TaskID, State: got.State, Source: got.Source, Reason: got.Reason}
	if sent != nil {
		want = *sent
	}
	switch {
	case u.Reconciles():
		want.Source = byMaster.Enum()
	case u.State == mesos.TASK_KILLED && u.Because(mesos.REASON_AGENT_DRAINING): // see tasks.updates-caused
		want.Reason = got.Reason
	case sent != nil && t != nil && t.Agent != nil && t.Agent.Draining && u.State == mesos.TASK_KILLED && !t.KillAsked:
		want.Reason = mesos.REASON_AGENT_DRAINING.Enum()
	}
	want.State = cmp.Or(want.State, mesos.TASK_STAGING.Enum())
	if want.GetSource() != byMaster && sent == nil {
		want.UUID = append(slices.Clone(got.UUID), make([]byte, uuidSize)...)[:uuidSize]
	}
	want.Timestamp = cmp.Or(got.Timestamp, new(1.0))
	if u.State == mesos.TASK_UNREACHABLE {
		want.UnreachableTime = cmp.Or(got.UnreachableTime, &mesos.TimeInfo{})
	}
	if t != nil {
		want.AgentID, want.ExecutorID = &t.Info.AgentID, wantedExecutor(u)
	}
	return want
}

// wantedExecutor is the executor id in a status. The master knows of none for a command task, whose executor
// has the task's id, nor for a task that it refused or has forgotten. An agent may drop a task before it has one.
func wantedExecutor(u *model.Update) *mesos.ExecutorID {
	t, id := u.Task, &mesos.ExecutorID{Value: u.Task.ID}
	if t.Executor != nil {
		id = &t.Executor.Info.ExecutorID
	}
	optional := false
	switch source := u.Status.GetSource(); {
	case source == byMaster && (t.Flaw != "" || u.Because(mesos.REASON_INVALID_OFFERS) || u.State == mesos.TASK_ERROR):
		return nil
	case source == byMaster:
		optional = t.Executor == nil || !t.Started() && u.State != mesos.TASK_STAGING || u.Reconciles() &&
			!active(u.State)
	case source == byAgent:
		unplaced := []mesos.TaskStatus_Reason{mesos.REASON_RECONCILIATION, mesos.REASON_GC_ERROR,
			mesos.REASON_EXECUTOR_TERMINATED}
		optional = u.State == mesos.TASK_ERROR || u.State != mesos.TASK_FAILED &&
			slices.ContainsFunc(unplaced, u.Because)
	}
	if optional && u.Status.ExecutorID == nil {
		return nil
	}
	return id
}

// freeInStatus lists the fields of a status that cannot be known here.
func freeInStatus(u *model.Update) []string {
	free := []string{
		"message",          // prose
		"labels",           // a hook may add them
		"container_status", // see [containers.check]
	}
	t := u.Task
	if t == nil || u.Reconciles() && !active(u.State) { // see tasks.answers-caused
		free = append(free, "agent_id")
	}
	if t != nil && t.Flaw != "" && u.Reliable() { // it runs after all
		free = append(free, "executor_id")
	}
	if u.State == mesos.TASK_LOST && u.Status.GetSource() == byMaster && (t == nil || t.Disturbed()) {
		free = append(free, "unreachable_time")
	}
	if t != nil && (hasChecks(t) || t.Executor != nil && t.Executor.Played() && !t.Executor.Recorded) {
		free = append(free, "healthy", "check_status", "data")
	}
	if u.State == mesos.TASK_FAILED && u.Status.GetSource() == byAgent {
		free = append(free, "limitation")
	}
	return free
}

// containers keeps what has been said of the container of each executor and each task.
type containers struct {
	c          *Checker
	ofExecutor map[*model.Executor]*mesos.ContainerID
	ofTask     map[*model.Task]*mesos.ContainerStatus
}

func followContainers(c *Checker) *containers {
	known := &containers{c, map[*model.Executor]*mesos.ContainerID{}, map[*model.Task]*mesos.ContainerStatus{}}
	On(c, func(e model.ExecutorReceived) {
		if e.Executor != nil && e.Event.Subscribed != nil && known.ofExecutor[e.Executor] == nil {
			known.ofExecutor[e.Executor] = e.Event.Subscribed.ContainerID
		}
	})
	return known
}

// check compares an update's container status with what is known, and learns the rest.
// The agent asks for it when the update comes, so of a container that is ending it may have only the id, or nothing.
func (k *containers) check(u *model.Update) error {
	t, got := u.Task, u.Status.ContainerStatus
	if t == nil || t.Flaw != "" {
		return wrongIf(got != nil && t != nil &&
			!u.Reliable(), "has a container_status, though it never had a container")
	}
	before := k.ofTask[t]
	lasts := t.Group == nil && (t.Live() || t.Executor != nil && !t.Executor.Ending) && t.Agent.Link == model.Connected
	mustSay := u.Status.GetSource() == byExecutor || u.State == mesos.TASK_RUNNING && before != nil
	if got == nil {
		return wrongIf(mustSay && (lasts || t.Group != nil), "lacks %s", Fact("field", "container_status"))
	}
	want := mesos.ContainerStatus{ContainerID: k.wantedID(t, got.ContainerID)}
	if lasts || got.ExecutorPID != nil {
		want.ExecutorPID = cmp.Or(pidIn(before), got.ExecutorPID, new(uint32(1)))
	}
	if t.Group == nil || got.NetworkInfos != nil {
		want.NetworkInfos = k.wantedNetwork(t, got)
	}
	if before == nil || before.ExecutorPID == nil {
		k.ofTask[t] = got
	}
	type status struct {
		Container mesos.ContainerStatus `json:"container_status"`
	}
	const byIsolators = "container_status.cgroup_info"
	return compareFields(status{*got}, status{want}, byIsolators,
		"container_status.network_infos.ip_addresses.protocol")
}

func pidIn(s *mesos.ContainerStatus) *uint32 {
	if s == nil {
		return nil
	}
	return s.ExecutorPID
}

// wantedID is the container of a task's executor, or in a group one of the task's own below that.
func (k *containers) wantedID(t *model.Task, got *mesos.ContainerID) *mesos.ContainerID {
	own := &mesos.ContainerID{Value: cmp.Or(k.ofTask[t].GetContainerID().GetValue(), got.GetValue(), "any")}
	if t.Group == nil {
		return cmp.Or(k.ofExecutor[t.Executor], own)
	}
	if k.ofExecutor[t.Executor] == nil {
		k.ofExecutor[t.Executor] = &mesos.ContainerID{Value: cmp.Or(got.GetParent().GetValue(), "any")}
	}
	own.Parent = k.ofExecutor[t.Executor]
	return own
}

// wantedNetwork is the agent's address. An isolator may give a container a network of its own, which has a name or a
// port mapping. Of a cluster that someone else has set up, nothing is known.
func (k *containers) wantedNetwork(t *model.Task, got *mesos.ContainerStatus) []mesos.NetworkInfo {
	isolated := func(n mesos.NetworkInfo) bool { return n.Name != nil || len(n.PortMappings) > 0 }
	if !k.c.Has(history.OwnCluster) || t.Info.Container != nil || slices.ContainsFunc(got.NetworkInfos, isolated) {
		return got.NetworkInfos
	}
	return []mesos.NetworkInfo{{IPAddresses: []mesos.NetworkInfo_IPAddress{{IPAddress: &t.Agent.IP}}}}
}
