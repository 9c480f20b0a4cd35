package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// expectExit runs the command, and checks its status and that it printed some phrases.
func expectExit(t *testing.T, status int, line string, phrases ...string) {
	t.Helper()
	var printed strings.Builder
	root := rootCommand()
	root.SetArgs(strings.Split(line, " "))
	root.SetOut(&printed)
	root.SetErr(&printed)
	if got := execute(t.Context(), root); got != status {
		t.Fatalf("%s: exit %d, want %d:\n%s", line, got, status, &printed)
	}
	for _, phrase := range phrases {
		if !strings.Contains(printed.String(), phrase) {
			t.Errorf("%s: %q is not in:\n%s", line, phrase, &printed)
		}
	}
}

func filterCase(t *testing.T) string {
	name := filepath.Join(t.TempDir(), "filter.yaml")
	text := "format: 1\nchecks: [filters.honoured]\nsteps: [{do: subscribe, framework: f}, {do: decline, refuse: 1000}]"
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestCompareGivesEachSideItsOwnFlags(t *testing.T) {
	t.Parallel()
	compare := "compare --cases 0 --no-pinned --pinned " + filterCase(t) + " --out "
	const own = "--master-flag=--max_completed_tasks_per_framework=77"
	out := t.TempDir()
	expectExit(t, 1, compare+out+" sim sim:filters-ignored --new-"+own[2:],
		"REGRESSED  filters.honoured", "--target sim:filters-ignored "+own)
	old, _ := report.Load(filepath.Join(out, "old"))
	if current, _ := report.Load(filepath.Join(out, "new")); old.Scope.Flags == current.Scope.Flags {
		t.Error("both sides had the same flags")
	}
	expectExit(t, 0, compare+t.TempDir()+" sim:filters-ignored sim", "FIXED  filters.honoured")
	expectExit(t, 0, compare+t.TempDir()+" sim:filters-ignored sim:filters-ignored", "No difference was confirmed.")
	expectExit(t, 2, compare+t.TempDir()+" sim ", "a target is empty")
}

func TestBisectExitStatus(t *testing.T) {
	t.Parallel()
	bisect := "bisect --repeat 5 " + filterCase(t)
	expectExit(t, 0, bisect+" sim sim:filters-ignored", "first fails on sim:filters-ignored, after sim.", "not Mesos")
	expectExit(t, 1, bisect+" sim sim", "the same result")
	expectExit(t, 2, bisect+" sim dokcer:a sim:filters-ignored", "is not a target")
	expectExit(t, 3, bisect+" sim local:"+t.TempDir()+" sim:filters-ignored", "which was skipped")
}

func TestReplayForGitBisect(t *testing.T) {
	t.Parallel()
	for rest, status := range map[string]int{
		"sim": 0, "sim:filters-ignored": 1, "sim:heartbeat-first": 125, "local:" + t.TempDir(): 125,
		"dokcer:a": 128, "sim --repeet 3": 128, "sim no-such-case.yaml": 128,
	} {
		expectExit(t, status, "replay --git-bisect "+filterCase(t)+" --out "+t.TempDir()+" --target "+rest)
	}
	expectExit(t, 128, "replay --git-bisect")
}

func TestMergedShardsCoverTheWholeRun(t *testing.T) {
	t.Parallel()
	run := func(more string) (string, report.CaseSet) {
		out := t.TempDir()
		expectExit(t, 0,
			"run --target sim --only filters.honoured --cases 5 --pinned "+filterCase(t)+" --out "+out+more)
		r, _ := report.Load(out)
		return out, r.Covered
	}
	first, _ := run(" --seed 1 --shard 1/2")
	second, _ := run(" --seed 1 --shard 2/2")
	stray, _ := run(" --seed 2 --shard 2/2")
	_, whole := run(" --seed 1")
	_, other := run(" --seed 2")
	out := t.TempDir()
	expectExit(t, 2, "merge "+first+" "+stray+" --out "+out, "they differ in --seed: 1 against 2")
	expectExit(t, 0, "merge "+second+" "+first+" --out "+out)
	if merged, _ := report.Load(out); merged.Covered != whole || whole == other || whole.Count < 6 {
		t.Errorf("the shards cover %v, the whole run %v, and a run with another seed %v", merged.Covered, whole, other)
	}
}

func TestTwoTargetsAreComparedOnOneClusterAtATime(t *testing.T) {
	t.Parallel()
	const compare = "compare sim sim:filters-ignored --parallel 1 --no-pinned --seed 1 --cases 10 " +
		"--only filters.honoured"
	expectExit(t, 1, compare+" --out "+t.TempDir(), "filters.honoured")
}
