package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/docker/cli/cli/config"
	"github.com/ory/dockertest/v3/docker"
)

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got error %v, want one with %q", err, part)
	}
}

// emptyConfig keeps a test from the user's own Docker settings and credential helpers.
func emptyConfig(t *testing.T) {
	was := config.Dir()
	t.Cleanup(func() { config.SetDir(was) })
	config.SetDir(t.TempDir())
	t.Setenv("PATH", config.Dir())
}

func write(t *testing.T, file, text string) {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

func TestAnAbsentEngineIsExplained(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "none"))
	_, err := Connect(t.Context())
	wantError(t, err, "start Docker")
}

func TestEndpoints(t *testing.T) {
	emptyConfig(t)
	t.Setenv("DOCKER_CONTEXT", "")
	t.Setenv("DOCKER_HOST", "")
	want := func(address string) {
		t.Helper()
		if at, err := findEndpoint(); err != nil || at.String() != address {
			t.Fatalf("got %v, %v; want %s", at.url, err, address)
		}
	}
	want(defaultEndpoint)
	write(t, configPath("config.json"), `{"currentContext":"desktop"}`)
	_, err := findEndpoint()
	wantError(t, err, `context "desktop"`)
	write(t, configPath("contexts", "meta", fmt.Sprintf("%x", sha256.Sum256([]byte("desktop"))), "meta.json"),
		`{"Name":"desktop","Endpoints":{"docker":{"Host":"unix:///desktop.sock"}}}`)
	want("unix:///desktop.sock")
	t.Setenv("DOCKER_CONTEXT", "default")
	want(defaultEndpoint)
	t.Setenv("DOCKER_HOST", "tcp://engine.invalid:2375")
	want("tcp://engine.invalid:2375")

	remote, _ := findEndpoint()
	if _, err = remote.pool(); err != nil { // This makes no connection.
		t.Errorf("an engine on another machine is refused: %v", err)
	}
	t.Setenv("DOCKER_HOST", "ssh://engine.invalid")
	remote, _ = findEndpoint()
	_, err = remote.pool()
	wantError(t, err, "forward the engine's socket")
}

func TestOnlyDeadSessionsAreAbandoned(t *testing.T) {
	now := time.Now()
	container := func(session, name, state string, age time.Duration) docker.APIContainers {
		return docker.APIContainers{
			Names: []string{"/" + name}, State: state, Created: now.Add(-age).Unix(),
			Labels: map[string]string{sessionLabel: session},
		}
	}
	containers := abandoned([]docker.APIContainers{
		container("live", "mesoscheck-live-1", "running", time.Hour),
		container("live", "mesoscheck-live-2", "created", time.Hour),
		container("new", "mesoscheck-new-1", "created", time.Second),
		container("stuck", "mesoscheck-stuck-1", "created", time.Hour),
		container("dead", "mesoscheck-dead-2", "created", time.Second),
		container("dead", "a-strangers", "exited", time.Hour),
	}, now)
	var got []string
	for _, c := range containers {
		got = append(got, containerName(c))
	}
	want := []string{"mesoscheck-stuck-1", "mesoscheck-dead-2"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASilentEngineIsGivenUpWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := bounded(ctx, func() (int, error) {
		cancel()
		<-t.Context().Done()
		return 1, nil
	})
	wantError(t, err, "canceled")
}
