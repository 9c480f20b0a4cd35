package cases

import (
	"fmt"
	"slices"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/maintenance"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	mastercalls "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The actions of scheduled maintenance.
const (
	Schedule         Action = "schedule"
	AcceptInverse    Action = "accept-inverse"
	DeclineInverse   Action = "decline-inverse"
	StartMaintenance Action = "start-maintenance"
	StopMaintenance  Action = "stop-maintenance"
)

// Their flaws.
const (
	HostnameOnly     Flaw = "hostname-only"
	IPOnly           Flaw = "ip-only"
	UpperCase        Flaw = "upper-case"
	NoAgent          Flaw = "no-agent"
	EmptyMachine     Flaw = "empty-machine"
	RepeatedMachine  Flaw = "repeated-machine"
	DropsDownMachine Flaw = "drops-down-machine"
	UnknownOffer     Flaw = "unknown-offer"
	ForeignOffer     Flaw = "foreign-offer"
	RegularOffer     Flaw = "regular-offer"
	NotDraining      Flaw = "not-draining"
	NotDown          Flaw = "not-down"
)

func init() {
	define(definitions{
		Schedule: {
			Meaning: "The operator schedules maintenance for these agents and no others.",
			Fields:  "agents window",
			Flaws: []Flaw{
				HostnameOnly, IPOnly, UpperCase, NoAgent, EmptyMachine, RepeatedMachine, DropsDownMachine,
			},
			Races:        true,
			EmptyIsMeant: "agents",
			Impossible: func(r *review, s Step) {
				r.require(s.Flaw == "" || s.Flaw == DropsDownMachine || len(s.Agents) > 0, ".flaw",
					"%s spoils a machine of the schedule, so the step needs agents", s.Flaw)
			},
			Moves: []move{
				{drawSchedule, in{
					"offers": 1, "http": 1, "schedules": 6,
					"failovers": 1, "elections": 1, "upgrades": 1,
				}},
				{drawInvalidMaintenance, in{"schedules": 2}},
			},
			Plan:  planSchedule,
			Stage: LiftingLimits, Survey: surveySchedule,
		},
		AcceptInverse: {
			Meaning: "A framework accepts an inverse offer.",
			Fields:  "framework pick refuse",
			Flaws:   []Flaw{UnknownOffer, ForeignOffer, RegularOffer},
			Races:   true,
			Moves:   []move{{drawAnswerInverse, in{"schedules": 3}}},
			Plan:    answeringInverse(calls.AcceptInverseOffers, "accepts"),
		},
		DeclineInverse: {
			Meaning: "A framework declines an inverse offer.",
			Fields:  "framework pick refuse",
			Flaws:   []Flaw{UnknownOffer, ForeignOffer, RegularOffer},
			Races:   true,
			Plan:    answeringInverse(calls.DeclineInverseOffers, "declines"),
		},
		StartMaintenance: {
			Meaning: "The operator brings a scheduled machine down.",
			Fields:  "pick agent",
			Flaws:   []Flaw{NotDraining},
			Needs:   history.Faults,
			Plan: func(p *Planner, s Step) Plan {
				a := p.chooseMachine(s, true, "scheduled, up and connected")
				needUnsteered(when(s.Flaw == "", a))
				return byOperator(mastercalls.StartMaintenance(a.Machine()), "starts maintenance on %v", a)
			},
		},
		StopMaintenance: {
			Meaning: "The operator brings a machine up again.",
			Fields:  "pick agent",
			Flaws:   []Flaw{NotDown},
			Needs:   history.Faults,
			Plan: func(p *Planner, s Step) Plan {
				a := p.chooseMachine(s, false, "down")
				return byOperator(mastercalls.StopMaintenance(a.Machine()), "stops maintenance on %v", a)
			},
			Stage: RaisingMachines, Audit: onEachAgent,
		},
	})
}

func scheduleCall(windows []maintenance.Window) *master.Call {
	return mastercalls.UpdateMaintenanceSchedule(maintenance.Schedule{Windows: windows})
}

func planSchedule(p *Planner, s Step) Plan {
	var machines []mesos.MachineID
	for _, d := range those(p.Daemons(), func(d *model.Daemon) bool { return slices.Contains(s.Agents, d.Name) }) {
		_, down := p.Mode(d)
		p.insteadIf(down, "%s is down, so it kept its window", d.Name)
		shared := slices.ContainsFunc(machines, func(id mesos.MachineID) bool { return id.Equal(d.Machine()) })
		if !down && !shared {
			machines = append(machines, d.Machine())
		}
	}
	windows := p.Scheduled(true)
	if s.Flaw == DropsDownMachine {
		p.insteadIf(len(windows) == 0, "no machine is down, so none was dropped")
		windows = nil
	} else {
		p.insteadIf(s.Flaw != "" && len(machines) == 0, "the schedule has no machine for the flaw %s to spoil", s.Flaw)
	}
	if len(machines) == 0 {
		return byOperator(scheduleCall(windows), "clears the maintenance schedule")
	}
	farAhead := time.Date(2100, 1, 1, s.Window, 0, 0, 0, time.UTC)
	windows = append(windows, maintenance.Window{
		MachineIDs: spoilMachines(machines, s.Flaw),
		Unavailability: mesos.Unavailability{
			Start:    mesos.TimeInfo{Nanoseconds: farAhead.UnixNano()},
			Duration: &mesos.DurationInfo{Nanoseconds: int64(time.Hour)},
		},
	})
	return byOperator(scheduleCall(windows), "schedules maintenance for %s", strings.Join(s.Agents, ", "))
}

func spoilMachines(ids []mesos.MachineID, flaw Flaw) []mesos.MachineID {
	switch first := &ids[0]; flaw {
	case HostnameOnly:
		first.IP = nil
	case IPOnly:
		first.Hostname = nil
	case UpperCase:
		first.Hostname = new(strings.ToUpper(*first.Hostname))
	case NoAgent:
		first.Hostname = new(invented)
	case EmptyMachine:
		return append(ids, mesos.MachineID{})
	case RepeatedMachine:
		return append(ids, *first)
	}
	return ids
}

// surveySchedule knows the case's windows by their times.
func surveySchedule(s *Survey) {
	var own []maintenance.Window
	for _, call := range s.sent(master.Call_UPDATE_MAINTENANCE_SCHEDULE) {
		own = append(own, call.UpdateMaintenanceSchedule.Schedule.Windows...)
	}
	if s.alone() && len(own) == 0 {
		return
	}
	listed := s.Answer(master.Call_GET_MAINTENANCE_SCHEDULE).GetGetMaintenanceSchedule().GetSchedule().Windows
	others := those(listed, func(w maintenance.Window) bool {
		same := func(o maintenance.Window) bool { return o.Unavailability.Equal(w.Unavailability) }
		return !slices.ContainsFunc(own, same)
	})
	if len(others) < len(listed) {
		s.found(true, scheduleCall(others), "a maintenance schedule")
	}
	if len(others) > 0 {
		s.found(false, nil, "a maintenance schedule")
	}
}

func answeringInverse(answer func(...mesos.OfferID) *scheduler.Call, verb string) func(*Planner, Step) Plan {
	return func(p *Planner, s Step) Plan {
		holds := func(f *model.Framework) bool { return len(f.Inverse) > 0 }
		f := chooseFramework(s, "connected and holding an inverse offer", those(p.connected(s), holds))
		inverse := choose(s, f.Inverse, "")
		id := mesos.OfferID{Value: inverse.ID}
		switch others := p.strangers(f); {
		case s.Flaw == ForeignOffer && len(others) > 0 && p.Race == nil:
			f = others[0]
		case s.Flaw == RegularOffer && len(f.Held()) > 0:
			id = f.Held()[0].Wire.ID
		case s.Flaw != "":
			p.insteadIf(s.Flaw != UnknownOffer,
				"there is no subject for the flaw %s, so an unknown offer was named", s.Flaw)
			id.Value = invented
		}
		return p.filtered(s, f, answer(id), fmt.Sprint(verb, " the inverse offer for ", inverse.Agent))
	}
}

// chooseMachine picks an agent whose machine can be brought down or up. With a flaw, it picks one that cannot.
func (p *Planner) chooseMachine(s Step, toDown bool, state string) *model.Agent {
	if s.Flaw != "" {
		state = "in the wrong mode for it"
	}
	return p.chooseBusyAgent(s, state, func(a *model.Agent) bool {
		scheduled, down := p.Mode(a.Daemon)
		if s.Flaw != "" {
			return !scheduled || down == toDown
		}
		return scheduled && down != toDown && (down || a.Link == model.Connected)
	})
}

func drawSchedule(g *generator) { g.scheduleFor(someOf(g, 40, g.agents()...)) }

func (g *generator) scheduleFor(agents []string) {
	g.add(Step{Do: Schedule, Agents: agents, Window: g.below(3)})
	g.scheduled, g.rescinded = agents, g.rescinded || len(agents) > 0
}

func drawInvalidMaintenance(g *generator) {
	one := []string{oneOf(g, g.agents()...)}
	g.add(oneOf(g,
		Step{Do: Schedule, Agents: one, Flaw: oneOf(g, HostnameOnly, IPOnly, UpperCase, NoAgent)},
		Step{Do: Schedule, Agents: one, Flaw: oneOf(g, EmptyMachine, RepeatedMachine)},
		Step{Do: StartMaintenance, Flaw: NotDraining},
		Step{Do: StopMaintenance, Flaw: NotDown},
		Step{Do: oneOf(g, Deactivate, Reactivate, Drain, MarkGone), Flaw: UnknownAgent},
		Step{Do: Reactivate, Flaw: NotDeactivated},
	))
}

func drawAnswerInverse(g *generator) {
	if len(g.scheduled) == 0 {
		g.needTask()
		g.scheduleFor(g.agents())
	}
	if g.chance(12) {
		g.add(Step{Do: oneOf(g, Accept, Decline), Offers: oneOf(g, []string{"inverse"}, []string{"held", "inverse"})})
		return
	}
	action := oneOf(g, AcceptInverse, DeclineInverse)
	g.add(Step{Do: action, Flaw: g.flaw(25, action), Refuse: maybe[float64](g, 40, hour)})
}
