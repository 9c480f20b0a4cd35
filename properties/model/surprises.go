package model

import (
	"slices"
	"time"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A Crash is the end of a daemon that nothing in the history called for.
type Crash struct {
	At     int
	Daemon string
	Agent  *Agent // nil for a master
	history.Exit
}

func (m *Model) exited(name string, exit history.Exit) {
	const lowestSignalled = 128
	switch d, signalled := m.daemon(name), exit.Status >= lowestSignalled; {
	case d == nil && m.Start.Masters > 1 && !signalled:
		m.stop(name + " has exited, as a master does when its ZooKeeper session expires; the machine may be overloaded")
	case d == nil:
		m.Crashes = append(m.Crashes, Crash{m.At, name, nil, exit})
	case d.Agent.dismissed && !signalled:
	case m.Start.Shared && !signalled:
		m.stop(name + " has exited, as an agent does when another operator removes it")
	default:
		m.Crashes = append(m.Crashes, Crash{m.At, name, d.Agent, exit})
	}
}

// A Hangup is the end of a stream that nothing in the history called for. The model stops there.
type Hangup struct {
	At  int
	Who string
	// Unprovoked is set if the master had answered every call promptly, and was found healthy afterwards.
	Unprovoked bool
}

func (m *Model) closed(r *history.Record) {
	if m.OperatorStream != 0 && m.OperatorStream == r.Stream {
		m.OperatorStream = 0
		if !r.Closed.ByClient {
			m.hungUp("the operator")
		}
	}
	s := m.streams[r.Stream]
	if s == nil || s.EndedAt != 0 {
		return
	}
	if explained := m.streamClosed(s, r.Closed); !explained {
		m.hungUp(s.Who)
	}
}

func (m *Model) hungUp(who string) {
	m.Hangup = &Hangup{At: m.At, Who: who}
	m.stop("the stream of " + who + " ended for no known reason")
}

// explainHangup follows the question whether the master that hung up is healthy.
func (m *Model) explainHangup(health *history.Record) {
	const prompt = time.Second // the longest that a call takes on a machine that is not overloaded
	slow := func(r history.Record) bool { return r.Exchange != nil && r.At-r.Exchange.Sent > prompt }
	m.Hangup.Unprovoked = health.Response.GetGetHealth().GetHealthy() && !slices.ContainsFunc(m.History, slow)
}

// agentFailed follows a FAILURE event that names no executor.
func (set *AgentSet) agentFailed(id string) {
	if a := set.Agent(id); a != nil && a.Link < Away && set.line.Start.ShortPings {
		set.line.stop(a.Name + " missed its pings; the machine may be overloaded")
	}
}
