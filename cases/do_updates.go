package cases

import (
	"fmt"
	"slices"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The actions about the updates of tasks and operations.
const (
	Withhold            Action = "withhold"
	Acknowledge         Action = "acknowledge"
	ReconcileOperations Action = "reconcile-operations"
)

// The flaws of an acknowledgement.
const (
	WrongUUID           Flaw = "wrong-uuid"
	OperationWrongUUID  Flaw = "operation-wrong-uuid"
	OperationWrongAgent Flaw = "operation-wrong-agent"
	OperationNoAgent    Flaw = "operation-no-agent"
)

func init() {
	define(definitions{
		Withhold: {
			Meaning: "A framework stops acknowledging updates.",
			Fields:  "framework pick",
			Moves:   []move{{drawBacklog, in{"tasks": 2}}, {drawWithholdFeedback, in{"operations": 2}}},
			Plan:    func(p *Planner, s Step) Plan { return p.setWithholding(s, true, "stop") },
		},
		Acknowledge: {
			Meaning: "A framework acknowledges updates again. With a flaw it sends one wrong acknowledgement instead.",
			Fields:  "framework pick",
			Flaws: []Flaw{
				WrongUUID, WrongAgent, UnknownAgent, UnknownTask,
				OperationWrongUUID, OperationWrongAgent, OperationNoAgent,
			},
			Plan:  planAcknowledge,
			Stage: Acknowledging, Audit: once,
		},
		ReconcileOperations: {
			Meaning: "A framework reconciles its operations and an unknown one.",
			Fields:  "framework pick",
			Flaws:   []Flaw{Implicit, WrongAgent, UnknownAgent},
			Needs:   history.OperationFeedback,
			Moves:   []move{{drawFeedback, in{"operations": 5}}, {drawReconcileOperations, in{"operations": 3}}},
			Plan:    planReconcileOperations,
		},
	})
}

// setWithholding concerns one framework if the step names it, and all otherwise.
func (p *Planner) setWithholding(s Step, withholds bool, verb string) Plan {
	frameworks := p.frameworks(s, func(f *model.Framework) bool {
		return !f.Removed && p.Schedulers[f.Name].Withholds != withholds
	})
	one := chooseFramework(s, "in a state to "+verb, frameworks)
	text := fmt.Sprintf("the frameworks %s acknowledging", verb)
	if len(frameworks) == 1 {
		text = fmt.Sprintf("%v %ss acknowledging", one, verb)
	}
	return Plan{Text: text, Passive: withholds, Do: func() {
		for _, f := range frameworks {
			p.Schedulers[f.Name].Withholds = withholds
		}
	}}
}

// strayUUID is well-formed, and that of no update.
var strayUUID = []byte("mesosc\x40h\x80eck-uid")

func planAcknowledge(p *Planner, s Step) Plan {
	switch s.Flaw {
	case "":
		return p.setWithholding(s, false, "resume")
	case OperationWrongUUID, OperationWrongAgent, OperationNoAgent:
		return p.misacknowledgeOperation(s)
	}
	t := p.chooseSchedulersTask(s, "has had an update to acknowledge", func(t *model.Task) bool {
		return len(t.Updates) > 0 && len(last(t.Updates)[0].Status.UUID) > 0
	})
	call := calls.Acknowledge(p.agentID(t.Agent, s.Flaw), t.ID, last(t.Updates)[0].Status.UUID)
	switch s.Flaw {
	case WrongUUID:
		call.Acknowledge.UUID = strayUUID
	case UnknownTask:
		call.Acknowledge.TaskID.Value = invented
	}
	return p.byFramework(t.Framework, call, "acknowledges an update of %s", t.ID)
}

func (p *Planner) misacknowledgeOperation(s Step) Plan {
	pending := func(op *model.Operation) bool { return op.Unacknowledged() && op.Agent != nil }
	waits := func(f *model.Framework) bool { return slices.ContainsFunc(f.Operations, pending) }
	f := choose(s, those(p.connected(s), waits), "no operation awaits an acknowledgement")
	op := those(f.Operations, pending)[0]
	agentID, uuid := op.Status.AgentID.GetValue(), op.Status.UUID.Value
	switch s.Flaw {
	case OperationWrongUUID:
		uuid = strayUUID
	case OperationWrongAgent:
		agentID = p.agentID(op.Agent, WrongAgent)
	case OperationNoAgent:
		agentID = ""
	}
	call := calls.AcknowledgeOperationStatus(agentID, "", uuid, op.ID)
	return p.byFramework(f, call, "acknowledges the status of %s", op.ID)
}

func planReconcileOperations(p *Planner, s Step) Plan {
	hasOperations := func(f *model.Framework) bool { return len(f.Operations) > 0 }
	f := chooseFramework(s, "connected", preferably(p.connected(s), hasOperations))
	asked := []calls.ReconcileOperationRequest{{OperationID: invented}}
	for _, op := range those(f.Operations, func(op *model.Operation) bool { return op.Agent != nil }) {
		asked = append(asked, calls.ReconcileOperationRequest{OperationID: op.ID, AgentID: p.agentID(op.Agent, s.Flaw)})
	}
	p.insteadIf(len(asked) == 1 && s.Flaw != "" && s.Flaw != Implicit,
		"%v has no operation to name with another agent", f)
	return p.byFramework(f, calls.ReconcileOperations(when(s.Flaw != Implicit, asked)), "reconciles its operations")
}

// drawBacklog lets updates queue up behind one that is not acknowledged.
func drawBacklog(g *generator) {
	g.needTask()
	g.add(Step{Do: Withhold})
	for range 2 + g.below(2) {
		g.add(Step{Do: Report})
	}
	for _, between := range someOf(g, 35, drawEndTask, drawReconcile, drawReconnect, drawStrayCall) {
		between(g)
	}
	g.add(Step{Do: Acknowledge})
}

func drawWithholdFeedback(g *generator) {
	g.add(Step{Do: Withhold})
	g.accept(Step{Ops: []Op{{Do: Reserve, Feedback: true}}})
	drawReconcileOperations(g)
	if g.chance(50) {
		g.add(Step{Do: Acknowledge, Flaw: oneOf(g, OperationWrongUUID, OperationWrongAgent, OperationNoAgent)})
	}
	g.add(Step{Do: Acknowledge})
}

func drawFeedback(g *generator) {
	op := oneOf(g, g.reservation, g.reservation, g.volumeChange)()
	op.Feedback = true
	if op.Do == Reserve {
		op.Flaw = g.flaw(30, Reserve)
	}
	if g.chance(25) {
		g.add(Step{Do: Accept, Offers: g.badOffers(), Ops: []Op{{Do: Reserve, Feedback: true}}})
		return
	}
	g.accept(Step{Ops: []Op{op}})
}

func drawReconcileOperations(g *generator) {
	g.add(Step{Do: ReconcileOperations, Flaw: g.flaw(40, ReconcileOperations)})
}
