package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ory/dockertest/v3/docker"

	"github.com/mesoscheck/mesoscheck/cases"
)

// wrappedMaster returns a prefix whose master first runs a script, unless it is only asked for its version or help.
func wrappedMaster(t *testing.T, script string) string {
	prefix, genuine := lookAlikePrefix(t), lookAlikePrefix(t)
	file := filepath.Join(prefix, "sbin", "mesos-master")
	must(t, os.Remove(file))
	writeScript(t, file, fmt.Sprintf("master=%s\nif [ $# -gt 1 ]; then\n%s\nfi\nexec \"$master\" \"$@\"",
		quote(filepath.Join(genuine, "sbin", "mesos-master")), script))
	return "local:" + prefix
}

func TestAMasterThatWillNotStartShowsItsLog(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	opened := open(t, wrappedMaster(t, `printf 'no \033[2Jregistry' >&2; exit 3`), Options{})
	_, err := opened.Start(t.Context(), cases.Uniform(1))
	wantError(t, err, "master exited with status 3", "no  [2Jregistry")
	if left, _ := filepath.Glob(filepath.Join(os.TempDir(), homePrefix+"*")); len(left) > 0 {
		t.Errorf("a failed start left %q", left)
	}
}

func TestAMasterThatRefusesAValueShowsItsLog(t *testing.T) {
	onEveryProcessTarget(t, func(t *testing.T, spec string) {
		_, err := open(t, spec, Options{MasterFlags: []string{"--agent_ping_timeout=soon"}}).Start(t.Context(), cases.Uniform(1))
		wantError(t, err, "master exited with status", "agent_ping_timeout")
	})
}

func TestALostPortIsRetried(t *testing.T) {
	mark := quote(filepath.Join(t.TempDir(), "tried"))
	spec := wrappedMaster(t, fmt.Sprintf("[ -e %s ] || { : >%[1]s; echo 'bind: Address already in use'; exit 1; }", mark))
	wantNoExits(t, start(t, open(t, spec, Options{}), cases.Uniform(1)))
}

func TestACrashIsReportedWithItsFatalLine(t *testing.T) {
	const fatal = "F0102 03:04:05.678901 42 master.cpp:1] Check failed: offer != nullptr"
	spec := wrappedMaster(t, `"$master" "$@" & trap 'kill -9 $!; wait; echo "`+fatal+`"; echo "  @ 0x1"; kill -ABRT $$' USR2; wait`)
	c := start(t, open(t, spec, Options{}), cases.Uniform(1))
	signalFromOutside(t, c.master(), "USR2")
	if exit, want := awaitExit(t, c), (Exit{MasterName, 134, fatal}); exit != want {
		t.Fatalf("got %+v, want %+v", exit, want)
	}
	inject(t, c, MasterName, Kill)
	awaitExit(t, c) // A later fault does not hide the crash.
	inject(t, c, MasterName, Start)
	wantNoExits(t, c)
	if log := string(c.Logs(t.Context())[MasterName]); !strings.Contains(log, fatal) {
		t.Errorf("the log lost the crash:\n%s", log)
	}
}

func TestAKillDoesNotHideACrashInProgress(t *testing.T) {
	const fatal = "F0102 03:04:05.678901 42 master.cpp:1] Still printing the stack"
	c := start(t, open(t, wrappedMaster(t, "echo "+quote(fatal)), Options{}), cases.Uniform(0))
	inject(t, c, MasterName, Kill)
	if exit := awaitExit(t, c); exit.Fatal != fatal {
		t.Fatalf("got %+v", exit)
	}
}

func signalFromOutside(t *testing.T, d *daemon, signal string) {
	t.Helper()
	p := d.current.Load().process.(*shellProcess)
	_, err := p.shell.run(t.Context(), fmt.Sprintf("kill -s %s %d", signal, p.pid))
	must(t, err)
}

func awaitExitsError(t *testing.T, c Cluster) (err error) {
	t.Helper()
	eventually(t, "Exits fails", func() bool {
		var exits []Exit
		if exits, err = c.Exits(); len(exits) > 0 {
			t.Fatalf("Mesos is blamed: %+v", exits)
		}
		return err != nil
	})
	return err
}

func TestAKillFromOutsideIsNoFinding(t *testing.T) {
	onEveryProcessTarget(t, func(t *testing.T, spec string) {
		c := start(t, open(t, spec, Options{}), cases.Uniform(1))
		signalFromOutside(t, c.find(agent0), "KILL")
		wantError(t, awaitExitsError(t, c), agent0, "out-of-memory")
	})
}

func TestALostShellIsNoFindingAndLeaksNothing(t *testing.T) {
	c := start(t, open(t, "local:"+lookAlikePrefix(t), Options{}), cases.Uniform(0))
	f := footprintOf(c)
	_, _ = c.master().host.(*localHost).run(t.Context(), "kill -s KILL $$")
	wantError(t, awaitExitsError(t, c), MasterName, "gone")
	must(t, c.Close())
	eventually(t, "the master is gone", func() bool { return f.gone(t) })
}

func TestContainersAreConfinedAndMayVanish(t *testing.T) {
	t.Parallel()
	opened := open(t, "docker:"+lookAlikeImage(t), Options{})
	c := start(t, opened, durable(1))
	start(t, opened, cases.Uniform(0))
	client, published := needDocker(t).Client(), 0
	for _, listed := range footprintOf(c).containers(t) {
		container, err := client.InspectContainer(listed.ID)
		must(t, err)
		if host := container.HostConfig; host.Privileged || len(host.CapAdd) > 0 || len(host.Binds) > 0 {
			t.Errorf("%s has privileges: %+v", container.Name, host)
		}
		for _, port := range listed.Ports {
			published++
			if port.IP != "127.0.0.1" {
				t.Errorf("%s publishes on %q", container.Name, port.IP)
			}
			if port.PrivatePort == int64(containerPorts[agentProgram]) {
				must(t, client.RemoveContainer(docker.RemoveContainerOptions{ID: listed.ID, Force: true}))
			}
		}
	}
	if published != 3 {
		t.Errorf("%d ports are published, want 3", published)
	}
	wantError(t, awaitExitsError(t, c), agent0)
}

func TestDaemonsInheritNoSettings(t *testing.T) {
	for _, name := range []string{"MESOS_QUORUM", "LIBPROCESS_IP", "http_proxy", "API_TOKEN"} {
		t.Setenv(name, "inherited")
	}
	c := start(t, open(t, wrappedMaster(t, "env"), Options{Env: []string{"GIVEN=it's $x\n`y`"}}), cases.Uniform(0))
	eventually(t, "the environment is logged", func() bool { return strings.Contains(c.master().currentLog(), "GIVEN=it's $x\n`y`") })
	if log := c.master().currentLog(); strings.Contains(log, "inherited") {
		t.Errorf("the master's environment is:\n%s", log)
	}
}

func TestAFullDiskStarvesTheCluster(t *testing.T) {
	must(t, start(t, open(t, wrappedMaster(t, "echo 'Failed to write: Permission denied'"), Options{}), cases.Uniform(0)).Starved())
	c := start(t, open(t, wrappedMaster(t, "echo 'Failed to write: No space left on device'"), Options{}), cases.Uniform(0))
	must(t, poll(t.Context(), func() (bool, error) { return c.master().host.log().offset() > 0, nil }))
	wantError(t, c.Starved(), "master logged", "No space left on device")
}

func TestAContainerEndsWhenItHearsNothingOfTheHarness(t *testing.T) {
	t.Parallel()
	opened := open(t, "docker:"+lookAlikeImage(t), Options{})
	opened.(*target).runtime.(*dockerRuntime).patience = 4 * time.Second
	c := start(t, opened, cases.Uniform(1))
	inject(t, c, agent0, Wipe, Start)                               // which ends the first watchdog
	_, err := shellOf(c.find(agent0)).run(t.Context(), "sleep 600") // a busy shell reads no signs of life
	wantError(t, err, "gone")
}
