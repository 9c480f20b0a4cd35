package properties

import (
	"cmp"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The kinds of fault in the operator's stream.
const (
	uncausedEvent   = "uncaused"
	misplacedEvent  = "out-of-order"
	repeatedEvent   = "repeated"
	wrongEventField = "wrong-field"
)

// A subscriber follows one stream of the operator's. An event may be ahead of the schedulers' streams, so it is
// judged when its round has settled. It may also be any number of rounds late: no settle flushes this stream.
type subscriber struct {
	*past
	openedAt int
	believed *belief
	unjudged []*master.Event
	judged   int
	found    differences

	// What the calls and the schedulers' events since the snapshot have made due.
	frameworkNews map[*model.Framework][]frameworkNews
	launched      []*model.Task
	updates       []*model.Update

	registeredAt map[*model.Agent]int64 // as its last AGENT_ADDED said
	added        map[*model.Task]bool
	shown        map[shownState]bool
	reached      map[model.Key]int // the record of the latest update that has been announced
}

// frameworkNews is a FRAMEWORK_ADDED or a FRAMEWORK_UPDATED that is due.
type frameworkNews struct {
	event    master.Event_Type
	at       int  // the record of its FrameworkInfo
	optional bool // it changed nothing, or was in a race
}

type shownState struct {
	task  model.Key
	state mesos.TaskState
}

func watchOperatorEvents(c *Checker) {
	s := followOperator(c)
	On(c, func(e model.Settled) {
		s.catchUp()
		at := e.At
		if e.Expired {
			at-- // what was wrong with an event does not rest on the wait
		}
		c.ExercisedIf(s.judged > 0, at)
		for _, d := range s.found {
			c.Violation(at, d.kind, "%v", d.err)
		}
		s.found, s.judged = nil, 0
	})
}

// followOperator returns a subscriber that begins anew with each stream. It ignores a history that is not whole.
func followOperator(c *Checker) *subscriber {
	p := rememberPast(c)
	s := &subscriber{past: p}
	watching := func() bool { return s.openedAt != 0 && c.OperatorStream != 0 }
	onWatch(c, func() {
		if !c.Start.Abridged && !c.Start.Shared {
			*s = subscriber{
				past: p, openedAt: c.At, found: s.found, frameworkNews: map[*model.Framework][]frameworkNews{},
				registeredAt: map[*model.Agent]int64{}, added: map[*model.Task]bool{},
				shown: map[shownState]bool{}, reached: map[model.Key]int{},
			}
		}
	})
	onOperatorEvent(c, func(e *master.Event) {
		if watching() {
			s.unjudged = append(s.unjudged, e)
		}
	})
	On(c, func(e model.Subscribed) {
		if f := e.Framework; watching() && f.At == c.At {
			s.expect(f, master.Event_FRAMEWORK_ADDED, false)
		} else if watching() {
			s.expect(f, master.Event_FRAMEWORK_UPDATED, false)
		}
	})
	On(c, func(e model.FrameworkUpdated) {
		if infos := p.infos[e.Framework]; watching() {
			unchanged := compareFields(infos[len(infos)-1].FrameworkInfo, infos[len(infos)-2].FrameworkInfo) == nil
			s.expect(e.Framework, master.Event_FRAMEWORK_UPDATED, unchanged || c.Round.Raced)
		}
	})
	On(c, func(e model.TaskLaunched) {
		if watching() && e.Flaw == "" {
			s.launched = append(s.launched, e.Task)
		}
	})
	On(c, func(e model.TaskUpdated) {
		if t := e.Task; watching() && t != nil && t.Flaw == "" && e.Reliable() && e.Repeats == nil {
			s.updates = append(s.updates, e.Update)
		}
	})
	return s
}

func (s *subscriber) expect(f *model.Framework, event master.Event_Type, optional bool) {
	s.frameworkNews[f] = append(s.frameworkNews[f], frameworkNews{event, s.At, optional})
}

// missing names an event that is due and has not come, or returns nil.
func (s *subscriber) missing() error {
	const lacks = "the operator's stream has no %v for %v"
	s.catchUp()
	for _, f := range s.Frameworks {
		for news := range where(s.frameworkNews[f], func(n frameworkNews) bool { return !n.optional }) {
			return Wrong(lacks, Fact("event", news.event), f)
		}
	}
	// A master may end a task before it has added it, but not once the task has reached its agent.
	s.launched = slices.DeleteFunc(s.launched, func(t *model.Task) bool { return s.added[t] })
	for _, t := range s.launched {
		if slices.ContainsFunc(t.Updates, (*model.Update).Reliable) {
			return Wrong(lacks, Fact("event", master.Event_TASK_ADDED), t)
		}
	}
	// A master passes on the updates of a task that it has given up, but takes no note of them.
	shown := func(u *model.Update) bool { return s.shown[shownState{keyOf(u.Task), u.State}] }
	s.updates = slices.DeleteFunc(s.updates, shown)
	for _, u := range s.updates {
		if !s.mayBeGivenUp(u) {
			return Wrong(lacks+" with the status %v",
				Fact("event", master.Event_TASK_UPDATED), u.Task, Fact("state", u.State))
		}
	}
	return nil
}

func (s *subscriber) mayBeGivenUp(u *model.Update) bool {
	t := u.Task
	byMaster := func(other *model.Update) bool { return other.At < u.At && !other.Reliable() }
	unheard := s.disturbed(t.Agent, t.At) && !t.Framework.Info.GetCheckpoint()
	return unheard || slices.ContainsFunc(t.Updates, byMaster) || s.believed == nil ||
		s.believed.tasks[keyOf(t)] == nil && !s.added[t]
}

func (s *subscriber) catchUp() {
	for _, e := range s.unjudged {
		d := s.examine(e)
		s.found.add(d.kind, wrongIf(d.err != nil, "the operator's %v %v", Fact("event", e.Type), d.err))
		s.believed = s.believed.after(e)
		s.judged++
	}
	s.unjudged = nil
}

// examine says what is wrong with an event, if anything. The error reads on from the event's name.
func (s *subscriber) examine(e *master.Event) difference {
	if err := bodyDiffers(e); err != nil {
		return difference{wrongEventField, err}
	}
	switch {
	case e.Subscribed != nil && s.believed != nil:
		return difference{repeatedEvent, Wrong("comes twice")}
	case e.Subscribed != nil:
		return s.subscribed(e.Subscribed)
	case s.believed == nil:
		return difference{misplacedEvent, Wrong("comes before SUBSCRIBED")}
	case e.FrameworkAdded != nil:
		return s.frameworkChanged(e.Type, &e.FrameworkAdded.Framework)
	case e.FrameworkUpdated != nil:
		return s.frameworkChanged(e.Type, &e.FrameworkUpdated.Framework)
	case e.FrameworkRemoved != nil:
		return s.frameworkRemoved(&e.FrameworkRemoved.FrameworkInfo)
	case e.AgentAdded != nil:
		return s.agentAdded(&e.AgentAdded.Agent)
	case e.AgentRemoved != nil:
		return s.agentRemoved(e.AgentRemoved.AgentID.Value)
	case e.TaskAdded != nil:
		return s.taskAdded(&e.TaskAdded.Task)
	case e.TaskUpdated != nil:
		return s.taskUpdated(e.TaskUpdated)
	}
	return difference{}
}

// bodyDiffers requires the body of an event's type, and no other. A later Mesos may have more types.
func bodyDiffers(e *master.Event) error {
	has := []bool{
		master.Event_SUBSCRIBED: e.Subscribed != nil,
		master.Event_TASK_ADDED: e.TaskAdded != nil, master.Event_TASK_UPDATED: e.TaskUpdated != nil,
		master.Event_AGENT_ADDED: e.AgentAdded != nil, master.Event_AGENT_REMOVED: e.AgentRemoved != nil,
		master.Event_FRAMEWORK_ADDED:   e.FrameworkAdded != nil,
		master.Event_FRAMEWORK_UPDATED: e.FrameworkUpdated != nil,
		master.Event_FRAMEWORK_REMOVED: e.FrameworkRemoved != nil,
	}
	for i := int(master.Event_SUBSCRIBED); i < len(has); i++ {
		if of := master.Event_Type(i); has[i] && of != e.Type {
			return Wrong("has the body of %v", of)
		} else if !has[i] && of == e.Type {
			return Wrong("lacks its body")
		}
	}
	return nil
}

// subscribed leaves the snapshot to the property of reads.
func (s *subscriber) subscribed(e *master.Event_Subscribed) difference {
	tasks := e.GetState.GetGetTasks()
	for _, t := range slices.Concat(tasks.GetTasks(), tasks.GetUnreachableTasks()) {
		s.show(keyIn(&t), t.Statuses...)
	}
	return difference{wrongEventField, cmp.Or(lacksIf(e.GetState == nil, "get_state"),
		lacksIf(e.GetHeartbeatIntervalSeconds() <= 0, "heartbeat_interval_seconds"))}
}

func (s *subscriber) show(key model.Key, statuses ...mesos.TaskStatus) {
	for _, status := range statuses {
		s.shown[shownState{key, status.GetState()}] = true
	}
}

func concerning(kind string, subject any, err error) difference {
	return difference{kind, wrongIf(err != nil, "for %v %v", subject, err)}
}
