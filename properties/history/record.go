// Package history is the record of one case: what crossed the wire, what was
// done to the cluster, and each wait.
package history

import (
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

// Format is the number of the file format that this package writes.
const Format = 2

// A History begins with a Start record and, if it is whole, ends with an End record.
//
// A call is recorded with its reply, ahead of the events that it may have
// caused. Among events, order is real only within one stream.
//
// Steps, settles and [Record.Awaits] are notes, which a history may leave out.
type History []Record

// A Record is one thing that happened.
type Record struct {
	At       time.Duration `json:"at"`                 // when it was recorded, in nanoseconds since the start
	Who      string        `json:"who,omitempty"`      // the framework or daemon concerned
	Stream   int           `json:"stream,omitempty"`   // numbers the stream that it opened, came on or ended
	Executor string        `json:"executor,omitempty"` // the executor of that framework, for an executor event or exit

	Start  *Start  `json:"start,omitempty"`
	Step   *Step   `json:"step,omitempty"`
	Settle *Settle `json:"settle,omitempty"`
	End    *End    `json:"end,omitempty"`

	Awaits Awaited `json:"awaits,omitempty"` // what the client waits for from here on, until the next settle

	// A call has an Exchange, and at most one of the three bodies.
	Exchange     *Exchange        `json:"exchange,omitempty"`
	Call         *scheduler.Call  `json:"call,omitempty"`
	Constraints  Constraints      `json:"constraints,omitempty"` // sent inside Call
	OperatorCall *master.Call     `json:"operator_call,omitempty"`
	Response     *master.Response `json:"response,omitempty"` // to OperatorCall
	ExecutorCall *executor.Call   `json:"executor_call,omitempty"`

	Event         *scheduler.Event `json:"event,omitempty"`
	OperatorEvent *master.Event    `json:"operator_event,omitempty"`
	ExecutorEvent *executor.Event  `json:"executor_event,omitempty"`
	Closed        *Closed          `json:"closed,omitempty"`

	Fault *Fault `json:"fault,omitempty"`
	Exit  *Exit  `json:"exit,omitempty"`

	Traffic *Traffic `json:"traffic,omitempty"`
}

// Start describes the cluster as the case found it: pristine.
type Start struct {
	Format             int           `json:"format"`
	Case               string        `json:"case,omitempty"`
	Version            string        `json:"version"`
	Simulator          bool          `json:"simulator,omitempty"`
	Features           []Feature     `json:"features,omitempty"`
	Stepped            bool          `json:"stepped,omitempty"`
	AllocationInterval time.Duration `json:"allocation_interval"`
	OfferTimeout       time.Duration `json:"offer_timeout,omitempty"`
	MinAllocatable     string        `json:"min_allocatable"`        // as the master's flag: cpus:0.01|mem:32
	FiltersGPUs        bool          `json:"filters_gpus,omitempty"` // as --filter_gpu_resources
	Unweighed          []string      `json:"unweighed,omitempty"`    // the resources that count towards no share
	Masters            int           `json:"masters,omitempty"`      // if more than one
	ShortPings         bool          `json:"short_pings,omitempty"`  // a silent agent is soon unreachable
	Agents             []Agent       `json:"agents"`

	// Leader is what the leading master said of itself, if it was asked.
	Leader *mesos.MasterInfo `json:"leader,omitempty"`
	// Commands says how long the commands of tasks run. One that is not listed may end at any time, or never.
	Commands map[string]Lifetime `json:"commands,omitempty"`
	// Shared is set if other clients may have used the cluster, whose calls the history lacks.
	Shared bool `json:"shared,omitempty"`

	// Disabled lists the features that the cluster's flags or capabilities take away, each with the reason.
	Disabled map[Feature]string `json:"disabled,omitempty"`

	Reading
}

// A Lifetime is how long a command runs.
type Lifetime string

// The lifetimes.
const (
	Endless  Lifetime = "endless"  // until it is killed
	Succeeds Lifetime = "succeeds" // it exits at once, with status 0
	Fails    Lifetime = "fails"    // it exits at once, with another status
)

// An Agent is one agent at the start.
type Agent struct {
	Name       string            `json:"name"`               // as cases call it
	Hostname   string            `json:"hostname,omitempty"` // its name if empty
	ID         string            `json:"id"`
	IP         string            `json:"ip"`
	Resources  []mesos.Resource  `json:"resources"`
	Attributes map[string]string `json:"attributes,omitempty"`
	// PID and Info are as the master listed them, if the history has them.
	PID  string           `json:"pid,omitempty"`
	Info *mesos.AgentInfo `json:"info,omitempty"`
}

// NotText stands for the value of an attribute that is a scalar or ranges.
const NotText = "\x00"

// A Step begins one step of the case, or of the audit that follows it.
type Step struct {
	Number  int    `json:"number,omitempty"` // counted from 1; 0 in the audit
	Label   string `json:"label"`
	Text    string `json:"text"`
	Skipped bool   `json:"skipped,omitempty"` // its subject was missing; Text says which
	Race    bool   `json:"race,omitempty"`    // it stands for several steps, whose calls were sent at once
}

// Awaited is something that the cluster does by itself, and that a client has time to wait for.
type Awaited string

// What the built-in properties can be asked to wait for.
const (
	Heartbeats    Awaited = "heartbeats"
	Retries       Awaited = "retries"        // of the updates that are not acknowledged
	ShortFilters  Awaited = "short-filters"  // to expire
	OfferTimeouts Awaited = "offer-timeouts" // of the offers that are held
	MatchingState Awaited = "matching-state" // a GET_STATE that agrees with the history
)

// A Settle ends a wait. Unless it expired, the cluster owed nothing more and every stream was flushed.
type Settle struct {
	Waited  time.Duration `json:"waited"`
	Expired bool          `json:"expired,omitempty"`
}

// End closes a history.
type End struct {
	Problem string `json:"problem,omitempty"` // why the case could not be played to its end
	// Void is set if the problem may lie behind anything in the history, so that none of it can be judged.
	Void bool `json:"void,omitempty"`
}

// Closed is the end of a stream.
type Closed struct {
	ByClient bool   `json:"by_client,omitempty"`
	Garbled  string `json:"garbled,omitempty"` // what was wrong with its bytes
}

// A Fault is something done to a daemon or an executor from outside the API.
type Fault struct {
	Kind    FaultKind `json:"kind"`
	Status  int       `json:"status,omitempty"`  // the exit status that the executor was told to use
	Version string    `json:"version,omitempty"` // what the daemon runs after an upgrade
	Message string    `json:"message,omitempty"` // the name of the messages that are held, dropped or released
}

// A FaultKind says what was done.
type FaultKind string

// The kinds of fault.
const (
	ExecutorExit FaultKind = "executor-exit"
	Kill         FaultKind = "kill"
	Shutdown     FaultKind = "shutdown"
	Restart      FaultKind = "start"
	Reboot       FaultKind = "reboot"
	Wipe         FaultKind = "wipe"
	Grow         FaultKind = "grow"
	Pause        FaultKind = "pause"
	Resume       FaultKind = "resume"
	Partition    FaultKind = "partition"
	Rejoin       FaultKind = "rejoin"
	Upgrade      FaultKind = "upgrade"
	// These four are done to the link between an agent and the master.
	Hold    FaultKind = "hold"
	Drop    FaultKind = "drop"
	Release FaultKind = "release"
	CutLink FaultKind = "cut"
	// These three stop a scheduler reading its stream, which the master then fills.
	Stall    FaultKind = "stall"
	Cut      FaultKind = "cut-mid-record"
	HalfOpen FaultKind = "half-open"
	Unstall  FaultKind = "unstall"
)

// An Exit is the end of a daemon that no fault asked for.
type Exit struct {
	Status int    `json:"status"`
	Fatal  string `json:"fatal,omitempty"` // the fatal line of its log
}

// Constraints are offer constraints by role. An agent must meet every constraint of at least one group.
type Constraints map[string][][]Constraint

// A Constraint tests one text attribute of an agent.
type Constraint struct {
	Attribute string `json:"attribute"`
	Test      string `json:"test"` // exists, not_exists, text_equals, text_not_equals, text_matches, text_not_matches
	Value     string `json:"value,omitempty"`
}
