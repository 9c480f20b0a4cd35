package cases

import (
	"cmp"
	"fmt"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	mastercalls "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// The operations on reservations, and the step in which the operator makes one.
const (
	Reserve   Action = "reserve"
	Unreserve Action = "unreserve"
	Operate   Action = "operate"
)

// The flaws of such an operation.
const (
	OtherRole           Flaw = "other-role"
	Static              Flaw = "static"
	RepeatedOperationID Flaw = "repeated-operation-id"
	Nothing             Flaw = "nothing"
	LongRole            Flaw = "long-role"
	HoldsVolume         Flaw = "holds-volume"
)

func init() {
	define(definitions{
		Reserve: {
			Meaning: "Reserves for the offer's role. With reserved, it refines a parent's reservation.",
			Fields:  "resources reserved label feedback",
			Flaws:   []Flaw{OtherRole, OtherPrincipal, TooLarge, Static, RepeatedOperationID, Nothing, LongRole},
			Risky:   staysUnacknowledged,
			Moves: []move{
				{drawReserve, in{
					"frameworks": 2, "reservations": 4, "quota": 1, "restarts": 1,
					"outages": 2, "failovers": 1, "elections": 2, "upgrades": 2,
				}},
				{drawUseReservation, in{"reservations": 3}},
				{drawRefine, in{"reservations": 2}},
			},
			Build:     conversion(buildReserve, true),
			BuiltFrom: "resources that are not reserved for its role, and a role other than *",
			Stage:     FreeingResources,
			Survey:    surveyResources("dynamic reservations", dynamic, mastercalls.UnreserveResources),
		},
		Unreserve: {
			Meaning: "Undoes one of the role's reservations, or a part of it.",
			Fields:  "resources feedback",
			Flaws:   []Flaw{TooLarge, Static, HoldsVolume},
			Risky:   staysUnacknowledged,
			Moves:   []move{{drawUnreserve, in{"reservations": 3}}},
			Build:   conversion(buildUnreserve, true), BuiltFrom: "a reservation",
		},
		Operate: {
			Meaning: "The operator reserves, unreserves, or changes a volume.",
			Fields:  "pick agent role ops",
			Flaws:   []Flaw{UnknownAgent},
			Races:   true,
			Risky: func(_ *Planner, s Step) bool { // it takes other credentials
				return s.Ops[0].Do == Reserve && s.Ops[0].Flaw == OtherPrincipal
			},
			Malformed: func(r *review, s Step) {
				r.require(len(s.Ops) == 1 && !s.Ops[0].launches(), "",
					"operate takes one operation, which is not a launch")
			},
			Impossible: func(r *review, s Step) {
				r.require(!s.Ops[0].Feedback, ".ops[0].feedback", "the operator's calls have no operation id")
			},
			Moves: []move{
				{drawOperatorReservation, in{"reservations": 3}},
				{drawOperatorVolume, in{"volumes": 4}},
			},
			Plan: planOperate,
		},
	})
}

func buildReserve(b *builder, op Op) (mesos.Offer_Operation, string) {
	source := unreserved
	if op.Reserved {
		fits(b.can(mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT))
		source = func(k resources.Kind) bool { return reserved(k) && k.Role() != b.role && k.UsableBy(b.role) }
	}
	set := b.carve(amounts(op.Resources, "cpus:1;mem:256"), source)
	fits(len(set) > 0 && b.role != "*")
	b.noteCut(op, set)
	reservation := b.Owner.reservation(b.role, op.Label)
	switch op.Flaw {
	case OtherRole:
		reservation.Role = invented
	case LongRole:
		reservation.Role = strings.Repeat("r", model.LongestName+1)
	case OtherPrincipal:
		reservation.Principal = b.Owner.Colleague
	case Static:
		reservation = resources.Reservation{Role: b.role, Static: true}
	case TooLarge:
		set = excess(resources.Kind{Name: "cpus"})
	}
	set = set.Map(func(k resources.Kind) resources.Kind { k.Reservations = k.Reservations.Push(reservation); return k })
	list := b.proto(set)
	if op.Flaw == Nothing {
		list, set = b.proto(excess(set[0].Kind)), nil
		list[0].Scalar.Value = 0
	}
	return calls.OpReserve(list...), fmt.Sprintf("reserves %.100v", set)
}

func buildUnreserve(b *builder, op Op) (mesos.Offer_Operation, string) {
	static, volume := op.Flaw == Static, op.Flaw == HoldsVolume
	fit := func(k resources.Kind) bool {
		return b.owns(k) && k.Reservations.Top().Static == static && k.IsVolume() == volume
	}
	set := b.left.Where(fit)
	fits(len(set) > 0)
	stack := set[0].Reservations
	set = set.Where(func(k resources.Kind) bool { return k.Reservations == stack })
	if part := b.carve(amounts(op.Resources), fit); len(part) > 0 {
		set = part
	} else {
		b.insteadIf(op.Resources != "", "none of %s is reserved, so %v was unreserved", op.Resources, set)
	}
	b.noteCut(op, set)
	if op.Flaw == TooLarge {
		set = excess(resources.Kind{Name: "cpus", Reservations: stack})
	}
	return calls.OpUnreserve(b.proto(set)...), "unreserves " + set.String()
}

// operatorsBuilder builds on all of an agent that no task or executor has.
func (p *Planner) operatorsBuilder(a *model.Agent, role string) *builder {
	unused, _ := a.Unused()
	return &builder{Planner: p, agent: a, role: role, left: unused}
}

func planOperate(p *Planner, s Step) Plan {
	op := s.Ops[0]
	ownOnly := s.Role != "" && op.Do != Reserve && op.Flaw != Unreserved
	builderOn := func(p *Planner, a *model.Agent) *builder {
		b := p.operatorsBuilder(a, cmp.Or(s.Role, DefaultRole))
		b.left = b.left.Where(func(k resources.Kind) bool { return !ownOnly || k.Role() == s.Role })
		return b
	}
	// What an agent that is away has not confirmed need not last, and the model has no account for that.
	fit := func(a *model.Agent) bool { return a.Link == model.Connected && builderOn(p.trial(), a).add(op) }
	if ownOnly && len(p.agents(s, fit)) == 0 {
		ownOnly = false
		p.insteadIf(true, "%s has nothing to %s, so another role's resources were taken", s.Role, op.Do)
	}
	a := choose(s, p.agents(s, fit), "no connected agent that it can mean has what %s", needsOf(op))
	b := builderOn(p, a)
	b.add(op)
	plan := byOperator(operatorCallFor(p.agentID(a, s.Flaw), b.operations[0]), "%s on %v", b.texts[0], a)
	plan.Call.Principal = when(op.Flaw == OtherPrincipal, p.Owner.Colleague)
	return plan
}

// operatorCallFor is the operator's way to do what an operation does.
func operatorCallFor(agentID string, op mesos.Offer_Operation) *master.Call {
	id := mesos.AgentID{Value: agentID}
	switch {
	case op.Reserve != nil:
		return mastercalls.ReserveResources(id, op.Reserve.Resources...)
	case op.Unreserve != nil:
		return mastercalls.UnreserveResources(id, op.Unreserve.Resources...)
	case op.Create != nil:
		return mastercalls.CreateVolumes(id, op.Create.Volumes...)
	case op.Destroy != nil:
		return mastercalls.DestroyVolumes(id, op.Destroy.Volumes...)
	case op.GrowVolume != nil:
		return mastercalls.GrowVolume(&id, op.GrowVolume.Volume, op.GrowVolume.Addition)
	}
	return mastercalls.ShrinkVolume(&id, op.ShrinkVolume.Volume, op.ShrinkVolume.Subtract)
}

// dynamic reports whether a kind can be unreserved as it is.
func dynamic(k resources.Kind) bool {
	return reserved(k) && !k.Reservations.Top().Static && !k.IsVolume()
}

type operatorsOperation = func(mesos.AgentID, ...mesos.Resource) *master.Call

// surveyResources finds some kinds among the resources of the agents.
func surveyResources(what string, match func(resources.Kind) bool, undo operatorsOperation) func(*Survey) {
	return func(s *Survey) {
		for _, a := range s.Listed() {
			total, _ := resources.FromProto(a.TotalResources)
			for _, own := range []bool{true, false} {
				set := total.Where(func(k resources.Kind) bool { return match(k) && s.Owner.madeResource(k) == own })
				if len(set) > 0 {
					call := undo(*a.AgentInfo.ID, set.Proto(resources.Refined, "")...)
					s.found(own, call, "the %s %.200q on %.80q", what, set.String(), a.AgentInfo.Hostname)
				}
			}
		}
	}
}

const withDisk = "cpus:0.5;mem:256;disk:512"

func (g *generator) reservation() Op {
	return Op{
		Do: Reserve, Label: maybe(g, 30, "blue", "green"),
		Resources: maybe(g, 50, "cpus:0.001", "cpus:1000", "mem:64;ports:3", withDisk),
	}
}

func drawReserve(g *generator) {
	op := g.reservation()
	op.Flaw = maybe(g, 25, OtherRole, OtherRole, OtherPrincipal, TooLarge, Static, Nothing)
	next := maybe(g, 25, []Op{g.reservation()}, []Op{{Do: Unreserve}}, []Op{g.task()})
	g.accept(Step{Ops: append([]Op{op}, next...)})
}

// drawUseReservation runs a task on a reservation and ends it.
func drawUseReservation(g *generator) {
	op := g.task()
	op.Reserved, op.Resources = true, ""
	if g.reservations <= 0 {
		g.accept(Step{Ops: []Op{{Do: Reserve}, op}})
	} else {
		g.accept(Step{Ops: []Op{op}})
	}
	drawEndTask(g)
}

// drawRefine has a child role refine its parent's reservation,
// and then a framework that cannot see refinements take the role.
func drawRefine(g *generator) {
	child := g.subscribeAs(Step{Roles: []string{"web/api"}})
	if child == nil {
		return
	}
	g.add(Step{Do: Operate, Role: "web", Ops: []Op{{Do: Reserve}}})
	drawDeclineAll(g)
	g.accept(Step{Framework: child.name, Ops: []Op{{Do: Reserve, Reserved: true}}})
	if g.chance(60) {
		g.subscribeAs(Step{Roles: []string{"web/api"}, Without: []string{"reservation-refinement"}})
		g.add(Step{Do: Decline, Framework: child.name, Offers: []string{"all"}, Refuse: hour})
	}
}

func (g *generator) needReservation() {
	if g.reservations <= 0 {
		g.accept(Step{Ops: []Op{{Do: Reserve, Resources: withDisk}}})
	}
}

func drawUnreserve(g *generator) {
	op := Op{Do: Unreserve, Resources: maybe(g, 40, "cpus:0.25", "mem:1"), Flaw: maybe(g, 15, TooLarge)}
	if g.shape.Key() == mixed.Key() && g.chance(40) {
		op.Flaw = Static
	} else {
		g.needReservation()
	}
	g.accept(Step{Ops: []Op{op}})
}

func (g *generator) operate(op Op) {
	s := Step{Do: Operate, Role: oneOf(g, "web", "web", "batch", "db"), Ops: []Op{op}, Flaw: g.flaw(5, Operate)}
	if g.add(s) {
		g.count(s.Ops)
		g.rescinded, g.starving = true, g.starving+2
	}
}

func drawOperatorReservation(g *generator) {
	op := g.reservation()
	if g.reservations > 0 && g.chance(40) {
		op = Op{Do: Unreserve}
	}
	op.Flaw = maybe(g, 25, TooLarge)
	g.operate(op)
}

func drawOperatorVolume(g *generator) {
	switch {
	case g.chance(25):
		g.operate(Op{Do: Reserve, Resources: withDisk, Flaw: maybe(g, 10, LongRole)})
		g.operate(Op{Do: Create, Flaw: g.flaw(25, Create)})
	case g.chance(30):
		g.needVolume()
		g.launchOnVolume()
		g.operate(Op{Do: Destroy, Flaw: InUse})
		drawEndTask(g)
	default:
		g.operate(g.volumeChange())
	}
}
