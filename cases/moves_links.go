package cases

// breakLink disturbs the connection between a scheduler and the master.
func (g *generator) breakLink() {
	f := g.connected()
	switch g.below(4) {
	case 0:
		g.add(Step{Do: Stall, Framework: f.name})
	case 1:
		g.add(Step{Do: LoseReply})
	case 2:
		g.add(Step{Do: Disconnect, Framework: f.name, Flaw: "mid-record"})
		g.add(Step{Do: Reconnect, Framework: f.name})
		g.stale = true
	default:
		g.add(Step{Do: TakeOver, Framework: f.name, Flaw: "half-open"})
		g.add(Step{Do: Accept, Offers: []string{"stale"}, Ops: []Op{g.task()}})
	}
}

// loseLeader kills the leader of three masters.
func (g *generator) loseLeader() {
	g.add(Step{Do: AskMasters})
	g.restartMaster()
	g.add(Step{Do: AskMasters})
}

// upgrade moves the master to the newer build, and then some of the agents.
func (g *generator) upgrade() {
	g.needTask()
	g.add(Step{Do: RestartMaster, Flaw: "upgraded"})
	for _, f := range g.frameworks {
		f.connected = false
	}
	g.prepare()
	for _, agent := range someOf(g, 50, g.agents()...) {
		g.add(Step{Do: KillAgent, Agent: agent})
		g.add(Step{Do: RestoreAgent, Agent: agent, Flaw: "upgraded"})
	}
	g.reconcile()
	g.endTask()
	g.launch()
}
