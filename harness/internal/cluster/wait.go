package cluster

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

// forEach runs do on all items at once, waits for them all, and returns the first error.
func forEach[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

func inParallel(jobs ...func() error) error {
	return forEach(jobs, func(job func() error) error { return job() })
}

// withTimeout gives a context whose cause says how long the wait was.
func withTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	cause := fmt.Errorf("%w after %v (on a slow machine, raise --time-scale)", context.DeadlineExceeded, limit)
	return context.WithTimeoutCause(ctx, limit, cause)
}

// poll repeats check, tightly at first, until it reports true or fails.
func poll(ctx context.Context, check func() (bool, error)) error {
	const shortest, longest = 2 * time.Millisecond, 40 * time.Millisecond
	for pause := shortest; ; pause = min(pause*5/4, longest) {
		if done, err := check(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}
