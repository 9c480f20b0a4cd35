package properties_test

import (
	"maps"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	operator "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

const (
	withReservedCPU = "cpus:3 cpus(web):1 mem:4096"
	refinedCPU      = "cpus(web)(web/a):1"

	// A stocked agent has something for every operation. Its task uses a quarter, and the shared volume.
	inStock = " cpus(web):1 mem(web,static):64 disk:50 disk(web):50 disk(web)[v1]:20 disk(web)[v2]<shared>:10"
	stock   = all + inStock
)

var (
	res        = historytest.Resources
	inRoleWebA = historytest.Roles("web/a")
)

func reserve(text string) mesos.Offer_Operation   { return calls.OpReserve(res(text)...) }
func unreserve(text string) mesos.Offer_Operation { return calls.OpUnreserve(res(text)...) }
func reserveCPU() mesos.Offer_Operation           { return reserve("cpus(web):1") }

// reserved opens with one CPU reserved, and f holding everything.
func (s *story) reserved() {
	s.offered()
	s.f.Accepts(s.o, reserveCPU())
	s.listsTotal(withReservedCPU)
	s.offer(withReservedCPU)
}

// stocked opens with t running on a stocked agent, and f holding everything else.
func (s *story) stocked() {
	s.offeredWith(stock)
	s.t = s.a.Task("t1", quarter+" disk(web)[v2]<shared>:10")
	s.f.Accepts(s.o, calls.OpLaunch(s.t))
	s.f.Updated(s.t, mesos.TASK_RUNNING)
	s.offer(rest + inStock)
}

// operate makes the operator's call for an operation.
func (s *story) operate(agent mesos.AgentID, op mesos.Offer_Operation) historytest.Call {
	var call *master.Call
	switch {
	case op.Reserve != nil:
		call = operator.ReserveResources(agent, op.Reserve.Resources...)
	case op.Unreserve != nil:
		call = operator.UnreserveResources(agent, op.Unreserve.Resources...)
	case op.Create != nil:
		call = operator.CreateVolumes(agent, op.Create.Volumes...)
	case op.Destroy != nil:
		call = operator.DestroyVolumes(agent, op.Destroy.Volumes...)
	case op.GrowVolume != nil:
		call = operator.GrowVolume(&agent, op.GrowVolume.Volume, op.GrowVolume.Addition)
	default:
		call = operator.ShrinkVolume(&agent, op.ShrinkVolume.Volume, op.ShrinkVolume.Subtract)
	}
	return s.Operator(call)
}

// A conversion is a valid operation on a stocked agent, and the change that it makes to the text of the stock.
type conversion struct {
	op            mesos.Offer_Operation
	before, after string
}

func (c conversion) stock() string { return strings.Replace(inStock, c.before, c.after, 1) }

// applied has the rows of a valid operation, as a framework makes it and as the operator does.
func applied(topic, name string, c conversion) table {
	return slices.Concat(
		twins(topic+".applied", "not-applied", name, func(s *story, broken bool) {
			s.stocked()
			s.f.Accepts(s.o, c.op)
			s.listsTotal(stock)
			s.expireIf(broken)
			s.listsTotal(all + c.stock())
			s.offer(rest + c.stock())
		}),
		twins(topic+".applied", "not-applied", name+" by the operator", func(s *story, broken bool) {
			s.stocked()
			s.operate(s.a.AgentID(), c.op)
			s.f.Rescinded(s.o)
			s.listsTotal(pick(broken, stock, all+c.stock()))
			s.expireIf(broken)
			s.offer(rest + c.stock())
		}),
		twins(topic+".operator-calls", "valid-call-refused", name, func(s *story, broken bool) {
			s.stocked()
			s.operate(s.a.AgentID(), c.op).Gets(pick(broken, 409, 202))
			s.f.Rescinded(s.o)
			s.offer(rest + pick(broken, inStock, c.stock()))
		}),
		twins(topic+".operator-calls", "accepted-unknown-agent", name+" on no agent", func(s *story, broken bool) {
			s.stocked()
			s.operate(inventedAgent, c.op).Gets(pick(broken, 202, 400))
		}),
	)
}

// ignored has the rows of an invalid operation in an ACCEPT on a stocked agent. No change to the agent is right.
func ignored(property, kind, flaw string, op mesos.Offer_Operation) table {
	return twins(property, kind, flaw, func(s *story, broken bool) {
		s.stocked()
		s.f.Accepts(s.o, op)
		s.listsTotal(pick(broken, strings.Replace(stock, "disk:50", "disk(web):50", 1), stock))
		s.expireIf(broken)
		s.offer(rest + inStock)
	})
}

// refusedToOperator has the rows of an invalid call on a stocked agent.
func refusedToOperator(property, flaw string, op mesos.Offer_Operation) table {
	return twins(property, "accepted-"+kindOf(flaw), flaw, func(s *story, broken bool) {
		s.stocked()
		s.operate(s.a.AgentID(), op).Gets(pick(broken, 202, 400))
	})
}

// negated returns resources whose first amount is negative.
func negated(text string) []mesos.Resource {
	list := res(text)
	list[0].Scalar.Value *= -1
	return list
}

func labelled(text string) []mesos.Resource {
	list := res(text)
	list[0].Reservations[0].Labels = &mesos.Labels{Labels: []mesos.Label{{Key: "for", Value: new("cache")}}}
	return list
}

var validReservations = map[string]conversion{
	"RESERVE":   {reserve("disk(web):10"), "disk:50 disk(web):50", "disk:40 disk(web):60"},
	"UNRESERVE": {unreserve("disk(web):10"), "disk:50 disk(web):50", "disk:60 disk(web):40"},
}

// invalidReservations are invalid whoever makes them.
var invalidReservations = map[string]mesos.Offer_Operation{
	"bad-resources":           calls.OpReserve(negated("cpus(web):1")...),
	"not-dynamic":             reserve("cpus:1"),
	"not-dynamic, but static": reserve("cpus(web,static):1"),
	"not-dynamic, UNRESERVE":  unreserve("cpus:1"),
	"bad-role":                reserve("cpus(-web):1"),
	"bad-role, the default":   reserve("cpus(*):1"),
	"holds-volume":            unreserve("disk(web)[v1]:20"),
	"too-large":               reserve("cpus(web):4"),
	"too-large, UNRESERVE":    unreserve("cpus(web):2"),
	"too-large, other labels": calls.OpUnreserve(labelled("cpus(web):1")...),
}

func invalidForFrameworks() map[string]mesos.Offer_Operation {
	flawed := maps.Clone(invalidReservations)
	flawed["other-role"] = reserve("cpus(db):1")
	flawed["other-principal"] = reserveCPU()
	flawed["other-principal"].Reserve.Resources[0].Reservations[0].Principal = new("other")
	return flawed
}

// undecidedReservations each have the operator reserve for db, while t runs. The master may agree or refuse.
var undecidedReservations = map[string]flawedCall{
	"an allocation may take it": func(s *story) historytest.Call { s.timed(); return s.reserveForDB(1) },
	"another call may take it":  func(s *story) historytest.Call { return s.reserveForDB(1).Raced() },
	"its agent has died":        func(s *story) historytest.Call { s.killAgent(); return s.reserveForDB(1) },
	"its task may have ended":   func(s *story) historytest.Call { s.killUnheard(); return s.reserveForDB(4) },
	"it is nothing":             func(s *story) historytest.Call { return s.reserveForDB(0) },
	"its role is too long for a file name": func(s *story) historytest.Call {
		return s.operate(s.a.AgentID(), reserve("cpus("+strings.Repeat("r", 256)+"):1"))
	},
}

func (s *story) reserveForDB(cpus float64) historytest.Call {
	op := reserve("cpus(db):1")
	op.Reserve.Resources[0].Scalar.Value = cpus
	return s.operate(s.a.AgentID(), op)
}

var reservationRows = slices.Concat(
	twins("reservations.static-kept", "undone", "UNRESERVE", func(s *story, broken bool) {
		s.offeredWith("cpus(web,static):1")
		s.f.Accepts(s.o, unreserve("cpus(web,static):1"))
		s.listsTotal(pick(broken, "cpus:1", "cpus(web,static):1"))
		s.expireIf(broken)
		s.offer("cpus(web,static):1")
	}),

	forEach(invalidForFrameworks(), func(flaw string, op mesos.Offer_Operation) table {
		return ignored("reservations.invalid-refused", "applied", flaw, op)
	}),

	forEach(validReservations, func(name string, c conversion) table { return applied("reservations", name, c) }),
	twins("reservations.applied", "not-applied", "labels", func(s *story, broken bool) {
		s.offeredWith("cpus:1")
		s.f.Accepts(s.o, calls.OpReserve(labelled("cpus(web):1")...))
		listed := s.a.Listed()
		listed.TotalResources = pick(broken, res, labelled)("cpus(web):1")
		s.GetAgents(listed)
		s.expireIf(broken)
		s.f.Offered(s.a, "cpus(web):1").Resources = labelled("cpus(web):1")
	}),
	twins("reservations.applied", "not-applied", "a refinement", func(s *story, broken bool) {
		s.offeredWith("cpus(web):1", inRoleWebA)
		s.f.Accepts(s.o, reserve(refinedCPU))
		s.listsTotal(pick(broken, "cpus(web/a):1", refinedCPU))
		s.expireIf(broken)
		s.offer(refinedCPU)
	}),

	forEach(invalidReservations, func(flaw string, op mesos.Offer_Operation) table {
		return refusedToOperator("reservations.operator-calls", flaw, op)
	}),
	refusedToOperator("reservations.operator-calls", "static", unreserve("mem(web,static):64")),
	forEach(undecidedReservations, func(name string, send flawedCall) table {
		return either("reservations.operator-calls", name, func(s *story, does bool) {
			s.running()
			s.f.Sends(calls.Suppress())
			s.Settle()
			send(s).Gets(pick(does, 202, 409))
			s.f.Rescinded(s.o)
		})
	}),

	twins("reservations.refined-hidden", "offered", "web/a", func(s *story, broken bool) {
		s.a, s.f = s.Agent(all+" "+refinedCPU), s.Subscribe("f", inRoleWebA, noRefinement)
		s.offer(pick(broken, all+" "+refinedCPU, all))
	}),

	twins("reservations.reoffered", "not-offered", "a new reservation", func(s *story, broken bool) {
		s.offered()
		s.f.Accepts(s.o, reserveCPU())
		s.listsTotal(withReservedCPU)
		s.f.Offered(s.a, "cpus:3 mem:4096")
		s.expireIf(broken)
		s.offer("cpus(web):1")
	}),
	twins("reservations.reoffered", "not-offered", "its task ends", func(s *story, broken bool) {
		s.reserved()
		s.t = s.a.Task("t1", "cpus(web):1")
		s.f.Accepts(s.o, calls.OpLaunch(s.t))
		s.f.Updated(s.t, mesos.TASK_RUNNING)
		s.offer("cpus:3 mem:4096")
		s.kill(s.t)
		s.f.Updated(s.t, mesos.TASK_KILLED)
		s.expireIf(broken)
		s.offer("cpus(web):1")
	}),
	twins("reservations.reoffered", "unrelated-role", "db, but not web/a", func(s *story, broken bool) {
		s.offered()
		g := s.Subscribe("g", pick(broken, inRoleDB, inRoleWebA))
		s.f.Accepts(s.o, reserveCPU())
		g.Offered(s.a, withReservedCPU)
	}),
)
