package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/properties"
)

// maxPlays is how often a case is played before it counts as inconclusive.
const maxPlays = 3

// A run is one plan in progress.
type run struct {
	*Lab
	Plan
	began time.Time
	// stopSearch ends the playing of new cases. Shrinking goes on.
	stopSearch context.CancelFunc

	shrinking sync.RWMutex // shared by the shrinkers; a new case waits until it is free

	mutex    sync.Mutex
	report   *report.Report
	findings []*finding
	avoid    map[string]int // the labels of steps to leave out, with how many reasons there are
	departed map[report.Departure]bool
	plays    map[int]report.Play // by the number of the pinned case
	hangups  int
}

// Run plays a plan. The report is whole even if the context ends or the target breaks; it is not yet saved.
func Run(ctx context.Context, lab *Lab, plan Plan) *report.Report {
	search, stop := context.WithCancel(ctx)
	defer stop()
	r := &run{Lab: lab, Plan: plan, began: time.Now(), stopSearch: stop, avoid: map[string]int{}}
	surveyErr := lab.survey(ctx)
	r.departed, r.plays = map[report.Departure]bool{}, map[int]report.Play{}
	r.report = NewReport(lab.Properties, plan.Choice, lab.Lacks())
	noteDisabled(r.report, lab.Properties, lab.Disabled())
	if surveyErr != nil && ctx.Err() == nil {
		r.giveUp(surveyErr.Error())
	}
	r.report.Target = lab.Target.Info()
	r.report.Seed = plan.Seed
	r.report.Shard = plan.Shard.String()
	r.report.Strict = plan.Strict
	r.report.Scope = plan.scope()
	if b := lab.pool.borrower; b != nil {
		b.avoidCrashes(plan.Known)
	}
	if !plan.Strict {
		for i := range plan.Known {
			r.steer(plan.Known[i].Avoid, 1)
		}
	}
	r.playAll(ctx, search)
	for r.More != nil && search.Err() == nil {
		if r.Pinned, r.Source = nil, r.More(); r.Source == nil {
			break
		}
		r.playAll(ctx, search)
	}
	r.shrinkUnexcused(ctx)
	if err := lab.pool.borrower.trouble(); err != nil {
		r.giveUp(err.Error())
	}
	if ctx.Err() != nil {
		r.giveUp("the run was cut short: " + context.Cause(ctx).Error())
	}
	r.collectFindings()
	slices.SortStableFunc(r.report.Departures, func(a, b report.Departure) int {
		return strings.Compare(a.Case, b.Case)
	})
	for _, n := range slices.Sorted(maps.Keys(r.plays)) {
		r.report.Plays = append(r.report.Plays, r.plays[n])
	}
	r.report.Seconds = time.Since(r.began).Round(time.Millisecond).Seconds()
	r.report.Decide()
	return r.report
}

// NewReport returns an empty report on the chosen properties.
func NewReport(catalogue []properties.Property, choice Choice, lacks []string) *report.Report {
	r := &report.Report{
		Format: report.Format, Suite: report.SuiteVersion(), Failures: []report.Failure{},
		Coverage: report.Coverage{}, Retried: map[string]int{},
	}
	for _, p := range catalogue {
		verdict := report.Property{
			ID: p.ID, Advisory: !p.Required(), Guarantee: p.Guarantee, Demanded: matches(choice.Require, p.ID),
		}
		for _, need := range p.Needs {
			if slices.Contains(lacks, string(need)) {
				verdict.Lacks = string(need)
			}
		}
		if choice.Has(p.ID) {
			r.Properties = append(r.Properties, verdict)
		}
	}
	return r
}

// playAll plays each case in a goroutine of its own. Cases that mostly wait have their own lanes,
// and never hold the others up. Where room is tight there is one queue instead, in order of shape.
func (r *run) playAll(ctx, search context.Context) {
	var players sync.WaitGroup
	defer players.Wait()
	tickets, lanes := make(chan struct{}, 3*r.Parallel-2), make(chan struct{}, 2*slowLanes)
	tight, pinned := r.pool.room.tight(), slices.All(r.pinnedCases())
	if tight {
		tickets, pinned = make(chan struct{}, r.pool.room.total), byShape(r.pinnedCases())
	}
	launch := func(slow bool, play func()) {
		if slow && !tight {
			players.Go(func() { withTicket(search, lanes, play) })
		} else if takeTicket(search, tickets) {
			players.Go(func() { defer func() { <-tickets }(); play() })
		}
	}
	for i, c := range pinned {
		defects := slices.DeleteFunc(slices.Clone(r.Known), func(d known.Defect) bool {
			return d.Pinned.Name != c.Name || !d.Affects(r.report.Target.Version)
		})
		for repeat := range max(r.Repeat, 1) {
			launch(c.Slow() || len(defects) > 0, func() {
				if o, ok := r.playPinned(ctx, search, c, slices.Clone(defects)); ok && r.KeepPlays && repeat == 0 {
					r.keepPlay(i+1, o)
				}
			})
		}
	}
	if r.Source == nil {
		if r.Source = r.Generated(r.Lab); r.Duration == 0 && r.Cases <= mostSorted {
			r.Source = slowFirst(r.Source)
		}
	}
	if tight && r.Duration > 0 {
		r.Source = batchedByShape(r.Source, timedBatch)
	} else if tight {
		r.Source = batchedByShape(r.Source, mostSorted)
	}
	for c := range r.Source {
		r.shrinking.Lock()
		left := r.Duration - time.Since(r.began)
		r.shrinking.Unlock()
		if search.Err() != nil || r.Duration > 0 && left <= 0 {
			return
		}
		// A timed run has no use for slow cases that would queue, or that would run long past its end.
		if r.Duration > 0 && c.Slow() && (len(lanes) >= slowLanes || left < 15*time.Second) {
			continue
		}
		launch(c.Slow(), func() {
			if _, ok := r.play(ctx, search, r.steered(c), PlayOptions{Enough: r.seenBefore}); ok {
				r.cover(c)
			}
		})
	}
}

func takeTicket(ctx context.Context, tickets chan struct{}) bool {
	select {
	case tickets <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func withTicket(ctx context.Context, tickets chan struct{}, do func()) {
	if takeTicket(ctx, tickets) {
		defer func() { <-tickets }()
		do()
	}
}

// playPinned plays a pinned case, and returns the play that counts for it.
// A known defect that its own case does not show, try after try, is fixed.
func (r *run) playPinned(ctx, search context.Context, c cases.Case, defects known.List) (Outcome, bool) {
	options := PlayOptions{Waits: len(defects) > 0}
	defects = slices.DeleteFunc(defects, func(d known.Defect) bool { return d.Rare })
	first, ok := r.playAsWritten(ctx, search, c, options)
	if !ok {
		return first, false
	}
	r.cover(c)
	if r.unusual() { // it is not the cluster that the case asks for, so an absence shows nothing
		return first, true
	}
	for o, try := first, 1; ok; try++ {
		whole := !o.Derailed && !slices.ContainsFunc(r.departures(o), report.Departure.Counts)
		defects = slices.DeleteFunc(defects, func(d known.Defect) bool {
			shown := slices.ContainsFunc(o.Violations, func(v properties.Violation) bool {
				return known.List{d}.Match(v) != nil
			})
			if !shown && try >= d.Tries && whole {
				r.markFixed(d)
			}
			return shown || try >= d.Tries
		})
		if len(defects) == 0 {
			break
		}
		o, ok = r.play(ctx, search, c, options)
	}
	return first, true
}

// playAsWritten gives a case a few plays to go as it is written,
// since which agent is offered to whom is left to chance.
func (r *run) playAsWritten(ctx, search context.Context, c cases.Case, options PlayOptions) (Outcome, bool) {
	for plays := 1; ; plays++ {
		o, ok := r.play(ctx, search, c, options)
		if !ok {
			return o, false
		}
		departures := r.departures(o)
		if plays == maxPlays || o.Derailed || !slices.ContainsFunc(departures, report.Departure.Counts) {
			r.noteDepartures(c, departures)
			return o, true
		}
	}
}

func (r *run) markFixed(d known.Defect) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !slices.Contains(r.report.Fixed, d.ID) {
		r.report.Fixed = append(r.report.Fixed, d.ID)
		if !r.Strict {
			r.steer(d.Avoid, -1)
		}
	}
}

func (r *run) steer(labels []string, reasons int) {
	for _, label := range labels {
		r.avoid[label] += reasons
	}
}

func (r *run) steered(c cases.Case) cases.Case {
	if r.NoSteering {
		return c
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return c.Avoiding(func(label string) bool { return r.avoid[label] > 0 })
}

// play plays a case until it is conclusive, counts it, and follows up what it found.
func (r *run) play(ctx, search context.Context, c cases.Case, options PlayOptions) (Outcome, bool) {
	options.WantLogs = r.hasNews
	var earlier error // what spoiled the play before may explain why no cluster starts
	for plays := 1; search.Err() == nil; plays++ {
		o, err := r.Play(search, c, options)
		switch {
		case search.Err() != nil:
		case errors.Is(err, context.DeadlineExceeded) && plays < maxPlays && r.underWay():
			r.retried("a cluster did not start in time")
		case err != nil:
			r.giveUp(err.Error(), earlier)
		case o.Hurried && (o.Inconclusive != "" || r.hasNews(o.Judgement)):
			options.Enough = nil // what is new needs the full deadline
		case o.Inconclusive == "" && o.Model.Hangup != nil && o.Model.Hangup.Unprovoked && r.firstHangup():
			r.retried(o.Model.Problem) // once could be chance
		case o.Inconclusive == "":
			r.count(o)
			r.followUp(ctx, o)
			return o, true
		case plays >= maxPlays:
			r.giveUp(fmt.Sprintf("%s could not be played in %d tries: %s", c.Name, plays, o.Inconclusive),
				saveInconclusive(r.Out, o))
		default:
			r.retried(o.Inconclusive)
			earlier = errors.New("before that: " + o.Inconclusive)
		}
	}
	return Outcome{}, false
}

// firstHangup counts a play in which the master closed a stream, and reports whether that is new to the run.
func (r *run) firstHangup() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.hangups++
	return r.hangups == 1
}

// underWay reports whether the target has played a case, and so is known to work.
func (r *run) underWay() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.report.Cases > 0
}

func (r *run) retried(reason string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	const mostReasons = 50
	if len(r.report.Retried) >= mostReasons && r.report.Retried[reason] == 0 {
		reason = "other reasons"
	}
	r.report.Retried[reason]++
}

// giveUp makes the run inconclusive and ends the search.
func (r *run) giveUp(problem string, more ...error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.report.Problem == "" {
		r.report.Problem = errors.Join(append([]error{errors.New(problem)}, more...)...).Error()
	}
	r.stopSearch()
}

func (r *run) count(o Outcome) {
	if r.Observe != nil {
		r.Observe(o)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.report.Cases++
	r.report.Steps += o.Steps
	countJudged(r.report, o.Judgement, o.StepRecords, o.Unreached, nameOf(o.Derailer, r.Choice, r.Known))
	r.report.Skipped += o.Skipped
	r.report.Coverage.Add(o.Model.History)
	r.report.AddExercises(o.Exercised)
	r.tell("")
}

// countJudged adds the steps of a play, given by their records,
// to those that were judged and those that a violation hid.
func countJudged(r *report.Report, j properties.Judgement, steps []int, unreached int, violation string) {
	judged := len(slices.DeleteFunc(slices.Clone(steps), func(at int) bool { return !j.Judged(at) }))
	r.Judged += judged
	r.Hide(violation, len(steps)-judged+unreached)
}

// nameOf names a violation, with the reason why it may not fail the run.
func nameOf(v properties.Violation, choice Choice, defects known.List) string {
	if d := defects.Match(v); d != nil {
		return v.Property + ", known as " + d.ID
	} else if !choice.Has(v.Property) {
		return v.Property + ", which --only or --skip leaves out"
	}
	return v.Property
}

// tell reports progress. The caller holds the mutex.
func (r *run) tell(news string) {
	if r.Progress != nil {
		failures := 0
		for _, f := range r.findings {
			if !r.excused(f) {
				failures++
			}
		}
		r.Progress(Progress{r.report.Cases, r.report.Steps, failures, news})
	}
}
