package model

import (
	"cmp"
	"fmt"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// read follows the answer to an operator call that changes nothing.
func (l *Model) read(call master.Call_Type, r *master.Response) {
	if r.GetAgents != nil {
		l.noticeReturns(r.GetAgents)
	}
	if r.GetState != nil {
		l.noticeEnds(r.GetState)
	}
	l.payFromState(call, r)
}

// noticeEnds takes the master's word for the end of what had reason to end, since the framework may have missed the event.
func (l *Model) noticeEnds(state *master.Response_GetState) {
	tasks, executors := listedTasks(state), map[[2]string]bool{}
	for _, e := range state.GetGetExecutors().GetExecutors() {
		executors[[2]string{e.ExecutorInfo.GetFrameworkID().GetValue(), e.ExecutorInfo.ExecutorID.Value}] = true
	}
	for _, a := range l.Agents {
		if a.Link != Connected {
			continue
		}
		for _, t := range a.Tasks {
			listed := tasks[[2]string{t.Framework.ID, t.ID}]
			if (t.Ending || t.InDoubt()) && (listed == nil || Terminal(listed.GetState())) {
				t.Ending = true
				l.releaseTask(t, TaskEnded)
			}
		}
		for _, e := range a.Executors {
			if (e.Ending || e.InDoubt()) && !executors[[2]string{e.Framework.ID, e.ID}] {
				l.releaseExecutor(e, ExecutorExited)
			}
		}
	}
}

func (l *Model) compareState() {
	l.oweState(StateAgrees, master.Call_GET_STATE, func(r *master.Response) string {
		state := r.GetGetState()
		return cmp.Or(l.frameworksDiffer(state), l.tasksDiffer(state), l.agentsDiffer(state))
	})
	if w := l.watcher; w != nil {
		l.oweState(EventsAgree, master.Call_GET_STATE, func(r *master.Response) string { return w.differs(r.GetGetState()) }).
			unless(func() bool { return l.watcher != w })
	}
}

func (l *Model) frameworksDiffer(state *master.Response_GetState) string {
	for _, f := range l.Frameworks {
		listed := listedFramework(state.GetGetFrameworks(), f.ID)
		switch {
		case f.forgotten:
			continue
		case (listed == nil) != f.Removed || listed.GetConnected() != f.Connected():
			return fmt.Sprintf("GET_STATE is wrong about whether %v is subscribed", f)
		}
		var offers, held []string
		for _, o := range listed.GetOffers() {
			offers = append(offers, o.ID.Value)
		}
		for _, o := range f.Held() {
			held = append(held, o.Wire.ID.Value)
		}
		if problem := compareLists("GET_STATE's list of "+f.Name+"'s offers", offers, held); problem != "" {
			return problem
		}
	}
	return ""
}

func (l *Model) tasksDiffer(state *master.Response_GetState) string {
	listed := listedTasks(state)
	for _, a := range l.Agents {
		for _, t := range a.Tasks {
			key := [2]string{t.Framework.ID, t.ID}
			if task := listed[key]; t.Live() && a.Link == Connected && (task == nil || Terminal(task.GetState())) {
				return fmt.Sprintf("%v is running, but GET_STATE does not list it so", t)
			}
			delete(listed, key)
		}
	}
	for _, task := range state.GetGetTasks().GetTasks() {
		if listed[[2]string{task.FrameworkID.Value, task.TaskID.Value}] != nil && !Terminal(task.GetState()) {
			return fmt.Sprintf("GET_STATE lists %s as %v, but it has ended or was never launched", task.TaskID.Value, task.GetState())
		}
	}
	return ""
}

func (l *Model) agentsDiffer(state *master.Response_GetState) string {
	for _, a := range l.Agents {
		if a.Link != Connected {
			continue
		}
		listed := listedAgent(state.GetGetAgents(), a.ID)
		var used, offered resources.Set
		for h := range a.holdings {
			if _, isOffer := h.owner.(*Offer); isOffer {
				offered = offered.Plus(h.resources)
			} else {
				used = used.Plus(h.resources)
			}
		}
		for _, part := range []struct {
			name string
			got  []mesos.Resource
			want resources.Set
		}{
			{"total", listed.GetTotalResources(), a.Total},
			{"allocated", listed.GetAllocatedResources(), used},
			{"offered", listed.GetOfferedResources(), offered},
		} {
			if got, _ := resources.FromProto(part.got); !got.Equal(part.want) {
				return fmt.Sprintf("GET_STATE gives %v as the %s resources of %v, but they are %v", got, part.name, a, part.want)
			}
		}
	}
	return ""
}

func listedFramework(list *master.Response_GetFrameworks, id string) *master.Response_GetFrameworks_Framework {
	for i := range list.GetFrameworks() {
		if list.Frameworks[i].FrameworkInfo.GetID().GetValue() == id {
			return &list.Frameworks[i]
		}
	}
	return nil
}

func listedAgent(list *master.Response_GetAgents, id string) *master.Response_GetAgents_Agent {
	for i := range list.GetAgents() {
		if list.Agents[i].AgentInfo.GetID().GetValue() == id {
			return &list.Agents[i]
		}
	}
	return nil
}

// listedTasks indexes tasks by framework id and task id.
func listedTasks(state *master.Response_GetState) map[[2]string]*mesos.Task {
	tasks := map[[2]string]*mesos.Task{}
	list := state.GetGetTasks().GetTasks()
	for i := range list {
		tasks[[2]string{list[i].FrameworkID.Value, list[i].TaskID.Value}] = &list[i]
	}
	return tasks
}

// compareLists names one difference between two lists, in any order, or returns "".
func compareLists(source string, got, want []string) string {
	slices.Sort(got)
	slices.Sort(want)
	for _, item := range want {
		if _, found := slices.BinarySearch(got, item); !found {
			return source + " lacks " + item
		}
	}
	for _, item := range got {
		if _, found := slices.BinarySearch(want, item); !found {
			return source + " should not have " + item
		}
	}
	return ""
}
