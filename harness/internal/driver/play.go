package driver

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// Options change how one case is played.
type Options struct {
	// Properties say what to wait for. Nil means the catalogue.
	Properties []properties.Property
	// Enough is asked, when a wait has lasted a short while, whether to let it expire at once.
	// It gets the history as it would then be. Nil means never.
	Enough func(history.History) bool
}

// A Result is what came of playing one case.
type Result struct {
	Judge   *properties.Judge
	Model   *model.Model // the judge's
	Steps   int          // that sent a call or injected a fault
	Skipped int
	// StepRecords has the record at which each of those Steps began.
	StepRecords []int
	// Unreached is how many steps were left when the play ended.
	Unreached int
	// Departures lists the steps that were skipped, or played otherwise than they are written.
	Departures []Departure
	// Hurried is set if a wait was allowed to expire before its deadline, and so proves nothing.
	Hurried bool
	// Reusable is set if the cluster was seen to be pristine afterwards.
	Reusable bool
}

// A play is one case in progress. Only its readers of streams run beside it.
type play struct {
	*Session
	*properties.Judge
	ctx     context.Context
	caller  context.Context // on a borrowed cluster; ctx outlasts it for a while
	options Options
	result  Result
	began   time.Time

	inbox     inbox
	readers   sync.WaitGroup
	streams   map[int]*stream
	actors    map[string]*actor
	executors map[*model.Executor]*playedExecutor
	counts    map[string]int // of the names given, by prefix
	race      *race          // the calls that wait to be sent together
	planned   []Departure    // of the step that is being planned
	problem   string
	expired   bool
}

// Play plays a case, audits the cluster and resets it.
func (s *Session) Play(ctx context.Context, c cases.Case, options Options) Result {
	if s.loan != nil {
		return s.playOnLoan(ctx, c, options)
	}
	p := s.newPlay(ctx, c.Name, options)
	defer p.closeStreams()
	p.playSteps(c)
	return p.finish()
}

func (p *play) playSteps(c cases.Case) {
	p.result.Unreached = len(c.Steps)
	for i := 0; i < len(c.Steps) && p.going(); i++ {
		p.playStep(i+1, c.Steps[i], i == len(c.Steps)-1)
	}
	if p.guard(); p.going() {
		p.audit()
	}
	if p.MissingOffer() != nil && p.problem == "" {
		p.probeShortfall()
	}
}

func (s *Session) newPlay(ctx context.Context, name string, options Options) *play {
	if options.Properties == nil {
		options.Properties = properties.Catalogue()
	}
	p := &play{
		Session: s, Judge: properties.NewJudge(options.Properties), ctx: ctx, options: options, began: time.Now(),
		inbox:   inbox{ready: make(chan struct{}, 1)},
		streams: map[int]*stream{}, actors: map[string]*actor{},
		executors: map[*model.Executor]*playedExecutor{}, counts: map[string]int{},
	}
	start := s.start
	start.Case = name
	p.record(history.Record{Start: &start})
	return p
}

func (p *play) finish() Result {
	var resetErr error
	if p.problem == "" && p.Problem == "" && len(p.Crashes) == 0 {
		resetErr = p.reset()
		p.result.Reusable = resetErr == nil
	}
	if !p.result.Reusable && len(p.Crashes) == 0 {
		p.awaitCrash(p.problem != "" || p.Problem != "" || looksLikeCrash(resetErr))
	}
	if p.Hangup != nil && p.problem == "" && len(p.Crashes) == 0 {
		p.readState(master.Call_GET_HEALTH)
	}
	if p.ctx.Err() != nil {
		p.problem = "the run was interrupted"
	}
	end := history.End{Problem: p.problem}
	if err := cmp.Or(p.cluster.Starved(), wire.ShortSince(p.began)); err != nil {
		end, p.result.Reusable = history.End{Problem: err.Error(), Void: true}, false
	}
	p.record(history.Record{End: &end})
	p.result.Judge, p.result.Model = p.Judge, p.Model
	return p.result
}

// going reports whether there is any point in another step.
func (p *play) going() bool { return p.working() && !p.expired }

func (p *play) working() bool {
	return p.problem == "" && p.Problem == "" && len(p.Crashes) == 0 && p.ctx.Err() == nil
}

func (p *play) fail(format string, args ...any) {
	if p.problem == "" {
		p.problem = fmt.Sprintf(format, args...)
	}
}

func (p *play) now() time.Duration { return time.Since(p.began) }

func (p *play) record(r history.Record) {
	r.At = p.now()
	p.Apply(r)
}

// name returns the next name with a prefix: t1, t2 and so on.
func (p *play) name(prefix string) string {
	p.counts[prefix]++
	return fmt.Sprint(prefix, p.counts[prefix])
}

// A deed is a step whose subjects have been found.
type deed struct {
	text     string
	do       func() // nil if the step sends nothing
	actor    string // who sends its one call, if it has just one
	destroys bool   // it is an ACCEPT with a DESTROY
	skipped  bool   // its subject is missing, as its text says
}

// skip is the deed of a step whose subject is missing.
func skip(format string, args ...any) deed {
	return deed{text: fmt.Sprintf(format, args...), skipped: true}
}

const operator = "operator"

func (p *play) playStep(number int, s cases.Step, last bool) {
	racing := cases.Actions[s.Do].Races && (s.Race || p.race != nil)
	if !racing {
		p.runRace()
	}
	if p.guard(); !p.going() {
		return
	}
	p.result.Unreached--
	d := p.plan(s)
	if !d.skipped && p.racing(d.actor) {
		d = skip("%s: %s has a call in this race already", s.Do, d.actor)
	}
	if d.skipped {
		p.planned = []Departure{{Text: "skipped " + d.text}}
	}
	p.keepDepartures(number)
	step := history.Step{Number: number, Label: string(s.Do), Text: d.text, Skipped: d.skipped}
	switch {
	case step.Skipped:
		p.result.Skipped++
		step.Label = "skipped"
		p.record(history.Record{Step: &step})
	case racing:
		p.enterRace(step, d)
	default:
		p.perform(step, d)
	}
	if !s.Race || last {
		p.runRace()
	}
}

func (p *play) perform(step history.Step, d deed) {
	if p.Start.Stepped && (d.actor == operator || d.destroys) { // a run that is still queued could hand out what the call rescinds for itself
		p.awaitAllocator()
	}
	if d.do != nil && step.Number > 0 && step.Label != string(cases.AwaitFilters) && step.Label != string(cases.Withhold) {
		p.countStep()
	}
	p.record(history.Record{Step: &step, Awaits: awaited[cases.Action(step.Label)]})
	if d.do != nil {
		d.do()
	}
	p.settle(d.do == nil || step.Number == 0)
}

var awaited = map[cases.Action]history.Awaited{
	cases.AwaitHeartbeat: history.Heartbeats, cases.AwaitRetry: history.Retries, cases.AwaitFilters: history.ShortFilters,
	cases.AwaitOfferTimeout: history.OfferTimeouts, cases.CompareState: history.MatchingState,
}

// countStep counts the step whose record comes next.
func (p *play) countStep() {
	p.result.Steps++
	p.result.StepRecords = append(p.result.StepRecords, len(p.History))
}

// plan finds a step's subjects.
func (p *play) plan(s cases.Step) deed {
	p.planned = nil
	for _, feature := range s.Needs() {
		if !p.Has(history.Feature(feature)) {
			return skip("%s: it needs %s, which the target lacks", s.Do, feature)
		}
	}
	if p.forbids(s) {
		return skip("%s: it could crash or spoil a cluster that someone else runs", s.Do)
	}
	return planners[s.Do](p, s)
}

func waiting(text string) func(*play, cases.Step) deed {
	return func(*play, cases.Step) deed { return deed{text: text} }
}

var planners = map[cases.Action]func(*play, cases.Step) deed{
	cases.Subscribe:           (*play).subscribe,
	cases.Disconnect:          (*play).disconnect,
	cases.Reconnect:           (*play).resubscribe,
	cases.TakeOver:            (*play).resubscribe,
	cases.UpdateFramework:     (*play).updateFramework,
	cases.Teardown:            (*play).teardown,
	cases.Remove:              (*play).remove,
	cases.Request:             (*play).request,
	cases.Trespass:            (*play).trespass,
	cases.Hold:                waiting("everyone holds their offers"),
	cases.Decline:             (*play).decline,
	cases.Accept:              (*play).accept,
	cases.Revive:              (*play).reviveOrSuppress,
	cases.Suppress:            (*play).reviveOrSuppress,
	cases.Report:              (*play).report,
	cases.Finish:              (*play).report,
	cases.Fail:                (*play).report,
	cases.Kill:                (*play).kill,
	cases.ExitExecutor:        (*play).exitExecutor,
	cases.ShutdownExecutor:    (*play).callExecutor,
	cases.Message:             (*play).callExecutor,
	cases.Reconcile:           (*play).reconcile,
	cases.ReconcileOperations: (*play).reconcileOperations,
	cases.Withhold:            (*play).withhold,
	cases.Acknowledge:         (*play).acknowledge,
	cases.Operate:             (*play).operateOnResources,
	cases.Schedule:            (*play).schedule,
	cases.AcceptInverse:       (*play).answerInverse,
	cases.DeclineInverse:      (*play).answerInverse,
	cases.StartMaintenance:    (*play).setMode,
	cases.StopMaintenance:     (*play).setMode,
	cases.Deactivate:          (*play).callAboutAgent,
	cases.Reactivate:          (*play).callAboutAgent,
	cases.Drain:               (*play).callAboutAgent,
	cases.MarkGone:            (*play).callAboutAgent,
	cases.Quota:               (*play).quota,
	cases.Weigh:               (*play).weigh,
	cases.Watch:               (*play).watch,
	cases.CompareState:        waiting("GET_STATE is compared with what the schedulers saw"),
	cases.AwaitHeartbeat:      (*play).await,
	cases.AwaitRetry:          (*play).await,
	cases.AwaitFilters:        (*play).awaitFilters,
	cases.AwaitOfferTimeout:   (*play).await,
	cases.KillAgent:           (*play).disturbAgent,
	cases.RebootAgent:         (*play).disturbAgent,
	cases.ShutdownAgent:       (*play).disturbAgent,
	cases.PauseAgent:          (*play).disturbAgent,
	cases.PartitionAgent:      (*play).disturbAgent,
	cases.RestoreAgent:        (*play).restoreAgent,
	cases.AskMasters:          (*play).askMasters,
	cases.Stall:               (*play).stallReader,
	cases.LoseReply:           (*play).launchUnheard,
	cases.HoldMessages:        (*play).treatMessages,
	cases.DropMessages:        (*play).treatMessages,
	cases.ReleaseMessages:     (*play).releaseMessages,
	cases.CutLink:             (*play).cutLink,
	cases.RestartMaster:       (*play).restartMaster,
}

// choose returns the candidate that a step picks.
func choose[T any](s cases.Step, candidates []T) (chosen T, ok bool) {
	if len(candidates) == 0 {
		return chosen, false
	}
	return candidates[s.Pick%len(candidates)], true
}

func those[T any](list []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// flawed adds a step's flaw to its text.
func flawed(text, flaw string) string {
	if flaw == "" {
		return text
	}
	return text + " (" + flaw + ")"
}
