package properties

import (
	"net/http"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var causeProperties = []Property{{
	ID:        "tasks.updates-caused",
	Guarantee: "Each update is about a launched task, and its source, state and reason fit what happened to it.",
	Source:    "task-state-reasons.md",
	Assumes:   OnlyClient | WholeMessages,
	Kinds:     kinds("unknown-task", "never-sent", "unexplained", "repeated"),
	Benign:    true,
	Watch: func(c *Checker) {
		happened, sent, told := followTasks(c), followReports(c), map[notice]bool{}
		On(c, func(e model.TaskUpdated) {
			switch u, t := e.Update, e.Task; {
			case u.Reconciles() || u.Repeats != nil:
			case t == nil:
				c.Violation(u.At, "unknown-task", "%v got %v for %q, which it never launched",
					u.Framework, origin(u), u.Status.TaskID.Value)
			case u.Status.GetSource() == mesos.SOURCE_EXECUTOR && t.Executor != nil && t.Executor.Recorded &&
				(t.Agent.EverDrained || !u.Because(mesos.REASON_AGENT_DRAINING)):
				c.Require(sent[string(u.Status.UUID)] != nil, u.At, "never-sent",
					"%v got %v, but its executor sent no update with that uuid", t, origin(u))
			default:
				events := happened(t)
				c.Require(slices.ContainsFunc(events, func(e event) bool { return e.explains(u) }), u.At, "unexplained",
					"%v got %v: %q, which does not fit what happened: %s%v",
					t, origin(u), u.Status.GetMessage(), Fact("events", describe(events)),
					becauseIf(t.Executor == nil && u.Status.GetMessage() == noExitStatus, "exit-status-lost"))
				if n := noticeIn(u); !u.Reliable() && t.Flaw == "" {
					c.Require(!told[n], u.At, "repeated", "%v got %v twice, with no fault in between", t, origin(u))
					told[n] = true
				}
			}
		})
	},
}, {
	ID:        "tasks.updates-take-turns",
	Guarantee: "An update waits until the last is acknowledged, and Mesos's executors go through each state once.",
	Source:    schedulerAPI + "ACKNOWLEDGE, and upgrades.md, 1.5.x TASK_STARTING",
	Assumes:   WholeMessages,
	Kinds:     kinds("not-acknowledged", "wrong-order"),
	Benign:    true,
	Watch: func(c *Checker) {
		latest := map[*model.Task]*model.Update{}
		On(c, func(e model.TaskUpdated) {
			u, t := e.Update, e.Task
			if t == nil || t.Flaw != "" || !u.Reliable() || u.Repeats != nil || t.Disturbed() {
				return
			}
			before, state := latest[t], mesos.TASK_STAGING
			latest[t] = u
			if before != nil {
				state = before.State
				c.Require(before.AcknowledgedAt != 0, u.At, "not-acknowledged",
					"%v got %v before its %v was acknowledged", t, Fact("state", u.State), state)
			}
			if t.Info.Command != nil && u.Status.GetSource() == mesos.SOURCE_EXECUTOR && !hasChecks(t) {
				c.Require(follows(u.State, state), u.At, "wrong-order",
					"%v went from %v to %v", t, Fact("from", state), Fact("state", u.State))
			}
		})
	},
}, {
	ID:        "tasks.group-fails-together",
	Guarantee: "When one task of a group fails, the default executor kills the others.",
	Source:    "nested-container-and-task-group.md, Default executor, and MESOS-6262",
	Assumes:   Settles,
	Kinds:     kinds("runs-on"),
	Watch: func(c *Checker) {
		On(c, func(u model.TaskUpdated) {
			t := u.Task
			if t == nil || t.Flaw != "" || t.Final != u.Update || u.State != mesos.TASK_FAILED {
				return
			}
			endless := func(member *model.Task) bool { return member.Lifetime == history.Endless }
			for other := range where(t.Group, endless) {
				awaitEnd(c, "runs-on", other, Wrong("%v of its group has failed", t))
			}
		})
	},
}}

// noExitStatus is all that shows that the command executor could not reap its command.
const noExitStatus = "Failed to get exit status for Command"

// follows reports whether the command executor or the default executor can go from one state straight to another.
func follows(state, before mesos.TaskState) bool {
	switch state {
	case mesos.TASK_STARTING:
		return before == mesos.TASK_STAGING
	case mesos.TASK_RUNNING:
		return before == mesos.TASK_STARTING
	case mesos.TASK_FINISHED:
		return before == mesos.TASK_RUNNING
	}
	return state != before
}

func hasChecks(t *model.Task) bool { return t.Info.HealthCheck != nil || t.Info.Check != nil }

// origin describes an update by its state, source and reason.
func origin(u *model.Update) error {
	source := "no source"
	if u.Status.Source != nil {
		source = u.Status.Source.String()
	}
	return Wrong("%v (%s, %s)", Fact("state", u.State), Fact("source", source), Fact("reason", reasonOf(u)))
}

// A notice is what the master says of a task, once for each fault.
type notice struct {
	task   *model.Task
	state  mesos.TaskState
	reason string
	fault  int
}

func noticeIn(u *model.Update) notice {
	n := notice{task: u.Task, state: u.State, reason: reasonOf(u)}
	if u.Task.Agent != nil {
		n.fault = u.Task.Agent.DisturbedAt
	}
	return n
}

// followReports keeps each status that an executor has tried to send, by uuid.
func followReports(c *Checker) map[string]*mesos.TaskStatus {
	sent := map[string]*mesos.TaskStatus{}
	On(c, func(e model.ExecutorCalled) {
		for _, update := range updatesIn(e.Exchange) {
			sent[string(update.Status.UUID)] = &update.Status
		}
	})
	return sent
}

// updatesIn lists the updates in an executor's call, unless its agent refused that as invalid.
func updatesIn(x *model.Exchange) []executor.Call_Update {
	call := x.ExecutorCall
	if x.Status == http.StatusBadRequest {
		return nil
	}
	if call.GetUpdate() != nil {
		return []executor.Call_Update{*call.Update}
	}
	return call.GetSubscribe().GetUnacknowledgedUpdates()
}

// followTasks returns a function that lists what has happened to a task so far.
func followTasks(c *Checker) func(*model.Task) []event {
	past := map[*model.Task][]event{}
	onCall(c, func(x *model.Exchange) {
		if t := x.Framework.Task(x.Call.GetKill().GetTaskID().Value); t != nil && x.Call.Type == scheduler.Call_KILL {
			for _, member := range t.WithGroup() {
				past[member] = append(past[member], wasKilled)
			}
		}
	})
	On(c, func(e model.TaskEnding) { past[e.Task] = append(past[e.Task], event(e.Reason)) })
	On(c, func(e model.AgentReturning) {
		for t := range where(e.Launched, func(*model.Task) bool { return e.Outage == model.Killed }) {
			past[t] = append(past[t], wasRestarted)
		}
	})
	On(c, func(e model.AgentLost) {
		for _, t := range e.Launched {
			past[t] = append(past[t], event(e.Reason))
		}
	})
	return func(t *model.Task) []event {
		events := slices.Concat(standing(t), past[t])
		return slices.Compact(slices.Sorted(slices.Values(events)))
	}
}

// standing lists the events that a task's own state shows.
func standing(t *model.Task) (events []event) {
	switch {
	case t.Flaw == model.BadOffers:
		return []event{hadBadOffers}
	case t.Flaw != "" && t.Group != nil:
		return []event{wasInBadGroup}
	case t.Flaw != "":
		return []event{wasInvalid}
	}
	someMember := func(holds func(*model.Task) bool) bool {
		return slices.ContainsFunc(t.Group, func(other *model.Task) bool { return other != t && holds(other) })
	}
	unrecorded := t.Info.Command == nil && !t.Executor.Recorded // its custom executor may do anything
	unknown := unrecorded || t.Info.Command != nil && t.Lifetime == ""
	for e, holds := range map[event]bool{
		wasLaunched: true,
		mayFinish:   t.Lifetime == history.Succeeds || unknown,
		mayFail:     t.Lifetime == history.Fails || unknown || hasChecks(t),
		lostGroupMember: someMember(func(o *model.Task) bool {
			return o.Lifetime != history.Endless || o.Final != nil
		}),
		neverStarted:  !t.Started(),
		wasDisturbed:  t.Disturbed(),
		lostFramework: t.Framework.RemovedAt > t.At,
		wasDraining:   t.Agent.EverDrained,
		mayBeKilled:   unrecorded || hasChecks(t),
	} {
		if holds {
			events = append(events, e)
		}
	}
	return events
}

func describe(events []event) string {
	var told []string
	for e := range where(events, func(e event) bool { return e != wasLaunched || len(events) == 1 }) {
		told = append(told, string(e))
	}
	return strings.Join(told, "; ")
}
