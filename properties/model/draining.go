package model

import (
	"fmt"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
)

// NotDeactivated is the flaw of reactivating an agent that is active.
const NotDeactivated Flaw = "not-deactivated"

// A PastDrain says how an agent's latest drain ended. Mesos has had a different defect for each way.
type PastDrain string

// The ways in which a drain ends.
const (
	DrainCutShort  PastDrain = "was reactivated while it still had a task"
	DrainOfNothing PastDrain = "was drained before it had run anything, and reactivated"
	DrainOfWork    PastDrain = "was drained of its work, and reactivated"
)

// endOfDrain tells how a drain ends if the agent is reactivated now.
func (l *Model) endOfDrain(a *Agent) PastDrain {
	end := DrainOfNothing
	if slices.ContainsFunc(l.Operations, func(op *Operation) bool { return op.Agent == a }) {
		end = DrainOfWork
	}
	for _, t := range l.Tasks {
		if t.Agent != a || t.Flaw != "" {
			continue
		}
		// The master keeps a task until its end is acknowledged, unless it loses the agent or the framework.
		unacknowledged := t.Final == nil || len(t.Final.Status.UUID) > 0 && t.Final.AcknowledgedAt == 0
		if unacknowledged && t.Framework.Connected() && l.FirstFault == 0 {
			return DrainCutShort
		}
		end = DrainOfWork
	}
	return end
}

// agentFlaw rules on a call that names an agent.
func agentFlaw(a *Agent) Flaw {
	switch {
	case a == nil:
		return UnknownAgent
	case a.Link == Removed:
		return Unsure
	}
	return ""
}

func (l *Model) deactivate(x *Exchange, a *Agent) {
	if l.rule(x, MaintenanceCalls, agentFlaw(a)) && a != nil {
		l.stopOffering(a)
	}
}

func (l *Model) stopOffering(a *Agent) {
	if a.Deactivated == 0 {
		a.Deactivated = l.at
	}
	l.step().rescind = Rescinded
}

func (l *Model) reactivate(x *Exchange, a *Agent) {
	flaw := agentFlaw(a)
	switch {
	case flaw != "":
	case a.Deactivated == 0:
		flaw = NotDeactivated
	case a.Link != Connected || a.Draining && !a.Drained:
		flaw = Unsure
	}
	// The master refuses to report on an agent that is away, yet reactivates it.
	if l.rule(x, MaintenanceCalls, flaw) && a != nil {
		if a.Draining {
			a.pastDrain = l.endOfDrain(a)
		}
		a.Deactivated, a.Draining, a.Drained, l.step().unblock = 0, false, false, Reactivated
		l.release(a, a.slack, Reactivated)
	}
}

func (l *Model) drain(x *Exchange, a *Agent) {
	flaw := agentFlaw(a)
	if flaw == "" && (a.window != nil || a.windowLoose) {
		flaw = Unsure // draining and a maintenance schedule do not mix
	}
	if !l.rule(x, MaintenanceCalls, flaw) || a == nil {
		return
	}
	l.stopOffering(a)
	a.Draining = true
	for _, t := range a.Tasks {
		l.oweEnd(DrainEndsTasks, t, "its agent is draining")
	}
	for _, e := range a.Executors {
		e.Ending = true
	}
	l.oweState(DrainEndsTasks, master.Call_GET_AGENTS, func(r *master.Response) string {
		if a.Drained = listedAgent(r.GetAgents, a.ID).GetDrainInfo().GetState() == mesos.DrainState_DRAINED; a.Drained {
			return ""
		}
		return fmt.Sprintf("%v has no tasks left, but is not listed as DRAINED", a)
	}).unless(func() bool { return !a.Draining || a.Link != Connected || l.busy(a) }).over(a)
}

// busy reports whether an agent has a task or an operation whose end has not been acknowledged.
func (l *Model) busy(a *Agent) bool {
	return slices.ContainsFunc(l.Tasks, func(t *Task) bool {
		return t.Agent == a && t.Flaw == "" && !t.Framework.Removed && (t.Final == nil || t.Pending() != nil)
	}) || slices.ContainsFunc(l.Operations, func(op *Operation) bool {
		return op.Agent == a && (op.Status == nil || op.Unacknowledged() || op.Flaw == Unsure)
	})
}

func (l *Model) markGone(x *Exchange, a *Agent) {
	if l.rule(x, MaintenanceCalls, agentFlaw(a)) && a != nil {
		l.dismiss(a, GoneReported, "its agent was marked gone")
	}
}

// dismiss removes an agent for good. Its daemon will exit.
func (l *Model) dismiss(a *Agent, p Promise, why string) {
	if a.Link == Removed {
		return
	}
	if a.Outage == "" {
		a.Outage = Dismissed
	}
	a.dismissed = true
	if a.Link < Unreachable && !a.recovering {
		l.oweRemoval(a, p, why)
	}
	l.setLink(a, Removed)
	for _, t := range a.Tasks {
		t.Ending = true
		l.releaseTask(t, TaskEnded)
	}
	for _, e := range a.Executors {
		l.releaseExecutor(e, TaskEnded)
	}
}
