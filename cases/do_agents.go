package cases

import (
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The faults of an agent.
const (
	KillAgent      Action = "kill-agent"
	RebootAgent    Action = "reboot-agent"
	ShutdownAgent  Action = "shutdown-agent"
	PauseAgent     Action = "pause-agent"
	PartitionAgent Action = "partition-agent"
	RestoreAgent   Action = "restore-agent"
)

// How a daemon can differ when it comes back.
const (
	Grown    Flaw = "grown"
	Upgraded Flaw = "upgraded"
)

func init() {
	define(definitions{
		KillAgent: {
			Meaning: "An agent's process is killed. Its executors live on.",
			Fields:  "pick agent",
			Needs:   history.Faults,
			Moves:   []move{{drawKillAgent, in{"restarts": 5}}, {drawRestartWithState, in{"restarts": 3}}},
			Plan:    disturbing(history.Kill, " is killed"),
		},
		RebootAgent: {
			Meaning: "An agent's host goes down, with its executors.",
			Fields:  "pick agent",
			Needs:   history.Faults,
			Simpler: KillAgent,
			Plan:    disturbing(history.Reboot, " goes down with its host"),
		},
		ShutdownAgent: {
			Meaning: "An agent shuts down gracefully, for good.",
			Fields:  "pick agent",
			Needs:   history.Faults,
			Moves:   []move{{drawRemoveAgent, in{"removals": 5}}},
			Plan:    disturbing(history.Shutdown, " shuts down"),
		},
		PauseAgent: {
			Meaning: "An agent freezes until it is unreachable. The cluster must be durable.",
			Fields:  "pick agent",
			Needs:   history.Faults, Durable: always,
			Plan: disturbing(history.Pause, " freezes"),
		},
		PartitionAgent: {
			Meaning: "An agent is cut off from the master until it is unreachable. The cluster must be durable.",
			Fields:  "pick agent",
			Needs:   history.Partitions, Durable: always,
			Plan: disturbing(history.Partition, " is cut off"),
		},
		RestoreAgent: {
			Meaning: "An agent that is out comes back; as a new agent if it was removed.",
			Fields:  "pick agent",
			Flaws:   []Flaw{Grown, Upgraded},
			Needs:   history.Faults, AlsoNeeds: flawNeeds(Upgraded, history.Upgrades),
			Moves: []move{{drawRestoreAgent, in{"removals": 2, "restarts": 4}}},
			Plan:  planRestoreAgent,
			Stage: RestoringAgents, Audit: onEachAgent,
		},
	})
}

func disturbing(fault history.FaultKind, does string) func(*Planner, Step) Plan {
	return func(p *Planner, s Step) Plan {
		a := p.chooseLinkedAgent(s)
		needUnsteered(a)
		if s.needsDurable() { // it becomes unreachable
			needNothingAbandoned(a)
		}
		return Plan{Text: a.Name + does, Do: func() {
			p.AwaitAgents()
			p.Inject(a.Name, fault)
		}}
	}
}

func planRestoreAgent(p *Planner, s Step) Plan {
	a := chooseAgent(s, "out, on a machine that is up", p.agents(s, func(a *model.Agent) bool {
		_, down := p.Mode(a.Daemon)
		return a.Outage != "" && !down
	}))
	restore := func(does string, played Flaw, faults ...history.FaultKind) Plan {
		p.insteadIf(s.Flaw != played,
			"%v came back but was not %s: that takes a killed agent, and an upgrade takes an upgraded master",
			a, s.Flaw)
		return Plan{Text: a.Name + does, Do: func() { p.Inject(a.Name, faults...) }}
	}
	leader, _ := p.Masters()
	upgradesLeader := func(r history.Record) bool {
		return r.Who == leader && r.Fault != nil && r.Fault.Kind == history.Upgrade
	}
	switch {
	case a.Link == model.Removed && a.Outage == model.Partitioned:
		return restore(" starts anew", "", history.Rejoin, history.Wipe, history.Restart)
	case a.Link == model.Removed:
		return restore(" starts anew", "", history.Wipe, history.Restart)
	case a.Outage == model.Paused:
		return restore(" thaws", "", history.Resume)
	case a.Outage == model.Partitioned:
		return restore(" is reachable again", "", history.Rejoin)
	case s.Flaw == Upgraded && slices.ContainsFunc(p.History, upgradesLeader): // Mesos has the masters upgraded first
		return restore(" starts again on the newer build", Upgraded, history.Upgrade, history.Restart)
	case s.Flaw == Grown:
		return restore(" starts again with one more cpu", Grown, history.Grow, history.Restart)
	}
	return restore(" starts again", "", history.Restart)
}

// disturb takes one agent out, preferably one that runs a task, and leaves at least one other.
func (g *generator) disturb(steps ...Step) {
	if g.out >= len(g.shape.Agents)-1 {
		drawRestoreAgent(g)
	}
	if g.chance(85) {
		g.needTask()
	}
	for _, s := range steps {
		g.add(s)
	}
	g.out, g.rescinded, g.tasks, g.executors = g.out+1, true, 0, 0
}

func drawKillAgent(g *generator) {
	g.disturb(Step{Do: oneOf(g, KillAgent, KillAgent, RebootAgent)})
	if g.chance(50) {
		g.aftermath()
	}
	if g.chance(70) {
		drawRestoreAgent(g)
	}
}

// drawRestartWithState restarts an agent while there is something that must outlast that.
func drawRestartWithState(g *generator) {
	if g.out > 0 {
		drawRestoreAgent(g)
		return
	}
	agent := oneOf(g, g.agents()...)
	if g.chance(60) {
		g.add(Step{Do: Operate, Agent: agent, Role: "web", Ops: []Op{{Do: Reserve, Resources: withDisk}}})
		g.starving += 2
	}
	if g.chance(60) {
		g.add(Step{Do: Suppress, Framework: g.frameworks[0].name})
		g.starving += 3
	}
	g.add(Step{Do: oneOf(g, KillAgent, RebootAgent), Agent: agent})
	g.out, g.rescinded, g.tasks, g.executors = g.out+1, true, 0, 0
	drawRestoreAgent(g)
}

func drawRemoveAgent(g *generator) {
	switch action := oneOf(g, ShutdownAgent, MarkGone, StartMaintenance); action {
	case StartMaintenance:
		g.disturb(Step{Do: Schedule, Agents: g.agents()}, Step{Do: action})
		stop := Step{Do: StopMaintenance}
		g.add(oneOf(g, stop, stop, Step{Do: Schedule, Flaw: DropsDownMachine}))
	case MarkGone:
		g.disturb(append(maybe(g, 30, []Step{{Do: KillAgent}}), Step{Do: action})...)
	default:
		g.disturb(Step{Do: action})
	}
}

func (g *generator) silenceAgent() {
	action := oneOf(g, PauseAgent, PartitionAgent, PartitionAgent, KillAgent)
	if g.lacks(Actions[action].Needs) {
		action = PauseAgent
	}
	g.disturb(Step{Do: action})
}

func drawRestoreAgent(g *generator) {
	if g.out > 0 {
		g.add(Step{Do: RestoreAgent, Flaw: maybe(g, 15, Grown)})
		g.out--
	}
}

// aftermath is what schedulers and operators do while a fault lasts, or just after it.
func (g *generator) aftermath() {
	if g.shape.Durable && g.out > 0 && g.chance(15) {
		g.add(Step{Do: Teardown, Flaw: AgentUnreachable})
	}
	usual := []Step{
		{Do: Reconcile}, {Do: Reconcile, Flaw: Implicit}, {Do: Kill}, {Do: Revive},
		{Do: Decline, Offers: []string{"all"}}, {Do: Accept, Offers: []string{"rescinded"}, Ops: []Op{g.task()}},
	}
	for _, s := range someOf(g, 25, usual...) {
		g.add(s)
	}
	if g.chance(40) {
		oneOf(g,
			drawReconnect, drawTeardown, drawSchedule, drawDeactivate, drawUpdateFramework, drawOperatorReservation)(g)
		g.prepare()
	}
}
