package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/ory/dockertest/v3/docker"
)

// sessionLabel is on everything that a session makes, and holds its id.
const sessionLabel = "com.github.mesoscheck.session"

// firstStartGrace is how long a session's first container may take from being created to running.
const firstStartGrace = 2 * requestTimeout

// A Session owns containers, and starts them one at a time. It counts as alive while one of its
// containers runs, which none does for long once this process is gone.
type Session struct {
	engine     *Engine
	id         string
	containers []*Container
}

// NewSession makes nothing yet.
func (e *Engine) NewSession() *Session {
	return &Session{engine: e, id: strings.ToLower(rand.Text()[:10])}
}

func (s *Session) labels() map[string]string { return map[string]string{sessionLabel: s.id} }

// Prefix starts the name of everything that the session makes.
func (s *Session) Prefix() string { return sessionPrefix(s.id) }

func sessionPrefix(id string) string { return "mesoscheck-" + id + "-" }

// Close removes all that the session made. The first container goes last, since the others depend on it.
func (s *Session) Close() (err error) {
	ctx, cancel := uninterrupted(context.Background())
	defer cancel()
	for _, c := range slices.Backward(s.containers) {
		err = errors.Join(err, c.remove(ctx))
	}
	return err
}

// Clean removes the containers that dead sessions left, and names each.
func (e *Engine) Clean(ctx context.Context) (removed []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	containers, err := e.client.ListContainers(docker.ListContainersOptions{
		All: true, Filters: map[string][]string{"label": {sessionLabel}}, Context: ctx,
	})
	if err != nil {
		return nil, fmt.Errorf("list Docker's containers: %w", err)
	}
	for _, c := range abandoned(containers, time.Now()) {
		failure := e.removeContainer(ctx, c.ID)
		if failure == nil {
			removed = append(removed, "container "+containerName(c))
		}
		err = errors.Join(err, failure)
	}
	return removed, err
}

// abandoned picks the containers of dead sessions. The name must agree with the
// label, which a stranger's container inherits if its image was committed from one of ours.
func abandoned(containers []docker.APIContainers, now time.Time) []docker.APIContainers {
	alive := map[string]bool{}
	for _, c := range containers {
		id := c.Labels[sessionLabel]
		first := containerName(c) == sessionPrefix(id)+"1"
		aboutToStart := first && c.State == "created" && now.Sub(time.Unix(c.Created, 0)) < firstStartGrace
		if c.State == "running" || c.State == "paused" || aboutToStart {
			alive[id] = true
		}
	}
	return slices.DeleteFunc(containers, func(c docker.APIContainers) bool {
		id := c.Labels[sessionLabel]
		return alive[id] || !strings.HasPrefix(containerName(c), sessionPrefix(id))
	})
}

func containerName(c docker.APIContainers) string {
	if len(c.Names) == 0 {
		return c.ID
	}
	return strings.TrimPrefix(c.Names[0], "/")
}

// removeContainer waits out a removal that the engine has begun by itself.
func (e *Engine) removeContainer(ctx context.Context, id string) error {
	err := backoff.Retry(func() error {
		err := e.client.RemoveContainer(docker.RemoveContainerOptions{
			ID: id, Force: true, RemoveVolumes: true, Context: ctx,
		})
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
