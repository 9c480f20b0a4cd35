package model

import (
	"cmp"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

func (m *Model) fault(r *history.Record) {
	switch kind, d := r.Fault.Kind, m.daemon(r.Who); {
	case kind == history.ExecutorExit:
		if e := m.executorNamed(r.Who, r.Executor); e != nil {
			e.end(&r.Fault.Status)
		}
	case m.streams[r.Stream] != nil:
		m.streams[r.Stream].Stalled = kind != history.Unstall
	case kind == history.Upgrade:
		if d == nil {
			m.MasterVersion = r.Fault.Version
		}
	case kind == history.Hold || kind == history.Drop || kind == history.Release:
		if d != nil {
			m.steer(d.Agent, r.Fault)
		}
	default:
		m.disturb(d, kind)
	}
}

// disturb follows a fault of an agent's daemon, or of the master if that is nil.
func (m *Model) disturb(d *Daemon, kind history.FaultKind) {
	m.FirstFault = cmp.Or(m.FirstFault, m.At)
	switch {
	case d != nil:
		d.Agent.DisturbedAt = m.At
		d.Agent.suffer(kind)
		return
	case kind == history.Kill:
		m.masterDied()
	default:
		m.masterStarted()
	}
	for _, a := range m.Agents {
		a.DisturbedAt = m.At
	}
}

func (m *Model) masterDied() {
	m.MasterDown, m.OperatorStream = true, 0
	m.forgetAll()
	for _, a := range m.Agents {
		if a.Link < Unreachable {
			a.setLink(Away)
			a.recovering, a.registered = true, -1
		}
	}
}

func (m *Model) masterStarted() {
	m.MasterDown, m.restartedAt = false, m.At
	for _, a := range m.Agents {
		if a.recovering && a.Outage == "" {
			a.comeBack()
		}
	}
	m.emit(MasterRestarted{})
}

func (a *Agent) suffer(kind history.FaultKind) {
	switch kind {
	case history.Kill, history.Reboot:
		a.Outage, a.rebooted = Killed, a.rebooted || kind == history.Reboot
		a.die()
	case history.Pause:
		a.Outage = Paused
		a.fallSilent()
	case history.Partition:
		a.Outage = Partitioned
		a.fallSilent()
	case history.CutLink:
		a.cut()
	case history.Shutdown:
		a.dismiss(AgentShutDown)
	case history.Wipe:
		a.Outage, a.rebooted, a.grown = Wiped, false, false
	case history.Grow:
		a.grown = true
	case history.Restart, history.Resume, history.Rejoin:
		if a.Outage == Wiped {
			a.joining = true
			a.line.emit(AgentJoining{a.Daemon})
		} else {
			a.comeBack()
		}
		a.Outage = ""
	}
}

func (a *Agent) setLink(link Link) {
	a.Link, a.LinkAt = link, a.line.At
	a.line.Round.rescinds = max(a.line.Round.rescinds, Rescinded)
}

// endUncheckpointed follows what the master does as soon as the agent disconnects.
func (a *Agent) endUncheckpointed(reason Reason) {
	for _, t := range a.Launched { // on a steered link, they may still be owed updates
		t.lostUnheard = t.lostUnheard || a.everSteered && !t.Framework.Info.GetCheckpoint() && t.Framework.Offline()
	}
	for _, t := range a.Tasks {
		if t.Framework.Info.GetCheckpoint() {
			continue
		}
		t.giveUp(TaskEnded)
		if a.Link == Connected {
			a.line.emit(TaskEnding{t, reason})
		}
	}
	for _, e := range a.Executors {
		if !e.Framework.Info.GetCheckpoint() {
			e.release(TaskEnded)
		}
	}
}

func (a *Agent) die() {
	a.endUncheckpointed(AgentDied)
	if a.line.Start.ShortPings || a.Link != Connected {
		a.fallSilent()
		return
	}
	a.setLink(Away)
	a.line.emit(AgentDisconnected{a, AgentDied})
}

// fallSilent follows an agent that stops answering pings.
func (a *Agent) fallSilent() {
	if a.Link == Connected && !a.line.MasterDown {
		a.line.emit(AgentLost{a, PingsMissed})
		a.setLink(Unreachable)
	}
}

func (a *Agent) comeBack() {
	if a.Link == Removed {
		return
	}
	wasUnreachable := a.Link == Unreachable
	a.setLink(Returning)
	if a.grown {
		a.Total, a.grown = a.Total.Plus(resources.Of(resources.Scalar("cpus", 1))), false
		a.Grown = true
		a.changeAttributes()
	}
	a.slack = a.Total
	for _, filter := range a.filters {
		filter.sure = false
	}
	for _, e := range a.Executors {
		e.Ending = e.Ending || a.rebooted
	}
	for _, t := range a.Tasks {
		if a.rebooted && t.Live() {
			t.mustEnd(HostRebooted)
		}
	}
	a.rebooted = false
	a.line.emit(AgentReturning{a, wasUnreachable})
}

// dismiss removes the agent for good. Its daemon will exit.
func (a *Agent) dismiss(reason Reason) {
	if a.Link == Removed {
		return
	}
	a.Outage, a.dismissed, a.DisturbedAt = cmp.Or(a.Outage, Dismissed), true, a.line.At
	if a.Link < Unreachable && !a.recovering {
		a.line.emit(AgentLost{a, reason})
	}
	a.setLink(Removed)
	for _, t := range a.Tasks {
		t.giveUp(TaskEnded)
	}
	for _, e := range a.Executors {
		e.release(TaskEnded)
	}
}
