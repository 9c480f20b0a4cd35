package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/alessio/shellescape"
	"github.com/ory/dockertest/v3/docker"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster/relay"
)

// wrappedMaster returns a prefix whose master first runs a script, unless it is only asked for its version or help.
func wrappedMaster(t *testing.T, script string) string {
	prefix, genuine := lookAlikePrefix(t), lookAlikePrefix(t)
	file := filepath.Join(prefix, "sbin", "mesos-master")
	must(t, os.Remove(file))
	writeScript(t, file, fmt.Sprintf("master=%s\nif [ $# -gt 1 ]; then\n%s\nfi\nexec \"$master\" \"$@\"",
		shellescape.Quote(filepath.Join(genuine, "sbin", "mesos-master")), script))
	return "local:" + prefix
}

func TestAMasterThatWillNotStartShowsItsLog(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	opened := open(t, wrappedMaster(t, `printf 'no \033[2Jregistry' >&2; exit 3`), Options{})
	_, err := opened.Start(t.Context(), cases.Uniform(1))
	wantError(t, err, "master exited with status 3", "no  [2Jregistry")
	if left, _ := filepath.Glob(filepath.Join(os.TempDir(), homePrefix+"*", "[0-9]*")); len(left) > 0 {
		t.Errorf("a failed start left %q", left)
	}
}

func TestAMasterThatRefusesAValueShowsItsLog(t *testing.T) {
	onEveryProcessTarget(t, func(t *testing.T, spec string) {
		_, err := open(t, spec, Options{MasterFlags: []string{"--agent_ping_timeout=soon"}}).Start(t.Context(),
			cases.Uniform(1))
		wantError(t, err, "master exited with status", "agent_ping_timeout")
	})
}

func TestALostPortIsRetried(t *testing.T) {
	mark := shellescape.Quote(filepath.Join(t.TempDir(), "tried"))
	spec := wrappedMaster(t, fmt.Sprintf("[ -e %s ] || { : >%[1]s; echo 'bind: Address already in use'; exit 1; }",
		mark))
	wantNoExits(t, start(t, open(t, spec, Options{}), cases.Uniform(1)))
}

func TestACrashIsReportedWithItsFatalLine(t *testing.T) {
	const fatal = "F0102 03:04:05.678901 42 master.cpp:1] Check failed: offer != nullptr"
	spec := wrappedMaster(t,
		`"$master" "$@" & trap 'kill -9 $!; wait; echo "`+fatal+`"; echo "  @ 0x1"; kill -ABRT $$' USR2; wait`)
	c := start(t, open(t, spec, Options{}), cases.Uniform(1))
	signalFromOutside(t, c.master(), syscall.SIGUSR2)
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
	c := start(t, open(t, wrappedMaster(t, "echo "+shellescape.Quote(fatal)), Options{}), cases.Uniform(0))
	inject(t, c, MasterName, Kill)
	if exit := awaitExit(t, c); exit.Fatal != fatal {
		t.Fatalf("got %+v", exit)
	}
}

func signalFromOutside(t *testing.T, d *daemon, signal syscall.Signal) {
	t.Helper()
	must(t, d.current.Load().Signal(t.Context(), signal))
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
		signalFromOutside(t, c.find(agent0), syscall.SIGKILL)
		wantError(t, awaitExitsError(t, c), agent0, "out-of-memory")
	})
}

func TestALostRelayIsNoFindingAndLeaksNothing(t *testing.T) {
	for _, insecure := range []bool{false, true} {
		opened := open(t, "local:"+lookAlikePrefix(t), Options{InsecureOpenPorts: insecure})
		c := start(t, opened, cases.Uniform(0))
		f := footprintOf(c)
		_, _ = c.master().host.box.Launch(relay.Command{Argv: []string{"/bin/sh", "-c", "kill -9 $PPID"}, Home: f.Home})
		wantError(t, awaitExitsError(t, c), MasterName, "gone")
		must(t, opened.Close())
		if f.remains(t) {
			t.Errorf("something of %+v is left", f)
		}
	}
}

func TestAContainerThatVanishesIsNoFinding(t *testing.T) {
	t.Parallel()
	c := start(t, open(t, "docker:"+lookAlikeImage(t), Options{}), cases.Uniform(1))
	for _, listed := range footprintOf(c).containers(t) {
		must(t, needDocker(t).Client().KillContainer(docker.KillContainerOptions{ID: listed.ID}))
	}
	wantError(t, awaitExitsError(t, c), "gone")
}

func TestDaemonsInheritNoSettings(t *testing.T) {
	for _, name := range []string{"MESOS_QUORUM", "LIBPROCESS_IP", "http_proxy", "API_TOKEN"} {
		t.Setenv(name, "inherited")
	}
	c := start(t, open(t, wrappedMaster(t, "env"), Options{Env: []string{"GIVEN=it's $x\n`y`"}}), cases.Uniform(0))
	eventually(t, "the environment is logged", func() bool {
		return strings.Contains(c.master().currentLog(), "GIVEN=it's $x\n`y`")
	})
	if log := c.master().currentLog(); strings.Contains(log, "inherited") {
		t.Errorf("the master's environment is:\n%s", log)
	}
}

func TestAFullDiskStarvesTheCluster(t *testing.T) {
	logging := func(line string) Target { return open(t, wrappedMaster(t, "echo '"+line+"'"), Options{}) }
	must(t, start(t, logging("Failed to write: Permission denied"), cases.Uniform(0)).Starved())
	c := start(t, logging("Failed to write: No space left on device"), cases.Uniform(0))
	must(t, poll(t.Context(), func() (bool, error) { return c.master().host.log.offset() > 0, nil }))
	wantError(t, c.Starved(), "master logged", "No space left on device")
}

func TestAShortageInTheRelayStarvesOnlyTheClustersThatWereThere(t *testing.T) {
	opened := open(t, "sim", Options{})
	earlier := start(t, opened, cases.Uniform(0))
	_, err := fmt.Fprintln(earlier.master().host.hub.log, "accept tcp4 127.0.0.1:15000: too many open files")
	must(t, err)
	wantError(t, earlier.Starved(), "relay", "too many open files")
	must(t, start(t, opened, cases.Uniform(0)).Starved())
}

func TestAnInterruptedStartBlamesNothingElse(t *testing.T) {
	ctx, interrupt := context.WithCancelCause(t.Context())
	interrupt(errors.New("interrupted"))
	_, err := Open(ctx, "local:"+lookAlikePrefix(t), Options{})
	wantError(t, err, "stopped while preparing", "interrupted")
}
