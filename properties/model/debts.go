package model

import (
	"fmt"
	"slices"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/master"
)

// A Promise is a kind of effect that the cluster owes after a call or a fault.
type Promise int

// The promises.
const (
	SubscribeAnswered Promise = iota
	HeartbeatSent
	OldStreamEvicted
	DisconnectNoticed
	FailoverEnforced
	TeardownEndsStream
	DroppedRoleRescinded
	OfferTimedOut
	ForeignOfferSurvives
	ForeignInverseSurvives
	LaunchAnswered
	UpdateForwarded
	UpdateRetried
	KillEndsTask
	ExecutorExitReported
	MessageDelivered
	TaskReconciled
	TasksListed
	ReservationApplied
	BadReservationIgnored
	StaticReservationKept
	VolumeApplied
	BadVolumeIgnored
	OperationAnswered
	OperationRetried
	OperationReconciled
	AffectedRescinded
	InverseOffered
	InverseOfferedOnReturn // the agent was away or deactivated when it was scheduled
	InverseRescinded
	MaintenanceShown
	DownRemovesAgent
	DrainEndsTasks
	GoneReported
	StateAgrees
	EventsAgree
	AgentJoins
	OutageRescinds
	OutageEndsTasks
	ShutdownRemovesAgent
	UnreachableReported
	AgentRecovers
	ReturnReported
	RebootEndsTasks
	ResourcesSurvive
	RegistrySurvives
	TasksSurviveMaster
	TrespassIgnored
)

// A Debt is one effect that the cluster owes.
type Debt struct {
	Promise Promise
	At      int
	PaidAt  int // 0 while it is open
	// OverdueAt is the expired settle that found it unpaid, or 0.
	OverdueAt int

	// Read is the operator call whose answer can show it paid, if events cannot.
	Read master.Call_Type
	// NeedsAllocation is set if only a run of the allocator pays it.
	NeedsAllocation bool
	// Timer is how long a timer of the cluster runs before the deadline for it starts.
	Timer time.Duration
	// NeedsPings is set if the master or the agent may first have to miss some pings, or wait for executors.
	NeedsPings bool
	// NeedsRetry is set if the cluster may leave it to its retry timer, whose period it does not announce.
	NeedsRetry bool

	asked   bool // for a debt with Read: some answer has failed to pay it
	what    fmt.Stringer
	paid    func() bool                   // once true, it stays true
	differs func(*master.Response) string // for a debt with Read: what is wrong with the answer, or ""
	blocked func() bool                   // true while it cannot be expected

	link     *Agent // whose link to the master it needs, if any
	sentOnce bool   // what pays it is not sent again if it is lost
}

// String says what has not happened.
func (d *Debt) String() string { return d.what.String() }

// owe opens a debt that events pay. The text says what has not happened.
func (l *Model) owe(p Promise, paid func() bool, format string, args ...any) *Debt {
	d := &Debt{Promise: p, At: l.at, paid: paid, what: phrase{format, args}}
	l.Debts, l.open = append(l.Debts, d), append(l.open, d)
	return d
}

// oweState opens a debt that is paid by an answer with which differs finds nothing wrong.
func (l *Model) oweState(p Promise, read master.Call_Type, differs func(*master.Response) string) *Debt {
	d := l.owe(p, func() bool { return false }, "%v was not answered", read)
	d.Read, d.differs = read, differs
	d.blocked = func() bool { return l.master.down }
	return d
}

func (d *Debt) unless(blocked func() bool) *Debt {
	if earlier := d.blocked; earlier != nil {
		d.blocked = func() bool { return earlier() || blocked() }
	} else {
		d.blocked = blocked
	}
	return d
}

// due reports whether the debt is unpaid and could be expected on a link that is whole.
func (d *Debt) due() bool { return d.PaidAt == 0 && !d.paid() && (d.blocked == nil || !d.blocked()) }

// Due lists the debts that the cluster should pay now. Offers are not among them: see [Model.Shortfalls].
func (l *Model) Due() []*Debt {
	var due []*Debt
	for _, d := range l.open {
		if d.due() && (d.link == nil || !d.link.Obstructed()) {
			due = append(due, d)
		}
	}
	return due
}

func (l *Model) closePaidDebts() {
	l.open = slices.DeleteFunc(l.open, func(d *Debt) bool {
		if d.PaidAt == 0 && d.paid() {
			d.PaidAt = l.at
		}
		return d.PaidAt != 0
	})
}

func (l *Model) payFromState(read master.Call_Type, response *master.Response) {
	for _, d := range l.open {
		if d.differs == nil || d.Read != read || d.PaidAt != 0 || d.blocked() {
			continue
		}
		if problem := d.differs(response); problem == "" {
			d.PaidAt = l.at
		} else {
			d.asked, d.what = true, phrase{"%s", []any{problem}}
		}
	}
}

// Met reports whether the debt has been paid.
func (d *Debt) Met() bool { return d.PaidAt != 0 }
