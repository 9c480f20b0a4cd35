package hunt

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// A Comparison is how two targets differ. Its paths are relative to its own folder.
type Comparison struct {
	Format  int          `json:"format"`
	Kind    string       `json:"kind"` // "comparison"
	Suite   string       `json:"suite"`
	Old     cluster.Info `json:"old"`
	New     cluster.Info `json:"new"`
	Seed    uint64       `json:"seed"`
	Cases   int          `json:"cases"` // played on each side
	Steps   int          `json:"steps"` // on both together
	Seconds float64      `json:"seconds"`
	// Exercised is how many properties were put to the test on both sides.
	Exercised int `json:"exercised"`
	// Problem says why there may be more differences than are listed.
	Problem     string       `json:"problem,omitempty"`
	Differences []Difference `json:"differences"`
	// Elusive lists what showed on one side only, but too seldom to rule out chance.
	Elusive []Difference    `json:"elusive,omitempty"`
	Lost    []FeatureChange `json:"lost,omitempty"` // each is a regression
	Gained  []FeatureChange `json:"gained,omitempty"`

	runs map[role]*report.Report
}

// A Change is the sort of a difference.
type Change string

// The changes.
const (
	Regressed Change = "regressed" // only the new side breaks a required property
	Fixed     Change = "fixed"     // only the old side does
	Advisory  Change = "advisory"  // only one side breaks an advisory property
	Undecided Change = "undecided" // one side breaks a property, and the other could not be cleared of it
)

var changes = []Change{Regressed, Fixed, Advisory, Undecided}

// A Difference is a failure of one side, with what the other side did in the same case.
type Difference struct {
	Change   Change `json:"change"`
	FailsOn  string `json:"fails_on"` // old or new
	Advisory bool   `json:"advisory,omitempty"`
	report.Failure
	OtherReplays int      `json:"other_replays"` // none of which showed it
	OtherHistory string   `json:"other_history,omitempty"`
	Instead      []string `json:"instead,omitempty"` // the violations in that history
}

// A FeatureChange is a feature that one side has, with the properties that are unsupported without it.
type FeatureChange struct {
	Feature    string   `json:"feature"`
	Properties []string `json:"properties"`
}

// Of lists the differences of one sort.
func (c *Comparison) Of(change Change) []Difference {
	return slices.DeleteFunc(slices.Clone(c.Differences), func(d Difference) bool { return d.Change != change })
}

// ExitCode is the command's exit status.
func (c *Comparison) ExitCode() int {
	switch {
	case len(c.Of(Regressed))+len(c.Lost) > 0:
		return report.ExitFailed
	case c.doubt() != "":
		return report.ExitInconclusive
	}
	return report.ExitOK
}

// doubt says why a regression cannot be ruled out.
func (c *Comparison) doubt() string {
	for _, d := range c.Of(Undecided) {
		if c.Problem == "" && role(d.FailsOn) == after && !d.Advisory {
			return fmt.Sprintf(
				"the new side breaks %s, and the old side fails too early in that case to tell whether it does",
				d.Property)
		}
	}
	return c.Problem
}

// WriteText prints the comparison, whose files are in a folder.
func (c *Comparison) WriteText(w io.Writer, folder string) {
	for _, change := range changes {
		for _, d := range c.Of(change) {
			explained := strings.TrimPrefix(c.runs[role(d.FailsOn)].Explain(d.Failure), "FAIL")
			fmt.Fprintf(w, "%s%s      %s\n\n",
				strings.ToUpper(string(change)), explained, report.Printable(d.contrast()))
		}
	}
	for _, line := range c.summary() {
		fmt.Fprintln(w, report.Printable(line))
	}
	if folder != "" {
		fmt.Fprintln(w, "Report:", report.Printable(filepath.Join(folder, report.FileName)))
	}
	if doubt := c.doubt(); doubt != "" {
		fmt.Fprintln(w, "INCONCLUSIVE:", report.PrintableLines(doubt))
	}
	if c.Old.Simulator || c.New.Simulator {
		fmt.Fprintln(w, SimulatorNotice)
	}
}

// SimulatorNotice goes with every result that rests on the simulator.
const SimulatorNotice = "The simulator ran, not Mesos. To test Mesos, name docker:IMAGE or local:PREFIX."

// contrast says what the other side did.
func (d Difference) contrast() string {
	text := fmt.Sprintf("It fails on the %s side, and in none of %d replays on the %s side",
		d.FailsOn, d.OtherReplays, role(d.FailsOn).other())
	if len(d.Instead) > 0 {
		text += ", which breaks " + strings.Join(d.Instead, " and ")
	}
	return text + "."
}

func (c *Comparison) summary() []string {
	var lines []string
	say := func(label any, format string, args ...any) {
		lines = append(lines, fmt.Sprintf("%-10v ", label)+fmt.Sprintf(format, args...))
	}
	for _, lost := range c.Lost {
		say(Regressed, "%s is gone, so these are unsupported: %s", lost.Feature, strings.Join(lost.Properties, ", "))
	}
	for _, change := range changes {
		for _, d := range c.Of(change) {
			say(change, "%s", d.title())
		}
	}
	for _, gained := range c.Gained {
		say("added", "%s, which was not compared", gained.Feature)
	}
	return slices.Concat(lines, []string{
		"Old: " + c.runs[before].Subject() + ".", "New: " + c.runs[after].Subject() + ".",
	}, c.totals())
}

// totals says how much was found, and how much was tried.
func (c *Comparison) totals() []string {
	lines := []string{c.tally()}
	if len(c.Elusive) > 0 {
		lines = append(lines,
			fmt.Sprintf(`Failures too rare to tell the sides apart: %d; see "elusive" in the report.`, len(c.Elusive)))
	}
	return append(lines, fmt.Sprintf(
		"%d cases on each side exercised %d of %d properties on both; %d steps, %.1f s, seed %d.",
		c.Cases, c.Exercised, len(c.runs[before].Properties), c.Steps, c.Seconds, c.Seed))
}

func (d Difference) title() string {
	title := fmt.Sprintf("%s (%s)", d.Property, d.Kind)
	if d.Change != Regressed && d.Change != Fixed {
		title += " fails on the " + d.FailsOn + " side"
	}
	if d.Known != "" {
		title += ": " + d.Known
	}
	return title
}

func (c *Comparison) tally() string {
	if len(c.Differences)+len(c.Lost) == 0 {
		return "No difference was confirmed."
	}
	return fmt.Sprintf("%d regressed, %d fixed, %d advisory, %d undecided.",
		len(c.Of(Regressed))+len(c.Lost), len(c.Of(Fixed)), len(c.Of(Advisory)), len(c.Of(Undecided)))
}
