package driver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/ledger"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// longestInterval caps the allocation interval that is waited for. Beyond it, the witness must provoke the allocator.
const longestInterval = 5 * time.Second

// A loan is the use of a cluster that someone else runs.
type loan struct {
	before    *snapshot // as it was found
	forbidden []string  // labels of steps

	mutex     sync.Mutex
	trouble   error // why no more may be played
	leftovers error // what could not be undone
}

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
	return s.readTimers(ctx)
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

func (s *Session) readTimers(ctx context.Context) (err error) {
	response, err := s.read(ctx, master.Call_GET_FLAGS)
	if err != nil {
		return err
	}
	flags := cluster.FlagsOf(response)
	s.start.MinAllocatable = minAllocatable(flags)
	if s.start.AllocationInterval, err = parseDuration(cmp.Or(flags["allocation_interval"], "1secs")); err != nil {
		return fmt.Errorf("the master's --allocation_interval: %w", err)
	}
	if s.start.OfferTimeout, err = parseDuration(cmp.Or(flags["offer_timeout"], "0ns")); err != nil {
		return fmt.Errorf("the master's --offer_timeout: %w", err)
	}
	return nil
}

func minAllocatable(flags map[string]string) string {
	if value, ok := flags["min_allocatable_resources"]; ok {
		return value
	}
	return "cpus:0.01|mem:32"
}

// parseDuration reads a duration as Mesos writes it.
func parseDuration(text string) (time.Duration, error) {
	units := map[string]time.Duration{
		"ns": time.Nanosecond, "us": time.Microsecond, "ms": time.Millisecond, "secs": time.Second,
		"mins": time.Minute, "hrs": time.Hour, "days": 24 * time.Hour, "weeks": 7 * 24 * time.Hour,
	}
	digits := strings.TrimRight(text, "abcdefghijklmnopqrstuvwxyz")
	number, err := strconv.ParseFloat(digits, 64)
	if unit := units[text[len(digits):]]; err == nil && number >= 0 && unit != 0 {
		return time.Duration(min(number*float64(unit), float64(1000*units["weeks"]))), nil
	}
	return 0, fmt.Errorf("%q is not a duration", text)
}

// tryTasks runs a task on each agent. One that fails here says more of the user or the ACLs than of the cluster's conformance.
func (s *Session) tryTasks(ctx context.Context) error {
	trial := cases.Case{Name: "trial", Steps: []cases.Step{{Do: cases.Subscribe, Framework: "trial"}}}
	for _, a := range s.start.Agents {
		trial.Steps = append(trial.Steps, cases.Step{Do: cases.Accept, Agent: a.Name, Ops: []cases.Op{{Do: cases.Launch, Command: "sleep"}}})
	}
	account := s.Play(ctx, trial, Options{}).Ledger
	if err := cmp.Or(s.Trouble(), ctx.Err()); err != nil {
		return err
	}
	if refusal := firstRefusal(account); refusal != "" {
		return cluster.Refusef("the principal %q cannot run a trial task as the user %q (see --task-user): %s", s.owner.Principal, s.owner.User, refusal)
	}
	return nil
}

func firstRefusal(account *ledger.Ledger) string {
	for _, r := range account.History {
		switch status := r.Event.GetUpdate().GetStatus(); {
		case r.HTTP != nil && r.HTTP.Refused():
			return fmt.Sprintf("HTTP %d %q", r.HTTP.Status, r.HTTP.ReplyText)
		case r.Event.GetError() != nil:
			return fmt.Sprintf("ERROR %.300q", r.Event.Error.Message)
		case status.State != nil && (*status.State == mesos.TASK_FAILED || *status.State == mesos.TASK_ERROR):
			return fmt.Sprintf("%v %.300q", status.State, status.GetMessage())
		}
	}
	return ""
}

// needsColleague lists the steps that take a second principal's credentials.
var needsColleague = []string{"take-over/other-principal", "operate/reserve/other-principal"}

// Forbid has the steps with some labels skipped on a borrowed cluster, whichever case holds them. Call it between cases.
func (s *Session) Forbid(labels []string) { s.loan.forbidden = slices.Concat(labels, needsColleague) }

// forbids reports whether a step must not be played on this cluster.
func (p *play) forbids(s cases.Step) bool {
	if p.loan == nil {
		return false
	}
	// An operation that is never acknowledged stays on its agent for good.
	feedback := slices.ContainsFunc(s.Ops, func(op cases.Op) bool { return op.Feedback || op.Flaw == "repeated-operation-id" })
	for _, a := range p.actors {
		if feedback && a.withholds {
			return true
		}
	}
	return slices.ContainsFunc(s.Labels(), func(label string) bool { return slices.Contains(p.loan.forbidden, label) })
}

// Trouble says why a borrowed cluster must be left alone from now on, or is nil.
// The case in which it arose proves nothing.
func (s *Session) Trouble() error {
	s.loan.mutex.Lock()
	defer s.loan.mutex.Unlock()
	return errors.Join(s.loan.trouble, s.loan.leftovers)
}

func (l *loan) note(where *error, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	*where = cmp.Or(*where, err)
}

// playOnLoan plays a case and undoes it, whatever becomes of the case or the context.
func (s *Session) playOnLoan(ctx context.Context, c cases.Case, options Options) (result Result) {
	// After an interruption the step in progress gets a while to settle, so that no call is cut off and no operation goes unacknowledged.
	life, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.longestCase())
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(s.timing.Offer, cancel) })()
	p := s.newPlay(life, c.Name, options)
	p.caller = ctx
	defer p.closeStreams()
	defer func() { result = p.finishOnLoan() }()
	p.playSteps(c)
	return result
}

// guard ends the case if someone else has touched a borrowed cluster, or it can no longer be read.
func (p *play) guard() {
	if p.loan == nil {
		return
	}
	if err := p.caller.Err(); err != nil {
		p.fail("the run was interrupted")
	}
	now, err := p.look(context.WithoutCancel(p.ctx))
	if err != nil {
		p.loan.note(&p.loan.trouble, fmt.Errorf("the cluster no longer answers as it did: %w", err))
	} else if others := p.strangers(now, changesIn(p.History)); len(others) > 0 {
		p.loan.note(&p.loan.trouble, fmt.Errorf("the cluster has changed under the run: it now has %s", brieflyList(others)))
	}
	if err := p.Trouble(); err != nil {
		p.fail("%v", err)
	}
}

func (p *play) finishOnLoan() Result {
	if p.ctx.Err() != nil && p.caller.Err() == nil {
		p.problem = fmt.Sprintf("the case took longer than %v, which is the limit on a running cluster", p.longestCase())
	}
	p.guard()
	if err := p.undo(changesIn(p.History), true); err == nil && p.caller.Err() == nil && p.Trouble() == nil {
		p.checkLoanedAllocator()
	}
	p.record(history.Record{End: &history.End{Problem: p.problem}})
	p.result.Ledger, p.result.Reusable = p.Ledger, p.Trouble() == nil
	return p.result
}

// checkLoanedAllocator has a newcomer be offered everything. What an allocator has lost, no call brings back.
func (p *play) checkLoanedAllocator() {
	check := p.newPlay(context.WithoutCancel(p.ctx), "reset", Options{})
	check.caller = check.ctx
	defer check.closeStreams()
	check.perform(history.Step{Number: 1}, check.probe())
	check.guard()
	if p.undo(changes{}, true) == nil && check.problem == "" && check.expired {
		p.loan.note(&p.loan.leftovers, fmt.Errorf("after the case %s the allocator no longer offers all that is free; restart the master", p.Start.Case))
	}
}

// giveBack removes the witness, and says what the run has left on the cluster.
func (s *Session) giveBack() error {
	_ = s.undo(changes{}, false) // it notes its error
	s.loan.mutex.Lock()
	defer s.loan.mutex.Unlock()
	return s.loan.leftovers
}

func removeQuotaCall(role string) wire.Message {
	return &master.Call{Type: master.Call_REMOVE_QUOTA, RemoveQuota: &master.Call_RemoveQuota{Role: role}} //nolint:staticcheck // no newer call unlists a role
}

func brieflyList(items []string) string {
	const most = 5
	if len(items) > most {
		return fmt.Sprintf("%s, and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
