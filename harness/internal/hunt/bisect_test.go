package hunt

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/properties"
)

// bisectHistory bisects builds given by letter, and returns the result with how many were opened.
func bisectHistory(t *testing.T, history string) (string, int) {
	opened := map[string]*runner.Lab{}
	b := Bisection{Case: caseOf(longFilter), Repeat: 15, Progress: func(Probe) {}}
	for i, letter := range history {
		b.Targets = append(b.Targets, fmt.Sprintf("%c%d", letter, i))
	}
	b.WithLab = func(target string, use func(*runner.Lab) error) error {
		builds := map[byte]build{
			'g': {}, 'b': {fault: "filters-ignored"}, 'r': {breaks: every(8, 0)}, 'e': {fault: "heartbeat-first"},
		}
		builds['s'] = build{flags: []string{"--min_allocatable_resources=cpus:100"}}
		chosen, starts := builds[target[0]]
		if !starts {
			return errors.New("it does not start")
		} else if opened[target] == nil {
			opened[target] = chosen.open(t)
		}
		return use(opened[target])
	}
	boundary, err := b.Find(t.Context())
	if err != nil {
		return err.Error(), len(opened)
	}
	return boundary.String(), len(opened)
}

// A build is good, bad, rarely bad, bad in an earlier step, skips the step for want of an offer, or does not start (x).
func TestBisect(t *testing.T) {
	for history, want := range map[string]string{
		"gb":     "filters.honoured (offered) first fails on b1, after g0.",
		"bbbgg":  "first passes on g3, after b2.",
		"grrrr":  "test.planted (shown) first fails on r1, after g0.",
		"ggbbg":  "first fails on b2, after g1.",
		"xggxbx": "first fails on b4, after g2.\nOr already on x3, which was skipped.",
		"gegbb":  "first fails on b3, after g2.",
		"geb":    "first fails on b2, after g0.\nOr already on e1, which was skipped.",
		"gsb":    "first fails on b2, after g0.\nOr already on s1, which was skipped.",
		"ggg":    ErrNoChange.Error(),
		"bb":     ErrNoChange.Error(),
		"xbx":    "fewer than two of the targets can play the case",
	} {
		t.Run(history, func(t *testing.T) {
			t.Parallel()
			if got, _ := bisectHistory(t, history); !strings.HasSuffix(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestBisectOpensFewTargets(t *testing.T) {
	t.Parallel()
	got, opened := bisectHistory(t, strings.Repeat("g", 21)+strings.Repeat("b", 12))
	if !strings.HasSuffix(got, "on b21, after g20.") || opened > 7 {
		t.Errorf("got %q, from %d targets", got, opened)
	}
}

func TestGitStatus(t *testing.T) {
	failure := func(property, defect string) []report.Failure {
		return []report.Failure{{Violation: properties.Violation{Property: property}, Known: defect}}
	}
	for name, test := range map[string]struct {
		report    report.Report
		exercised int
		checks    []string
		want      int
	}{
		"a pass":              {report.Report{}, 1, []string{"a"}, GitGood},
		"the failure":         {report.Report{Failures: failure("a", "")}, 1, []string{"a"}, GitBad},
		"a known defect":      {report.Report{Failures: failure("a", "ACME-1")}, 1, []string{"a"}, GitBad},
		"another failure":     {report.Report{Failures: failure("b", "ACME-1")}, 1, []string{"a"}, GitSkip},
		"any, without checks": {report.Report{Failures: failure("b", "")}, 1, nil, GitBad},
		"not reached":         {report.Report{}, 0, []string{"a"}, GitSkip},
		"a cluster broke":     {report.Report{Problem: "it broke"}, 1, []string{"a"}, GitSkip},
	} {
		test.report.Properties = []report.Property{
			{ID: "a", Exercised: test.exercised, Demanded: true}, {ID: "b", Exercised: 1},
		}
		if test.report.Decide(); GitStatus(&test.report, []cases.Case{{Checks: test.checks}}) != test.want {
			t.Errorf("%s does not give %d", name, test.want)
		}
	}
}
