package properties_test

import (
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

// An agent has all. A task takes a quarter, which leaves the rest; a task and its executor leave half.
const (
	all     = "cpus:4 mem:4096"
	quarter = "cpus:1 mem:1024"
	half    = "cpus:2 mem:2048"
	rest    = "cpus:3 mem:3072"
)

// Options of a framework.
var (
	twoRoles       = historytest.Roles("web", "db")
	inRoleDB       = historytest.Roles("db")
	partitionAware = historytest.With(mesos.FrameworkInfo_Capability_PARTITION_AWARE)
	noRefinement   = historytest.Without(mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT)
	noSharing      = historytest.Without(mesos.FrameworkInfo_Capability_SHARED_RESOURCES)
)

func noCheckpoint(info *mesos.FrameworkInfo) { info.Checkpoint = new(false) }

// A story is a history being written, and its usual cast. The methods here are the openings that many rows share.
type story struct {
	*historytest.Cluster
	a *historytest.Agent
	f *historytest.Framework
	o *mesos.Offer // the latest that [story.offer] made
	t mesos.TaskInfo
	e *historytest.Executor

	ended history.History
}

func newStory() *story { return &story{Cluster: historytest.New()} }

// history ends with a settle, unless the story has ended with a wait of its own.
func (s *story) history() history.History {
	if s.ended != nil {
		return s.ended
	}
	if h := s.History(); h[len(h)-2].Settle == nil {
		s.Settle()
	}
	return s.History()
}

// expireIf ends a broken story here, with a wait that expires. What follows is what the cluster failed to do.
func (s *story) expireIf(broken bool) {
	if broken && s.ended == nil {
		s.Expire()
		s.ended = s.History()
	}
}

// passOverIf is like expireIf, but a newcomer then gets the resources, which shows that they have not leaked.
func (s *story) passOverIf(broken bool, resources string) {
	if broken {
		s.Expire()
		s.Subscribe("probe", takesAnySize).Offered(s.a, resources)
		s.Settle()
		s.ended = s.History()
	}
}

func takesAnySize(info *mesos.FrameworkInfo) {
	info.OfferFilters = map[string]mesos.OfferFilters{
		"web": {MinAllocatableResources: &mesos.OfferFilters_MinAllocatableResources{}},
	}
}

// pick chooses by the flag of a story.
func pick[T any](flag bool, ifSet, otherwise T) T {
	if flag {
		return ifSet
	}
	return otherwise
}

// timed makes the allocator run by itself.
func (s *story) timed() { s.Start.Stepped, s.Start.AllocationInterval = false, 10*time.Millisecond }

// offer has f offered some of a, and ends the step.
func (s *story) offer(resources string) {
	s.o = s.f.Offered(s.a, resources)
	s.Settle()
}

// offerIf is offer, or only the end of the step.
func (s *story) offerIf(flag bool, resources string) {
	if flag {
		s.o = s.f.Offered(s.a, resources)
	}
	s.Settle()
}

// offered opens with f holding all of a.
func (s *story) offered(options ...historytest.Option) { s.offeredWith(all, options...) }

// offeredWith is offered, on an agent with other resources.
func (s *story) offeredWith(resources string, options ...historytest.Option) {
	s.a = s.Agent(resources)
	s.f = s.Subscribe("f", options...)
	s.offer(resources)
}

// launch has f launch t on its offer. Nothing comes of it yet.
func (s *story) launch() historytest.Call {
	s.t = s.a.Task("t1", quarter)
	return s.f.Accepts(s.o, calls.OpLaunch(s.t))
}

// run has t launched and running, and f holding the rest.
func (s *story) run() {
	s.launch()
	s.f.Updated(s.t, mesos.TASK_RUNNING)
	s.offer(rest)
}

// running opens with t running, and f holding the rest.
func (s *story) running(options ...historytest.Option) {
	s.offered(options...)
	s.run()
}

// executing opens with t running on the custom executor e, and f holding half.
func (s *story) executing(options ...historytest.Option) {
	s.offered(options...)
	s.e = s.f.Executor(s.a, "e1", quarter)
	s.t = s.e.Task("t1", quarter)
	s.f.Accepts(s.o, calls.OpLaunch(s.t))
	s.deliver(s.e.Reports(s.t, mesos.TASK_RUNNING))
	s.offer(half)
}

// deliver has f get a status and acknowledge it.
func (s *story) deliver(status mesos.TaskStatus) { s.f.Acknowledges(*s.f.Gets(status)) }

func (s *story) kill(t mesos.TaskInfo) { s.f.Sends(calls.Kill(t.TaskID.Value, t.AgentID.Value)) }

// killed has t killed, and its resources offered to f.
func (s *story) killed() {
	s.kill(s.t)
	s.f.Updated(s.t, mesos.TASK_KILLED)
	s.offer(quarter)
}

// disconnect has f close its stream, and the master notice.
func (s *story) disconnect() {
	s.f.Disconnects()
	listed := s.f.Listed()
	listed.Active, listed.Connected = false, false
	s.GetFrameworks(listed)
}

func (s *story) resubscribe(suppressedRoles ...string) {
	s.f.Subscribes(suppressedRoles...)
	s.f.Subscribed()
}

// reconnect leaves f on a new stream, with no offers yet.
func (s *story) reconnect() {
	s.disconnect()
	s.Settle()
	s.resubscribe()
}

// listsTotal reads that a has some resources.
func (s *story) listsTotal(resources string) { s.GetAgents(s.listedWith(resources)) }

func (s *story) listedWith(total string) historytest.ListedAgent {
	listed := s.a.Listed()
	listed.TotalResources = historytest.Resources(total)
	return listed
}

func (s *story) listsInactive() {
	listed := s.a.Listed()
	listed.Active = false
	s.GetAgents(listed)
}

// killAgent ends a's process, and takes back f's offer.
func (s *story) killAgent() {
	s.Fault(s.a.Name, history.Kill)
	s.f.Rescinded(s.o)
	s.listsInactive()
	s.Settle()
}

// restartAgent starts a again, and has it register.
func (s *story) restartAgent() {
	s.Fault(s.a.Name, history.Restart)
	s.GetAgents(s.a.Listed())
}

// partition makes a unreachable while it runs t.
func (s *story) partition() {
	s.Start.ShortPings = true
	s.Fault(s.a.Name, history.Partition)
	s.f.Rescinded(s.o)
	s.f.Told(s.t, mesos.TASK_UNREACHABLE, mesos.REASON_AGENT_REMOVED)
	s.f.GetsFailure(s.a)
	s.GetAgents()
	s.Settle()
}

// restartMaster leaves a new master that has heard from no one.
func (s *story) restartMaster() {
	s.Fault("master", history.Kill)
	s.f.StreamEnds()
	s.Fault("master", history.Restart)
}

// failOver has a and f come back to a new master, which has offered nothing yet.
func (s *story) failOver() {
	s.restartMaster()
	s.GetAgents(s.a.Listed())
	s.Settle()
	s.resubscribe()
}

// steer holds, drops or releases the messages of one name between a and the master.
func (s *story) steer(kind history.FaultKind, message string) {
	s.Fault(s.a.Name, kind).Message = message
}

func (s *story) traffic(t history.Traffic) { s.Add(history.Record{Who: s.a.Name, Traffic: &t}) }

// cutLink ends a's connections, takes back f's offer, and has a register again.
func (s *story) cutLink() {
	s.Fault(s.a.Name, history.CutLink)
	s.f.Rescinded(s.o)
	s.reregistered()
}

func (s *story) reregistered() {
	listed := s.a.Listed()
	listed.ReregisteredTime = &mesos.TimeInfo{Nanoseconds: 1}
	s.GetAgents(listed)
}
