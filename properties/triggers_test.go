package properties_test

import (
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	operator "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A crash is how a daemon ends, and what leads up to it. If miss is set, that lacks only the trigger.
type crash struct {
	kind, fatal string
	leadUp      defectStory
}

func (c crash) tell(s *story, miss bool) {
	c.leadUp(s, miss)
	daemon, line, _ := strings.Cut(c.kind, " ")
	s.Exits(pick(daemon == "agent", s.a.Name, daemon), 134, "F0102 11:10:41.070353 17474 "+line+"] "+c.fatal)
}

func crashDefects() map[string]defectStory {
	stories := map[string]defectStory{}
	for name, c := range knownCrashes {
		stories[name] = c.tell
	}
	return stories
}

const unknownCall = "Check failed: call_types.contains(callType)"

func sendUnknownType(s *story, miss bool) {
	s.offered()
	s.f.Sends(&scheduler.Call{Type: pick(miss, scheduler.Call_REVIVE, scheduler.Call_UNKNOWN)}).Gets(0)
}

var knownCrashes = map[string]crash{
	"MC-1": {"master metrics.cpp:865", unknownCall, sendUnknownType},
	"MC-1, long after the call": {"master metrics.cpp:865", unknownCall, func(s *story, miss bool) {
		s.offered()
		s.f.Sends(&scheduler.Call{Type: scheduler.Call_UNKNOWN}).Gets(501)
		for range pick(miss, 3, 0) {
			s.Settle()
		}
	}},
	"MC-2": {"master master.cpp:12584", "Check failed: Duplicate task g1 of framework F1", func(s *story, miss bool) {
		s.offered()
		op, _ := s.group(quarter)
		op.LaunchGroup.TaskGroup.Tasks[1].TaskID.Value = pick(miss, "g2", "g1")
		s.f.Accepts(s.o, op)
	}},
	"MC-3": {"agent slave.cpp:3194", "Check failed: executor == nullptr", func(s *story, miss bool) {
		s.executing()
		s.f.Accepts(s.o, calls.OpLaunch(s.a.Task(pick(miss, "t2", "e1"), quarter)))
	}},
	"MC-3, on another agent": {"agent slave.cpp:3194", "Check failed: executor == nullptr", func(s *story, miss bool) {
		s.running()
		s.killed()
		s.f.Accepts(s.o, calls.OpLaunch(s.t))
		s.a = pick(miss, s.Agent("gpus:1"), s.a)
	}},
	"MC-15": {"master master.cpp:6006", "Check failed: 'operation' Must be non NULL", func(s *story, miss bool) {
		s.operating()
		s.operationGets(mesos.OPERATION_FINISHED, "u1")
		s.f.Sends(calls.AcknowledgeOperationStatus(pick(miss, s.a.ID, "S9"), "", []byte("u1"), "op1")).Gets(0)
	}},
	"MC-16": {"master master.cpp:12956", "CHECK_SOME(providerId): Cannot determine resource provider",
		func(s *story, miss bool) {
			s.offered()
			op := reserveCPU()
			op.Reserve.Resources[0].Scalar.Value = pick(miss, 1.0, 0)
			s.f.Accepts(s.o, op)
		}},
	"MC-17": {"master hierarchical.cpp:1410", "Check failed: removedAllocationQuantities == removedResources",
		func(s *story, miss bool) {
			s.offeredWith(all + " disk(web):50")
			s.f.Accepts(s.o, create("disk(web)[v1]<shared>:10 disk(web)["+pick(miss, "v2", "v1")+"]<shared>:10"))
		}},
	"MC-18": {"agent slave.cpp:4647", "Failed to create the persistent volume v1", func(s *story, miss bool) {
		disk := "disk(" + strings.Repeat("r", pick(miss, 255, 256)) + ")"
		s.a = s.Agent(disk + ":10")
		s.Operator(operator.CreateVolumes(s.a.AgentID(), res(disk+"[v1]:10")...))
	}},
	"MC-19": {"master hierarchical.cpp:464", "Check failed: 'get_(role)' Must be SOME", func(s *story, miss bool) {
		s.running(partitionAware)
		s.partition()
		if !miss {
			s.teardown()
		}
		s.Fault(s.a.Name, history.Rejoin)
	}},
	"MC-20": {"agent slave.cpp:8000", "Failed to perform recovery: Failed to rename target resources",
		func(s *story, miss bool) {
			pick(miss, func() { s.offered() }, s.reserved)()
			s.killAgent()
			s.Fault(s.a.Name, history.Restart)
		}},
	"MC-23": {"master sorter.hpp:356", "Check failed: totals.contains(quantitiesToRemove)", func(s *story, miss bool) {
		s.offerWhileDestroying()
		s.Start.Stepped = miss
	}},
	"MESOS-9609": {"master master.cpp:11000", "Check failed: 'framework' Must be non NULL", func(s *story, miss bool) {
		s.running()
		s.killAgent()
		if !miss {
			s.teardown()
		}
		s.Operator(operator.MarkAgentGone(s.a.AgentID())).Gets(0)
	}},
	"MESOS-9619": {"master sorter.hpp:400", "Check failed: resources.at(slaveId).contains(toRemove)",
		func(s *story, miss bool) {
			s.offeredWith(all + " ports:[80-81]")
			op, _ := s.group(quarter + pick(miss, "", " ports:[80-80]"))
			s.f.Accepts(s.o, op)
		}},
	"MESOS-9870, a role is added": {"master metrics.cpp:252", "Check failed: iter != suppressed.end()",
		func(s *story, miss bool) {
			s.offered()
			s.f.Info.Roles = []string{"web", "db"}
			s.f.Subscribes(pick(miss, "web", "db"))
		}},
	"MESOS-9870, a role is dropped": {"master metrics.cpp:252", "Check failed: iter != suppressed.end()",
		func(s *story, miss bool) {
			s.offered(twoRoles)
			s.f.Sends(calls.SuppressWith([]string{pick(miss, "web", "db")}))
			s.f.Info.Roles = []string{"web"}
			s.f.Subscribes()
		}},
	"MESOS-10008": {"master resource_quantities.cpp:330", "Check failed: scalar >= Value::Scalar() (-9.22e+15 vs. 0)",
		func(s *story, miss bool) {
			s.offered()
			s.setQuota(limit("web", "mem", pick(miss, 1, 1e16))).Gets(0)
		}},
}
