package cluster

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ory/dockertest/v3/docker"

	"github.com/mesoscheck/mesoscheck/cases"
)

const doomedTargetVariable = "MESOSCHECK_TEST_DOOMED_TARGET"

// A footprint is what a running cluster can be seen by from outside.
type footprint struct {
	Addresses, Homes []string
	Session          string // the start of the names of its containers and networks
}

func footprintOf(c *cluster) footprint {
	var f footprint
	for _, d := range c.daemons {
		at := d.host.site()
		f.Addresses = append(f.Addresses, at.published.String())
		if r, inDocker := c.target.runtime.(*dockerRuntime); inDocker {
			f.Session = r.session.Prefix()
		} else {
			f.Homes = append(f.Homes, at.home)
		}
	}
	return f
}

func (f footprint) listening() bool {
	return slices.ContainsFunc(f.Addresses, func(address string) bool {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
		}
		return err == nil
	})
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return !errors.Is(err, fs.ErrNotExist)
}

func (f footprint) containers(t *testing.T) []docker.APIContainers {
	if f.Session == "" {
		return nil
	}
	found, err := needDocker(t).Client().ListContainers(docker.ListContainersOptions{All: true, Filters: map[string][]string{"name": {f.Session}}})
	must(t, err)
	return found
}

func (f footprint) gone(t *testing.T) bool {
	if f.Session != "" {
		networks, err := needDocker(t).Client().FilteredListNetworks(docker.NetworkFilterOpts{"name": {f.Session: true}})
		must(t, err)
		if len(networks) > 0 {
			return false
		}
	}
	return !f.listening() && !slices.ContainsFunc(f.Homes, exists) && len(f.containers(t)) == 0
}

// startExecutor starts a process as Mesos would, in a session of its own. The result reports whether it has ended.
func startExecutor(t *testing.T, home string) (ended func() bool) {
	t.Helper()
	cmd := exec.Command("sleep", "600")
	cmd.Env, cmd.SysProcAttr = []string{"MESOS_SANDBOX=" + home + "/state/work/run"}, &syscall.SysProcAttr{Setsid: true}
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	o := newOutcome()
	go func() {
		_ = cmd.Wait()
		o.set(0)
	}()
	return o.known
}

// runDoomedHarness starts a cluster with a paused agent, describes it, and waits to be killed.
func runDoomedHarness(spec string) {
	ctx := context.Background()
	opened, err := Open(ctx, spec, Options{})
	if err != nil {
		panic(err)
	}
	c, err := opened.Start(ctx, cases.Uniform(1))
	if err != nil {
		panic(err)
	}
	if err := errors.Join(c.Inject(ctx, agent0, Pause), json.NewEncoder(os.Stdout).Encode(footprintOf(c.(*cluster)))); err != nil {
		panic(err)
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = c.Close() // Without a later use, the collector would close the cluster's locks and pipes while we wait.
	os.Exit(1)
}

func startDoomedHarness(t *testing.T, spec string) (f footprint, kill func()) {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), doomedTargetVariable+"="+spec), os.Stderr
	_, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	must(t, json.NewDecoder(bufio.NewReader(output)).Decode(&f))
	return f, func() {
		must(t, cmd.Process.Kill())
		_ = cmd.Wait()
	}
}

func TestNothingOutlivesAKilledHarness(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, spec string) {
		f, kill := startDoomedHarness(t, spec)
		_, err := Clean(t.Context())
		must(t, err)
		if !f.listening() || len(f.Homes) > 0 && !exists(f.Homes[0]) {
			t.Fatal("Clean touched a live run")
		}
		executorEnded := func() bool { return true }
		if strings.HasPrefix(spec, "local:") {
			executorEnded = startExecutor(t, f.Homes[1])
		}
		kill()
		eventually(t, "all has ended by itself", func() bool { return !f.listening() && executorEnded() && len(f.containers(t)) == 0 })
		_, err = Clean(t.Context())
		must(t, err)
		eventually(t, "the rest is removed", func() bool { return f.gone(t) }) // Another run may be cleaning too.
	})
}

func TestCloseLeavesNothing(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, spec string) {
		opened := open(t, spec, Options{})
		c := start(t, opened, cases.Uniform(1))
		f := footprintOf(c)
		if f.gone(t) {
			t.Fatal("a running cluster has no footprint")
		}
		inject(t, c, agent0, Pause)
		must(t, opened.Close())
		must(t, c.Close())
		if !f.gone(t) {
			t.Errorf("something of %+v is left", f)
		}
		_, err := c.Exits()
		wantError(t, err, "closed")
		_, err = opened.Start(t.Context(), cases.Uniform(1))
		wantError(t, err, "closed")
	})
}

func TestLocalExecutorsEndOnlyWithTheirOwnHost(t *testing.T) {
	c := start(t, open(t, "local:"+lookAlikePrefix(t), Options{}), cases.Uniform(2))
	home := c.find(agent0).host.site().home
	others := []func() bool{startExecutor(t, c.find(agent1).host.site().home), startExecutor(t, home+"0")}
	for _, fault := range []Fault{Reboot, Wipe} {
		ended := startExecutor(t, home)
		inject(t, c, agent0, Kill, Start)
		if ended() {
			t.Fatal("Kill ended an executor")
		}
		inject(t, c, agent0, fault, Start)
		eventually(t, "the executor ends", ended)
	}
	if others[0]() || others[1]() {
		t.Fatal("another host's executor was ended")
	}
	must(t, c.Close())
	eventually(t, "Close ends the executor", others[0])
}

func TestCleanRemovesOnlyAbandonedHomes(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "none"))
	live, err := newPlot()
	must(t, err)
	defer live.close()
	abandoned, lock, err := newHome()
	must(t, err)
	must(t, lock.Close())
	orphanEnded := startExecutor(t, abandoned)
	unmarked, elsewhere := filepath.Join(os.TempDir(), homePrefix+"notes"), t.TempDir()
	must(t, os.Mkdir(unmarked, 0o700))
	must(t, os.WriteFile(filepath.Join(elsewhere, lockName), nil, 0o600))
	must(t, os.Symlink(elsewhere, filepath.Join(os.TempDir(), homePrefix+"link")))

	removed, err := Clean(t.Context())
	must(t, err)
	if !slices.Equal(removed, []string{"folder " + abandoned}) || exists(abandoned) || !exists(live.at.home) || !exists(unmarked) {
		t.Errorf("removed %q, want only %s", removed, abandoned)
	}
	eventually(t, "the orphan ends", orphanEnded)
}
