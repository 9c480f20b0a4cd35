package certify

import (
	"fmt"
	"slices"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// checkTarget requires that a history was recorded on the target that the report describes.
func (p *plan) checkTarget(r *report.Report, w *witness) error {
	if w.start.Version != r.Target.Version || w.start.Simulator != r.Target.Simulator {
		on := report.Report{Target: r.Target}
		on.Target.Version = w.start.Version
		on.Target.Simulator = w.start.Simulator
		on.Target.Name = "by its start record"
		return unsupported("%s was recorded on %s, but the report is about %s", w.file, on.Subject(), r.Subject())
	}
	for _, feature := range p.features {
		if slices.Contains(w.start.Features, feature) == slices.Contains(r.Certificate.Lacks, string(feature)) {
			return unsupported("%s and the report disagree on whether the target has %s", w.file, feature)
		}
	}
	return nil
}

// checkClaims requires that a report asks no less of its target than the plan does.
func (p *plan) checkClaims(r *report.Report) error {
	c := r.Certificate
	for _, feature := range history.FeaturesOf(r.Target.Version) {
		if slices.Contains(c.Lacks, string(feature)) {
			return unsupported("the report says that the target lacks %s, which version %s has",
				feature, r.Target.Version)
		}
	}
	allowed := p.firstBatches(r.Seed)
	if r.Seed <= FixedSeed || len(c.Batches) < len(allowed) || !slices.Equal(c.Batches[:len(allowed)], allowed) {
		return unsupported(
			"the plan was cut short or changed: it begins with %d cases of seed %d and %d of a fresh seed",
			p.fixed, FixedSeed, p.fresh)
	}
	for i := len(allowed); i < len(c.Batches); i++ {
		next := p.nextBatches(r.Seed, runner.Shard{}, c.Batches[:i], func(string) bool { return true })
		if !slices.Contains(next, c.Batches[i]) {
			return unsupported("the batch of seed %d is not in the plan", c.Batches[i].Seed)
		}
	}
	return nil
}

// planned lists a shard's cases.
func (p *plan) planned(c *report.Certificate, shard runner.Shard) []cases.Case {
	pinned := p.pinnedFor(shard, c.Lacks)
	if p.release != nil {
		return append(pinned, numbered(c.Batches, shard)...)
	}
	return slices.AppendSeq(pinned, p.generate(c.Batches, shard, c.Lacks))
}

// caseOf returns the name that a history's case has among those that are planned.
func (p *plan) caseOf(w *witness) string {
	if p.release != nil {
		return numberedName(w.start.Case)
	}
	return w.start.Case
}

// unplayed lists the planned cases that no history shows played to the end.
func (p *plan) unplayed(r *report.Report, shard runner.Shard, witnesses []*witness) ([]string, error) {
	byCase := map[string][]*witness{}
	for _, w := range witnesses {
		byCase[p.caseOf(w)] = append(byCase[p.caseOf(w)], w)
	}
	avoidable := avoidableSteps(r, p.defectsOf(r.Target))
	var missing []string
	for _, one := range p.planned(r.Certificate, shard) {
		if len(byCase[one.Name]) == 0 && !p.leftOut(r, one) {
			missing = append(missing, one.Name)
		}
		for _, w := range byCase[one.Name] {
			whole := w.audited && (p.release != nil || w.follows(one, avoidable))
			if w.inconclusive != "" {
				missing = append(missing, fmt.Sprintf("%s (%s)", one.Name, w.inconclusive))
			} else if !w.derailed && !whole {
				return nil, unsupported("%s does not have the steps of the case %s", w.file, one.Name)
			}
		}
		delete(byCase, one.Name)
	}
	for _, w := range witnesses {
		if byCase[p.caseOf(w)] != nil {
			return nil, unsupported("%s is of the case %.80q, which is not in the plan", w.file, w.start.Case)
		}
	}
	return missing, nil
}

// leftOut reports whether a run may have left a case out, as it does the pinned ones that could harm a running cluster.
func (p *plan) leftOut(r *report.Report, c cases.Case) bool {
	return r.Target.Borrowed() &&
		slices.ContainsFunc(p.pinned, func(pinned cases.Case) bool { return pinned.Name == c.Name })
}

// doubtLeftOut keeps the properties of the pinned cases that a running cluster did not get from passing.
func (p *plan) doubtLeftOut(r *report.Report, a *assessment, witnesses []*witness) {
	unasked := slices.DeleteFunc(slices.Clone(r.Certificate.Lacks), func(lack string) bool {
		return !ofVersion(lack) && !extra(history.Feature(lack))
	})
	for _, c := range p.pinnedFor(runner.Shard{}, unasked) {
		if p.leftOut(r, c) && !slices.ContainsFunc(witnesses, func(w *witness) bool { return w.start.Case == c.Name }) {
			for _, id := range c.Checks {
				a.doubts[id] = "the case " + c.Name + " was left out on a running cluster"
			}
		}
	}
}

// doubtSkipped keeps the properties of a pinned case from passing if each of its
// plays skipped a step that is not optional.
func (p *plan) doubtSkipped(a *assessment, witnesses []*witness) {
	if p.release != nil { // its steps are not kept
		return
	}
	for _, c := range p.pinned {
		plays, skipping := 0, 0
		for _, w := range witnesses {
			if w.start.Case != c.Name {
				continue
			}
			plays++
			if w.skipsPartOf(c) {
				skipping++
			}
		}
		if plays == 0 || skipping < plays {
			continue
		}
		for _, id := range c.Checks {
			a.doubts[id] = "the case " + c.Name + " skipped a step"
		}
	}
}

func (w *witness) skipsPartOf(c cases.Case) bool {
	return slices.ContainsFunc(w.steps, func(s history.Step) bool {
		optional := s.Number <= len(c.Steps) && c.Steps[s.Number-1].Optional
		return s.Skipped && !optional
	})
}

// ofVersion reports whether a feature comes with a version of Mesos.
func ofVersion(feature string) bool {
	return slices.Contains(history.FeaturesOf(""), history.Feature(feature))
}

// avoidableSteps says which steps a run may have steered around: those of known
// defects, or any on a running cluster or once a daemon has crashed for a new reason.
func avoidableSteps(r *report.Report, defects known.List) func(cases.Step) bool {
	crashed := slices.ContainsFunc(r.Failures, func(f report.Failure) bool {
		return f.Known == "" && f.Property == "cluster.survives"
	})
	return func(s cases.Step) bool {
		return crashed || r.Target.Borrowed() || slices.ContainsFunc(defects, func(d known.Defect) bool {
			return slices.ContainsFunc(s.Labels(), func(label string) bool { return slices.Contains(d.Avoid, label) })
		})
	}
}

// follows reports whether a history has the steps of a case, in order.
// Steps that were steered around or raced may have no record of their own.
func (w *witness) follows(c cases.Case, avoidable func(cases.Step) bool) bool {
	// reached[n] is set if the steps so far can account for exactly the first n records.
	reached := make([]bool, len(w.steps)+1)
	reached[0] = true
	racing := false
	for _, s := range c.Steps {
		optional := avoidable(s) || s.Race || racing
		for n := len(w.steps); n >= 0; n-- {
			recorded := n > 0 && reached[n-1] &&
				(w.steps[n-1].Skipped || w.steps[n-1].Label == string(s.Do) || s.Race || racing)
			reached[n] = recorded || reached[n] && optional
		}
		racing = s.Race || racing && avoidable(s)
	}
	return reached[len(w.steps)]
}
