package cases

const hour = 3600

func (g *generator) hold() { g.add(Step{Do: Hold}) }

func (g *generator) decline() {
	g.add(Step{Do: Decline, Offers: maybe(g, 20, []string{"all"}, []string{"same-agent"})})
	g.used = true
}

func (g *generator) declineAll() {
	g.add(Step{Do: Decline, Offers: []string{"all"}})
	g.used = true
}

func (g *generator) filter() {
	s := Step{Do: Decline, Offers: maybe(g, 25, []string{"all"}), Refuse: oneOf(g, hour, hour, hour, hour, 1e12, -1.0)}
	if g.chance(8) {
		s.Refuse, s.Flaw = 0, "no-filter"
	}
	g.add(s)
	g.used, g.starving = true, g.starving+1+2*len(s.Offers)
}

func (g *generator) shortFilter() {
	g.add(Step{Do: Decline, Offers: []string{"all"}, Refuse: oneOf(g, 0.08, 0.15, 0.001)})
	g.add(Step{Do: AwaitFilters})
}

// filteredAccept uses a part of an offer and filters the rest.
func (g *generator) filteredAccept() {
	op := g.task()
	if g.chance(60) {
		op = g.reservation()
	}
	s := Step{Ops: []Op{op}, Refuse: hour}
	if op.Do == Launch && g.chance(25) {
		s.Refuse, s.Flaw = 0, "no-filter"
	}
	g.accept(s)
	g.starving++
}

func (g *generator) revive() {
	g.add(Step{Do: Revive, Flaw: maybe(g, 60, "one-role", "one-role", "one-role", "one-role", "stray-role")})
	g.starving = max(g.starving-1, 0)
}

func (g *generator) suppress() {
	g.add(Step{Do: Suppress, Flaw: maybe(g, 45, "one-role", "one-role", "one-role", "stray-role")})
	if g.chance(60) {
		g.decline()
	}
	g.starving += 2
}

// accept adds an ACCEPT, and counts what its valid operations make.
func (g *generator) accept(s Step) {
	s.Do = Accept
	if len(s.Offers) == 0 && g.chance(35) {
		s.Offers = []string{"same-agent"}
	}
	if g.add(s) {
		g.used = true
		g.count(s.Ops)
	}
}

func (g *generator) count(ops []Op) {
	for _, op := range ops {
		switch {
		case op.Flaw != "":
		case op.Do == Launch && op.Command == "":
			g.tasks, g.executors = g.tasks+max(op.Count, 1), g.executors+1
		case op.Do == Reserve:
			g.reservations++
		case op.Do == Unreserve:
			g.reservations--
		case op.Do == Create:
			g.volumes++
		case op.Do == Destroy:
			g.volumes--
		}
	}
}

// badOffers draws offer ids that no ACCEPT may use, and makes sure that there are such.
func (g *generator) badOffers() []string {
	bad := oneOf(g, "stale", "rescinded", "rescinded", "used", "used", "unknown", "again", "other-agent", "other-role", "foreign")
	switch {
	case bad == "stale" && !g.stale:
		g.reconnect()
	case bad == "rescinded" && !g.rescinded:
		g.scheduleFor(g.agents())
	case bad == "used" && !g.used:
		g.decline()
	case bad == "other-role" && g.chance(50), bad == "foreign" && len(g.frameworks) < 2:
		bad = "unknown"
	case bad == "again" || bad == "other-agent" || bad == "other-role":
		return []string{"held", bad}
	}
	return oneOf(g, []string{"held", bad}, []string{bad, "held"}, []string{bad})
}

func (g *generator) invalidAccept() {
	s := Step{Do: Accept, Ops: []Op{g.task()}}
	switch {
	case g.chance(5):
		s.Flaw = "no-offers"
	case g.chance(15):
		s.Ops, s.Offers = []Op{{Do: LaunchGroup}}, g.badOffers()
	case g.chance(10):
		s.Ops, s.Offers = []Op{{Do: Reserve}, g.task()}, g.badOffers()
	default:
		s.Offers = g.badOffers()
	}
	g.add(s)
}

func (g *generator) staleAccept() {
	g.reconnect()
	g.add(Step{Do: Accept, Offers: oneOf(g, []string{"stale", "held"}, []string{"held", "stale"}, []string{"stale"}), Ops: []Op{g.task()}})
}

func (g *generator) partlyInvalidAccept() {
	bad := Op{Do: Launch, Flaw: oneOf(g, "too-large", "too-large", "wrong-agent", "bad-id", "no-resources")}
	g.accept(Step{Ops: oneOf(g, []Op{g.task(), bad}, []Op{bad, g.task()}, []Op{bad})})
}

func (g *generator) oddDecline() { g.add(Step{Do: Decline, Offers: g.badOffers()}) }

// hoard frees an executor's resources while the rest of its agent is held, and then uses the fragments together.
func (g *generator) hoard() {
	g.accept(Step{Ops: []Op{g.task()}})
	if g.chance(60) {
		g.endTask()
	}
	g.endExecutor()
	g.accept(Step{Offers: []string{"same-agent"}, Ops: []Op{g.task()}})
}

// leaveCrumbs takes all of an agent but about the least that can be offered.
func (g *generator) leaveCrumbs() {
	g.accept(Step{Ops: []Op{{Do: Launch, Resources: oneOf(g, "cpus:3.895;mem:4048", "cpus:3.89;mem:4064", "cpus:1000;mem:4032", "cpus:1000;mem:100000")}}})
	g.starving++
	g.endExecutor()
}

// race sends calls of several frameworks and of the operator at once.
func (g *generator) race() {
	operator := []Step{
		{Do: Schedule, Agents: someOf(g, 50, g.agents()...), Window: g.below(3)},
		{Do: Operate, Role: "web", Ops: []Op{{Do: oneOf(g, Reserve, Reserve, Unreserve)}}},
		{Do: Weigh, Role: "web", Weight: 2},
		{Do: Quota, Role: oneOf(g, "web", "batch"), Limit: maybe(g, 60, "cpus:5"), Force: true},
		{Do: Deactivate, Agent: AgentName(0)},
	}
	steps := []Step{oneOf(g, operator...)}
	for range g.frameworks {
		steps = append(steps, oneOf(g,
			Step{Do: Decline, Offers: []string{"all"}}, Step{Do: Decline}, Step{Do: Accept, Ops: []Op{g.task()}},
			Step{Do: Accept, Ops: []Op{{Do: Reserve}}}, Step{Do: Accept, Offers: []string{"held", "unknown"}, Ops: []Op{g.task()}},
			Step{Do: oneOf(g, Revive, Revive, Suppress, Kill, DeclineInverse)}))
	}
	for i, s := range steps {
		s.Race = i < len(steps)-1
		g.add(s)
	}
}
