package driver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/agent"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/quota"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// errSpoiled marks a cluster that is alive but cannot be made pristine.
var errSpoiled = errors.New("the cluster cannot be reset")

func looksLikeCrash(resetErr error) bool { return resetErr != nil && !errors.Is(resetErr, errSpoiled) }

// reset undoes the case through the API, and verifies that the cluster is pristine. Its calls are not recorded.
func (p *play) reset() error {
	if p.steeredAgent() != nil {
		return errSpoiled
	}
	if p.upgraded("") || slices.ContainsFunc(p.Agents, func(a *model.Agent) bool { return a.Agent == a && a.Outage != "" }) ||
		slices.ContainsFunc(p.Operations, func(op *model.Operation) bool {
			return op.Status == nil || op.Unacknowledged() || op.Flaw == model.Unsure
		}) {
		return errSpoiled // an operation that was never acknowledged, or that shares its id, stays on its agent for good
	}
	for _, call := range p.undoingCalls() {
		if err := p.operate(p.ctx, p.master, call, nil); err != nil {
			return fmt.Errorf("%v: %w", call.Type, err)
		}
	}
	// Each check runs only if the one before it passed.
	for _, check := range []func() error{p.awaitEmptyAgents, p.checkNoAgentDrains, p.awaitPristineMaster, p.checkAllocator} {
		if err := check(); err != nil {
			return err
		}
	}
	p.noteExits()
	if !p.working() {
		return errSpoiled
	}
	return nil
}

func (p *play) undoingCalls() []*master.Call {
	var calls []*master.Call
	for _, f := range those(p.Frameworks, (*model.Framework).Registered) {
		calls = append(calls, teardownCall(f.ID))
	}
	if len(p.Scheduled(false)) > 0 {
		calls = append(calls, scheduleCall(nil))
	}
	for _, role := range p.QuotaRoles() {
		calls = append(calls, quotaCall(false, quota.QuotaConfig{Role: role}))
	}
	for _, role := range p.WeightedRoles() {
		calls = append(calls, weightCall(role, 1))
	}
	return calls
}

// awaitEmptyAgents waits until no agent runs anything. Mesos's own executors linger for a second, so their containers are killed.
func (p *play) awaitEmptyAgents() error {
	agents := p.agents(cases.Step{}, func(*model.Agent) bool { return true })
	for _, a := range agents {
		if !slices.ContainsFunc(p.Tasks, func(t *model.Task) bool {
			return t.Flaw == "" && t.Agent == a && (t.Executor == nil || !t.Executor.Played())
		}) {
			continue
		}
		var listed agent.Response
		if err := p.operate(p.ctx, p.agent(a.Name), &agent.Call{Type: agent.Call_GET_CONTAINERS}, &listed); err != nil {
			return err
		}
		for _, c := range listed.GetGetContainers().GetContainers() {
			const sigkill = 9
			_ = p.operate(p.ctx, p.agent(a.Name), killContainerCall(c.ContainerID, sigkill), nil) // it may have ended meanwhile
		}
	}
	return p.until(p.timing.Offer, func() (err error) {
		agents = slices.DeleteFunc(agents, func(a *model.Agent) bool {
			problem := p.checkAgentHasNo(a, func(*model.Framework) bool { return true })
			err = cmp.Or(err, problem)
			return problem == nil
		})
		if p.noteExits(); len(p.Crashes) > 0 {
			return nil
		}
		return err
	})
}

// awaitPristineMaster undoes the reservations, volumes and deactivations that the master lists, until it lists none.
func (p *play) awaitPristineMaster() error {
	const rounds = 6 // volumes, then each level of refinement
	for range rounds {
		response, err := p.read(p.ctx, master.Call_GET_STATE)
		if err != nil {
			return err
		}
		state := response.GetGetState()
		var calls []*master.Call
		for _, f := range state.GetGetFrameworks().GetFrameworks() {
			if id := f.FrameworkInfo.GetID().GetValue(); p.witness == nil || id != p.witness.id {
				calls = append(calls, teardownCall(id))
			}
		}
		for _, listed := range state.GetGetAgents().GetAgents() {
			calls = append(calls, undoAgent(&listed)...)
		}
		if len(calls) == 0 {
			return p.checkPristine(state)
		}
		for _, call := range calls {
			if err := p.operate(p.ctx, p.master, call, nil); err != nil {
				return fmt.Errorf("%v: %w", call.Type, err)
			}
		}
	}
	return errSpoiled
}

// undoAgent lists the next calls that take an agent towards its first state.
func undoAgent(listed *master.Response_GetAgents_Agent) []*master.Call {
	id := *listed.AgentInfo.GetID()
	if listed.GetDeactivated() {
		return []*master.Call{reactivateCall(id)}
	}
	total, _ := resources.FromProto(listed.TotalResources)
	return releaseCalls(id, total)
}

// releaseCalls lists the next call that takes the volumes, and then the dynamic reservations, out of some resources.
func releaseCalls(id mesos.AgentID, total resources.Set) []*master.Call {
	if volumes := total.Where(resources.Kind.IsVolume); len(volumes) > 0 {
		return []*master.Call{operatorCallFor(id.Value, &mesos.Offer_Operation{Destroy: &mesos.Offer_Operation_Destroy{Volumes: volumes.Proto(resources.Refined, "")}})}
	}
	if made := total.Where(dynamic); len(made) > 0 {
		return []*master.Call{operatorCallFor(id.Value, &mesos.Offer_Operation{Unreserve: &mesos.Offer_Operation_Unreserve{Resources: made.Proto(resources.Refined, "")}})}
	}
	return nil
}

func (p *play) checkPristine(state *master.Response_GetState) error {
	if err := p.learnAgents(state.GetGetAgents()); err != nil {
		return err
	}
	for _, a := range p.start.Agents {
		if total, _ := resources.FromProto(a.Resources); !total.Equal(p.totals[a.Name]) {
			return errSpoiled
		}
	}
	if len(state.GetGetTasks().GetTasks())+len(state.GetGetExecutors().GetExecutors()) > 0 || len(state.GetGetAgents().GetAgents()) != len(p.start.Agents) {
		return errSpoiled
	}
	return nil
}

// checkAllocator has a newcomer be offered everything and no more, since the master's state does not show what the allocator has lost.
func (p *play) checkAllocator() error {
	check := p.newPlay(p.ctx, "reset", Options{Enough: func(history.History) bool { return true }})
	defer check.closeStreams()
	check.perform(history.Step{Number: 1}, check.probe())
	if !check.going() || len(check.Frameworks) == 0 || check.Overdraft() != nil {
		return cmp.Or(errors.Join(problemOf(check.problem), problemOf(check.Problem)), errSpoiled)
	}
	return p.operate(p.ctx, p.master, teardownCall(check.Frameworks[0].ID), nil)
}

func problemOf(text string) error {
	if text == "" {
		return nil
	}
	return errors.New(text)
}
