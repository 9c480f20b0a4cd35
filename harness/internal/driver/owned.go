package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	agentcalls "github.com/mesos/mesos-go/api/v1/lib/agent/calls"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	mastercalls "github.com/mesos/mesos-go/api/v1/lib/master/calls"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// An owned cluster is the harness's own. Anything may be done to it, since it can be replaced.
type owned struct {
	session *Session
	totals  map[string]resources.Set // what each agent has when pristine
}

func (*owned) forbids(*cases.Planner, cases.Step) bool { return false }
func (*owned) guard(*play)                             {}
func (*owned) trouble() error                          { return nil }
func (*owned) giveBack() error                         { return nil }

// Start starts a cluster of a shape. The caller must close the session.
func Start(ctx context.Context, target cluster.Target, shape cases.Shape, timing Timing) (*Session, error) {
	s, err := newSession(ctx, target, shape, timing)
	if err != nil {
		return nil, err
	}
	s.start.Stepped, s.start.Masters = shape.Stepped(), shape.Masters
	if shape.Stepped() {
		s.witness = newWitness(s.owner)
	} else {
		s.interval = s.start.AllocationInterval
	}
	if err := s.own(ctx, shape); err != nil {
		return nil, errors.Join(fmt.Errorf("the new cluster does not answer as a master should: %w", err), s.Close())
	}
	return s, nil
}

// own learns what a new cluster is like when pristine.
func (s *Session) own(ctx context.Context, shape cases.Shape) error {
	o, a := &owned{s, map[string]resources.Set{}}, s.api.within(ctx)
	s.lease = o
	listed, err := a.findLeader()
	if err != nil {
		return err
	}
	if s.start.Agents, err = activeAgents(listed.GetAgents, len(shape.Agents)); err != nil {
		return err
	}
	for _, described := range s.start.Agents {
		o.totals[described.Name], _ = resources.FromProto(described.Resources)
	}
	return cmp.Or(s.learnLeader(a), s.witness.subscribe(a))
}

func (s *Session) learnLeader(a api) error {
	answer, err := a.Read(master.Call_GET_MASTER)
	s.start.Leader = answer.GetGetMaster().GetMasterInfo()
	return err
}

// activeAgents describes the agents of a shape that has so many. They must all be active.
func activeAgents(list *master.Response_GetAgents, count int) ([]history.Agent, error) {
	agents := make([]history.Agent, count)
	for i := range agents {
		for _, listed := range list.GetAgents() {
			if listed.AgentInfo.Hostname == cases.AgentName(i) && listed.Active {
				agents[i] = describeAgent(&listed)
			}
		}
		if agents[i].ID == "" {
			return nil, fmt.Errorf("%s is not listed as active", cases.AgentName(i))
		}
	}
	return agents, nil
}

func (o *owned) play(ctx context.Context, c cases.Case, options Options) Result {
	began, p := time.Now(), o.session.newPlay(ctx, c.Name, options)
	rec := p.rec
	defer rec.closeStreams()
	p.run(c)
	resetErr := errSpoiled
	if !rec.broken() && !rec.crashed() {
		resetErr = o.reset(p)
	}
	if resetErr != nil && !rec.crashed() {
		// A crash may be behind it. A dying daemon drops its connections some time before it has ended.
		var patience time.Duration
		if rec.broken() || !errors.Is(resetErr, errSpoiled) {
			patience = rec.api.timing.Offer
		}
		_ = p.daemons.untilCrash(patience, func() error { return resetErr })
	}
	if p.judge.Hangup != nil && rec.problem == "" && !rec.crashed() {
		rec.ReadState(master.Call_GET_HEALTH)
	}
	if ctx.Err() != nil {
		rec.problem = interrupted
	}
	if err := cmp.Or(rec.api.cluster.Starved(), wire.ShortSince(began)); err != nil {
		return p.end(history.End{Problem: err.Error(), Void: true}, false)
	}
	return p.end(history.End{Problem: rec.problem}, resetErr == nil)
}

const interrupted = "the run was interrupted"

// errSpoiled marks a cluster that is alive but cannot be made pristine.
var errSpoiled = errors.New("the cluster cannot be reset")

// reset undoes a case through the API, and verifies that the cluster is pristine. Its calls are not recorded.
func (o *owned) reset(p *play) error {
	if beyondReset(p) {
		return errSpoiled
	}
	// Each part runs only if the one before it passed.
	parts := []func(*play) error{dismissFrameworks, awaitEmptyAgents, o.undo, o.relearnLeader, o.checkAllocator}
	for _, part := range parts {
		if err := part(p); err != nil {
			return err
		}
	}
	p.daemons.noteExits()
	if !p.rec.working() {
		return errSpoiled
	}
	return nil
}

func beyondReset(p *play) bool {
	disturbed := func(a *model.Agent) bool { return a.Steered() || a.Outage != "" }
	// An operation that was never acknowledged, or that shares its id, stays on its agent for good.
	stays := func(op *model.Operation) bool {
		return op.Status == nil || op.Unacknowledged() || op.Flaw == model.Unsure
	}
	return slices.ContainsFunc(p.judge.Agents, disturbed) || slices.ContainsFunc(p.judge.Operations, stays) ||
		p.daemons.upgraded
}

func dismissFrameworks(p *play) error {
	for _, f := range those(p.judge.Frameworks, (*model.Framework).Registered) {
		if err := p.rec.api.operate(mastercalls.Teardown(mesos.FrameworkID{Value: f.ID}), nil); err != nil {
			return err
		}
	}
	return nil
}

// awaitEmptyAgents waits until no agent runs anything.
// Mesos's own executors linger for a second, so their containers are killed.
func awaitEmptyAgents(p *play) error {
	agents := p.daemons.current()
	for _, a := range agents {
		lingers := func(t *model.Task) bool {
			return t.Flaw == "" && t.Agent == a && (t.Executor == nil || !t.Executor.Played())
		}
		if !slices.ContainsFunc(p.judge.Tasks, lingers) {
			continue
		}
		listed, err := p.rec.api.AskAgent(a.Name, agentcalls.GetContainers())
		if err != nil {
			return err
		}
		for _, c := range listed.GetGetContainers().GetContainers() {
			const sigkill = 9
			_ = p.rec.api.signalContainer(a.Name, c.ContainerID, sigkill) // it may have ended meanwhile
		}
	}
	return p.daemons.untilCrash(p.rec.api.timing.Offer, func() (err error) {
		agents = slices.DeleteFunc(agents, func(a *model.Agent) bool {
			problem := p.daemons.checkHasNo(a, func(*model.Framework) bool { return true })
			err = cmp.Or(err, problem)
			return problem == nil
		})
		return err
	})
}

// undo removes what a survey finds, until that is nothing.
func (o *owned) undo(p *play) error {
	const rounds = 6 // volumes, then each level of refinement
	for range rounds {
		found := o.session.survey(p.rec.api.ctx, p.judge.Model, nil)
		switch {
		case found.Err != nil:
			return found.Err
		case len(found.Leftovers) == 0:
			return cmp.Or(sweep(p.rec.api, found.Last), o.checkPristine(found.State()))
		case slices.ContainsFunc(found.Leftovers, func(left cases.Leftover) bool { return left.Call == nil }):
			return errSpoiled
		}
		if err := sweep(p.rec.api, found.Leftovers); err != nil {
			return err
		}
	}
	return errSpoiled
}

func (o *owned) relearnLeader(p *play) error {
	if p.judge.FirstFault == 0 {
		return nil
	}
	return o.session.learnLeader(p.rec.api)
}

// checkPristine also learns the ids of the agents that have started anew.
func (o *owned) checkPristine(state *master.Response_GetState) error {
	agents, err := activeAgents(state.GetGetAgents(), len(o.totals))
	if err != nil {
		return err
	}
	o.session.start.Agents = agents
	for _, a := range agents {
		if total, _ := resources.FromProto(a.Resources); !total.Equal(o.totals[a.Name]) {
			return errSpoiled
		}
	}
	running := len(state.GetGetTasks().GetTasks()) + len(state.GetGetExecutors().GetExecutors())
	if running > 0 || len(state.GetAgents.Agents) != len(agents) {
		return errSpoiled
	}
	return nil
}

// checkAllocator has a newcomer be offered everything, and no more.
func (o *owned) checkAllocator(p *play) error {
	check := o.session.probe(p.rec.api.ctx, Options{Enough: func(history.History) bool { return true }})
	defer check.rec.closeStreams()
	switch {
	case check.rec.broken():
		return errors.New(cmp.Or(check.rec.problem, check.judge.Problem))
	case !check.going() || len(check.judge.Frameworks) == 0 || check.judge.Overdraft() != nil:
		return errSpoiled
	}
	return dismissFrameworks(check)
}
