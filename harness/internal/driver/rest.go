package driver

import (
	"context"
	"time"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
)

// longestRest is well short of the 75 s after which agents give up on a silent master.
const longestRest = 40 * time.Second

// Rest freezes an idle master whose allocator runs by itself, since it would
// take the cores from those at work. It reports whether the cluster is still usable.
func (s *Session) Rest() bool {
	if s.start.Stepped || s.start.ShortPings {
		return true
	}
	s.restingSince = time.Now()
	return s.cluster.Inject(context.Background(), cluster.MasterName, cluster.Pause) == nil
}

// Wake undoes [Session.Rest], and reports whether the cluster is still usable.
func (s *Session) Wake(ctx context.Context) bool {
	since := s.restingSince
	s.restingSince = time.Time{}
	return since.IsZero() || time.Since(since) < longestRest && s.cluster.Inject(ctx, cluster.MasterName, cluster.Resume) == nil
}
