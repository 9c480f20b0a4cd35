package properties

import (
	"cmp"
	"maps"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// onOperatorEvent has a function called for each event on the operator's latest stream.
func onOperatorEvent(c *Checker, react func(*master.Event)) {
	On(c, func(e model.OperatorReceived) {
		if c.History[c.At].Stream == c.OperatorStream {
			react(e.Event)
		}
	})
}

// onWatch has a function called when the operator opens a stream.
func onWatch(c *Checker, react func()) {
	On(c, func(e model.OperatorCalled) {
		if e.OperatorCall.Type == master.Call_SUBSCRIBE && e.OK() {
			react()
		}
	})
}

// A belief is what a subscriber to the operator's stream takes to exist. It is nil until the snapshot has come.
type belief struct {
	frameworks, agents map[string]bool // by id
	tasks              map[model.Key]*believedTask
}

type believedTask struct {
	agent string
	state mesos.TaskState
	last  *mesos.TaskStatus // nil if it has had none
}

func beliefIn(state *master.Response_GetState) *belief {
	b := &belief{map[string]bool{}, map[string]bool{}, map[model.Key]*believedTask{}}
	for _, f := range state.GetGetFrameworks().GetFrameworks() {
		b.addFramework(&f.FrameworkInfo)
	}
	for _, a := range state.GetGetAgents().GetAgents() {
		b.agents[a.AgentInfo.GetID().GetValue()] = true
	}
	for _, t := range slices.Concat(state.GetGetTasks().GetUnreachableTasks(), state.GetGetTasks().GetTasks()) {
		b.add(&t)
	}
	return b
}

func (b *belief) addFramework(info *mesos.FrameworkInfo) {
	if !history.IsWitness(info) {
		b.frameworks[info.GetID().GetValue()] = true
	}
}

func (b *belief) add(t *mesos.Task) {
	believed := &believedTask{agent: t.AgentID.Value, state: t.GetState()}
	if n := len(t.Statuses); n > 0 {
		believed.last = &t.Statuses[n-1]
	}
	b.tasks[keyIn(t)] = believed
}

func updatedKey(e *master.Event_TaskUpdated) model.Key {
	return model.Key{Framework: e.FrameworkID.Value, ID: e.Status.TaskID.Value}
}

func (b *belief) after(e *master.Event) *belief {
	switch {
	case e.Subscribed != nil:
		return beliefIn(e.Subscribed.GetState)
	case b == nil:
	case e.FrameworkAdded != nil:
		b.addFramework(&e.FrameworkAdded.Framework.FrameworkInfo)
	case e.FrameworkUpdated != nil:
		b.addFramework(&e.FrameworkUpdated.Framework.FrameworkInfo)
	case e.FrameworkRemoved != nil:
		id := e.FrameworkRemoved.FrameworkInfo.GetID().GetValue()
		delete(b.frameworks, id)
		maps.DeleteFunc(b.tasks, func(key model.Key, t *believedTask) bool {
			return key.Framework == id && !runs(t.state)
		})
	case e.AgentAdded != nil:
		b.agents[e.AgentAdded.Agent.AgentInfo.GetID().GetValue()] = true
	case e.AgentRemoved != nil:
		delete(b.agents, e.AgentRemoved.AgentID.Value)
	case e.TaskAdded != nil:
		b.add(&e.TaskAdded.Task)
	case e.TaskUpdated != nil:
		if t := b.tasks[updatedKey(e.TaskUpdated)]; t != nil {
			t.state, t.last = e.TaskUpdated.GetState(), &e.TaskUpdated.Status
		}
	}
	return b
}

// running lists the tasks that are believed to run, in a fixed order.
func (b *belief) running() []model.Key {
	var keys []model.Key
	for key, t := range b.tasks {
		if runs(t.state) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b model.Key) int {
		return cmp.Or(cmp.Compare(a.Framework, b.Framework), cmp.Compare(a.ID, b.ID))
	})
	return keys
}

func (b *belief) runningOn(agent string) []model.Key {
	return slices.DeleteFunc(b.running(), func(key model.Key) bool { return b.tasks[key].agent != agent })
}

// A gapCause is what has happened to something that the operator's stream has not kept up with.
// It is the fact "cause" of the violation.
type gapCause string

const (
	otherGap      gapCause = ""
	goneGap       gapCause = "marked-gone"
	cutOffGap     gapCause = "unreachable"
	recoveredGap  gapCause = "framework-recovered"
	staleStateGap gapCause = "state-changed-under-same-status"
)

var explainedGaps = []gapCause{goneGap, cutOffGap, recoveredGap, staleStateGap}

// gaps holds the first difference of each cause, so that one hides no other.
type gaps map[gapCause]error

func (g gaps) add(cause gapCause, format string, args ...any) {
	if g[cause] == nil {
		g[cause] = Wrong("the state built from operator events %v%v", Wrong(format, args...), Because(string(cause)))
	}
}

// gapsTo compares a belief with a state, in both directions.
func (p *past) gapsTo(state *master.Response_GetState, b *belief) gaps {
	found, actual := gaps{}, beliefIn(state)
	b = cmp.Or(b, beliefIn(nil))
	for _, entry := range state.GetGetFrameworks().GetFrameworks() {
		if id := entry.FrameworkInfo.GetID().GetValue(); actual.frameworks[id] && !b.frameworks[id] {
			cause := otherGap
			if entry.Recovered {
				cause = recoveredGap
			}
			found.add(cause, "lacks %s", p.frameworkEntry("missing", id))
		}
	}
	for _, id := range onlyIn(b.frameworks, actual.frameworks) {
		found.add(otherGap, "should not have %s", p.frameworkEntry("extra", id))
	}
	for _, id := range onlyIn(actual.agents, b.agents) {
		found.add(otherGap, "lacks %s", p.agentEntry("missing", id))
	}
	for _, id := range onlyIn(b.agents, actual.agents) {
		found.add(p.whyUnlisted(p.Agent(id)), "should not have %s", p.agentEntry("extra", id))
	}
	for _, key := range actual.running() {
		if t := b.tasks[key]; t == nil || !runs(t.state) {
			found.add(otherGap, "lacks %s", p.taskEntry("missing", key))
		}
	}
	for _, key := range b.running() {
		believed, t := b.tasks[key], actual.tasks[key]
		switch {
		case t != nil && t.state == believed.state:
		case t != nil && p.onlyStateChanged(key, believed, t) && runs(t.state):
			found.add(staleStateGap, "has %s as %v, not %v", p.taskEntry("task", key), believed.state, t.state)
		case t != nil && p.onlyStateChanged(key, believed, t):
			found.add(staleStateGap, "should not have %s, whose end is known only from %s",
				p.taskEntry("extra", key), Fact("source", "the latest state in an earlier update"))
		case t != nil && runs(t.state):
			found.add(otherGap, "has %s as %v, not %v", p.taskEntry("task", key), believed.state, t.state)
		default:
			found.add(otherGap, "should not have %s", p.taskEntry("extra", key))
		}
	}
	return found
}

func onlyIn(these, others map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(these)), func(id string) bool { return others[id] })
}

// whyUnlisted says what took an agent, which may be nil, off the master's list.
func (p *past) whyUnlisted(a *model.Agent) gapCause {
	if a == nil {
		return otherGap
	}
	switch lost := p.of(a).lost; {
	case lost == model.MarkedGone:
		return goneGap
	case a.Link == model.Unreachable, a.Link == model.Removed && lost == model.PingsMissed:
		return cutOffGap
	}
	return otherGap
}

// onlyStateChanged reports whether the master has learned a task's state from an update whose own state was not new.
// That takes a retry or two updates of one state, either of which only a scheduler that was away can have missed.
func (p *past) onlyStateChanged(key model.Key, believed, actual *believedTask) bool {
	if believed.last == nil || actual.last == nil || believed.last.GetState() != actual.last.GetState() {
		return false
	}
	return slices.ContainsFunc(p.launches[key], func(t *model.Task) bool {
		f, times := t.Framework, 0
		for range where(t.Updates, func(u *model.Update) bool { return u.State == actual.last.GetState() }) {
			times++
		}
		return times > 1 || f.Offline() || f.Stream.At > t.At
	})
}

func (p *past) frameworkEntry(fact, id string) error {
	return Wrong("%[1]v", Fact(fact, "framework "+id), p.FrameworkWithID(id))
}

func (p *past) agentEntry(fact, id string) error {
	return Wrong("%[1]v", Fact(fact, "agent "+id), p.Agent(id))
}

func (p *past) taskEntry(fact string, key model.Key) error {
	var t *model.Task
	if f := p.FrameworkWithID(key.Framework); f != nil {
		t = f.Task(key.ID)
	}
	return Wrong("%[1]v", Fact(fact, "running task "+key.ID+" of framework "+key.Framework), t)
}
