package model

import (
	"bytes"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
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

	// Told is the exit status that it was told to use, and Failure the event that reported its end.
	Told      *int
	Failure   *scheduler.Event_Failure
	FailureAt int

	doubted bool // see [Executor.InDoubt]
}

func (e *Executor) String() string { return e.ID }

// Played reports whether the harness plays the executor.
func (e *Executor) Played() bool { return e.Info.Type != mesos.ExecutorInfo_DEFAULT }

// A Message is data sent between a scheduler and its executor.
type Message struct {
	At             int
	Executor       *Executor
	ToExecutor     bool
	Sent, Received []byte
	ReceivedAt     int

	stream *Stream // its framework's when it was sent; a message may be lost with that
}

func (f *Framework) executor(id string) *Executor {
	for _, e := range slices.Backward(f.Executors) {
		if e.ID == id {
			return e
		}
	}
	return nil
}

func (l *Model) executorNamed(framework, id string) *Executor {
	for _, f := range slices.Backward(l.Frameworks) {
		if e := f.executor(id); e != nil && f.Name == framework {
			return e
		}
	}
	return nil
}

func (l *Model) executorCall(r *history.Record) {
	call := r.ExecutorCall
	e := l.executorNamed(r.Who, call.ExecutorID.Value)
	switch {
	case e == nil || !r.Exchange.OK():
	case call.Message != nil:
		l.sendMessage(e, false, call.Message.Data)
	case call.Update != nil:
		status := &call.Update.Status
		t := e.Framework.tasks[status.TaskID.Value]
		if t == nil {
			return
		}
		report := Report{status.GetState(), string(status.UUID)}
		t.Reported = append(t.Reported, report)
		if Terminal(report.State) && report.State != mesos.TASK_KILLED { // an executor only obeys a KILL, which someone must have asked for
			l.doom(t)
		}
		l.owe(UpdateForwarded, func() bool { return e.Framework.uuids[report.UUID] != nil || t.Final != nil },
			"the %v that the executor of %v sent did not reach the scheduler", report.State, t).about(t)
	}
}

func (l *Model) executorEvent(r *history.Record) {
	if message := r.ExecutorEvent.Message; message != nil {
		l.messageArrived(l.executorNamed(r.Who, r.Executor), true, message.Data)
	}
}

func (l *Model) messageToExecutor(f *Framework, call *scheduler.Call_Message) {
	if e := f.executor(call.ExecutorID.Value); e != nil && e.Played() && e.Agent.ID == call.AgentID.Value {
		l.sendMessage(e, true, call.Data)
	}
}

func (l *Model) sendMessage(e *Executor, toExecutor bool, data []byte) {
	m := &Message{At: l.at, Executor: e, ToExecutor: toExecutor, Sent: data}
	if e.Ending || e.Framework.offline() || e.Agent.Link != Connected {
		if e.Agent.Steered() { // it is not owed, but may be held until it can arrive
			l.Messages = append(l.Messages, m)
		}
		return
	}
	l.Messages, m.stream = append(l.Messages, m), e.Framework.Stream
	l.owe(MessageDelivered, func() bool { return m.ReceivedAt != 0 }, "a message between %v and %v did not arrive", e.Framework, e).
		onceOver(e.Agent).unless(func() bool { return e.Ending || e.Framework.offline() || m.mayBeLost() })
}

func (m *Message) mayBeLost() bool { return m.stream == nil || !m.ToExecutor && !m.stream.Live() }

func (l *Model) messageArrived(e *Executor, toExecutor bool, data []byte) {
	for _, m := range l.Messages {
		if m.mayBeLost() && !bytes.Equal(m.Sent, data) {
			continue
		}
		if m.Executor == e && m.ToExecutor == toExecutor && m.ReceivedAt == 0 {
			m.Received, m.ReceivedAt = data, l.at
			return
		}
	}
}

func (l *Model) shutdown(f *Framework, call *scheduler.Call_Shutdown) {
	if e := f.executor(call.ExecutorID.Value); e != nil && !e.Ending && e.Agent.ID == call.AgentID.Value && e.Agent.Link == Connected {
		l.endExecutor(e, "it was shut down")
	}
}

// endExecutor notes that an executor on a connected agent is about to exit.
func (l *Model) endExecutor(e *Executor, why string) {
	e.Ending = true
	for _, t := range e.Tasks {
		if t.Final == nil {
			l.oweEnd(ExecutorExitReported, t, "its executor has ended")
		}
	}
	if s := e.Framework.Stream; s != nil { // a FAILURE that finds no stream is not sent again
		l.owe(ExecutorExitReported, func() bool { return e.Exited }, "no FAILURE came for %v, though %s", e, why).
			onceOver(e.Agent).unless(func() bool { return !s.Live() || s.stalled })
	}
}

func (l *Model) failure(f *Framework, event *scheduler.Event_Failure) {
	if event.ExecutorID == nil {
		l.agentLost(f, event.GetAgentID().GetValue())
	} else if e := f.executor(event.ExecutorID.Value); e != nil {
		e.Failure, e.FailureAt, l.endedAt = event, l.at, l.at
		l.releaseExecutor(e, ExecutorExited)
	}
}

func (l *Model) releaseExecutor(e *Executor, cause Cause) {
	if !e.Exited {
		e.Ending, e.Exited, e.Agent.Executors = true, true, remove(e.Agent.Executors, e)
		l.release(e.Agent, e.Resources, cause)
	}
}
