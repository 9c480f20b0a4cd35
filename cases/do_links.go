package cases

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The actions on the link between an agent and the master.
const (
	HoldMessages    Action = "hold-messages"
	DropMessages    Action = "drop-messages"
	ReleaseMessages Action = "release-messages"
	CutLink         Action = "cut-link"
)

func init() {
	define(definitions{
		HoldMessages: {
			Meaning:   "The messages of one name between an agent and the master wait, with all that follows them.",
			Fields:    "pick agent message",
			Needs:     history.Partitions,
			Malformed: checkMessage,
			Plan:      treating(history.Hold),
			Stage:     CuttingLinks, Audit: noteEmptyTreatments,
		},
		DropMessages: {
			Meaning: "The messages of one name between an agent and the master are lost, from now on.",
			Fields:  "pick agent message",
			Slow:    true,
			Needs:   history.Partitions,
			// Only a cut makes up for these, and only short pings soon make an agent register again after that.
			Durable:   func(s Step) bool { return slices.Contains(reconciledMessages, s.Message) },
			Malformed: checkMessage,
			Plan:      treating(history.Drop),
		},
		ReleaseMessages: {
			Meaning: "The messages of one name, or all, are no longer held or dropped. What waits goes on.",
			Fields:  "pick agent message",
			Needs:   history.Partitions,
			Plan:    planReleaseMessages,
			Stage:   ReleasingLinks, Audit: onEachAgent,
		},
		CutLink: {
			Meaning: "An agent's connections to the master close, and it registers again. The cluster must be durable.",
			Fields:  "pick agent",
			Needs:   history.Partitions, Durable: always,
			Plan:  planCutLink,
			Stage: CuttingLinks, Audit: auditCuts,
		},
	})
}

// The messages between an agent and the master that steps can name, by what makes good their loss.
var (
	retriedMessages    = []string{"StatusUpdateMessage", "StatusUpdateAcknowledgementMessage"}
	reconciledMessages = []string{"RunTaskMessage", "RunTaskGroupMessage", "KillTaskMessage"}
	// These can be held, and not dropped.
	otherMessages = []string{
		"ApplyOperationMessage", "UpdateOperationStatusMessage", "AcknowledgeOperationStatusMessage",
		"ExitedExecutorMessage", "ShutdownExecutorMessage", "ShutdownFrameworkMessage",
		"FrameworkToExecutorMessage", "ExecutorToFrameworkMessage",
	}
)

func checkMessage(r *review, s Step) {
	r.require(s.Message != "", "", "%s needs a message, such as RunTaskMessage", s.Do)
	r.require(s.Do != DropMessages || !slices.Contains(otherMessages, s.Message), ".message",
		"the loss of %s cannot be judged; it can be held", s.Message)
}

func treating(kind history.FaultKind) func(*Planner, Step) Plan {
	return func(p *Planner, s Step) Plan {
		a := p.chooseLinkedAgent(s)
		text := fmt.Sprintf("the link of %v begins to %s each %s", a, kind, s.Message)
		return Plan{Text: text, Do: func() { p.Treat(a, kind, s.Message) }}
	}
}

// noteEmptyTreatments finds the holds and drops that caught nothing. Only a play that has reached its end can tell.
func noteEmptyTreatments(p *Planner) []Step {
	for _, t := range p.Treatments {
		if !t.Caught {
			text := fmt.Sprintf("no %s went over the link of %v while it was to %s them", t.Message, t.Agent, t.Kind)
			p.Departures = append(p.Departures, Departure{Step: p.StepAt(t.At).Number, Text: text})
		}
	}
	return nil
}

// treatedMessages lists the messages of an agent that are held or dropped, and that a step means.
func treatedMessages(s Step, a *model.Agent) (names []string) {
	for _, t := range a.Treatments {
		if s.Message == "" || s.Message == t.Message {
			names = append(names, t.Message)
		}
	}
	return names
}

func (p *Planner) release(s Step, a *model.Agent) {
	for _, name := range treatedMessages(s, a) {
		p.Treat(a, history.Release, name)
	}
}

func planReleaseMessages(p *Planner, s Step) Plan {
	treated := func(a *model.Agent) bool { return len(treatedMessages(s, a)) > 0 }
	a := chooseAgent(s, "having such messages held or dropped", p.agents(s, treated))
	text := fmt.Sprintf("the link of %v lets %s pass again", a, strings.Join(treatedMessages(s, a), " and "))
	return Plan{Text: text, Do: func() { p.release(s, a) }}
}

// planCutLink also ends the link's holds and drops, behind which the agent's new registration could be stuck.
func planCutLink(p *Planner, s Step) Plan {
	candidates := p.agents(s, (*model.Agent).Steered)
	if len(candidates) == 0 {
		candidates = append(candidates, p.chooseLinkedAgent(s))
	}
	a := choose(s, candidates, "")
	need(len(a.Treatments) == 0 || p.CanCut(a),
		"an operation, a shutdown, an executor's exit or a framework's message is on its way "+
			"over the link of %v, and its loss cannot be judged; release it first", a)
	return Plan{Text: "the connections between " + a.Name + " and the master are cut", Do: func() {
		p.AwaitAgents()
		p.ReadState(master.Call_GET_AGENTS) // the model knows the agent's return by a new time of registration
		p.NoteTraffic(a)
		p.Inject(a.Name, history.CutLink)
		p.release(s, a)
	}}
}

// auditCuts has Mesos make good the lost messages that it does not send again by itself.
func auditCuts(p *Planner) (steps []Step) {
	for _, a := range p.agents(Step{}, (*model.Agent).AwaitsCut) {
		steps = append(steps, Step{Agent: a.Name})
	}
	return steps
}

// needUnsteered skips a step that cannot be judged until the links of some agents are whole again. It passes over nil.
func needUnsteered(agents ...*model.Agent) {
	for _, a := range agents {
		need(a == nil || !a.Steered(), "it cannot be judged while messages of %v are held, dropped or lost; "+
			"release them, or cut the link, first", a)
	}
}

// needNothingAbandoned skips a step if an agent still runs what the master gave up at a cut.
// A master that has forgotten the agent would take all that back.
func needNothingAbandoned(agents ...*model.Agent) {
	for _, a := range agents {
		need(a.Link == model.Removed || !slices.ContainsFunc(a.Abandoned, remains),
			"%v would bring back the tasks that were lost when its link was cut, "+
				"which cannot be judged; give their framework checkpoint: true", a)
	}
}
