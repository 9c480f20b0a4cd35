package certify

import (
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A release is what is kept of a plan that is no longer played, so that its bundles still verify.
// Its generator, its judge and its pages are not kept. Today's checks stand in for its judge, as far as they look
// for what it looked for, and a bundle is held to its verdicts and not to every step, count and byte.
type release struct {
	*planFile
	checks       []properties.Property // today's, for the properties that it claimed
	catalogue    []properties.Property // all of today's
	defectsToday known.List
}

// changed reports whether today's check of a property is known to differ from that of the release, or is gone.
func (rel *release) changed(id string) bool { return slices.Contains(rel.Changed, id) }

func (rel *release) claim(id string) releasedClaim {
	return rel.Properties[slices.IndexFunc(rel.Properties, func(c releasedClaim) bool { return c.ID == id })]
}

func (c releasedClaim) knows(kind string) bool {
	return slices.ContainsFunc(c.Kinds, func(glob string) bool {
		matched, _ := path.Match(glob, kind)
		return matched || glob == "*"
	})
}

func (c releasedCase) playable(lacks []string) bool {
	return !slices.ContainsFunc(c.Needs, func(need string) bool { return slices.Contains(lacks, need) })
}

// narrow keeps of a history's violations those that the release would have reported, and that the report must
// therefore list. It knew only its own kinds. It stopped at the first violation that was not benign, and went on
// only to report a crash. Where an agent crashed, it took all that was not benign for a symptom.
func (rel *release) narrow(w *witness, r *report.Report) {
	listsAbsence := slices.ContainsFunc(r.Failures, func(f report.Failure) bool { return f.Absence })
	unexplainedWait := func(f report.Failure) bool { return f.Absence && !listsAbsence }
	stops := func(f report.Failure) bool { return !rel.claim(f.Property).Benign }
	knew := func(f report.Failure) bool {
		sameProperty := func(listed report.Failure) bool { return listed.Property == f.Property }
		if rel.changed(f.Property) { // only the report and an expired wait tell what the release found
			return slices.ContainsFunc(r.Failures, sameProperty) || unexplainedWait(f)
		}
		sameKind := func(listed report.Failure) bool { return sameProperty(listed) && listed.Kind == f.Kind }
		return rel.claim(f.Property).knows(f.Kind) || slices.ContainsFunc(r.Failures, sameKind)
	}
	found := slices.DeleteFunc(w.failures, func(f report.Failure) bool {
		return !knew(f) || stops(f) && w.agentCrashed()
	})
	stop, stopAt := slices.IndexFunc(found, stops), math.MaxInt
	if stop >= 0 {
		stopAt = found[stop].At
	}
	w.failures = nil
	for i, f := range found {
		_, crash := w.exits[f.At]
		reported := i == stop || f.At < stopAt || crash
		if reported && (!rel.changed(f.Property) || unexplainedWait(f)) {
			w.failures = append(w.failures, f)
		}
	}
	// The release may have waited for something that is no longer owed.
	if stop >= 0 || w.expired && listsAbsence {
		w.derailed, w.inconclusive = true, ""
	}
}

func (w *witness) agentCrashed() bool {
	for _, daemon := range w.exits {
		if slices.ContainsFunc(w.start.Agents, func(a history.Agent) bool { return a.Name == daemon }) {
			return true
		}
	}
	return false
}

// noteBesides notes what today's catalogue finds in a history and the report does not list.
// Such a failure is named by today's known defects, and not by those of the plan.
func (rel *release) noteBesides(w *witness, r *report.Report, a *assessment, defects known.List) {
	for _, f := range w.today {
		if r.Failures.Of(report.GroupOf(f.Violation, defects)) == nil {
			a.besides.Add(named(f, runner.KnownFor(rel.defectsToday, r.Target)))
		}
	}
}

// keepCounts puts the claimed counts of exercises back into a report that has today's, since releases count
// differently. A claim holds if today's count reaches it or the minimum, so that a verdict cannot rest on more.
func (rel *release) keepCounts(r *report.Report, a *assessment, claimed map[string]int) {
	for i := range r.Properties {
		p := &r.Properties[i]
		switch needed := min(claimed[p.ID], max(p.Minimum, 1)); {
		case p.Exercised >= needed:
		case rel.changed(p.ID):
			a.caveat("The check of %s has changed since, and counts %d of its %d exercises.",
				p.ID, p.Exercised, claimed[p.ID])
		default:
			continue
		}
		p.Exercised = claimed[p.ID]
	}
}

func (a *assessment) caveat(format string, args ...any) {
	a.caveats = append(a.caveats, fmt.Sprintf(format, args...))
}

// numbered stands in for the generated cases of a released plan, of which only the seeds and numbers are known.
func numbered(batches []report.Batch, shard runner.Shard) []cases.Case {
	var all []cases.Case
	for _, b := range batches {
		for i := range b.Cases {
			if b.Topic != "" || shard.Has(i) {
				all = append(all, cases.Case{Name: fmt.Sprintf("case-%d-%d", b.Seed, i+1)})
			}
		}
	}
	return all
}

var generatedName = regexp.MustCompile(`^.*(-\d+-\d+)$`)

// numberedName gives a generated case the name that it has in [numbered].
func numberedName(name string) string { return generatedName.ReplaceAllString(name, "case$1") }

// verdictsOf keeps those parts of a report that no later judge or wording may change.
func verdictsOf(r *report.Report) *report.Report {
	kept := &report.Report{Cases: r.Cases, Certificate: &report.Certificate{Counts: r.Certificate.Counts}}
	for _, t := range r.Certificate.Topics {
		kept.Certificate.Topics = append(kept.Certificate.Topics,
			report.TopicVerdict{Topic: t.Topic, Verdict: t.Verdict})
	}
	for _, p := range r.Properties {
		kept.Properties = append(kept.Properties, report.Property{ID: p.ID, Status: p.Status, Minimum: p.Minimum})
	}
	for _, f := range r.Failures {
		kept.Failures = append(kept.Failures, report.Failure{
			Violation: properties.Violation{Property: f.Property, Kind: f.Kind},
			Known:     f.Known, Origin: f.Origin, Breaks: f.Breaks,
		})
	}
	return kept
}

var verdictWords = regexp.MustCompile(`(?i)\b(not )?(conformant|certified|supported|incomplete)\b|<failure|<error`)

// sameVerdicts reports whether two renderings of a report give the same verdicts, in the same order.
func sameVerdicts(a, b []byte) bool {
	return slices.Equal(verdictWords.FindAllString(string(a), -1), verdictWords.FindAllString(string(b), -1))
}
