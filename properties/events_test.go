package properties_test

import (
	"cmp"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

const told = "executor-is-told"

var otherUUID = []byte("0123456789abcdef")

var eventRows = slices.Concat(
	updateCauseRows, statusRows, streamRows, offerFieldRows, operationStatusRows, toldRows,
	passIn(told, "tasks.updates-caused", "tasks.answers-caused", "tasks.status-fields", "http.events-well-formed",
		"frameworks.subscribed-fields", "frameworks.errors-caused", "agents.failures-caused",
		"offers.allocation-hidden",
		"offers.describe-their-agent", "tasks.executor-events-caused", "tasks.executor-event-fields",
		"tasks.executor-told"),
	passIn("group-loses-a-task", "tasks.updates-take-turns", "tasks.group-fails-together"),
	passIn(withInverse, "offers.rescinds-caused", "maintenance.inverse-offers-right"),
	passIn("operation-id-repeated", "operations.statuses-caused"),
)

var updateCauseRows = slices.Concat(
	edited("tasks.updates-caused", "unknown-task", told, updateTo(mesos.TASK_RUNNING),
		andAnother(func(s *mesos.TaskStatus) { s.TaskID.Value, s.UUID = "ghost", otherUUID })),
	edited("tasks.updates-caused", "never-sent", told, updateTo(mesos.TASK_KILLED),
		status(func(s *mesos.TaskStatus) { s.UUID = otherUUID })),
	edited("tasks.updates-caused", "unexplained", "commands-end", updateTo(mesos.TASK_KILLED),
		becomes(mesos.TASK_FINISHED)).saying("it was killed"),
	edited("tasks.updates-caused", "unexplained", "commands-end", updateTo(mesos.TASK_FAILED),
		becomes(mesos.TASK_FINISHED)).about("a command that fails"),
	edited("tasks.updates-caused", "unexplained", "commands-end", updateTo(mesos.TASK_KILLED),
		status(func(s *mesos.TaskStatus) {
			s.State, s.Source = mesos.TASK_FAILED.Enum(), mesos.SOURCE_AGENT.Enum()
			s.Reason = mesos.REASON_EXECUTOR_TERMINATED.Enum()
		})).about("the executor crashes on KILL"),
	killedTaskFails("Failed to get exit status for Command"),
	edited("tasks.updates-caused", "repeated", "unreachable-and-back", updateTo(mesos.TASK_UNREACHABLE), twice),

	edited("tasks.updates-take-turns", "wrong-order", "commands-end", updateTo(mesos.TASK_STARTING),
		becomes(mesos.TASK_RUNNING)),
	edited("tasks.updates-take-turns", "not-acknowledged", "commands-end", updateTo(mesos.TASK_STARTING),
		andAnother(func(s *mesos.TaskStatus) { s.State, s.UUID = mesos.TASK_RUNNING.Enum(), otherUUID })),
	edited("tasks.group-fails-together", "runs-on", "group-loses-a-task", updateTo(mesos.TASK_KILLED), dropped),

	edited("tasks.answers-caused", "unasked", told, anAnswer, twice),
	edited("tasks.answers-caused", "wrong-answer", told, updateTo(mesos.TASK_GONE), becomes(mesos.TASK_FINISHED)),
)

func killedTaskFails(message string) table {
	fails := status(func(s *mesos.TaskStatus) { s.State, s.Message = mesos.TASK_FAILED.Enum(), &message })
	return edited("tasks.updates-caused", "unexplained", "commands-end", updateTo(mesos.TASK_KILLED), fails).
		about(message)
}

var eventDefects = map[string]defectStory{
	"MESOS-9212": func(s *story, miss bool) {
		killedTaskFails(pick(miss, "Command exited with status 1", "Failed to get exit status for Command"))[0].tell(s,
			true)
	},
}

var statusRows = slices.Concat(
	forEach(map[string]func(*mesos.TaskStatus){
		"agent_id":    func(s *mesos.TaskStatus) { s.AgentID = nil },
		"executor_id": func(s *mesos.TaskStatus) { s.ExecutorID = &mesos.ExecutorID{Value: "other"} },
		"source":      func(s *mesos.TaskStatus) { s.Source = mesos.SOURCE_AGENT.Enum() },
		"data":        func(s *mesos.TaskStatus) { s.Data = []byte("x") },
		"timestamp":   func(s *mesos.TaskStatus) { s.Timestamp = nil },
	}, func(field string, change func(*mesos.TaskStatus)) table {
		return edited("tasks.status-fields", "wrong-field", told, updateTo(mesos.TASK_RUNNING), status(change)).
			about(field).saying(field)
	}),
	edited("tasks.status-fields", "wrong-container", told, updateTo(mesos.TASK_RUNNING),
		status(func(s *mesos.TaskStatus) { s.ContainerStatus.ContainerID.Value = "other" })).saying("container_id"),
	edited("tasks.retries-equal", "changed", told, updateTo(mesos.TASK_RUNNING),
		andAnother(func(s *mesos.TaskStatus) { s.State = mesos.TASK_FAILED.Enum() })).saying("TASK_FAILED"),
	passes("tasks.retries-equal", "an update comes twice", func(s *story) {
		s.replay(told, updateTo(mesos.TASK_RUNNING), twice)
	}),
)

var streamRows = slices.Concat(
	edited("http.events-well-formed", "wrong-payload", told, eventOf(scheduler.Event_HEARTBEAT),
		changed(func(r *history.Record) { r.Event.Type = scheduler.Event_RESCIND })),
	edited("http.events-well-formed", "out-of-place", told, eventOf(scheduler.Event_SUBSCRIBED), twice),
	edited("frameworks.subscribed-fields", "wrong-field", told, eventOf(scheduler.Event_SUBSCRIBED),
		changed(func(r *history.Record) { r.Event.Subscribed.MasterInfo.Address.Port++ })).saying("address.port"),
	twins("frameworks.subscribed-fields", "earlier-master", "after a restart", func(s *story, broken bool) {
		var first *mesos.MasterInfo
		s.replay("failover-with-schedule", func(r *history.Record) bool {
			info := r.Event.GetSubscribed().GetMasterInfo()
			first = cmp.Or(first, info)
			return info != nil && info.ID != first.ID
		}, changed(func(r *history.Record) {
			r.Event.Subscribed.MasterInfo = pick(broken, first, r.Event.Subscribed.MasterInfo)
		}))
	}).amongOthers(),
	edited("frameworks.errors-caused", "uncaused", told, eventOf(scheduler.Event_OFFERS),
		followedBy(func(history.Record) *scheduler.Event {
			return &scheduler.Event{Type: scheduler.Event_ERROR, Error: &scheduler.Event_Error{Message: "no"}}
		})),
	fails("frameworks.errors-caused", "missing", "an invalid role", func(s *story) {
		s.Start.Abridged = false
		f := s.Framework("f", historytest.Roles("-"))
		f.Subscribes()
		f.StreamEnds()
	}),

	edited("agents.failures-caused", "healthy-agent", told, eventOf(scheduler.Event_OFFERS),
		failureOf(func(r history.Record) *scheduler.Event_Failure {
			return &scheduler.Event_Failure{AgentID: &r.Event.Offers.Offers[0].AgentID}
		})),
	edited("agents.failures-caused", "healthy-executor", told, updateTo(mesos.TASK_RUNNING),
		failureOf(func(r history.Record) *scheduler.Event_Failure {
			s := r.Event.Update.Status
			return &scheduler.Event_Failure{AgentID: s.AgentID, ExecutorID: s.ExecutorID, Status: new(int32(0))}
		})),
	edited("agents.failures-caused", "repeated", told, eventOf(scheduler.Event_FAILURE), twice),
	edited("agents.failures-caused", "wrong-field", told, eventOf(scheduler.Event_FAILURE),
		changed(func(r *history.Record) { r.Event.Failure.AgentID = nil })),
)

func offer(change func(*mesos.Offer)) recordEdit {
	return changed(func(r *history.Record) {
		for i := range r.Event.Offers.Offers {
			change(&r.Event.Offers.Offers[i])
		}
	})
}

func listsExecutor(r *history.Record) bool {
	return slices.ContainsFunc(r.Event.GetOffers().GetOffers(), func(o mesos.Offer) bool {
		return o.ExecutorIDs != nil
	})
}

func inverseOffer(change func(*mesos.InverseOffer)) recordEdit {
	return changed(func(r *history.Record) { change(&r.Event.InverseOffers.InverseOffers[0]) })
}

const withInverse = "inverse-offer-accepted-as-offer"

var offerFieldRows = slices.Concat(
	forEach(map[string]func(*mesos.Offer){
		"attributes":       func(o *mesos.Offer) { o.Attributes = nil },
		"executor_ids":     func(o *mesos.Offer) { o.ExecutorIDs = nil },
		"url.address.port": func(o *mesos.Offer) { o.URL.Address.Port++ },
		"domain":           func(o *mesos.Offer) { o.Domain = &mesos.DomainInfo{} },
	}, func(field string, change func(*mesos.Offer)) table {
		return edited("offers.describe-their-agent", "wrong-field", told, listsExecutor, offer(change)).
			about(field).saying(field)
	}),
	edited("offers.describe-their-agent", "odd-resource", told, listsExecutor,
		offer(func(o *mesos.Offer) { o.Resources[len(o.Resources)-1].Type = nil })),
	edited("offers.describe-their-agent", "empty", told, listsExecutor,
		followedBy(func(history.Record) *scheduler.Event {
			return &scheduler.Event{Type: scheduler.Event_OFFERS, Offers: &scheduler.Event_Offers{}}
		})),
	edited("offers.allocation-hidden", "shown", told, listsExecutor,
		offer(func(o *mesos.Offer) { o.Resources[0].Allocate("web") })),
	edited("offers.allocation-hidden", "missing", "commands-end", eventOf(scheduler.Event_OFFERS),
		offer(func(o *mesos.Offer) { o.Resources[0].AllocationInfo = nil })),

	edited("offers.rescinds-caused", "repeated", withInverse, eventOf(scheduler.Event_RESCIND), twice),
	edited("offers.rescinds-caused", "uncaused", withInverse, eventOf(scheduler.Event_OFFERS),
		followedBy(func(r history.Record) *scheduler.Event {
			rescind := &scheduler.Event_Rescind{OfferID: r.Event.Offers.Offers[0].ID}
			return &scheduler.Event{Type: scheduler.Event_RESCIND, Rescind: rescind}
		})),

	edited("maintenance.inverse-offers-right", "repeated", withInverse, eventOf(scheduler.Event_INVERSE_OFFERS), twice),
	edited("maintenance.inverse-offers-right", "uncaused", withInverse, eventOf(scheduler.Event_INVERSE_OFFERS),
		inverseOffer(func(o *mesos.InverseOffer) { o.AgentID.Value = "other" })),
	edited("maintenance.inverse-offers-right", "wrong-field", withInverse, eventOf(scheduler.Event_INVERSE_OFFERS),
		inverseOffer(func(o *mesos.InverseOffer) { o.Unavailability.Duration = nil })).saying("duration"),
	edited("maintenance.inverse-offers-right", "unknown-rescinded", withInverse,
		eventOf(scheduler.Event_INVERSE_OFFERS),
		followedBy(func(history.Record) *scheduler.Event {
			rescind := &scheduler.Event_RescindInverseOffer{InverseOfferID: mesos.OfferID{Value: "other"}}
			return &scheduler.Event{Type: scheduler.Event_RESCIND_INVERSE_OFFER, RescindInverseOffer: rescind}
		})),
)

var anOperation = eventOf(scheduler.Event_UPDATE_OPERATION_STATUS)

var operationStatusRows = slices.Concat(
	edited("operations.statuses-caused", "uncaused", "operation-on-invalid-offer", anOperation, twice),
	edited("operations.statuses-caused", "wrong-field", "operation-id-repeated", anOperation,
		changed(func(r *history.Record) { r.Event.UpdateOperationStatus.Status.AgentID.Value = "other" })),
	edited("operations.statuses-caused", "changed", "operation-id-repeated", anOperation,
		followedBy(func(r history.Record) *scheduler.Event {
			update := *r.Event.UpdateOperationStatus
			update.Status.State = mesos.OPERATION_FAILED
			return &scheduler.Event{Type: r.Event.Type, UpdateOperationStatus: &update}
		})),
)

var toldRows = slices.Concat(
	edited("tasks.executor-events-caused", "out-of-place", told, toExecutor(executor.Event_SUBSCRIBED), twice),
	forEach(map[string]executor.Event_Type{
		"LAUNCH": executor.Event_LAUNCH, "KILL": executor.Event_KILL, "ACKNOWLEDGED": executor.Event_ACKNOWLEDGED,
	}, func(name string, t executor.Event_Type) table {
		return slices.Concat(
			edited("tasks.executor-events-caused", "uncaused", told, toExecutor(t), twice),
			edited("tasks.executor-told", "not-told", told, toExecutor(t), dropped),
		).about(name).saying(name)
	}),
	edited("tasks.executor-told", "not-told", told, toExecutor(executor.Event_SHUTDOWN), dropped),
	edited("tasks.executor-event-fields", "wrong-field", told, toExecutor(executor.Event_LAUNCH),
		changed(func(r *history.Record) { r.ExecutorEvent.Launch.Task.Resources[0].Scalar.Value++ })).
		saying("resources"),
	twins("tasks.executor-calls-accepted", "refused", "a heartbeat", func(s *story, broken bool) {
		s.executing()
		s.e.Sends(executor.Call{Type: executor.Call_HEARTBEAT}).Gets(pick(broken, 403, 202))
	}),
	edited("tasks.messages-intact", "never-sent", told, eventOf(scheduler.Event_MESSAGE), twice),
	edited("tasks.messages-intact", "wrong-agent", told, eventOf(scheduler.Event_MESSAGE),
		changed(func(r *history.Record) { r.Event.Message.AgentID.Value = "other" })),
)
