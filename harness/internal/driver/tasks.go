package driver

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// tasks lists the launched tasks that a step can mean and that are fit for it, the latest first.
func (p *play) tasks(s cases.Step, fit func(*model.Task) bool) []*model.Task {
	var tasks []*model.Task
	for _, t := range slices.Backward(p.Tasks) {
		named := (s.Task == "" || s.Task == t.ID) && (s.Framework == "" || s.Framework == t.Framework.Name)
		if named && t.Flaw == "" && !t.Framework.Removed && !p.racing(t.Framework.Name) && fit(t) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// noTask says that no task which a step can mean is as it has to be.
func noTask(s cases.Step, fit string) deed {
	owner := ""
	if s.Framework != "" {
		owner = " of " + s.Framework
	}
	if s.Task == "" {
		return skip("%s: there is no task%s that %s", s.Do, owner, fit)
	}
	return skip("%s: %s is no task%s that %s", s.Do, s.Task, owner, fit)
}

// agentID is an agent's id, or another if the flaw calls for one.
func (p *play) agentID(a *model.Agent, flaw string) *mesos.AgentID {
	if flaw != "wrong-agent" && flaw != "unknown-agent" {
		return &mesos.AgentID{Value: a.ID}
	}
	for _, other := range p.Agents {
		if other != a && other.Link == model.Connected && flaw == "wrong-agent" {
			return &mesos.AgentID{Value: other.ID}
		}
	}
	p.insteadIf(flaw == "wrong-agent", "no other agent is connected, so an unknown one was named")
	return &mesos.AgentID{Value: invented}
}

// stranger returns a connected framework other than a task's own, or that one if there is none.
func (p *play) stranger(t *model.Task) *model.Framework {
	for _, f := range p.connected(cases.Step{}) {
		if f != t.Framework {
			return f
		}
	}
	return t.Framework
}

func (p *play) kill(s cases.Step) deed {
	t, ok := choose(s, p.tasks(s, func(t *model.Task) bool {
		if s.Flaw == "ended-task" {
			return t.Framework.Connected() && t.Final != nil && t.Framework.Task(t.ID) == t
		}
		return t.Framework.Connected() && t.Live()
	}))
	if !ok && s.Flaw == "ended-task" {
		return noTask(s, "has ended, and whose framework is connected")
	} else if !ok {
		return noTask(s, "is alive, and whose framework is connected")
	}
	f, call := t.Framework, &scheduler.Call_Kill{TaskID: mesos.TaskID{Value: t.ID}, AgentID: p.agentID(t.Agent, s.Flaw)}
	switch s.Flaw {
	case "unknown-task":
		call.TaskID.Value = invented
	case "foreign-task":
		f = p.stranger(t)
		p.insteadIf(f == t.Framework, "no other framework is connected, so %v killed its own task", f)
	}
	return p.sending(flawed(f.Name+" kills "+call.TaskID.Value, s.Flaw), p.schedulerCall(f, &scheduler.Call{Type: scheduler.Call_KILL, Kill: call}))
}

func (p *play) callExecutor(s cases.Step) deed {
	e, ok := p.chooseExecutor(s, true)
	if !ok {
		return noTask(s, "has a played executor that runs, and whose framework is connected")
	}
	id, agent := e.Info.ExecutorID, *p.agentID(e.Agent, s.Flaw)
	if s.Flaw == "unknown-executor" {
		id.Value = invented
	}
	call, text := &scheduler.Call{Type: scheduler.Call_SHUTDOWN, Shutdown: &scheduler.Call_Shutdown{ExecutorID: id, AgentID: agent}}, " shuts down "
	if s.Do == cases.Message {
		data := []byte(p.name("m") + "\x00\xff\n\"<é>")
		call, text = &scheduler.Call{Type: scheduler.Call_MESSAGE, Message: &scheduler.Call_Message{ExecutorID: id, AgentID: agent, Data: data}}, " sends a message to "
	}
	return p.sending(flawed(e.Framework.Name+text+id.Value, s.Flaw), p.schedulerCall(e.Framework, call))
}

func reconcileCall(tasks ...scheduler.Call_Reconcile_Task) *scheduler.Call {
	return &scheduler.Call{Type: scheduler.Call_RECONCILE, Reconcile: &scheduler.Call_Reconcile{Tasks: tasks}}
}

// preferring picks a connected framework, and one that has something to act on if there is such.
func (p *play) preferring(s cases.Step, has func(*model.Framework) bool) (*model.Framework, bool) {
	if f, ok := choose(s, those(p.connected(s), has)); ok {
		return f, true
	}
	return choose(s, p.connected(s))
}

func hasTasks(f *model.Framework) bool { return slices.ContainsFunc(f.Tasks, (*model.Task).Live) }

func (p *play) reconcile(s cases.Step) deed {
	f, ok := p.preferring(s, hasTasks)
	if !ok {
		return noFramework(s, "connected")
	}
	var entries []scheduler.Call_Reconcile_Task
	var ids []string
	for _, t := range p.Tasks {
		if t.Flaw == "" && s.Flaw != "implicit" && (t.Framework == f || s.Flaw == "foreign-task") && !slices.Contains(ids, t.ID) {
			entries, ids = append(entries, scheduler.Call_Reconcile_Task{TaskID: mesos.TaskID{Value: t.ID}, AgentID: p.agentID(t.Agent, s.Flaw)}), append(ids, t.ID)
		}
	}
	if s.Flaw == "implicit" {
		return p.sending(f.Name+" reconciles implicitly", p.schedulerCall(f, reconcileCall()))
	}
	p.insteadIf(len(entries) == 0 && s.Flaw != "unknown-task", "%v has no tasks, so it reconciled an unknown one", f)
	p.insteadIf(s.Flaw == "foreign-task" && len(ids) > 0 && !slices.ContainsFunc(p.Tasks, func(t *model.Task) bool { return t.Framework != f }),
		"no other framework has a task, so %v reconciled only its own", f)
	if s.Flaw == "unknown-task" || len(entries) == 0 {
		entries, ids = append(entries, scheduler.Call_Reconcile_Task{TaskID: mesos.TaskID{Value: invented}}), append(ids, invented)
	}
	return p.sending(flawed(f.Name+" reconciles "+brief(ids), s.Flaw), p.schedulerCall(f, reconcileCall(entries...)))
}

func (p *play) reconcileOperations(s cases.Step) deed {
	f, ok := p.preferring(s, func(f *model.Framework) bool { return len(f.Operations) > 0 })
	if !ok {
		return noFramework(s, "connected")
	}
	entries := []scheduler.Call_ReconcileOperations_Operation{{OperationID: mesos.OperationID{Value: invented}}}
	for _, op := range those(f.Operations, func(op *model.Operation) bool { return op.Agent != nil }) {
		entries = append(entries, scheduler.Call_ReconcileOperations_Operation{OperationID: mesos.OperationID{Value: op.ID}, AgentID: p.agentID(op.Agent, s.Flaw)})
	}
	p.insteadIf(len(entries) == 1 && s.Flaw != "" && s.Flaw != "implicit", "%v has no operation to name with another agent", f)
	if s.Flaw == "implicit" {
		entries = nil
	}
	call := &scheduler.Call{Type: scheduler.Call_RECONCILE_OPERATIONS, ReconcileOperations: &scheduler.Call_ReconcileOperations{Operations: entries}}
	return p.sending(flawed(f.Name+" reconciles its operations", s.Flaw), p.schedulerCall(f, call))
}
