package properties

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

var operatorProperties = []Property{{
	ID: "operator.state-matches",
	Guarantee: "GET_STATE agrees with what the schedulers did and saw: frameworks, offers, tasks, " +
		"and each agent's resources.",
	Source:  "operator-http-api.md, GET_STATE",
	Assumes: Settles | OnlyClient,
	Kinds:   kinds("differs"),
	Watch: func(c *Checker) {
		onAwaited(c, history.MatchingState, func() {
			c.AwaitRead("differs", master.Call_GET_STATE, func(r *master.Response) error {
				state := r.GetGetState()
				return cmp.Or(frameworksDiffer(c, state), tasksDiffer(c, state), agentsDiffer(c, state))
			})
		})
	},
}, {
	ID: "operator.events-match-state",
	Guarantee: "The snapshot and events of the operator stream add up to the frameworks, " +
		"agents and tasks of GET_STATE.",
	Source:  "operator-http-api.md, Events",
	Assumes: Settles,
	Kinds:   kinds("differs"),
	Watch: func(c *Checker) {
		var believed belief
		On(c, func(e model.OperatorCalled) {
			if e.OperatorCall.Type == master.Call_SUBSCRIBE && e.OK() {
				believed = nil
			}
		})
		On(c, func(e model.OperatorReceived) { believed = believed.after(e.Event) })
		onAwaited(c, history.MatchingState, func() {
			if stream := c.OperatorStream; stream != 0 {
				c.AwaitRead("differs", master.Call_GET_STATE, func(r *master.Response) error {
					return believed.differs(r.GetGetState())
				}).Unless(func() bool { return c.OperatorStream != stream })
			}
		})
	},
}}

func frameworksDiffer(c *Checker, state *master.Response_GetState) error {
	for f := range where(c.Frameworks, func(f *model.Framework) bool { return !f.Forgotten }) {
		listed := f.In(state.GetGetFrameworks())
		if (listed == nil) != f.Removed || listed.GetConnected() != f.Connected() {
			return Wrong("GET_STATE is wrong about whether %v is subscribed", f)
		}
		var offers, held []string
		for _, o := range listed.GetOffers() {
			offers = append(offers, o.ID.Value)
		}
		for _, o := range f.Held() {
			held = append(held, o.Wire.ID.Value)
		}
		if err := compareLists(Wrong("GET_STATE's list of %v's offers", f), offers, held); err != nil {
			return err
		}
	}
	return nil
}

func tasksDiffer(c *Checker, state *master.Response_GetState) error {
	listed := model.ListedTasks(state)
	for _, a := range c.Agents {
		for _, t := range a.Tasks {
			key := model.Key{Framework: t.Framework.ID, ID: t.ID}
			absent := listed[key] == nil || model.Terminal(listed[key].GetState())
			if absent && t.Live() && a.Link == model.Connected {
				return Wrong("%v is running, but GET_STATE does not list it so", t)
			}
			delete(listed, key)
		}
	}
	for _, task := range state.GetGetTasks().GetTasks() {
		key := model.Key{Framework: task.FrameworkID.Value, ID: task.TaskID.Value}
		if listed[key] != nil && !model.Terminal(task.GetState()) {
			return Wrong("GET_STATE lists %s as %v, but it has ended or was never launched",
				Fact("task", key.ID), Fact("state", task.GetState()))
		}
	}
	return nil
}

func agentsDiffer(c *Checker, state *master.Response_GetState) error {
	for a := range where(c.Agents, func(a *model.Agent) bool { return a.Link == model.Connected }) {
		differ := func(part string, list []mesos.Resource, want resources.Set) error {
			got, _ := resources.FromProto(list)
			return wrongIf(!got.Equal(want), "GET_STATE gives %v as the %s resources of %v, but they are %v",
				got, Fact("part", part), a, want)
		}
		listed := a.In(state.GetGetAgents())
		used, offered := a.Usage()
		err := cmp.Or(
			differ("total", listed.GetTotalResources(), a.Total),
			differ("allocated", listed.GetAllocatedResources(), used),
			differ("offered", listed.GetOfferedResources(), offered))
		if err != nil {
			return err
		}
	}
	return nil
}

// A belief is the frameworks, agents and running tasks that a subscriber to the operator's stream takes to exist.
// It is nil until the snapshot has come.
type belief map[string]bool

func frameworkEntry(info mesos.FrameworkInfo) string { return "framework " + info.GetID().GetValue() }
func agentEntry(id *mesos.AgentID) string            { return "agent " + id.GetValue() }
func taskEntry(framework mesos.FrameworkID, id mesos.TaskID) string {
	return "running task " + id.Value + " of framework " + framework.Value
}

func runs(s mesos.TaskState) bool { return !model.Terminal(s) && s != mesos.TASK_UNREACHABLE }

func beliefIn(state *master.Response_GetState) belief {
	b := belief{}
	for _, f := range state.GetGetFrameworks().GetFrameworks() {
		b[frameworkEntry(f.FrameworkInfo)] = true
	}
	for _, a := range state.GetGetAgents().GetAgents() {
		b[agentEntry(a.AgentInfo.ID)] = true
	}
	for t := range where(state.GetGetTasks().GetTasks(), func(t mesos.Task) bool { return runs(t.GetState()) }) {
		b[taskEntry(t.FrameworkID, t.TaskID)] = true
	}
	return b
}

func (b belief) after(e *master.Event) belief {
	switch {
	case e.Subscribed != nil:
		return beliefIn(e.Subscribed.GetState)
	case b == nil:
	case e.FrameworkAdded != nil:
		b[frameworkEntry(e.FrameworkAdded.Framework.FrameworkInfo)] = true
	case e.FrameworkUpdated != nil:
		b[frameworkEntry(e.FrameworkUpdated.Framework.FrameworkInfo)] = true
	case e.FrameworkRemoved != nil:
		b[frameworkEntry(e.FrameworkRemoved.FrameworkInfo)] = false
	case e.AgentAdded != nil:
		b[agentEntry(e.AgentAdded.Agent.AgentInfo.ID)] = true
	case e.AgentRemoved != nil:
		b[agentEntry(&e.AgentRemoved.AgentID)] = false
	case e.TaskAdded != nil:
		b[taskEntry(e.TaskAdded.Task.FrameworkID, e.TaskAdded.Task.TaskID)] = runs(e.TaskAdded.Task.GetState())
	case e.TaskUpdated != nil:
		b[taskEntry(e.TaskUpdated.FrameworkID, e.TaskUpdated.Status.TaskID)] = runs(e.TaskUpdated.GetState())
	}
	return b
}

func (b belief) entries() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(b)), func(entry string) bool { return !b[entry] })
}

func (b belief) differs(state *master.Response_GetState) error {
	err := compareLists("the state built from operator events", b.entries(), beliefIn(state).entries())
	for _, t := range state.GetGetTasks().GetTasks() {
		aheadOfUpdates := model.Terminal(t.GetState()) && t.StatusUpdateState != nil &&
			!model.Terminal(*t.StatusUpdateState)
		if err != nil && aheadOfUpdates && strings.HasSuffix(err.Error(), taskEntry(t.FrameworkID, t.TaskID)) {
			return Wrong("%v, whose end is known only from %s",
				err, Fact("source", "the latest state in an earlier update"))
		}
	}
	return err
}
