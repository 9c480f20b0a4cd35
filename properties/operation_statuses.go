package properties

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var operationStatusProperties = []Property{{
	ID:        "operations.statuses-caused",
	Guarantee: "Each status of an operation is its one end, a retry that equals that, or an answer that was asked for.",
	Source:    schedulerAPI + "UPDATE_OPERATION_STATUS and RECONCILE_OPERATIONS, and mesos.proto, OperationStatus",
	Needs:     needs(history.OperationFeedback),
	Assumes:   OnlyClient | WholeMessages,
	Kinds:     kinds("uncaused", "wrong-field", "changed"),
	Benign:    true,
	Watch: func(c *Checker) {
		asked := map[model.Key][]ask{}
		onCall(c, func(x *model.Exchange) {
			for _, a := range operationAsksIn(x) {
				key := model.Key{Framework: x.Framework.ID, ID: a.id}
				asked[key] = append(asked[key], a)
			}
		})
		On(c, func(e model.Received) {
			f := e.Stream.Framework
			if f == nil || e.Event.UpdateOperationStatus == nil {
				return
			}
			got := &e.Event.UpdateOperationStatus.Status
			key := model.Key{Framework: f.ID, ID: got.GetOperationID().GetValue()}
			op := operationOf(c, f, got)
			about := Wrong("the %v that %v got for %v", Fact("state", got.State), f, named(key.ID, op))
			answers := slices.IndexFunc(asked[key], func(a ask) bool { return a.answersOperation(c, op, got) })
			switch {
			case op != nil && op.StatusAt == c.At && !answeredEarly(op):
				err := compareFields(*got, wantedEnd(op), "message", "converted_resources")
				c.Require(err == nil, c.At, "wrong-field", "%v %v", about, err)
			case op != nil && got.UUID != nil && got.UUID.Equal(op.Status.GetUUID()):
				err := compareFields(got, op.Status)
				c.Require(err == nil, c.At, "changed", "%v is a retry, but %v", about, err)
			case answers >= 0:
				c.Exercised(c.At)
				asked[key] = slices.Delete(asked[key], answers, answers+1)
			default:
				c.Require(op != nil && lostWithAgent(op, got), c.At, "uncaused",
					"%v, on the agent %q, is neither its end, nor a retry, nor an answer that fits",
					about, got.GetAgentID().GetValue())
			}
		})
	},
}}

// operationOf returns the operation that a status is about, or nil. Several may have one id.
func operationOf(c *Checker, f *model.Framework, got *mesos.OperationStatus) *model.Operation {
	for _, op := range f.Operations {
		if op.StatusAt == c.At || got.UUID != nil && got.UUID.Equal(op.Status.GetUUID()) {
			return op
		}
	}
	return f.Operation(got.GetOperationID().GetValue())
}

// answeredEarly reports whether the first that was heard of an operation's end may be the master's word on it.
func answeredEarly(op *model.Operation) bool {
	unheard := op.Agent.DisturbedSince(op.At) || op.Agent != nil && op.Agent.EverSteered() || !op.Stream.Live()
	return op.Status.UUID == nil && unheard
}

// wantedEnd is an operation's terminal status as it should be. Whether its state is right is for operations.answered.
func wantedEnd(op *model.Operation) mesos.OperationStatus {
	got := op.Status
	want := mesos.OperationStatus{OperationID: got.OperationID, State: got.State}
	switch {
	case got.State == mesos.OPERATION_FINISHED && op.Agent != nil:
		uuid := append(slices.Clone(got.GetUUID().GetValue()), make([]byte, uuidSize)...)[:uuidSize]
		want.AgentID, want.UUID = &mesos.AgentID{Value: op.Agent.ID}, &mesos.UUID{Value: uuid}
	case op.Agent == nil || op.Flaw != "" && op.Flaw != model.Unsure:
		want.State = mesos.OPERATION_ERROR
	}
	return want
}

func lostWithAgent(op *model.Operation, got *mesos.OperationStatus) bool {
	states := []mesos.OperationState{
		mesos.OPERATION_UNREACHABLE, mesos.OPERATION_GONE_BY_OPERATOR, mesos.OPERATION_DROPPED,
		mesos.OPERATION_FINISHED,
	}
	return op.Agent.DisturbedSince(op.At) && slices.Contains(states, got.State) &&
		got.GetAgentID().GetValue() == op.Agent.ID
}

func operationAsksIn(x *model.Exchange) (asks []ask) {
	if x.Call.Type != scheduler.Call_RECONCILE_OPERATIONS {
		return nil
	}
	for _, entry := range x.Call.ReconcileOperations.Operations {
		asks = append(asks, ask{id: entry.OperationID.Value, agent: entry.AgentID})
	}
	if len(asks) > 0 {
		return asks
	}
	for _, op := range x.Framework.Operations {
		asks = append(asks, ask{id: op.ID, implicit: true})
	}
	return asks
}

// answersOperation reports whether a status can be the answer about an operation, which may be nil.
func (a ask) answersOperation(c *Checker, op *model.Operation, got *mesos.OperationStatus) bool {
	listed := op != nil && op.Agent != nil && got.GetAgentID().GetValue() == op.Agent.ID
	agent := c.Agent(a.agent.GetValue())
	switch {
	case got.UUID != nil:
		return false
	case got.State == mesos.OPERATION_FINISHED:
		return listed && (op.Flaw == "" || op.Flaw == model.Unsure)
	case got.State == mesos.OPERATION_PENDING:
		return listed && (op.Status == nil || op.Flaw == model.Unsure)
	case a.implicit || !got.AgentID.Equal(a.agent):
		return false
	case agent == nil || agent.Link == model.Connected:
		return got.State == mesos.OPERATION_UNKNOWN
	}
	return slices.Contains([]mesos.OperationState{
		mesos.OPERATION_UNKNOWN, mesos.OPERATION_UNREACHABLE, mesos.OPERATION_GONE_BY_OPERATOR,
		mesos.OPERATION_RECOVERING,
	}, got.State)
}
