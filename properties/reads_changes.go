package properties

import (
	"bytes"
	"cmp"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

// This file judges each kind of event on the operator's stream: its cause, its place, and then its fields.

func (s *subscriber) frameworkChanged(event master.Event_Type, got *listedFramework) difference {
	f, added := s.FrameworkWithID(got.FrameworkInfo.GetID().GetValue()), event == master.Event_FRAMEWORK_ADDED
	if f == nil {
		return difference{uncausedEvent, strangeFramework(got)}
	}
	// A new master adds a framework that it learns of, from an agent or from the framework itself.
	inherited := s.restartedAt > f.At
	if added && inherited && got.Recovered && !s.believed.frameworks[f.ID] {
		return concerning(wrongEventField, f, cmp.Or(s.infoDiffers(f, &got.FrameworkInfo, 0), standingDiffers(got)))
	}
	news, due := s.takeNews(f, &got.FrameworkInfo)
	switch {
	case added && s.believed.frameworks[f.ID]:
		return concerning(repeatedEvent, f, Wrong("comes again"))
	case !added && !s.believed.frameworks[f.ID] && !inherited:
		return concerning(misplacedEvent, f, Wrong("comes while the framework is not added"))
	case !due:
		return concerning(uncausedEvent, f, Wrong("follows no SUBSCRIBE or UPDATE_FRAMEWORK of its own"))
	}
	return concerning(wrongEventField, f, cmp.Or(
		s.newsDiffers(f, news, &got.FrameworkInfo),
		flagDiffers("connected", got.Connected, true, false),
		standingDiffers(got)))
}

func (s *subscriber) newsDiffers(f *model.Framework, news frameworkNews, got *mesos.FrameworkInfo) error {
	infos := slices.Collect(where(s.infos[f], func(info frameworkInfo) bool { return info.at == news.at }))
	return matchesAny(infos, func(want frameworkInfo) error { return s.sameInfo(got, want.FrameworkInfo) })
}

// takeNews finds what an event about a framework announces: the next change, unless that may be left out or overtaken.
func (s *subscriber) takeNews(f *model.Framework, got *mesos.FrameworkInfo) (frameworkNews, bool) {
	due := s.frameworkNews[f]
	if len(due) == 0 {
		return frameworkNews{}, false
	}
	// Among equal changes it is best taken for one that had to be announced, and else for the first.
	taken := -1
	for i, news := range due {
		if s.newsDiffers(f, news, got) == nil && (taken < 0 || !news.optional) {
			taken = i
		}
		if !news.optional {
			break
		}
	}
	taken = max(taken, 0)
	news := due[taken]
	s.frameworkNews[f] = slices.Delete(due, taken, taken+1)
	return news, true
}

func (s *subscriber) frameworkRemoved(got *mesos.FrameworkInfo) difference {
	id := got.GetID().GetValue()
	f := s.FrameworkWithID(id)
	switch {
	case f == nil:
		return difference{uncausedEvent, strangeFramework(&listedFramework{FrameworkInfo: *got})}
	case !f.Removed:
		return concerning(uncausedEvent, f, Wrong("comes though the framework was not removed"))
	case !s.believed.frameworks[id] && s.restartedAt < f.At:
		return concerning(repeatedEvent, f, Wrong("comes while the framework is not added"))
	}
	for key := range where(s.believed.running(), func(key model.Key) bool { return key.Framework == id }) {
		return concerning(misplacedEvent, f, Wrong("comes before the end of %v", s.taskEntry("task", key)))
	}
	since := s.infos[f][len(s.infos[f])-1].at
	if f.Forgotten {
		since = 0
	}
	return concerning(wrongEventField, f, s.infoDiffers(f, got, since))
}

func (s *subscriber) agentAdded(got *listedAgent) difference {
	a := s.Agent(got.AgentInfo.GetID().GetValue())
	if a == nil {
		return difference{uncausedEvent, s.strangeAgent(&got.AgentInfo)}
	}
	// An agent that comes back from being unreachable is added whether or not its removal was announced.
	earlier := s.registeredAt[a]
	s.registeredAt[a] = got.RegisteredTime.GetNanoseconds()
	mayHaveLeft := s.of(a).wasCutOff || s.Start.ShortPings
	if s.believed.agents[a.ID] && (!mayHaveLeft || earlier == s.registeredAt[a]) {
		return concerning(repeatedEvent, a, Wrong("comes again"))
	}
	// It brings back what was launched before the stream began, and has had no reason to end since.
	used, counted := newBounds(), map[*model.Executor]bool{}
	for _, t := range a.Launched {
		lasts := t.At < s.openedAt && t.Live() && t.Started()
		used.add(model.Holding{Role: t.Role, Resources: t.Resources, Sure: lasts})
		if e := t.Executor; e != nil && !counted[e] {
			counted[e] = true
			used.add(model.Holding{Role: e.Role, Resources: e.Resources, Sure: lasts && !e.Ending})
		}
	}
	return concerning(wrongEventField, a, cmp.Or(
		s.identityDiffers(a, got),
		s.agentDiffers(a, got),
		flagDiffers("active", got.Active, true, got.GetDeactivated()),
		hasIf(len(got.OfferedResources) > 0, "offered_resources"),
		used.differs("allocated_resources", allocationsOf(got.AllocatedResources))))
}

func (s *subscriber) agentRemoved(id string) difference {
	a := s.Agent(id)
	switch {
	case a == nil:
		return difference{uncausedEvent, Wrong("names the agent %q, which never registered", Fact("agent", id))}
	case a.Link < model.Unreachable && s.of(a).lost == "" && !s.replaced(a) && !s.Start.ShortPings:
		return concerning(uncausedEvent, a, Wrong("comes though the agent was not removed"))
	case !s.believed.agents[id]:
		return concerning(repeatedEvent, a, Wrong("comes while the agent is not added"))
	}
	if left := s.believed.runningOn(id); len(left) > 0 {
		return concerning(misplacedEvent, a, Wrong("comes before the end of %v", s.taskEntry("task", left[0])))
	}
	return difference{}
}

func (s *subscriber) taskAdded(got *mesos.Task) difference {
	key := keyIn(got)
	s.show(key, got.Statuses...)
	delete(s.reached, key)
	t, fresh := s.launchAdded(got)
	if t == nil {
		kind := uncausedEvent
		if s.believed.tasks[key] != nil {
			kind = repeatedEvent
		}
		return difference{kind, s.anyLaunch(key, func(t *model.Task) error {
			return Wrong("for %v follows no new launch, and no return of its agent", t)
		})}
	}
	s.added[t] = true
	wrong := s.anyLaunch(key, func(t *model.Task) error {
		ran := slices.ContainsFunc(t.Updates, func(u *model.Update) bool { return u.Reliable() && u.At < s.openedAt })
		err := cmp.Or(s.taskDiffers(t, got), lacksIf(ran && len(got.Statuses) == 0, "statuses"))
		return concerning(wrongEventField, t, err).err
	})
	switch believed := s.believed.tasks[key]; {
	case believed != nil && runs(believed.state) && !fresh:
		return concerning(repeatedEvent, t, Wrong("comes again"))
	case wrong != nil && !fresh: // ahead of the next case, so that a known defect does not hide it
		return difference{wrongEventField, wrong}
	case !s.believed.frameworks[key.Framework] && !fresh:
		const early = "comes before its framework, which the master has just recovered, is added%v"
		return concerning(misplacedEvent, t, Wrong(early, Because(string(recoveredGap))))
	case !s.believed.frameworks[key.Framework]:
		return concerning(misplacedEvent, t, Wrong("comes while its framework is not added"))
	case fresh && !s.believed.agents[t.Agent.ID]:
		return concerning(misplacedEvent, t, Wrong("comes while its agent is not added"))
	case fresh:
		staging := mesos.Task{State: mesos.TASK_STAGING.Enum()}
		return concerning(wrongEventField, t, cmp.Or(
			compareFields(mesos.Task{State: got.State, Statuses: got.Statuses}, staging), s.taskDiffers(t, got)))
	}
	return difference{}
}

// launchAdded finds the task that a TASK_ADDED is about, and says whether it has just been launched.
// If not, its agent has brought it back.
func (s *subscriber) launchAdded(got *mesos.Task) (t *model.Task, fresh bool) {
	launches := s.launches[keyIn(got)]
	for _, t := range launches {
		endedByMaster := t.Flaw == "" && refusedByMaster(t) &&
			t != launches[len(launches)-1] && s.taskDiffers(t, got) != nil
		if t.Flaw == "" && t.At > s.openedAt && !s.added[t] && !endedByMaster {
			return t, true
		}
	}
	for _, t := range slices.Backward(launches) {
		if t.Flaw == "" && s.disturbed(t.Agent, t.At) {
			return t, false
		}
	}
	return nil, false
}

func (s *subscriber) taskUpdated(e *master.Event_TaskUpdated) difference {
	key, status, state := updatedKey(e), &e.Status, e.GetState()
	s.show(key, *status)
	believed, name := s.believed.tasks[key], s.taskName(key)
	if len(s.launches[key]) == 0 {
		return difference{uncausedEvent, s.anyLaunch(key, nil)}
	}
	if believed == nil {
		return concerning(misplacedEvent, name, Wrong("comes before its TASK_ADDED"))
	}
	last, u := believed.last, s.FrameworkWithID(key.Framework).Update(status.UUID)
	switch {
	case last != nil && last.GetState() == status.GetState() && believed.state == state &&
		bytes.Equal(last.UUID, status.UUID):
		return concerning(repeatedEvent, name, Wrong("gives %v again", Fact("state", status.GetState())))
	case u != nil && u.At < s.reached[key], model.Terminal(believed.state) && state != believed.state:
		return concerning(misplacedEvent, name, Wrong("gives %v after %v", Fact("state", state), believed.state))
	case u != nil:
		s.reached[key] = u.At
	}
	return difference{wrongEventField, s.anyLaunch(key, func(t *model.Task) error {
		err := cmp.Or(inPart("a status", s.statusDiffers(t, status)), lacksIf(e.State == nil, "state"))
		if !model.Terminal(believed.state) {
			err = cmp.Or(err, s.stateDiffers(t, state, []mesos.TaskStatus{*status}))
		}
		return concerning(wrongEventField, t, err).err
	})}
}

// taskName is the latest launch of a task id, or else the id.
func (p *past) taskName(key model.Key) any {
	if launches := p.launches[key]; len(launches) > 0 {
		return launches[len(launches)-1]
	}
	return key.ID
}
