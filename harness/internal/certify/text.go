package certify

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// WriteText prints the verdicts of a certification. Only new failures are told in full.
func WriteText(w io.Writer, r *report.Report) {
	say := sayer(w)
	c := r.Certificate
	for _, f := range r.Failures {
		if f.Origin == report.New {
			fmt.Fprintln(w, r.Explain(f))
		}
	}
	for _, t := range c.Topics {
		name, verdict := t.Topic, t.Verdict
		for i := range max(len(t.Reasons), 1) {
			say("%-13s %-15s %s", name, verdict, strings.Join(t.Reasons[i:min(i+1, len(t.Reasons))], ""))
			name, verdict = "", ""
		}
	}
	say("")
	say("%s: %s.", strings.TrimPrefix(c.Product.String()+": "+r.Subject(), ": "), strings.ToUpper(string(c.Verdict)))
	say("Failures: %v.", c.Counts)
	say("Plan %d, seed %d: %d cases, %d steps, %.1f s.", c.Plan, r.Seed, r.Cases, r.Steps, r.Seconds)
	for _, gap := range c.Gaps {
		fmt.Fprintln(w, "Incomplete:", report.PrintableLines(gap)+".")
	}
	if r.Target.Simulator {
		say(report.SimulatorNotice)
	}
}

// WriteText prints the verdicts of a verified bundle, and apart from them whatever is known besides.
func (v *Verified) WriteText(w io.Writer) {
	WriteText(w, v.Report)
	say := sayer(w)
	for _, caveat := range v.Caveats {
		say("%s", caveat)
	}
	if len(v.Besides) > 0 {
		say("")
		say("Today's checks find besides, which is no part of the verdict of plan %d:", v.Certificate.Plan)
	}
	for _, f := range v.Besides {
		say("  %s (%s), %s; seen in %d of the histories", f.Property, f.Kind, cmp.Or(f.Known, report.New), f.Seen)
		say("      %s: %s", f.History, f.Detail)
	}
}

// sayer returns a function that prints one line, whatever its arguments hold.
func sayer(w io.Writer) func(format string, args ...any) {
	return func(format string, args ...any) {
		fmt.Fprintln(w, strings.TrimRight(report.Printable(fmt.Sprintf(format, args...)), " "))
	}
}
