package model

import (
	"fmt"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/eligibility"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

const (
	// ShortFailover is the longest failover timeout that a disconnect waits out.
	ShortFailover = 2 * time.Second
	// RememberedFrameworks is how many removed frameworks a master is taken to remember:
	// the least --max_completed_frameworks that is supported.
	RememberedFrameworks = 16
)

// A FrameworkSet is the frameworks and their streams.
type FrameworkSet struct {
	Frameworks []*Framework
	Streams    []*Stream

	line       *Timeline
	agents     *AgentSet
	connected  []*Framework
	frameworks map[string]*Framework // by id
	streams    map[int]*Stream       // by number
}

func newFrameworkSet(line *Timeline, agents *AgentSet) *FrameworkSet {
	return &FrameworkSet{line: line, agents: agents, frameworks: map[string]*Framework{}, streams: map[int]*Stream{}}
}

// A Framework is the state of one framework id.
type Framework struct {
	At          int // when it was first subscribed
	Name, ID    string
	Info        mesos.FrameworkInfo
	Roles       []string
	Constraints history.Constraints
	Stream      *Stream // nil unless it is connected
	Streams     []*Stream
	Removed     bool
	Forgotten   bool // the master has restarted since it last subscribed
	RemovedAt   int
	RevivedAt   int // its latest REVIVE

	Offers     []*Offer // every offer that it was made
	Inverse    []*InverseOffer
	Tasks      []*Task // the valid ones
	Refused    []*Task // the invalid ones
	Executors  []*Executor
	Operations []*Operation
	// Unacknowledged are the updates that it has received and still has to acknowledge.
	Unacknowledged []*Update

	line       *Timeline
	agents     *AgentSet
	held       []*Offer
	infoAt     int
	admitted   map[string]eligibility.Constraints // by role
	suppressed map[string]restriction
	filters    map[filterKey][]*filter
	tasks      map[string]*Task   // the latest valid launch of each id
	refusals   map[string][]*Task // the invalid launches that have had no answer
	uuids      map[string]*Update
}

func (set *FrameworkSet) newFramework(name, id string, info mesos.FrameworkInfo) *Framework {
	f := &Framework{
		At: set.line.At, Name: name, ID: id, Info: info, line: set.line, agents: set.agents,
		suppressed: map[string]restriction{}, filters: map[filterKey][]*filter{},
		tasks: map[string]*Task{}, refusals: map[string][]*Task{}, uuids: map[string]*Update{},
	}
	set.Frameworks = append(set.Frameworks, f)
	if id != "" && set.frameworks[id] == nil {
		set.frameworks[id] = f
	}
	return f
}

func (f *Framework) String() string { return f.Name }

// Connected reports whether the framework has a live subscription.
func (f *Framework) Connected() bool { return f.Stream != nil }

// Offline reports whether no event can reach the framework for now.
func (f *Framework) Offline() bool { return f.Stream == nil || f.Stream.Stalled }

// Registered reports whether the master surely knows the framework, connected or not.
func (f *Framework) Registered() bool { return !f.Removed && !f.Forgotten }

// Can reports whether the framework has a capability.
func (f *Framework) Can(c eligibility.Capability) bool { return eligibility.Can(&f.Info, c) }

// FailoverTimeout is how long the master keeps the framework once it has disconnected.
func (f *Framework) FailoverTimeout() time.Duration { return seconds(f.Info.GetFailoverTimeout()) }

// RemovedByThisMaster reports whether the master surely knows that a framework was removed:
// it has neither restarted since, nor removed so many others that it has forgotten this one.
func (set *FrameworkSet) RemovedByThisMaster(f *Framework) bool {
	later := 0
	for _, other := range set.Frameworks {
		if other.Removed && other.RemovedAt > f.RemovedAt {
			later++
		}
	}
	return f.Removed && f.RemovedAt > set.line.restartedAt && later < RememberedFrameworks
}

// Claimants yields each connected framework with each of its roles.
func (set *FrameworkSet) Claimants(yield func(*Framework, string) bool) {
	for _, f := range set.connected {
		for _, role := range f.Roles {
			if !yield(f, role) {
				return
			}
		}
	}
}

// setInfo takes over what a SUBSCRIBE or an UPDATE_FRAMEWORK may change.
func (f *Framework) setInfo(info mesos.FrameworkInfo, suppressed []string, constraints history.Constraints) {
	info.User, info.Checkpoint = f.Info.User, f.Info.Checkpoint
	f.Info, f.Roles, f.Constraints, f.infoAt = info, eligibility.RolesOf(&info), constraints, f.line.At
	f.admitted = map[string]eligibility.Constraints{}
	for role, groups := range constraints {
		f.admitted[role], _ = eligibility.Compile(groups) // the master took them
	}
	f.setSuppressed(suppressed)
}

func (f *Framework) update(call *scheduler.Call_UpdateFramework, constraints history.Constraints) {
	f.setInfo(call.FrameworkInfo, call.SuppressedRoles, constraints)
	if slices.ContainsFunc(f.held, func(o *Offer) bool { return !slices.Contains(f.Roles, o.Role) }) {
		f.line.Round.rescinds = Rescinded
	}
	f.line.emit(FrameworkUpdated{f})
}

// unsubscribe voids what belongs to a framework's current stream.
func (set *FrameworkSet) unsubscribe(f *Framework, cause Cause) {
	set.line.emit(Unsubscribed{f})
	for _, o := range f.held {
		o.end(Stale, cause)
	}
	f.doubtFilters(func(filterKey) bool { return true })
	f.Stream, f.Inverse, set.connected = nil, nil, remove(set.connected, f)
}

func (set *FrameworkSet) disconnect(f *Framework) {
	set.unsubscribe(f, Reconnected)
	if f.FailoverTimeout() <= ShortFailover {
		f.remove()
	}
	set.line.emit(Disconnected{f})
}

func (set *FrameworkSet) teardown(f *Framework) {
	if f != nil {
		set.line.emit(FrameworkTornDown{f})
		set.unsubscribe(f, TornDown)
		f.remove()
	}
}

func (f *Framework) remove() {
	f.Removed, f.RemovedAt, f.Unacknowledged = true, f.line.At, nil
	for _, t := range f.Tasks {
		t.giveUp(TornDown)
	}
	for _, e := range f.Executors {
		e.release(TornDown)
	}
}

// forgetAll follows the death of the master.
func (set *FrameworkSet) forgetAll() {
	for _, f := range set.Frameworks {
		for _, o := range f.held {
			o.end(OldMaster, AgentReturned)
		}
		set.unsubscribe(f, AgentReturned)
		f.Forgotten = true
		clear(f.filters)
	}
}

// checkFailovers stops if a failover timeout that is too long to be waited out has run out by itself.
// The master may then have removed the framework at any moment of the round.
func (set *FrameworkSet) checkFailovers() {
	const ranOut = "the failover timeout of %v ran out during a later step; " +
		"make it longer, or at most %v, which is waited out"
	for _, f := range set.Frameworks {
		left := set.line.History[f.Streams[len(f.Streams)-1].EndedAt].At
		if f.Registered() && !f.Connected() && set.line.Now-left > f.FailoverTimeout() {
			set.line.stop(fmt.Sprintf(ranOut, f, ShortFailover))
		}
	}
}

// RolesOf is [eligibility.RolesOf].
func RolesOf(info *mesos.FrameworkInfo) []string { return eligibility.RolesOf(info) }
