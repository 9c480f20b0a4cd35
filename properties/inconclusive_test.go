package properties_test

import (
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"
)

// Each of these could look like a violation, but may be the fault of the machine or of the case.
func TestWhatMayNotBeTheFaultOfMesosIsInconclusive(t *testing.T) {
	for _, tc := range []struct {
		name, says string
		tell       func(*story) // after t runs
	}{
		{"a call gets no reply", "got no reply", func(s *story) { s.f.Sends(calls.Revive()).Gets(0) }},
		{"a stream ends, and the master's health is unknown", "no known reason", func(s *story) { s.f.StreamEnds() }},
		{"a stream ends after a slow reply", "no known reason", func(s *story) {
			s.Pass(time.Minute)
			s.f.Sends(calls.Revive()).Exchange.Sent = 0
			s.f.StreamEnds()
			s.healthy()
		}},
		{"a healthy agent misses its pings", "missed its pings", func(s *story) {
			s.Start.ShortPings = true
			s.f.Told(s.t, mesos.TASK_LOST, mesos.REASON_AGENT_REMOVED)
			s.f.GetsFailure(s.a)
		}},
		{"an executor is slow to reconnect", "too slow to reconnect", func(s *story) {
			s.killAgent()
			s.restartAgent()
			s.ends(s.t, mesos.TASK_LOST, mesos.REASON_EXECUTOR_REREGISTRATION_TIMEOUT)
		}},
		{"one of several masters gives up", "ZooKeeper session", func(s *story) {
			s.Start.Masters = 3
			s.Exits("master-1", 1, "")
		}},
		{"a long failover timeout runs out", "failover timeout", func(s *story) {
			s.disconnect()
			s.Pass(2 * time.Hour)
		}},
		{"a wait expires with nothing owed", "no property covers", (*story).Expire},
	} {
		s := newStory()
		s.running()
		tc.tell(s)
		if j := judged(s.history()); len(j.Violations) > 0 || !strings.Contains(j.Inconclusive, tc.says) {
			t.Errorf("%s: want it inconclusive with %q, got %q and %+v", tc.name, tc.says, j.Inconclusive, j.Violations)
		}
	}
}
