package driver

import (
	"context"
	"time"
)

// A clock tells the time since a play began.
type clock interface {
	now() time.Duration
	after(time.Duration) <-chan time.Time
}

type wallClock struct{ began time.Time }

func (c wallClock) now() time.Duration                   { return time.Since(c.began) }
func (wallClock) after(d time.Duration) <-chan time.Time { return time.After(d) }

// pauseAfter is how long to leave a cluster alone before prodding it again. It grows with the time waited.
func pauseAfter(waited time.Duration) time.Duration {
	return min(max(waited/3, 2*time.Millisecond), 200*time.Millisecond)
}

// until repeats a check until it passes, and returns its last error if time runs out.
func until(ctx context.Context, c clock, limit time.Duration, check func() error) error {
	for began := c.now(); ; {
		err := check()
		if err == nil || c.now()-began >= limit || ctx.Err() != nil {
			return err
		}
		select {
		case <-c.after(pauseAfter(c.now() - began)):
		case <-ctx.Done():
		}
	}
}
