package properties_test

import (
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	operator "github.com/mesos/mesos-go/api/v1/lib/master/calls"
)

// fatalLines has a message like that of each known crash, by its kind: the daemon and a source line.
var fatalLines = map[string]string{
	"master hierarchical.cpp:464":       "Check failed: 'get_(role)' Must be SOME",
	"master hierarchical.cpp:1410":      "Check failed: removedAllocationQuantities == removedResources",
	"master master.cpp:6006":            "Check failed: 'operation' Must be non NULL",
	"master master.cpp:11000":           "Check failed: 'framework' Must be non NULL",
	"master master.cpp:12584":           "Check failed: Duplicate task t1 of framework F1",
	"master master.cpp:12956":           "CHECK_SOME(providerId): Cannot determine resource provider",
	"master metrics.cpp:865":            "Check failed: call_types.contains(callType)",
	"master metrics.cpp:300":            "Check failed: !suppressed.contains(role)",
	"master resource_quantities.cpp:10": "Check failed: scalar >= Value::Scalar() (-9.22e+15 vs. 0)",
	"master sorter.hpp:400":             "Check failed: resources.at(slaveId).contains(toRemove)",
	"agent slave.cpp:3194":              "Check failed: executor == nullptr",
	"agent slave.cpp:4647":              "EXIT with status 1: Failed to create the persistent volume v1",
	"agent slave.cpp:8000":              "Failed to perform recovery: Failed to rename target resources",
}

var clusterRows = slices.Concat(
	passes("cluster.survives", "a task runs", func(s *story) { s.running() }),
	forEach(fatalLines, func(kind, message string) table {
		return fails("cluster.survives", kind, kind, func(s *story) {
			s.offered()
			daemon, line, _ := strings.Cut(kind, " ")
			s.Exits(pick(daemon == "agent", s.a.Name, daemon), 134, "F0102 11:10:41.070353 17474 "+line+"] "+message)
		}).saying(message)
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
