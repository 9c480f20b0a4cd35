package properties

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var operationProperties = []Property{{
	ID:        "operations.answered",
	Guarantee: "An operation with an id gets a terminal status: OPERATION_FINISHED if it is valid, and another if not.",
	Source:    schedulerAPI + "ACCEPT and UPDATE_OPERATION_STATUS",
	Needs:     needs(history.OperationFeedback),
	Check: func(c *Checker) {
		for _, op := range c.Operations {
			if c.Paid(op.Answer, "unanswered") && op.Flaw != model.Unsure && (c.FirstFault == 0 || op.StatusAt < c.FirstFault) {
				// The verdict waits for the settle, so that a wrong total is blamed first.
				c.Require((op.Status.State == mesos.OPERATION_FINISHED) == (op.Flaw == ""), op.Answer.PaidAt, "wrong-state",
					"%v (flaw: %q) got %v: %q", op, op.Flaw, op.Status.State, op.Status.GetMessage())
			}
		}
	},
}, {
	ID:        "operations.retried",
	Guarantee: "An operation's status is sent again until it is acknowledged.",
	Source:    schedulerAPI + "ACKNOWLEDGE_OPERATION_STATUS",
	Needs:     needs(history.OperationFeedback),
	Check:     func(c *Checker) { c.Kept(model.OperationRetried, "not-retried") },
}, {
	ID:        "operations.reconciled",
	Guarantee: "RECONCILE_OPERATIONS is answered for each id: with its status until that is acknowledged, and OPERATION_UNKNOWN for an unknown one.",
	Source:    schedulerAPI + "RECONCILE_OPERATIONS",
	Needs:     needs(history.OperationFeedback),
	Check: func(c *Checker) {
		for _, q := range c.Inquiries {
			state := q.Answer.State
			if c.Paid(q.Debt, "unanswered") && (q.Finished && state != mesos.OPERATION_FINISHED || q.Unknown && state != mesos.OPERATION_UNKNOWN) {
				c.Violation(q.Answer.At, "wrong-state", "operation %s was reconciled as %v, which is not its state", q.ID, state)
			}
		}
	},
}}
