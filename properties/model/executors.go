package model

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// An Executor is a custom or a default executor. The master does not account for a command task's executor.
type Executor struct {
	At        int
	ID        string
	Info      mesos.ExecutorInfo
	Framework *Framework
	Agent     *Agent
	Role      string
	Resources resources.Set
	Tasks     []*Task
	// Ending is set once it has reason to end, and Exited once it has.
	Ending, Exited bool
	// Recorded is set once the history has a call of its own, and EndedUnasked if it ended with no reason to.
	Recorded, EndedUnasked bool
	// Failure is the event that reported its end, at FailureAt.
	Failure   *scheduler.Event_Failure
	FailureAt int

	doubted bool // see [Executor.InDoubt]
}

func (e *Executor) String() string { return e.ID }

// Played reports whether the executor is a custom one, which the client plays.
func (e *Executor) Played() bool { return e.Info.Type != mesos.ExecutorInfo_DEFAULT }

// Started reports whether the executor is known to have been given a task.
func (e *Executor) Started() bool { return slices.ContainsFunc(e.Tasks, (*Task).Started) }

// InDoubt reports whether the executor's launch may have come to nothing.
func (e *Executor) InDoubt() bool { return e.doubted && !e.Started() }

// Executor returns the framework's latest executor with an id, or nil.
func (f *Framework) Executor(id string) *Executor {
	for _, e := range slices.Backward(f.Executors) {
		if e.ID == id {
			return e
		}
	}
	return nil
}

func (set *FrameworkSet) executorNamed(framework, id string) *Executor {
	for _, f := range slices.Backward(set.Frameworks) {
		if f.Name == framework && f.Executor(id) != nil {
			return f.Executor(id)
		}
	}
	return nil
}

func (f *Framework) shutdown(call *scheduler.Call_Shutdown) {
	e := f.Executor(call.ExecutorID.Value)
	if e != nil && !e.Ending && e.Agent.ID == call.AgentID.Value && e.Agent.Link == Connected {
		e.end(nil)
	}
}

// end notes that an executor on a connected agent is about to exit, with a status if that is known.
func (e *Executor) end(status *int) {
	e.Ending = true
	for _, t := range e.Tasks {
		if t.Final == nil {
			t.mustEnd(ExecutorEnded)
		}
	}
	e.Agent.line.emit(ExecutorEnding{e, status})
}

func (f *Framework) executorFailed(event *scheduler.Event_Failure) {
	if e := f.Executor(event.ExecutorID.Value); e != nil {
		mayExit := e.Ending || e.InDoubt() || e.Agent.DisturbedSince(e.At) || e.Played() && !e.Recorded
		e.EndedUnasked = !mayExit
		e.Failure, e.FailureAt = event, f.line.At
		f.line.Round.Ends++
		e.release(ExecutorExited)
	}
}

func (e *Executor) release(cause Cause) {
	if !e.Exited {
		e.Ending, e.Exited, e.Agent.Executors = true, true, remove(e.Agent.Executors, e)
		e.Agent.release(e.Resources, cause)
	}
}
