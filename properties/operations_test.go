package properties_test

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

func withID(op mesos.Offer_Operation) mesos.Offer_Operation {
	op.ID = &mesos.OperationID{Value: "op1"}
	return op
}

// operationGets delivers a status of op1. One from its agent has a uuid, and one from the master has none.
func (s *story) operationGets(state mesos.OperationState, uuid string) {
	status := mesos.OperationStatus{OperationID: &mesos.OperationID{Value: "op1"}, State: state}
	if uuid != "" {
		status.UUID, status.AgentID = &mesos.UUID{Value: []byte(uuid)}, new(s.a.AgentID())
	}
	body := &scheduler.Event_UpdateOperationStatus{Status: status}
	s.f.Receives(scheduler.Event{Type: scheduler.Event_UPDATE_OPERATION_STATUS, UpdateOperationStatus: body})
}

// operating opens with op1 carried out, and its status still to come.
func (s *story) operating() {
	s.offered()
	s.f.Accepts(s.o, withID(reserveCPU()))
	s.listsTotal(withReservedCPU)
	s.o = s.f.Offered(s.a, withReservedCPU)
}

// operated opens with op1 finished, and not acknowledged.
func (s *story) operated() {
	s.operating()
	s.operationGets(mesos.OPERATION_FINISHED, "u1")
	s.Settle()
}

func (s *story) acknowledgeOperation() {
	s.f.Sends(calls.AcknowledgeOperationStatus(s.a.ID, "", []byte("u1"), "op1"))
}

func (s *story) reconcileOperation() {
	s.f.Sends(calls.ReconcileOperations([]calls.ReconcileOperationRequest{{OperationID: "op1"}}))
}

var invalidOperations = map[string]func(*story){
	"for another role": func(s *story) { s.f.Accepts(s.o, withID(reserve("cpus(db):1"))); s.f.Offered(s.a, all) },
	"on no offer":      func(s *story) { s.f.Accepts(inventedOffer, withID(reserveCPU())) },
}

var operationRows = slices.Concat(
	twins("operations.answered", "unanswered", "it stays pending", func(s *story, broken bool) {
		s.operating()
		s.operationGets(mesos.OPERATION_PENDING, "")
		s.expireIf(broken)
		s.operationGets(mesos.OPERATION_FINISHED, "u1")
	}),
	fails("operations.answered", "wrong-state", "a valid one fails", func(s *story) {
		s.operating()
		s.operationGets(mesos.OPERATION_FAILED, "u1")
	}),
	forEach(invalidOperations, func(name string, send func(*story)) table {
		return twins("operations.answered", "wrong-state", name, func(s *story, broken bool) {
			s.offered()
			send(s)
			s.operationGets(pick(broken, mesos.OPERATION_FINISHED, mesos.OPERATION_ERROR), "")
		})
	}),
	either("operations.answered", "the earlier status of a reused id comes again", func(s *story, does bool) {
		s.operated()
		s.f.Accepts(s.o, withID(reserve("cpus(db):1")))
		if does {
			s.operationGets(mesos.OPERATION_FINISHED, "u1")
		}
		s.operationGets(mesos.OPERATION_ERROR, "")
		s.offer(withReservedCPU)
	}),
	either("operations.answered", "its status comes before its agent dies", func(s *story, does bool) {
		s.operating()
		if does {
			s.operationGets(mesos.OPERATION_FINISHED, "u1")
		}
		s.killAgent()
	}),

	twins("operations.retried", "not-retried", "it is not acknowledged", func(s *story, broken bool) {
		s.operated()
		s.Await(history.Retries)
		s.expireIf(broken)
		s.operationGets(mesos.OPERATION_FINISHED, "u1")
	}),
	either("operations.retried", "a copy crosses the acknowledgement", func(s *story, does bool) {
		s.operated()
		s.acknowledgeOperation()
		s.Await(history.Retries)
		if does {
			s.operationGets(mesos.OPERATION_FINISHED, "u1")
		}
	}),

	twins("operations.reconciled", "unanswered", "a finished one", func(s *story, broken bool) {
		s.operated()
		s.reconcileOperation()
		s.expireIf(broken)
		s.operationGets(mesos.OPERATION_FINISHED, "")
	}),
	fails("operations.reconciled", "wrong-state", "a finished one is unknown", func(s *story) {
		s.operated()
		s.reconcileOperation()
		s.operationGets(mesos.OPERATION_UNKNOWN, "")
	}),
	twins("operations.reconciled", "wrong-state", "an unknown one", func(s *story, broken bool) {
		s.offered()
		s.reconcileOperation()
		s.operationGets(pick(broken, mesos.OPERATION_PENDING, mesos.OPERATION_UNKNOWN), "")
	}),
	forEach(map[string]func(*story){
		"acknowledged":    (*story).acknowledgeOperation,
		"on a dead agent": (*story).killAgent,
	}, func(name string, act func(*story)) table {
		return either("operations.reconciled", "one that is "+name+" is still known", func(s *story, does bool) {
			s.operated()
			act(s)
			s.reconcileOperation()
			s.operationGets(pick(does, mesos.OPERATION_FINISHED, mesos.OPERATION_UNKNOWN), "")
		})
	}),
)
