package hunt

import (
	"slices"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// The exit codes that "git bisect run" understands.
const (
	GitGood = 0
	GitBad  = 1
	GitSkip = 125
	GitStop = 128
)

// GitStatus judges the replay of some cases for "git bisect run". A commit is bad if it
// breaks a property in their checks, or any property if one of them has no checks.
func GitStatus(r *report.Report, played []cases.Case) int {
	sought := func(f report.Failure) bool {
		return slices.ContainsFunc(played, func(c cases.Case) bool {
			return len(c.Checks) == 0 || slices.Contains(c.Checks, f.Property)
		})
	}
	switch {
	case slices.ContainsFunc(r.Failures, sought):
		return GitBad
	case len(r.Failures) > 0 || r.ExitCode() != report.ExitOK:
		return GitSkip
	}
	return GitGood
}
