package cases

import (
	"cmp"
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The flaws of a call that names an agent.
const (
	WrongAgent   Flaw = "wrong-agent"
	UnknownAgent Flaw = "unknown-agent"
)

// choose returns the candidate that a step picks. Without any, the step is skipped.
func choose[T any](s Step, candidates []T, lack string, args ...any) T {
	need(len(candidates) > 0, lack, args...)
	return candidates[s.Pick%len(candidates)]
}

// those lists the items that pass a test.
func those[T any](list []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// preferably lists the items that pass a test, or all if none does.
func preferably[T any](list []T, better func(T) bool) []T {
	if kept := those(list, better); len(kept) > 0 {
		return kept
	}
	return list
}

// chooseNamed is [choose] for a kind of subject that the step may have named.
func chooseNamed[T any](s Step, candidates []T, kind, name, state string) T {
	if name == "" {
		return choose(s, candidates, "no %s is %s", kind, state)
	}
	return choose(s, candidates, "%s is not %s", name, state)
}

// frameworks lists those that a step can mean and that are fit for it.
func (p *Planner) frameworks(s Step, fit func(*model.Framework) bool) []*model.Framework {
	return those(p.Frameworks, func(f *model.Framework) bool {
		return (s.Framework == "" && !p.racing(f.Name) || s.Framework == f.Name) && fit(f)
	})
}

func (p *Planner) connected(s Step) []*model.Framework {
	return p.frameworks(s, (*model.Framework).Connected)
}

// strangers lists the connected frameworks other than one.
func (p *Planner) strangers(f *model.Framework) []*model.Framework {
	return those(p.connected(Step{}), func(other *model.Framework) bool { return other != f })
}

// chooseFramework picks one of some frameworks, which are all in a state.
func chooseFramework(s Step, state string, candidates []*model.Framework) *model.Framework {
	return chooseNamed(s, candidates, "framework", s.Framework, state)
}

func (p *Planner) chooseConnected(s Step) *model.Framework {
	return chooseFramework(s, "connected", p.connected(s))
}

// agents lists the current registrations that a step can mean and that are fit for it.
func (p *Planner) agents(s Step, fit func(*model.Agent) bool) []*model.Agent {
	var agents []*model.Agent
	for _, d := range p.Daemons() {
		if (s.Agent == "" || s.Agent == d.Name) && fit(d.Agent) {
			agents = append(agents, d.Agent)
		}
	}
	return agents
}

// chooseAgent picks one of some agents, which are all in a state.
func chooseAgent(s Step, state string, candidates []*model.Agent) *model.Agent {
	return chooseNamed(s, candidates, "agent", s.Agent, state)
}

// chooseBusyAgent picks a fit agent, and one with a running task if there is such.
func (p *Planner) chooseBusyAgent(s Step, state string, fit func(*model.Agent) bool) *model.Agent {
	busy := func(a *model.Agent) bool { return slices.ContainsFunc(a.Tasks, (*model.Task).Live) }
	return chooseAgent(s, state, preferably(p.agents(s, fit), busy))
}

func (p *Planner) chooseLinkedAgent(s Step) *model.Agent {
	return p.chooseBusyAgent(s, "running and connected", func(a *model.Agent) bool {
		return a.Link == model.Connected && a.Outage == ""
	})
}

// agentID is an agent's id, or another if the flaw calls for one.
func (p *Planner) agentID(a *model.Agent, flaw Flaw) string {
	if flaw != WrongAgent && flaw != UnknownAgent {
		return a.ID
	}
	for _, other := range p.Agents {
		if other != a && other.Link == model.Connected && flaw == WrongAgent {
			return other.ID
		}
	}
	p.insteadIf(flaw == WrongAgent, "no other agent is connected, so an unknown one was named")
	return invented
}

// tasks lists the launched tasks that a step can mean and that are fit for it, the latest first.
func (p *Planner) tasks(s Step, fit func(*model.Task) bool) []*model.Task {
	var tasks []*model.Task
	for _, t := range slices.Backward(p.Tasks) {
		named := (s.Task == "" || s.Task == t.ID) && (s.Framework == "" || s.Framework == t.Framework.Name)
		if named && t.Flaw == "" && !t.Framework.Removed && !p.racing(t.Framework.Name) && fit(t) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// chooseByTask picks one of some tasks, or of their executors, which are all in a state.
func chooseByTask[T any](s Step, state string, candidates []T) T {
	owner := when(s.Framework != "", " of "+s.Framework)
	return choose(s, candidates, "%s is no task%s that %s", cmp.Or(s.Task, "there"), owner, state)
}
