package cases

import (
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/agent"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A Driver is what actions are played through. Each of its parts is one part of the harness.
// A part that cannot do as it is asked ends the case, and the history says why.
type Driver struct {
	Reader
	Recorder
	Faults
	Actors
	Waiter
}

// A Reader asks questions that are not part of the history.
type Reader interface {
	Read(master.Call_Type) (*master.Response, error)
	AskAgent(name string, call *agent.Call) (*agent.Response, error)
}

// A Recorder makes calls, and keeps the history.
type Recorder interface {
	// Send sends a call and records it. The events of a subscription are recorded as they come.
	Send(*Outgoing)
	// Transmit sends a call and fills in its reply, but does not record it.
	Transmit(*Outgoing)
	Record(history.Record)
	// ReadState records the answer to an operator call that changes nothing.
	ReadState(master.Call_Type)
	// Disconnect closes a framework's stream. What was still on its way is lost.
	Disconnect(*model.Framework)
	// Stall stops reading a framework's stream, and has the master fill it up to the middle of a record.
	Stall(*model.Framework, history.FaultKind) (resume func())
	Fail(format string, args ...any)
}

// Faults disturbs daemons and their links, and records that.
type Faults interface {
	Inject(daemon string, faults ...history.FaultKind)
	// Treat holds, drops or releases the messages of one name on an agent's link.
	Treat(a *model.Agent, kind history.FaultKind, message string)
	NoteTraffic(*model.Agent)
	// CanCut reports whether Mesos makes good all that a cut of an agent's link would lose now.
	CanCut(*model.Agent) bool
	// AwaitAgents waits until the agents have confirmed every operation and let go of every removed framework.
	// Only then must these outlast a fault.
	AwaitAgents()
	AwaitLeader()
	Masters() (leader string, all []string)
}

// Actors plays executors.
type Actors interface {
	// Ready reports whether an executor is played, and can be told to do things.
	Ready(*model.Executor) bool
	Report(e *model.Executor, task string, state mesos.TaskState)
	Exit(e *model.Executor, status int)
}

// A Waiter lets the cluster act in the middle of a step. A step need not wait at its end.
type Waiter interface {
	// Settle waits until the cluster owes nothing.
	Settle(thorough bool)
	// AwaitAnswers waits for what is due, but not for offers.
	AwaitAnswers()
	// AwaitTime waits until the case is older than this.
	AwaitTime(time.Duration)
}
