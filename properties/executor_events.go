package properties

import (
	"bytes"
	"cmp"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/executor"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

const executorAPI = "executor-http-api.md, "

var executorEventProperties = []Property{{
	ID:        "tasks.executor-events-caused",
	Guarantee: "Each event on an executor's stream has a cause, and comes once and after SUBSCRIBED.",
	Source:    executorAPI + "Events",
	Needs:     needs(history.PlayedExecutor),
	Assumes:   OnlyClient | WholeMessages,
	Kinds:     kinds("out-of-place", "uncaused"),
	Benign:    true,
	Watch: func(c *Checker) {
		seen := map[int][]executor.Event_Type{} // by stream
		onExecutorEvent(c, func(about error, t executor.Event_Type, caused bool, _ error) {
			// An executor that its agent no longer wants gets SHUTDOWN in place of SUBSCRIBED.
			stream := c.History[c.At].Stream
			inPlace := len(seen[stream]) > 0
			if t == executor.Event_SUBSCRIBED || t == executor.Event_SHUTDOWN {
				inPlace, seen[stream] = !slices.Contains(seen[stream], t), append(seen[stream], t)
			}
			c.Require(inPlace, c.At, "out-of-place", "%v comes before SUBSCRIBED, or a second time", about)
			c.Require(caused, c.At, "uncaused", "%v has no cause, or has come before", about)
		})
	},
}, {
	ID:        "tasks.executor-event-fields",
	Guarantee: "An executor is told of itself, its framework, its agent and its tasks exactly as they were described.",
	Source:    executorAPI + "Events",
	Needs:     needs(history.PlayedExecutor),
	Assumes:   WholeMessages,
	Kinds:     kinds("wrong-field"),
	Benign:    true,
	Watch: func(c *Checker) {
		onExecutorEvent(c, func(about error, _ executor.Event_Type, _ bool, wrong error) {
			c.Require(wrong == nil, c.At, "wrong-field", "%v %v", about, wrong)
		})
	},
}, {
	ID:        "tasks.executor-told",
	Guarantee: "A connected executor is told of each launch, kill and shutdown, and its updates are acknowledged.",
	Source:    executorAPI + "LAUNCH, KILL, SHUTDOWN and ACKNOWLEDGED",
	Needs:     needs(history.PlayedExecutor),
	Assumes:   Settles | WholeMessages,
	Kinds:     kinds("not-told"),
	Benign:    true,
	Watch: func(c *Checker) {
		// That a task runs and ends is awaited elsewhere. Here it counts only if it has, without its executor's
		// knowing.
		On(c, func(t model.TaskLaunched) {
			launch := func(e *executor.Event) bool { return e.Launch != nil && e.Launch.Task.TaskID.Value == t.ID }
			if t.Flaw == "" && t.Group == nil && t.Executor != nil {
				awaitTold(c, t.Executor, launch, Wrong("the LAUNCH of %v", t.Task)).Unless(func() bool {
					return !t.Ran
				})
			}
		})
		On(c, func(t model.TaskKilled) {
			kill := func(e *executor.Event) bool { return e.Kill != nil && e.Kill.TaskID.Value == t.ID }
			if t.Group == nil && t.Executor != nil && t.Started() && !t.Executor.Ending && !reportedEnd(t.Task) {
				awaitTold(c, t.Executor, kill, Wrong("the KILL of %v", t.Task)).Unless(func() bool {
					return !obeyed(t.Task)
				})
			}
		})
		On(c, func(e model.ExecutorEnding) {
			if e.Status == nil {
				awaitShutdown(c, e.Executor)
			}
		})
		On(c, func(f model.FrameworkTornDown) {
			for e := range where(f.Executors, func(e *model.Executor) bool { return !e.Ending }) {
				awaitShutdown(c, e)
			}
		})
		On(c, func(t model.TaskReported) {
			ack := func(e *executor.Event) bool { return bytes.Equal(e.GetAcknowledged().GetUUID(), t.Status.UUID) }
			if t.Executor != nil {
				awaitTold(c, t.Executor, ack, Wrong("ACKNOWLEDGED for the %v of %v", t.Status.GetState(), t.Task)).
					Unless(func() bool { return t.Executor.Ending }).Unless(troubled(c, t.Agent))
			}
		})
	},
}}

func reportedEnd(t *model.Task) bool {
	return slices.ContainsFunc(t.Reported, func(s *mesos.TaskStatus) bool { return model.Terminal(s.GetState()) })
}

// obeyed reports whether the task's executor has killed it, while it had no other reason to.
func obeyed(t *model.Task) bool {
	byItself := t.Final != nil && t.Final.Status.GetSource() == byExecutor && t.Final.State == mesos.TASK_KILLED
	return byItself && !t.Executor.Ending
}

// awaitTold awaits an event on the stream of an executor, if the history has that stream.
func awaitTold(c *Checker, to *model.Executor, matches func(*executor.Event) bool, what error) *Wait {
	told := Next(c, func(e model.ExecutorReceived) bool { return e.Executor == to && matches(e.Event) })
	return c.Await("not-told", told, "%v did not get %v", to, what).Over(to.Agent).
		Unless(func() bool { return c.Start.Abridged || !to.Recorded })
}

func awaitShutdown(c *Checker, e *model.Executor) {
	shutdown := func(event *executor.Event) bool { return event.Type == executor.Event_SHUTDOWN }
	if e.Started() && !e.Agent.Steered() && e.Agent.Link == model.Connected {
		awaitTold(c, e, shutdown, Wrong("SHUTDOWN")).Unless(troubled(c, e.Agent))
	}
}

// troubled returns a test of whether an agent is away, or has had a fault from now on.
func troubled(c *Checker, a *model.Agent) func() bool {
	since := c.At
	return func() bool { return a.DisturbedSince(since) || a.Link != model.Connected }
}

// An executorWatch keeps what executors may still be told.
type executorWatch struct {
	infos      map[*model.Framework][]mesos.FrameworkInfo // each that it has had
	kills      map[*model.Task][]*mesos.KillPolicy
	sent       map[string][]mesos.TaskID // by uuid, one for each time that it was sent
	containers map[*model.Executor]*mesos.ContainerID
	launched   map[*model.Task]bool
	drained    map[*model.Task]bool // it has had the KILL of a drain
}

// onExecutorEvent tells a function of each event to an executor: whether it has a cause, and what is wrong in it.
func onExecutorEvent(c *Checker, react func(about error, t executor.Event_Type, caused bool, wrong error)) {
	w := &executorWatch{
		infos: map[*model.Framework][]mesos.FrameworkInfo{}, kills: map[*model.Task][]*mesos.KillPolicy{},
		sent: map[string][]mesos.TaskID{}, containers: map[*model.Executor]*mesos.ContainerID{},
		launched: map[*model.Task]bool{}, drained: map[*model.Task]bool{},
	}
	On(c, func(e model.Subscribed) { w.infos[e.Framework] = append(w.infos[e.Framework], e.Framework.Info) })
	On(c, func(e model.FrameworkUpdated) { w.infos[e.Framework] = append(w.infos[e.Framework], e.Info) })
	onCall(c, func(x *model.Exchange) {
		if kill := x.Call.Kill; kill != nil && x.Framework.Task(kill.TaskID.Value) != nil {
			t := x.Framework.Task(kill.TaskID.Value)
			w.kills[t] = append(w.kills[t], kill.KillPolicy)
		}
	})
	On(c, func(e model.ExecutorCalled) {
		for _, update := range updatesIn(e.Exchange) {
			w.sent[string(update.Status.UUID)] = append(w.sent[string(update.Status.UUID)], update.Status.TaskID)
		}
	})
	On(c, func(e model.ExecutorReceived) {
		if t := e.Event.Type; e.Executor != nil {
			caused, wrong := w.check(e.Executor, e.Event)
			react(Wrong("the %v that %v got", Fact("event", t), e.Executor), t, caused,
				cmp.Or(payloadDiffers(t, e.Event), wrong))
		}
	})
}

func (w *executorWatch) check(e *model.Executor, event *executor.Event) (caused bool, wrong error) {
	disturbed := e.Agent.DisturbedSince(e.At)
	switch {
	case event.Subscribed != nil:
		return true, w.subscribedDiffers(e, event.Subscribed)
	case event.Launch != nil:
		t := taskOf(e, event.Launch.Task.TaskID)
		if t == nil || t.Info.Executor == nil || w.launched[t] {
			return false, nil
		}
		w.launched[t] = true
		return true, compareFields(event.Launch.Task, asLaunched(t), "labels", "executor.command.environment")
	case event.Kill != nil:
		return w.killed(taskOf(e, event.Kill.TaskID), event.Kill)
	case event.Acknowledged != nil:
		uuid := string(event.Acknowledged.UUID)
		if len(w.sent[uuid]) == 0 {
			return false, nil
		}
		want := executor.Event_Acknowledged{TaskID: w.sent[uuid][0], UUID: event.Acknowledged.UUID}
		w.sent[uuid] = w.sent[uuid][1:]
		return true, compareFields(*event.Acknowledged, want)
	case event.Type == executor.Event_SHUTDOWN:
		return e.Ending || e.InDoubt() || disturbed || !e.Started() &&
			!slices.ContainsFunc(e.Tasks, (*model.Task).Live), nil
	}
	return event.Type != executor.Event_ERROR, nil // a MESSAGE is for tasks.messages-intact
}

// taskOf returns an executor's latest task with an id, or nil.
func taskOf(e *model.Executor, id mesos.TaskID) *model.Task {
	for _, t := range slices.Backward(e.Tasks) {
		if t.ID == id.Value {
			return t
		}
	}
	return nil
}

// killed checks a KILL. A drain kills too, and a master repeats its kills when an agent registers again.
func (w *executorWatch) killed(t *model.Task, got *executor.Event_Kill) (caused bool, wrong error) {
	switch {
	case t == nil:
		return false, nil
	case len(w.kills[t]) == 0 && t.Agent.EverDrained && !w.drained[t]:
		w.drained[t] = true
		return true, nil
	case len(w.kills[t]) == 0:
		return t.Disturbed() && (t.KillAsked || t.Agent.EverDrained), nil
	}
	want := executor.Event_Kill{TaskID: got.TaskID, KillPolicy: w.kills[t][0]}
	w.kills[t] = w.kills[t][1:]
	if t.Agent.EverDrained {
		want.KillPolicy = got.KillPolicy
	}
	return true, compareFields(*got, want)
}

func (w *executorWatch) subscribedDiffers(e *model.Executor, got *executor.Event_Subscribed) error {
	w.containers[e] = cmp.Or(w.containers[e], &mesos.ContainerID{Value: cmp.Or(got.ContainerID.GetValue(), "any")})
	want := executor.Event_Subscribed{
		ExecutorInfo: executorAsLaunched(e), AgentInfo: wantedAgentInfo(e.Agent, got.AgentInfo),
		ContainerID: w.containers[e],
	}
	// An executor without a container gets the agent's --default_container_info.
	want.ExecutorInfo.Container = cmp.Or(e.Info.Container, got.ExecutorInfo.Container)
	var err error
	for _, info := range w.infos[e.Framework] { // news of a later one may not have reached the agent
		want.FrameworkInfo, want.FrameworkInfo.ID = info, &mesos.FrameworkID{Value: e.Framework.ID}
		if err = compareFields(*got, want, "executor_info.command.environment"); err == nil {
			break
		}
	}
	return err
}

func wantedAgentInfo(a *model.Agent, got mesos.AgentInfo) mesos.AgentInfo {
	want := *cmp.Or(a.Described.Info, &got)
	want.ID, want.Hostname = &mesos.AgentID{Value: a.ID}, a.Hostname
	want.Attributes = wantedAttributes(a, got.Attributes)
	if a.Grown {
		want.Resources = got.Resources
	}
	return want
}

// asLaunched is a task as its executor should get it. A hook may add labels, and variables to the environment.
func asLaunched(t *model.Task) mesos.TaskInfo {
	want := *t.Info
	want.Resources, want.Executor = allocatedTo(t.Role, want.Resources), new(*want.Executor)
	want.Executor.Resources = allocatedTo(t.Role, want.Executor.Resources)
	want.Executor.FrameworkID = &mesos.FrameworkID{Value: t.Framework.ID}
	return want
}

func executorAsLaunched(e *model.Executor) mesos.ExecutorInfo {
	want := e.Info
	want.Resources, want.FrameworkID = allocatedTo(e.Role, want.Resources), &mesos.FrameworkID{Value: e.Framework.ID}
	return want
}

func allocatedTo(role string, list []mesos.Resource) []mesos.Resource {
	list = slices.Clone(list)
	for i := range list {
		list[i].AllocationInfo = &mesos.Resource_AllocationInfo{Role: &role}
	}
	return list
}
