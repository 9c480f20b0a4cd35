package properties_test

import (
	"fmt"
	"maps"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	operator "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

// A selfDescription is what SUBSCRIBE and UPDATE_FRAMEWORK both carry.
type selfDescription struct {
	*mesos.FrameworkInfo
	suppressed  *[]string
	constraints *history.Constraints
}

var singleRole = historytest.Without(mesos.FrameworkInfo_Capability_MULTI_ROLE)

// invalidInfos are refused in both calls.
var invalidInfos = map[string]func(selfDescription){
	"bad-role":                 func(d selfDescription) { d.Roles = []string{"web", "-web"} },
	"bad-role, an empty part":  func(d selfDescription) { d.Roles = []string{"web", "a//b"} },
	"bad-role, a space":        func(d selfDescription) { d.Roles = []string{"web", "a b"} },
	"duplicate-role":           func(d selfDescription) { d.Roles = []string{"web", "web"} },
	"roles-without-multi-role": func(d selfDescription) { singleRole(d.FrameworkInfo) },
	"stray-suppressed-role":    func(d selfDescription) { *d.suppressed = []string{"db"} },
	"huge-failover-timeout":    func(d selfDescription) { d.FailoverTimeout = new(1e18) },
	"ids-differ":               func(d selfDescription) { d.ID = &mesos.FrameworkID{Value: "other"} },
	"bad-constraints": func(d selfDescription) {
		*d.constraints = history.Constraints{"web": {{{Attribute: "rack", Test: "text_matches", Value: "("}}}}
	},
}

func otherPrincipal(d selfDescription) { d.Principal = new("other") }

func invalidUpdates() map[string]func(selfDescription) {
	flawed := maps.Clone(invalidInfos)
	flawed["other-principal"] = otherPrincipal
	flawed["other-user"] = func(d selfDescription) { d.User = "other" }
	flawed["other-checkpoint"] = func(d selfDescription) { noCheckpoint(d.FrameworkInfo) }
	return flawed
}

// secondInstance has a copy of f send a SUBSCRIBE with a change.
func (s *story) secondInstance(change func(selfDescription)) (*historytest.Framework, historytest.Call) {
	second := *s.f
	call := second.Subscribes()
	change(selfDescription{call.Call.Subscribe.FrameworkInfo, &call.Call.Subscribe.SuppressedRoles, &call.Constraints})
	return &second, call
}

func (s *story) updateFramework(change func(selfDescription)) historytest.Call {
	call := s.f.Sends(calls.UpdateFramework(s.f.Info)).Gets(200)
	body := call.Call.UpdateFramework
	change(selfDescription{&body.FrameworkInfo, &body.SuppressedRoles, &call.Constraints})
	return call
}

func (s *story) teardown() {
	s.f.Sends(&scheduler.Call{Type: scheduler.Call_TEARDOWN})
	s.f.StreamEnds()
	s.Settle()
}

// refusedSubscribe has the rows of one invalid SUBSCRIBE, which follows an opening.
func refusedSubscribe(property, flaw string, opening func(*story), change func(selfDescription)) table {
	send := func(s *story) (*historytest.Framework, historytest.Call) {
		opening(s)
		return s.secondInstance(change)
	}
	return slices.Concat(
		fails(property, "accepted-"+kindOf(flaw), flaw+" gets SUBSCRIBED", func(s *story) {
			second, _ := send(s)
			second.Subscribed()
		}),
		twins(property, "unanswered", flaw+" is owed ERROR", func(s *story, broken bool) {
			second, _ := send(s)
			s.expireIf(broken)
			second.GetsError("invalid")
			second.StreamEnds()
		}),
		twins(property, "wrong-status", flaw+" is owed 4xx", func(s *story, broken bool) {
			_, call := send(s)
			call.Gets(pick(broken, 500, 400))
		}),
	)
}

func subscribedOnly(s *story) {
	s.f = s.Subscribe("f")
	s.Settle()
}

func tornDown(s *story) {
	subscribedOnly(s)
	s.teardown()
}

// subscribesAgainOrNot ends the story of a removed framework that the master may have forgotten.
func (s *story) subscribesAgainOrNot(does bool) {
	s.f.Subscribes()
	if does {
		s.f.Subscribed()
		return
	}
	s.f.GetsError("Framework has been removed")
	s.f.StreamEnds()
}

func shortFailover(info *mesos.FrameworkInfo) { info.FailoverTimeout = new(1.0) }

var frameworkRows = slices.Concat(
	forEach(invalidInfos, func(flaw string, change func(selfDescription)) table {
		return refusedSubscribe("frameworks.invalid-refused", flaw, subscribedOnly, change)
	}),
	refusedSubscribe("frameworks.principal-fixed", "other-principal", subscribedOnly, otherPrincipal),
	fails("frameworks.principal-fixed", "accepted-other-principal", "the first instance is evicted", func(s *story) {
		subscribedOnly(s)
		s.secondInstance(otherPrincipal)
		s.f.GetsError("Framework failed over")
		s.f.StreamEnds()
	}).saying("ended the framework's subscription"),

	refusedSubscribe("frameworks.removal-final", "removed-id", tornDown, func(selfDescription) {}),
	either("frameworks.removal-final", "a new master lets it subscribe", func(s *story, does bool) {
		tornDown(s)
		s.restartMaster()
		s.Settle()
		s.subscribesAgainOrNot(does)
	}),
	either("frameworks.removal-final", "the master forgets it among many", func(s *story, does bool) {
		tornDown(s)
		for i := range 16 {
			g := s.Subscribe(fmt.Sprint("g", i))
			g.Sends(&scheduler.Call{Type: scheduler.Call_TEARDOWN})
			g.StreamEnds()
		}
		s.Settle()
		s.subscribesAgainOrNot(does)
	}),

	twins("frameworks.id-stable", "changed", "a reconnect", func(s *story, broken bool) {
		subscribedOnly(s)
		s.disconnect()
		s.f.Subscribes()
		s.f.Subscribed().FrameworkID = pick(broken, &mesos.FrameworkID{Value: "other"}, s.f.Info.ID)
	}),
	forEach(map[string]string{"the id of another": "F1", "an empty id": ""}, func(name, id string) table {
		return twins("frameworks.id-stable", "not-new", name, func(s *story, broken bool) {
			subscribedOnly(s)
			g := s.Framework("g")
			g.Subscribes()
			g.Subscribed().FrameworkID.Value = pick(broken, id, "F2")
		})
	}),

	twins("frameworks.takeover-evicts", "not-evicted", "the old stream stays open", func(s *story, broken bool) {
		subscribedOnly(s)
		first := *s.f
		s.resubscribe()
		first.GetsError("Framework failed over")
		s.expireIf(broken)
		first.StreamEnds()
	}),
	fails("frameworks.takeover-evicts", "not-evicted", "the old stream gets no ERROR", func(s *story) {
		subscribedOnly(s)
		first := *s.f
		s.resubscribe()
		first.StreamEnds()
		s.Expire()
	}),
	passes("frameworks.takeover-evicts", "the old stream ends before SUBSCRIBED comes", func(s *story) {
		subscribedOnly(s)
		first := *s.f
		s.f.Subscribes()
		first.GetsError("Framework failed over")
		first.StreamEnds()
		s.f.Subscribed()
	}),
	either("frameworks.takeover-evicts", "a stalled instance hears of it", func(s *story, does bool) {
		subscribedOnly(s)
		first := *s.f
		first.Fault(history.Stall)
		s.resubscribe()
		if does {
			first.GetsError("Framework failed over")
			first.StreamEnds()
		}
	}),

	fails("frameworks.tasks-survive-disconnect", "not-listed-as-disconnected", "it stays connected", func(s *story) {
		s.running()
		s.f.Disconnects()
		s.GetFrameworks(s.f.Listed())
		s.Expire()
	}).saying("still listed as connected"),
	fails("frameworks.tasks-survive-disconnect", "not-listed-as-disconnected", "it is removed", func(s *story) {
		s.running()
		s.f.Disconnects()
		s.GetFrameworks()
		s.Expire()
	}).saying("removed long before"),
	twins("frameworks.tasks-survive-disconnect", "task-ended", "it hears of the end", func(s *story, broken bool) {
		s.running()
		s.reconnect()
		if broken {
			s.f.Updated(s.t, mesos.TASK_KILLED)
		}
		s.offer(rest)
	}),
	twins("frameworks.tasks-survive-disconnect", "task-ended", "another gets its CPU", func(s *story, broken bool) {
		s.running()
		s.disconnect()
		s.Subscribe("g").Offered(s.a, pick(broken, all, rest))
	}),

	twins("frameworks.failover-timeout", "not-removed", "one second", func(s *story, broken bool) {
		s.offered(shortFailover)
		s.disconnect()
		s.expireIf(broken)
		s.GetFrameworks()
	}),

	twins("frameworks.teardown-frees", "stream-open", "by the operator", func(s *story, broken bool) {
		s.offered()
		s.Operator(operator.Teardown(*s.f.Info.ID))
		s.expireIf(broken)
		s.f.StreamEnds()
	}),
	twins("frameworks.teardown-frees", "not-offered", "a task and its executor", func(s *story, broken bool) {
		s.executing()
		s.teardown()
		g := s.Subscribe("g")
		g.Offered(s.a, half)
		s.expireIf(broken)
		g.Offered(s.a, half)
	}),

	twins("frameworks.update-validated", "valid-call-refused", "a new role", func(s *story, broken bool) {
		subscribedOnly(s)
		s.updateFramework(func(d selfDescription) { twoRoles(d.FrameworkInfo) }).Gets(pick(broken, 400, 200))
	}),
	forEach(invalidUpdates(), func(flaw string, change func(selfDescription)) table {
		return twins("frameworks.update-validated", "accepted-"+kindOf(flaw), flaw, func(s *story, broken bool) {
			subscribedOnly(s)
			s.updateFramework(change).Gets(pick(broken, 200, 400))
		})
	}),

	twins("frameworks.dropped-role-rescinded", "not-rescinded", "web is dropped", func(s *story, broken bool) {
		s.offered(twoRoles)
		s.updateFramework(func(d selfDescription) { inRoleDB(d.FrameworkInfo) })
		s.expireIf(broken)
		s.f.Rescinded(s.o)
		s.f.OfferedIn("db", s.a, all)
	}),

	twins("frameworks.resource-format", "wrong-format", "new, for an old framework", func(s *story, broken bool) {
		s.offeredWith("cpus(web,static):1", noRefinement)
		if broken {
			s.o.Resources = res("cpus(web,static):1")
		}
	}),
	twins("frameworks.resource-format", "wrong-format", "old, for a new framework", func(s *story, broken bool) {
		s.offeredWith("cpus(web):1")
		if r := &s.o.Resources[0]; broken {
			r.Role, r.Reservation, r.Reservations = new("web"), &mesos.Resource_ReservationInfo{}, nil
		}
	}),
	twins("frameworks.resource-format", "no-allocation-info", "MULTI_ROLE", func(s *story, broken bool) {
		s.offered()
		if broken {
			s.o.AllocationInfo = nil
		}
	}),
	either("frameworks.resource-format", "an offer names the role without MULTI_ROLE", func(s *story, does bool) {
		s.offered(singleRole, func(info *mesos.FrameworkInfo) { info.Role, info.Roles = new("web"), nil })
		if !does {
			s.o.AllocationInfo = nil
		}
	}),
)
