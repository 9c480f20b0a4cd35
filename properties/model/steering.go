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
	// longestLoss is the longest that updates or acknowledgements were dropped. The agent
	// doubles its retry interval meanwhile, so its next retry may be as far off again.
	longestLoss time.Duration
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

// over makes a debt wait for the link of an agent, which may be nil.
func (d *Debt) over(a *Agent) *Debt {
	if d.link = a; a != nil && a.longestLoss > 0 {
		d.NeedsRetry, d.Timer = true, max(d.Timer, a.longestLoss)
	}
	return d
}

// onceOver is over for what Mesos sends only once.
func (d *Debt) onceOver(a *Agent) *Debt {
	d.sentOnce = true
	return d.over(a)
}

// about makes a debt wait until updates of a task can come.
func (d *Debt) about(t *Task) *Debt {
	return d.over(t.Agent).unless(func() bool { return t.silenced() || t.awaitsCut || t.lostUnheard })
}

// steer follows a hold, a drop or a release, each of which ends an earlier treatment of the same message.
func (l *Model) steer(a *Agent, f *history.Fault) {
	if i := slices.IndexFunc(a.Treatments, func(t *Treatment) bool { return t.Message == f.Message }); i >= 0 {
		l.endTreatment(a, a.Treatments[i])
	}
	if f.Kind != history.Release {
		t := &Treatment{At: l.at, Agent: a, Kind: f.Kind, Message: f.Message}
		l.Treatments, a.Treatments = append(l.Treatments, t), append(a.Treatments, t)
		a.everSteered = true
	}
}

func (l *Model) endTreatment(a *Agent, t *Treatment) {
	if a.Treatments = remove(a.Treatments, t); t.dropsRetries() {
		l.lostRetries(a, t)
	}
}

// lostRetries gives all that needs the link the time that the agent may take to send an update again.
func (l *Model) lostRetries(a *Agent, t *Treatment) {
	a.longestLoss = max(a.longestLoss, l.now-l.History[t.At].At, 1)
	for _, d := range l.open {
		if d.link == a {
			d.over(a)
		}
	}
}

func (l *Model) traffic(a *Agent, traffic *history.Traffic) {
	a.Waiting = traffic.Waiting
	for _, t := range a.Treatments {
		t.Caught = t.Caught || t.Kind == history.Hold && slices.Contains(a.Waiting, t.Message)
	}
	for _, name := range traffic.Dropped {
		l.dropped(a, name)
	}
}

// dropped follows the loss of one message. Its name does not say which task it was about, so it may be any that fits.
func (l *Model) dropped(a *Agent, name string) {
	for _, t := range slices.Backward(l.Treatments) {
		if t.Kind == history.Drop && t.Message == name && t.Agent == a {
			if t.Caught = true; t.dropsRetries() && !slices.Contains(a.Treatments, t) {
				l.lostRetries(a, t) // it was dropped just before the release
			}
			break
		}
	}
	launch := name == history.RunTaskMessage || name == history.RunTaskGroupMessage
	if !launch && name != history.KillTaskMessage {
		return
	}
	a.awaitsCut = true
	for _, t := range a.Tasks {
		if launch && !t.Started() {
			t.awaitsCut = true
			t.doubtStart()
		}
		t.awaitsCut = t.awaitsCut || !launch && t.Ending
	}
}
