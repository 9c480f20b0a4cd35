package driver

import (
	"fmt"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// withhold stops the acknowledgements of one framework if the step names it, and of all otherwise.
func (p *play) withhold(s cases.Step) deed {
	return p.setWithholding(s, true, "stop")
}

func (p *play) setWithholding(s cases.Step, withholds bool, verb string) deed {
	frameworks := p.frameworks(s, func(f *model.Framework) bool { return !f.Removed && p.actors[f.Name].withholds != withholds })
	if len(frameworks) == 0 {
		return noFramework(s, "in a state to "+verb)
	}
	text := fmt.Sprintf("the frameworks %s acknowledging", verb)
	if len(frameworks) == 1 {
		text = fmt.Sprintf("%v %ss acknowledging", frameworks[0], verb)
	}
	return deed{text: text, do: func() {
		for _, f := range frameworks {
			p.actors[f.Name].withholds = withholds
		}
	}}
}

func acknowledgement(status *mesos.TaskStatus) *scheduler.Call {
	return &scheduler.Call{Type: scheduler.Call_ACKNOWLEDGE, Acknowledge: &scheduler.Call_Acknowledge{
		AgentID: mesos.AgentID{Value: status.GetAgentID().GetValue()}, TaskID: status.TaskID, UUID: status.UUID,
	}}
}

func operationAcknowledgement(op *model.Operation) *scheduler.Call {
	return &scheduler.Call{Type: scheduler.Call_ACKNOWLEDGE_OPERATION_STATUS, AcknowledgeOperationStatus: &scheduler.Call_AcknowledgeOperationStatus{
		AgentID: op.Status.AgentID, OperationID: mesos.OperationID{Value: op.ID}, UUID: op.Status.UUID.Value,
	}}
}

func (p *play) acknowledgeAll(f *model.Framework) {
	var calls []*scheduler.Call
	for _, u := range f.Unacknowledged {
		calls = append(calls, acknowledgement(u.Status))
	}
	for _, op := range those(f.Operations, (*model.Operation).Unacknowledged) {
		calls = append(calls, operationAcknowledgement(op))
	}
	for _, call := range calls {
		out := p.schedulerCall(f, call)
		if p.send(out); !out.record.Exchange.OK() {
			p.actors[f.Name].withholds = true // it would only be refused again
			return
		}
	}
}

func (p *play) acknowledge(s cases.Step) deed {
	switch s.Flaw {
	case "":
		return p.setWithholding(s, false, "resume")
	case "operation-wrong-uuid", "operation-wrong-agent", "operation-no-agent":
		return p.misacknowledgeOperation(s)
	}
	t, ok := choose(s, p.tasks(s, func(t *model.Task) bool {
		return t.Framework.Connected() && len(t.Updates) > 0 && len(t.Updates[len(t.Updates)-1].Status.UUID) > 0
	}))
	if !ok {
		return noTask(s, "has had an update to acknowledge, and whose framework is connected")
	}
	call := acknowledgement(t.Updates[len(t.Updates)-1].Status)
	call.Acknowledge.AgentID = *p.agentID(t.Agent, s.Flaw)
	switch s.Flaw {
	case "wrong-uuid":
		call.Acknowledge.UUID = newUUID()
	case "unknown-task":
		call.Acknowledge.TaskID.Value = invented
	}
	return p.sending(flawed(t.Framework.Name+" acknowledges an update of "+t.ID, s.Flaw), p.schedulerCall(t.Framework, call))
}

func (p *play) misacknowledgeOperation(s cases.Step) deed {
	pending := func(op *model.Operation) bool { return op.Unacknowledged() && op.Agent != nil }
	f, ok := choose(s, those(p.connected(s), func(f *model.Framework) bool { return slices.ContainsFunc(f.Operations, pending) }))
	if !ok {
		return skip("acknowledge: no operation awaits an acknowledgement")
	}
	op := those(f.Operations, pending)[0]
	call := operationAcknowledgement(op)
	switch ack := call.AcknowledgeOperationStatus; s.Flaw {
	case "operation-wrong-uuid":
		ack.UUID = newUUID()
	case "operation-wrong-agent":
		ack.AgentID = p.agentID(op.Agent, "wrong-agent")
	default:
		ack.AgentID = nil
	}
	return p.sending(flawed(f.Name+" acknowledges the status of "+op.ID, s.Flaw), p.schedulerCall(f, call))
}
