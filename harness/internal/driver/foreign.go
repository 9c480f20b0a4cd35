package driver

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mesos/mesos-go/api/v1/lib/maintenance"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A snapshot is all of a master's state that a case can change or be misled by.
type snapshot struct {
	*master.Response_GetState
	schedule   maintenance.Schedule
	quotas     map[string]bool // by listed role: whether it has a limit or a guarantee
	operations int
}

func (s *Session) look(ctx context.Context) (*snapshot, error) {
	var answers [4]*master.Response
	for i, call := range []master.Call_Type{master.Call_GET_STATE, master.Call_GET_MAINTENANCE_SCHEDULE, master.Call_GET_QUOTA, master.Call_GET_OPERATIONS} {
		var err error
		if answers[i], err = s.read(ctx, call); err != nil {
			return nil, err
		}
	}
	now := &snapshot{
		Response_GetState: answers[0].GetGetState(), schedule: answers[1].GetGetMaintenanceSchedule().GetSchedule(),
		quotas: map[string]bool{}, operations: len(answers[3].GetGetOperations().GetOperations()),
	}
	status := answers[2].GetGetQuota().GetStatus()
	for _, config := range status.Configs {
		now.quotas[config.Role] = len(config.Limits)+len(config.Guarantees) > 0
	}
	for _, info := range status.Infos { // all that an older master lists
		now.quotas[info.GetRole()] = now.quotas[info.GetRole()] || len(info.Guarantee) > 0
	}
	return now, nil
}

// agents are in the order of their ids.
func (now *snapshot) agents() []master.Response_GetAgents_Agent {
	return slices.SortedFunc(slices.Values(now.GetGetAgents().GetAgents()), func(a, b master.Response_GetAgents_Agent) int {
		return cmp.Compare(a.AgentInfo.GetID().GetValue(), b.AgentInfo.GetID().GetValue())
	})
}

// frameworks includes the removed ones that the master remembers.
func (now *snapshot) frameworks() []master.Response_GetFrameworks_Framework {
	return slices.Concat(now.GetGetFrameworks().GetFrameworks(), now.GetGetFrameworks().GetCompletedFrameworks())
}

// changes are what a case has asked for that cannot carry a mark. A call counts even if no reply came.
type changes struct {
	quotas      []string // roles
	deactivated []string // agent ids
	windows     []maintenance.Window
}

func changesIn(h history.History) (c changes) {
	for _, r := range h {
		if r.OperatorCall == nil || r.Exchange.Refused() {
			continue
		}
		for _, config := range r.OperatorCall.GetUpdateQuota().GetQuotaConfigs() {
			c.quotas = append(c.quotas, config.Role)
		}
		if call := r.OperatorCall.DeactivateAgent; call != nil {
			c.deactivated = append(c.deactivated, call.AgentID.Value)
		}
		c.windows = append(c.windows, r.OperatorCall.GetUpdateMaintenanceSchedule().GetSchedule().Windows...)
	}
	return c
}

func (c changes) scheduled(w maintenance.Window) bool {
	return slices.ContainsFunc(c.windows, func(own maintenance.Window) bool { return own.Unavailability.Equal(&w.Unavailability) })
}

// strangers names all that is on a borrowed cluster and that this run did not put there.
func (s *Session) strangers(now *snapshot, own changes) []string {
	others := slices.Concat(s.strangeFrameworks(now), s.strangeAgents(now, own))
	for role, set := range now.quotas {
		if set && !slices.Contains(own.quotas, role) {
			others = append(others, fmt.Sprintf("quota for the role %q", role))
		}
	}
	if slices.ContainsFunc(now.schedule.Windows, func(w maintenance.Window) bool { return !own.scheduled(w) }) {
		others = append(others, "a maintenance schedule")
	}
	return others
}

// strangeFrameworks also names those that have come and gone since the cluster was borrowed, for they took offers meanwhile.
func (s *Session) strangeFrameworks(now *snapshot) (others []string) {
	harmless := map[string]bool{}
	for _, f := range s.loan.before.GetGetFrameworks().GetCompletedFrameworks() {
		harmless[f.FrameworkInfo.GetID().GetValue()] = true
	}
	for _, f := range now.frameworks() {
		if id := f.FrameworkInfo.GetID().GetValue(); s.owner.madeFramework(f.FrameworkInfo) {
			harmless[id] = true
		} else if !harmless[id] {
			others = append(others, fmt.Sprintf("the framework %.80q (%.80q)", f.FrameworkInfo.Name, id))
		}
	}
	tasks := now.GetGetTasks()
	for _, t := range slices.Concat(tasks.GetPendingTasks(), tasks.GetTasks(), tasks.GetUnreachableTasks(), tasks.GetOrphanTasks()) {
		if !harmless[t.FrameworkID.Value] {
			others = append(others, fmt.Sprintf("the task %.80q", t.TaskID.Value))
		}
	}
	return others
}

func (s *Session) strangeAgents(now *snapshot, own changes) (others []string) {
	agents := now.agents()
	if !slices.EqualFunc(agents, s.loan.before.agents(), func(a, b master.Response_GetAgents_Agent) bool {
		return a.AgentInfo.ID.Equal(b.AgentInfo.ID) && a.ReregisteredTime.Equal(b.ReregisteredTime)
	}) {
		others = append(others, "an agent that has joined, left or restarted")
	}
	if len(now.GetGetAgents().GetRecoveredAgents()) > 0 {
		others = append(others, "agents that have not returned since the master started")
	}
	for _, a := range agents {
		switch ours := slices.Contains(own.deactivated, a.AgentInfo.GetID().GetValue()); {
		case a.GetDeactivated() && !ours:
			others = append(others, fmt.Sprintf("a deactivated agent on %.80q", a.AgentInfo.Hostname))
		case !a.Active && !ours:
			others = append(others, fmt.Sprintf("a disconnected agent on %.80q", a.AgentInfo.Hostname))
		}
		total, _ := resources.FromProto(a.TotalResources)
		if made := total.Where(func(k resources.Kind) bool { return (k.IsVolume() || dynamic(k)) && !s.owner.madeResource(k) }); len(made) > 0 {
			others = append(others, fmt.Sprintf("the volumes or dynamic reservations %.200q on %.80q", made.String(), a.AgentInfo.Hostname))
		}
	}
	return others
}

func dynamic(k resources.Kind) bool { return reserved(k) && !k.Reservations.Top().Static }
