package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/ory/dockertest/v3/docker"
	"golang.org/x/sync/errgroup"
)

// sessionLabel is on everything that a session makes, and holds its id.
const sessionLabel = "com.github.mesoscheck.session"

// firstStartGrace is how long a session's first container may take from being created to running.
const firstStartGrace = 2 * requestTimeout

// A Session owns containers and networks. It counts as alive while one of its
// containers runs, which none does for long once this process is gone. So its
// first container must be started before anything else, and kept until Close.
type Session struct {
	engine *Engine
	id     string
	serial atomic.Int64
}

// NewSession makes nothing yet.
func (e *Engine) NewSession() *Session {
	return &Session{engine: e, id: strings.ToLower(rand.Text()[:10])}
}

func (s *Session) labels() map[string]string { return map[string]string{sessionLabel: s.id} }

// Prefix starts the name of everything that the session makes.
func (s *Session) Prefix() string { return sessionPrefix(s.id) }

func sessionPrefix(id string) string { return "mesoscheck-" + id + "-" }

// Close removes all that the session made.
func (s *Session) Close() error {
	ctx, cancel := uninterrupted(context.Background())
	defer cancel()
	containers, networks, err := s.engine.list(ctx, sessionLabel+"="+s.id)
	if err != nil {
		return err
	}
	_, err = s.engine.remove(ctx, containers, networks)
	return err
}

// Clean removes what dead sessions left, and names each thing.
func (e *Engine) Clean(ctx context.Context) (removed []string, err error) {
	containers, networks, err := e.list(ctx, sessionLabel)
	if err != nil {
		return nil, err
	}
	containers, networks = abandoned(containers, networks, time.Now())
	return e.remove(ctx, containers, networks)
}

// abandoned picks the things of dead sessions. The name must agree with the
// label, which a stranger's container inherits if its image was committed from one of ours.
func abandoned(containers []docker.APIContainers, networks []docker.Network, now time.Time) (
	deadContainers []docker.APIContainers, deadNetworks []docker.Network,
) {
	alive := map[string]bool{}
	for _, c := range containers {
		id := c.Labels[sessionLabel]
		first := containerName(c) == sessionPrefix(id)+"1"
		aboutToStart := first && c.State == "created" && now.Sub(time.Unix(c.Created, 0)) < firstStartGrace
		if c.State == "running" || c.State == "paused" || aboutToStart {
			alive[id] = true
		}
	}
	dead := func(name string, labels map[string]string) bool {
		id := labels[sessionLabel]
		return !alive[id] && strings.HasPrefix(name, sessionPrefix(id))
	}
	for _, c := range containers {
		if dead(containerName(c), c.Labels) {
			deadContainers = append(deadContainers, c)
		}
	}
	for _, n := range networks {
		if dead(n.Name, n.Labels) {
			deadNetworks = append(deadNetworks, n)
		}
	}
	return deadContainers, deadNetworks
}

func containerName(c docker.APIContainers) string {
	if len(c.Names) == 0 {
		return c.ID
	}
	return strings.TrimPrefix(c.Names[0], "/")
}

// list reads the networks first: the session of any that it finds had a running container by then.
func (e *Engine) list(ctx context.Context, label string) ([]docker.APIContainers, []docker.Network, error) {
	networks, err := e.client.FilteredListNetworks(docker.NetworkFilterOpts{"label": {label: true}})
	if err != nil {
		return nil, nil, fmt.Errorf("list Docker's networks: %w", err)
	}
	containers, err := e.client.ListContainers(docker.ListContainersOptions{
		All: true, Filters: map[string][]string{"label": {label}}, Context: ctx,
	})
	if err != nil {
		return nil, nil, fmt.Errorf("list Docker's containers: %w", err)
	}
	return containers, networks, nil
}

func (e *Engine) remove(ctx context.Context, containers []docker.APIContainers, networks []docker.Network) (removed []string, err error) {
	var group errgroup.Group
	for _, c := range containers {
		group.Go(func() error { return e.removeContainer(ctx, c.ID) })
		removed = append(removed, "container "+containerName(c))
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, n := range networks {
		if failure := e.removeNetwork(n.ID); failure != nil {
			err = errors.Join(err, fmt.Errorf("remove the network %s: %w", n.Name, failure))
			continue
		}
		removed = append(removed, "network "+n.Name)
	}
	return removed, err
}

// removeContainer waits out a removal that the engine has begun by itself.
func (e *Engine) removeContainer(ctx context.Context, id string) error {
	err := backoff.Retry(func() error {
		err := e.client.RemoveContainer(docker.RemoveContainerOptions{ID: id, Force: true, RemoveVolumes: true, Context: ctx})
		if _, gone := errors.AsType[*docker.NoSuchContainer](err); gone {
			return nil
		}
		if refusal, ok := errors.AsType[*docker.Error](err); ok && refusal.Status == http.StatusConflict {
			return err
		}
		return backoff.Permanent(err)
	}, backoff.WithContext(backoff.NewConstantBackOff(25*time.Millisecond), ctx))
	if err != nil {
		return fmt.Errorf("remove the container %.12s: %w", id, err)
	}
	return nil
}

// removeNetwork does not mind if another process was removing the network too.
func (e *Engine) removeNetwork(id string) error {
	err := e.client.RemoveNetwork(id)
	if err != nil {
		_, failure := e.client.NetworkInfo(id)
		if _, gone := errors.AsType[*docker.NoSuchNetwork](failure); gone {
			return nil
		}
	}
	return err
}
