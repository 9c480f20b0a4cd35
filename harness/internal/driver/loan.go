package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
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
	// Mesos may abort if it has to rescind an offer of a shared volume in order to destroy that.
	if destroys(s) && slices.ContainsFunc(p.Agents, offersSharedTwice) {
		return true
	}
	return slices.ContainsFunc(s.Labels(), func(label string) bool { return slices.Contains(p.loan.forbidden, label) })
}

func offersSharedTwice(a *model.Agent) bool {
	return len(those(a.Held, func(o *model.Offer) bool { return o.Resources.Any(func(k resources.Kind) bool { return k.Shared }) })) > 1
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
	p.result.Judge, p.result.Model, p.result.Reusable = p.Judge, p.Model, p.Trouble() == nil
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

func brieflyList(items []string) string {
	const most = 5
	if len(items) > most {
		return fmt.Sprintf("%s, and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
