package render

import (
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

var badgeColours = map[Tone]string{Good: "#1a7f37", Bad: "#c4232f", Warning: "#946200", Neutral: "#66707c"}

// A badgePart is one coloured field of a badge.
type badgePart struct {
	Text, Colour               string
	X, Width, TextX, TextWidth int
}

func writeBadge(w io.Writer, r *report.Report) error {
	const letter, margin = 6, 7
	var badge struct {
		Title string
		Width int
		Parts []badgePart
	}
	add := func(text, colour string) {
		length := letter * utf8.RuneCountInString(text)
		badge.Parts = append(badge.Parts,
			badgePart{text, colour, badge.Width, length + 2*margin, badge.Width + margin, length})
		badge.Width += length + 2*margin
	}
	result, counts := verdict(r), r.Certificate.Counts
	badge.Title = fmt.Sprintf("%s: %s. Failures: %v.", clip(PageOf(r, "").Title, 200), result.Text, counts)
	subject := fmt.Sprintf("mesoscheck plan %d", r.Certificate.Plan)
	if !r.Target.Simulator { // the version decides which features are asked for
		subject += ", Mesos " + clip(r.Target.Version, 24)
	}
	add(subject, "#3d444d")
	add(result.Text, badgeColours[result.Tone])
	if counts != (report.Counts{}) {
		add(fmt.Sprintf("%d inherited, %d new", counts.Inherited, counts.New), "#3d444d")
		add(fmt.Sprintf("%d documented, %d suite", counts.Promises, counts.Requirements), "#565f6a")
	}
	return templates.ExecuteTemplate(w, "badge.svg", badge)
}
