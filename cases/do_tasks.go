package cases

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The actions of a framework on its tasks.
const (
	Kill      Action = "kill"
	Reconcile Action = "reconcile"
)

// Their flaws.
const (
	UnknownTask Flaw = "unknown-task"
	ForeignTask Flaw = "foreign-task"
	EndedTask   Flaw = "ended-task"
	Implicit    Flaw = "implicit"
)

func init() {
	define(definitions{
		Kill: {
			Meaning: "A framework kills a task.",
			Fields:  "framework pick task",
			Flaws:   []Flaw{UnknownTask, ForeignTask, EndedTask, WrongAgent},
			Races:   true,
			RaceAdvice: "; to kill a task that is staging, " +
				"put {do: hold-messages, message: RunTaskMessage} before its launch",
			Moves: []move{
				{drawEndTask, in{
					"offers": 2, "filters": 1, "tasks": 4, "volumes": 1,
					"quota": 1, "operator": 3, "restarts": 1,
				}},
				{drawStrayCall, in{"tasks": 2}},
			},
			Plan: planKill,
		},
		Reconcile: {
			Meaning: "A framework reconciles its tasks by name.",
			Fields:  "framework pick",
			Flaws:   []Flaw{Implicit, UnknownTask, ForeignTask, WrongAgent, UnknownAgent},
			Moves:   []move{{drawReconcile, in{"tasks": 3, "removals": 1, "restarts": 2, "links": 1}}},
			Plan:    planReconcile,
		},
	})
}

func planKill(p *Planner, s Step) Plan {
	fit, state := (*model.Task).Live, "is alive"
	if s.Flaw == EndedTask {
		fit, state = func(t *model.Task) bool { return t.Final != nil && t.Framework.Task(t.ID) == t }, "has ended"
	}
	t := p.chooseSchedulersTask(s, state, fit)
	f, id := t.Framework, t.ID
	switch s.Flaw {
	case UnknownTask:
		id = invented
	case ForeignTask:
		f = append(p.strangers(f), f)[0]
		p.insteadIf(f == t.Framework, "no other framework is connected, so %v killed its own task", f)
	}
	return p.byFramework(f, calls.Kill(id, p.agentID(t.Agent, s.Flaw)), "kills %s", id)
}

// chooseSchedulersTask picks a fit task whose framework can make calls.
func (p *Planner) chooseSchedulersTask(s Step, state string, fit func(*model.Task) bool) *model.Task {
	tasks := p.tasks(s, func(t *model.Task) bool { return t.Framework.Connected() && fit(t) })
	return chooseByTask(s, state+", and whose framework is connected", tasks)
}

func planReconcile(p *Planner, s Step) Plan {
	hasTasks := func(f *model.Framework) bool { return slices.ContainsFunc(f.Tasks, (*model.Task).Live) }
	f, call := chooseFramework(s, "connected", preferably(p.connected(s), hasTasks)), calls.Reconcile()
	if s.Flaw == Implicit {
		return p.byFramework(f, call, "reconciles all of its tasks")
	}
	var ids []string
	ask := func(id string, agentID *mesos.AgentID) { // in order, which calls.ReconcileTasks does not keep
		entry := scheduler.Call_Reconcile_Task{TaskID: mesos.TaskID{Value: id}, AgentID: agentID}
		call.Reconcile.Tasks, ids = append(call.Reconcile.Tasks, entry), append(ids, id)
	}
	for _, t := range p.Tasks {
		if t.Flaw == "" && (t.Framework == f || s.Flaw == ForeignTask) && !slices.Contains(ids, t.ID) {
			ask(t.ID, &mesos.AgentID{Value: p.agentID(t.Agent, s.Flaw)})
		}
	}
	p.insteadIf(len(ids) == 0 && s.Flaw != UnknownTask, "%v has no tasks, so it reconciled an unknown one", f)
	p.insteadIf(s.Flaw == ForeignTask && len(ids) > 0 && len(p.Tasks) == len(f.Tasks),
		"no other framework has a task, so %v reconciled only its own", f)
	if s.Flaw == UnknownTask || len(ids) == 0 {
		ask(invented, nil)
	}
	return p.byFramework(f, call, "reconciles %s", brief(ids))
}

func drawEndTask(g *generator) {
	g.needTask()
	if !g.add(Step{Do: oneOf(g, Finish, Fail, Kill)}) {
		g.add(Step{Do: Kill})
	}
	g.tasks = max(g.tasks-1, 0)
}

// drawStrayCall names a task, an executor or an update that is not there, or not the caller's.
func drawStrayCall(g *generator) {
	g.needTask()
	switch action := oneOf(g, Kill, ShutdownExecutor, Acknowledge); action {
	case Acknowledge:
		g.add(Step{Do: action, Flaw: oneOf(g, WrongUUID, WrongAgent, UnknownAgent, UnknownTask)})
	default:
		g.add(Step{Do: action, Flaw: g.flaw(100, action)})
	}
}

func drawReconcile(g *generator) {
	g.needTask()
	g.add(Step{Do: Reconcile, Flaw: oneOf(g, "", Implicit, g.flaw(100, Reconcile))})
}
