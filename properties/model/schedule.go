package model

import (
	"fmt"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/allocator"
	"github.com/mesos/mesos-go/api/v1/lib/maintenance"
	"github.com/mesos/mesos-go/api/v1/lib/master"
)

// The flaws of a maintenance call.
const (
	EmptyMachine    Flaw = "empty-machine"
	RepeatedMachine Flaw = "repeated-machine"
	DropsDown       Flaw = "drops-down-machine"
	NotDraining     Flaw = "not-draining"
	NotDown         Flaw = "not-down"
)

// A machine is an entry of the maintenance schedule.
type machine struct {
	id     mesos.MachineID
	window mesos.Unavailability
	down   bool
}

func machineKey(id mesos.MachineID) string {
	return strings.ToLower(id.GetHostname()) + "@" + id.GetIP()
}

// A ScheduleUpdate is a maintenance schedule that the master took.
type ScheduleUpdate struct {
	*Exchange
	Step *Step
	// Unaffected are the offers that were held on agents whose unavailability it left as it was.
	Unaffected []*Offer
}

// Alone reports whether the update was the only call between two settles.
func (u *ScheduleUpdate) Alone() bool { return len(u.Step.calls) == 1 }

// An InverseOffer is an inverse offer that a framework holds.
type InverseOffer struct {
	ID    string
	Agent *Agent
}

// Scheduled lists the machines in the schedule that are down, or else those that are not, with their windows.
func (l *Model) Scheduled(down bool) []maintenance.Window {
	var windows []maintenance.Window
	for _, m := range l.machines {
		if m.down == down {
			windows = append(windows, maintenance.Window{MachineIDs: []mesos.MachineID{m.id}, Unavailability: m.window})
		}
	}
	slices.SortFunc(windows, func(a, b maintenance.Window) int {
		return strings.Compare(machineKey(a.MachineIDs[0]), machineKey(b.MachineIDs[0]))
	})
	return windows
}

// Mode says whether a daemon's machine is in the schedule, and whether it is down.
func (l *Model) Mode(d *Daemon) (scheduled, down bool) {
	m := l.machines[machineKey(d.Machine())]
	return m != nil, m != nil && m.down
}

// windowOf returns a daemon's unavailability. It is loose if a machine id
// gives only its hostname or only its IP, which may or may not count as a match.
func (l *Model) windowOf(d *Daemon) (window *mesos.Unavailability, loose bool) {
	loose = l.machines[strings.ToLower(d.Hostname)+"@"] != nil || l.machines["@"+d.IP] != nil
	if m := l.machines[machineKey(d.Machine())]; m != nil {
		return &m.window, loose
	}
	return nil, loose
}

func (l *Model) readSchedule(schedule maintenance.Schedule) (map[string]*machine, Flaw) {
	machines, flaw := map[string]*machine{}, Flaw("")
	for _, window := range schedule.Windows {
		for _, id := range window.MachineIDs {
			key := machineKey(id)
			if key == "@" {
				flaw = EmptyMachine
			} else if machines[key] != nil {
				flaw = RepeatedMachine
			}
			machines[key] = &machine{id, window.Unavailability, l.machines[key] != nil && l.machines[key].down}
		}
	}
	for key, m := range l.machines {
		if m.down && machines[key] == nil {
			flaw = DropsDown
		}
	}
	return machines, flaw
}

func (l *Model) updateSchedule(x *Exchange) {
	machines, flaw := l.readSchedule(x.OperatorCall.UpdateMaintenanceSchedule.Schedule)
	if !l.rule(x, MaintenanceCalls, flaw) {
		return
	}
	update := &ScheduleUpdate{Exchange: x, Step: l.step()}
	l.machines, l.Schedules, l.step().rescind = machines, append(l.Schedules, update), Rescheduled
	for _, a := range l.Agents {
		before, wasLoose := a.window, a.windowLoose
		a.window, a.windowLoose = l.windowOf(a.Daemon)
		switch {
		case a.windowLoose || wasLoose:
			a.windowAt = l.at
		case a.window.Equal(before):
			update.Unaffected = append(update.Unaffected, a.Held...)
		default:
			a.windowAt = l.at
			l.windowChanged(a)
		}
	}
	l.oweModes(MaintenanceShown)
}

func (l *Model) windowChanged(a *Agent) {
	for _, o := range a.Held {
		l.oweRescind(AffectedRescinded, o, "the agent's unavailability changed")
	}
	since := l.at
	for _, f := range l.Frameworks {
		for _, inverse := range f.Inverse {
			if inverse.Agent == a {
				l.owe(InverseRescinded, func() bool { return !slices.Contains(f.Inverse, inverse) },
					"the inverse offer that %v holds for %v was not rescinded, though its unavailability changed", f, a)
			}
		}
		runsThere := func() bool {
			return slices.ContainsFunc(a.Tasks, func(t *Task) bool { return t.Framework == f && t.Live() })
		}
		if a.window != nil && f.Connected() && runsThere() {
			promise := InverseOffered
			if a.Deactivated != 0 || a.Link != Connected {
				promise = InverseOfferedOnReturn
			}
			d := l.owe(promise, func() bool { return f.inverseAt[a] > since }, "%v runs a task on %v, but got no inverse offer for it", f, a)
			d.unless(func() bool {
				return f.offline() || !runsThere() || a.Link != Connected || a.Deactivated != 0 || a.windowAt != since || l.awaitsAgents()
			})
			d.NeedsAllocation = true
		}
	}
}

func (l *Model) inverseOffered(f *Framework, offers []mesos.InverseOffer) {
	for _, wire := range offers {
		if a := l.agent(wire.GetAgentID().GetValue()); a != nil {
			f.Inverse, f.inverseAt[a] = append(f.Inverse, &InverseOffer{wire.OfferID.Value, a}), l.at
		}
	}
}

func (f *Framework) dropInverseOffer(id string) *InverseOffer {
	for _, inverse := range f.Inverse {
		if inverse.ID == id {
			f.Inverse = remove(f.Inverse, inverse)
			return inverse
		}
	}
	return nil
}

func (l *Model) answerInverseOffers(f *Framework, ids []mesos.OfferID, accepted bool) {
	want := allocator.InverseOfferStatus_DECLINE
	if accepted {
		want = allocator.InverseOfferStatus_ACCEPT
	}
	for _, id := range ids {
		inverse := f.dropInverseOffer(id.Value)
		l.touchForeignInverse(id)
		if inverse == nil || l.step().Race {
			continue
		}
		key := machineKey(inverse.Agent.Machine())
		l.oweState(MaintenanceShown, master.Call_GET_MAINTENANCE_STATUS, func(r *master.Response) string {
			for _, m := range r.GetGetMaintenanceStatus().GetStatus().DrainingMachines {
				if machineKey(m.ID) == key && slices.ContainsFunc(m.Statuses, func(s allocator.InverseOfferStatus) bool {
					return s.FrameworkID.Value == f.ID && s.GetStatus() == want
				}) {
					return ""
				}
			}
			return fmt.Sprintf("the maintenance status does not show that %v answered %v for %v", f, want, inverse.Agent)
		})
	}
}

// touchForeignInverse notes that an answer named an inverse offer that another framework holds.
func (l *Model) touchForeignInverse(id mesos.OfferID) {
	for _, owner := range l.Frameworks {
		if !slices.ContainsFunc(owner.Inverse, func(inverse *InverseOffer) bool { return inverse.ID == id.Value }) {
			continue
		}
		l.oweState(ForeignInverseSurvives, master.Call_GET_FRAMEWORKS, func(r *master.Response) string {
			if slices.ContainsFunc(listedFramework(r.GetFrameworks, owner.ID).GetInverseOffers(), func(held mesos.InverseOffer) bool { return held.OfferID == id }) {
				return ""
			}
			return fmt.Sprintf("%v lost its inverse offer because another framework answered it", owner)
		}).unless(func() bool { return l.Start.OfferTimeout > 0 })
	}
}

// oweModes asks that the maintenance status list each machine in its mode.
func (l *Model) oweModes(p Promise) {
	l.oweState(p, master.Call_GET_MAINTENANCE_STATUS, func(r *master.Response) string {
		status := r.GetGetMaintenanceStatus().GetStatus()
		var listed, want []string
		for _, m := range status.DrainingMachines {
			listed = append(listed, machineKey(m.ID)+" draining")
		}
		for _, id := range status.DownMachines {
			listed = append(listed, machineKey(id)+" down")
		}
		for key, m := range l.machines {
			want = append(want, key+map[bool]string{false: " draining", true: " down"}[m.down])
		}
		return compareLists("the maintenance status", listed, want)
	})
}

// setMode checks that machines are in the schedule and not yet in a mode, and reports whether the master put them there.
func (l *Model) setMode(x *Exchange, ids []mesos.MachineID, down bool, wrongMode Flaw) bool {
	flaw := Flaw("")
	for _, id := range ids {
		if m := l.machines[machineKey(id)]; m == nil || m.down == down {
			flaw = wrongMode
		}
	}
	if !l.rule(x, MaintenanceCalls, flaw) {
		return false
	}
	l.oweModes(MaintenanceShown)
	return true
}

func (l *Model) startMaintenance(x *Exchange) {
	ids := x.OperatorCall.StartMaintenance.Machines
	if !l.setMode(x, ids, true, NotDraining) {
		return
	}
	for _, id := range ids {
		if m := l.machines[machineKey(id)]; m != nil {
			m.down = true
		}
		if d := l.daemon(id.GetHostname()); d != nil && d.IP == id.GetIP() {
			l.dismiss(d.Agent, DownRemovesAgent, "its machine is down")
		}
	}
}

func (l *Model) stopMaintenance(x *Exchange) {
	ids := x.OperatorCall.StopMaintenance.Machines
	if l.setMode(x, ids, false, NotDown) {
		for _, id := range ids {
			delete(l.machines, machineKey(id))
		}
	}
}
