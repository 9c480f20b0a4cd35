package model

import (
	"fmt"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A Crash is the end of a daemon that nothing in the history called for.
type Crash struct {
	At     int
	Daemon string
	history.Exit
}

func (l *Model) exited(name string, exit history.Exit) {
	const signalled = 128
	if l.Start.Masters > 1 && l.daemon(name) == nil && exit.Status < signalled {
		l.stop(name + " has exited, as a master does when its ZooKeeper session expires; the machine may be overloaded")
	} else if d := l.daemon(name); d == nil || !d.Agent.dismissed || exit.Status >= signalled {
		l.Crashes = append(l.Crashes, Crash{l.at, name, exit})
	}
}

func (l *Model) fault(r *history.Record) {
	kind := r.Fault.Kind
	if kind == history.ExecutorExit {
		if e := l.executorNamed(r.Who, r.Executor); e != nil {
			e.Told = &r.Fault.Status
			l.endExecutor(e, "it has exited")
		}
		return
	}
	if s := l.streams[r.Stream]; s != nil {
		s.stalled = kind != history.Unstall
		return
	}
	if kind == history.Upgrade {
		return
	}
	if kind == history.Hold || kind == history.Drop || kind == history.Release {
		if d := l.daemon(r.Who); d != nil {
			l.steer(d.Agent, r.Fault)
		}
		return
	}
	if l.FirstFault == 0 {
		l.FirstFault = l.at
	}
	if d := l.daemon(r.Who); d != nil {
		l.agentFault(d, kind)
	} else {
		l.masterFault(kind)
	}
}

func (l *Model) agentFault(d *Daemon, kind history.FaultKind) {
	a := d.Agent
	switch kind {
	case history.Kill, history.Reboot:
		d.Outage, d.rebooted = Killed, d.rebooted || kind == history.Reboot
		l.agentDied(a)
	case history.Pause:
		d.Outage = Paused
		l.agentSilent(a)
	case history.Partition:
		d.Outage = Partitioned
		l.agentSilent(a)
	case history.CutLink:
		l.cut(a)
	case history.Shutdown:
		l.dismiss(a, ShutdownRemovesAgent, "its agent has shut down")
	case history.Wipe:
		d.Outage, d.rebooted, d.grown = Wiped, false, false
	case history.Grow:
		d.grown = true
	case history.Restart, history.Resume, history.Rejoin:
		if d.Outage == Wiped {
			l.agentJoins(d)
		} else {
			l.agentReturns(a)
		}
		d.Outage = ""
	}
}

func (l *Model) setLink(a *Agent, link Link) {
	a.Link, a.linkAt = link, l.at
	l.step().rescind = max(l.step().rescind, Rescinded)
}

// endUncheckpointed follows what the master does as soon as an agent disconnects.
func (l *Model) endUncheckpointed(a *Agent, why string) {
	for _, t := range l.Tasks { // on a steered link, they may still be owed updates
		if t.Agent == a && a.everSteered && !t.Framework.Info.GetCheckpoint() && t.Framework.offline() {
			t.lostUnheard = true
		}
	}
	for _, t := range a.Tasks {
		if !t.Framework.Info.GetCheckpoint() {
			t.Ending = true
			l.releaseTask(t, TaskEnded)
			if a.Link == Connected {
				l.oweNotice(OutageEndsTasks, t, why)
			}
		}
	}
	for _, e := range a.Executors {
		if !e.Framework.Info.GetCheckpoint() {
			l.releaseExecutor(e, TaskEnded)
		}
	}
}

func (l *Model) agentDied(a *Agent) {
	l.endUncheckpointed(a, "its agent died and its framework does not checkpoint")
	if l.Start.ShortPings || a.Link != Connected {
		l.agentSilent(a)
		return
	}
	for _, o := range a.Held {
		l.oweRescind(OutageRescinds, o, "the agent has disconnected")
	}
	l.setLink(a, Away)
	l.oweState(OutageRescinds, master.Call_GET_AGENTS, func(r *master.Response) string {
		if listedAgent(r.GetAgents, a.ID).GetActive() {
			return fmt.Sprintf("%v has died, but is still listed as active", a)
		}
		return ""
	})
}

// agentSilent follows an agent that stops answering pings.
func (l *Model) agentSilent(a *Agent) {
	if a.Link != Connected || l.master.down {
		return
	}
	l.oweRemoval(a, UnreachableReported, "its agent is unreachable")
	l.setLink(a, Unreachable)
}

// oweRemoval asks that every framework hear of an agent's removal, and of what it lost there.
func (l *Model) oweRemoval(a *Agent, p Promise, why string) {
	first, since := len(l.open), l.at
	for _, o := range a.Held {
		l.oweRescind(p, o, why)
	}
	for _, t := range a.Tasks {
		if t.Live() {
			l.oweNotice(p, t, why)
		}
	}
	for _, f := range l.Frameworks {
		if f.Connected() {
			l.owe(p, func() bool { return f.lostAgents[a.ID] > since || f.offline() }, "%v got no FAILURE for %v", f, a)
		}
	}
	l.oweState(p, master.Call_GET_AGENTS, func(r *master.Response) string {
		if listedAgent(r.GetAgents, a.ID) != nil {
			return fmt.Sprintf("%v is still listed as registered", a)
		}
		return ""
	})
	for _, d := range l.open[first:] {
		d.NeedsPings = p == UnreachableReported
	}
}

// oweNotice asks that a connected framework hear from the master that a task is no longer running.
func (l *Model) oweNotice(p Promise, t *Task, why string) {
	since, s := l.at, t.Framework.Stream
	if s == nil || t.Final != nil {
		return
	}
	l.owe(p, func() bool {
		return slices.ContainsFunc(t.Updates, func(u *Update) bool {
			return u.At > since && (Terminal(u.State) || u.State == mesos.TASK_UNREACHABLE)
		})
	}, "%v got no update, though %s", t, why).unless(func() bool { return !s.Live() })
}

// agentLost follows a FAILURE event that names no executor.
func (l *Model) agentLost(f *Framework, id string) {
	f.lostAgents[id] = l.at
	if a := l.agent(id); a != nil && a.Link < Away && l.Start.ShortPings {
		l.stop(a.Name + " missed its pings; the machine may be overloaded")
	}
}

func (l *Model) agentJoins(d *Daemon) {
	d.joining = true
	old := d.Agent
	l.oweState(AgentJoins, master.Call_GET_AGENTS, func(r *master.Response) string {
		for _, listed := range r.GetGetAgents().GetAgents() {
			if listed.Active && listed.AgentInfo.Hostname == d.Name && l.agentOn(listed.AgentInfo.GetID().GetValue(), d.Name) != old {
				return ""
			}
		}
		return d.Name + " was started anew, but is not listed as active under a new id"
	}).NeedsPings = true
}

func (l *Model) agentReturns(a *Agent) {
	if a.Link == Removed {
		return
	}
	wasUnreachable, since := a.Link == Unreachable, l.at
	l.setLink(a, Returning)
	if a.grown {
		a.Total, a.grown = a.Total.Plus(resources.Of(resources.Scalar("cpus", 1))), false
	}
	a.slack = a.Total
	for _, f := range l.Frameworks {
		f.doubtFilters(func(k filterKey) bool { return k.agent == a })
	}
	for _, e := range a.Executors {
		e.Ending = e.Ending || a.rebooted
	}
	for _, t := range a.Tasks {
		if a.Outage == Killed && !a.rebooted && t.Live() {
			t.RecoveredAt = l.at
		}
		switch {
		case a.rebooted && t.Live():
			l.oweEnd(RebootEndsTasks, t, "its host has rebooted")
		case wasUnreachable && t.Live() && t.Ran && t.Framework.Connected() && t.Pending() == nil:
			l.owe(ReturnReported, func() bool {
				return t.Ending || t.Updates[len(t.Updates)-1].At > since && t.State() == mesos.TASK_RUNNING
			},
				"%v was not reported as running again, though its agent has returned", t).about(t)
		}
	}
	a.rebooted = false
	l.oweState(AgentRecovers, master.Call_GET_AGENTS, func(*master.Response) string {
		if a.Link == Returning {
			return fmt.Sprintf("%v is running again, but has not registered under its old id", a)
		}
		return ""
	}).NeedsPings = true
	l.oweTotal(ResourcesSurvive, a)
	l.allowRetries()
}

// noticeReturns sees in the master's list which returning agents have registered again.
func (l *Model) noticeReturns(list *master.Response_GetAgents) {
	for _, a := range l.Agents {
		listed := listedAgent(list, a.ID)
		if listed == nil {
			continue
		}
		registered := listed.GetReregisteredTime().GetNanoseconds()
		// Just after a cut, the master may not yet have noticed it.
		anew := registered != a.registered
		if a.Link == Returning && (listed.Active && (anew || !a.wasCut) || listed.GetDeactivated() && anew) {
			a.Link, a.recovering, a.wasCut = Connected, false, false
			free, _ := a.free()
			l.release(a, free, AgentReturned)
		}
		if a.Link != Returning {
			a.registered = registered
		}
	}
}

type masterState struct {
	down        bool
	restartedAt int
}

// awaitsAgents reports whether some agent has not been heard from since the master restarted.
func (l *Model) awaitsAgents() bool {
	return slices.ContainsFunc(l.Agents, func(a *Agent) bool { return a.recovering && a.Link != Removed })
}

func (l *Model) masterFault(kind history.FaultKind) {
	if l.master.down = kind == history.Kill; l.master.down {
		l.masterDied()
		return
	}
	l.master.restartedAt = l.at
	for _, a := range l.Agents {
		if a.recovering && a.Outage == "" {
			l.agentReturns(a)
		}
	}
	l.oweModes(RegistrySurvives)
	l.oweQuotasAndWeights(RegistrySurvives)
	l.oweState(RegistrySurvives, master.Call_GET_AGENTS, func(r *master.Response) string {
		for _, a := range l.Agents {
			if a.Link == Connected && listedAgent(r.GetAgents, a.ID).GetDeactivated() != (a.Deactivated != 0) {
				return fmt.Sprintf("the new master is wrong about whether %v is deactivated", a)
			}
		}
		return ""
	}).unless(func() bool { return slices.ContainsFunc(l.Agents, func(a *Agent) bool { return a.Link == Returning }) })
	l.oweState(TasksSurviveMaster, master.Call_GET_STATE, func(r *master.Response) string { return l.tasksDiffer(r.GetGetState()) }).
		unless(func() bool { return slices.ContainsFunc(l.Agents, func(a *Agent) bool { return a.Link == Returning }) })
}

func (l *Model) masterDied() {
	l.watcher = nil
	for _, f := range l.Frameworks {
		for _, o := range f.Held() {
			l.endOffer(o, OldMaster, AgentReturned)
		}
		l.dropSubscription(f, AgentReturned)
		f.forgotten = true
		clear(f.filters)
	}
	for _, a := range l.Agents {
		if a.Link < Unreachable {
			l.setLink(a, Away)
			a.recovering, a.registered = true, -1
		}
	}
}
