package model

import (
	"cmp"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
)

// AgentIn returns the agent that a call deactivates, reactivates, drains or marks gone, or nil if it is unknown.
// It reports whether the call is one of those.
func (set *AgentSet) AgentIn(call *master.Call) (*Agent, bool) {
	var id mesos.AgentID
	switch {
	case call.DeactivateAgent != nil:
		id = call.DeactivateAgent.AgentID
	case call.ReactivateAgent != nil:
		id = call.ReactivateAgent.AgentID
	case call.DrainAgent != nil:
		id = call.DrainAgent.AgentID
	case call.MarkAgentGone != nil:
		id = call.MarkAgentGone.AgentID
	default:
		return nil, false
	}
	return set.Agent(id.Value), true
}

// obey follows one of the calls that [AgentSet.AgentIn] knows.
func (a *Agent) obey(call *master.Call) {
	switch {
	case call.DeactivateAgent != nil:
		a.deactivate()
	case call.ReactivateAgent != nil:
		a.Deactivated, a.Draining, a.Drained, a.line.Round.Unblocked = 0, false, false, Reactivated
		a.release(a.slack, Reactivated)
	case call.DrainAgent != nil:
		a.drain()
	default:
		a.dismiss(MarkedGone)
	}
}

func (a *Agent) deactivate() {
	a.Deactivated, a.line.Round.rescinds = cmp.Or(a.Deactivated, a.line.At), Rescinded
}

func (a *Agent) drain() {
	a.deactivate()
	a.Draining, a.EverDrained = true, true
	for _, t := range a.Tasks {
		t.mustEnd(AgentDrains)
	}
	for _, e := range a.Executors {
		e.Ending = true
	}
	a.line.emit(AgentDraining{a})
}
