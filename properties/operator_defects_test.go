package properties_test

import (
	"slices"
	"testing"

	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

var operatorDefects = map[string]defectStory{
	"MESOS-9785": func(s *story, miss bool) { // in the near miss the framework itself has subscribed
		s.compare(true, s.watchNewMaster(!miss))
	},
	"MC-13, marked gone": func(s *story, miss bool) { // in the near miss the agent has shut down
		if miss {
			s.compare(true, s.loseWatchedAgent(history.Shutdown))
			return
		}
		s.compare(true, s.goneUnannounced())
	},
	"MC-13, unreachable": func(s *story, miss bool) {
		s.compare(true, s.loseWatchedAgent(pick(miss, history.Shutdown, history.Partition)))
	},
	"MC-26": func(s *story, miss bool) { // in the near miss no update has come again
		s.compare(true, s.endAhead(!miss))
	},
}

func (s *story) goneUnannounced() historytest.State {
	s.offered()
	s.watch(s.state())
	_, state := watchedChanges["should not have agent"](s)
	return state
}

func TestAKnownGapInTheOperatorsStreamHidesNoOther(t *testing.T) {
	s := newStory()
	state := s.goneUnannounced()
	s.Settle()
	state.Frameworks = append(state.Frameworks, s.Subscribe("g").Listed())
	s.compare(true, state)
	found := judged(s.history()).Violations
	if !slices.ContainsFunc(found, func(v properties.Violation) bool { return known.Apache().Match(v) == nil }) {
		t.Errorf("the missing FRAMEWORK_ADDED is not among %+v", found)
	}
}
