package cases

import (
	"cmp"
	"fmt"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	agentcalls "github.com/mesos/mesos-go/api/v1/lib/agent/calls"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	mastercalls "github.com/mesos/mesos-go/api/v1/lib/master/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The operator's actions on an agent's registration.
const (
	Deactivate Action = "deactivate"
	Reactivate Action = "reactivate"
	Drain      Action = "drain"
	MarkGone   Action = "mark-gone"
)

// NotDeactivated is the flaw of reactivating an agent that is active.
const NotDeactivated Flaw = "not-deactivated"

func init() {
	define(definitions{
		Deactivate: {
			Meaning: "The operator deactivates an agent.",
			Fields:  "pick agent",
			Flaws:   []Flaw{UnknownAgent},
			Races:   true,
			Needs:   history.Draining,
			Moves:   []move{{drawDeactivate, in{"draining": 3, "failovers": 1}}},
			Plan:    planDeactivate,
			Stage:   LiftingLimits, Survey: surveyDeactivations,
		},
		Reactivate: {
			Meaning: "The operator reactivates an agent.",
			Fields:  "pick agent",
			Flaws:   []Flaw{UnknownAgent, NotDeactivated},
			Needs:   history.Draining,
			Moves:   []move{{drawReactivate, in{"draining": 4}}},
			Plan:    planReactivate,
			Stage:   LiftingLimits, Audit: onEachAgent,
		},
		Drain: {
			Meaning:   "The operator drains an agent.",
			Fields:    "pick agent",
			Flaws:     []Flaw{UnknownAgent},
			Needs:     history.Draining,
			AlsoNeeds: func(Step) history.Feature { return history.OwnCluster }, // a drain can outlast its case
			Moves:     []move{{drawDrain, in{"draining": 2}}},
			Plan:      planDrain,
			Survey:    surveyDrains,
		},
		MarkGone: {
			Meaning: "The operator marks an agent gone.",
			Fields:  "pick agent",
			Flaws:   []Flaw{UnknownAgent},
			Needs:   history.Faults,
			Plan:    planMarkGone,
		},
	})
}

// chooseRegistered picks a fit agent, and returns it with its id and its name. With the flaw, it picks none.
func (p *Planner) chooseRegistered(s Step, state string, fit func(*model.Agent) bool) (*model.Agent, mesos.AgentID) {
	if s.Flaw == UnknownAgent {
		return nil, mesos.AgentID{Value: invented}
	}
	a := p.chooseBusyAgent(s, state, func(a *model.Agent) bool { return a.Link != model.Removed && fit(a) })
	return a, mesos.AgentID{Value: a.ID}
}

func nameOf(a *model.Agent) string {
	if a == nil {
		return "an agent"
	}
	return a.Name
}

func connectedAndActive(a *model.Agent) bool { return a.Link == model.Connected && a.Deactivated == 0 }

func planDeactivate(p *Planner, s Step) Plan {
	a, id := p.chooseRegistered(s, "registered and active", func(a *model.Agent) bool { return a.Deactivated == 0 })
	return byOperator(mastercalls.DeactivateAgent(id), "deactivates %s", nameOf(a))
}

func planReactivate(p *Planner, s Step) Plan {
	state, fit := "connected and active", connectedAndActive
	if s.Flaw != NotDeactivated {
		state = "connected and deactivated"
		fit = func(a *model.Agent) bool { return a.Link == model.Connected && a.Deactivated != 0 }
	}
	a, id := p.chooseRegistered(s, state, fit)
	return byOperator(mastercalls.ReactivateAgent(id), "reactivates %s", nameOf(a))
}

func planDrain(p *Planner, s Step) Plan {
	a, id := p.chooseRegistered(s, "connected and active", connectedAndActive)
	needUnsteered(a)
	plan := byOperator(mastercalls.DrainAgent(id), "drains %s", nameOf(a))
	plan.Do = p.AwaitAgents // an operation that the agent has yet to confirm holds a drain up, unknown to the model
	return plan
}

func planMarkGone(p *Planner, s Step) Plan {
	a, id := p.chooseRegistered(s, "registered", anyAgent)
	needUnsteered(a)
	return byOperator(mastercalls.MarkAgentGone(id), "marks gone %s", nameOf(a))
}

func anyAgent(*model.Agent) bool { return true }

func surveyDeactivations(s *Survey) {
	sent := s.sent(master.Call_DEACTIVATE_AGENT)
	for _, a := range s.Listed() {
		id, host := *a.AgentInfo.ID, a.AgentInfo.Hostname
		own := slices.ContainsFunc(sent, func(call *master.Call) bool { return call.DeactivateAgent.AgentID == id })
		if a.GetDeactivated() {
			s.found(own, mastercalls.ReactivateAgent(id), "a deactivated agent on %.80q", host)
		} else if !a.Active && !own {
			s.Foreign = append(s.Foreign, fmt.Sprintf("a disconnected agent on %.80q", host))
		}
	}
}

// surveyDrains finds an agent that has nothing left and still takes itself to be draining (MESOS-10118).
// The master does not show it, and it would drop the next case's task.
func surveyDrains(s *Survey) {
	for _, d := range when(len(s.sent(master.Call_DRAIN_AGENT)) > 0, s.Daemons()) {
		response, err := s.AskAgent(d.Name, agentcalls.GetAgent())
		s.Err = cmp.Or(s.Err, err)
		if response.GetGetAgent().GetDrainConfig() != nil {
			s.found(true, nil, "the drain of %s", d.Name)
		}
	}
}

func drawDeactivate(g *generator) { g.takeOut(Deactivate) }

func drawDrain(g *generator) {
	g.needTask()
	g.takeOut(Drain)
	g.tasks, g.executors = 0, 0
}

func (g *generator) takeOut(action Action) {
	if g.deactivated >= len(g.shape.Agents)-1 {
		drawReactivate(g)
	}
	if g.add(Step{Do: action}) {
		g.deactivated, g.rescinded = g.deactivated+1, true
	}
}

func drawReactivate(g *generator) {
	if g.deactivated == 0 {
		drawDeactivate(g)
	}
	if g.add(Step{Do: Reactivate}) {
		g.deactivated--
	}
}
