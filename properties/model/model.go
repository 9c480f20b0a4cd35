// Package model follows a history and keeps the state that it implies: what each agent has, who holds it,
// and who may be offered what.
//
// It passes no verdicts. It announces each change as a [Transition], and properties say what must come of it.
// A field named At, or ending in At, is the index of a record; 0 means never.
package model

import (
	"slices"

	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/eligibility"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A Model is all that follows from the records applied so far. Each part owns its data,
// and keeps its lists in order of appearance.
type Model struct {
	*Timeline
	*AgentSet
	*FrameworkSet
	*OfferSet
	*TaskSet
	*Schedule
	*Quotas
	*Eligibility

	// Exchanges are the calls to the leader's scheduler and operator APIs that had good credentials.
	Exchanges []*Exchange
	Settles   []*Settle
	Crashes   []Crash
	Hangup    *Hangup
	// OperatorStream is the number of the operator's latest stream while that is open, or 0.
	OperatorStream int
}

// New returns a model that has seen nothing.
func New() *Model {
	line := &Timeline{Steps: []*Step{{}}}
	agents := &AgentSet{line: line}
	frameworks := newFrameworkSet(line, agents)
	quotas := &Quotas{line: line, agents: agents, Weights: map[string]float64{}, Quota: map[string]*Quota{}}
	eligible := &Eligibility{line: line, agents: agents, clients: frameworks, quotas: quotas}
	offers := &OfferSet{line: line, agents: agents, eligible: eligible, byID: map[string]*Offer{}}
	return &Model{
		Timeline: line, AgentSet: agents, FrameworkSet: frameworks, OfferSet: offers, Quotas: quotas,
		Eligibility: eligible,
		TaskSet:     &TaskSet{line: line, offers: offers},
		Schedule:    &Schedule{line: line, agents: agents, machines: map[string]*machine{}},
	}
}

// Apply appends a record to the history and follows it.
func (m *Model) Apply(r history.Record) {
	m.At, m.Now = len(m.History), r.At
	m.History = append(m.History, r)
	switch {
	case r.Exit != nil:
		m.exited(r.Who, *r.Exit)
	case r.End != nil:
		m.end(*r.End)
	case m.Hangup != nil && r.OperatorCall.GetType() == master.Call_GET_HEALTH:
		m.explainHangup(&r)
	case m.Problem == "":
		m.follow(&r)
	}
}

func (m *Model) follow(r *history.Record) {
	switch {
	case r.Start != nil:
		m.Start, m.minimum = *r.Start, eligibility.ParseMinimum(r.Start.MinAllocatable)
		m.MasterVersion = m.Start.Version
		m.addFirstAgents()
	case r.Step != nil:
		m.Steps = append(m.Steps, &Step{At: m.At, Step: *r.Step})
	case r.Settle != nil:
		m.settle(*r.Settle)
	case r.Exchange != nil:
		m.exchange(r)
	case r.Event != nil && m.streams[r.Stream] != nil:
		m.event(m.streams[r.Stream], r.Event)
	case r.OperatorEvent != nil && m.OperatorStream != 0:
		m.emit(OperatorReceived{r.OperatorEvent})
	case r.ExecutorEvent != nil:
		m.emit(ExecutorReceived{m.executorNamed(r.Who, r.Executor), r.ExecutorEvent})
	case r.Closed != nil:
		m.closed(r)
	case r.Fault != nil:
		m.fault(r)
	case r.Traffic != nil && m.daemon(r.Who) != nil:
		m.traffic(m.daemon(r.Who).Agent, r.Traffic)
	}
	if r.Awaits == history.ShortFilters {
		m.outwaitFilters()
	}
	if r.Awaits != "" {
		m.emit(Awaited{r.Awaits})
	}
}

func (m *Model) event(s *Stream, e *scheduler.Event) {
	switch f := s.Framework; {
	case e.Error != nil:
		s.Error = &e.Error.Message
	case e.Type == scheduler.Event_HEARTBEAT:
		s.Heartbeats++
	case e.Subscribed != nil && f == nil:
		m.subscribed(s, e.Subscribed)
	case f == nil:
	case e.Offers != nil:
		for i := range e.Offers.Offers {
			m.offered(s, &e.Offers.Offers[i])
		}
	case e.Rescind != nil:
		m.rescinded(f, e.Rescind.OfferID.Value)
	case e.InverseOffers != nil && s.Live():
		m.inverseOffered(f, e.InverseOffers.InverseOffers)
	case e.RescindInverseOffer != nil:
		f.dropInverseOffers(e.RescindInverseOffer.InverseOfferID)
	case e.Update != nil:
		f.updated(&e.Update.Status)
	case e.UpdateOperationStatus != nil:
		f.operationUpdated(&e.UpdateOperationStatus.Status)
	case e.Failure != nil && e.Failure.ExecutorID != nil:
		f.executorFailed(e.Failure)
	case e.Failure != nil:
		m.agentFailed(e.Failure.GetAgentID().GetValue())
	}
	if s.First == nil {
		s.First = e
	}
	m.emit(Received{s, e})
}

func remove[T comparable](list []T, item T) []T {
	if i := slices.Index(list, item); i >= 0 {
		return slices.Concat(list[:i], list[i+1:]) // a copy, since callers may be ranging over list
	}
	return list
}
