package properties_test

import (
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/allocator"
	"github.com/mesos/mesos-go/api/v1/lib/maintenance"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	operator "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

var (
	window        = mesos.Unavailability{Start: mesos.TimeInfo{Nanoseconds: 4e18}}
	elsewhere     = mesos.MachineID{Hostname: new("elsewhere"), IP: new("192.0.2.99")} // it has no agent
	inventedAgent = mesos.AgentID{Value: "invented"}
)

// schedule replaces the maintenance schedule.
func (s *story) schedule(machines ...mesos.MachineID) historytest.Call {
	windows := []maintenance.Window{{MachineIDs: machines, Unavailability: window}}
	return s.Operator(operator.UpdateMaintenanceSchedule(maintenance.Schedule{
		Windows: pick(len(machines) > 0, windows, nil),
	}))
}

func (s *story) listsStatus(status maintenance.ClusterStatus) {
	answer := &master.Response_GetMaintenanceStatus{Status: status}
	s.Reads(master.Response{Type: master.Response_GET_MAINTENANCE_STATUS, GetMaintenanceStatus: answer})
}

func (s *story) listsDraining(machines ...mesos.MachineID) {
	var status maintenance.ClusterStatus
	for _, id := range machines {
		status.DrainingMachines = append(status.DrainingMachines, maintenance.ClusterStatus_DrainingMachine{ID: id})
	}
	s.listsStatus(status)
}

// scheduleAgent puts a in the schedule, and replaces f's offer.
func (s *story) scheduleAgent(resources string) {
	s.schedule(s.a.Machine())
	s.f.Rescinded(s.o)
	s.offerWithWindow(resources)
}

func (s *story) offerWithWindow(resources string) {
	s.o = s.f.Offered(s.a, resources)
	s.o.Unavailability = &window
}

func (s *story) inverseOffer() mesos.InverseOffer {
	inverse := mesos.InverseOffer{
		OfferID: mesos.OfferID{Value: "I1"}, FrameworkID: *s.f.Info.ID,
		AgentID: new(s.a.AgentID()), Unavailability: window,
	}
	offers := &scheduler.Event_InverseOffers{InverseOffers: []mesos.InverseOffer{inverse}}
	s.f.Receives(scheduler.Event{Type: scheduler.Event_INVERSE_OFFERS, InverseOffers: offers})
	return inverse
}

// inverseOffered opens with t running on a scheduled agent, and f holding the rest and an inverse offer.
func (s *story) inverseOffered() mesos.InverseOffer {
	s.running()
	s.scheduleAgent(rest)
	inverse := s.inverseOffer()
	s.Settle()
	return inverse
}

// listsAnswer reads that f has given an answer to its inverse offer.
func (s *story) listsAnswer(answer allocator.InverseOfferStatus_Status) {
	statuses := []allocator.InverseOfferStatus{{Status: &answer, FrameworkID: *s.f.Info.ID}}
	s.listsStatus(maintenance.ClusterStatus{
		DrainingMachines: []maintenance.ClusterStatus_DrainingMachine{{ID: s.a.Machine(), Statuses: statuses}},
	})
}

func (s *story) takeDownElsewhere() {
	s.schedule(elsewhere)
	s.Operator(operator.StartMaintenance(elsewhere))
	s.Settle()
}

func (s *story) deactivate() historytest.Call {
	return s.Operator(operator.DeactivateAgent(s.a.AgentID()))
}
func (s *story) reactivate() historytest.Call {
	return s.Operator(operator.ReactivateAgent(s.a.AgentID()))
}
func (s *story) drain() historytest.Call { return s.Operator(operator.DrainAgent(s.a.AgentID())) }

func (s *story) listsDrainState(state mesos.DrainState) {
	listed := s.a.Listed()
	listed.Deactivated, listed.DrainInfo = new(true), &mesos.DrainInfo{State: state}
	s.GetAgents(listed)
}

// operatorSends is a call that needs nothing of the story.
func operatorSends(call *master.Call) flawedCall {
	return func(s *story) historytest.Call { return s.Operator(call) }
}

var invalidMaintenance = map[string]flawedCall{
	"empty-machine":                   func(s *story) historytest.Call { return s.schedule(mesos.MachineID{}) },
	"repeated-machine":                func(s *story) historytest.Call { return s.schedule(elsewhere, elsewhere) },
	"drops-down-machine":              func(s *story) historytest.Call { s.takeDownElsewhere(); return s.schedule() },
	"not-draining":                    operatorSends(operator.StartMaintenance(elsewhere)),
	"not-down":                        operatorSends(operator.StopMaintenance(elsewhere)),
	"not-deactivated":                 (*story).reactivate,
	"unknown-agent, DEACTIVATE_AGENT": operatorSends(operator.DeactivateAgent(inventedAgent)),
	"unknown-agent, REACTIVATE_AGENT": operatorSends(operator.ReactivateAgent(inventedAgent)),
	"unknown-agent, DRAIN_AGENT":      operatorSends(operator.DrainAgent(inventedAgent)),
	"unknown-agent, MARK_AGENT_GONE":  operatorSends(operator.MarkAgentGone(inventedAgent)),
	"not-draining, but down": func(s *story) historytest.Call {
		s.takeDownElsewhere()
		return s.Operator(operator.StartMaintenance(elsewhere))
	},
	"not-down, but draining": func(s *story) historytest.Call {
		s.schedule(elsewhere)
		return s.Operator(operator.StopMaintenance(elsewhere))
	},
}

var validMaintenance = map[string]flawedCall{
	"a schedule":       func(s *story) historytest.Call { return s.schedule(elsewhere) },
	"DEACTIVATE_AGENT": (*story).deactivate,
	"DRAIN_AGENT":      (*story).drain,
	"REACTIVATE_AGENT": func(s *story) historytest.Call { s.deactivate(); return s.reactivate() },
	"reactivating one that has died": func(s *story) historytest.Call {
		s.deactivate()
		s.killAgent()
		return s.reactivate()
	},
	"STOP_MAINTENANCE": func(s *story) historytest.Call {
		s.takeDownElsewhere()
		return s.Operator(operator.StopMaintenance(elsewhere))
	},
}

// undecidedMaintenance are calls that the master may take or refuse.
var undecidedMaintenance = map[string]flawedCall{
	"deactivating a removed agent":  func(s *story) historytest.Call { s.shutDownAgent(); return s.deactivate() },
	"reactivating a draining agent": func(s *story) historytest.Call { s.drain(); return s.reactivate() },
	"draining a scheduled agent":    func(s *story) historytest.Call { s.scheduleAgent(all); return s.drain() },
}

var maintenanceRows = slices.Concat(
	twins("maintenance.rescind-scoped", "unaffected-agent", "one of two agents", func(s *story, broken bool) {
		b, other := s.twoAgents()
		s.scheduleAgent(all)
		if broken {
			s.f.Rescinded(other)
			s.f.Offered(b, all)
		}
	}),
	twins("maintenance.rescind-scoped", "unaffected-agent", "the same window again", func(s *story, broken bool) {
		s.offered()
		s.scheduleAgent(all)
		s.Settle()
		s.schedule(s.a.Machine())
		if broken {
			s.f.Rescinded(s.o)
			s.offerWithWindow(all)
		}
	}),
	forEach(map[string]func(*story){
		"another call in the step": func(s *story) { s.setWeight("web", 2) },
		"the offer timeout":        func(s *story) { s.Start.OfferTimeout = time.Second },
	}, func(name string, otherCause func(*story)) table {
		return either("maintenance.rescind-scoped", name+" rescinds", func(s *story, does bool) {
			s.offered()
			s.schedule(elsewhere)
			otherCause(s)
			if does {
				s.f.Rescinded(s.o)
			}
			s.offerIf(does, all)
		})
	}),

	twins("maintenance.affected-rescinded", "not-rescinded", "a new window", func(s *story, broken bool) {
		s.offered()
		s.schedule(s.a.Machine())
		s.expireIf(broken)
		s.f.Rescinded(s.o)
		s.offerWithWindow(all)
	}),
	twins("maintenance.affected-rescinded", "not-offered", "after the RESCIND", func(s *story, broken bool) {
		s.offered()
		s.schedule(s.a.Machine())
		s.f.Rescinded(s.o)
		s.expireIf(broken)
		s.offerWithWindow(all)
	}),
	twins("maintenance.affected-rescinded", "wrong-window", "it is missing", func(s *story, broken bool) {
		s.offered()
		s.scheduleAgent(all)
		s.o.Unavailability = pick(broken, nil, &window)
	}),
	twins("maintenance.affected-rescinded", "wrong-window", "it was cancelled", func(s *story, broken bool) {
		s.offered()
		s.scheduleAgent(all)
		s.Settle()
		s.schedule()
		s.f.Rescinded(s.o)
		s.f.Offered(s.a, all).Unavailability = pick(broken, &window, nil)
	}),
	either("maintenance.affected-rescinded", "a hostname alone names the agent", func(s *story, does bool) {
		s.offered()
		s.schedule(mesos.MachineID{Hostname: &s.a.Name})
		if does {
			s.f.Rescinded(s.o)
			s.offerWithWindow(all)
		}
	}),
	either("maintenance.affected-rescinded", "a raced offer has the new window", func(s *story, does bool) {
		s.offered()
		s.f.Declines(s.o).Raced()
		s.schedule(s.a.Machine()).Raced()
		if !does {
			s.f.Rescinded(s.f.Offered(s.a, all))
		}
		s.offerWithWindow(all)
	}),

	twins("maintenance.inverse-rescinded", "not-rescinded", "the schedule is emptied", func(s *story, broken bool) {
		rescind := &scheduler.Event_RescindInverseOffer{InverseOfferID: s.inverseOffered().OfferID}
		s.schedule()
		s.f.Rescinded(s.o)
		s.f.Offered(s.a, rest)
		s.expireIf(broken)
		s.f.Receives(scheduler.Event{Type: scheduler.Event_RESCIND_INVERSE_OFFER, RescindInverseOffer: rescind})
	}),

	twins("maintenance.inverse-offered", "missing", "a running task", func(s *story, broken bool) {
		s.running()
		s.scheduleAgent(rest)
		s.expireIf(broken)
		s.inverseOffer()
	}),
	twins("maintenance.inverse-offered", "missing-after-return", "it was deactivated", func(s *story, broken bool) {
		s.running()
		s.deactivate()
		s.f.Rescinded(s.o)
		s.schedule(s.a.Machine())
		s.Settle()
		s.reactivate()
		s.offerWithWindow(rest)
		s.expireIf(broken)
		s.inverseOffer()
	}),
	either("maintenance.inverse-offered", "one that only holds an offer gets one", func(s *story, does bool) {
		s.offered()
		s.scheduleAgent(all)
		if does {
			s.inverseOffer()
		}
	}),

	forEach(invalidMaintenance, func(flaw string, send flawedCall) table {
		return answers("maintenance.calls-validated", "accepted-"+kindOf(flaw), flaw, send, 200, 400)
	}),
	forEach(validMaintenance, func(name string, send flawedCall) table {
		return answers("maintenance.calls-validated", "valid-call-refused", name, send, 400, 200)
	}),
	forEach(undecidedMaintenance, func(name string, send flawedCall) table {
		return either("maintenance.calls-validated", name, func(s *story, does bool) {
			s.offered()
			send(s).Gets(pick(does, 200, 400))
		})
	}),

	twins("maintenance.status-reflects", "wrong-status", "a draining machine", func(s *story, broken bool) {
		s.schedule(elsewhere)
		s.listsDraining()
		s.expireIf(broken)
		s.listsDraining(elsewhere)
	}),
	twins("maintenance.status-reflects", "wrong-status", "a machine that is down", func(s *story, broken bool) {
		s.schedule(elsewhere)
		s.listsDraining(elsewhere)
		s.Operator(operator.StartMaintenance(elsewhere))
		s.listsDraining(elsewhere)
		s.expireIf(broken)
		s.listsStatus(maintenance.ClusterStatus{DownMachines: []mesos.MachineID{elsewhere}})
	}),
	twins("maintenance.status-reflects", "wrong-status", "an answer", func(s *story, broken bool) {
		inverse := s.inverseOffered()
		s.f.Sends(calls.AcceptInverseOffers(inverse.OfferID))
		s.listsAnswer(pick(broken, allocator.InverseOfferStatus_DECLINE, allocator.InverseOfferStatus_ACCEPT))
		s.expireIf(broken)
	}),
	either("maintenance.status-reflects", "a raced answer counts", func(s *story, does bool) {
		inverse := s.inverseOffered()
		s.f.Sends(calls.DeclineInverseOffers(inverse.OfferID)).Raced()
		s.listsAnswer(pick(does, allocator.InverseOfferStatus_DECLINE, allocator.InverseOfferStatus_UNKNOWN))
	}),

	removal("maintenance.down-removes-agent", func(s *story) {
		s.scheduleAgent(rest)
		s.inverseOffer()
		s.Settle()
		s.Operator(operator.StartMaintenance(s.a.Machine()))
	}),
	removal("maintenance.gone-reported", func(s *story) { s.Operator(operator.MarkAgentGone(s.a.AgentID())) }),

	forEach(map[string]flawedCall{"deactivated": (*story).deactivate, "drained": (*story).drain},
		func(name string, send flawedCall) table {
			return twins("maintenance.deactivated-not-offered", "offered", name, func(s *story, broken bool) {
				s.offered()
				send(s)
				s.f.Rescinded(s.o)
				s.offerIf(broken, all)
			})
		}),
	either("maintenance.deactivated-not-offered", "an offer that is held is rescinded", func(s *story, does bool) {
		s.offered()
		s.deactivate()
		if does {
			s.f.Rescinded(s.o)
		}
	}),

	twins("maintenance.reactivated-offered", "not-offered", "all of it", func(s *story, broken bool) {
		s.offered()
		s.deactivate()
		s.f.Rescinded(s.o)
		s.Settle()
		s.reactivate()
		s.expireIf(broken)
		s.offer(all)
	}),

	twins("maintenance.drain-completes-first", "reactivated", "an end is unacknowledged", func(s *story, broken bool) {
		s.running()
		s.drain()
		s.f.Rescinded(s.o)
		s.f.Gets(s.Status(s.t, mesos.TASK_KILLED))
		s.reactivate().Gets(pick(broken, 200, 400))
	}),
	twins("maintenance.drain-kills-tasks", "not-drained", "the task goes on", func(s *story, broken bool) {
		s.running()
		s.drain()
		s.expireIf(broken)
		s.f.Updated(s.t, mesos.TASK_KILLED)
		s.listsDrainState(mesos.DrainState_DRAINED)
	}).saying("got no terminal update"),
	twins("maintenance.drain-kills-tasks", "not-drained", "it stays DRAINING", func(s *story, broken bool) {
		s.running()
		s.drain()
		end := s.f.Gets(s.Status(s.t, mesos.TASK_KILLED))
		s.listsDrainState(mesos.DrainState_DRAINING)
		s.Settle()
		s.f.Acknowledges(*end)
		s.listsDrainState(pick(broken, mesos.DrainState_DRAINING, mesos.DrainState_DRAINED))
		s.expireIf(broken)
	}).saying("not listed as DRAINED"),
	either("maintenance.drain-kills-tasks", "an unacknowledged operation holds it up", func(s *story, does bool) {
		s.operated()
		s.drain()
		s.listsDrainState(pick(does, mesos.DrainState_DRAINING, mesos.DrainState_DRAINED))
	}),
)
