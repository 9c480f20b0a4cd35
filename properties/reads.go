package properties

import (
	"slices"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A reader compares each answer with the model. An answer may be ahead of the schedulers' streams,
// so it is judged when its round has settled.
type reader struct {
	*past
	views   []model.View // of this round
	states  []stateRead
	found   differences
	reads   int
	answers map[inverseAnswerer][]inverseAnswer
}

// A stateRead is an answer that has some parts of a state, or all.
type stateRead struct {
	name    any
	state   *master.Response_GetState
	partial bool
}

var snapshotName = Fact("read", "the snapshot in SUBSCRIBED")

func watchReads(c *Checker) {
	r := &reader{past: rememberPast(c), answers: map[inverseAnswerer][]inverseAnswer{}}
	On(c, func(e model.StateRead) {
		if !c.Start.Abridged {
			r.read(e)
		}
	})
	watchedAt := 0
	On(c, func(e model.OperatorCalled) {
		if e.OperatorCall.Type == master.Call_SUBSCRIBE {
			watchedAt = c.At
		}
	})
	onOperatorEvent(c, func(e *master.Event) {
		if e.Subscribed != nil && watchedAt > c.Round.Since && !c.Start.Abridged {
			r.keep(stateRead{name: snapshotName, state: e.Subscribed.GetState})
		}
	})
	onCall(c, r.noteInverseAnswers)
	On(c, func(e model.Settled) {
		if !c.Start.Abridged {
			r.settled(e)
		}
	})
	onAwaited(c, history.MatchingState, r.askForAll)
}

// askForAll has the driver send each other read that has something to show.
func (r *reader) askForAll() {
	scheduled := anyScheduled(r.Checker)
	for _, read := range []struct {
		call  master.Call_Type
		shows bool
	}{
		{master.Call_GET_AGENTS, true},
		{master.Call_GET_FRAMEWORKS, true},
		{master.Call_GET_TASKS, len(r.Tasks) > 0},
		{master.Call_GET_EXECUTORS, len(r.Executors) > 0},
		{master.Call_GET_QUOTA, r.QuotaAt != 0},
		{master.Call_GET_WEIGHTS, len(r.Weights) > 0},
		{master.Call_GET_MAINTENANCE_SCHEDULE, scheduled},
		{master.Call_GET_MAINTENANCE_STATUS, scheduled},
	} {
		if round := r.Round.Since; read.shows {
			wait := r.AwaitRead(malformedRead, read.call, func(*master.Response) error { return nil })
			wait.Uncounted().Unless(func() bool { return r.Round.Since != round })
		}
	}
}

func (r *reader) keep(read stateRead) {
	r.reads++
	r.states, r.views = append(r.states, read), append(r.views, r.View())
}

func (r *reader) read(e model.StateRead) {
	name, answer := Fact("read", e.Call), e.Response
	note := func(kind string, err error) { r.found.add(kind, wrongIf(err != nil, "%v %v", name, err)) }
	setting := func(present bool, differs func() error) {
		r.reads++
		note(malformedRead, lacksIf(!present, "its body"))
		if present {
			note(wrongSetting, differs())
		}
	}
	part := func(state master.Response_GetState) {
		note(malformedRead, lacksIf(state == master.Response_GetState{}, "its body"))
		r.keep(stateRead{name, &state, true})
	}
	sameType := answer.Type.String() == e.Call.String()
	note(malformedRead, wrongIf(!sameType, "has %s %v", Fact("field", "type"), answer.Type))
	switch e.Call {
	case master.Call_GET_STATE:
		r.keep(stateRead{name: name, state: answer.GetState})
	case master.Call_GET_AGENTS:
		part(master.Response_GetState{GetAgents: answer.GetAgents})
	case master.Call_GET_FRAMEWORKS:
		part(master.Response_GetState{GetFrameworks: answer.GetFrameworks})
	case master.Call_GET_TASKS:
		part(master.Response_GetState{GetTasks: answer.GetTasks})
	case master.Call_GET_EXECUTORS:
		part(master.Response_GetState{GetExecutors: answer.GetExecutors})
	// The operator's calls take effect before they are answered, so these four are compared at once.
	case master.Call_GET_QUOTA:
		setting(answer.GetQuota != nil, func() error { return quotaStatusDiffers(r.Checker, answer) })
	case master.Call_GET_WEIGHTS:
		setting(answer.GetWeights != nil, func() error { return weightListDiffers(r.Checker, answer) })
	case master.Call_GET_MAINTENANCE_SCHEDULE:
		setting(answer.GetMaintenanceSchedule != nil, func() error { return scheduleDiffers(r.Checker, answer) })
	case master.Call_GET_MAINTENANCE_STATUS:
		setting(answer.GetMaintenanceStatus != nil, func() error {
			return r.maintenanceDiffers(answer.GetMaintenanceStatus.Status)
		})
	}
}

// settled passes no verdict on a round that expired: some other property says what went wrong in it.
func (r *reader) settled(e model.Settled) {
	now := r.View()
	if r.Round.Since == 0 {
		r.views = slices.Insert(r.views, 0, r.FirstView())
	}
	if !e.Expired {
		s := span{r.past, append(r.views, now), r.Round.Since}
		for _, read := range r.states {
			if read.state != nil && r.inconsistency(read.state) != nil {
				continue // another property reports it
			}
			compare := s.stateDifferences
			if read.partial {
				compare = s.differences
			}
			for _, d := range compare(read.state) {
				r.found.add(d.kind, Wrong("%v %v", read.name, d.err))
			}
		}
		r.ExercisedIf(r.reads > 0, e.At)
		for _, d := range r.found {
			r.Violation(e.At, d.kind, "%v", d.err)
		}
	}
	r.views, r.states, r.found, r.reads = []model.View{now}, nil, nil, 0
}
