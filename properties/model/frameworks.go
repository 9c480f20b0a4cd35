package model

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// The flaws of a FrameworkInfo.
const (
	BadRole         Flaw = "bad-role"
	DuplicateRole   Flaw = "duplicate-role"
	RolesMismatch   Flaw = "roles-without-multi-role"
	StraySuppressed Flaw = "stray-suppressed-role"
	HugeFailover    Flaw = "huge-failover-timeout"
	BadConstraints  Flaw = "bad-constraints"
	IDsDiffer       Flaw = "ids-differ"
	RemovedID       Flaw = "removed-id"
	OtherPrincipal  Flaw = "other-principal"
	OtherUser       Flaw = "other-user"
	OtherCheckpoint Flaw = "other-checkpoint"
)

// ShortFailover is the longest failover timeout that a disconnect waits out.
const ShortFailover = 2 * time.Second

// A Framework is the account of one framework id.
type Framework struct {
	Name, ID    string
	Info        mesos.FrameworkInfo
	Roles       []string
	Constraints history.Constraints
	Stream      *Stream // nil unless it is connected
	Streams     []*Stream
	Removed     bool
	Offers      []*Offer // every offer that it was made
	Inverse     []*InverseOffer
	Tasks       []*Task
	Executors   []*Executor
	Operations  []*Operation
	// Unacknowledged are the updates that it has received and still has to acknowledge.
	Unacknowledged []*Update

	held       []*Offer
	at         int // when it first subscribed
	infoAt     int
	removedAt  int
	forgotten  bool // the master has restarted since it last subscribed
	suppressed map[string]restriction
	filters    map[filterKey][]*filter
	tasks      map[string]*Task // the latest valid launch of each id
	refusals   map[string][]*Task
	uuids      map[string]*Update
	answers    map[string]*Update // the latest reconciliation of each task id
	lostAgents map[string]int     // when FAILURE last named each agent
	opAnswers  map[string]operationAnswer
	inverseAt  map[*Agent]int // when each agent last sent it an inverse offer
}

func (f *Framework) String() string { return f.Name }

// Connected reports whether the framework has a live subscription.
func (f *Framework) Connected() bool { return f.Stream != nil }

// Registered reports whether the master surely knows the framework, connected or not.
func (f *Framework) Registered() bool { return !f.Removed && !f.forgotten }

// RememberedFrameworks is how many removed frameworks a master is taken to remember: its least --max_completed_frameworks.
const RememberedFrameworks = 16

// RemovedByThisMaster reports whether the master surely knows that a framework was removed:
// it has neither restarted since, nor removed so many others that it has forgotten this one.
func (l *Model) RemovedByThisMaster(f *Framework) bool {
	if !f.Removed || f.removedAt <= l.master.restartedAt {
		return false
	}
	later := 0
	for _, other := range l.Frameworks {
		if other.Removed && other.removedAt > f.removedAt {
			later++
		}
	}
	return later < RememberedFrameworks
}

func (f *Framework) offline() bool { return f.Stream == nil || f.Stream.stalled }

// Can reports whether the framework has a capability.
func (f *Framework) Can(c mesos.FrameworkInfo_Capability_Type) bool { return capable(&f.Info, c) }

// Suppressed lists the roles that it may have suppressed.
func (f *Framework) Suppressed() []string {
	return slices.DeleteFunc(slices.Clone(f.Roles), func(role string) bool { return f.suppressed[role].since == 0 })
}

func capable(info *mesos.FrameworkInfo, c mesos.FrameworkInfo_Capability_Type) bool {
	return slices.ContainsFunc(info.Capabilities, func(has mesos.FrameworkInfo_Capability) bool { return has.Type == c })
}

// RolesOf lists the roles in a FrameworkInfo, new style or old.
func RolesOf(info *mesos.FrameworkInfo) []string {
	if capable(info, mesos.FrameworkInfo_Capability_MULTI_ROLE) {
		return info.Roles
	}
	return []string{info.GetRole()}
}

func validRole(role string) bool {
	return role == "*" || !slices.ContainsFunc(strings.Split(role, "/"), func(part string) bool {
		return part == "" || part == "." || part == ".." || part == "*" || part[0] == '-' || strings.ContainsAny(part, " \t\n\r\v\f\b\x7f")
	})
}

func infoFlaw(info *mesos.FrameworkInfo, suppressed []string, constraints history.Constraints) Flaw {
	roles := RolesOf(info)
	switch {
	case len(info.Roles) > 0 && !capable(info, mesos.FrameworkInfo_Capability_MULTI_ROLE):
		return RolesMismatch
	case slices.ContainsFunc(roles, func(role string) bool { return !validRole(role) }):
		return BadRole
	case len(slices.Compact(slices.Sorted(slices.Values(roles)))) < len(roles):
		return DuplicateRole
	case !containsAll(roles, suppressed):
		return StraySuppressed
	case info.GetFailoverTimeout() > 1e10: // more nanoseconds than 64 bits hold
		return HugeFailover
	}
	for _, groups := range constraints {
		for _, c := range slices.Concat(groups...) {
			if _, err := regexp.Compile(c.Value); err != nil && strings.HasSuffix(c.Test, "matches") {
				return BadConstraints
			}
		}
	}
	return ""
}

func containsAll(list, items []string) bool {
	return !slices.ContainsFunc(items, func(item string) bool { return !slices.Contains(list, item) })
}

func (l *Model) frameworkByID(id string) *Framework { return l.frameworks[id] }

func (l *Model) subscribed(s *Stream, e *scheduler.Event_Subscribed) {
	s.SubscribedAt, s.GivenID, s.Heartbeat = l.at, e.GetFrameworkID().GetValue(), seconds(e.GetHeartbeatIntervalSeconds())
	call, f := s.Call.Subscribe, s.Claimed
	if f == nil {
		s.IDTaken = l.frameworkByID(s.GivenID) != nil
		f = &Framework{
			Name: s.Who, ID: s.GivenID, Info: *call.FrameworkInfo, at: l.at,
			suppressed: map[string]restriction{}, filters: map[filterKey][]*filter{},
			tasks: map[string]*Task{}, refusals: map[string][]*Task{}, uuids: map[string]*Update{},
			answers: map[string]*Update{}, lostAgents: map[string]int{}, opAnswers: map[string]operationAnswer{},
			inverseAt: map[*Agent]int{},
		}
		if l.Frameworks = append(l.Frameworks, f); !s.IDTaken && f.ID != "" {
			l.frameworks[f.ID] = f
		}
	}
	if f.Connected() {
		l.evict(s)
	}
	s.Framework, f.Stream, f.Streams, f.Removed, f.forgotten = f, s, append(f.Streams, s), false, false
	place, _ := slices.BinarySearchFunc(l.connected, f, func(a, b *Framework) int { return a.at - b.at })
	l.connected = slices.Insert(l.connected, place, f)
	l.setInfo(f, *call.FrameworkInfo, call.SuppressedRoles, s.constraints)
	l.allowRetries()
}

// evict ends the subscription that a new stream takes over.
func (l *Model) evict(s *Stream) {
	f, old := s.Claimed, s.Claimed.Stream
	s.EvictedAt = l.at
	l.owe(OldStreamEvicted, func() bool { return old.Error != nil && old.EndedAt != 0 },
		"the stream that %v had before the takeover did not get an ERROR and end", f).unless(func() bool { return old.stalled })
	l.dropSubscription(f, Reconnected)
}

// setInfo takes over what a SUBSCRIBE or an UPDATE_FRAMEWORK may change.
func (l *Model) setInfo(f *Framework, info mesos.FrameworkInfo, suppressed []string, constraints history.Constraints) {
	info.User, info.Checkpoint = f.Info.User, f.Info.Checkpoint
	f.Info, f.Roles, f.Constraints, f.infoAt = info, RolesOf(&info), constraints, l.at
	for role := range f.suppressed {
		if !slices.Contains(suppressed, role) {
			delete(f.suppressed, role)
			f.doubtFilters(func(k filterKey) bool { return k.role == role })
			l.unblock(Unsuppressed, f, role)
		}
	}
	f.doubtFilters(func(k filterKey) bool { return !slices.Contains(f.Roles, k.role) })
	for _, role := range suppressed {
		f.suppress(role, restriction{l.at, true})
	}
}

func (l *Model) updateFramework(x *Exchange, f *Framework, constraints history.Constraints) {
	call := x.Call.UpdateFramework
	info := &call.FrameworkInfo
	flaw := infoFlaw(info, call.SuppressedRoles, constraints)
	switch {
	case info.GetID().GetValue() != f.ID:
		flaw = IDsDiffer
	case info.GetPrincipal() != f.Info.GetPrincipal():
		flaw = OtherPrincipal
	case info.User != f.Info.User:
		flaw = OtherUser
	case info.GetCheckpoint() != f.Info.GetCheckpoint():
		flaw = OtherCheckpoint
	}
	if !l.rule(x, FrameworkUpdates, flaw) {
		return
	}
	l.setInfo(f, *info, call.SuppressedRoles, constraints)
	for _, o := range f.Held() {
		if !slices.Contains(f.Roles, o.Role) {
			l.step().rescind = Rescinded
			l.oweRescind(DroppedRoleRescinded, o, "its role was dropped")
		}
	}
}

// dropSubscription voids what belongs to a framework's current stream.
func (l *Model) dropSubscription(f *Framework, cause Cause) {
	for _, o := range f.Held() {
		l.endOffer(o, Stale, cause)
	}
	for _, t := range f.Tasks {
		t.Orphaned = t.Orphaned || t.Live()
	}
	f.doubtFilters(func(filterKey) bool { return true })
	f.Stream, f.Inverse, l.connected = nil, nil, remove(l.connected, f)
}

func (l *Model) disconnect(f *Framework) {
	l.dropSubscription(f, Reconnected)
	timeout := seconds(f.Info.GetFailoverTimeout())
	if timeout > ShortFailover {
		l.oweState(DisconnectNoticed, master.Call_GET_FRAMEWORKS, func(r *master.Response) string {
			switch listed := listedFramework(r.GetFrameworks, f.ID); {
			case listed == nil:
				return fmt.Sprintf("%v was removed long before its failover timeout of %v", f, timeout)
			case listed.Connected:
				return fmt.Sprintf("%v closed its stream, but is still listed as connected", f)
			}
			return ""
		})
		return
	}
	l.removeFramework(f)
	l.oweState(FailoverEnforced, master.Call_GET_FRAMEWORKS, func(r *master.Response) string {
		if listedFramework(r.GetFrameworks, f.ID) != nil {
			return fmt.Sprintf("%v is still listed after its failover timeout of %v", f, timeout)
		}
		return ""
	}).Timer = timeout
}

func (l *Model) teardown(f *Framework) {
	if s := f.Stream; s != nil {
		l.owe(TeardownEndsStream, func() bool { return s.EndedAt != 0 }, "%v was torn down, but its stream is still open", f)
	}
	l.dropSubscription(f, TornDown)
	l.removeFramework(f)
}

func (l *Model) removeFramework(f *Framework) {
	f.Removed, f.removedAt, f.Unacknowledged = true, l.at, nil
	for _, t := range f.Tasks {
		t.Ending = true
		l.releaseTask(t, TornDown)
	}
	for _, e := range f.Executors {
		l.releaseExecutor(e, TornDown)
	}
}
