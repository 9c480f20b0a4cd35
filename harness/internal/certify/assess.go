package certify

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/properties"
)

// An assessment is what a bundle's histories show besides its report.
type assessment struct {
	// unlisted are the failures that the report did not have before.
	unlisted []report.Failure
	// doubts say, by property, why it cannot pass though no failure is listed.
	doubts map[string]string
	// unfinished says how the plan was cut short, or is "".
	unfinished string

	// In a bundle of a released plan, caveats say which claims today's checks do not bear out, and besides
	// is what they find that the report does not list. Neither changes a verdict.
	caveats []string
	besides report.Failures
}

// assess sets everything in a report that follows from the histories among some files, whatever it said before.
// Certifying, merging and verifying all decide here, so they cannot disagree.
func (p *plan) assess(r *report.Report, folder string, files []string) (*assessment, error) {
	var shard runner.Shard
	if r.Shard != "" && shard.Set(r.Shard) != nil {
		return nil, fmt.Errorf("%s: the shard %.80q is not of the form I/N", folder, r.Shard)
	}
	if err := p.checkClaims(r); err != nil {
		return nil, err
	}
	elsewhere := func(name string) bool { return path.Dir(name) != historyFolder }
	witnesses, err := p.examine(folder, slices.DeleteFunc(slices.Clone(files), elsewhere))
	if err != nil {
		return nil, err
	}
	claimed := exercisesOf(r)
	r.Properties, r.Cases, r.Coverage = p.blankReport(r.Certificate.Lacks).Properties, len(witnesses), report.Coverage{}
	r.Strict, r.Scope, r.Covered = false, nil, report.CaseSet{}
	a, defects := &assessment{doubts: map[string]string{}}, p.defectsOf(r.Target)
	if err := p.confirmFailures(r, a, folder, files); err != nil {
		return nil, err
	}
	for _, w := range witnesses {
		if err := p.checkTarget(r, w); err != nil {
			return nil, err
		}
		if p.release != nil {
			p.release.narrow(w, r)
			p.release.noteBesides(w, r, a, defects)
		}
		r.AddExercises(w.exercised)
		r.Coverage.Merge(w.coverage)
		a.file(r, w, defects)
	}
	if p.release != nil {
		p.release.keepCounts(r, a, claimed)
	}
	p.doubtLeftOut(r, a, witnesses)
	p.doubtSkipped(a, witnesses)
	p.label(r)
	r.Decide()
	missing, err := p.unplayed(r, shard, witnesses)
	if err != nil {
		return nil, err
	}
	if len(missing) > 0 {
		a.unfinished = "the plan was cut short: there is no whole history of " + some(missing)
	} else if next := p.nextBatches(r.Seed, shard, r.Certificate.Batches, shortIn(r, a.doubts)); len(next) > 0 {
		a.unfinished = "the plan was cut short: it has further cases for the topic " + next[0].Topic +
			", which is short of exercises"
	}
	a.decide(r)
	return a, nil
}

// blankReport lists the properties with their minimums.
func (p *plan) blankReport(lacks []string) *report.Report {
	r := runner.NewReport(p.properties, runner.Choice{}, lacks)
	for i, property := range p.properties {
		r.Properties[i].Minimum = p.minimumOf(property)
	}
	return r
}

func exercisesOf(r *report.Report) map[string]int {
	exercised := map[string]int{}
	for _, p := range r.Properties {
		exercised[p.ID] = p.Exercised
	}
	return exercised
}

// named says which of some defects a failure is, if any.
func named(f report.Failure, defects known.List) report.Failure {
	f.Name(defects.Match(f.Violation))
	return f
}

// confirmFailures judges the history of each listed failure again, and keeps one failure of each group.
func (p *plan) confirmFailures(r *report.Report, a *assessment, folder string, files []string) error {
	var histories []string
	for _, f := range r.Failures {
		if _, found := slices.BinarySearch(files, f.History); !found {
			return unsupported("%s, the history of a failure of %s, is missing", f.History, f.Property)
		}
		histories = append(histories, f.History)
	}
	witnesses, err := p.examine(folder, histories)
	if err != nil {
		return err
	}
	confirmed, defects := report.Failures{}, p.defectsOf(r.Target)
	for n, f := range r.Failures {
		shown := witnesses[n].failures
		i := slices.IndexFunc(shown, func(g report.Failure) bool {
			return g.Property == f.Property && g.Kind == f.Kind
		})
		switch {
		case i < 0 && (p.release == nil || r.Property(f.Property) == nil):
			return unsupported("the report lists a failure of %s, which %s does not show", f.Property, f.History)
		case i < 0:
			a.caveat("The listed failure of %s in %s is none by today's rules. Certify again to be rid of it.",
				f.Property, f.History)
		case p.release == nil || !p.release.changed(f.Property):
			f.Violation, f.Story = shown[i].Violation, shown[i].Story
		}
		f.Seen = 0
		confirmed.Add(named(f, defects))
	}
	r.Failures = confirmed
	return nil
}

// file counts each violation of a history under its failure.
func (a *assessment) file(r *report.Report, w *witness, defects known.List) {
	for _, f := range w.failures {
		f = named(f, defects)
		switch listed := r.Failures.Of(f.Group()); {
		case listed != nil:
			listed.Seen++
		case f.Absence && f.Known == "":
			// The run drops one that no replay shows, since a stalled machine looks the same.
			a.doubts[f.Property] = cmp.Or(a.doubts[f.Property],
				fmt.Sprintf("a wait expired in %s, and no replay confirms it: %s", w.file, f.Detail))
		default:
			r.Failures, a.unlisted = append(r.Failures, f), append(a.unlisted, f)
		}
	}
}

// label says of each failure where it comes from and what it breaks, and counts those that decide.
func (p *plan) label(r *report.Report) {
	var counts report.Counts
	for i := range r.Failures {
		f := &r.Failures[i]
		f.Seen, f.Replay = max(f.Seen, 1), ""
		if f.Case != "" {
			f.Replay = replayCommand(*f, r.Certificate.Flags)
		}
		origin := &counts.New
		if f.Origin = report.New; f.Known != "" {
			f.Origin, origin = report.Inherited, &counts.Inherited
		}
		broken := slices.IndexFunc(p.properties, func(q properties.Property) bool { return q.ID == f.Property })
		switch p.properties[broken].Source {
		case properties.Observed:
			f.Breaks = report.BreaksNothing
			continue
		case properties.Suite:
			f.Breaks = report.BreaksRequirement
			counts.Requirements++
		default:
			f.Breaks = report.BreaksPromise
			counts.Promises++
		}
		*origin++
	}
	r.Certificate.Counts = counts
	r.Fixed = slices.DeleteFunc(r.Fixed, func(id string) bool {
		return slices.ContainsFunc(r.Failures, func(f report.Failure) bool { return f.Known == id })
	})
}

// short reports whether more cases could change the verdict on a property.
func short(p report.Property) bool {
	return p.Lacks == "" && p.Exercised < p.Minimum && p.Status != report.Fail && p.Status != report.Known
}

// shortIn tells the topics that need more cases. A property in doubt needs none, since it cannot pass.
func shortIn(r *report.Report, doubts map[string]string) func(topic string) bool {
	return func(topic string) bool {
		return slices.ContainsFunc(r.Properties, func(p report.Property) bool {
			return p.Topic() == topic && short(p) && doubts[p.ID] == ""
		})
	}
}
