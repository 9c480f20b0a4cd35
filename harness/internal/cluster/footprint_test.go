package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/ory/dockertest/v3/docker"

	"github.com/mesoscheck/mesoscheck/cases"
)

// A footprint is what a running cluster can be seen by from outside.
type footprint struct {
	Home        string   // of its target, if that is on this machine
	Session     string   // or else the start of the names of its containers
	Addresses   []string // of its last daemon
	WorkDir     string   // of that daemon
	Credentials string   // the master's file
}

func footprintOf(c *cluster) footprint {
	last := c.daemons[len(c.daemons)-1].host
	f := footprint{
		Addresses: []string{last.Listen.String(), last.Advertised.String()},
		WorkDir:   last.workDir(), Credentials: c.master().host.credentialsFile(),
	}
	if r, inDocker := c.target.runtime.(*dockerRuntime); inDocker {
		f.Session = r.session.Prefix()
	} else {
		f.Home = last.box.home
	}
	return f
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return !errors.Is(err, fs.ErrNotExist)
}

func (f footprint) containers(t *testing.T) []docker.APIContainers {
	if f.Session == "" {
		return nil
	}
	options := docker.ListContainersOptions{All: true, Filters: map[string][]string{"name": {f.Session}}}
	found, err := needDocker(t).Client().ListContainers(options)
	must(t, err)
	return found
}

// volumes lists those of the containers.
func (f footprint) volumes(t *testing.T) (names []string) {
	for _, c := range f.containers(t) {
		for _, mount := range c.Mounts {
			names = append(names, mount.Name)
		}
	}
	return names
}

// hasProcesses reports whether any command line names the home, as those of the relay and the daemons do.
func (f footprint) hasProcesses(t *testing.T) bool {
	return f.Home != "" && strings.Contains(ps(t, "-o", "command="), f.Home)
}

func ps(t *testing.T, columns ...string) string {
	listing, err := exec.Command("ps", append([]string{"-axww"}, columns...)...).Output()
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("MESOSCHECK_REQUIRE_DOCKER") == "" {
		t.Skip("needs ps")
	}
	must(t, err)
	return string(listing)
}

func (f footprint) remains(t *testing.T, volumes ...string) bool {
	return exists(f.Home) || f.hasProcesses(t) || len(f.containers(t)) > 0 ||
		slices.ContainsFunc(volumes, func(name string) bool {
			_, err := needDocker(t).Client().InspectVolume(name)
			return !errors.Is(err, docker.ErrNoSuchVolume)
		})
}

// playHarness starts a cluster on a target with some options, describes it, and waits to be killed.
// Its master is frozen.
func playHarness(args []string) {
	ctx := context.Background()
	var options Options
	if err := json.Unmarshal([]byte(args[1]), &options); err != nil {
		panic(err)
	}
	opened, err := Open(ctx, args[0], options)
	if err != nil {
		panic(err)
	}
	defer opened.Close()
	c, err := opened.Start(ctx, cases.Uniform(1))
	if err != nil {
		panic(err)
	}
	err = errors.Join(c.Inject(ctx, MasterName, Pause), json.NewEncoder(os.Stdout).Encode(footprintOf(c.(*cluster))))
	if err != nil {
		panic(err)
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func startHarness(t *testing.T, spec string, options Options) (footprint, *os.Process) {
	encoded, err := json.Marshal(options)
	must(t, err)
	cmd := exec.Command(os.Args[0], spec, string(encoded))
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"=harness"), os.Stderr
	input, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		input.Close()
		_ = cmd.Wait() // It may have been killed.
	})
	var f footprint
	must(t, json.NewDecoder(output).Decode(&f))
	return f, cmd.Process
}
