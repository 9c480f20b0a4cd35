package properties_test

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	operator "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

func (s *story) setWeight(role string, weight float64) historytest.Call {
	return s.Operator(operator.UpdateWeights(mesos.WeightInfo{Role: &role, Weight: weight}))
}

// contest opens with f in web using a quarter of a, and g in db using half. It returns g, which holds what is left.
func (s *story) contest(options ...historytest.Option) *historytest.Framework {
	s.running(options...)
	g := s.Subscribe("g", inRoleDB)
	s.f.Declines(s.o)
	offer, t := g.Offered(s.a, rest), s.a.Task("t2", half)
	s.Settle()
	g.Accepts(offer, calls.OpLaunch(t))
	g.Updated(t, mesos.TASK_RUNNING)
	s.offer(quarter)
	return g
}

// wins has f decline its quarter, which then goes to one of two frameworks.
func (s *story) wins(winner *historytest.Framework) {
	s.Settle()
	s.f.Declines(s.o)
	winner.Offered(s.a, quarter)
}

var invalidWeights = map[string]mesos.WeightInfo{
	"not-positive":           {Role: new("web"), Weight: 0},
	"not-positive, negative": {Role: new("web"), Weight: -1},
	"bad-role":               {Role: new("-web"), Weight: 2},
}

var fairnessRows = slices.Concat(
	twins("fairness.no-starvation", "not-offered", "the other has filtered it", func(s *story, broken bool) {
		s.offered()
		g := s.Subscribe("g")
		s.f.Declines(s.o).Refusing(hour)
		s.expireIf(broken)
		g.Offered(s.a, all)
	}),
	twins("fairness.no-starvation", "not-offered", "the other cannot have it", func(s *story, broken bool) {
		s.offeredWith("cpus(web,static):1")
		s.Subscribe("g", inRoleDB)
		s.f.Declines(s.o)
		s.expireIf(broken)
		s.offer("cpus(web,static):1")
	}),
	fails("fairness.no-starvation", "not-offered", "only a newcomer gets it", func(s *story) {
		s.offered()
		s.f.Declines(s.o)
		s.passOverIf(true, all)
	}),
	twins("fairness.no-starvation", "behind-incapable-framework", "refined", func(s *story, broken bool) {
		s.offeredWith(refinedCPU, inRoleWebA)
		s.Subscribe("g", inRoleWebA, noRefinement)
		s.f.Declines(s.o)
		s.expireIf(broken)
		s.offer(refinedCPU)
	}),
	fails("offers.conserved", "exactly-the-minimum", "in parts that do not add up in floating point", func(s *story) {
		s.withholdParts("cpus:0.009 cpus(web,static):0.001")
	}),
	either("fairness.no-starvation", "the same framework of a role wins again", func(s *story, does bool) {
		s.running()
		g := s.Subscribe("g")
		s.Settle()
		s.f.Declines(s.o)
		pick(does, s.f, g).Offered(s.a, rest)
	}),

	twins("fairness.drf-order", "higher-share-first", "a quarter against half", func(s *story, broken bool) {
		g := s.contest()
		s.wins(pick(broken, g, s.f))
	}),
	twins("fairness.drf-order", "higher-share-first", "a weight turns it round", func(s *story, broken bool) {
		g := s.contest()
		s.setWeight("db", 4)
		s.wins(pick(broken, s.f, g))
	}),
	twins("fairness.drf-order", "weight-of-parent-ignored", "only web/a is in use", func(s *story, broken bool) {
		g := s.contest(inRoleWebA)
		s.setWeight("web", 0.25)
		s.wins(pick(broken, s.f, g))
	}),
	either("fairness.drf-order", "the higher of two close shares wins", func(s *story, does bool) {
		g := s.contest()
		s.setWeight("db", 1.9)
		s.wins(pick(does, g, s.f))
	}),
	either("fairness.drf-order", "the higher share wins while there is a quota", func(s *story, does bool) {
		g := s.contest()
		s.setQuota(limit("other", "cpus", 1))
		s.wins(pick(does, g, s.f))
	}),
	either("fairness.drf-order", "the higher share wins while a task may have ended", func(s *story, does bool) {
		g := s.contest()
		s.f.Sends(calls.Kill("t1", inventedAgent.Value))
		s.wins(pick(does, g, s.f))
	}),
	either("fairness.drf-order", "the higher share wins a periodic allocation", func(s *story, does bool) {
		s.timed()
		g := s.contest()
		s.wins(pick(does, g, s.f))
	}),

	twins("fairness.weights-validated", "valid-call-refused", "a positive weight", func(s *story, broken bool) {
		s.setWeight("web", 2).Gets(pick(broken, 400, 200))
	}),
	forEach(invalidWeights, func(flaw string, weight mesos.WeightInfo) table {
		return twins("fairness.weights-validated", "accepted-"+kindOf(flaw), flaw, func(s *story, broken bool) {
			s.Operator(operator.UpdateWeights(weight)).Gets(pick(broken, 200, 400))
		})
	}),
)
