package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// A measure is one column of figures.
type measure struct {
	heading, format string
	of              func(*report.Failure) float64
}

var measures = []measure{
	{"CASES", "%.0f", func(f *report.Failure) float64 { return float64(f.FoundAfter) }},
	{"FOUND IN", "%.1f s", func(f *report.Failure) float64 { return f.FoundSeconds }},
	{"STEPS", "%.0f", func(f *report.Failure) float64 { return float64(f.Steps) }},
	{"SHRUNK IN", "%.1f s", func(f *report.Failure) float64 { return f.ShrinkSeconds }},
}

// writeTable prints a row for each fault, and then the median and the worst of those that were caught.
func writeTable(out io.Writer, results []result, took time.Duration) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(start string, cell func(measure) string, end string) {
		for _, m := range measures {
			start += "\t" + cell(m)
		}
		fmt.Fprintf(table, "%s\t%s\n", start, end)
	}
	row("FAULT\tCAUGHT BY", func(m measure) string { return m.heading }, "ALSO BROKE")
	var catches []*report.Failure
	for _, r := range results {
		if r.catch == nil {
			row(r.Name+"\tMISSED", func(measure) string { return "-" }, strings.Join(r.others, " "))
			continue
		}
		catches = append(catches, r.catch)
		row(r.Name+"\t"+r.Property, func(m measure) string { return fmt.Sprintf(m.format, m.of(r.catch)) },
			strings.Join(r.others, " "))
	}
	if len(catches) > 0 {
		row("\tmedian", func(m measure) string { return m.ranked(catches, len(catches)/2) }, "")
		row("\tworst", func(m measure) string { return m.ranked(catches, len(catches)-1) }, "")
	}
	table.Flush()
	fmt.Fprintf(out, "\nCaught %d of %d in %v. FOUND IN includes the deadline that proves an absence.\n",
		len(catches), len(results), took.Round(time.Second))
}

// ranked formats the figure that has a given rank, counting from the lowest.
func (m measure) ranked(catches []*report.Failure, rank int) string {
	figures := make([]float64, len(catches))
	for i, catch := range catches {
		figures[i] = m.of(catch)
	}
	slices.Sort(figures)
	return fmt.Sprintf(m.format, figures[rank])
}
