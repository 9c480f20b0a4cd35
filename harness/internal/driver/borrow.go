package driver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// Borrow takes the one cluster of a borrowed target into use. It refuses one that is
// not vacant, and has then sent only reads. The caller must close the session.
func Borrow(ctx context.Context, target cluster.Target, timing Timing) (*Session, error) {
	c, err := target.Start(ctx, cases.Shape{})
	if err != nil {
		return nil, err
	}
	s := newSession(target, c, timing)
	s.loan, s.owner.mark = &loan{}, strings.ToLower(rand.Text()[:8])
	if err := s.surveyLoan(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", target.Info().Name, err)
	}
	if err := s.callWitness(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if err := s.tryWhitelist(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if err := s.tryTasks(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Session) surveyLoan(ctx context.Context) (err error) {
	if s.loan.before, err = s.look(ctx); err != nil {
		return err
	}
	if others := s.strangers(s.loan.before, changes{}); len(others) > 0 {
		return cluster.Refusef("nothing was changed, because the cluster is in use: it has %s", brieflyList(others))
	}
	s.totals = map[string]resources.Set{}
	listed := s.loan.before.agents()
	for i := range listed {
		if err := checkModelled(&listed[i]); err != nil {
			return err
		}
		a := describeAgent(&listed[i])
		a.Name, a.Hostname = cases.AgentName(i), a.Name
		s.start.Agents = append(s.start.Agents, a)
		s.totals[a.Name], _ = resources.FromProto(a.Resources)
	}
	if len(listed) == 0 {
		return errors.New("the cluster has no agents")
	}
	return nil
}

// checkModelled refuses resources that the ledger would take for plain ones, and so raise false alarms about.
func checkModelled(a *master.Response_GetAgents_Agent) error {
	for _, r := range a.TotalResources {
		if r.Revocable != nil || r.ProviderID != nil || r.GetDisk().GetSource() != nil {
			return cluster.Refusef("the agent on %q has %q that is revocable, or from a disk source or a provider; the suite cannot account for that",
				a.AgentInfo.Hostname, r.Name)
		}
	}
	return nil
}

// tryWhitelist sees whether a master with a whitelist offers every agent. No call shows the list itself.
func (s *Session) tryWhitelist(ctx context.Context) error {
	if !s.cluster.Configuration().Whitelisted {
		return nil
	}
	p := s.newPlay(ctx, "whitelist", Options{})
	p.caller = ctx
	defer p.closeStreams()
	p.perform(history.Step{Number: 1}, p.probe())
	if wait := p.Expired(); wait != nil && wait.Shortfall != nil {
		host := wait.Shortfall.Agent.Hostname
		return cluster.Refusef("the master has a --whitelist, and does not offer the agent on %q", host)
	}
	return p.undo(changes{}, true)
}

// tryTasks runs a task on each agent. One that fails here says more of the user or the ACLs than of the cluster's conformance.
func (s *Session) tryTasks(ctx context.Context) error {
	trial := cases.Case{Name: "trial", Steps: []cases.Step{{Do: cases.Subscribe, Framework: "trial"}}}
	for _, a := range s.start.Agents {
		trial.Steps = append(trial.Steps, cases.Step{Do: cases.Accept, Agent: a.Name, Ops: []cases.Op{{Do: cases.Launch, Command: "sleep"}}})
	}
	account := s.Play(ctx, trial, Options{}).Model
	if err := cmp.Or(s.Trouble(), ctx.Err()); err != nil {
		return err
	}
	if refusal := firstRefusal(account); refusal != "" {
		return cluster.Refusef("the principal %q cannot run a trial task as the user %q (see --task-user): %s", s.owner.Principal, s.owner.User, refusal)
	}
	return nil
}

func firstRefusal(account *model.Model) string {
	for _, r := range account.History {
		switch status := r.Event.GetUpdate().GetStatus(); {
		case r.Exchange != nil && r.Exchange.Refused():
			return fmt.Sprintf("HTTP %d %q", r.Exchange.Status, r.Exchange.ReplyText)
		case r.Event.GetError() != nil:
			return fmt.Sprintf("ERROR %.300q", r.Event.Error.Message)
		case status.State != nil && (*status.State == mesos.TASK_FAILED || *status.State == mesos.TASK_ERROR):
			return fmt.Sprintf("%v %.300q", status.State, status.GetMessage())
		}
	}
	return ""
}
