package model

import (
	"maps"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/maintenance"
)

// A Schedule is the maintenance schedule, and the mode of each machine in it.
type Schedule struct {
	line     *Timeline
	agents   *AgentSet
	machines map[string]*machine // by [MachineKey]
}

type machine struct {
	id     mesos.MachineID
	window mesos.Unavailability
	down   bool
}

// MachineKey is the same for machine ids that the master takes for the same.
func MachineKey(id mesos.MachineID) string {
	return strings.ToLower(id.GetHostname()) + "@" + id.GetIP()
}

// Scheduled lists the machines in the schedule that are down, or else those that are not, each in a window of its own.
func (s *Schedule) Scheduled(down bool) (windows []maintenance.Window) {
	for _, key := range slices.Sorted(maps.Keys(s.machines)) {
		if m := s.machines[key]; m.down == down {
			windows = append(windows, maintenance.Window{MachineIDs: []mesos.MachineID{m.id}, Unavailability: m.window})
		}
	}
	return windows
}

// ModeOf says whether a machine is in the schedule, and whether it is down.
func (s *Schedule) ModeOf(id mesos.MachineID) (scheduled, down bool) {
	m := s.machines[MachineKey(id)]
	return m != nil, m != nil && m.down
}

// Mode is [Schedule.ModeOf] a daemon's machine.
func (s *Schedule) Mode(d *Daemon) (scheduled, down bool) { return s.ModeOf(d.Machine()) }

// Window returns an agent's unavailability, or nil. It is not sure if a machine id in the schedule
// gives only the agent's hostname or only its IP, which may or may not count as a match.
func (s *Schedule) Window(a *Agent) (window *mesos.Unavailability, sure bool) {
	sure = s.machines[strings.ToLower(a.Hostname)+"@"] == nil && s.machines["@"+a.IP] == nil
	if m := s.machines[MachineKey(a.Machine())]; m != nil {
		window = &m.window
	}
	return window, sure
}

func (s *Schedule) updateSchedule(schedule maintenance.Schedule) {
	before := *s
	s.machines, s.line.Round.rescinds = map[string]*machine{}, Rescheduled
	for _, window := range schedule.Windows {
		for _, id := range window.MachineIDs {
			_, down := before.ModeOf(id)
			s.machines[MachineKey(id)] = &machine{id, window.Unavailability, down}
		}
	}
	var update ScheduleUpdated
	for _, a := range s.agents.Agents {
		old, wasSure := before.Window(a)
		switch window, sure := s.Window(a); {
		case !sure || !wasSure:
			a.WindowAt = s.line.At
		case window.Equal(old):
			update.Unchanged = append(update.Unchanged, a)
		default:
			a.WindowAt, update.Changed = s.line.At, append(update.Changed, a)
		}
	}
	s.line.emit(update)
}

func (s *Schedule) startMaintenance(ids []mesos.MachineID) {
	for _, id := range ids {
		if m := s.machines[MachineKey(id)]; m != nil {
			m.down = true
		}
		if d := s.agents.daemon(id.GetHostname()); d != nil && d.IP == id.GetIP() {
			d.Agent.dismiss(MachineDown)
		}
	}
}

func (s *Schedule) stopMaintenance(ids []mesos.MachineID) {
	for _, id := range ids {
		delete(s.machines, MachineKey(id))
	}
}
