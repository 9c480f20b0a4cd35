package certify

import (
	"fmt"
	"io"
	"strings"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// WriteText prints the verdicts of a certification. Only new failures are told in full.
func WriteText(w io.Writer, r *report.Report) {
	say := func(format string, args ...any) {
		fmt.Fprintln(w, strings.TrimRight(report.Printable(fmt.Sprintf(format, args...)), " "))
	}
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
