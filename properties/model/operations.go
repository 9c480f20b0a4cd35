package model

import (
	"bytes"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

// An Operation is an operation on reservations or volumes that asked for feedback.
type Operation struct {
	At        int
	ID        string
	Framework *Framework
	Agent     *Agent // nil if its ACCEPT has a flaw
	Flaw      Flaw
	Stream    *Stream // its framework's at the time
	// Status is the first terminal status, which came at StatusAt, and last came again at RepeatedAt.
	Status               *mesos.OperationStatus
	StatusAt, RepeatedAt int

	acknowledged bool
}

func (op *Operation) String() string { return op.ID }

// Unacknowledged reports whether the operation's status awaits an acknowledgement.
func (op *Operation) Unacknowledged() bool {
	return op.Status != nil && op.Status.UUID != nil && !op.acknowledged
}

// Operation returns the framework's latest operation with an id, or nil.
func (f *Framework) Operation(id string) *Operation {
	for _, op := range slices.Backward(f.Operations) {
		if op.ID == id {
			return op
		}
	}
	return nil
}

func (set *TaskSet) request(a *Accept, wire *mesos.Offer_Operation, flaw Flaw) {
	if wire.ID == nil {
		return
	}
	f := a.Framework
	op := &Operation{At: set.line.At, ID: wire.ID.Value, Framework: f, Agent: a.agent, Flaw: flaw, Stream: a.Stream}
	if earlier := f.Operation(op.ID); earlier != nil { // which of the two a status is about cannot be told
		op.Flaw = Unsure
		if earlier.Status == nil {
			earlier.Flaw = Unsure
		}
	}
	set.Operations, f.Operations = append(set.Operations, op), append(f.Operations, op)
	set.line.emit(OperationRequested{op})
}

func (f *Framework) operationUpdated(status *mesos.OperationStatus) {
	switch status.State {
	case mesos.OPERATION_PENDING, mesos.OPERATION_UNREACHABLE, mesos.OPERATION_RECOVERING:
		return
	}
	for _, op := range f.Operations {
		switch {
		case op.ID != status.GetOperationID().GetValue():
		case op.Status == nil:
			op.Status, op.StatusAt = status, f.line.At
			return
		case status.UUID != nil && bytes.Equal(op.Status.GetUUID().GetValue(), status.UUID.Value):
			op.RepeatedAt, op.acknowledged = f.line.At, false
			return
		}
	}
}

func (f *Framework) acknowledgeOperation(call *scheduler.Call_AcknowledgeOperationStatus) {
	for _, op := range f.Operations {
		named := op.ID == call.OperationID.Value && op.Status.GetAgentID().Equal(call.AgentID)
		op.acknowledged = op.acknowledged || named && bytes.Equal(op.Status.GetUUID().GetValue(), call.UUID)
	}
}
