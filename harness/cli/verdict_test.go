package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writeCase saves a case in which f subscribes first, and returns its path.
func writeCase(t *testing.T, head string, steps ...string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "own.yaml")
	text := "format: 1\n" + head + "\nsteps:\n- {do: subscribe, framework: f}\n- " + strings.Join(steps, "\n- ")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestARunThatJudgedLittleIsNoPass(t *testing.T) {
	t.Parallel()
	const run = "run --target sim:offer-names-master --no-pinned --seed 1 --cases 12 --skip operator.* --out "
	expectExit(t, 3, run+t.TempDir()+" --skip offers.well-formed",
		"hidden by offers.well-formed, which --only or --skip leaves out")
	out := t.TempDir()
	expectExit(t, 1, run+out)
	known := " --known " + filepath.Join(out, "known.yaml")
	expectExit(t, 3, run+t.TempDir()+known, "hidden by offers.well-formed, known as LOCAL-1-1")
	expectExit(t, 3, "judge "+filepath.Join(out, "failures/1/first/history.jsonl")+" --out "+t.TempDir()+known+
		" --skip operator.*", "hidden by offers.well-formed")
}

func TestAStepThatIsNotPlayedAsWrittenIsNoPass(t *testing.T) {
	t.Parallel()
	for want, steps := range map[string][]string{
		"own, step 2: skipped kill: there is no task that is alive":     {"{do: kill}"},
		"step 2: skipped decline: there is no offer to f that is stale": {"{do: decline, framework: f, offers: stale}"},
		"no offer to a framework has what create needs: reserved disk":  {"{do: accept, ops: {do: create}}"},
		"step 2: skipped restore-agent: no agent is out":                {"{do: restore-agent}"},
		"step 2: no played executor of f runs": {
			"{do: accept, ops: {do: launch, executor: running}}",
		},
		"step 2: only the framework's own roles were suppressed": {"{do: reconnect, suppressed: db}"},
		"step 2: await-retry waited for nothing":                 {"{do: await-retry}"},
		"step 3: no other framework is connected, so f killed its own": {
			"{do: accept, ops: {do: launch}}", "{do: kill, flaw: foreign-task}",
		},
		"step 3: db has nothing to unreserve": {
			"{do: operate, ops: {do: reserve}}", "{do: operate, role: db, ops: {do: unreserve}}",
		},
		"step 4: its call was sent alone": {
			"{do: subscribe, framework: g}", "{do: teardown, framework: g}",
			"{do: decline, race: true}", "{do: revive}",
		},
	} {
		expectExit(t, 3, "replay "+writeCase(t, "", steps...)+" --target sim --out "+t.TempDir(), want)
	}
	const run = "run --target sim --no-pinned --cases 2 --seed 1 --pinned "
	expectExit(t, 3, run+writeCase(t, "", "{do: kill}")+" --out "+t.TempDir(), "not as written: own, step 2")
	expectExit(t, 3, run+writeCase(t, "checks: offers.single-use", "{do: hold}")+" --out "+t.TempDir(),
		"own: it did not reach offers.single-use")
	ensemble := writeCase(t, "cluster: {durable: true, masters: 3}", "{do: hold}")
	expectExit(t, 3, run+ensemble+" --out "+t.TempDir(), "own: it was not played: it needs zookeeper")
}

func TestAPassingReplayTellsAndSavesWhatItPlayed(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	name := writeCase(t, "", "{do: kill, optional: true}",
		`{do: accept, ops: {do: launch, resources: "cpus:9;ports:2"}}`)
	expectExit(t, 0, "replay "+name+" --target sim --out "+out, "PLAYED  own", "t1 TASK_RUNNING",
		"note: own, step 2: skipped kill", "note: own, step 3: launch got cpus:3.9 of the cpus:9")
	r := loadReport(t, out)
	if len(r.Departures) != 2 || len(r.Plays) != 1 {
		t.Fatalf("got %+v and %d plays", r.Departures, len(r.Plays))
	}
	expectExit(t, 0, "judge "+filepath.Join(out, r.Plays[0].History)+" --out "+t.TempDir(), "2 steps (2 judged)")
}

func TestAFailoverTimeoutOfZeroIsSent(t *testing.T) {
	t.Parallel()
	replay := "replay " + writeCase(t, "",
		"{do: subscribe, framework: g, failover: 0s}", "{do: disconnect, framework: g}")
	expectExit(t, 0, replay+" --target sim --out "+t.TempDir())
	expectExit(t, 1, replay+" --target sim:failover-never-expires --out "+t.TempDir(), "failover timeout of 0s")
}

func TestAFailoverTimeoutThatRunsOutUnawaitedIsNoFailure(t *testing.T) {
	t.Parallel()
	name := writeCase(t, "", "{do: subscribe, framework: g, failover: 2100ms}", "{do: disconnect, framework: g}",
		"{do: await-heartbeat}", "{do: await-heartbeat}", "{do: await-heartbeat}", "{do: await-heartbeat}")
	expectExit(t, 3, "replay "+name+" --target sim --out "+t.TempDir(), "the failover timeout of g ran out")
}

func TestATaskCanNameTheVolumeOfAFailedCreate(t *testing.T) {
	t.Parallel()
	name := writeCase(t, "checks: volumes.invalid-refused",
		`{do: accept, ops: [{do: reserve, resources: "disk:512"}, {do: create, flaw: too-large}, `+
			`{do: launch, volume: true}]}`)
	expectExit(t, 0, "replay "+name+" --target sim --out "+t.TempDir(), "t1 TASK_ERROR")
}
