package cluster

import (
	"context"
	"net/netip"
	"path"
	"syscall"
)

// A program is one of Mesos's two daemons.
type program string

const (
	masterProgram program = "mesos-master"
	agentProgram  program = "mesos-agent"
)

var programs = []program{masterProgram, agentProgram}

// A runtime is a way to run one build of Mesos. It knows nothing of shapes or clusters.
type runtime interface {
	// describe adds what only the runtime knows, such as digests.
	describe(*Info) error
	// ask returns what a program prints when given one flag, such as --help.
	ask(ctx context.Context, p program, flag string) (string, error)
	// flags are those that a program needs in this runtime.
	flags(program) flagSet
	newHost(context.Context, program) (host, error)
	// close is called once every host has been closed.
	close() error
}

// A host is where one daemon lives. It keeps its address, files and log while
// the daemon's processes come and go.
type host interface {
	site() site
	log() *logTail
	launch(ctx context.Context, args []string) (process, error)
	// writePrivate writes one line to a file that only the daemon's user can read.
	writePrivate(ctx context.Context, file, line string) error
	// reboot ends the executors of an ended agent, and makes its next start look like a new boot.
	reboot(context.Context) error
	// wipe ends the executors of an ended agent and removes its files.
	wipe(context.Context) error
	// lost says why the host can no longer be observed, or is nil. It is cheap.
	lost() error
	close() error
}

// A partitioner is a runtime that can cut one of its hosts off from the others.
type partitioner interface {
	setPartitioned(h host, partitioned bool) error
}

// A cohoster is a runtime with a quicker way to make hosts that need never be cut off from each other.
type cohoster interface {
	// hostTogether gives each daemon its host. If it fails, some may have one.
	hostTogether(context.Context, []*daemon) error
}

// A process is one run of a daemon.
type process interface {
	signal(context.Context, syscall.Signal) error
	outcome() *outcome
}

// An outcome is how a process ended. Its status is valid once ended is closed.
type outcome struct {
	ended  chan struct{}
	status int
}

func newOutcome() *outcome { return &outcome{ended: make(chan struct{})} }

func (o *outcome) set(status int) {
	o.status = status
	close(o.ended)
}

func (o *outcome) known() bool {
	select {
	case <-o.ended:
		return true
	default:
		return false
	}
}

// statusOf is the status of a process that a signal ended.
func statusOf(signal syscall.Signal) int { return 128 + int(signal) }

// A site is the addresses and folders of a host.
type site struct {
	listen    netip.Addr     // what the daemon binds
	address   netip.AddrPort // where other daemons reach it
	published netip.AddrPort // where the harness reaches it
	home      string         // holds all that the daemon writes
}

func (s site) url() string        { return "http://" + s.published.String() }
func (s site) stateDir() string   { return path.Join(s.home, "state") }
func (s site) workDir() string    { return path.Join(s.stateDir(), "work") }
func (s site) runtimeDir() string { return path.Join(s.stateDir(), "run") }
func (s site) bootIDFile() string { return path.Join(s.workDir(), "meta", "boot_id") }

// otherBootID differs from the boot id of every real machine.
const otherBootID = "an-earlier-boot"
