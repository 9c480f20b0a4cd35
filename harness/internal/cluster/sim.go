package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/mesoscheck/mesoscheck/fixtures/simmesos"
)

// simulatorMark is in what the simulator's programs print for --version.
const simulatorMark = "(mesoscheck simulator)"

// A simRuntime runs the simulator inside this process.
type simRuntime struct{ fault string }

func openSimulator(ctx context.Context, fault string, options Options) (runtime, error) {
	var names []string
	for _, f := range simmesos.Faults() {
		names = append(names, f.Name)
	}
	switch {
	case fault != "" && !slices.Contains(names, fault):
		return nil, usagef("the simulator has no fault %q; it has: %s", fault, strings.Join(names, ", "))
	case len(options.Env) > 0:
		return nil, usagef("the simulator runs inside this process, so it has no environment to set")
	}
	_, _ = cleanHomes(ctx) // What an earlier run left is no reason to fail this one.
	return simRuntime{fault}, nil
}

func (simRuntime) describe(*Info) error { return nil }
func (simRuntime) close() error         { return nil }

func (simRuntime) ask(_ context.Context, p program, flag string) (string, error) {
	if flag == "--version" {
		return fmt.Sprintf("mesos %s %s", simmesos.Version, simulatorMark), nil
	}
	return simmesos.Help(string(p)), nil
}

func (r simRuntime) flags(program) flagSet {
	if r.fault == "" {
		return nil
	}
	return flagSet{"sim_fault": r.fault}
}

func (simRuntime) setPartitioned(h host, partitioned bool) error {
	last := h.(*simHost).last
	if last == nil {
		return errors.New("it has not been started")
	}
	last.daemon.SetPartitioned(partitioned)
	return nil
}

type simHost struct {
	*plot
	program program
	output  logTail
	last    *simProcess
}

func (simRuntime) newHost(_ context.Context, p program) (host, error) {
	plot, err := newPlot()
	if err != nil {
		return nil, err
	}
	return &simHost{plot: plot, program: p}, nil
}

func (h *simHost) site() site    { return h.at }
func (h *simHost) log() *logTail { return &h.output }
func (h *simHost) lost() error   { return nil }

func (h *simHost) launch(_ context.Context, args []string) (process, error) {
	daemon, err := simmesos.Start(string(h.program), args, &h.output)
	if err != nil {
		return nil, err
	}
	p := &simProcess{daemon: daemon, ended: newOutcome()}
	go func() { p.ended.set(daemon.Wait()) }()
	h.last = p
	return p, nil
}

func (h *simHost) reboot(context.Context) error {
	err := os.WriteFile(h.at.bootIDFile(), []byte(otherBootID), 0o600)
	if errors.Is(err, fs.ErrNotExist) { // The agent has been wiped.
		return nil
	}
	return err
}

func (h *simHost) wipe(context.Context) error { return os.RemoveAll(h.at.stateDir()) }

func (h *simHost) close() error {
	if h.last != nil {
		h.last.daemon.Kill()
		<-h.last.ended.ended
	}
	return h.plot.close()
}

type simProcess struct {
	daemon *simmesos.Daemon
	ended  *outcome
}

func (p *simProcess) outcome() *outcome { return p.ended }

func (p *simProcess) signal(_ context.Context, signal syscall.Signal) error {
	switch signal {
	case syscall.SIGUSR1:
		p.daemon.Shutdown()
	case syscall.SIGSTOP:
		p.daemon.Pause()
	case syscall.SIGCONT:
		p.daemon.Resume()
	default:
		p.daemon.Kill()
	}
	return nil
}
