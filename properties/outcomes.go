package properties

import (
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

// An event is something that has happened to a task, and explains some updates. A [model.Reason] is one too.
type event string

const (
	hadBadOffers    event = "its ACCEPT named invalid offers"
	wasInvalid      event = "it was invalid"
	wasInBadGroup   event = "its group was invalid"
	wasLaunched     event = "it was launched"
	mayFinish       event = "it may finish by itself"
	mayFail         event = "it may fail by itself"
	mayBeKilled     event = "its executor may kill it"
	wasKilled       event = "it was killed"
	lostGroupMember event = "another task of its group ended"
	neverStarted    event = "it had not started"
	wasDisturbed    event = "its agent or the master had a fault"
	wasRestarted    event = "its agent restarted"
	lostFramework   event = "its framework was removed"
	wasDraining     event = "its agent was drained once"
)

// An outcome is some updates with one source. Its states and reasons are as in kinds of violation, with spaces between.
type outcome struct {
	source          mesos.TaskStatus_Source
	states, reasons string
}

const (
	byMaster   = mesos.SOURCE_MASTER
	byAgent    = mesos.SOURCE_AGENT
	byExecutor = mesos.SOURCE_EXECUTOR
	anyState   = "staging starting running killing finished failed killed error lost dropped gone gone-by-operator"
)

var (
	killedByExecutor = outcome{byExecutor, "killing killed", "no-reason task-health-check-status-updated"}
	executorGone     = outcome{byAgent, "failed", "executor-terminated"}
	removedWithAgent = outcome{byMaster, "lost gone", "agent-removed"}
)

// outcomes is the table of task-state-reasons.md, by cause. Whether a framework should get TASK_LOST
// or what replaces it is for tasks.states-match-capability.
var outcomes = map[event][]outcome{
	hadBadOffers:  {{byMaster, "lost dropped", "invalid-offers"}},
	wasInvalid:    {{byMaster, "error", "task-invalid"}},
	wasInBadGroup: {{byMaster, "error", "task-group-invalid"}},
	wasLaunched: {
		{byExecutor, "starting running", "no-reason"},
		{byExecutor, "running", "task-check-status-updated task-health-check-status-updated"},
	},
	mayFinish:       {{byExecutor, "finished", "no-reason"}},
	mayFail:         {{byExecutor, "failed", "no-reason max-completion-time-reached"}},
	mayBeKilled:     {killedByExecutor, executorGone},
	wasKilled:       {killedByExecutor},
	lostGroupMember: {killedByExecutor},
	lostFramework:   {killedByExecutor, executorGone, {byMaster, "killed", "framework-removed"}},
	// An agent that is still told to drain gives this reason to whatever is killed or launched.
	wasDraining: {{byExecutor, "killing killed", "agent-draining"}, {byAgent, "killed lost dropped", "agent-draining"}},
	neverStarted: {
		{byMaster, "killed", "task-killed-during-launch"},
		{byMaster, "lost dropped", "invalid-offers agent-disconnected agent-removed"},
		{byAgent, "killed", "task-killed-during-launch"},
		{byAgent, "lost dropped", "executor-terminated gc-error resources-unknown task-invalid"},
		{byAgent, "lost gone", "container-update-failed"},
		{byAgent, "failed", "container-launch-failed executor-registration-timeout executor-terminated"},
	},
	wasDisturbed: {
		killedByExecutor,
		{byMaster, anyState, "agent-reregistered"},
		{byAgent, "lost dropped", "reconciliation"},
		{byAgent, "failed lost gone", "executor-terminated executor-reregistration-timeout"},
	},
	wasRestarted:               {{byAgent, "lost dropped gone", "agent-restarted"}},
	event(model.ExecutorEnded): {killedByExecutor, executorGone},
	event(model.AgentDrains):   {{byExecutor, "gone-by-operator", "agent-draining"}},
	event(model.AgentDied):     {{byMaster, "lost dropped gone", "agent-disconnected"}},
	event(model.LinkCut):       {{byMaster, "lost dropped gone", "agent-disconnected"}},
	event(model.PingsMissed): {
		{byMaster, "lost unreachable", "agent-removed"},
		{byMaster, "lost dropped gone", "agent-disconnected"}, // if it is seen to disconnect first
	},
	event(model.AgentShutDown): {removedWithAgent},
	event(model.MachineDown):   {removedWithAgent},
	event(model.MarkedGone):    {{byMaster, "lost gone-by-operator", "agent-removed-by-operator agent-removed"}},
}

// explains reports whether an update can come of the event. A reason that only a fork knows fits any.
func (e event) explains(u *model.Update) bool {
	among := func(list, item string) bool { return slices.Contains(strings.Fields(list), item) }
	_, known := mesos.TaskStatus_Reason_name[int32(u.Status.GetReason())]
	return slices.ContainsFunc(outcomes[e], func(o outcome) bool {
		sameSource := u.Status.Source != nil && *u.Status.Source == o.source
		return sameSource && among(o.states, word(u.State, "TASK_")) && (!known || among(o.reasons, reasonOf(u)))
	})
}
