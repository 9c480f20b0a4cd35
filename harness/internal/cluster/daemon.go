package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

// A daemon is a master or an agent, through all its restarts.
type daemon struct {
	name    string
	program program
	agent   cases.Agent // as the shape has it
	host    *host
	client  *wire.Client
	current atomic.Pointer[life]

	injecting sync.Mutex // held during a fault; guards what follows
	growth    int
	upgraded  bool
}

// A life is one process of a daemon, with what was asked of it.
type life struct {
	process
	ended         chan struct{} // closed once the status is known
	status        int
	logStart      int64
	killed        atomic.Bool
	askedShutdown atomic.Bool
	verdict       func() (*Exit, error) // worked out once, after the process has ended
}

func (d *daemon) running() bool {
	l := d.current.Load()
	return l != nil && !l.hasEnded()
}

func (l *life) hasEnded() bool {
	select {
	case <-l.ended:
		return true
	default:
		return false
	}
}

// follow leaves a life without an end if its relay is lost.
func (l *life) follow(h *host) {
	if status, err := l.Wait(&h.log); err == nil {
		_ = h.hub.Refuse(context.Background(), h.Endpoint) // It fails only if the host is gone.
		l.status = status
		close(l.ended)
	}
}

func (d *daemon) currentLog() string {
	return string(withoutFlags(d.host.log.since(d.current.Load().logStart)))
}

// start launches the daemon and waits until it takes calls.
func (d *daemon) start(ctx context.Context, program executable, args []string) error {
	if d.running() {
		return errors.New("it is still running")
	}
	if err := d.host.hub.Expect(ctx, d.host.Endpoint); err != nil {
		return err
	}
	logStart := d.host.log.offset()
	p, err := program.launch(d.host, args)
	if err != nil {
		return fmt.Errorf("launch %s: %w", d.name, err)
	}
	l := &life{process: p, ended: make(chan struct{}), logStart: logStart}
	l.verdict = sync.OnceValues(func() (*Exit, error) { return d.judge(l) })
	d.current.Store(l)
	go l.follow(d.host)
	if err := d.await(ctx, d.takesConnections); err != nil {
		return err
	}
	if err := d.host.hub.Admit(ctx, d.host.Endpoint); err != nil {
		return err
	}
	return d.await(ctx, d.serves)
}

func (d *daemon) await(ctx context.Context, ready func(context.Context) bool) error {
	err := poll(ctx, func() (bool, error) {
		isReady := ready(ctx)
		return isReady, d.checkRunning()
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%s did not answer at %s: %w%s", d.name, d.host.url(), err, quoteLog(d.currentLog()))
	}
	return err
}

// takesConnections comes before serves for a master, which may need other masters to recover its registry.
func (d *daemon) takesConnections(ctx context.Context) bool {
	if d.program != masterProgram {
		return d.serves(ctx)
	}
	status := d.knock(ctx)
	return status != 0 && status != http.StatusNotFound
}

func (d *daemon) serves(ctx context.Context) bool {
	if d.program == keeperProgram {
		return keeperServes(ctx, d.host)
	}
	status := d.knock(ctx)
	return status >= http.StatusTemporaryRedirect && status != http.StatusNotFound &&
		status != http.StatusServiceUnavailable
}

// knock returns the status of an empty call, which a daemon that is ready refuses as malformed.
// An agent is asked on its executor API: that opens while the agent is still
// recovering, which is the only time at which its executors may come back.
func (d *daemon) knock(ctx context.Context) int {
	request := wire.Request{Path: wire.OperatorPath}
	if d.program == agentProgram {
		request.Path = wire.ExecutorPath
	}
	reply, _ := d.client.Do(ctx, request) // With no reply the status is 0.
	return reply.Status
}

// checkRunning explains why a daemon that was just started is no longer there.
func (d *daemon) checkRunning() error {
	if err := d.host.lost(); err != nil {
		return fmt.Errorf("%s: %w", d.name, err)
	}
	if d.running() {
		return nil
	}
	status := d.current.Load().status
	if complaint := flagComplaint(d.currentLog()); complaint != "" {
		return usagef("%s exited with status %d, refusing its flags: %s", d.name, status, complaint)
	}
	return fmt.Errorf("%s exited with status %d as it started%s", d.name, status, quoteLog(d.currentLog()))
}

// unaskedExit returns nil for a daemon that runs, or that ended as a fault asked.
func (d *daemon) unaskedExit() (*Exit, error) {
	if err := d.host.lost(); err != nil {
		return nil, fmt.Errorf("%s: %w", d.name, err)
	}
	if l := d.current.Load(); l.hasEnded() {
		return l.verdict()
	}
	return nil, nil
}

// judge looks at the log before it believes a kill, since a daemon that was
// still printing its stack trace had already crashed.
func (d *daemon) judge(l *life) (*Exit, error) {
	status, log := l.status, string(d.host.log.since(l.logStart))
	killed := status == statusOf(syscall.SIGKILL)
	switch {
	case d.program == keeperProgram:
		return nil, fmt.Errorf("ZooKeeper exited with status %d%s", status, quoteLog(log))
	case glogFatal.MatchString(log):
	case killed && l.killed.Load(), status == 0 && l.askedShutdown.Load():
		return nil, nil
	case status == statusOf(syscall.SIGXFSZ), status == statusOf(syscall.SIGXCPU):
		return nil, fmt.Errorf("%s reached a ulimit on file size or processor time (status %d)", d.name, status)
	case killed, status == statusOf(syscall.SIGTERM):
		return nil, fmt.Errorf("%s was killed from outside (status %d), as by the out-of-memory killer", d.name, status)
	}
	return &Exit{Daemon: d.name, Status: status, Fatal: fatalLine(log)}, nil
}

// signal does nothing to a daemon that has ended.
func (d *daemon) signal(ctx context.Context, signal syscall.Signal) error {
	if !d.running() {
		return nil
	}
	return d.current.Load().Signal(ctx, signal)
}

// end sends signals and waits until the daemon has ended.
func (d *daemon) end(ctx context.Context, signals ...syscall.Signal) error {
	for _, signal := range signals {
		if err := d.signal(ctx, signal); err != nil {
			return err
		}
	}
	return poll(ctx, func() (bool, error) { return !d.running(), d.host.lost() })
}
