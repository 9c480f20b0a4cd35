package report

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// SimulatorNotice goes with every output of a run on the simulator.
const SimulatorNotice = "The simulator ran, not Mesos. To test Mesos, name a target: " +
	"--target (or MESOSCHECK_TARGET, or make's TARGET) docker:IMAGE or local:PREFIX."

// Printable replaces the characters that would act on a terminal, so that text from a cluster or a file stays text.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		} else if !unicode.IsGraphic(r) {
			return '?'
		}
		return r
	}, text)
}

// Subject says what was tested.
func (r *Report) Subject() string {
	t := r.Target
	subject := "Mesos " + t.Version
	if t.Simulator {
		subject = "the simulator"
	}
	if t.Emulated != "" {
		subject += ", emulating " + t.Emulated
	}
	return fmt.Sprintf("%s (%s)", subject, t.Name)
}

// Count is how many properties have a status.
func (r *Report) Count(status Status) int {
	n := 0
	for _, p := range r.Properties {
		if p.Status == status {
			n++
		}
	}
	return n
}

// Tally reads like "80 pass, 3 known, 2 unexercised".
func (r *Report) Tally() string {
	var parts []string
	for _, status := range []Status{Pass, Known, Fail, Unsupported, Unexercised, Inconclusive} {
		if n := r.Count(status); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", status))
		}
	}
	return strings.Join(parts, ", ")
}

// WriteText prints the report, whose files are in a folder. Unless it is verbose, passes are only counted.
func (r *Report) WriteText(w io.Writer, folder string, verbose bool) {
	say := func(format string, args ...any) { fmt.Fprintln(w, Printable(fmt.Sprintf(format, args...))) }
	for _, p := range r.Properties {
		quiet := p.Status == Pass || p.Status == Inconclusive || p.Status != Known && p.Status != Fail && r.Cases < 50
		if verbose || !quiet || p.Demanded {
			say("%-12s %-40s %s", p.Status, p.ID, p.note())
		}
	}
	r.writePlays(say, folder)
	for _, f := range r.Failures {
		if r.explains(f) {
			fmt.Fprintf(w, "\n%s", r.Explain(f))
		}
	}
	fmt.Fprintln(w)
	var listed []string
	for _, f := range r.Failures {
		if f.Known != "" && !slices.Contains(listed, f.Known) {
			listed = append(listed, f.Known)
			say("known: %s: %s", f.Known, f.Symptom)
		}
	}
	for _, id := range r.Fixed {
		say("fixed: %s no longer shows, and excused nothing", id)
	}
	for _, remark := range r.Remarks(verbose) {
		say("%s", remark)
	}
	say("%s: %s.", r.Subject(), r.Tally())
	say("%s.", r.Extent())
	if folder != "" {
		say("Report: %s", filepath.Join(folder, FileName))
	}
	if reason := r.Doubt(); reason != "" {
		fmt.Fprintln(w, "INCONCLUSIVE:", PrintableLines(reason))
	}
	if r.Target.Simulator {
		say(SimulatorNotice)
	}
}

// PrintableLines is [Printable] for text whose line breaks are to be kept.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = Printable(lines[i])
	}
	return strings.Join(lines, "\n")
}

func (p Property) note() string {
	if p.Lacks != "" {
		return "the target lacks " + Printable(p.Missing())
	}
	note := fmt.Sprintf("exercised %d times", p.Exercised)
	if p.Advisory {
		note += "; advisory"
	}
	return note
}

// SeedNote reads ", seed 7". It is empty for the seed of a replay, which generates nothing.
func SeedNote(seed uint64) string {
	if seed == 0 {
		return ""
	}
	return fmt.Sprint(", seed ", seed)
}

// Extent reads like "40 cases, 800 steps (790 judged), 2.5 s, seed 7".
func (r *Report) Extent() string {
	return fmt.Sprintf("%d cases, %d steps (%d judged), %.1f s%s",
		r.Cases, r.Steps, r.Judged, r.Seconds, SeedNote(r.Seed))
}

// Remarks say what the run did not play or judge.
// Unless they are verbose, they leave out the built-in cases that do not suit the target.
func (r *Report) Remarks(verbose bool) []string {
	var lines []string
	for _, d := range r.Departures {
		if !d.Allowed {
			lines = append(lines, "not as written: "+d.String())
		} else if verbose || !d.BuiltIn {
			lines = append(lines, "note: "+d.String())
		}
	}
	if len(r.Hidden) > 0 {
		lines = append(lines,
			fmt.Sprintf("unjudged: %d steps came after a violation: %s", sum(r.Hidden), commonest(r.Hidden)))
	}
	if len(r.Retried) > 0 {
		lines = append(lines,
			fmt.Sprintf("repeated: %d plays were inconclusive: %s", sum(r.Retried), commonest(r.Retried)))
	}
	return lines
}

// writePlays tells the plays that no failure tells.
func (r *Report) writePlays(say func(string, ...any), folder string) {
	indented := func(format string, args ...any) {
		say("%s", strings.TrimRight("      "+fmt.Sprintf(format, args...), " "))
	}
	for _, play := range r.Plays {
		if slices.ContainsFunc(r.Failures, func(f Failure) bool { return f.FoundIn == play.Case && r.explains(f) }) {
			continue
		}
		say("")
		say("PLAYED  %s", play.Case)
		writeStory(indented, play.Story)
		indented("History: %s", filepath.Join(folder, play.History))
	}
}

// explains reports whether the text tells a failure in full.
func (r *Report) explains(f Failure) bool { return f.Known == "" || r.Strict }

// Explain tells a failure so that its reader can act on it.
func (r *Report) Explain(f Failure) string {
	var b strings.Builder
	say := func(format string, args ...any) {
		b.WriteString(strings.TrimRight("      "+Printable(fmt.Sprintf(format, args...)), " ") + "\n")
	}
	title, p := f.Property, r.Property(f.Property)
	if f.Known != "" {
		title += " (known as " + f.Known + ")"
	}
	if p != nil && p.Advisory {
		title += " (advisory)"
	}
	b.WriteString("FAIL  " + Printable(title) + "\n")
	if p != nil {
		say("%s", p.Guarantee)
	}
	say("")
	writeStory(say, f.Story)
	say("")
	say("%s.", strings.TrimSuffix(f.Detail, "."))
	if f.Replay != "" {
		say("")
		say("%s", f.Provenance())
		say("%s", f.Replay)
	}
	return b.String()
}

// Provenance says how a failure was found, and how reliably it shows.
func (f Failure) Provenance() string {
	text := "Seen in " + f.FoundIn
	if f.Seen > 1 {
		text += fmt.Sprintf(" and %d more", f.Seen-1)
	}
	if f.ShrunkFrom > f.Steps {
		text += fmt.Sprintf("; shrunk from %d steps", f.ShrunkFrom)
	}
	if f.Replays > 0 {
		text += fmt.Sprintf("; failed %d of %d replays", f.Reproduced, f.Replays)
	}
	return text + "."
}

func writeStory(say func(string, ...any), story []Line) {
	const widest, mostOutcomes = 48, 8
	width := 0
	for _, line := range story {
		if len(line.Text) <= widest {
			width = max(width, len(line.Text))
		}
	}
	for _, line := range story {
		label, outcomes := "audit", line.Outcomes
		if line.Number > 0 {
			label = strconv.Itoa(line.Number)
		}
		if extra := len(outcomes) - mostOutcomes; extra > 1 {
			outcomes = append(outcomes[:mostOutcomes:mostOutcomes], fmt.Sprintf("and %d more", extra))
		}
		if len(line.Text) > widest || len(outcomes) == 0 {
			outcomes = append([]string{""}, outcomes...)
		}
		say("%-5s %-*s   %s", label, width, line.Text, outcomes[0])
		for _, outcome := range outcomes[1:] {
			say("%-5s %-*s   %s", "", width, "", outcome)
		}
	}
}
