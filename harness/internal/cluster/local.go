package cluster

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const localShell = "/bin/sh"

// A localRuntime runs Mesos as processes on loopback.
type localRuntime struct{ build }

func openLocal(ctx context.Context, prefix string, options Options) (runtime, error) {
	l, err := findPrefix(prefix)
	if err != nil {
		return nil, err
	}
	_, _ = cleanHomes(ctx) // What an earlier run left is no reason to fail this one.
	return &localRuntime{newBuild(l, libraryVariable(), options.Env)}, nil
}

// describe also covers libmesos, which in a shared build holds nearly all of the code.
func (r *localRuntime) describe(info *Info) error {
	info.Memory, _ = memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	files := map[string]string{}
	for p, file := range r.programs {
		files[string(p)] = file
	}
	for _, library := range joinAll(filepath.SplitList(r.libraryPath), []string{"libmesos.so", "libmesos.dylib"}) {
		if _, err := os.Stat(library); err == nil {
			files[filepath.Base(library)] = library
			break
		}
	}
	digests := map[string]string{}
	for name, file := range files {
		digest, err := digestFile(file)
		if err != nil {
			return err
		}
		digests[name] = digest
	}
	info.Digests = digests
	return nil
}

func digestFile(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), err
}

func (r *localRuntime) ask(ctx context.Context, p program, flag string) (string, error) {
	c := r.command(p, flag)
	cmd := exec.CommandContext(ctx, c.argv[0], c.argv[1:]...)
	cmd.Env, cmd.WaitDelay = append(shellEnv(), c.env...), time.Second
	var log logTail
	cmd.Stdout, cmd.Stderr = &log, &log
	err := cmd.Run()
	output := string(log.since(0))
	if err != nil {
		err = fmt.Errorf("%w%s", err, quoteLog(output))
	}
	return output, err
}

func (r *localRuntime) close() error { return nil }

// shellEnv is all that a local daemon inherits. Anything else could be a
// setting of Mesos, a proxy, or a secret.
func shellEnv() []string {
	env := []string{"PATH=" + os.Getenv("PATH") + ":/usr/bin:/bin", "LC_ALL=C"}
	for _, name := range []string{"HOME", "TMPDIR", "TZ"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// A localHost is a plot with a shell that clears it when its input ends, however the harness does.
type localHost struct {
	shellHost
	plot  *plot
	stdin io.Closer
}

func (r *localRuntime) newHost(ctx context.Context, p program) (host, error) {
	plot, err := newPlot()
	if err != nil {
		return nil, err
	}
	sh, stdin, err := startLocalShell()
	if err != nil {
		return nil, errors.Join(err, plot.close())
	}
	daemon := r.command(p)
	daemon.env = append(daemon.env, homeVariable+"="+plot.at.home+"/")
	h := &localHost{shellHost: shellHost{shell: sh, at: plot.at, daemon: daemon}, plot: plot, stdin: stdin}
	// The last kill is for the shell's own process group, and catches a daemon that was only half launched.
	_, err = sh.run(ctx, sweepScript(plot.at.home)+`
finish() { trap '' PIPE; sweep && rm -rf `+quote(plot.at.home)+`; kill -s KILL 0; }
trap finish EXIT HUP INT TERM PIPE
cd `+quote(plot.at.home))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w%s", err, quoteLog(string(sh.output.since(0)))), h.close())
	}
	return h, nil
}

// startLocalShell gives the shell a session of its own, or Ctrl-C would look like a crash of Mesos.
func startLocalShell() (*shell, io.Closer, error) {
	output, outputEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer outputEnd.Close()
	cmd := shellCommand()
	cmd.Env, cmd.Stdout, cmd.Stderr = shellEnv(), outputEnd, outputEnd
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, nil, errors.Join(err, output.Close())
	}
	go func() {
		_ = cmd.Wait() // It always ends by a signal.
		output.Close()
	}()
	return newShell(stdin, output), stdin, nil
}

func (h *localHost) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	h.stdin.Close()
	select {
	case <-h.gone:
	case <-time.After(closeTimeout / 2):
	}
	if _, err := os.Stat(h.at.home); err == nil {
		if err := sweepHome(ctx, h.at.home); err != nil {
			return errors.Join(err, h.plot.lock.Close(), h.plot.port.Close()) // The folder stays, for Clean to find.
		}
	}
	return h.plot.close()
}
