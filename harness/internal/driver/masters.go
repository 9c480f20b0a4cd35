package driver

import (
	"context"
	"slices"
	"strings"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// findLeader points the session at the master that serves.
func (s *Session) findLeader(ctx context.Context) error {
	var err error
	for _, name := range s.masters {
		s.leader, s.master = name, wire.NewClient(s.cluster.URL(name), s.transport)
		if _, err = s.read(ctx, master.Call_GET_AGENTS); err == nil {
			break
		}
	}
	return err
}

func (p *play) restartMaster(s cases.Step) deed {
	away := p.agents(cases.Step{}, func(a *model.Agent) bool { return a.Outage != "" })
	switch {
	case !p.Start.ShortPings:
		return skip("restart-master: the cluster is not durable")
	case p.steeredAgent() != nil:
		return whileSteered(s, p.steeredAgent())
	case slices.ContainsFunc(p.Agents, runsAbandoned):
		return withAbandoned(s, those(p.Agents, runsAbandoned)[0])
	case len(away) > 0 && slices.ContainsFunc(p.Frameworks, func(f *model.Framework) bool { return f.Removed }):
		return skip("restart-master: an agent that is away could bring back a removed framework")
	}
	text := "the master is killed and started again"
	if len(p.masters) > 1 {
		text = "the leading master is killed, and started again once another leads"
	}
	if s.Flaw == "upgraded" {
		text += " on the newer build"
	}
	if len(s.Agents) > 0 {
		text += ", while " + strings.Join(s.Agents, ", ") + " stay away"
	}
	return deed{text: text, do: func() {
		old := p.leader
		p.awaitAgents()
		p.inject(old, cluster.Kill)
		for _, a := range p.agents(cases.Step{}, func(a *model.Agent) bool { return a.Outage == "" && slices.Contains(s.Agents, a.Name) }) {
			p.inject(a.Name, cluster.Pause)
		}
		if s.Flaw == "upgraded" {
			p.inject(old, cluster.Upgrade)
		}
		if len(p.masters) > 1 {
			p.awaitLeader()
		}
		p.inject(old, cluster.Start)
		p.awaitLeader()
	}}
}

func (p *play) awaitLeader() {
	err := p.until(2*p.timing.Call, func() error {
		if p.noteExits(); !p.working() {
			return nil
		}
		if err := p.findLeader(p.ctx); err != nil {
			return err
		}
		return p.callWitness(p.ctx)
	})
	if err != nil {
		p.fail("no master serves: %v", err)
	}
}

// askMasters sends the same read to every master.
func (p *play) askMasters(cases.Step) deed {
	return deed{text: "the operator asks every master for the agents", do: func() {
		for _, name := range p.masters {
			out := p.operatorCall(&master.Call{Type: master.Call_GET_AGENTS})
			out.client = wire.NewClient(p.cluster.URL(name), p.transport)
			p.transmit(out)
			out.record.Exchange.To = name
			p.record(out.record)
		}
	}}
}

// upgraded reports whether some daemon runs the newer build, or else whether a named one does.
func (p *play) upgraded(daemon string) bool {
	return slices.ContainsFunc(p.History, func(r history.Record) bool {
		return r.Fault != nil && r.Fault.Kind == history.Upgrade && (daemon == "" || r.Who == daemon)
	})
}
