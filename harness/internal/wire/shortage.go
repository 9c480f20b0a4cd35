package wire

import (
	"errors"
	"fmt"
	"sync/atomic"
	"syscall"
	"time"
)

// A shortage is a call that this process could not send for want of a socket.
type shortage struct {
	at  time.Time
	err error
}

// lastShortage is shared by all clients, as the limits are.
var lastShortage atomic.Pointer[shortage]

func noteShortage(err error) {
	for _, lack := range []error{syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM} {
		if errors.Is(err, lack) {
			lastShortage.Store(&shortage{time.Now(), lack})
		}
	}
}

// ShortSince returns an error if this process has met one of its own limits since a time.
// No cluster is to blame for what followed.
func ShortSince(since time.Time) error {
	if last := lastShortage.Load(); last != nil && last.at.After(since) {
		return fmt.Errorf("the harness could not open a connection: %w; raise ulimit -n, or lower --parallel", last.err)
	}
	return nil
}
