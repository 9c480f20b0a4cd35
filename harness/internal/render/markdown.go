package render

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// summaryBudget keeps a summary well below the 1 MiB that GitHub shows of one.
const summaryBudget = 500_000

func writeMarkdown(w io.Writer, r *report.Report) error {
	var b strings.Builder
	page := PageOf(r, "")
	fmt.Fprintf(&b, "# %s: %s\n\n%s\n\n", escape(page.Title), escape(page.Verdict.Text), escape(page.Lead))
	for _, notice := range page.Notices {
		fmt.Fprintf(&b, "> %s\n\n", escape(notice))
	}
	markdownTable(&b, page.Tables[0])
	for i, e := range page.Exhibits {
		if b.Len() > summaryBudget {
			fmt.Fprintf(&b, "%d more failures are in %s.\n\n", len(page.Exhibits)-i, report.FileName)
			break
		}
		fmt.Fprintf(&b, "## %s\n\n", escape(e.Property))
		if len(e.Labels) > 0 {
			fmt.Fprintf(&b, "Labels: %s.\n\n", escape(joinTexts(e.Labels, "; ")))
		}
		e.Story = e.Story[max(len(e.Story)-mostLines, 0):]
		b.WriteString(codeBlock(r.Explain(e.Failure)))
	}
	markdownTable(&b, factTable(r))
	_, err := io.WriteString(w, b.String())
	return err
}

func markdownTable(b *strings.Builder, t Table) {
	head := t.Head
	if head == nil {
		head = make([]string, len(t.Rows[0]))
	}
	fmt.Fprintf(b, "## %s\n\n| %s |\n|%s\n", t.Title, strings.Join(head, " | "), strings.Repeat("---|", len(head)))
	for _, row := range t.Rows {
		for _, cell := range row {
			text := escape(cell.Text)
			if cell.Tone == Bad {
				text = "**" + text + "**"
			}
			fmt.Fprintf(b, "| %s ", text)
		}
		b.WriteString("|\n")
	}
	b.WriteString("\n")
}

// active matches what has a meaning within a line, also to GitHub: links without brackets, mentions,
// emoji and formulas.
var active = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#$@!]|:\\S|(?i:www)\\.")

// escape makes text stay text, anywhere but at the start of a line.
func escape(text string) string {
	return active.ReplaceAllStringFunc(clip(text, mostRunes), func(match string) string {
		switch {
		case match[0] == ':':
			return `\:` + escape(match[1:])
		case len(match) > 1:
			return match[:3] + `\.`
		}
		return `\` + match
	})
}

// codeBlock indents every line, which no text can break out of.
func codeBlock(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(strings.TrimRight("    "+clip(line, mostRunes), " ") + "\n")
	}
	return b.String() + "\n"
}
