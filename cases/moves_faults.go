package cases

// disturb takes one agent out, preferably one that runs a task, and leaves at least one other.
func (g *generator) disturb(steps ...Step) {
	if g.out >= len(g.shape.Agents)-1 {
		g.restoreAgent()
	}
	if g.chance(85) {
		g.needTask()
	}
	for _, s := range steps {
		g.add(s)
	}
	g.out, g.rescinded, g.tasks, g.executors = g.out+1, true, 0, 0
}

func (g *generator) killAgent() {
	g.disturb(Step{Do: oneOf(g, KillAgent, KillAgent, RebootAgent)})
	if g.chance(50) {
		g.aftermath()
	}
	if g.chance(70) {
		g.restoreAgent()
	}
}

// restartWithState restarts an agent while there is something that must outlast that.
func (g *generator) restartWithState() {
	if g.out > 0 {
		g.restoreAgent()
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
	g.restoreAgent()
}

func (g *generator) removeAgent() {
	switch action := oneOf(g, ShutdownAgent, MarkGone, StartMaintenance); action {
	case StartMaintenance:
		g.disturb(Step{Do: Schedule, Agents: g.agents()}, Step{Do: action})
		g.add(oneOf(g, Step{Do: StopMaintenance}, Step{Do: StopMaintenance}, Step{Do: Schedule, Flaw: "drops-down-machine"}))
	case MarkGone:
		g.disturb(append(maybe(g, 30, []Step{{Do: KillAgent}}), Step{Do: action})...)
	default:
		g.disturb(Step{Do: action})
	}
}

func (g *generator) silenceAgent() {
	action := oneOf(g, PauseAgent, PartitionAgent, PartitionAgent, KillAgent)
	if g.lacking(Actions[action].Needs) {
		action = PauseAgent
	}
	g.disturb(Step{Do: action})
}

func (g *generator) restoreAgent() {
	if g.out > 0 {
		g.add(Step{Do: RestoreAgent, Flaw: maybe(g, 15, "grown")})
		g.out--
	}
}

// aftermath is what schedulers and operators do while a fault lasts, or just after it.
func (g *generator) aftermath() {
	if g.shape.Durable && g.out > 0 && g.chance(15) {
		g.add(Step{Do: Teardown, Flaw: "agent-unreachable"})
	}
	for _, s := range someOf(g, 25, Step{Do: Reconcile}, Step{Do: Reconcile, Flaw: "implicit"}, Step{Do: Kill}, Step{Do: Revive},
		Step{Do: Decline, Offers: []string{"all"}}, Step{Do: Accept, Offers: []string{"rescinded"}, Ops: []Op{g.task()}}) {
		g.add(s)
	}
	if g.chance(40) {
		oneOf(g, (*gen).reconnect, (*gen).teardown, (*gen).schedule, (*gen).deactivate, (*gen).updateFramework, (*gen).operatorReservation)(g)
		g.prepare()
	}
}

func (g *generator) restartMaster() {
	if g.chance(85) {
		g.needTask()
	}
	late := someOf(g, 20, g.agents()...)
	g.add(Step{Do: RestartMaster, Agents: late})
	for _, f := range g.frameworks {
		f.connected = false
	}
	g.prepare()
	g.add(Step{Do: Accept, Offers: []string{"old-master"}, Ops: []Op{g.task()}})
	for g.out += len(late); g.out > 0; g.restoreAgent() {
		g.aftermath()
	}
	g.add(Step{Do: Reconcile})
	g.aftermath()
}
