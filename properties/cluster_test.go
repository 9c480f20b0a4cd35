package properties_test

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	operator "github.com/mesos/mesos-go/api/v1/lib/master/calls"
)

var clusterRows = slices.Concat(
	passes("cluster.survives", "a task runs", func(s *story) { s.running() }),
	forEach(knownCrashes, func(name string, c crash) table {
		return fails("cluster.survives", c.kind, name, func(s *story) { c.tell(s, false) }).saying(c.fatal)
	}),
	fails("cluster.survives", "master status 139", "no fatal line", func(s *story) {
		s.offered()
		s.Exits("master", 139, "")
	}),
	fails("cluster.survives", "master sorter.hpp:356", "after an offer of a destroyed volume", func(s *story) {
		s.offerWhileDestroying()
		s.Exits("master", 134, "sorter.hpp:356] Check failed: totals.contains(quantitiesToRemove)")
	}).saying("after offering a destroyed volume: sorter.hpp:356] Check failed: totals.contains(quantitiesToRemove)"),
	fails("cluster.survives", "agent status 134", "its symptoms show a step earlier", func(s *story) {
		s.running()
		s.f.Told(s.t, mesos.TASK_LOST, mesos.REASON_AGENT_DISCONNECTED)
		s.Settle()
		s.Exits(s.a.Name, 134, "")
	}),
	twins("cluster.survives", "agent status 134", "a gone agent exits, or aborts", func(s *story, broken bool) {
		s.offered()
		s.Operator(operator.MarkAgentGone(s.a.AgentID()))
		s.f.Rescinded(s.o)
		s.f.GetsFailure(s.a)
		s.Exits(s.a.Name, pick(broken, 134, 0), "")
	}),
)
