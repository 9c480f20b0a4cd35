package properties

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var operationProperties = []Property{{
	ID:        "operations.answered",
	Guarantee: "An operation with an id gets a terminal status: OPERATION_FINISHED if it is valid, and another if not.",
	Source:    schedulerAPI + "ACCEPT and UPDATE_OPERATION_STATUS",
	Needs:     needs(history.OperationFeedback),
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("unanswered", "wrong-state"),
	Watch: func(c *Checker) {
		On(c, func(e model.OperationRequested) {
			op := e.Operation
			wait := c.Await("unanswered", func() bool { return op.Status != nil }, "%v got no terminal status", op)
			wait.OnceOver(op.Agent).Unless(func() bool {
				return op.Framework.Offline() || op.Agent != nil && op.Agent.Link != model.Connected
			})
			wait.Then(func() { // at the settle, so that a wrong total is blamed first
				if op.Flaw != model.Unsure && !op.Agent.DisturbedSince(op.At) {
					c.Require((op.Status.State == mesos.OPERATION_FINISHED) == (op.Flaw == ""), c.At, "wrong-state",
						"%v (flaw: %q) got %v: %q",
						op, Fact("flaw", op.Flaw), Fact("state", op.Status.State), op.Status.GetMessage())
				}
			})
		})
	},
}, {
	ID:        "operations.retried",
	Guarantee: "An operation's status is sent again until it is acknowledged.",
	Source:    schedulerAPI + "ACKNOWLEDGE_OPERATION_STATUS",
	Needs:     needs(history.OperationFeedback),
	Assumes:   Settles,
	Kinds:     kinds("not-retried"),
	Watch: func(c *Checker) {
		onAwaited(c, history.Retries, func() {
			since := c.At
			for op := range where(c.Operations, (*model.Operation).Unacknowledged) {
				if op.Agent != nil && op.Agent.Link == model.Connected && op.Framework.Connected() {
					c.Await("not-retried", func() bool { return op.RepeatedAt > since },
						"the unacknowledged status of %v was not sent again", op).Over(op.Agent).NeedsRetry = true
				}
			}
		})
	},
}, {
	ID: "operations.reconciled",
	Guarantee: "RECONCILE_OPERATIONS is answered for each id: with its status until that is acknowledged, " +
		"and OPERATION_UNKNOWN for an unknown one.",
	Source:  schedulerAPI + "RECONCILE_OPERATIONS",
	Needs:   needs(history.OperationFeedback),
	Assumes: Settles,
	Kinds:   kinds("unanswered", "wrong-state"),
	Watch: func(c *Checker) {
		onCall(c, func(x *model.Exchange) {
			for _, entry := range x.Call.GetReconcileOperations().GetOperations() {
				awaitOperationState(c, x.Framework, entry)
			}
		})
	},
}}

func awaitOperationState(c *Checker, f *model.Framework, entry scheduler.Call_ReconcileOperations_Operation) {
	id, op := entry.OperationID.Value, f.Operation(entry.OperationID.Value)
	var want mesos.OperationState // zero if any may be right
	switch {
	case c.Recovering() || op != nil && op.Agent.DisturbedSince(op.At):
	case op == nil && entry.AgentID == nil:
		want = mesos.OPERATION_UNKNOWN
	case op != nil && op.Flaw == "" && op.Unacknowledged() && op.RepeatedAt == 0:
		want = mesos.OPERATION_FINISHED
	}
	answered := Next(c, func(e model.Received) bool {
		status := e.Event.GetUpdateOperationStatus().GetStatus()
		answers := e.Stream.Framework == f && status.GetOperationID().GetValue() == id && status.UUID == nil
		if answers && want != 0 && status.State != want {
			c.Violation(c.At, "wrong-state", "operation %v was reconciled as %v, which is not its state",
				named(id, op), Fact("state", status.State))
		}
		return answers
	})
	c.Await("unanswered", answered, "%v was told nothing about operation %v", f, named(id, op)).Unless(f.Offline)
}
