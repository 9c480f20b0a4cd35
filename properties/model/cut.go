package model

import (
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// Recoverable reports whether Mesos makes good all that a cut of the agent's link would lose now.
func (l *Model) Recoverable(a *Agent) bool {
	madeGood := []string{
		history.RunTaskMessage, history.RunTaskGroupMessage, history.KillTaskMessage, history.UpdateFrameworkMessage,
		history.StatusUpdateMessage, history.StatusUpdateAcknowledgementMessage,
	}
	return !slices.ContainsFunc(a.Waiting, func(name string) bool { return !slices.Contains(madeGood, name) }) &&
		!slices.ContainsFunc(l.open, func(d *Debt) bool { return d.link == a && d.sentOnce && d.due() })
}

// cut follows the loss of an agent's connections. The master takes the agent for
// disconnected, and says so in its next ping, on which the agent registers again.
func (l *Model) cut(a *Agent) {
	for _, t := range l.Tasks {
		t.awaitsCut = t.awaitsCut && t.Agent != a
	}
	for _, t := range a.Tasks {
		if !t.Started() {
			t.doubtStart()
		}
	}
	for h := range a.holdings {
		if _, offered := h.owner.(*Offer); !offered && !h.framework.Info.GetCheckpoint() {
			a.Abandoned = append(a.Abandoned, h.framework)
		}
	}
	a.Waiting, a.awaitsCut, a.wasCut, a.everSteered = nil, false, true, true
	l.endUncheckpointed(a, "its agent disconnected and its framework does not checkpoint")
	for _, o := range a.Held {
		l.oweRescind(OutageRescinds, o, "the agent has disconnected")
	}
	for _, t := range a.Tasks {
		if u := t.Pending(); u != nil && t.Framework.Connected() {
			l.oweRetry(u)
		}
	}
	l.agentReturns(a)
}
