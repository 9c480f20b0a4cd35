package properties_test

import (
	"reflect"
	"slices"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// due is what the driver would wait for after a story so far.
func (s *story) due(extra ...properties.Property) []*properties.Wait {
	h := s.History()
	return properties.Replay(h[:len(h)-1], append(properties.Catalogue(), extra...)).Due()
}

func TestAWaitIsDueUntilItsEffectComesUnlessItIsSuspended(t *testing.T) {
	s := newStory()
	s.running()
	for _, moment := range []struct {
		name string
		do   func()
		due  int
	}{
		{"at first", func() {}, 0},
		{"after the KILL", func() { s.f.Sends(calls.Kill(s.t.TaskID.Value, s.a.ID)) }, 1},
		{"while the framework does not read", func() { s.f.Fault(history.Stall) }, 0},
		{"once it reads again", func() { s.f.Fault(history.Unstall) }, 1},
		{"after the update", func() { s.f.Updated(s.t, mesos.TASK_KILLED) }, 0},
	} {
		moment.do()
		if got := len(s.due()); got != moment.due {
			t.Errorf("%s, %d waits are due, want %d", moment.name, got, moment.due)
		}
	}
}

func TestAReadIsDueUntilAnAnswerIsRightAndOverdueOnlyIfOneWasWrong(t *testing.T) {
	listed := properties.Property{ID: "own.listed", Watch: func(c *properties.Checker) {
		properties.On(c, func(e model.Subscribed) {
			c.AwaitRead("unlisted", master.Call_GET_FRAMEWORKS, func(r *master.Response) error {
				if e.Framework.In(r.GetFrameworks) == nil {
					return properties.Wrong("%v is not listed", e.Framework)
				}
				return nil
			})
		})
	}}
	for name, want := range map[string]struct {
		read            func(*story)
		due, violations int
	}{
		"no answer":      {func(*story) {}, 1, 0},
		"a wrong answer": {func(s *story) { s.GetFrameworks() }, 1, 1},
		"a right one":    {func(s *story) { s.GetFrameworks(s.f.Listed()) }, 0, 0},
	} {
		s := newStory()
		s.f = s.Subscribe("f")
		want.read(s)
		due := s.due(listed)
		s.Expire()
		found := properties.Replay(s.History(), []properties.Property{listed}).Judgement().Violations
		if len(due) != want.due || len(found) != want.violations {
			t.Errorf("after %s, %d waits are due and the violations are %+v", name, len(due), found)
		}
		otherRead := func(w *properties.Wait) bool { return w.Read != master.Call_GET_FRAMEWORKS }
		if slices.ContainsFunc(due, otherRead) || len(found) > 0 && found[0].Subjects[0].Name != "f" {
			t.Errorf("after %s, the wait or its violation is about something else: %+v", name, found)
		}
	}
}

func TestAJudgementCanBeAskedForAgain(t *testing.T) {
	for _, r := range tables {
		j := properties.Replay(r.history(r.verdict == failing), properties.Catalogue())
		if first, second := j.Judgement(), j.Judgement(); !reflect.DeepEqual(first, second) {
			t.Fatalf("%s/%s: first %+v, then %+v", r.property, r.name, first, second)
		}
	}
}
