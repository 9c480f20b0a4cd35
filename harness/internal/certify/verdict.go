package certify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// decide sets the verdict on each topic, and on the whole.
func (a *assessment) decide(r *report.Report) {
	c := r.Certificate
	c.Gaps, c.Topics = nil, nil
	gap := func(applies bool, text string) {
		if applies {
			c.Gaps = append(c.Gaps, text)
		}
	}
	gap(r.Problem != "", r.Problem)
	gap(a.unfinished != "", a.unfinished)
	gap(r.Shard != "", "this is shard "+r.Shard+"; join the shards with mesoscheck merge")
	partial := len(c.Gaps) > 0
	for _, feature := range []history.Feature{history.PlayedExecutor, history.Faults} {
		gap(slices.Contains(c.Lacks, string(feature)),
			fmt.Sprintf("the cases that need %s cannot be played on this kind of target", feature))
	}
	gap(r.Judged > 0 && r.Blindness() != "", r.Blindness()) // plan 1 did not count what it judged
	gap(r.Target.Simulator, "the simulator is for practice, and never gets a certificate")

	for _, p := range r.Properties {
		if !slices.ContainsFunc(c.Topics, func(t report.TopicVerdict) bool { return t.Topic == p.Topic() }) {
			c.Topics = append(c.Topics, a.decideTopic(r, p.Topic(), partial))
		}
	}
	has := func(v report.Verdict) bool {
		return slices.ContainsFunc(c.Topics, func(t report.TopicVerdict) bool { return t.Verdict == v })
	}
	switch {
	case has(report.NotConformant):
		c.Verdict = report.NotConformant
	case has(report.Incomplete) || len(c.Gaps) > 0:
		c.Verdict = report.Incomplete
	default:
		c.Verdict = report.Conformant
	}
}

// precedence orders verdicts so that a topic has the last one that any of its properties has.
var precedence = []report.Verdict{
	report.AdvisoryOnly, report.NotSupported, report.Conformant, report.Incomplete, report.NotConformant,
}

func (a *assessment) decideTopic(r *report.Report, topic string, partial bool) report.TopicVerdict {
	t := report.TopicVerdict{Topic: topic, Verdict: report.AdvisoryOnly}
	for _, p := range r.Properties {
		if p.Topic() != topic {
			continue
		}
		verdict, reason := a.decideProperty(r, p)
		if verdict == report.Conformant && partial {
			verdict = report.Incomplete
		}
		if slices.Index(precedence, verdict) > slices.Index(precedence, t.Verdict) {
			t.Verdict = verdict
		}
		if reason != "" && !slices.Contains(t.Reasons, reason) {
			t.Reasons = append(t.Reasons, reason)
		}
	}
	return t
}

func (a *assessment) decideProperty(r *report.Report, p report.Property) (verdict report.Verdict, reason string) {
	var causes []string
	for _, f := range r.Failures {
		cause := f.Known
		if cause == "" {
			cause = f.Origin
		}
		if f.Property == p.ID && !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	slices.Sort(causes)
	switch {
	case p.Advisory && len(causes) > 0:
		return report.AdvisoryOnly, p.ID + " fails, but is advisory"
	case p.Advisory:
		return report.AdvisoryOnly, ""
	case len(causes) > 0:
		return report.NotConformant, fmt.Sprintf("%s fails (%s)", p.ID, strings.Join(causes, ", "))
	case ofVersion(p.Lacks):
		return report.NotSupported, "this version of Mesos has no " + p.Lacks
	case extra(history.Feature(p.Lacks)):
		return report.AdvisoryOnly, "not tested with " + p.Lacks + ", which the plan does not ask for"
	case p.Lacks != "":
		return report.Incomplete, "this kind of target has no " + p.Lacks
	case a.doubts[p.ID] != "":
		return report.Incomplete, p.ID + ": " + a.doubts[p.ID]
	case short(p):
		return report.Incomplete, fmt.Sprintf("%s has %d of %d exercises", p.ID, p.Exercised, p.Minimum)
	}
	return report.Conformant, ""
}
