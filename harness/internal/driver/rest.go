package driver

import (
	"context"
	"time"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
)

// longestRest is well short of the 75 s after which agents give up on a silent master.
const longestRest = 40 * time.Second

// Rest lets go of the logs of earlier cases, and freezes an idle master whose allocator runs by itself, since it would
// take the cores from those at work. It reports whether the cluster is still usable.
func (s *Session) Rest() bool {
	if s.cluster.TrimLogs(); s.start.Stepped || s.start.ShortPings {
		return true
	}
	s.restingSince = time.Now()
	return s.cluster.Inject(context.Background(), cluster.MasterName, cluster.Pause) == nil
}

// Renew restarts a cluster that could not be reset, with empty work directories. It reports whether the cluster is then usable.
func (s *Session) Renew(ctx context.Context, shape cases.Shape) bool {
	renewer, ok := s.cluster.(cluster.Renewer)
	if !ok || renewer.Renew(ctx) != nil {
		return false
	}
	s.transport.CloseIdleConnections()
	return s.survey(ctx, shape) == nil
}

// Wake undoes [Session.Rest], and reports whether the cluster is still usable.
func (s *Session) Wake(ctx context.Context) bool {
	if _, err := s.cluster.Exits(); err != nil { // a daemon that has crashed is left for the next play to report
		return false
	}
	since := s.restingSince
	s.restingSince = time.Time{}
	return since.IsZero() || time.Since(since) < longestRest && s.cluster.Inject(ctx, cluster.MasterName, cluster.Resume) == nil
}
