package cases

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A Stage is a turn in the audit that follows a case, and in a survey.
type Stage int

// The stages, in their order. Each needs those before it to be done.
const (
	ReleasingLinks Stage = iota
	CuttingLinks
	RaisingMachines
	RestoringAgents
	GatheringFrameworks
	Acknowledging
	LiftingLimits
	FreeingResources
	Probing
	Comparing
)

// Audit plans, one by one, the steps that heal the cluster, lift every restriction, and have all that is free
// offered. It must come before any teardown, which would hide a leak in the allocator.
func (p *Planner) Audit(play func(Plan) (more bool)) {
	actions := allActions()
	for stage := range Comparing + 1 {
		if stage == Probing && !p.Quiet() && !play(p.Probe()) {
			return
		}
		for _, action := range actions {
			if d := action.definition(); d.Stage == stage && d.Audit != nil {
				for _, s := range d.Audit(p) {
					s.Do = action
					if plan := p.Plan(0, s); !plan.Skipped && !play(plan) {
						return
					}
				}
			}
		}
	}
}

func once(*Planner) []Step { return []Step{{}} }

// onEachAgent is the audit of an action that is skipped on an agent which does not need it.
func onEachAgent(p *Planner) (steps []Step) {
	for _, d := range p.Daemons() {
		steps = append(steps, Step{Agent: d.Name})
	}
	return steps
}

func byEach(frameworks []*model.Framework) (steps []Step) {
	for _, f := range frameworks {
		steps = append(steps, Step{Framework: f.Name})
	}
	return steps
}

// A Survey is one look at all that cases can leave on a cluster. It goes by what the master lists.
type Survey struct {
	*model.Model // of the latest case
	Reader
	Owner  Owner
	Keep   string  // the id of a framework that is to stay
	Before *Survey // the cluster as it was found

	Leftovers []Leftover
	Foreign   []string   // what the owner did not put there
	Last      []Leftover // to be removed once, after all the others
	Err       error      // if it is set, the survey is not whole

	answers map[master.Call_Type]*master.Response
}

// A Leftover is something that the owner has on a cluster, with the call that removes it, if there is one.
type Leftover struct {
	What string
	Call *master.Call
}

// Take has each action look for what it leaves behind.
func (s *Survey) Take() {
	s.Before, s.answers = cmp.Or(s.Before, s), map[master.Call_Type]*master.Response{}
	for _, action := range allActions() {
		if survey := action.definition().Survey; survey != nil {
			survey(s)
		}
	}
}

// Answer is the master's answer to a read, which is sent only once. It is empty if a read has failed.
func (s *Survey) Answer(read master.Call_Type) *master.Response {
	if s.answers[read] == nil && s.Err == nil {
		s.answers[read], s.Err = s.Read(read)
	}
	return s.answers[read]
}

// State is the answer to GET_STATE.
func (s *Survey) State() *master.Response_GetState {
	return s.Answer(master.Call_GET_STATE).GetGetState()
}

// Listed is the master's agents, in the order of their ids.
func (s *Survey) Listed() []master.Response_GetAgents_Agent {
	byID := func(a, b master.Response_GetAgents_Agent) int {
		return cmp.Compare(a.AgentInfo.GetID().GetValue(), b.AgentInfo.GetID().GetValue())
	}
	return slices.SortedFunc(slices.Values(s.State().GetGetAgents().GetAgents()), byID)
}

// sent lists the case's operator calls of one type. They tell whose a thing is that cannot carry a mark.
// A call counts even if no reply came.
func (s *Survey) sent(kind master.Call_Type) (sent []*master.Call) {
	for _, r := range s.History {
		if r.OperatorCall.GetType() == kind && !r.Exchange.Refused() {
			sent = append(sent, r.OperatorCall)
		}
	}
	return sent
}

// alone reports whether no one but the owner uses the cluster.
func (s *Survey) alone() bool { return s.Owner.Mark == "" }

// found notes a thing as left over or as foreign.
func (s *Survey) found(own bool, undo *master.Call, what string, args ...any) {
	what = fmt.Sprintf(what, args...)
	if own || s.alone() {
		s.Leftovers = append(s.Leftovers, Leftover{what, undo})
	} else {
		s.Foreign = append(s.Foreign, what)
	}
}
