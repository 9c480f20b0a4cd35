package cluster

import (
	"context"
	"io"
	"syscall"
	"time"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster/relay"
)

// A program is one of Mesos's two daemons.
type program string

const (
	masterProgram program = "mesos-master"
	agentProgram  program = "mesos-agent"
)

var programs = []program{masterProgram, agentProgram}

// A runtime is where all the daemons of a target run, on one network. It knows nothing of shapes or clusters.
type runtime interface {
	// load finds programs in what follows the colon of a target.
	load(ctx context.Context, argument string, wanted []program) (build, error)
	// describe adds what only the runtime knows of a build, such as digests.
	describe(context.Context, build, *Info) error
	// hub is the box whose relay carries the links. It exists once a build has been loaded.
	hub() *box
	// close ends whatever still runs.
	close() error
}

// A box is a relay, with the folder below which its daemons write.
type box struct {
	*relay.Client
	home string
	log  *logTail // the relay's own
}

// greetRelay returns a client once the relay behind a stream has answered.
func greetRelay(
	ctx context.Context, output io.ReadCloser, input io.WriteCloser, patience time.Duration,
) (*relay.Client, error) {
	client, err := relay.Connect(output, input, patience)
	if err != nil {
		return nil, err
	}
	if _, err := client.Getenv(ctx, "PATH"); err != nil {
		client.Close()
		return nil, err
	}
	return client, nil
}

// A build has the programs of one Mesos, or of ZooKeeper.
type build map[program]executable

// An executable is one program in a runtime.
type executable interface {
	// box is where it runs.
	box() *box
	// ask returns what it prints when given one flag, such as --help.
	ask(ctx context.Context, flag string) (string, error)
	// flags are those that it needs in this runtime.
	flags() flagSet
	launch(h *host, args []string) (process, error)
}

// A process is one run of a daemon.
type process interface {
	Signal(context.Context, syscall.Signal) error
	// Wait copies its output to a log, and returns its status.
	Wait(log io.Writer) (int, error)
}

// statusOf is the status of a process that a signal ended.
func statusOf(signal syscall.Signal) int { return 128 + int(signal) }
