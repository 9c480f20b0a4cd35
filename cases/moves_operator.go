package cases

import "slices"

func (g *generator) agents() []string {
	names := make([]string, len(g.shape.Agents))
	for i := range names {
		names[i] = AgentName(i)
	}
	return names
}

func (g *generator) schedule() { g.scheduleFor(someOf(g, 40, g.agents()...)) }

func (g *generator) scheduleFor(agents []string) {
	g.add(Step{Do: Schedule, Agents: agents, Window: g.below(3)})
	g.scheduled, g.rescinded = agents, g.rescinded || len(agents) > 0
}

func (g *generator) invalidMaintenance() {
	g.add(oneOf(g,
		Step{Do: Schedule, Agents: []string{oneOf(g, g.agents()...)}, Flaw: oneOf(g, "hostname-only", "ip-only", "upper-case", "no-agent")},
		Step{Do: Schedule, Agents: []string{oneOf(g, g.agents()...)}, Flaw: oneOf(g, "empty-machine", "repeated-machine")},
		Step{Do: StartMaintenance, Flaw: "not-draining"}, Step{Do: StopMaintenance, Flaw: "not-down"},
		Step{Do: oneOf(g, Deactivate, Reactivate, Drain, MarkGone), Flaw: "unknown-agent"}, Step{Do: Reactivate, Flaw: "not-deactivated"},
	))
}

func (g *generator) answerInverse() {
	if len(g.scheduled) == 0 {
		g.needTask()
		g.scheduleFor(g.agents())
	}
	if g.chance(12) {
		g.add(Step{Do: oneOf(g, Accept, Decline), Offers: oneOf(g, []string{"inverse"}, []string{"held", "inverse"})})
		return
	}
	g.add(Step{Do: oneOf(g, AcceptInverse, DeclineInverse), Flaw: g.flaw(25, AcceptInverse), Refuse: maybe[float64](g, 40, hour)})
}

func (g *generator) deactivate() { g.takeOut(Deactivate) }

func (g *generator) drain() {
	g.needTask()
	g.takeOut(Drain)
	g.tasks, g.executors = 0, 0
}

func (g *generator) takeOut(action Action) {
	if g.deactivated >= len(g.shape.Agents)-1 {
		g.reactivate()
	}
	if g.add(Step{Do: action}) {
		g.deactivated, g.rescinded = g.deactivated+1, true
	}
}

func (g *generator) reactivate() {
	if g.deactivated == 0 {
		g.deactivate()
	}
	if g.add(Step{Do: Reactivate}) {
		g.deactivated--
	}
}

func (g *generator) quota() {
	s := Step{Do: Quota, Role: oneOf(g, "web", "web", "batch", "db"), Force: g.chance(25), Flaw: g.flaw(8, Quota)}
	s.Limit = maybe(g, 55, "cpus:2.5", "cpus:5;mem:1000", "mem:5000;disk:100", "cpus:0.005;mem:64", "cpus:1000")
	s.Guarantee = maybe(g, 45, "cpus:1", "cpus:3;mem:512", "cpus:6", "mem:4096", "cpus:1000")
	if s.Force && s.Guarantee == "cpus:1000" {
		s.Force = false // it would leave nothing to anyone for the rest of the case
	}
	g.add(s)
}

func (g *generator) weigh() {
	g.add(Step{Do: Weigh, Role: oneOf(g, "web", "batch", "db"), Weight: oneOf(g, 3, 3, 1, 0.25, 1e6, 0, 0, -1.0)})
}

func (g *generator) watch() {
	if !slices.ContainsFunc(g.steps, func(s Step) bool { return s.Do == Watch }) {
		g.add(Step{Do: Watch})
	}
}

func (g *generator) compareState() { g.add(Step{Do: CompareState}) }
