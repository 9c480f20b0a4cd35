package properties

import (
	"cmp"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

var operatorProperties = []Property{{
	ID: "operator.state-matches",
	Guarantee: "GET_STATE agrees with what the schedulers did and saw: agents, frameworks, offers, tasks " +
		"and executors, in every field.",
	Source:  "operator-http-api.md, GET_STATE",
	Assumes: Settles | OnlyClient,
	Kinds:   kinds("differs"),
	Watch: func(c *Checker) {
		known := rememberPast(c)
		onAwaited(c, history.MatchingState, func() {
			c.AwaitRead("differs", master.Call_GET_STATE, func(r *master.Response) error {
				state := r.GetGetState()
				err := cmp.Or(frameworksDiffer(c, state), tasksDiffer(c, state), agentsDiffer(c, state))
				if err != nil || c.Start.Abridged {
					return err
				}
				for _, d := range known.now().stateDifferences(state) {
					return Wrong("GET_STATE %v", d.err)
				}
				return nil
			})
		})
	},
}, {
	ID: "operator.events-match-state",
	Guarantee: "The snapshot and events of the operator stream add up to the frameworks, " +
		"agents and tasks of GET_STATE, and no event is missing.",
	Source:  "operator-http-api.md, Events",
	Assumes: Settles,
	Kinds:   kinds("differs", "missing"),
	Watch: func(c *Checker) {
		var believed *belief
		s := followOperator(c)
		On(c, func(model.Settled) { s.catchUp() })
		onOperatorEvent(c, func(e *master.Event) { believed = believed.after(e) })
		onWatch(c, func() {
			believed = nil
			stream := c.History[c.At].Stream
			wait := c.Await("missing", func() bool { return believed != nil }, "the operator's stream has no %v",
				Fact("event", master.Event_SUBSCRIBED))
			wait.Uncounted().Unless(func() bool { return c.OperatorStream != stream || c.Start.Abridged })
		})
		onAwaited(c, history.MatchingState, func() {
			stream := c.OperatorStream
			if stream == 0 {
				return
			}
			await := func(kind string, wrong func(*master.Response) error) *Wait {
				wait := c.AwaitRead(kind, master.Call_GET_STATE, wrong)
				return wait.Unless(func() bool { return c.OperatorStream != stream })
			}
			gap := func(cause gapCause) func(*master.Response) error {
				return func(r *master.Response) error { return s.gapsTo(r.GetGetState(), believed)[cause] }
			}
			// What nothing explains comes first, so that no known defect can hide it.
			await("differs", gap(otherGap))
			await("missing", func(*master.Response) error { return s.missing() }).Uncounted()
			for _, cause := range explainedGaps {
				await("differs", gap(cause)).Uncounted()
			}
		})
	},
}, {
	ID: "operator.reads-are-consistent",
	Guarantee: "Each answer describes agents, frameworks, offers, tasks and executors as they were declared, " +
		"and its sums of resources add up.",
	Source:  "operator-http-api.md, Calls And Responses",
	Assumes: Settles | WholeMessages,
	Kinds:   kinds("inconsistent"),
	Benign:  true,
	Watch:   watchConsistency,
}, {
	ID: "operator.reads-are-true",
	Guarantee: "Each answer to a read, and the snapshot of the operator stream, is in every field " +
		"what the cluster was at some moment of its step.",
	Source:  "operator-http-api.md, Calls And Responses",
	Assumes: Settles | OnlyClient | WholeMessages,
	Kinds:   kinds(wrongAgent, wrongFramework, wrongTask, wrongExecutor, wrongSetting, malformedRead),
	Benign:  true,
	Watch:   watchReads,
}, {
	ID: "operator.events-are-true",
	Guarantee: "Each event on the operator stream has a cause, comes once and in order, " +
		"and is right in every field.",
	Source:  "operator-http-api.md, Events",
	Assumes: Settles | OnlyClient | WholeMessages,
	Kinds:   kinds(uncausedEvent, misplacedEvent, repeatedEvent, wrongEventField),
	Benign:  true,
	Watch:   watchOperatorEvents,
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
