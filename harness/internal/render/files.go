package render

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// The names of the rendered files in a report's folder.
const (
	HTMLFile     = "report.html"
	JUnitFile    = "junit.xml"
	MarkdownFile = "summary.md"
	BadgeFile    = "badge.svg"
)

// Files renders a report whose histories are in a folder, and returns the results
// by name. The same input gives the same bytes. Only a certification has a badge.
func Files(r *report.Report, folder string) (map[string][]byte, error) {
	forms := map[string]func(io.Writer, *report.Report) error{
		HTMLFile:     func(w io.Writer, r *report.Report) error { return PageOf(r, folder).WriteHTML(w) },
		JUnitFile:    writeJUnit,
		MarkdownFile: writeMarkdown,
	}
	if r.Certificate != nil {
		forms[BadgeFile] = writeBadge
	}
	files := map[string][]byte{}
	for name, write := range forms {
		var text bytes.Buffer
		if err := write(&text, r); err != nil {
			return nil, fmt.Errorf("rendering %s: %w", name, err)
		}
		files[name] = text.Bytes()
	}
	return files, nil
}

// Save writes the [Files] of a report into its folder.
func Save(r *report.Report, folder string) error {
	files, err := Files(r, folder)
	for name, data := range files {
		err = errors.Join(err, report.WriteFile(folder, name, data))
	}
	return err
}
