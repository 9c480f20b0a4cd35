package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	goruntime "runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster/relay"
)

// A localRelay is this program, run again as the relay.
type localRelay struct {
	box
	process *os.Process
	ended   chan struct{}
}

// errCannotSeal marks the refusal of a machine that gives no namespaces.
var errCannotSeal = errors.New("this machine does not let mesoscheck keep its daemons in a private network")

// refusals are the ways in which a kernel says no to namespaces.
var refusals = []error{os.ErrPermission, syscall.EINVAL, syscall.ENOSPC, syscall.EUSERS}

func startLocalRelay(ctx context.Context, home string, options Options) (*localRelay, error) {
	ctx, cancel := withTimeout(ctx, options.stretch(startTimeout))
	defer cancel()
	patience := options.stretch(abandonedAfter)
	if options.InsecureOpenPorts {
		return runRelay(ctx, relay.OnThisMachine, home, patience, syscall.SysProcAttr{})
	}
	cause := errors.New(goruntime.GOOS + " has no namespaces")
	for _, seal := range relay.Seals() {
		r, err := runRelay(ctx, relay.InNamespaces, home, patience, seal)
		if !slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) }) {
			return r, err
		}
		cause = err
	}
	return nil, usagef("%w (%w).\n%sOr use a docker: target. "+
		"Or, if you trust every user of this machine to run commands "+
		"as you, give --insecure-open-ports (InsecureOpenPorts in Go).", errCannotSeal, cause, remedy("/"))
}

// bans are the kernel's settings that forbid unprivileged namespaces.
var bans = []struct{ setting, forbids, allows string }{
	{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
	{"kernel.unprivileged_userns_clone", "0", "1"},
	{"user.max_user_namespaces", "0", "15000"},
}

// remedy says how to allow namespaces on the system whose files are below root.
func remedy(root string) string {
	for _, ban := range bans {
		value, _ := os.ReadFile(root + "proc/sys/" + strings.Replace(ban.setting, ".", "/", 1)) // Few kernels have all.
		if strings.TrimSpace(string(value)) == ban.forbids {
			return fmt.Sprintf("Allow it with: sudo sysctl -w %s=%s\n", ban.setting, ban.allows)
		}
	}
	if goruntime.GOOS != "linux" {
		return "Run it on Linux. "
	}
	return "In a container, allow it with: --security-opt seccomp=unconfined --security-opt apparmor=unconfined " +
		"--security-opt systempaths=unconfined\n"
}

// runRelay returns once the relay answers. It has a session of its own, or Ctrl-C would look like a crash of Mesos.
func runRelay(ctx context.Context, start relay.Start, home string, patience time.Duration,
	attributes syscall.SysProcAttr,
) (*localRelay, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	output, outputEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	r := &localRelay{box: box{home: home, log: new(logTail)}, ended: make(chan struct{})}
	cmd := exec.Command(self, relay.Arguments(start, home, 0)...) // It outwaits a harness that is suspended.
	attributes.Setsid = true
	cmd.SysProcAttr, cmd.Env, cmd.WaitDelay = &attributes, inheritedEnv(), time.Second
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = r.log, r.log, []*os.File{outputEnd}
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if outputEnd.Close(); err != nil {
		return nil, errors.Join(fmt.Errorf("start the relay: %w", err), output.Close())
	}
	r.process = cmd.Process
	go func() {
		_ = cmd.Wait() // Its log says more than its status.
		close(r.ended)
	}()
	if r.Client, err = greetRelay(ctx, output, input, patience); err == nil {
		return r, nil
	}
	if r.awaitEnd(); cmd.ProcessState.ExitCode() == relay.Forbidden {
		return nil, fmt.Errorf("%w: %s", os.ErrPermission, printable(r.log.text()))
	}
	return nil, fmt.Errorf("start the relay: %w%s", err, quoteLog(r.log.text()))
}

// inheritedEnv is all that a local daemon inherits. Anything else could be a setting of Mesos, a proxy, or a secret.
func inheritedEnv() []string {
	env := []string{"PATH=" + os.Getenv("PATH") + ":/usr/bin:/bin", "LC_ALL=C"}
	for _, name := range []string{"HOME", "TMPDIR", "TZ"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// stop returns once the relay has ended. In namespaces, every process there has then ended too.
func (r *localRelay) stop() {
	r.Close()
	r.awaitEnd()
}

func (r *localRelay) awaitEnd() {
	impatience := time.AfterFunc(closeTimeout/2, func() { _ = syscall.Kill(-r.process.Pid, syscall.SIGKILL) })
	defer impatience.Stop()
	<-r.ended
}
