package model

import (
	"slices"
	"time"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A Treatment is a hold or a drop of the messages of one name on the link of one agent.
type Treatment struct {
	At      int
	Agent   *Agent
	Kind    history.FaultKind
	Message string
	// Caught is set once a message of that name has been held or dropped.
	Caught bool
}

// steering is what has been done to the messages between an agent and the master.
type steering struct {
	Treatments []*Treatment // those in force
	Waiting    []string     // as last recorded
	// Abandoned lists the frameworks whose work here the master gave up when the link was cut. The agent is not told.
	Abandoned []*Framework

	everSteered bool
	awaitsCut   bool
	wasCut      bool // the agent has not registered since
	// LongestLoss is the longest that updates or acknowledgements were dropped. The agent
	// doubles its retry interval meanwhile, so its next retry may be as far off again.
	LongestLoss time.Duration
}

// Obstructed reports whether messages wait behind a hold, or retries are being dropped.
// Either stops every exchange that needs both directions, which nearly all do.
func (s *steering) Obstructed() bool {
	return slices.ContainsFunc(s.Treatments, func(t *Treatment) bool {
		return t.Kind == history.Hold && slices.Contains(s.Waiting, t.Message) || t.dropsRetries()
	})
}

func (t *Treatment) dropsRetries() bool {
	retried := t.Message == history.StatusUpdateMessage || t.Message == history.StatusUpdateAcknowledgementMessage
	return t.Kind == history.Drop && t.Caught && retried
}

// Steered reports whether the agent's messages are being held or dropped, or a dropped one awaits a cut.
func (s *steering) Steered() bool { return len(s.Treatments) > 0 || s.awaitsCut }

// EverSteered reports whether the agent's messages have been held or dropped, or its link cut, at any time.
func (s *steering) EverSteered() bool { return s.everSteered }

// AwaitsCut reports whether a launch or a kill was dropped. Mesos makes that good only when the agent registers again.
func (s *steering) AwaitsCut() bool { return s.awaitsCut }

// steer follows a hold, a drop or a release, each of which ends an earlier treatment of the same message.
func (set *AgentSet) steer(a *Agent, f *history.Fault) {
	if i := slices.IndexFunc(a.Treatments, func(t *Treatment) bool { return t.Message == f.Message }); i >= 0 {
		ended := a.Treatments[i]
		a.Treatments = remove(a.Treatments, ended)
		a.countLoss(ended)
	}
	if f.Kind != history.Release {
		t := &Treatment{At: set.line.At, Agent: a, Kind: f.Kind, Message: f.Message}
		set.Treatments, a.Treatments, a.everSteered = append(set.Treatments, t), append(a.Treatments, t), true
	}
}

// countLoss notes for how long a treatment that has ended dropped retries, if it did.
func (a *Agent) countLoss(t *Treatment) {
	if t.dropsRetries() {
		a.LongestLoss = max(a.LongestLoss, a.line.Now-a.line.History[t.At].At, 1)
		a.line.emit(RetriesLost{a})
	}
}

func (set *AgentSet) traffic(a *Agent, traffic *history.Traffic) {
	a.Waiting = traffic.Waiting
	for _, t := range a.Treatments {
		t.Caught = t.Caught || t.Kind == history.Hold && slices.Contains(a.Waiting, t.Message)
	}
	for _, name := range traffic.Dropped {
		set.caught(a, name)
		a.dropped(name)
	}
}

// caught finds the treatment that dropped a message.
func (set *AgentSet) caught(a *Agent, name string) {
	for _, t := range slices.Backward(set.Treatments) {
		if t.Kind != history.Drop || t.Message != name || t.Agent != a {
			continue
		}
		t.Caught = true
		if !slices.Contains(a.Treatments, t) {
			a.countLoss(t) // it was dropped just before the release
		}
		return
	}
}

// dropped follows the loss of one message. Its name does not say which task it was about, so it may be any that fits.
func (a *Agent) dropped(name string) {
	launch := name == history.RunTaskMessage || name == history.RunTaskGroupMessage
	kill := name == history.KillTaskMessage
	a.awaitsCut = a.awaitsCut || launch || kill
	for _, t := range a.Tasks {
		if launch && !t.Started() {
			t.awaitsCut = true
			t.doubtStart()
		}
		t.awaitsCut = t.awaitsCut || kill && t.Ending
	}
}

// LosesMessages reports whether a cut would lose a waiting message that Mesos does not make good.
func (s *steering) LosesMessages() bool {
	madeGood := []string{
		history.RunTaskMessage, history.RunTaskGroupMessage, history.KillTaskMessage, history.UpdateFrameworkMessage,
		history.StatusUpdateMessage, history.StatusUpdateAcknowledgementMessage,
	}
	return slices.ContainsFunc(s.Waiting, func(name string) bool { return !slices.Contains(madeGood, name) })
}

// cut follows the loss of the agent's connections. The master takes the agent for
// disconnected, and says so in its next ping, on which the agent registers again.
func (a *Agent) cut() {
	for _, t := range a.Launched {
		t.awaitsCut = false
	}
	for _, t := range a.Tasks {
		if !t.Started() {
			t.doubtStart()
		}
	}
	for h := range a.Holdings {
		if !h.Offered && !h.Framework.Info.GetCheckpoint() {
			a.Abandoned = append(a.Abandoned, h.Framework)
		}
	}
	a.Waiting, a.awaitsCut, a.wasCut, a.everSteered = nil, false, true, true
	a.endUncheckpointed(LinkCut)
	a.line.emit(AgentDisconnected{a, LinkCut})
	a.comeBack()
}
