package model

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

// An Operation is an operation on reservations or volumes that asked for feedback.
type Operation struct {
	At     int
	ID     string
	Agent  *Agent // nil if its ACCEPT has a flaw
	Flaw   Flaw
	Answer *Debt
	// Status is the first terminal status, which came at StatusAt.
	Status   *mesos.OperationStatus
	StatusAt int

	updatedAt    int
	acknowledged bool
}

func (op *Operation) String() string { return op.ID }

// Unacknowledged reports whether the operation's status awaits an acknowledgement.
func (op *Operation) Unacknowledged() bool {
	return op.Status != nil && op.Status.UUID != nil && !op.acknowledged
}

// An Inquiry is one operation in a RECONCILE_OPERATIONS.
type Inquiry struct {
	ID string
	// Finished is set if the operation had finished and was not yet acknowledged, Unknown if it never existed.
	Finished, Unknown bool
	Answer            operationAnswer
	Debt              *Debt
}

type operationAnswer struct {
	At    int
	State mesos.OperationState
}

func (l *Model) operation(a *Accept, wire *mesos.Offer_Operation, flaw Flaw) {
	if wire.ID == nil {
		return
	}
	f := a.Framework
	op := &Operation{At: l.at, ID: wire.ID.Value, Agent: a.agent, Flaw: flaw}
	if f.operation(op.ID) != nil {
		op.Flaw = Unsure // which of the two a status is about cannot be told
	}
	l.Operations, f.Operations = append(l.Operations, op), append(f.Operations, op)
	op.Answer = l.owe(OperationAnswered, func() bool { return op.Status != nil }, "%v got no terminal status", op).
		onceOver(op.Agent).unless(func() bool { return f.offline() || op.Agent != nil && op.Agent.Link != Connected })
}

func (f *Framework) operation(id string) *Operation {
	for _, op := range slices.Backward(f.Operations) {
		if op.ID == id {
			return op
		}
	}
	return nil
}

func (l *Model) operationUpdated(f *Framework, status *mesos.OperationStatus) {
	id := status.GetOperationID().GetValue()
	if status.UUID == nil {
		f.opAnswers[id] = operationAnswer{l.at, status.State}
	}
	if status.State == mesos.OPERATION_PENDING || status.State == mesos.OPERATION_UNREACHABLE || status.State == mesos.OPERATION_RECOVERING {
		return
	}
	for _, op := range f.Operations {
		switch {
		case op.ID != id:
		case op.Status == nil:
			op.Status, op.StatusAt = status, l.at
			return
		case status.UUID != nil && string(op.Status.GetUUID().GetValue()) == string(status.UUID.Value):
			op.updatedAt, op.acknowledged = l.at, false
			return
		}
	}
}

func (f *Framework) acknowledgeOperation(call *scheduler.Call_AcknowledgeOperationStatus) {
	for _, op := range f.Operations {
		if op.ID == call.OperationID.Value && string(op.Status.GetUUID().GetValue()) == string(call.UUID) && op.Status.AgentID.Equal(call.AgentID) {
			op.acknowledged = true
		}
	}
}

func (l *Model) reconcileOperations(f *Framework, entries []scheduler.Call_ReconcileOperations_Operation) {
	since := l.at
	for _, entry := range entries {
		id := entry.OperationID.Value
		op := f.operation(id)
		q := &Inquiry{ID: id, Unknown: op == nil && l.FirstFault == 0 && entry.AgentID == nil}
		q.Finished = op != nil && op.Flaw == "" && op.Unacknowledged() && op.updatedAt == 0 && l.FirstFault == 0
		l.Inquiries = append(l.Inquiries, q)
		q.Debt = l.owe(OperationReconciled, func() bool {
			if answer := f.opAnswers[id]; q.Answer.At == 0 && answer.At > since {
				q.Answer = answer
			}
			return q.Answer.At != 0
		}, "%v was told nothing about operation %s", f, id).unless(f.offline)
	}
}
