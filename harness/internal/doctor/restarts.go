package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	// Fewer ids, or longer between them, is as likely a few restarts by hand or a periodic job.
	leastIDsOfALoop = 4
	longestRound    = 60.0 // seconds
)

// A loop is the frameworks of one name that subscribed in quick succession, each in the place of the last.
type loop []*framework // oldest first

func (l loop) newest() *framework { return l[len(l)-1] }

func (l loop) has(f *framework) bool { return len(l) > 0 && f.subscribedAt >= l[0].subscribedAt }

// everyFramework lists each that any reading showed, as it was last seen. One that has vanished is
// removed: the master keeps only --max_completed_frameworks of those.
func (s *sample) everyFramework() []*framework {
	var all []*framework
	seen := map[string]bool{}
	for _, r := range slices.Backward(s.readings) {
		for _, f := range slices.Concat(r.frameworks, r.removed) {
			if !seen[f.id] {
				seen[f.id], f.removed = true, f.removed || r != s.last()
				all = append(all, f)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *framework) int { return cmp.Compare(a.subscribedAt, b.subscribedAt) })
	return all
}

// findLoops returns those that still go on, by name. The frameworks are oldest first.
func findLoops(frameworks []*framework, now float64) map[string]loop {
	byName := map[string][]*framework{}
	for _, f := range frameworks {
		byName[f.name] = append(byName[f.name], f)
		now = max(now, f.subscribedAt, f.removedAt)
	}
	loops := map[string]loop{}
	for name, namesakes := range byName {
		first, slowest := len(namesakes)-1, 0.0
		for ; first > 0 && namesakes[first].succeeds(namesakes[first-1]); first-- {
			slowest = max(slowest, namesakes[first].subscribedAt-namesakes[first-1].subscribedAt)
		}
		l := loop(namesakes[first:])
		// A scheduler that backs off waits twice as long each time.
		overdue := now-l.newest().subscribedAt > 3*max(slowest, 1)
		if len(l) >= leastIDsOfALoop && !overdue {
			loops[name] = l
		}
	}
	return loops
}

// succeeds reports whether f came soon after another, and in its place. Jobs that run side by side do not.
func (f *framework) succeeds(earlier *framework) bool {
	gone := earlier.removed || !earlier.connected
	leftAt := earlier.removedAt
	if timedOut := leftAt - earlier.info.GetFailoverTimeout(); timedOut >= earlier.subscribedAt {
		leftAt = timedOut // or it was torn down, but the master does not say which
	}
	const closing = 1 // seconds that the master may take to notice
	return gone && earlier.subscribedAt > 0 && leftAt <= f.subscribedAt+closing &&
		f.subscribedAt-earlier.subscribedAt <= longestRound
}

// betweenIDs finds the looping frameworks that are away at the last reading, and so are not listed.
func (e *exam) betweenIDs() []*framework {
	var away []*framework
	for _, l := range e.loops {
		if l.newest().removed {
			away = append(away, l.newest())
		}
	}
	sortByName(away)
	return away
}

// superseded reports whether a framework is an earlier id of a loop. The newest is reported for them all.
func (e *exam) superseded(f *framework) bool {
	l := e.loops[f.name]
	return l.has(f) && f != l.newest()
}

func (e *exam) restarts(f *framework) []Cause {
	l := e.loops[f.name]
	if !l.has(f) {
		return nil
	}
	span := l.newest().subscribedAt - l[0].subscribedAt
	cause := newCause(restartLoop,
		fmt.Sprintf("%s of this name subscribed one after another, about every %v, from %s to %s.",
			count(len(l), "framework"), seconds(span/float64(len(l)-1)), l[0].id, l.newest().id))
	if timeout := f.info.GetFailoverTimeout(); timeout == 0 {
		cause.Evidence = append(cause.Evidence,
			"Its failover_timeout is 0, so the master removes it and kills its tasks as soon as its connection closes.")
	}
	if e.dump != "" {
		cause.Evidence = append(cause.Evidence,
			"A dump does not say when it was taken, so this may have ended by then.")
	}
	cause.Inferred, cause.Agents = true, len(e.agents) // Mesos lets different frameworks have one name.
	return []Cause{cause}
}

func seconds(n float64) time.Duration {
	return time.Duration(n * float64(time.Second)).Round(10 * time.Millisecond)
}
