package cases

const withDisk = "cpus:0.5;mem:256;disk:512"

func (g *generator) reservation() Op {
	return Op{
		Do: Reserve, Label: maybe(g, 30, "blue", "green"),
		Resources: maybe(g, 50, "cpus:0.001", "cpus:1000", "mem:64;ports:3", withDisk),
	}
}

func (g *generator) reserve() {
	op := g.reservation()
	op.Flaw = maybe(g, 25, "other-role", "other-role", "other-principal", "too-large", "static", "nothing")
	g.accept(Step{Ops: append([]Op{op}, maybe(g, 25, []Op{g.reservation()}, []Op{{Do: Unreserve}}, []Op{g.task()})...)})
}

func (g *generator) needReservation() {
	if g.reservations <= 0 {
		g.accept(Step{Ops: []Op{{Do: Reserve, Resources: withDisk}}})
	}
}

func (g *generator) unreserve() {
	op := Op{Do: Unreserve, Resources: maybe(g, 40, "cpus:0.25", "mem:1"), Flaw: maybe(g, 15, "too-large")}
	if g.shape.Key() == mixed.Key() && g.chance(40) {
		op.Flaw = "static"
	} else {
		g.needReservation()
	}
	g.accept(Step{Ops: []Op{op}})
}

// useReservation runs a task on a reservation and ends it.
func (g *generator) useReservation() {
	op := g.task()
	op.Reserved, op.Resources = true, ""
	if g.reservations <= 0 {
		g.accept(Step{Ops: []Op{{Do: Reserve}, op}})
	} else {
		g.accept(Step{Ops: []Op{op}})
	}
	g.endTask()
}

// refine has a child role refine its parent's reservation, and then a framework that cannot see refinements take the role.
func (g *generator) refine() {
	child := g.subscribeAs(Step{Roles: []string{"web/api"}})
	if child == nil {
		return
	}
	g.add(Step{Do: Operate, Role: "web", Ops: []Op{{Do: Reserve}}})
	g.declineAll()
	g.accept(Step{Framework: child.name, Ops: []Op{{Do: Reserve, Reserved: true}}})
	if g.chance(60) {
		g.subscribeAs(Step{Roles: []string{"web/api"}, Without: []string{"reservation-refinement"}})
		g.add(Step{Do: Decline, Framework: child.name, Offers: []string{"all"}, Refuse: hour})
	}
}

func (g *generator) operate(op Op) {
	if g.add(Step{Do: Operate, Role: oneOf(g, "web", "web", "batch", "db"), Ops: []Op{op}, Flaw: g.flaw(5, Operate)}) {
		g.count([]Op{op})
		g.rescinded, g.starving = true, g.starving+2
	}
}

func (g *generator) operatorReservation() {
	op := g.reservation()
	if g.reservations > 0 && g.chance(40) {
		op = Op{Do: Unreserve}
	}
	op.Flaw = maybe(g, 25, "too-large")
	g.operate(op)
}

func (g *generator) create() {
	op := Op{Do: Create, Resources: maybe(g, 40, "disk:1", "disk:1000000", "disk:0.5"), Flaw: maybe(g, 45, "duplicate-id", g.flaw(100, Create), g.flaw(100, Create))}
	if op.Flaw == "duplicate-id" {
		g.needVolume()
		g.accept(Step{Ops: []Op{op}})
		return
	}
	g.accept(Step{Ops: []Op{{Do: Reserve, Resources: withDisk}, op}})
}

func (g *generator) needVolume() {
	if g.volumes <= 0 {
		g.accept(Step{Ops: []Op{{Do: Reserve, Resources: withDisk}, {Do: Create}}})
	}
}

func (g *generator) volumeChange() Op {
	g.needVolume()
	if g.chance(8) {
		return Op{Do: Unreserve, Flaw: "holds-volume"}
	}
	op := Op{Do: oneOf(g, Destroy, Grow, Shrink)}
	if op.Flaw = g.flaw(25, op.Do); op.Flaw == "in-use" {
		g.launchOnVolume()
	}
	return op
}

func (g *generator) changeVolume() { g.accept(Step{Ops: []Op{g.volumeChange()}}) }

func (g *generator) operatorVolume() {
	switch {
	case g.chance(25):
		g.operate(Op{Do: Reserve, Resources: withDisk, Flaw: maybe(g, 10, "long-role")})
		g.operate(Op{Do: Create, Flaw: g.flaw(25, Create)})
	case g.chance(30):
		g.needVolume()
		g.launchOnVolume()
		g.operate(Op{Do: Destroy, Flaw: "in-use"})
		g.endTask()
	default:
		g.operate(g.volumeChange())
	}
}

func (g *generator) launchOnVolume() {
	op := g.task()
	op.Volume = true
	g.accept(Step{Offers: []string{"same-agent"}, Ops: []Op{op}})
}

func (g *generator) useVolume() {
	g.needVolume()
	g.launchOnVolume()
	g.endTask()
}

func (g *generator) shareVolume() {
	g.accept(Step{Ops: []Op{{Do: Reserve, Resources: withDisk}, {Do: Create, Shared: true}}})
	if g.chance(50) {
		g.subscribeAs(Step{Roles: []string{"web", "batch"}, Without: []string{"shared-resources"}})
		g.declineAll()
	}
	for range g.below(3) {
		g.launchOnVolume()
	}
}

// destroyShared gets a shared volume into the offers of two frameworks, and then has it destroyed.
func (g *generator) destroyShared() {
	if !g.shape.Stepped() { // an allocator that runs meanwhile aborts Mesos, which has a pinned case
		return
	}
	g.accept(Step{Ops: []Op{{Do: Launch}, {Do: Reserve, Resources: withDisk}, {Do: Create, Shared: true}}})
	g.subscribeAs(Step{Roles: []string{oneOf(g, "web", "web", "web/api")}})
	g.add(Step{Do: Kill})
	if destroy := (Op{Do: Destroy}); g.chance(25) {
		g.operate(destroy)
	} else {
		g.accept(Step{Ops: []Op{destroy}})
	}
}

func (g *generator) feedback() {
	op := oneOf(g, g.reservation, g.reservation, g.volumeChange)()
	if op.Feedback = true; op.Do == Reserve {
		op.Flaw = g.flaw(30, Reserve)
	}
	if g.chance(25) {
		g.add(Step{Do: Accept, Offers: g.badOffers(), Ops: []Op{{Do: Reserve, Feedback: true}}})
		return
	}
	g.accept(Step{Ops: []Op{op}})
}

func (g *generator) reconcileOperations() {
	g.add(Step{Do: ReconcileOperations, Flaw: g.flaw(40, ReconcileOperations)})
}

func (g *generator) withholdFeedback() {
	g.add(Step{Do: Withhold})
	g.accept(Step{Ops: []Op{{Do: Reserve, Feedback: true}}})
	g.reconcileOperations()
	if g.chance(50) {
		g.add(Step{Do: Acknowledge, Flaw: oneOf(g, "operation-wrong-uuid", "operation-wrong-agent", "operation-no-agent")})
	}
	g.add(Step{Do: Acknowledge})
}
