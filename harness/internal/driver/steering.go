package driver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var treatments = map[history.FaultKind]cluster.Treatment{
	history.Hold: cluster.Hold, history.Drop: cluster.Drop, history.Release: cluster.Pass,
}

func linked(a *model.Agent) bool { return a.Link == model.Connected && a.Outage == "" }

// treatMessages plans a hold or a drop.
func (p *play) treatMessages(s cases.Step) deed {
	if s.NeedsCut() && !p.Start.ShortPings {
		return skip("%s: only a cut makes up for a lost %s, and the cluster is not durable", s.Do, s.Message)
	}
	a, ok := p.chooseAgent(s, linked)
	if !ok {
		return noAgent(s, "running and connected")
	}
	kind, verb := history.Hold, "hold"
	if s.Do == cases.DropMessages {
		kind, verb = history.Drop, "drop"
	}
	return deed{text: fmt.Sprintf("the link of %v begins to %s each %s", a, verb, s.Message), do: func() {
		p.treat(a, kind, s.Message)
	}}
}

func (p *play) releaseMessages(s cases.Step) deed {
	named := func(a *model.Agent) (names []string) {
		for _, t := range a.Treatments {
			if s.Message == "" || s.Message == t.Message {
				names = append(names, t.Message)
			}
		}
		return names
	}
	a, ok := choose(s, p.agents(s, func(a *model.Agent) bool { return len(named(a)) > 0 }))
	if !ok {
		return noAgent(s, "having such messages held or dropped")
	}
	names := named(a)
	return deed{text: fmt.Sprintf("the link of %v lets %s pass again", a, strings.Join(names, " and ")), do: func() {
		for _, name := range names {
			p.treat(a, history.Release, name)
		}
	}}
}

// treat looks at the link before and after, so that each message is put down to the treatment that it met.
func (p *play) treat(a *model.Agent, kind history.FaultKind, message string) {
	p.noteTraffic(a)
	ctx, cancel := context.WithTimeout(p.ctx, p.timing.Call)
	defer cancel()
	if err := p.cluster.Treat(ctx, a.Name, message, treatments[kind]); err != nil {
		p.fail("%s %s of %v: %v", kind, message, a, err)
	}
	p.record(history.Record{Who: a.Name, Fault: &history.Fault{Kind: kind, Message: message}})
	p.noteTraffic(a)
}

// watchLinks records what has changed on the links that hold or drop messages.
func (p *play) watchLinks() {
	for _, a := range p.Agents {
		if len(a.Treatments) > 0 || len(a.Waiting) > 0 {
			p.noteTraffic(a)
		}
	}
}

func (p *play) noteTraffic(a *model.Agent) {
	ctx, cancel := context.WithTimeout(p.ctx, p.timing.Call)
	defer cancel()
	traffic, err := p.cluster.Traffic(ctx, a.Name)
	if err != nil {
		p.fail("looking at the link of %v: %v", a, err)
		return
	}
	if !slices.ContainsFunc(a.Treatments, func(t *model.Treatment) bool {
		return t.Kind == history.Hold && slices.Contains(traffic.Waiting, t.Message)
	}) {
		traffic.Waiting = nil // they are only passing through
	}
	if len(traffic.Dropped) > 0 || !slices.Equal(traffic.Waiting, a.Waiting) {
		seen := &history.Traffic{Waiting: traffic.Waiting, Dropped: traffic.Dropped}
		p.record(history.Record{Who: a.Name, Traffic: seen})
	}
}

// cutLink also ends the link's holds and drops, behind which the agent's new registration could be stuck.
func (p *play) cutLink(s cases.Step) deed {
	if !p.Start.ShortPings {
		return skip("cut-link: the cluster is not durable")
	}
	a, ok := choose(s, p.agents(s, (*model.Agent).Steered))
	if !ok {
		a, ok = p.chooseAgent(s, linked)
	}
	if !ok {
		return noAgent(s, "running and connected")
	}
	if len(a.Treatments) > 0 && (!p.Recoverable(a) || p.checkConfirmed(a) != nil) {
		return skip("cut-link: an operation, a shutdown, an executor's exit or a framework's message is on its way "+
			"over the link of %v, and its loss cannot be judged; release it first", a)
	}
	return deed{text: "the connections between " + a.Name + " and the master are cut", do: func() {
		p.awaitAgents()
		p.readState(master.Call_GET_AGENTS) // the ledger knows the agent's return by a new time of registration
		p.noteTraffic(a)
		p.inject(a.Name, cluster.Cut)
		for _, t := range a.Treatments {
			p.treat(a, history.Release, t.Message)
		}
	}}
}

// healLinks lets every message pass, and has Mesos make good those that it does not send again by itself.
func (p *play) healLinks() {
	for _, d := range p.Daemons() {
		if p.auditStep(cases.Step{Do: cases.ReleaseMessages, Agent: d.Name}); d.Agent.AwaitsCut() {
			p.auditStep(cases.Step{Do: cases.CutLink, Agent: d.Name})
		}
	}
}

// noteEmptyTreatments finds the holds and drops that caught nothing. Only a play that has reached its end can tell.
func (p *play) noteEmptyTreatments() {
	for _, t := range those(p.Treatments, func(t *model.Treatment) bool { return !t.Caught }) {
		text := fmt.Sprintf("no %s went over the link of %v while it was to %s them", t.Message, t.Agent, t.Kind)
		p.result.Departures = append(p.result.Departures, Departure{Step: p.StepAt(t.At).Number, Text: text})
	}
}

// steeredAgent returns an agent whose messages are held, dropped or lost, or nil.
func (p *play) steeredAgent() *model.Agent {
	a, _ := choose(cases.Step{}, those(p.Agents, (*model.Agent).Steered))
	return a
}

// whileSteered skips a step that cannot be judged until an agent's link is whole again.
func whileSteered(s cases.Step, a *model.Agent) deed {
	return skip("%s: it cannot be judged while messages of %v are held, dropped or lost; "+
		"release them, or cut the link, first", s.Do, a)
}

// runsAbandoned reports whether an agent still runs what the master gave up at a cut.
// A master that has forgotten the agent would take all that back.
func runsAbandoned(a *model.Agent) bool {
	remains := func(f *model.Framework) bool { return !f.Removed }
	return a.Link != model.Removed && slices.ContainsFunc(a.Abandoned, remains)
}

func withAbandoned(s cases.Step, a *model.Agent) deed {
	return skip("%s: %v would bring back the tasks that were lost when its link was cut, "+
		"which cannot be judged; give their framework checkpoint: true", s.Do, a)
}
