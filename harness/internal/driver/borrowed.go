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

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A borrowed cluster is one that someone else runs. It must be left as it was found, and alone once they use it.
type borrowed struct {
	session *Session
	before  *cases.Survey
	caller  context.Context // of the case in play, whose calls outlast it for a while

	mutex     sync.Mutex
	changed   error // why no more may be played
	leftovers error // what could not be undone
}

// longestCase bounds a case, and so how long its frameworks need outlast their streams.
func (b *borrowed) longestCase() time.Duration { return 6 * b.session.api.timing.Call }

func (b *borrowed) forbids(p *cases.Planner, s cases.Step) bool {
	return p.Risky(s) || slices.ContainsFunc(s.Labels(), func(label string) bool {
		return slices.Contains(b.session.forbidden, label)
	})
}

func (b *borrowed) trouble() error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return errors.Join(b.changed, b.leftovers)
}

func (b *borrowed) note(where *error, format string, args ...any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	*where = cmp.Or(*where, fmt.Errorf(format, args...))
}

// play undoes the case whatever becomes of it or of the context.
func (b *borrowed) play(ctx context.Context, c cases.Case, options Options) (result Result) {
	// After an interruption the step in progress gets a while to settle,
	// so that no call is cut off and no operation goes unacknowledged.
	life, cancel := context.WithTimeout(context.WithoutCancel(ctx), b.longestCase())
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(b.session.api.timing.Offer, cancel) })()
	b.caller = ctx
	p := b.session.newPlay(life, c.Name, options)
	defer p.rec.closeStreams()
	defer func() { result = b.finish(p) }()
	p.run(c)
	return result
}

func (b *borrowed) finish(p *play) Result {
	if p.rec.api.ctx.Err() != nil && b.caller.Err() == nil {
		const format = "the case took longer than %v, which is the limit on a running cluster"
		p.rec.problem = fmt.Sprintf(format, b.longestCase())
	}
	b.guard(p)
	b.undo(p.judge.Model)
	if b.caller.Err() == nil && b.trouble() == nil {
		check := b.probe(context.WithoutCancel(b.caller))
		if b.trouble() == nil && check.rec.problem == "" && check.settler.expired { // no call brings that back
			const format = "after the case %s the allocator no longer offers all that is free; restart the master"
			b.note(&b.leftovers, format, p.judge.Start.Case)
		}
	}
	return p.end(history.End{Problem: p.rec.problem}, b.trouble() == nil)
}

// probe is [Session.probe], undone again.
func (b *borrowed) probe(ctx context.Context) *play {
	p := b.session.probe(ctx, Options{})
	defer p.rec.closeStreams()
	b.inspect(p.judge.Model)
	b.undo(p.judge.Model)
	return p
}

// guard ends the case if someone else has touched the cluster, or it can no longer be read.
func (b *borrowed) guard(p *play) {
	if b.caller.Err() != nil {
		p.rec.Fail(interrupted)
	}
	b.inspect(p.judge.Model)
	if err := b.trouble(); err != nil {
		p.rec.Fail("%v", err)
	}
}

func (b *borrowed) inspect(of *model.Model) {
	if found := b.survey(context.Background(), of); found.Err != nil {
		b.note(&b.changed, "the cluster no longer answers as it did: %w", found.Err)
	} else if len(found.Foreign) > 0 {
		b.note(&b.changed, "the cluster has changed under the run: it now has %s", brieflyList(found.Foreign))
	}
}

// survey adds to [Session.survey] what no case could have done.
func (b *borrowed) survey(ctx context.Context, of *model.Model) *cases.Survey {
	found := b.session.survey(ctx, of, b.before)
	same := func(x, y master.Response_GetAgents_Agent) bool {
		return x.AgentInfo.ID.Equal(y.AgentInfo.ID) && x.ReregisteredTime.Equal(y.ReregisteredTime)
	}
	if !slices.EqualFunc(found.Listed(), found.Before.Listed(), same) {
		found.Foreign = append(found.Foreign, "an agent that has joined, left or restarted")
	}
	if len(found.State().GetGetAgents().GetRecoveredAgents()) > 0 {
		found.Foreign = append(found.Foreign, "agents that have not returned since the master started")
	}
	operations := func(s *cases.Survey) int {
		return len(s.Answer(master.Call_GET_OPERATIONS).GetGetOperations().GetOperations())
	}
	if operations(found) > operations(found.Before) && len(found.Leftovers)+len(found.Foreign) == 0 {
		found.Leftovers = []cases.Leftover{{What: "an operation that its agent has not finished with"}}
	}
	return found
}

// undo removes what this run has made, and nothing else. No context can cut it short. It notes what stays.
func (b *borrowed) undo(of *model.Model) {
	ctx, cancel := b.session.api.within(context.Background()).forCall()
	defer cancel()
	a, left := b.session.api.within(ctx), []string{"whatever the last case made"}
	var obstacle error
	err := until(ctx, wallClock{time.Now()}, a.timing.Call, func() error {
		found := b.survey(ctx, of)
		err := found.Err
		if err == nil && len(found.Leftovers) == 0 {
			_ = sweep(a, found.Last) // they bind no one, so a master that cannot remove them is left alone
			return nil
		} else if err == nil {
			left, err = nil, sweep(a, found.Leftovers)
			for _, l := range found.Leftovers {
				left = append(left, l.What)
			}
		}
		if err != nil && (obstacle == nil || ctx.Err() == nil) { // that time has run out says the least
			obstacle = err
		}
		return errSpoiled
	})
	if err != nil {
		const format = "the cluster could not be left as it was, and may still have %s (this run's mark is %s=%s)"
		stays := fmt.Errorf(format, brieflyList(left), cases.MarkKey, b.session.owner.Mark)
		b.note(&b.leftovers, "%w", errors.Join(stays, obstacle))
	}
}

func (b *borrowed) giveBack() error {
	b.session.witness.id = "" // so that it is a leftover too
	b.undo(model.New())
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.leftovers
}

func brieflyList(items []string) string {
	const most = 5
	if len(items) > most {
		return fmt.Sprintf("%s, and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
