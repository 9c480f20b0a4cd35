package hunt

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/render"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

func sideOf(t *testing.T, b build) Side { return Side{Lab: b.open(t)} }

func listed(c *Comparison) []string {
	var lines []string
	for _, d := range c.Differences {
		lines = append(lines, fmt.Sprintf("%s %s on %s in %d steps", d.Change, d.Property, d.FailsOn, d.Steps))
	}
	return slices.Sorted(slices.Values(lines))
}

func TestCompare(t *testing.T) {
	ignoring := build{fault: "filters-ignored"}
	for name, test := range map[string]struct {
		old, current build
		played       cases.Case
		want         []string
		exit         int
	}{
		"a regression": {
			build{}, ignoring, caseOf(hold, decline, longFilter, revive),
			[]string{"regressed filters.honoured on new in 2 steps"}, 1,
		},
		"a fix": {ignoring, build{}, caseOf(hold, longFilter), []string{"fixed filters.honoured on old in 2 steps"}, 0},
		"a crash": {
			build{}, build{fault: "abort-on-repeated-group-task"}, caseOf(decline, sameID),
			[]string{"regressed cluster.survives on new in 2 steps"}, 1,
		},
		"an advisory difference": {
			build{advisory: true}, build{advisory: true, breaks: always},
			caseOf(), []string{"advisory test.planted on new in 1 steps"}, 0,
		},
		"an intermittent regression": {
			build{}, build{breaks: every(3, 1)}, caseOf(), []string{"regressed test.planted on new in 1 steps"}, 1,
		},
		"a failure of both": {ignoring, ignoring, caseOf(longFilter), nil, 0},
		"chance, on both":   {build{breaks: every(4, 0)}, build{breaks: every(4, 1)}, caseOf(), nil, 0},
		"chance, just once": {build{}, build{breaks: every(1000, 1)}, caseOf(), nil, 0},
		"a regression behind a fixed failure": {
			ignoring, build{fault: "group-shares-ports"}, caseOf(longFilter, samePort),
			[]string{"fixed filters.honoured on old in 2 steps", "regressed tasks.ports-exclusive on new in 2 steps"},
			1,
		},
		"a regression that looks like a failure of both": {
			build{breaks: func(l *model.Model) bool { return !has(l, cases.Revive) }},
			build{breaks: always}, caseOf(hold, revive, hold),
			[]string{"regressed test.planted on new in 2 steps"}, 1,
		},
		"an old side that never gets far enough": {
			build{fault: "heartbeat-first"}, ignoring, caseOf(longFilter),
			[]string{
				"fixed http.subscribe-opens-stream on old in 1 steps", "undecided filters.honoured on new in 2 steps",
			}, 3,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := Compare(t.Context(), sideOf(t, test.old), sideOf(t, test.current), runner.Plan{
				Pinned: []cases.Case{test.played}, Out: t.TempDir(),
			})
			if !slices.Equal(listed(c), test.want) || c.ExitCode() != test.exit || c.Problem != "" {
				t.Errorf("got %q, exit %d and problem %q; want %q and exit %d",
					listed(c), c.ExitCode(), c.Problem, test.want, test.exit)
			}
		})
	}
}

func TestAFailureOfBothSidesThatHidesTheRestIsNoPass(t *testing.T) {
	blind := build{fault: "offer-names-master"}
	c := Compare(t.Context(), sideOf(t, blind), sideOf(t, blind), runner.Plan{Seed: 1, Cases: 4, Out: t.TempDir()})
	if c.ExitCode() != report.ExitInconclusive || !strings.Contains(c.Problem, "hidden by offers.well-formed") {
		t.Errorf("got exit %d and %q", c.ExitCode(), c.Problem)
	}
}

func TestBothSidesPlayWhatTheOlderCan(t *testing.T) {
	t.Parallel()
	plan := runner.Plan{
		Seed: 1, Cases: 6, Out: t.TempDir(), Choice: runner.Choice{Only: []string{"filters.*", "quota.*"}},
		Pinned: []cases.Case{caseOf(), caseOf(cases.Step{Do: cases.Quota, Role: "web", Limit: "cpus:1"})},
	}
	c := Compare(t.Context(), sideOf(t, build{}), sideOf(t, build{version: "1.8.1"}), plan)
	if old, current := c.runs[before].Covered, c.runs[after].Covered; old != current || c.Cases != 7 {
		t.Errorf("the sides played %v and %v; want the same 7 cases", old, current)
	}
	lost := slices.ContainsFunc(c.Lost, func(f FeatureChange) bool {
		return slices.Contains(f.Properties, "quota.limit-honoured")
	})
	if !lost || len(c.Gained) > 0 || c.ExitCode() != report.ExitFailed {
		t.Errorf("lost %v, gained %v, exit %d; want the loss of quota to be a regression",
			c.Lost, c.Gained, c.ExitCode())
	}
}

func TestKnownDefectIsNamedAndNotExcused(t *testing.T) {
	t.Parallel()
	out, file := t.TempDir(), filepath.Join(t.TempDir(), "known.yaml")
	text := fmt.Sprintf(
		"format: 1\ndefects: [{id: <ACME-1>, case: %s, signatures: [{property: filters.honoured, kind: .+}]}]",
		cases.Pinned()[0].Name)
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	defects, err := known.List{}.Amend(file)
	if err != nil {
		t.Fatal(err)
	}
	plan := runner.Plan{Pinned: []cases.Case{caseOf(longFilter)}, Known: defects, Out: out}
	c := Compare(t.Context(), sideOf(t, build{}), sideOf(t, build{fault: "filters-ignored"}), plan)
	if err := c.Publish(out); err != nil || c.ExitCode() != report.ExitFailed {
		t.Fatalf("exit %d, and %v", c.ExitCode(), err)
	}
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(out, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	var saved Comparison
	if err := json.Unmarshal([]byte(read(report.FileName)), &saved); err != nil || len(saved.Differences) != 1 {
		t.Fatalf("%+v, and %v", saved, err)
	}
	var printed strings.Builder
	c.WriteText(&printed, out)
	d := saved.Differences[0]
	for _, pair := range [][2]string{
		{printed.String(), "REGRESSED  filters.honoured (known as <ACME-1>)"}, {printed.String(), SimulatorNotice},
		{read(render.HTMLFile), "&lt;ACME-1&gt;"}, {read(d.Case), "refuse: 1000"},
		{read(d.OtherHistory), "DECLINE"}, {d.Replay, "--strict"},
	} {
		if !strings.Contains(pair[0], pair[1]) {
			t.Errorf("%q is not in:\n%.2000s", pair[1], pair[0])
		}
	}
}

func TestInterruptedComparisonIsNoPass(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	plan := runner.Plan{Seed: 1, Cases: 1_000_000, Out: t.TempDir(), Progress: func(runner.Progress) { interrupt() }}
	if c := Compare(ctx, sideOf(t, build{}), sideOf(t, build{}), plan); c.ExitCode() != report.ExitInconclusive {
		t.Errorf("exit %d, with problem %q", c.ExitCode(), c.Problem)
	}
}

func TestChanceOfSplit(t *testing.T) {
	for counts, significant := range map[[3]int]bool{
		{5, 5, 5}: true, {4, 5, 5}: false, {5, 5, 0}: false, {8, 40, 40}: true, {7, 40, 40}: false, {0, 5, 5}: false,
	} {
		if chance := chanceOfSplit(counts[0], counts[1], counts[2]); chance <= significance != significant {
			t.Errorf("%d of %d against none of %d has a chance of %g", counts[0], counts[1], counts[2], chance)
		}
	}
}

func TestCrashIsTheSameOnAnotherLine(t *testing.T) {
	crash := func(kind string) properties.Violation {
		return properties.Violation{Property: "cluster.survives", Kind: kind}
	}
	var o runner.Outcome
	o.Violations = []properties.Violation{crash("master metrics.cpp:712")}
	for kind, want := range map[string]bool{
		"master metrics.cpp:865": true, "master master.cpp:712": false, "agent metrics.cpp:712": false,
	} {
		if _, same := signatureOf(crash(kind), nil).in(o, nil); same != want {
			t.Errorf("%s: the same crash is %v", kind, same)
		}
	}
}
