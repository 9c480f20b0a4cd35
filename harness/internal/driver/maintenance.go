package driver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/maintenance"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// agents lists the current registrations that a step can mean and that are fit for it.
func (p *play) agents(s cases.Step, fit func(*model.Agent) bool) []*model.Agent {
	var agents []*model.Agent
	for _, d := range p.Daemons() {
		if (s.Agent == "" || s.Agent == d.Name) && fit(d.Agent) {
			agents = append(agents, d.Agent)
		}
	}
	return agents
}

// chooseAgent picks a fit agent, and one with a running task if there is such.
func (p *play) chooseAgent(s cases.Step, fit func(*model.Agent) bool) (*model.Agent, bool) {
	agents := p.agents(s, fit)
	if busy := those(agents, func(a *model.Agent) bool { return slices.ContainsFunc(a.Tasks, (*model.Task).Live) }); len(busy) > 0 {
		agents = busy
	}
	return choose(s, agents)
}

func noAgent(s cases.Step, fit string) deed {
	if s.Agent == "" {
		return skip("%s: no agent is %s", s.Do, fit)
	}
	return skip("%s: %s is not %s", s.Do, s.Agent, fit)
}

func scheduleCall(windows []maintenance.Window) *master.Call {
	return &master.Call{
		Type:                      master.Call_UPDATE_MAINTENANCE_SCHEDULE,
		UpdateMaintenanceSchedule: &master.Call_UpdateMaintenanceSchedule{Schedule: maintenance.Schedule{Windows: windows}},
	}
}

func (p *play) schedule(s cases.Step) deed {
	farAhead := time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(s.Window) * time.Hour)
	window := maintenance.Window{Unavailability: mesos.Unavailability{
		Start: mesos.TimeInfo{Nanoseconds: farAhead.UnixNano()}, Duration: &mesos.DurationInfo{Nanoseconds: int64(time.Hour)},
	}}
	for _, d := range p.Daemons() {
		_, down := p.Mode(d)
		p.insteadIf(down && slices.Contains(s.Agents, d.Name), "%s is down, so it kept its window", d.Name)
		if slices.Contains(s.Agents, d.Name) && !down &&
			!slices.ContainsFunc(window.MachineIDs, func(id mesos.MachineID) bool { return id.Equal(d.Machine()) }) { // agents may share a machine
			window.MachineIDs = append(window.MachineIDs, d.Machine())
		}
	}
	windows := p.Scheduled(true)
	if s.Flaw == string(model.DropsDown) {
		p.insteadIf(len(windows) == 0, "no machine is down, so none was dropped")
		windows = nil
	} else {
		p.insteadIf(s.Flaw != "" && len(window.MachineIDs) == 0, "the schedule has no machine for the flaw %s to spoil", s.Flaw)
	}
	text := "the operator clears the maintenance schedule"
	if len(window.MachineIDs) > 0 {
		window.MachineIDs = spoilMachines(window.MachineIDs, s.Flaw)
		windows, text = append(windows, window), "the operator schedules maintenance for "+strings.Join(s.Agents, ", ")
	}
	return p.sending(flawed(text, s.Flaw), p.operatorCall(scheduleCall(windows)))
}

func spoilMachines(ids []mesos.MachineID, flaw string) []mesos.MachineID {
	switch first := &ids[0]; flaw {
	case "hostname-only":
		first.IP = nil
	case "ip-only":
		first.Hostname = nil
	case "upper-case":
		first.Hostname = new(strings.ToUpper(*first.Hostname))
	case "no-agent":
		first.Hostname = new(invented)
	case string(model.EmptyMachine):
		return append(ids, mesos.MachineID{})
	case string(model.RepeatedMachine):
		return append(ids, *first)
	}
	return ids
}

func (p *play) answerInverse(s cases.Step) deed {
	holds := func(f *model.Framework) bool { return len(f.Inverse) > 0 }
	f, ok := choose(s, those(p.connected(s), holds))
	if !ok {
		return noFramework(s, "connected and holding an inverse offer")
	}
	inverse, _ := choose(s, f.Inverse)
	id := mesos.OfferID{Value: inverse.ID}
	switch others := those(p.connected(cases.Step{}), func(other *model.Framework) bool { return other != f }); {
	case s.Flaw == "foreign-offer" && len(others) > 0 && p.race == nil:
		f = others[0]
	case s.Flaw == "regular-offer" && len(f.Held()) > 0:
		id = f.Held()[0].Wire.ID
	case s.Flaw != "":
		p.insteadIf(s.Flaw != "unknown-offer", "there is no subject for the flaw %s, so an unknown offer was named", s.Flaw)
		id.Value = invented
	}
	filter, filterText := filters(s)
	call, verb := &scheduler.Call{
		Type:                scheduler.Call_ACCEPT_INVERSE_OFFERS,
		AcceptInverseOffers: &scheduler.Call_AcceptInverseOffers{InverseOfferIDs: []mesos.OfferID{id}, Filters: filter},
	}, "accepts"
	if s.Do == cases.DeclineInverse {
		call, verb = &scheduler.Call{
			Type:                 scheduler.Call_DECLINE_INVERSE_OFFERS,
			DeclineInverseOffers: &scheduler.Call_DeclineInverseOffers{InverseOfferIDs: []mesos.OfferID{id}, Filters: filter},
		}, "declines"
	}
	return p.sending(flawed(fmt.Sprintf("%v %s the inverse offer for %v%s", f, verb, inverse.Agent, filterText), s.Flaw), p.schedulerCall(f, call))
}

func (p *play) setMode(s cases.Step) deed {
	start := s.Do == cases.StartMaintenance
	a, ok := p.chooseAgent(s, func(a *model.Agent) bool {
		scheduled, down := p.Mode(a.Daemon)
		if s.Flaw != "" {
			return !scheduled || down == start
		}
		return scheduled && down != start && (!start || a.Link == model.Connected)
	})
	switch {
	case ok && start && s.Flaw == "" && a.Steered():
		return whileSteered(s, a)
	case ok:
	case s.Flaw != "":
		return noAgent(s, "in the wrong mode for it")
	case start:
		return noAgent(s, "scheduled, up and connected")
	default:
		return noAgent(s, "down")
	}
	machines := []mesos.MachineID{a.Machine()}
	call, verb := &master.Call{Type: master.Call_STOP_MAINTENANCE, StopMaintenance: &master.Call_StopMaintenance{Machines: machines}}, "stops"
	if start {
		call, verb = &master.Call{Type: master.Call_START_MAINTENANCE, StartMaintenance: &master.Call_StartMaintenance{Machines: machines}}, "starts"
	}
	return p.sending(flawed("the operator "+verb+" maintenance on "+a.Name, s.Flaw), p.operatorCall(call))
}

func reactivateCall(id mesos.AgentID) *master.Call {
	return &master.Call{Type: master.Call_REACTIVATE_AGENT, ReactivateAgent: &master.Call_ReactivateAgent{AgentID: id}}
}

// agentsFit says what an agent must be, by action and flaw.
var agentsFit = map[string]string{
	"deactivate/": "registered and active", "drain/": "connected and active",
	"reactivate/": "connected and deactivated", "reactivate/not-deactivated": "connected and active",
}

func (p *play) callAboutAgent(s cases.Step) deed {
	a, ok := p.chooseAgent(s, func(a *model.Agent) bool {
		switch {
		case a.Link == model.Removed:
			return false
		case s.Do == cases.MarkGone || s.Flaw == "unknown-agent":
			return true
		case s.Do == cases.Reactivate:
			return a.Link == model.Connected && (a.Deactivated != 0) == (s.Flaw == "")
		}
		return a.Deactivated == 0 && (s.Do == cases.Deactivate || a.Link == model.Connected)
	})
	if !ok {
		return noAgent(s, cmp.Or(agentsFit[string(s.Do)+"/"+s.Flaw], "registered"))
	}
	if a.Steered() && s.Flaw == "" && (s.Do == cases.Drain || s.Do == cases.MarkGone) {
		return whileSteered(s, a)
	}
	id := *p.agentID(a, s.Flaw)
	call, verb := reactivateCall(id), "reactivates"
	switch s.Do {
	case cases.Deactivate:
		call, verb = &master.Call{Type: master.Call_DEACTIVATE_AGENT, DeactivateAgent: &master.Call_DeactivateAgent{AgentID: id}}, "deactivates"
	case cases.Drain:
		call, verb = &master.Call{Type: master.Call_DRAIN_AGENT, DrainAgent: &master.Call_DrainAgent{AgentID: id}}, "drains"
	case cases.MarkGone:
		call, verb = &master.Call{Type: master.Call_MARK_AGENT_GONE, MarkAgentGone: &master.Call_MarkAgentGone{AgentID: id}}, "marks gone"
	}
	name := map[string]string{"unknown-agent": "an unknown agent"}[s.Flaw]
	d := p.sending("the operator "+verb+" "+cmp.Or(name, flawed(a.Name, s.Flaw)), p.operatorCall(call))
	if send := d.do; s.Do == cases.Drain { // the ledger does not know of operations that the agent has yet to confirm, which hold a drain up
		d.do = func() { p.awaitAgents(); send() }
	}
	return d
}
