// Package ledger follows a history and keeps its own account of the cluster:
// what each agent has, who holds it, and what the cluster still owes.
//
// It states facts and passes no verdicts. Each fact has an At: the index of
// the record that it comes from. The driver runs a ledger live to know what to
// wait for, and properties read the same ledger afterwards.
package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A Model is all that follows from the records applied so far. Every list is in order of appearance.
type Model struct {
	Start   history.Start
	History history.History

	Steps       []*Step
	Exchanges   []*Exchange
	Trespasses  []*Exchange // calls with missing or wrong credentials, which are not among Exchanges
	Rulings     []Ruling
	Streams     []*Stream
	Frameworks  []*Framework
	Agents      []*Agent
	Offers      []*Offer
	Rescinds    []Rescind
	Accepts     []*Accept
	Tasks       []*Task
	Executors   []*Executor
	Operations  []*Operation
	Updates     []*Update
	Messages    []*Message
	Questions   []*Question
	Inquiries   []*Inquiry
	Schedules   []*ScheduleUpdate
	Releases    []*Release
	Treatments  []*Treatment
	Debts       []*Debt
	Settles     []*Settle
	Crashes     []Crash
	Hangup      *Hangup
	Withholding map[Bar][]int // the settles at which each bar kept free resources from a framework

	// Problem says why the ledger stopped following the history, at ProblemAt.
	// It blames the machine or the harness, not the cluster.
	Problem   string
	ProblemAt int
	Ended     bool
	Void      bool // the problem spoils all of the history
	// FirstFault is the first record that disturbed a daemon, or 0.
	FirstFault int

	at              int
	now             time.Duration
	settledAt       int
	open            []*Debt
	fresh           []*Offer     // made since the last settle
	endedAt         int          // when a task or an executor was last heard to end
	connected       []*Framework // in order of appearance
	frameworks      map[string]*Framework
	minimums        []resources.Set
	streams         map[int]*Stream
	offers          map[string]*Offer
	machines        map[string]*machine
	quotas          map[string]*quota
	quotasAt        int
	weights         map[string]float64
	weighedAsParent map[string]bool // by role: when its weight was set, only roles below it were in use
	watcher         *watcher
	master          masterState
}

// A Step is a step of the case or of its audit.
type Step struct {
	At int
	history.Step
	// Replies are those of each master to the same call, if the step asked them all. Who is the master.
	Replies []*Exchange

	calls    []*Exchange   // without acknowledgements
	unblock  Cause         // what in this step made frameworks eligible for more
	recalled resources.Set // the shared volumes that this step destroyed while they were in other offers
	rescind  Cause         // what in this step may rescind offers
}

// New returns a ledger that has seen nothing.
func New() *Model {
	return &Model{
		Steps:           []*Step{{}},
		Withholding:     map[Bar][]int{},
		streams:         map[int]*Stream{},
		frameworks:      map[string]*Framework{},
		offers:          map[string]*Offer{},
		machines:        map[string]*machine{},
		quotas:          map[string]*quota{},
		weighedAsParent: map[string]bool{},
		weights:         map[string]float64{},
	}
}

// Of returns the ledger of a whole history.
func Of(h history.History) *Model {
	l := New()
	l.History = make(history.History, 0, len(h))
	for i := range h {
		l.Apply(h[i])
	}
	return l
}

// Apply appends a record to the history and follows it.
func (l *Model) Apply(r history.Record) {
	l.at, l.now = len(l.History), r.At
	l.History = append(l.History, r)
	switch {
	case r.Exit != nil:
		l.exited(r.Who, *r.Exit)
	case r.End != nil:
		if l.Ended, l.Void = true, r.End.Void && r.End.Problem != ""; l.Void {
			l.Problem = "" // whatever it was, this is its cause
		}
		l.stop(r.End.Problem)
	case l.asksAfterHangup(&r):
		l.explainHangup(&r)
	case l.Problem == "":
		l.follow(&r)
	}
}

func (l *Model) follow(r *history.Record) {
	switch {
	case r.Start != nil:
		l.start(*r.Start)
	case r.Step != nil:
		l.beginStep(*r.Step, r.Awaits)
	case r.Settle != nil:
		if l.checkFailovers(); l.Problem == "" {
			l.settle(*r.Settle)
		}
	case r.ExecutorCall != nil:
		l.executorCall(r)
	case r.Exchange != nil && r.Exchange.Lost != "":
		l.lostCall(r)
	case r.Exchange != nil && r.Exchange.Status == 0:
		l.stop("a call got no reply: " + r.Exchange.ReplyText)
	case r.Exchange != nil && r.Exchange.To != "":
		l.step().Replies = append(l.step().Replies, &Exchange{At: l.at, Who: r.Exchange.To, Exchange: r.Exchange, OperatorCall: r.OperatorCall})
	case r.Exchange != nil && r.Exchange.Credentials != "":
		l.trespass(r)
	case r.OperatorCall != nil:
		l.operatorCall(r)
	case r.Exchange != nil:
		l.schedulerCall(r)
	case r.Event != nil:
		l.event(r)
	case r.OperatorEvent != nil && l.watcher != nil:
		l.watcher.see(r.OperatorEvent)
	case r.ExecutorEvent != nil:
		l.executorEvent(r)
	case r.Closed != nil:
		l.closed(r)
	case r.Fault != nil:
		l.fault(r)
	case r.Traffic != nil && l.daemon(r.Who) != nil:
		l.traffic(l.daemon(r.Who).Agent, r.Traffic)
	}
}

func (l *Model) start(s history.Start) {
	l.Start = s
	l.minimums = parseMinimums(s.MinAllocatable)
	for _, agent := range s.Agents {
		total, _ := resources.FromProto(agent.Resources)
		l.addAgent(&Daemon{Name: agent.Name, Hostname: cmp.Or(agent.Hostname, agent.Name), IP: agent.IP, resources: total, attributes: agent.Attributes}, agent.ID)
	}
}

func (l *Model) beginStep(s history.Step, awaits history.Awaited) {
	l.Steps = append(l.Steps, &Step{At: l.at, Step: s})
	switch awaits {
	case history.Heartbeats:
		l.awaitHeartbeats()
	case history.Retries:
		l.awaitRetries()
	case history.ShortFilters:
		l.awaitFilters()
	case history.OfferTimeouts:
		l.awaitOfferTimeouts()
	case history.MatchingState:
		l.compareState()
	}
}

func (l *Model) stop(problem string) {
	if l.Problem == "" && problem != "" {
		l.Problem, l.ProblemAt = problem, l.at
	}
}

func (l *Model) step() *Step { return l.Steps[len(l.Steps)-1] }

// StepAt returns the step that a record belongs to.
func (l *Model) StepAt(at int) *Step {
	next, _ := slices.BinarySearchFunc(l.Steps, at+1, func(s *Step, at int) int { return s.At - at })
	return l.Steps[max(next-1, 0)]
}

// Has reports whether the cluster has a feature.
func (l *Model) Has(f history.Feature) bool { return slices.Contains(l.Start.Features, f) }

// phrase is text that is formatted only if someone reads it.
type phrase struct {
	format string
	args   []any
}

func (p phrase) String() string { return fmt.Sprintf(p.format, p.args...) }

func remove[T comparable](list []T, item T) []T {
	if i := slices.Index(list, item); i >= 0 {
		return slices.Concat(list[:i], list[i+1:]) // a copy, since callers may be ranging over list
	}
	return list
}
