package driver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// longestInterval caps the allocation interval that is waited for. Beyond it, the witness must provoke the allocator.
const longestInterval = 5 * time.Second

// Borrow takes the one cluster of a borrowed target into use. It refuses one that is
// not vacant, and has then sent only reads. The caller must close the session.
func Borrow(ctx context.Context, target cluster.Target, timing Timing) (*Session, error) {
	s, err := newSession(ctx, target, cases.Shape{}, timing)
	if err != nil {
		return nil, err
	}
	b := &borrowed{session: s}
	s.owner.Mark, s.owner.LongestFailover = strings.ToLower(rand.Text()[:8]), b.longestCase()
	s.lease, s.witness, s.interval = b, newWitness(s.owner), min(s.start.AllocationInterval, longestInterval)
	if err := b.checkVacant(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", target.Info().Name, err)
	}
	if err := s.witness.subscribe(s.api.within(ctx)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	for _, try := range []func(context.Context) error{b.tryWhitelist, b.tryTasks} {
		if err := try(ctx); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// checkVacant also learns the agents.
func (b *borrowed) checkVacant(ctx context.Context) error {
	b.before = b.survey(ctx, model.New())
	switch others := b.before.Foreign; {
	case b.before.Err != nil:
		return b.before.Err
	case len(others) > 0:
		return cluster.Refusef("nothing was changed, because the cluster is in use: it has %s", brieflyList(others))
	case len(b.before.Listed()) == 0:
		return errors.New("the cluster has no agents")
	}
	for i, listed := range b.before.Listed() {
		for _, r := range listed.TotalResources {
			// The model would take these for plain resources, and so raise false alarms.
			if r.Revocable != nil || r.ProviderID != nil || r.GetDisk().GetSource() != nil {
				return cluster.Refusef("the agent on %q has %q that is revocable, "+
					"or from a disk source or a provider; the suite cannot account for that",
					listed.AgentInfo.Hostname, r.Name)
			}
		}
		a := describeAgent(&listed)
		a.Name, a.Hostname = cases.AgentName(i), a.Name
		b.session.start.Agents = append(b.session.start.Agents, a)
	}
	return nil
}

// tryWhitelist sees whether a master with a whitelist offers every agent. No call shows the list itself.
func (b *borrowed) tryWhitelist(ctx context.Context) error {
	if !b.session.api.cluster.Configuration().Whitelisted {
		return nil
	}
	if missing := b.probe(ctx).judge.MissingOffer(); missing != nil {
		return cluster.Refusef("the master has a --whitelist, and does not offer the agent on %q",
			missing.Agent.Hostname)
	}
	return b.trouble()
}

// tryTasks runs a task on each agent.
// One that fails here says more of the user or the ACLs than of the cluster's conformance.
func (b *borrowed) tryTasks(ctx context.Context) error {
	trial := b.play(ctx, cases.Trial(len(b.session.start.Agents)), Options{})
	if err := cmp.Or(b.trouble(), ctx.Err()); err != nil {
		return err
	}
	if refusal := firstRefusal(trial.Model); refusal != "" {
		return cluster.Refusef("the principal %q cannot run a trial task as the user %q (see --task-user): %s",
			b.session.owner.Principal, b.session.owner.User, refusal)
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
