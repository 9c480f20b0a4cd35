package cli

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

func loadReport(t *testing.T, folder string) *report.Report {
	t.Helper()
	r, err := report.Load(folder)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAFailureIsShrunkReplayedJudgedAndThenKnown(t *testing.T) {
	t.Parallel()
	const hunt = "run --target sim:filters-ignored --no-pinned --seed 1 --cases 40 --only filters.honoured --out "
	out := t.TempDir()
	expectExit(t, 1, hunt+out, "FAIL  filters.honoured",
		"f declines o1", "failed 5 of 5 replays", report.SimulatorNotice)
	f := loadReport(t, out).Failures[0]
	if _, err := os.Stat(filepath.Join(out, "failures/1/first/master.log")); err != nil || f.Steps > 2 {
		t.Errorf("the failure has %d steps, and its first log: %v", f.Steps, err)
	}
	expectExit(t, 1, strings.TrimPrefix(f.Replay, "mesoscheck ")+" --out "+t.TempDir(), "FAIL  filters.honoured")
	expectExit(t, 0, "replay "+filepath.Join(out, f.Case)+" --target sim --out "+t.TempDir())
	expectExit(t, 1, "judge "+filepath.Join(out, f.History)+" --out "+t.TempDir(),
		"FAIL  filters.honoured", report.SimulatorNotice)

	known := " --known " + filepath.Join(out, "known.yaml")
	expectExit(t, 0, hunt+t.TempDir()+known, "known: LOCAL-1-1")
	expectExit(t, 1, hunt+t.TempDir()+known+" --strict", "known as LOCAL-1-1")
	expectExit(t, 0, "run --target sim --cases 0 --only filters.honoured --out "+t.TempDir()+known, "fixed: LOCAL-1-1")
	expectExit(t, 2, hunt+out, "never overwritten")
}

func TestNothingExercisedIsNoPass(t *testing.T) {
	t.Parallel()
	name := filepath.Join(t.TempDir(), "empty.yaml")
	err := os.WriteFile(name, []byte("format: 1\nchecks: [filters.honoured]\nsteps: [{do: hold}]"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	expectExit(t, 3, "replay "+name+" --target sim --out "+t.TempDir(), "did not reach filters.honoured")
	expectExit(t, 3, "run --target sim --no-pinned --cases 0 --out "+t.TempDir(), "no property was exercised")
	expectExit(t, 3, "run --target sim --no-pinned --cases 2 --seed 1 --require failover.one-leader --out "+t.TempDir(),
		"unsupported")
}

func TestMistakesAreNamed(t *testing.T) {
	name := filepath.Join(t.TempDir(), "typo.yaml")
	if err := os.WriteFile(name, []byte("format: 1\nsteps:\n  - {do: subscibe, framework: f}"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("MESOSCHECK_TARGET", "")
	t.Setenv("CI", "true")
	const typo = `typo.yaml:3: steps[0].do: "subscibe" is not known; did you mean "subscribe"?`
	for line, phrase := range map[string]string{
		"run":                "in CI the target must be named",
		"run --target mesos": "docker:IMAGE",
		"run --target sim --only ofers.conserved": `did you mean "offers.conserved"`,
		"run --target sim --master-flag=--port=1": "port",
		"run --target sim --shard 3/2 --seed 1":   "I from 1 to N",
		"run --target sim --zookeeper local:/":    "--zookeeper must be",
		"run --cazes 1":                           "unknown flag",
		"replay " + name:                          typo,
		"explain offers.conservd":                 `did you mean "offers.conserved"`,
		"judge " + name + " --out " + t.TempDir(): "not a history",
	} {
		expectExit(t, 2, line, phrase)
	}
	expectExit(t, 0, "explain maintenance.rescind-scoped", "MESOS-7882", "--target sim:")
	expectExit(t, 0, "list --faults --json", `"property": "offers.conserved"`)
}

// An interrupter cancels a run as soon as it prints something.
type interrupter context.CancelFunc

func (i interrupter) Write(p []byte) (int, error) { i(); return len(p), nil }

func TestAnInterruptedRunLeavesAReport(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	out, root := t.TempDir(), rootCommand()
	root.SetArgs([]string{"run", "--target", "sim", "--duration", "1h", "--out", out})
	root.SetOut(interrupter(cancel))
	root.SetErr(interrupter(cancel))
	status, r := execute(ctx, root), loadReport(t, out)
	if status != report.ExitInconclusive || r.Count(report.Pass) > 0 || r.Count(report.Inconclusive) == 0 {
		t.Errorf("exit %d with %s, want it inconclusive", status, r.Tally())
	}
}
