package main

import (
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

// groups yields verdicts by some name, in the order of the names.
func groups(verdicts []verdict, name func(verdict) string) iter.Seq2[string, []verdict] {
	named := map[string][]verdict{}
	for _, v := range verdicts {
		named[name(v)] = append(named[name(v)], v)
	}
	return func(yield func(string, []verdict) bool) {
		for _, name := range slices.Sorted(maps.Keys(named)) {
			if !yield(name, named[name]) {
				return
			}
		}
	}
}

// subject is what a line of gaps is about: a field of an event or a read, or one kind of reply or event.
func subject(v verdict) string {
	switch {
	case v.action == swap:
		return v.kind + " " + v.field
	case v.target.Path == "":
		return v.field + " of " + v.kind
	}
	return v.field
}

// writeGaps writes a line for each field with gaps, with how many of its instances they are, and one example.
func writeGaps(w io.Writer, verdicts []verdict) {
	for name, ofFamily := range groups(verdicts, func(v verdict) string { return shorten(v.kind, 2) }) {
		if !slices.ContainsFunc(ofFamily, verdict.gap) {
			continue
		}
		fmt.Fprintf(w, "Unnoticed in %s\n", name)
		for field, ofField := range groups(ofFamily, subject) {
			first := slices.IndexFunc(ofField, verdict.gap)
			if first < 0 {
				continue
			}
			var counts []string
			for action, ofAction := range groups(ofField, func(v verdict) string { return v.action }) {
				if gaps := tallyOf(ofAction).gaps; gaps > 0 {
					counts = append(counts, fmt.Sprintf("%s %d/%d", action, gaps, len(ofAction)))
				}
			}
			fmt.Fprintf(w, "  %s  %s  %s\n", field, strings.Join(counts, ", "), ofField[first].place())
		}
		fmt.Fprintln(w)
	}
}

// writeEach writes a line for each instance.
func writeEach(w io.Writer, verdicts []verdict) {
	for _, v := range verdicts {
		outcome, why := "UNNOTICED", ""
		switch {
		case v.panicked != "":
			outcome = "PANIC"
		case v.noticed():
			outcome, why = "noticed", fmt.Sprintf("  by %s (%s)", v.violations[0].Property, v.violations[0].Kind)
		case v.excuse != nil:
			outcome, why = "listed", "  as "+v.excuse.class
			if v.excuse.knowable {
				why += ", though knowable"
			}
		case v.inconclusive != "":
			why = "  inconclusive: " + v.inconclusive
		}
		fmt.Fprintf(w, "%-9s  %v  %s  %s%s\n", outcome, v.tamper, v.place(), v.edit, why)
	}
	fmt.Fprintln(w)
}

func writeScore(w io.Writer, verdicts []verdict, s sample) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(name string, t tally) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%.1f%%\n", name, t.noticed, t.gaps, t.listed, t.free, t.score())
	}
	fmt.Fprintln(table, "\tnoticed\tunnoticed\tlisted as other\tclock, prose, fresh id\tscore")
	for name, some := range groups(verdicts, func(v verdict) string { return shorten(v.kind, 1) }) {
		row(name, tallyOf(some))
	}
	all := tallyOf(verdicts)
	row("all", all)
	table.Flush()
	fmt.Fprintf(w, "\n%d instances of %d distinct tampers. Of the noticed, %d break only advisory properties.\n",
		len(verdicts), s.distinct, all.advisory)
	fmt.Fprintf(w, "Of those listed as other, %d could be known: the judge does not check them.\n", all.knowable)
	fmt.Fprintf(w, "Left out, behind a known crash or expired wait: %d places, and %d tampers that have no other.\n",
		s.leftOut, s.leftOutDistinct)
}
