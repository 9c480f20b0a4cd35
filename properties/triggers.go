package properties

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A trigger is something unusual that came before a crash. The fatal line says where a daemon gave up,
// and the triggers say what may have led it there. A known crash needs both.

// lastingTriggers may end a daemon many steps later. Any other counts only in the step of the crash or the one before.
var lastingTriggers = []string{"huge-quota", "shared-volume-twice"}

// followTriggers returns what lists the triggers of a crash.
func followTriggers(c *Checker) func(model.Crash) []string {
	sent := map[string]int{} // the latest call that had each
	note := func() {
		for _, trigger := range callTriggers(c, &c.History[c.At]) {
			sent[trigger] = c.At
		}
	}
	On(c, func(model.SchedulerCalled) { note() })
	On(c, func(model.OperatorCalled) { note() })
	ofMaster, ofAgent := followMasterTriggers(c), followAgentTriggers(c)
	return func(crash model.Crash) []string {
		if crash.Agent != nil {
			return ofAgent(crash.Agent)
		}
		found, unanswered := ofMaster(), crash.At
		if c.Problem != "" { // the model has not followed the call that the master died on
			unanswered = min(c.ProblemAt, crash.At)
		}
		for i := unanswered; i < crash.At; i++ {
			found = append(found, callTriggers(c, &c.History[i])...)
		}
		recent := c.StepAt(c.StepAt(unanswered).At - 1).At
		for trigger, at := range sent {
			if at >= recent || slices.Contains(lastingTriggers, trigger) {
				found = append(found, trigger)
			}
		}
		slices.Sort(found)
		return slices.Compact(found)
	}
}

// thoseThatHold lists the names whose condition is true.
func thoseThatHold(conditions map[string]bool) []string {
	maps.DeleteFunc(conditions, func(_ string, holds bool) bool { return !holds })
	return slices.Sorted(maps.Keys(conditions))
}

// callTriggers lists the triggers in a call that the model has yet to follow. One that was refused has none.
func callTriggers(c *Checker, r *history.Record) []string {
	if r.Exchange == nil || r.Exchange.Refused() || r.Response != nil {
		return nil
	}
	operations := r.Call.GetAccept().GetOperations()
	if r.OperatorCall != nil {
		if _, op := model.OperationOf(r.OperatorCall); op != nil {
			operations = append(operations, *op)
		}
	}
	return thoseThatHold(map[string]bool{
		"call-of-unknown-type":              r.Call != nil && r.Call.Type == scheduler.Call_UNKNOWN,
		"id-twice-in-group":                 slices.ContainsFunc(operations, repeatsTaskID),
		"reservation-of-nothing":            slices.ContainsFunc(operations, reservesNothing),
		"shared-volume-twice":               slices.ContainsFunc(operations, repeatsSharedVolume),
		"huge-quota":                        setsHugeQuota(r.OperatorCall.GetUpdateQuota()),
		"acknowledged-to-other-agent":       namesOtherAgent(c, r.Call.GetAcknowledgeOperationStatus()),
		"role-changed-with-its-suppression": changesSuppressedRole(c, r.Call.GetSubscribe()),
	})
}

func repeatsTaskID(op mesos.Offer_Operation) bool {
	tasks, ids := op.GetLaunchGroup().GetTaskGroup().Tasks, map[string]bool{}
	for _, t := range tasks {
		ids[t.TaskID.Value] = true
	}
	return len(ids) < len(tasks)
}

func reservesNothing(op mesos.Offer_Operation) bool {
	return op.Reserve != nil && len(model.ConversionOf(&op).To) == 0
}

func repeatsSharedVolume(op mesos.Offer_Operation) bool {
	if op.Create == nil {
		return false
	}
	made := model.ConversionOf(&op).To
	return made.Any(isShared) && len(made) < len(op.Create.Volumes)
}

func setsHugeQuota(call *master.Call_UpdateQuota) bool {
	for _, config := range call.GetQuotaConfigs() {
		if slices.Contains(quotaFlaws(config.Role, model.QuotaOf(config)), model.BeyondMaximum) {
			return true
		}
	}
	return false
}

func namesOtherAgent(c *Checker, call *scheduler.Call_AcknowledgeOperationStatus) bool {
	return call != nil && slices.ContainsFunc(c.Operations, func(op *model.Operation) bool {
		return bytes.Equal(op.Status.GetUUID().GetValue(), call.UUID) && !op.Status.GetAgentID().Equal(call.AgentID)
	})
}

// changesSuppressedRole reports whether a SUBSCRIBE adds a role and suppresses it, or drops one that is suppressed.
func changesSuppressedRole(c *Checker, call *scheduler.Call_Subscribe) bool {
	info := call.GetFrameworkInfo()
	return info.GetID() != nil && slices.ContainsFunc(c.Frameworks, func(f *model.Framework) bool {
		return f.ID == info.ID.Value && f.SuppressionChangesWith(model.RolesOf(info), call.SuppressedRoles)
	})
}

// followMasterTriggers returns what lists the triggers in the state of the cluster.
func followMasterTriggers(c *Checker) func() []string {
	destroyed, returned := followDestroyedVolumes(c), map[*model.Agent]bool{}
	On(c, func(e model.AgentReturning) { returned[e.Agent] = returned[e.Agent] || e.WasUnreachable })
	On(c, func(model.MasterRestarted) { // to a new master, each agent is as one that was unreachable
		for _, a := range c.Agents {
			returned[a] = true
		}
	})
	someTask := func(matches func(*model.Task) bool) bool { return slices.ContainsFunc(c.Tasks, matches) }
	orphaned := func(t *model.Task) bool { return t.Flaw == "" && t.Framework.Removed }
	return func() []string {
		return thoseThatHold(map[string]bool{
			destroyedMeanwhile: slices.Contains(slices.Collect(maps.Values(destroyed)), destroyedMeanwhile),
			"port-twice-in-group": someTask(func(t *model.Task) bool {
				return t.Flaw == model.SamePort && t.State() != mesos.TASK_ERROR
			}),
			"orphan-returned": someTask(func(t *model.Task) bool {
				return orphaned(t) && returned[t.Agent] && t.Agent.Link < model.Unreachable
			}),
			"orphan-on-lost-agent": someTask(func(t *model.Task) bool { return orphaned(t) && t.Agent.LinkAt != 0 }),
		})
	}
}

// followAgentTriggers returns what lists the triggers in what one agent was given.
func followAgentTriggers(c *Checker) func(*model.Agent) []string {
	convertedAt, longRole := map[*model.Agent]int{}, map[*model.Agent]bool{}
	volumeOfLongRole := func(k resources.Kind) bool { return k.IsVolume() && len(k.Role()) > model.LongestName }
	On(c, func(e model.ResourcesConverted) {
		if a := e.Agent; e.Flaw == "" {
			convertedAt[a], longRole[a] = cmp.Or(convertedAt[a], c.At), longRole[a] || e.To.Any(volumeOfLongRole)
		}
	})
	return func(a *model.Agent) []string {
		kills := func(r history.Record) bool {
			return r.Who == a.Name && r.Fault != nil && (r.Fault.Kind == history.Kill || r.Fault.Kind == history.Reboot)
		}
		return thoseThatHold(map[string]bool{
			"task-named-like-executor": namesAnExecutor(a),
			"volume-of-long-role":      longRole[a],
			"killed-after-operation":   convertedAt[a] != 0 && slices.ContainsFunc(c.History[convertedAt[a]:], kills),
		})
	}
}

// namesAnExecutor reports whether an agent was given a command task with the id of an executor that it had had,
// and has not started it. A command task's own executor has the task's id.
func namesAnExecutor(a *model.Agent) bool {
	taken := map[model.Key]bool{}
	for _, t := range a.Launched {
		key := model.Key{Framework: t.Framework.ID, ID: t.ID}
		if t.Executor != nil {
			key.ID = t.Executor.ID
		} else if taken[key] && !t.Started() {
			return true
		}
		taken[key] = true
	}
	return false
}
