package hunt

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/harness/internal/render"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// Publish writes the comparison into its folder, as JSON and as HTML.
func (c *Comparison) Publish(out string) error {
	var page bytes.Buffer
	err := c.page(out).WriteHTML(&page)
	return errors.Join(report.SaveJSON(out, c), err, report.WriteFile(out, render.HTMLFile, page.Bytes()))
}

var (
	tones = map[Change]render.Tone{
		Regressed: render.Bad, Fixed: render.Good, Advisory: render.Neutral, Undecided: render.Warning,
	}
	verdicts = map[int]render.Cell{
		report.ExitOK:           {Text: "no regression", Tone: render.Good},
		report.ExitFailed:       {Text: string(Regressed), Tone: render.Bad},
		report.ExitInconclusive: {Text: "inconclusive", Tone: render.Warning},
	}
)

func (c *Comparison) page(folder string) render.Page {
	p := render.Page{
		Title: "From " + c.runs[before].Subject() + " to " + c.runs[after].Subject(), Verdict: verdicts[c.ExitCode()],
		Lead: strings.Join(c.totals(), " "), Appendix: []render.Table{c.propertyTable()},
	}
	if c.Old.Simulator || c.New.Simulator {
		p.Notices = append(p.Notices, SimulatorNotice)
	}
	if doubt := c.doubt(); doubt != "" {
		p.Notices = append(p.Notices, "Inconclusive: "+doubt)
	}
	differences := render.Table{Title: "Differences", Head: []string{"Change", "Property", "Known as", "Evidence"}}
	for _, change := range changes {
		for _, d := range c.Of(change) {
			label := render.Cell{Text: string(change), Tone: tones[change]}
			guarantee := c.runs[role(d.FailsOn)].Property(d.Property).Guarantee
			p.Exhibits = append(p.Exhibits,
				render.Exhibit{Failure: d.Failure, Guarantee: guarantee, Labels: []render.Cell{label}, Folder: folder})
			differences.Rows = append(differences.Rows, []render.Cell{
				label, {Text: d.Property, Code: true, Exhibit: len(p.Exhibits)}, {Text: d.Known}, {Text: d.contrast()},
			})
		}
	}
	p.Tables = slices.DeleteFunc([]render.Table{differences, c.featureTable()}, func(t render.Table) bool {
		return len(t.Rows) == 0
	})
	return p
}

func (c *Comparison) featureTable() render.Table {
	table := render.Table{
		Title: "Features", Note: "Cases that need one of these were not played.",
		Head: []string{"Change", "Feature", "Properties"},
	}
	add := func(label render.Cell, features []FeatureChange) {
		for _, f := range features {
			table.Rows = append(table.Rows,
				[]render.Cell{label, {Text: f.Feature, Code: true}, {Text: strings.Join(f.Properties, ", ")}})
		}
	}
	add(render.Cell{Text: string(Regressed), Tone: render.Bad}, c.Lost)
	add(render.Cell{Text: "added", Tone: render.Good}, c.Gained)
	return table
}

func (c *Comparison) propertyTable() render.Table {
	table := render.Table{
		Title: "Every property", Folded: true, Head: []string{"Property", "Old", "New"},
		Note: "What the search saw on each side, before any replay. Nothing is known of an unexercised property.",
	}
	for _, old := range c.runs[before].Properties {
		current := c.runs[after].Property(old.ID)
		table.Rows = append(table.Rows,
			[]render.Cell{{Text: old.ID, Code: true}, {Text: string(old.Status)}, {Text: string(current.Status)}})
	}
	return table
}
