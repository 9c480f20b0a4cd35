package driver

import (
	"context"
	"time"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// longestRest is well short of the 75 s after which agents give up on a silent master.
const longestRest = 40 * time.Second

// Rest lets go of the logs of earlier cases, and freezes an idle master whose allocator runs by itself, since it would
// take the cores from those at work. It reports whether the cluster is still usable.
func (s *Session) Rest() bool {
	s.api.cluster.TrimLogs()
	if s.start.Stepped || s.start.ShortPings {
		return true
	}
	s.restingSince = time.Now()
	return s.api.cluster.Inject(context.Background(), cluster.MasterName, history.Pause) == nil
}

// Renew restarts a cluster that could not be reset, with empty work directories.
// It reports whether the cluster is then usable.
func (s *Session) Renew(ctx context.Context, shape cases.Shape) bool {
	renewer, ok := s.api.cluster.(cluster.Renewer)
	if !ok || renewer.Renew(ctx) != nil {
		return false
	}
	s.api.transport.CloseIdleConnections()
	return s.own(ctx, shape) == nil
}

// Wake undoes [Session.Rest], and reports whether the cluster is still usable.
func (s *Session) Wake(ctx context.Context) bool {
	if _, err := s.api.cluster.Exits(); err != nil { // a crashed daemon is left for the next play to report
		return false
	}
	since := s.restingSince
	s.restingSince = time.Time{}
	if since.IsZero() {
		return true
	}
	return time.Since(since) < longestRest && s.api.cluster.Inject(ctx, cluster.MasterName, history.Resume) == nil
}
