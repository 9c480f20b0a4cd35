package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster/relay"
)

// An installed program is a file that a relay runs.
type installed struct {
	in      *box
	program program
	layout  layout
	env     []string // later entries win
}

// workerThreads replaces libprocess's default of at least 8 in every daemon and executor.
// With one thread agents never register, so this leaves a margin.
const workerThreads = "LIBPROCESS_NUM_WORKER_THREADS=4"

// install returns the programs of a layout, with the environment that they run in.
func install(in *box, l layout, libraryVariable string, userEnv []string) build {
	env := []string{workerThreads}
	if l.searchPath != "" {
		env = append(env, "PATH="+l.searchPath)
	}
	if l.libraryPath != "" {
		env = append(env, libraryVariable+"="+l.libraryPath)
	}
	b := build{}
	for p := range l.programs {
		b[p] = installed{in, p, l, slices.Concat(env, userEnv)}
	}
	return b
}

func (i installed) box() *box { return i.in }

func (i installed) launch(h *host, args []string) (process, error) {
	argv := append([]string{i.layout.programs[i.program]}, args...)
	return i.in.Launch(relay.Command{Argv: argv, Env: slices.Concat(i.env, h.env), Home: h.home})
}

// ask leaves a program that does not end to the closing of its runtime.
func (i installed) ask(ctx context.Context, flag string) (string, error) {
	h := &host{site: site{home: i.in.home}}
	p, err := i.launch(h, []string{flag})
	if err != nil {
		return "", err
	}
	ended := make(chan error, 1)
	go func() {
		status, err := p.Wait(&h.log)
		if status != 0 {
			err = fmt.Errorf("exit status %d%s", status, quoteLog(h.log.text()))
		}
		ended <- err
	}()
	select {
	case err = <-ended:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	return h.log.text(), err
}

// flags lets an agent find its helpers, and keeps its executors on loopback.
// They get only the environment that they need to run, because an agent shows
// this flag to anyone who asks.
func (i installed) flags() flagSet {
	if i.program != agentProgram {
		return nil
	}
	executorEnv := map[string]string{"LIBPROCESS_IP": relay.Localhost.String()}
	for _, entry := range i.env {
		name, value, _ := strings.Cut(entry, "=")
		if strings.HasSuffix(name, "PATH") || strings.HasSuffix(name, "SAN_OPTIONS") ||
			name == "LIBPROCESS_NUM_WORKER_THREADS" {
			executorEnv[name] = value
		}
	}
	encoded, _ := json.Marshal(executorEnv) // Strings always encode.
	flags := flagSet{"executor_environment_variables": string(encoded)}
	if i.layout.launcherDir != "" {
		flags["launcher_dir"] = i.layout.launcherDir
	}
	return flags
}
