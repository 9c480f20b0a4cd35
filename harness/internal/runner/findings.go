package runner

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/properties"
)

// A finding is the failure of one [report.Group], while a run is still at work on it.
type finding struct {
	report.Failure
	number  int
	defect  *known.Defect
	best    Shrunk // the smallest case that shows it
	pursued bool   // it has been, or is being, shrunk
	dropped bool   // it was an absence that never came back
}

// find returns the finding that a violation belongs to, or nil. The caller holds the mutex.
func (r *run) find(v properties.Violation) *finding {
	group := report.GroupOf(v, r.Known)
	for _, f := range r.findings {
		if f.Group() == group && !f.dropped {
			return f
		}
	}
	return nil
}

func (r *run) excused(f *finding) bool {
	return f.defect != nil && !r.Strict && !slices.Contains(r.report.Fixed, f.defect.ID)
}

// hasNews reports whether a judgement has a violation of a chosen property that has not been seen yet.
func (r *run) hasNews(j properties.Judgement) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.ContainsFunc(j.Violations, func(v properties.Violation) bool {
		return r.find(v) == nil && r.Choice.Has(v.Property)
	})
}

// seenBefore reports whether a wait would only show an absence that is proved already, or of no interest.
// Which property is to blame for missing resources is known only afterwards, so the kind alone decides.
func (r *run) seenBefore(j properties.Judgement) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !j.Derailed {
		return false
	}
	v := j.Violations[len(j.Violations)-1]
	return !v.Absence ||
		slices.ContainsFunc(r.findings, func(f *finding) bool { return f.Absence && f.Kind == v.Kind && !f.dropped })
}

func (r *run) followUp(ctx context.Context, o Outcome) {
	for _, v := range o.Violations {
		if !r.Choice.Has(v.Property) {
			r.steerAroundCrash(o, v, nil)
		} else if f := r.note(o, v); f != nil {
			r.pursue(ctx, f)
		}
	}
}

// note files a violation. It returns the finding if that is new and not excused.
func (r *run) note(o Outcome, v properties.Violation) *finding {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	f := r.find(v)
	if f != nil {
		f.Seen++
		if !f.pursued && !o.Hurried && len(o.Case.Steps) < len(f.best.Case.Steps) {
			f.best = Shrunk{Outcome: o, Violation: v}
		}
		return nil
	}
	defect := r.Known.Match(v)
	f = &finding{number: len(r.findings) + 1, defect: defect, best: Shrunk{Outcome: o, Violation: v}}
	f.Failure = report.Failure{
		Violation: v, Seen: 1, FoundIn: o.Case.Name, FoundAfter: r.report.Cases,
		FoundSeconds: time.Since(r.began).Round(time.Millisecond).Seconds(),
	}
	f.Name(defect)
	r.findings = append(r.findings, f)
	if r.excused(f) {
		return nil
	}
	f.pursued = true
	if defect != nil && len(o.Model.Crashes) > 0 {
		r.steer(defect.Avoid, 1)
	}
	r.tell(v.Property + " is violated in " + o.Case.Name)
	return f
}

// pursue saves the first evidence of a finding, and then shrinks it.
func (r *run) pursue(ctx context.Context, f *finding) {
	first := f.best
	if err := saveFirst(r.Out, f.number, first.Outcome); err != nil {
		r.giveUp("saving a failure: " + err.Error())
	}
	if r.FailFast {
		r.stopSearch()
	}
	if r.NoShrink {
		return
	}
	shrunk := r.shrinkAlone(ctx, first)
	r.steerAroundCrash(shrunk.Outcome, shrunk.Violation, f.defect)
	r.mutex.Lock()
	f.best, f.ShrunkFrom = shrunk, len(first.Case.Steps)
	// A deadline that passed once and never again says more about the machine than about the cluster.
	f.dropped = first.Violation.Absence && shrunk.Replays > 0 && shrunk.Reproduced == 0 && f.Seen == 1
	r.mutex.Unlock()
	if f.dropped {
		r.retried("a wait expired once, and not in any replay: " + first.Violation.Detail)
		if r.FailFast {
			r.giveUp("the run stopped at a failure that no replay showed again: " + first.Violation.Detail)
		}
	}
}

// shrinkAlone holds back new cases meanwhile, so that the shrinker has the cores. A case that mostly waits needs none.
func (r *run) shrinkAlone(ctx context.Context, first Shrunk) Shrunk {
	if !first.Case.Slow() {
		r.shrinking.RLock()
		defer r.shrinking.RUnlock()
	}
	return r.Shrink(ctx, first.Outcome, first.Violation)
}

// steerAroundCrash keeps later cases from the step that crashed a daemon, since each crash costs a cluster.
func (r *run) steerAroundCrash(o Outcome, v properties.Violation, defect *known.Defect) {
	if len(o.Model.Crashes) == 0 || defect != nil {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.steer(o.Culprit(v), 1)
}

// Culprit returns the most particular label of the step that a violation showed in, or
// nothing if that is a plain step such as decline: leaving one out would starve the search.
func (o Outcome) Culprit(v properties.Violation) []string {
	number := o.Model.StepAt(v.At).Number
	if number == 0 {
		return nil
	}
	labels := o.Case.Steps[number-1].Labels()
	return labels[max(len(labels)-1, 1):]
}

// shrinkUnexcused pursues the findings whose known defect turned out to be fixed after they were made.
func (r *run) shrinkUnexcused(ctx context.Context) {
	for _, f := range r.findings {
		if !f.pursued && !r.excused(f) {
			f.pursued = true
			r.pursue(ctx, f)
		}
	}
}

func (r *run) collectFindings() {
	for _, f := range r.findings {
		if f.dropped {
			continue
		}
		if slices.Contains(r.report.Fixed, f.Known) {
			f.Name(nil)
		}
		if err := SaveFailure(r.Out, f.number, &f.Failure, f.best, r.replayFlags(f)); err != nil {
			r.report.Problem = cmp.Or(r.report.Problem, "saving a failure: "+err.Error())
		}
		r.report.Failures = append(r.report.Failures, f.Failure)
	}
}

// replayFlags makes the printed command fail as the run did.
func (r *run) replayFlags(f *finding) []string {
	flags := slices.Clone(r.ReplayFlags)
	if f.defect != nil || r.Strict {
		flags = append(flags, "--strict")
	}
	if f.best.Reproduced < f.best.Replays {
		flags = append(flags, "--repeat", "20")
	}
	return flags
}
