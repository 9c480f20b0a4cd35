package cluster

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ory/dockertest/v3/docker"

	"github.com/mesoscheck/mesoscheck/cases"
)

func TestPrefixLayouts(t *testing.T) {
	for name, test := range map[string]struct{ master, agent, launcher, library, decoy string }{
		"install prefix": {"sbin/mesos-master", "sbin/mesos-agent", "libexec/mesos", "lib64", "bin/mesos-master.sh"},
		"old prefix":     {"bin/mesos-master", "bin/mesos-slave", "libexec/mesos", "lib", "bin/mesos"},
		"package": {
			"usr/sbin/mesos-master", "usr/sbin/mesos-agent", "usr/libexec/mesos",
			"usr/lib/x86_64-linux-gnu", "usr/sbin/mesos-slave",
		},
		"libtool": {"src/.libs/mesos-master", "src/.libs/mesos-agent", "src/.libs", "src/.libs", "src/mesos-agent"},
		"cmake":   {"src/mesos-master", "src/mesos-agent", "src", "src/.libs", "bin/mesos-agent.sh"},
	} {
		t.Run(name, func(t *testing.T) {
			root := filepath.Join(t.TempDir(), "[x]")
			in := func(file string) string { return filepath.Join(root, file) }
			for _, file := range []string{
				test.master, test.agent, test.decoy,
				test.launcher + "/" + launcherProgram, test.library + "/libmesos.so",
			} {
				writeScript(t, in(file), "")
			}
			l, err := findPrefix(root, programs)
			must(t, err)
			if l.programs[masterProgram] != in(test.master) || l.programs[agentProgram] != in(test.agent) ||
				l.launcherDir != in(test.launcher) ||
				!slices.Contains(filepath.SplitList(l.libraryPath), in(test.library)) {
				t.Errorf("got %+v", l)
			}
		})
	}
}

func TestPrefixesWithoutMesos(t *testing.T) {
	fails := func(prefix string, parts ...string) {
		t.Helper()
		_, err := Open(t.Context(), "local:"+prefix, Options{})
		wantError(t, err, parts...)
	}
	root := t.TempDir()
	master, agent := filepath.Join(root, "sbin/mesos-master"), filepath.Join(root, "sbin/mesos-agent")
	fails(filepath.Join(root, "missing"), "no such file", "give the folder")
	fails(root, "no mesos-master", "give the folder")
	writeScript(t, master, "echo 'libsvn.so.1: cannot open shared object file' >&2; exit 127")
	fails(master, "is a file")
	fails(root, "no mesos-agent or mesos-slave")
	writeScript(t, agent, "echo hello")
	fails(root, "mesos-master does not run", "libsvn.so.1")
	writeScript(t, master, "echo hello")
	fails(root, "does not seem to be Mesos")
}

// packLayout makes an image with the look-alike at the given paths, and with a configuration.
func packLayout(t *testing.T, tag string, config docker.Config, paths ...string) string {
	t.Helper()
	e := needDocker(t)
	client := e.Client()
	files := map[string]string{}
	for _, path := range paths {
		files[path] = lookAlike(t)
	}
	tree, err := packTree(t.Context(), "", files)
	must(t, err)
	base, name := testImageName(tag+"-base"), testImageName(tag)
	must(t, importTree(t.Context(), e, base, tree))
	t.Cleanup(func() { _ = client.RemoveImage(base) })

	container, err := client.CreateContainer(docker.CreateContainerOptions{
		Config: &docker.Config{Image: base, Cmd: []string{"sh"}},
	})
	must(t, err)
	defer func() {
		must(t, client.RemoveContainer(docker.RemoveContainerOptions{ID: container.ID, RemoveVolumes: true}))
	}()
	repository, _, _ := strings.Cut(name, ":")
	_, err = client.CommitContainer(docker.CommitContainerOptions{
		Container: container.ID, Repository: repository, Tag: tag, Run: &config,
	})
	must(t, err)
	t.Cleanup(func() { must(t, client.RemoveImage(name)) })
	return name
}

func TestImageLayouts(t *testing.T) {
	t.Parallel()
	for name, images := range map[string]func(t *testing.T) string{
		"an image for each daemon, with entrypoints": func(t *testing.T) string {
			return packLayout(t, "master", docker.Config{
				Entrypoint: []string{"mesos-master"}, Cmd: []string{"--registry=in_memory"},
			}, "/usr/sbin/mesos-master") +
				"," + packLayout(t, "slave",
				docker.Config{Entrypoint: []string{"mesos-slave"}}, "/usr/sbin/mesos-slave")
		},
		"no entrypoint, off the PATH, not as root": func(t *testing.T) string {
			return packLayout(t, "plain", docker.Config{User: "nobody", Env: []string{"PATH=/bin"}},
				"/usr/local/bin/mesos-master", "/usr/local/bin/mesos-agent")
		},
		"systemd and its own settings": func(t *testing.T) string {
			config := docker.Config{
				Entrypoint: []string{"/sbin/init"},
				Env:        []string{"PATH=/bin:/srv/m", "MESOS_ZK=inherited", "HTTP_PROXY=inherited"},
			}
			return packLayout(t, "mini", config, "/srv/m/mesos-master", "/srv/m/mesos-agent")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := start(t, open(t, "docker:"+images(t), Options{}), cases.Uniform(1))
			env := runBeside(t, c.master(), "env")
			if !strings.Contains(env, "PATH=") || strings.Contains(env, "inherited") {
				t.Errorf("the environment is %q", env)
			}
		})
	}
}

func TestAnImageWithoutMesos(t *testing.T) {
	t.Parallel()
	name := packLayout(t, "empty", docker.Config{})
	_, err := Open(t.Context(), "docker:"+name, Options{})
	wantError(t, err, name, "no mesos-master", "mesoscheck image")
	left, err := needDocker(t).Client().ListContainers(docker.ListContainersOptions{
		All: true, Filters: map[string][]string{"ancestor": {name}},
	})
	if err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}

func TestPackImageRefusesWhatCannotRun(t *testing.T) {
	wantError(t, PackImage(t.Context(), t.TempDir(), "Not A Tag", nil), "not an image name")
	needDocker(t)
	prefix := lookAlikePrefix(t)
	agent := filepath.Join(prefix, "sbin", "mesos-agent")
	must(t, os.Remove(agent))
	writeScript(t, agent, "")
	wantError(t, PackImage(t.Context(), prefix, testImageName("script"), nil), agent, "not a Linux program")
}

func TestAVolumeOfOneImageHidesNothingOfAnother(t *testing.T) {
	t.Parallel()
	config := docker.Config{Volumes: map[string]struct{}{"/usr/sbin": {}}}
	spec := "docker:" + packLayout(t, "with-volume", config, "/usr/sbin/mesos-master") + "," +
		packLayout(t, "beside-volume", docker.Config{}, "/usr/sbin/mesos-agent")
	opened := open(t, spec, Options{})
	f := footprintOf(start(t, opened, cases.Uniform(1)))
	volumes := f.volumes(t)
	if must(t, opened.Close()); f.remains(t, volumes...) {
		t.Errorf("one of the volumes %q is left", volumes)
	}
}

func TestAnUpgradeToAnImageOfAnotherUserIsRefused(t *testing.T) {
	t.Parallel()
	other := packLayout(t, "other-user", docker.Config{User: "nobody"},
		"/usr/sbin/mesos-master", "/usr/sbin/mesos-agent")
	_, err := Open(t.Context(), "docker:"+lookAlikeImage(t), Options{Upgrade: "docker:" + other})
	wantError(t, err, "different users")
}
