package cases

import (
	"slices"
	"strings"

	mastercalls "github.com/mesos/mesos-go/api/v1/lib/master/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The actions on masters.
const (
	RestartMaster Action = "restart-master"
	AskMasters    Action = "ask-masters"
)

func init() {
	define(definitions{
		RestartMaster: {
			Meaning: "The master is killed and started again. The agents listed stay away until restored. " +
				"The cluster must be durable.",
			Fields: "agents",
			Flaws:  []Flaw{Upgraded},
			Needs:  history.Faults, AlsoNeeds: flawNeeds(Upgraded, history.Upgrades), Durable: always,
			EmptyIsMeant: "agents",
			Plan:         planRestartMaster,
		},
		AskMasters: {
			Meaning:    "The operator sends the same read to every master.",
			Needs:      history.ZooKeeper,
			Impossible: func(r *review, s Step) { r.clusterWith(s, r.shape.Masters > 1, "masters: 3") },
			Plan:       planAskMasters,
		},
	})
}

func planRestartMaster(p *Planner, s Step) Plan {
	needUnsteered(p.Agents...)
	needNothingAbandoned(p.Agents...)
	away := p.agents(Step{}, func(a *model.Agent) bool { return a.Outage != "" })
	need(len(away) == 0 || len(those(p.Frameworks, remains)) == len(p.Frameworks),
		"an agent that is away could bring back a removed framework")
	leader, masters := p.Masters()
	text := "the master is killed and started again"
	if len(masters) > 1 {
		text = "the leading master is killed, and started again once another leads"
	}
	text += when(len(s.Agents) > 0, ", while "+strings.Join(s.Agents, ", ")+" stay away")
	return Plan{Text: text, Do: func() {
		p.AwaitAgents()
		p.Inject(leader, history.Kill)
		for _, d := range p.Daemons() {
			if d.Outage == "" && slices.Contains(s.Agents, d.Name) {
				p.Inject(d.Name, history.Pause)
			}
		}
		if s.Flaw == Upgraded {
			p.Inject(leader, history.Upgrade)
		}
		if len(masters) > 1 {
			p.AwaitLeader()
		}
		p.Inject(leader, history.Restart)
		p.AwaitLeader()
	}}
}

func planAskMasters(p *Planner, _ Step) Plan {
	_, masters := p.Masters()
	return Plan{Text: "the operator asks every master for the agents", Do: func() {
		for _, name := range masters {
			out := OperatorCall(mastercalls.GetAgents())
			out.To = name
			p.Send(out)
		}
	}}
}

// loseMaster adds a restart of the master, which ends every stream.
func (g *generator) loseMaster(s Step) {
	s.Do = RestartMaster
	g.add(s)
	for _, f := range g.frameworks {
		f.connected = false
	}
	g.prepare()
}

func drawRestartMaster(g *generator) {
	if g.chance(85) {
		g.needTask()
	}
	late := someOf(g, 20, g.agents()...)
	g.loseMaster(Step{Agents: late})
	g.acceptWith("old-master")
	for g.out += len(late); g.out > 0; drawRestoreAgent(g) {
		g.aftermath()
	}
	g.add(Step{Do: Reconcile})
	g.aftermath()
}

// drawLoseLeader kills the leader of three masters.
func drawLoseLeader(g *generator) {
	g.add(Step{Do: AskMasters})
	drawRestartMaster(g)
	g.add(Step{Do: AskMasters})
}

// drawUpgrade moves the master to the newer build, and then some of the agents.
func drawUpgrade(g *generator) {
	g.needTask()
	g.loseMaster(Step{Flaw: Upgraded})
	for _, agent := range someOf(g, 50, g.agents()...) {
		g.add(Step{Do: KillAgent, Agent: agent})
		g.add(Step{Do: RestoreAgent, Agent: agent, Flaw: Upgraded})
	}
	drawReconcile(g)
	drawEndTask(g)
	drawLaunch(g)
}
