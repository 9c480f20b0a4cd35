package runner

import (
	"errors"

	"github.com/mesoscheck/mesoscheck/harness/internal/render"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// Publish writes every form of a report into its folder.
func Publish(r *report.Report, out string) error {
	return errors.Join(r.Save(out), WriteKnown(r, out), render.Save(r, out))
}
