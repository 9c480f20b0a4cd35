// Package engine is the Docker plumbing of a cluster: finding the engine,
// getting images, and containers that do not outlive their run.
// It knows nothing of Mesos.
package engine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/docker/cli/cli/config"
	"github.com/ory/dockertest/v3"
	"github.com/ory/dockertest/v3/docker"
)

const (
	defaultEndpoint = "unix:///var/run/docker.sock"
	connectTimeout  = 10 * time.Second
	// requestTimeout bounds a request that must not be interrupted, because it makes or removes something.
	requestTimeout = time.Minute
)

// An Engine is a Docker daemon, wherever it runs, or another program with its API.
type Engine struct {
	at     endpoint
	client *docker.Client
	// Architecture is what the engine runs without emulation, such as amd64.
	Architecture string
}

// Connect finds the engine as the docker command does: by DOCKER_HOST, then
// DOCKER_CONTEXT, then the current context.
func Connect(ctx context.Context) (*Engine, error) {
	at, err := findEndpoint()
	if err != nil {
		return nil, err
	}
	pool, err := at.pool()
	if err != nil {
		return nil, fmt.Errorf("cannot use Docker at %s: %w", at, err)
	}
	e := &Engine{at: at, client: pool.Client}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if err := e.client.PingWithContext(ctx); err != nil {
		advice := "start Docker, or set DOCKER_HOST"
		if errors.Is(err, fs.ErrPermission) {
			advice = "join the group that owns its socket"
		}
		return nil, fmt.Errorf("cannot reach Docker at %s: %w; %s (a local:PREFIX target needs no Docker)",
			at, err, advice)
	}
	version, err := bounded(ctx, e.client.Version)
	if err != nil {
		return nil, fmt.Errorf("ask Docker at %s for its version: %w", at, err)
	}
	e.Architecture = version.Get("Arch")
	return e, nil
}

// Memory is how many bytes the engine's machine has, which under Docker Desktop is not this one.
// It is zero if the engine does not say.
func (e *Engine) Memory(ctx context.Context) uint64 {
	info, err := bounded(ctx, e.client.Info)
	if err != nil {
		return 0
	}
	return uint64(max(info.MemTotal, 0))
}

// Client is for looking at the engine directly, as tests do.
func (e *Engine) Client() *docker.Client { return e.client }

// Close drops idle connections.
func (e *Engine) Close() { e.client.HTTPClient.CloseIdleConnections() }

type endpoint struct {
	url     *url.URL
	certDir string // of a context that uses TLS
}

func (at endpoint) String() string { return at.url.Redacted() }

func (at endpoint) pool() (*dockertest.Pool, error) {
	switch {
	case at.url.Scheme == "ssh":
		return nil, errors.New("ssh:// is not supported; forward the engine's socket, as in " +
			"ssh -NL /tmp/docker.sock:/var/run/docker.sock HOST, and set DOCKER_HOST=unix:///tmp/docker.sock")
	case at.certDir != "":
		return dockertest.NewTLSPool(at.url.String(), at.certDir)
	}
	return dockertest.NewPool(at.url.String())
}

func findEndpoint() (at endpoint, err error) {
	address := os.Getenv("DOCKER_HOST")
	if address == "" {
		if address, at.certDir, err = contextEndpoint(); err != nil {
			return at, err
		}
	}
	if at.url, err = url.Parse(address); err != nil || at.url.Host == "" && at.url.Scheme != "unix" {
		return at, fmt.Errorf("DOCKER_HOST or the Docker context holds no address such as %s or tcp://127.0.0.1:2375",
			defaultEndpoint)
	}
	return at, nil
}

func contextEndpoint() (address, certDir string, err error) {
	settings := struct{ CurrentContext string }{os.Getenv("DOCKER_CONTEXT")}
	if settings.CurrentContext == "" {
		if err := readJSON(configPath("config.json"), &settings); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", "", err
		}
	}
	name := settings.CurrentContext
	if name == "" || name == "default" {
		return defaultEndpoint, "", nil
	}
	id := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	var meta struct {
		Endpoints struct{ Docker struct{ Host string } }
	}
	if err := readJSON(configPath("contexts", "meta", id, "meta.json"), &meta); err != nil {
		return "", "", fmt.Errorf("read the Docker context %q (see docker context ls): %w", name, err)
	}
	certDir = configPath("contexts", "tls", id, "docker")
	if _, err := os.Stat(certDir); err != nil {
		certDir = ""
	}
	return meta.Endpoints.Docker.Host, certDir, nil
}

func configPath(parts ...string) string {
	return filepath.Join(config.Dir(), filepath.Join(parts...))
}

func readJSON(file string, value any) error {
	data, err := os.ReadFile(file)
	if err != nil || len(data) == 0 {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// uninterrupted lets a request finish after ctx has ended. One that is dropped
// half-way may still make something, and nobody would know to remove it.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
}

// bounded gives up on one of dockertest's reads that take no context,
// once ctx has ended or the engine has long been silent.
func bounded[T any](ctx context.Context, read func() (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, errors.New("the engine does not answer"))
	defer cancel()
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
