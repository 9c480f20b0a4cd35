package cluster

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mesoscheck/mesoscheck/cases"
)

func TestNothingOutlivesAKilledHarness(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, spec string) {
		needNamespaces(t, spec)
		f, harness := startHarness(t, spec, Options{Upgrade: spec}) // which in Docker takes a second container
		volumes := f.volumes(t)
		_, err := Clean(t.Context())
		must(t, err)
		if !f.remains(t) {
			t.Fatal("Clean touched a live run")
		}
		must(t, harness.Kill())
		eventually(t, "all has gone", func() bool {
			if spec == "sim" { // It has no process that could remove its folder.
				_, _ = Clean(t.Context())
			}
			return !f.remains(t, volumes...)
		})
	})
}

func TestNothingOutlivesAKilledHarnessWithOpenPorts(t *testing.T) {
	f, harness := startHarness(t, "local:"+lookAlikePrefix(t), Options{InsecureOpenPorts: true})
	if !f.hasProcesses(t) {
		t.Fatal("a running cluster has no processes")
	}
	must(t, harness.Kill())
	eventually(t, "all has gone", func() bool { return !f.remains(t) })
}

func TestCloseLeavesNothing(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, spec string) {
		opened := open(t, spec, Options{})
		c := start(t, opened, cases.Uniform(1))
		f := footprintOf(c)
		volumes := f.volumes(t)
		if !f.remains(t) {
			t.Fatal("a running cluster has no footprint")
		}
		inject(t, c, agent0, Pause)
		must(t, opened.Close())
		must(t, c.Close())
		if f.remains(t, volumes...) {
			t.Errorf("something of %+v is left", f)
		}
		_, err := c.Exits()
		wantError(t, err, "closed")
		_, err = opened.Start(t.Context(), cases.Uniform(1))
		wantError(t, err, "closed")
	})
}

// startExecutor leaves an orphan with a sandbox in a home, as Mesos would.
// The result reports whether it has ended and been reaped.
func startExecutor(t *testing.T, beside *daemon, home string) (ended func() bool) {
	pid := runBeside(t, beside,
		`env -i "PATH=$PATH" MESOS_SANDBOX='`+home+`/state/work/run' sleep 600 >/dev/null 2>&1 & echo $!`)
	return func() bool { return runBeside(t, beside, "kill -0 "+pid+" 2>/dev/null || echo ended") == "ended" }
}

func TestExecutorsEndOnlyWithTheirOwnHost(t *testing.T) {
	onEveryProcessTarget(t, func(t *testing.T, spec string) {
		opened := open(t, spec, Options{})
		c, observer := start(t, opened, cases.Uniform(2)), start(t, opened, cases.Uniform(0)).master()
		home := c.find(agent0).host.home
		neighbourEnded := startExecutor(t, observer, c.find(agent1).host.home)
		strangerEnded := startExecutor(t, observer, home+"x")
		for _, fault := range []Fault{Reboot, Wipe} {
			ended := startExecutor(t, observer, home)
			inject(t, c, agent0, Kill, Start)
			if ended() {
				t.Fatal("Kill ended an executor")
			}
			inject(t, c, agent0, fault, Start)
			eventually(t, "the executor ends", ended)
		}
		if neighbourEnded() || strangerEnded() {
			t.Fatal("another host's executor was ended")
		}
		must(t, c.Close())
		eventually(t, "Close ends the executor", neighbourEnded)
	})
}

func TestATaskThatHidesEndsWithTheRun(t *testing.T) {
	spec := "local:" + lookAlikePrefix(t)
	needNamespaces(t, spec)
	opened := open(t, spec, Options{})
	c := start(t, opened, cases.Uniform(0))
	f := footprintOf(c)
	runBeside(t, c.master(), `env -i /bin/sh -c 'sleep 600; exit' '`+f.Home+`' >/dev/null 2>&1 &`)
	must(t, opened.Close())
	if f.hasProcesses(t) {
		t.Error("a process without an environment has outlived the run")
	}
}

func TestCleanRemovesOnlyAbandonedHomes(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "none"))
	live, err := newHome()
	must(t, err)
	defer live.lock.Close()
	abandoned, err := newHome()
	must(t, err)
	must(t, abandoned.lock.Close())
	orphan := exec.CommandContext(t.Context(), "sleep", "60")
	orphan.Env = []string{"MESOS_SANDBOX=" + abandoned.path + "/1/run"}
	orphan.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	must(t, orphan.Start())
	unmarked, elsewhere := filepath.Join(os.TempDir(), homePrefix+"notes"), t.TempDir()
	must(t, os.Mkdir(unmarked, 0o700))
	must(t, os.WriteFile(filepath.Join(elsewhere, lockName), nil, 0o600))
	must(t, os.Symlink(elsewhere, filepath.Join(os.TempDir(), homePrefix+"link")))

	removed, err := Clean(t.Context())
	must(t, err)
	if !slices.Equal(removed, []string{"folder " + abandoned.path}) || exists(abandoned.path) || !exists(live.path) ||
		!exists(unmarked) {
		t.Errorf("removed %q, want only %s", removed, abandoned.path)
	}
	if err := orphan.Wait(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Errorf("the orphan ended with %v", err)
	}
}
