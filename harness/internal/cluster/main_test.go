package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster/engine"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster/relay"
)

// scratch holds what the tests share, and is removed after the last one.
var scratch string

// roleVariable makes the test binary play one of the roles, as a process of its own.
const roleVariable = "MESOSCHECK_TEST_ROLE"

var roles = map[string]func(args []string){"harness": playHarness, "neighbour": playNeighbour}

func TestMain(m *testing.M) {
	if role := roles[os.Getenv(roleVariable)]; role != nil {
		role(os.Args[1:])
		return
	}
	var err error
	if scratch, err = os.MkdirTemp("", "cluster-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	defer removeSharedImage()
	if m.Run() == 0 {
		if err := goleak.Find(); err != nil {
			panic(err)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if poll(ctx, func() (bool, error) { return holds(), nil }) != nil {
		t.Fatalf("gave up waiting until %s", what)
	}
}

var buildLookAlike = sync.OnceValues(func() (string, error) {
	file := filepath.Join(scratch, "simmesos")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", file, "../../../fixtures/simmesos/cmd/simmesos")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return file, nil
})

// lookAlike is the simulator as a program.
func lookAlike(t *testing.T) string {
	t.Helper()
	file, err := buildLookAlike()
	must(t, err)
	return file
}

func writeScript(t *testing.T, file, script string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(t, os.WriteFile(file, []byte("#!/bin/sh\n"+script+"\n"), 0o755))
}

// lookAlikePrefix has an awkward name, to show that no path is taken for shell or glob syntax.
func lookAlikePrefix(t *testing.T) string {
	t.Helper()
	prefix := filepath.Join(t.TempDir(), "it's a [$prefix]")
	must(t, os.MkdirAll(filepath.Join(prefix, "sbin"), 0o755))
	for _, p := range programs {
		must(t, os.Symlink(lookAlike(t), filepath.Join(prefix, "sbin", string(p))))
	}
	return prefix
}

// needDocker returns an engine for which images can be packed.
func needDocker(t *testing.T) *engine.Engine {
	t.Helper()
	e, err := engine.Connect(t.Context())
	switch {
	case err != nil:
	case goruntime.GOOS != "linux":
		err = errors.New("images can be packed only on Linux")
	case testing.Short():
		err = errors.New("it is not used under -short")
	default:
		t.Cleanup(e.Close)
	}
	if err != nil && os.Getenv("MESOSCHECK_REQUIRE_DOCKER") != "" {
		t.Fatalf("MESOSCHECK_REQUIRE_DOCKER is set: %v", err)
	} else if err != nil {
		t.Skipf("needs Docker: %v", err)
	}
	return e
}

var sharedImage struct {
	sync.Once
	name string
	err  error
}

func testImageName(suffix string) string {
	return fmt.Sprintf("mesoscheck-test-%d:%s", os.Getpid(), suffix)
}

func lookAlikeImage(t *testing.T) string {
	t.Helper()
	needDocker(t)
	prefix := lookAlikePrefix(t)
	sharedImage.Do(func() {
		sharedImage.name = testImageName("shared")
		sharedImage.err = PackImage(t.Context(), prefix, sharedImage.name, nil)
	})
	must(t, sharedImage.err)
	return sharedImage.name
}

func removeSharedImage() {
	if sharedImage.name == "" {
		return
	}
	if e, err := engine.Connect(context.Background()); err == nil {
		_ = e.Client().RemoveImage(sharedImage.name)
	}
}

// specs gives a target of each kind. Only the last is Mesos.
var specs = map[string]func(*testing.T) string{
	"simulator":             func(*testing.T) string { return "sim" },
	"simulator-as-programs": func(t *testing.T) string { return "local:" + lookAlikePrefix(t) },
	"simulator-in-docker":   func(t *testing.T) string { return "docker:" + lookAlikeImage(t) },
	"named-target": func(t *testing.T) string {
		if os.Getenv("MESOSCHECK_TARGET") == "" {
			t.Skip("needs Mesos: set MESOSCHECK_TARGET")
		}
		return os.Getenv("MESOSCHECK_TARGET")
	},
}

func onEveryTarget(t *testing.T, test func(t *testing.T, spec string)) {
	t.Parallel()
	for name, spec := range specs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, spec(t))
		})
	}
}

// onEveryProcessTarget leaves out the simulator that runs inside this process.
func onEveryProcessTarget(t *testing.T, test func(t *testing.T, spec string)) {
	onEveryTarget(t, func(t *testing.T, spec string) {
		if strings.HasPrefix(spec, "sim") {
			t.Skip("this target starts no processes")
		}
		test(t, spec)
	})
}

func open(t *testing.T, spec string, options Options) Target {
	t.Helper()
	opened, err := Open(t.Context(), spec, options)
	if errors.Is(err, errCannotSeal) && spec != os.Getenv("MESOSCHECK_TARGET") { // The look-alikes run no commands.
		options.InsecureOpenPorts = true
		opened, err = Open(t.Context(), spec, options)
	}
	must(t, err)
	t.Cleanup(func() { must(t, opened.Close()) })
	return opened
}

func start(t *testing.T, on Target, shape cases.Shape) *cluster {
	t.Helper()
	c, err := on.Start(t.Context(), shape)
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			for name, log := range c.Logs(context.Background()) {
				t.Logf("%s%s", name, quoteLog(string(log)))
			}
		}
	})
	return c.(*cluster)
}

func durable(agents int) cases.Shape {
	shape := cases.Uniform(agents)
	shape.Durable = true
	return shape
}

func inject(t *testing.T, c Cluster, daemon string, faults ...Fault) {
	t.Helper()
	for _, fault := range faults {
		must(t, c.Inject(t.Context(), daemon, fault))
	}
}

// needNamespaces is for tests of what sealing gives a local: target.
func needNamespaces(t *testing.T, spec string) {
	t.Helper()
	if !strings.HasPrefix(spec, "local:") {
		return
	}
	opened, err := Open(t.Context(), spec, Options{})
	if errors.Is(err, errCannotSeal) && os.Getenv("MESOSCHECK_REQUIRE_DOCKER") == "" {
		t.Skipf("needs namespaces: %v", err)
	}
	must(t, err)
	must(t, opened.Close())
}

// runBeside runs a script where a daemon runs, and returns what it printed.
// What it leaves running has the daemon's home.
func runBeside(t *testing.T, d *daemon, script string) string {
	t.Helper()
	p, err := d.host.box.Launch(relay.Command{Argv: []string{"/bin/sh", "-c", script}, Home: d.host.home})
	must(t, err)
	var output strings.Builder
	_, err = p.Wait(&output)
	must(t, err)
	return strings.TrimSpace(output.String())
}
