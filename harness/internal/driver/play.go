package driver

import (
	"context"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/cases"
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
	Departures []cases.Departure
	// Hurried is set if a wait was allowed to expire before its deadline, and so proves nothing.
	Hurried bool
	// Reusable is set if the cluster was seen to be pristine afterwards.
	Reusable bool
}

// A play is one case in progress. It takes each step from the planner to the recorder, and then settles.
type play struct {
	lease   lease
	judge   *properties.Judge
	rec     *recorder
	daemons *daemons
	settler *settler
	planner *cases.Planner

	race   *history.Step // stands for the steps whose calls wait in the planner's race
	result Result
}

// newPlay puts the parts together, and begins a history. The caller must close the recorder's streams.
func (s *Session) newPlay(ctx context.Context, name string, options Options) *play {
	if options.Properties == nil {
		options.Properties = properties.Catalogue()
	}
	a, c, judge := s.api.within(ctx), wallClock{time.Now()}, properties.NewJudge(options.Properties)
	rec := newRecorder(a, c, judge, s.identity)
	act := &actors{rec: rec, executors: map[*model.Executor]*playedExecutor{}, quickestStart: &s.quickestStart}
	d := &daemons{rec: rec, api: a, judge: judge, witness: &s.witness, upgrade: s.upgrade, exited: map[string]bool{}}
	settle := &settler{
		rec: rec, judge: judge, clock: c, actors: act, daemons: d, witness: &s.witness,
		timing: a.timing, interval: s.interval, enough: options.Enough,
	}
	planner := &cases.Planner{
		Model: judge.Model, Owner: s.owner, Schedulers: rec.schedulers, Forbids: s.lease.forbids, Avoid: s.forbidden,
		Driver: cases.Driver{Reader: a, Recorder: rec, Faults: d, Actors: act, Waiter: settle},
	}
	start := s.start
	start.Case = name
	rec.Record(history.Record{Start: &start})
	return &play{lease: s.lease, judge: judge, rec: rec, daemons: d, settler: settle, planner: planner}
}

// probe is a play in which a newcomer has subscribed and must be offered everything.
// The master's state does not show what its allocator has lost.
func (s *Session) probe(ctx context.Context, options Options) *play {
	p := s.newPlay(ctx, "probe", options)
	p.perform(1, p.planner.Probe())
	return p
}

// going reports whether there is any point in another step.
func (p *play) going() bool { return p.rec.working() && !p.settler.expired }

// run plays the steps of a case, and audits the cluster.
func (p *play) run(c cases.Case) {
	p.result.Unreached = len(c.Steps)
	p.planner.Avoid = slices.Concat(p.planner.Avoid, c.Avoid)
	for i := 0; i < len(c.Steps) && p.going(); i++ {
		p.step(i+1, c.Steps[i])
	}
	if p.going() {
		p.runRace()
	}
	p.lease.guard(p)
	if p.going() {
		p.planner.Audit(func(plan cases.Plan) bool {
			p.perform(0, plan)
			return p.going()
		})
	}
	if p.judge.MissingOffer() != nil && p.rec.problem == "" {
		// Whether a newcomer gets what is missing tells a leak from a framework that was passed over.
		plan := p.planner.Probe()
		p.note(0, plan)
		p.rec.Send(plan.Call)
		p.settler.awaitNewcomer()
	}
}

func (p *play) step(number int, s cases.Step) {
	racing := cases.Actions[s.Do].Races && (s.Race || p.planner.Race != nil)
	if !racing {
		p.runRace()
	}
	p.lease.guard(p)
	if !p.going() {
		return
	}
	p.result.Unreached--
	switch plan := p.planner.Plan(number, s); {
	case plan.Skipped:
		p.result.Skipped++
		p.note(number, plan)
	case racing:
		p.enterRace(number, plan)
	default:
		p.perform(number, plan)
	}
	if !s.Race {
		p.runRace()
	}
}

// perform plays a step of the case, or with the number 0 one of the audit.
func (p *play) perform(number int, plan cases.Plan) {
	if p.judge.Start.Stepped && plan.Call != nil && mayRescind(plan.Call) {
		p.settler.awaitAllocator() // a run that is still queued could hand out what the call rescinds for itself
	}
	acts := number > 0 && (plan.Do != nil || plan.Call != nil)
	if acts && !plan.Passive {
		p.count()
	}
	p.note(number, plan)
	if plan.Do != nil {
		plan.Do()
	}
	if plan.Call != nil && p.going() {
		p.rec.Send(plan.Call)
	}
	p.settler.Settle(!acts)
}

func mayRescind(out *cases.Outgoing) bool {
	destroys := func(op mesos.Offer_Operation) bool { return op.Destroy != nil }
	return out.OperatorCall != nil || slices.ContainsFunc(out.Call.GetAccept().GetOperations(), destroys)
}

// note records the beginning of a step.
func (p *play) note(number int, plan cases.Plan) {
	p.rec.Record(history.Record{Step: stepOf(number, plan), Awaits: cases.Actions[plan.Action].Awaits})
}

func stepOf(number int, plan cases.Plan) *history.Step {
	return &history.Step{Number: number, Label: string(plan.Action), Text: plan.Text, Skipped: plan.Skipped}
}

// count counts the step whose record comes next.
func (p *play) count() {
	p.result.Steps++
	p.result.StepRecords = append(p.result.StepRecords, len(p.judge.History))
}

func (p *play) enterRace(number int, plan cases.Plan) {
	if p.planner.Race == nil {
		p.race = stepOf(number, plan)
	} else {
		p.race.Text, p.race.Race = p.race.Text+", while "+plan.Text, true
	}
	p.planner.Race = append(p.planner.Race, plan.Call)
	p.count()
}

func (p *play) runRace() {
	racers := p.planner.Race
	if racers == nil {
		return
	}
	p.planner.Race = nil
	if len(racers) == 1 {
		alone := cases.Departure{Step: p.race.Number, Text: "its call was sent alone, with none to race"}
		p.planner.Departures = append(p.planner.Departures, alone)
	}
	p.rec.Record(history.Record{Step: p.race})
	p.rec.race(racers)
	p.settler.Settle(true)
}

// end closes the history.
func (p *play) end(end history.End, reusable bool) Result {
	p.rec.Record(history.Record{End: &end})
	result := p.result
	result.Judge, result.Model, result.Departures = p.judge, p.judge.Model, p.planner.Departures
	result.Hurried, result.Reusable = p.settler.hurried, reusable
	return result
}

// those lists the items that pass a test.
func those[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}
