// Package render turns a report into HTML, JUnit XML, Markdown and a badge.
// Text from a cluster or a file stays text in each of them.
package render

import (
	"embed"
	"html/template"
	"io"
	"strings"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// A Page is one self-contained HTML file. Only the title is needed; empty parts are left out.
type Page struct {
	Title   string
	Verdict Cell
	Lead    string // a sentence below the title
	Notices []string
	// Tables come first, then the exhibits, then the appendix.
	Tables   []Table
	Exhibits []Exhibit
	Appendix []Table
}

// A Table is a section of a page.
type Table struct {
	Title  string
	Note   string
	Folded bool // it opens on a click
	Head   []string
	Rows   [][]Cell
}

// A Cell is text. One with a tone is drawn as a coloured label.
type Cell struct {
	Text string
	Tone Tone
	Code bool
	// Exhibit links to that exhibit of the page, counted from 1.
	Exhibit int
}

// A Tone colours a label.
type Tone string

// The tones.
const (
	Good    Tone = "good"
	Bad     Tone = "bad"
	Warning Tone = "warning"
	Neutral Tone = "neutral"
)

// An Exhibit is one failure on a page.
type Exhibit struct {
	report.Failure
	Guarantee string
	Labels    []Cell
	// Folder is the report folder that the failure's paths start from.
	Folder string
}

// Exhibits returns the failures of a report whose files are in a folder, in the report's order.
func Exhibits(r *report.Report, folder string) []Exhibit {
	exhibits := make([]Exhibit, len(r.Failures))
	for i, f := range r.Failures {
		exhibits[i] = Exhibit{Failure: f, Labels: labels(r, f), Folder: folder}
		if p := r.Property(f.Property); p != nil {
			exhibits[i].Guarantee = p.Guarantee
		}
	}
	return exhibits
}

func labels(r *report.Report, f report.Failure) []Cell {
	var cells []Cell
	if f.Known != "" {
		cells = append(cells, Cell{Text: "known as " + f.Known, Tone: Warning})
	}
	if f.Origin == report.New {
		cells = append(cells, Cell{Text: f.Origin, Tone: Bad})
	} else if f.Origin != "" {
		cells = append(cells, Cell{Text: f.Origin, Tone: Neutral})
	}
	if p := r.Property(f.Property); p != nil && p.Advisory {
		cells = append(cells, Cell{Text: "advisory", Tone: Neutral})
	} else if f.Breaks != "" {
		cells = append(cells, Cell{Text: "breaks " + f.Breaks, Tone: Neutral})
	}
	return cells
}

// These limits keep a page small and quick, however long the histories are.
const (
	mostDrawn    = 25 // exhibits with a timeline
	mostLines    = 60 // of a story
	mostOutcomes = 12 // of a line
	mostRunes    = 2000
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"text": func(s string) string { return clip(s, mostRunes) },
}).ParseFS(templateFiles, "templates/*"))

// A shown is an exhibit as the template needs it.
type shown struct {
	Exhibit
	Number   int
	Lines    []storyLine
	Earlier  int // lines that are left out
	Timeline *timeline
	Trouble  string // why there is no timeline
}

type storyLine struct {
	report.Line
	More int // outcomes that are left out
	Last bool
}

// WriteHTML writes the page, with a timeline for each exhibit whose history can be read.
func (p Page) WriteHTML(w io.Writer) error {
	data := struct {
		Page
		Shown []shown
	}{Page: p}
	for i, e := range p.Exhibits {
		data.Shown = append(data.Shown, show(e, i+1))
	}
	return templates.ExecuteTemplate(w, "page.html", data)
}

func show(e Exhibit, number int) shown {
	s := shown{Exhibit: e, Number: number, Earlier: max(len(e.Story)-mostLines, 0)}
	for i, line := range e.Story[s.Earlier:] {
		more := max(len(line.Outcomes)-mostOutcomes, 0)
		line.Outcomes = line.Outcomes[:len(line.Outcomes)-more]
		s.Lines = append(s.Lines, storyLine{line, more, s.Earlier+i == len(e.Story)-1})
	}
	var err error
	if number > mostDrawn {
		s.Trouble = "the page holds too many failures; run mesoscheck judge on this history"
	} else if s.Timeline, err = loadTimeline(e, number); err != nil {
		s.Trouble = err.Error()
	}
	return s
}

// clip makes text printable, and cuts it to a number of characters.
func clip(text string, most int) string {
	for i := range text {
		if most--; most < 0 {
			text = text[:i] + "…"
			break
		}
	}
	return report.Printable(text)
}

func joinTexts(cells []Cell, separator string) string {
	var texts []string
	for _, cell := range cells {
		texts = append(texts, cell.Text)
	}
	return strings.Join(texts, separator)
}
