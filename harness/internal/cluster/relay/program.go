package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// marker is the first argument of a program that is to act as the relay.
const marker = "--as-mesoscheck-relay"

// A Start says what the relay's process finds when it starts.
type Start string

// The starts. The relay runs below a shell that reaps orphans,
// since a restarted agent takes a zombie for a live executor.
const (
	BelowShell    Start = "below-shell"     // That shell is its parent already.
	InNamespaces  Start = "in-namespaces"   // It was started with one of the [Seals].
	OnThisMachine Start = "on-this-machine" // It shares the machine's network, so its ports are open to all users.
)

// Forbidden is the exit status of a relay that got its namespaces, but may not set them up.
const Forbidden = 77

// Arguments make any program that imports this package act as the relay, before its main function can run.
// It reads the harness's stream from standard input, and writes it to descriptor 3, where nothing else prints.
// When the stream ends, or has been silent for too long, it kills the processes below home and removes that.
func Arguments(start Start, home string, patience time.Duration) []string {
	return []string{marker, string(start), home, patience.String()}
}

func init() {
	if len(os.Args) != 5 || os.Args[1] != marker {
		return
	}
	patience, err := time.ParseDuration(os.Args[4])
	if err == nil {
		err = run(Start(os.Args[2]), os.Args[3], patience)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	syscall.Exit(0) // A test binary may refuse os.Exit(0).
}

func run(start Start, home string, patience time.Duration) error {
	if start == BelowShell {
		return errors.Join(serveHarness(patience), Sweep(home), os.RemoveAll(home))
	}
	if start == InNamespaces {
		if err := furnishNamespaces(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(Forbidden)
		}
	}
	adoptOrphans()
	shell := []string{"/bin/sh", "-c", `"$@"; exit`, "sh", os.Args[0]}
	err := syscall.Exec(shell[0], append(shell, Arguments(BelowShell, home, patience)...), os.Environ())
	return fmt.Errorf("%s: %w", shell[0], err)
}

func serveHarness(patience time.Duration) error {
	const input, output = 0, 3
	syscall.CloseOnExec(output)
	err := errors.Join(
		syscall.SetNonblock(input, true), syscall.SetNonblock(output, true),
		syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}), // Daemons crash on purpose.
	)
	if err != nil {
		return err
	}
	ctx, end := context.WithCancelCause(context.Background())
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // A log that nobody reads must not prevent the clean-up.
	harness := pipes{os.NewFile(input, "input"), os.NewFile(output, "output")}
	go func() { end(newService(Loopback{}, os.Stderr).serve(harness, patience)) }()
	<-ctx.Done()
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}

// pipes joins the two directions of a stream.
type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error { return errors.Join(p.WriteCloser.Close(), p.ReadCloser.Close()) }
