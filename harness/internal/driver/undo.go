package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/quota"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A remnant is something that this run has on a borrowed cluster, with the call that removes it, if there is one.
type remnant struct {
	what string
	call *master.Call
}

// undo removes what this run has made on a borrowed cluster, and nothing else. No context
// can cut it short. It goes by what the master lists, and notes and returns what stays.
func (s *Session) undo(own changes, keepWitness bool) error {
	ctx, cancel := context.WithTimeout(context.Background(), s.timing.Call)
	defer cancel()
	left := []string{"whatever the last case made"}
	var obstacle error
	for w := newWait(); ctx.Err() == nil; time.Sleep(w.pause()) {
		now, err := s.look(ctx)
		if err != nil {
			obstacle = tellingError(ctx, err, obstacle)
			continue
		}
		remnants := s.remnants(now, own, keepWitness)
		if len(remnants) == 0 {
			s.unlistQuotas(ctx, now, own)
			return nil
		}
		left = nil
		for _, r := range remnants {
			if left = append(left, r.what); r.call != nil {
				obstacle = tellingError(ctx, s.operate(ctx, s.master, r.call, nil), obstacle)
			}
		}
	}
	err := errors.Join(fmt.Errorf("the cluster could not be left as it was, and may still have %s (this run's mark is %s=%s)",
		brieflyList(left), markKey, s.owner.mark), obstacle)
	s.loan.note(&s.loan.leftovers, err)
	return err
}

// tellingError prefers the latest error, unless all that it says is that time has run out.
func tellingError(ctx context.Context, latest, earlier error) error {
	if latest == nil || ctx.Err() != nil && earlier != nil {
		return earlier
	}
	return latest
}

func (s *Session) remnants(now *snapshot, own changes, keepWitness bool) (all []remnant) {
	for _, f := range now.GetGetFrameworks().GetFrameworks() {
		id := f.FrameworkInfo.GetID().GetValue()
		if s.owner.madeFramework(f.FrameworkInfo) && (!keepWitness || s.witness == nil || id != s.witness.id) {
			all = append(all, remnant{"the framework " + id, teardownCall(id)})
		}
	}
	if others := slices.DeleteFunc(slices.Clone(now.schedule.Windows), own.scheduled); len(others) < len(now.schedule.Windows) {
		all = append(all, remnant{"a maintenance schedule", scheduleCall(others)})
	}
	for role, set := range now.quotas {
		if set && slices.Contains(own.quotas, role) {
			all = append(all, remnant{"quota for " + role, quotaCall(true, quota.QuotaConfig{Role: role})})
		}
	}
	for _, a := range now.agents() {
		id := *a.AgentInfo.GetID()
		if a.GetDeactivated() && slices.Contains(own.deactivated, id.Value) {
			all = append(all, remnant{"the deactivation of " + id.Value, reactivateCall(id)})
		}
		total, _ := resources.FromProto(a.TotalResources)
		made := total.Where(s.owner.madeResource)
		for _, call := range releaseCalls(id, made) {
			all = append(all, remnant{fmt.Sprintf("%v on %s", made, id.Value), call})
		}
	}
	if len(all) == 0 && now.operations > s.loan.before.operations && len(s.strangers(now, own)) == 0 {
		all = append(all, remnant{what: "an operation that its agent has not finished with"})
	}
	return all
}

// unlistQuotas takes cleared quotas off the master's list. They bind no one, so a master that cannot do that is left alone.
func (s *Session) unlistQuotas(ctx context.Context, now *snapshot, own changes) {
	for role := range now.quotas {
		if _, listed := s.loan.before.quotas[role]; !listed && slices.Contains(own.quotas, role) {
			_ = s.operate(ctx, s.master, &master.Call{Type: master.Call_REMOVE_QUOTA, RemoveQuota: &master.Call_RemoveQuota{Role: role}}, nil)
		}
	}
}
