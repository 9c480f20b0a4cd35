package model

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A Transition is one change that the model announces. The model already shows it, unless its type says "before".
type Transition interface {
	SchedulerCalled | OperatorCalled | ExecutorCalled | OtherCalled | StateRead |
		Received | OperatorReceived | ExecutorReceived | Awaited | Settled |
		StreamOpened | Subscribed | Evicted | Unsubscribed | FrameworkUpdated | Disconnected | FrameworkTornDown |
		OfferMade | InverseOfferMade | ResourcesConverted | OperationRequested |
		TaskLaunched | TaskReported | TaskUpdated | TaskKilled | TaskEnding | ExecutorEnding |
		AgentDisconnected | AgentLost | AgentReturning | AgentJoining | RetriesLost | MasterRestarted |
		AgentDraining | ScheduleUpdated
}

// Calls, events and notes, as they were recorded.
type (
	// SchedulerCalled comes before the model follows the call.
	SchedulerCalled struct{ *Exchange }
	// OperatorCalled comes before the model follows the call.
	OperatorCalled struct{ *Exchange }
	// ExecutorCalled comes before the model follows the call. Executor is nil if no such one was launched.
	ExecutorCalled struct {
		*Exchange
		Executor *Executor
	}
	// OtherCalled is a call that changes no state: one with bad credentials, to a chosen daemon, or on another API.
	OtherCalled struct{ *Exchange }
	// StateRead is the answer to an operator call that changes nothing.
	StateRead struct {
		Call     master.Call_Type
		Response *master.Response
	}
	// Received is an event on a scheduler's stream.
	Received struct {
		Stream *Stream
		Event  *scheduler.Event
	}
	// OperatorReceived is an event on the operator's stream.
	OperatorReceived struct{ Event *master.Event }
	// ExecutorReceived is an event on an executor's stream. Executor is nil if no such one was launched.
	ExecutorReceived struct {
		Executor *Executor
		Event    *executor.Event
	}
	// Awaited says that the client now has time to wait for something.
	Awaited struct{ What history.Awaited }
	// Settled ends a round, which [Timeline.Round] still shows. None follows one that expired.
	Settled struct {
		*Settle
		// Withheld lists what keeps free resources from frameworks that would take them.
		Withheld []Bar
	}
)

// Frameworks.
type (
	// StreamOpened is a SUBSCRIBE with a sound envelope, whatever the reply.
	StreamOpened struct{ *Stream }
	// Subscribed is the SUBSCRIBED on a stream. Namesake is an earlier framework with the id that a new one was given.
	Subscribed struct {
		*Stream
		ID       string
		Namesake *Framework
	}
	// Evicted comes before a new stream takes over from an old one.
	Evicted struct{ Old, New *Stream }
	// Unsubscribed comes before a framework loses its subscription, for any reason.
	Unsubscribed struct{ *Framework }
	// FrameworkUpdated is an UPDATE_FRAMEWORK that the master took.
	FrameworkUpdated struct{ *Framework }
	// Disconnected says that a framework has closed its stream. With a short failover timeout it counts as removed.
	Disconnected struct{ *Framework }
	// FrameworkTornDown comes before a framework is removed, by itself or by the operator.
	FrameworkTornDown struct{ *Framework }
)

// Offers and operations.
type (
	// OfferMade is one offer of an OFFERS event. It has ended already if its stream had, or its agent is unknown.
	OfferMade struct {
		*Offer
		Despite     Bar        // what should have prevented it, if anything
		AfterFilter bool       // it is the first since a filter on its resources expired
		Releases    []*Release // those of which it is the first to hold something
		Namesake    *Offer     // an earlier offer with the same id
	}
	// InverseOfferMade is one offer of an INVERSE_OFFERS event.
	InverseOfferMade struct {
		Framework *Framework
		Agent     *Agent
	}
	// ResourcesConverted is an operation on reservations or volumes. If it has a flaw, it has changed nothing.
	ResourcesConverted struct {
		Conversion
		Agent  *Agent
		Accept *Accept // nil if the operator did it
	}
	// OperationRequested is an operation that asks for feedback.
	OperationRequested struct{ *Operation }
)

// Tasks and executors.
type (
	// TaskLaunched is one task of an ACCEPT, valid or not.
	TaskLaunched struct{ *Task }
	// TaskReported is an update that a task's executor has sent.
	TaskReported struct {
		*Task
		Status *mesos.TaskStatus
	}
	// TaskUpdated is an UPDATE event.
	TaskUpdated struct{ *Update }
	// TaskKilled is a KILL that can reach a task. The rest of its group has to end too.
	TaskKilled struct{ *Task }
	// TaskEnding says that something other than a KILL ends a task.
	TaskEnding struct {
		*Task
		Reason Reason
	}
	// ExecutorEnding says that an executor on a connected agent exits. Status is nil if it was shut down.
	ExecutorEnding struct {
		*Executor
		Status *int
	}
)

// Agents and the master.
type (
	// AgentDisconnected says that the master has lost its connection to an agent, and waits for it to return.
	AgentDisconnected struct {
		*Agent
		Reason Reason
	}
	// AgentLost comes before the master gives up an agent that it had listed.
	AgentLost struct {
		*Agent
		Reason Reason
	}
	// AgentReturning says that an agent can register again. Its Outage is still that which has just ended.
	AgentReturning struct {
		*Agent
		WasUnreachable bool
	}
	// AgentJoining says that a daemon has started with an empty work directory.
	AgentJoining struct{ *Daemon }
	// RetriesLost says that an agent's updates or acknowledgements are no longer dropped.
	RetriesLost struct{ *Agent }
	// MasterRestarted says that a new master runs.
	MasterRestarted struct{}
	// AgentDraining is a DRAIN_AGENT that the master took.
	AgentDraining struct{ *Agent }
	// ScheduleUpdated lists the agents whose unavailability a new schedule surely changes, and surely does not.
	ScheduleUpdated struct{ Changed, Unchanged []*Agent }
)

// A Reason is why a task or an agent ends, worded for a message about a task.
type Reason string

// The reasons.
const (
	CommandExited Reason = "its command has exited"
	ExecutorEnded Reason = "its executor has ended"
	HostRebooted  Reason = "its host has rebooted"
	AgentDrains   Reason = "its agent is draining"
	AgentDied     Reason = "its agent died"
	LinkCut       Reason = "its agent disconnected"
	PingsMissed   Reason = "its agent is unreachable"
	AgentShutDown Reason = "its agent has shut down"
	MachineDown   Reason = "its machine is down"
	MarkedGone    Reason = "its agent was marked gone"
)
