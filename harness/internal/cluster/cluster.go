// Package cluster starts, disturbs and removes Mesos clusters: in Docker, as local processes, or simulated
// inside this process. Each target has a private network, which it reaches through a relay.
package cluster

import (
	"context"
	"errors"
	"io"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// MasterName names the master wherever a daemon is named. Agents go by [cases.AgentName].
const MasterName = "master"

// ErrUnsupported is returned for a fault that the target cannot inject.
var ErrUnsupported = errors.New("the target cannot inject this fault")

// Options tune every cluster of a target.
type Options struct {
	MasterFlags []string  // extra flags, each --name=value
	AgentFlags  []string  // extra flags, each --name=value
	Env         []string  // extra environment of every daemon, each K=V
	ZooKeeper   string    // docker:IMAGE or local:PREFIX, for shapes with several masters
	Upgrade     string    // a second build, for the fault Upgrade
	Platform    string    // an image's platform, such as linux/amd64
	TimeScale   float64   // stretches deadlines and pings; zero means 1
	Progress    io.Writer // hears of slow work such as a pull; may be nil
	// InsecureOpenPorts runs local daemons and the simulator on this machine's loopback,
	// where all its users can reach them.
	InsecureOpenPorts bool
	Remote            Remote // for http(s)://HOST:PORT
	Unjudged          bool   // no case will be played, so the master's flags need not suit the properties
}

// Info describes what a target runs.
type Info struct {
	Kind      string            `json:"kind"` // docker, local, http or sim
	Name      string            `json:"name"` // as the user wrote it, without credentials
	Version   string            `json:"version"`
	Upgrade   string            `json:"upgrade,omitempty"` // the version of Options.Upgrade
	ZooKeeper string            `json:"zookeeper,omitempty"`
	Simulator bool              `json:"simulator,omitempty"` // also for the look-alike programs
	Emulated  string            `json:"emulated,omitempty"`  // the platform, if it is not the engine's own
	Digests   map[string]string `json:"digests,omitempty"`   // image ids, or SHA-256 of the daemons
	Memory    uint64            `json:"-"`                   // in bytes, for all its clusters; zero if it is not known
}

// A Target is a build of Mesos that clusters can be started from.
// Its methods are safe for concurrent use.
type Target interface {
	Info() Info
	Identity() Identity
	// NewTransport returns a transport that reaches the target's daemons, with the harness's credentials.
	NewTransport() wire.Transport
	// Can reports whether the target's clusters can inject a fault.
	Can(Fault) bool
	// Start returns once every agent is registered and active.
	Start(context.Context, cases.Shape) (Cluster, error)
	// Close removes all that the target started.
	Close() error
}

// A Fault is something done to one daemon.
type Fault = history.FaultKind

// The faults. Each returns once it has happened to the process, not once the
// rest of the cluster has noticed.
const (
	Kill      Fault = "kill"      // SIGKILL; executors live on
	Shutdown  Fault = "shutdown"  // SIGUSR1: an agent deregisters and exits
	Start     Fault = "start"     // start an ended daemon on its work directory; returns once it serves HTTP
	Reboot    Fault = "reboot"    // kill an agent and its executors; its next Start looks like a new boot
	Wipe      Fault = "wipe"      // end an agent and its executors and empty its work directory
	Grow      Fault = "grow"      // the agent's next Start has one more cpu and one more attribute
	Pause     Fault = "pause"     // SIGSTOP
	Resume    Fault = "resume"    // SIGCONT
	Partition Fault = "partition" // all between an agent and the masters waits
	Rejoin    Fault = "rejoin"    // end a partition
	Cut       Fault = "cut"       // close the connections between an agent and the masters; what waits on them is lost
)

// An Exit is the end of a daemon that no fault asked for.
type Exit struct {
	Daemon string
	Status int    // the exit status, or 128 plus the signal
	Fatal  string // the fatal line of its log, if there is one
}

// A Cluster is one running master with its agents.
type Cluster interface {
	// URL is where the target's transport reaches a daemon. It stays the same across restarts.
	URL(daemon string) string
	// Configuration is what the daemons said of their flags and capabilities when they started.
	Configuration() Configuration
	// Inject applies a fault to a daemon.
	Inject(ctx context.Context, daemon string, fault Fault) error
	// Treat applies a treatment to the messages of one name, such as RunTaskMessage, between an agent and the masters.
	// It holds for those that wait and for all later ones.
	Treat(ctx context.Context, agent, message string, t Treatment) error
	// Traffic says what has not arrived between an agent and the masters.
	Traffic(ctx context.Context, agent string) (Traffic, error)
	// Exits lists the daemons that have ended unasked and have not been started
	// since. It is cheap. It fails if the state of the daemons cannot be known,
	// as when the Docker engine has gone.
	Exits() ([]Exit, error)
	// Starved says why no daemon can be blamed for what it did, such as a full disk, or returns nil.
	Starved() error
	// Logs returns the end of each daemon's log, by daemon.
	Logs(context.Context) map[string][]byte
	// TrimLogs forgets most of what has been logged so far.
	TrimLogs()
	// Close removes the cluster. It may be called more than once.
	Close() error
}
