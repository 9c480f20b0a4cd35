package properties

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

func keyIn(t *mesos.Task) model.Key {
	return model.Key{Framework: t.FrameworkID.Value, ID: t.TaskID.Value}
}

func runs(s mesos.TaskState) bool { return !model.Terminal(s) && s != mesos.TASK_UNREACHABLE }

// sureHolders lists the tasks and executors that a state must have.
func (s span) sureHolders(state *master.Response_GetState) (owners []any) {
	for _, a := range s.Agents {
		if !s.surelyListed(a) && a.In(state.GetAgents) == nil {
			continue
		}
		for h := range where(s.holdings(a), func(h model.Holding) bool { return h.Sure }) {
			owners = append(owners, h.Owner)
		}
	}
	return owners
}

func (s span) mayHold(a *model.Agent, owner any) bool {
	return slices.ContainsFunc(s.holdings(a), func(h model.Holding) bool { return h.Owner == owner })
}

func (s span) compareTasks(state *master.Response_GetState, found *differences) {
	list, listed := state.GetTasks, map[model.Key]*mesos.Task{}
	for i := range list.Tasks {
		entry := &list.Tasks[i]
		found.add(wrongTask, s.anyLaunch(keyIn(entry), func(t *model.Task) error {
			if listed[keyIn(entry)] != nil {
				return Wrong("lists %v twice", t)
			}
			return entryOf(t, cmp.Or(s.taskDiffers(t, entry), s.taskStateDiffers(t, entry)))
		}))
		listed[keyIn(entry)] = entry
	}
	cutOff := map[model.Key]bool{}
	for i := range list.UnreachableTasks {
		entry := &list.UnreachableTasks[i]
		cutOff[keyIn(entry)] = true
		found.add(wrongTask, s.anyLaunch(keyIn(entry), func(t *model.Task) error {
			if !s.disturbed(t.Agent, t.At) || runs(entry.GetState()) {
				return Wrong("lists %v, which is %v, among the unreachable tasks", t, Fact("state", entry.GetState()))
			}
			return entryOf(t, s.taskDiffers(t, entry))
		}))
	}
	for _, entry := range slices.Concat(list.PendingTasks, list.OrphanTasks) {
		found.add(wrongTask, s.anyLaunch(keyIn(&entry), func(t *model.Task) error {
			return wrongIf(t.At < s.since, "lists %v as pending, or as an orphan", t)
		}))
	}
	for _, owner := range s.sureHolders(state) {
		if t, ok := owner.(*model.Task); ok && listed[keyOf(t)] == nil {
			found.add(wrongTask, Wrong("lacks %v", t))
		}
	}
}

// anyLaunch requires that some launch of a task id fits. Other properties judge an invalid task that runs.
func (p *past) anyLaunch(key model.Key, wrong func(*model.Task) error) error {
	launches := p.launches[key]
	valid := slices.Collect(where(launches, func(t *model.Task) bool { return t.Flaw == "" }))
	err := matchesAny(valid, wrong)
	if slices.ContainsFunc(launches, func(t *model.Task) bool { return t.Flaw != "" && !refusedByMaster(t) }) {
		return nil
	}
	return cmp.Or(err, wrongIf(len(valid) == 0, "has the task %q of the framework %q, which was never launched",
		Fact("task", key.ID), key.Framework))
}

func refusedByMaster(t *model.Task) bool { return len(t.Updates) > 0 && !t.Updates[0].Reliable() }

// launchDiffers compares what a task has from its TaskInfo.
func launchDiffers(t *model.Task, got *mesos.Task) error {
	info := t.Info
	want := mesos.Task{
		Name: info.Name, TaskID: info.TaskID, FrameworkID: got.FrameworkID, AgentID: info.AgentID,
		Resources: allocatedTo(t.Role, info.Resources), Discovery: info.Discovery, Container: info.Container,
		HealthCheck: info.HealthCheck, KillPolicy: info.KillPolicy,
		User: cmp.Or(userOf(info.Command), userOf(info.GetExecutor().GetCommand())),
	}
	if t.Executor != nil {
		want.ExecutorID = &t.Executor.Info.ExecutorID
	}
	// Hooks may change the labels. An older master does not keep the kill policy.
	free := []string{"state", "statuses", "status_update_state", "status_update_uuid", "labels"}
	if got.KillPolicy == nil {
		free = append(free, "kill_policy")
	}
	return cmp.Or(compareFields(*got, want, free...), illFormed("resources", got.Resources, false))
}

// taskDiffers compares what does not depend on the moment at which a task was described.
func (p *past) taskDiffers(t *model.Task, got *mesos.Task) error {
	err := cmp.Or(launchDiffers(t, got), lacksIf(got.State == nil, "state"),
		p.stateDiffers(t, got.GetState(), got.Statuses), p.pendingDiffers(t, got))
	for i := range got.Statuses {
		err = cmp.Or(err, inPart("a status", p.statusDiffers(t, &got.Statuses[i])))
	}
	return err
}

func userOf(command *mesos.CommandInfo) *string {
	if command == nil {
		return nil
	}
	return command.User
}

// stateDiffers requires a state that a task may have reached. That is the state of its last status, or a later one:
// an agent sends a task's updates one at a time, each with the latest state that it knows.
func (p *past) stateDiffers(t *model.Task, state mesos.TaskState, statuses []mesos.TaskStatus) error {
	last := mesos.TASK_STAGING
	if len(statuses) > 0 {
		last = statuses[len(statuses)-1].GetState()
	}
	heard := slices.ContainsFunc(t.Updates, func(u *model.Update) bool { return u.State == state })
	reported := slices.ContainsFunc(t.Reported, func(s *mesos.TaskStatus) bool { return s.GetState() == state })
	var possible bool
	switch {
	case state == last:
		possible = true
	case state == mesos.TASK_STAGING || !runs(last) && runs(state):
	case heard || reported:
		possible = true
	case t.Final != nil && t.Final.Reliable():
	case model.Terminal(state):
		possible = t.Ending || t.InDoubt() || p.disturbed(t.Agent, t.At)
	default: // its update is still on the agent
		possible = state == mesos.TASK_RUNNING && (t.Executor == nil || !t.Executor.Played())
	}
	return wrongIf(!possible, "has %s %v, though its last status is %v",
		Fact("field", "state"), Fact("got", state), last)
}

// pendingDiffers compares the fields that describe the latest update which a task's agent has sent.
func (p *past) pendingDiffers(t *model.Task, got *mesos.Task) error {
	state, uuid := got.StatusUpdateState, got.StatusUpdateUUID
	i := slices.IndexFunc(got.Statuses, func(s mesos.TaskStatus) bool { return bytes.Equal(s.UUID, uuid) })
	// A task that an agent has brought back has the agent's own list of statuses, which may be ahead.
	broughtBack := p.disturbed(t.Agent, t.At)
	forwarded := slices.ContainsFunc(got.Statuses, func(s mesos.TaskStatus) bool { return len(s.UUID) > 0 })
	switch u := t.Framework.Update(uuid); {
	case state == nil && len(uuid) == 0:
		return lacksIf(forwarded && !broughtBack, "status_update_state")
	case state == nil || len(uuid) == 0:
		return cmp.Or(lacksIf(state == nil, "status_update_state"), lacksIf(true, "status_update_uuid"))
	case u != nil && u.Status.TaskID.Value != t.ID, i < 0 && !broughtBack, i < 0 && u == nil && heardPast(t, got):
		return Wrong("has a %s that is not that of one of its statuses", Fact("field", "status_update_uuid"))
	case u != nil:
		return compareFields(mesos.Task{StatusUpdateState: state}, mesos.Task{StatusUpdateState: &u.State})
	case i >= 0:
		return compareFields(mesos.Task{StatusUpdateState: state}, mesos.Task{StatusUpdateState: got.Statuses[i].State})
	}
	return nil
}

// heardPast reports whether the scheduler has had a task's last status, and with it each that came before.
func heardPast(t *model.Task, got *mesos.Task) bool {
	return len(got.Statuses) > 0 && t.Framework.Update(got.Statuses[len(got.Statuses)-1].UUID) != nil
}

// statusDiffers compares a status that the master has kept with the one that the scheduler got, if that is known.
// The master drops its data.
func (p *past) statusDiffers(t *model.Task, got *mesos.TaskStatus) error {
	if len(got.UUID) == 0 {
		return p.verdictDiffers(t, got)
	}
	if u := t.Framework.Update(got.UUID); u != nil {
		return cmp.Or(sameStatus(got, u),
			compareFields(got.TaskID, mesos.TaskID{Value: t.ID}))
	}
	for sent := range where(t.Reported, func(s *mesos.TaskStatus) bool { return bytes.Equal(s.UUID, got.UUID) }) {
		filledIn := []string{"data", "timestamp", "agent_id", "executor_id", "container_status", "source", "labels"}
		want, killed := *sent, sent.GetState() == mesos.TASK_KILLING || sent.GetState() == mesos.TASK_KILLED
		if killed && t.Agent.EverDrained && got.GetReason() == mesos.REASON_AGENT_DRAINING {
			want.Reason = got.Reason // a draining agent overwrites the executor's
		}
		return cmp.Or(compareFields(*got, want, filledIn...), whoseDiffers(t, got))
	}
	played := t.Executor != nil && t.Executor.Played() && len(t.Reported) > 0
	ended := t.Final != nil && t.Final.Reliable()
	return cmp.Or(
		wrongIf(played && got.GetSource() == mesos.SOURCE_EXECUTOR || ended,
			"has a %s that no update of the task had", Fact("field", "uuid")),
		wrongIf(model.Terminal(got.GetState()) && !t.Ending && !t.InDoubt() && !p.disturbed(t.Agent, t.At),
			"has %s %v, though nothing has ended the task", Fact("field", "state"), got.GetState()),
		whoseDiffers(t, got))
}

// sameStatus allows for what the master adds on the way to a scheduler: the executor's id,
// and in JSON the default of each field. JSON also rounds the timestamp.
func sameStatus(got *mesos.TaskStatus, u *model.Update) error {
	free := []string{"data", "timestamp"}
	if got.ExecutorID == nil && u.Status.GetSource() != mesos.SOURCE_EXECUTOR {
		free = append(free, "executor_id")
	}
	mayBeJSON := func(s *model.Stream) bool { return !strings.Contains(s.Envelope().ReplyType, "protobuf") }
	if slices.ContainsFunc(u.Framework.Streams, mayBeJSON) {
		free = append(free, "container_status.network_infos.ip_addresses.protocol")
	}
	return compareFields(*got, *u.Status, free...)
}

// whoseDiffers compares the fields that say what a status is about.
func whoseDiffers(t *model.Task, got *mesos.TaskStatus) error {
	whose := mesos.TaskStatus{TaskID: got.TaskID, AgentID: got.AgentID}
	want := mesos.TaskStatus{TaskID: mesos.TaskID{Value: t.ID}, AgentID: &mesos.AgentID{Value: t.Agent.ID}}
	if t.Executor != nil && (got.ExecutorID != nil || got.GetSource() == mesos.SOURCE_EXECUTOR) {
		whose.ExecutorID, want.ExecutorID = got.ExecutorID, &t.Executor.Info.ExecutorID
	}
	return cmp.Or(compareFields(whose, want), lacksIf(got.State == nil, "state"), lacksIf(got.Source == nil, "source"))
}

// verdictDiffers checks a status without a uuid, by which the master ends a task or gives it up.
func (p *past) verdictDiffers(t *model.Task, got *mesos.TaskStatus) error {
	state := got.GetState()
	var caused bool
	switch reason := got.GetReason(); {
	case got.Reason == nil || got.GetSource() != mesos.SOURCE_MASTER:
		return Wrong("has no %s, and no reason of the master's", Fact("field", "uuid"))
	case reason == mesos.REASON_FRAMEWORK_REMOVED:
		caused = state == mesos.TASK_KILLED && (t.Framework.Removed || p.restartedAt > t.At)
	case reason == mesos.REASON_AGENT_REMOVED_BY_OPERATOR:
		caused = state == mesos.TASK_GONE_BY_OPERATOR && t.Agent.Link == model.Removed
	default:
		caused = slices.Contains(agentLosses[reason], state) && p.disturbed(t.Agent, t.At)
	}
	told := slices.Collect(where(t.Updates, func(u *model.Update) bool {
		return !u.Reliable() && u.Status.GetTimestamp() == got.GetTimestamp()
	}))
	return cmp.Or(
		whoseDiffers(t, got),
		wrongIf(!caused, "gives %v for %v, which has not happened",
			Fact("state", state), Fact("reason", got.GetReason())),
		matchesAny(told, func(u *model.Update) error { return sameStatus(got, u) }))
}

// agentLosses are the states that a master gives to the tasks of an agent that it has lost, by reason.
var agentLosses = map[mesos.TaskStatus_Reason][]mesos.TaskState{
	mesos.REASON_AGENT_REMOVED:      {mesos.TASK_LOST, mesos.TASK_GONE, mesos.TASK_UNREACHABLE},
	mesos.REASON_AGENT_DISCONNECTED: {mesos.TASK_LOST, mesos.TASK_GONE, mesos.TASK_DROPPED},
	mesos.REASON_AGENT_REREGISTERED: {mesos.TASK_LOST, mesos.TASK_GONE},
}

// taskStateDiffers requires that a listed task is no further behind than its scheduler was when the span began.
func (s span) taskStateDiffers(t *model.Task, got *mesos.Task) error {
	state := got.GetState()
	if !model.Terminal(state) && !s.mayHold(t.Agent, t) {
		return Wrong("has %s %v, though the task has ended", Fact("field", "state"), Fact("got", state))
	}
	if s.disturbed(t.Agent, t.At) {
		behind := state == mesos.TASK_STAGING || state == mesos.TASK_STARTING
		ran := slices.ContainsFunc(t.Updates, func(u *model.Update) bool {
			return u.State == mesos.TASK_RUNNING && u.At < s.since
		})
		return wrongIf(behind && ran, "has %s %v, though the task has run", Fact("field", "state"), Fact("got", state))
	}
	var latest *model.Update
	for u := range where(t.Updates, func(u *model.Update) bool { return u.At < s.since && u.Reliable() }) {
		latest = u
		if !slices.ContainsFunc(got.Statuses, func(kept mesos.TaskStatus) bool { return kept.GetState() == u.State }) {
			return Wrong("lacks %v in %s", Fact("missing", u.State), Fact("field", "statuses"))
		}
	}
	if latest == nil {
		return nil
	}
	pending, final := t.Framework.Update(got.StatusUpdateUUID), t.Final
	acknowledged := final != nil && final.AcknowledgedAt != 0 && final.AcknowledgedAt < s.since
	return cmp.Or(
		wrongIf(pending != nil && max(pending.At, pending.RepeatedAt) < latest.At,
			"has the %s of an earlier update than the last", Fact("field", "status_update_uuid")),
		wrongIf(acknowledged && !t.Agent.EverSteered(), "has %s %v, whose update was acknowledged",
			Fact("field", "state"), Fact("got", state)))
}

func (s span) compareExecutors(state *master.Response_GetState, found *differences) {
	listed := map[*model.Executor]bool{}
	for _, entry := range slices.Concat(state.GetExecutors.Executors, state.GetExecutors.OrphanExecutors) {
		info, a := entry.ExecutorInfo, s.Agent(entry.AgentID.Value)
		key := model.Key{Framework: info.GetFrameworkID().GetValue(), ID: info.ExecutorID.Value}
		var candidates []*model.Executor
		if a != nil {
			for _, h := range s.holdings(a) {
				e, ok := h.Owner.(*model.Executor)
				if ok && !listed[e] && key == (model.Key{Framework: e.Framework.ID, ID: e.ID}) {
					candidates = append(candidates, e)
				}
			}
		}
		if len(candidates) == 0 {
			found.add(wrongExecutor, Wrong("lists an executor %q on %v that has ended or was never launched",
				Fact("executor", info.ExecutorID.Value), named(entry.AgentID.Value, a)))
		}
		for _, e := range candidates {
			listed[e] = true
		}
	}
	for _, owner := range s.sureHolders(state) {
		if e, ok := owner.(*model.Executor); ok && !listed[e] {
			found.add(wrongExecutor, Wrong("lacks %v", e))
		}
	}
}
