package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// PageOf lays out a report whose files are in a folder.
func PageOf(r *report.Report, folder string) Page {
	p := Page{
		Title: r.Subject(), Verdict: verdict(r), Exhibits: Exhibits(r, folder), Notices: notices(r),
		Lead:     fmt.Sprintf("Properties: %s. %d cases, %d steps, %.1f s.", r.Tally(), r.Cases, r.Steps, r.Seconds),
		Tables:   []Table{topicTable(r)},
		Appendix: []Table{factTable(r), propertyTable(r), coverageTable(r.Coverage)},
	}
	if c := r.Certificate; c != nil {
		if product := c.Product.String(); product != "" {
			p.Title = product + ": " + p.Title
		}
		p.Lead = fmt.Sprintf("Failures: %v. %s", c.Counts, p.Lead)
	}
	return p
}

var tones = map[string]Tone{
	string(report.Pass): Good, string(report.Conformant): Good,
	string(report.Fail): Bad, string(report.NotConformant): Bad,
	string(report.Known): Warning, string(report.Inconclusive): Warning, string(report.Incomplete): Warning,
}

func label[S ~string](status S) Cell {
	return Cell{Text: string(status), Tone: cmp.Or(tones[string(status)], Neutral)}
}

func verdict(r *report.Report) Cell {
	switch exit := r.ExitCode(); {
	case r.Certificate != nil && r.Target.Simulator:
		return label("simulator, not certified")
	case r.Certificate != nil:
		return label(r.Certificate.Verdict)
	case exit == report.ExitFailed:
		return label(report.Fail)
	case exit == report.ExitInconclusive:
		return label(report.Inconclusive)
	case r.Count(report.Known) > 0:
		return Cell{Text: "pass, with known defects", Tone: Warning}
	}
	return label(report.Pass)
}

func notices(r *report.Report) []string {
	var list []string
	if r.Target.Simulator {
		list = append(list, report.SimulatorNotice)
	}
	if r.Certificate != nil {
		for _, gap := range r.Certificate.Gaps {
			list = append(list, "Incomplete: "+gap+".")
		}
	} else if doubt := r.Doubt(); doubt != "" {
		list = append(list, "Inconclusive: "+doubt)
	}
	for _, id := range r.Fixed {
		list = append(list, id+" no longer shows.")
	}
	return list
}

// byTopic cuts a report into one for each topic.
func byTopic(r *report.Report) []*report.Report {
	var parts []*report.Report
	index := map[string]*report.Report{}
	for _, p := range r.Properties {
		if index[p.Topic()] == nil {
			index[p.Topic()] = &report.Report{}
			parts = append(parts, index[p.Topic()])
		}
		index[p.Topic()].Properties = append(index[p.Topic()].Properties, p)
	}
	return parts
}

func topicTable(r *report.Report) Table {
	t := Table{Title: "Verdicts by topic", Head: []string{"Topic", "Verdict", "Properties", "Exercises", "Notes"}}
	for _, part := range byTopic(r) {
		topic, exercises := part.Properties[0].Topic(), 0
		for _, p := range part.Properties {
			exercises += p.Exercised
		}
		status, notes := topicVerdict(r, part)
		notes.Exhibit = firstExhibit(r, topic+".")
		t.Rows = append(t.Rows,
			[]Cell{{Text: topic, Code: true}, status, {Text: part.Tally()}, {Text: strconv.Itoa(exercises)}, notes})
	}
	return t
}

func topicVerdict(r, part *report.Report) (status, notes Cell) {
	if c := r.Certificate; c != nil {
		i := slices.IndexFunc(c.Topics, func(t report.TopicVerdict) bool {
			return t.Topic == part.Properties[0].Topic()
		})
		if i >= 0 {
			return label(c.Topics[i].Verdict), Cell{Text: strings.Join(c.Topics[i].Reasons, "; ")}
		}
	}
	var failed []string
	for _, p := range part.Properties {
		if p.Status == report.Fail || p.Status == report.Known {
			failed = append(failed, p.ID)
		}
	}
	notes = Cell{Text: strings.Join(failed, ", ")}
	if slices.ContainsFunc(part.Properties, r.Fails) {
		return label(report.Fail), notes
	} else if part.Count(report.Fail) > 0 {
		return Cell{Text: "advisory failure", Tone: Warning}, notes
	}
	for _, worst := range []report.Status{report.Known, report.Inconclusive, report.Pass, report.Unexercised} {
		if part.Count(worst) > 0 {
			return label(worst), notes
		}
	}
	return label(report.Unsupported), notes
}

func firstExhibit(r *report.Report, prefix string) int {
	return 1 + slices.IndexFunc(r.Failures, func(f report.Failure) bool {
		return strings.HasPrefix(f.Property+".", prefix)
	})
}

func propertyTable(r *report.Report) Table {
	t := Table{
		Title: "Properties and their exercises", Folded: true,
		Head: []string{"Property", "Status", "Exercises", "Guarantee"},
	}
	for _, p := range r.Properties {
		exercises, guarantee := strconv.Itoa(p.Exercised), p.Guarantee
		if p.Lacks != "" {
			exercises = "lacks " + p.Missing()
		} else if p.Minimum > 0 {
			exercises += fmt.Sprintf(" (minimum %d)", p.Minimum)
		}
		if p.Advisory {
			guarantee = "Advisory: " + guarantee
		}
		t.Rows = append(t.Rows, []Cell{
			{Text: p.ID, Code: true, Exhibit: firstExhibit(r, p.ID+".")},
			label(p.Status), {Text: exercises}, {Text: guarantee},
		})
	}
	return t
}

func factTable(r *report.Report) Table {
	t := Table{Title: "What was run"}
	add := func(name, value string) {
		if value != "" {
			t.Rows = append(t.Rows, []Cell{{Text: name}, {Text: value, Code: true}})
		}
	}
	add("Target", r.Target.Name)
	for _, name := range slices.Sorted(maps.Keys(r.Target.Digests)) {
		add(name, r.Target.Digests[name])
	}
	add("Suite", strings.TrimSpace("mesoscheck "+r.Suite))
	add("Seed", strconv.FormatUint(r.Seed, 10))
	add("Shard", r.Shard)
	if r.Judged > 0 {
		add("Steps judged", fmt.Sprintf("%d of %d", r.Judged, r.Steps))
		for _, remark := range r.Remarks(false) {
			kind, text, _ := strings.Cut(remark, ": ")
			add(strings.ToUpper(kind[:1])+kind[1:], text)
		}
	}
	if c := r.Certificate; c != nil {
		add("Plan", fmt.Sprintf("%d (%s)", c.Plan, c.Fingerprint))
		add("Date", c.Date)
		for _, command := range c.Commands {
			add("Run it again", command)
		}
	}
	return t
}

func coverageTable(coverage report.Coverage) Table {
	const mostNamed = 50
	t := Table{Title: "Coverage", Folded: true, Head: []string{"Kind", "Distinct", "Times seen"}}
	for _, kind := range slices.Sorted(maps.Keys(coverage)) {
		counts := coverage[kind]
		names := report.ByCount(counts)
		var seen []string
		for _, name := range names[:min(len(names), mostNamed)] {
			seen = append(seen, fmt.Sprintf("%s ×%d", name, counts[name]))
		}
		if len(names) > mostNamed {
			seen = append(seen, fmt.Sprintf("and %d rarer", len(names)-mostNamed))
		}
		t.Rows = append(t.Rows,
			[]Cell{{Text: kind}, {Text: strconv.Itoa(len(names))}, {Text: strings.Join(seen, ", ")}})
	}
	return t
}
