package cluster

import (
	"context"
	"fmt"
	"slices"
)

// A shellHost is the part of a host that is the same for a container and for
// local processes. Its shell defines the function sweep, which kills whatever
// the daemon has left running.
type shellHost struct {
	*shell
	at     site
	daemon command
}

func (h *shellHost) site() site    { return h.at }
func (h *shellHost) log() *logTail { return &h.output }

func (h *shellHost) launch(ctx context.Context, args []string) (process, error) {
	return h.shell.launch(ctx, command{env: h.daemon.env, argv: slices.Concat(h.daemon.argv, args)})
}

func (h *shellHost) reboot(ctx context.Context) error {
	_, err := h.run(ctx, fmt.Sprintf("sweep && rm -rf %s && if [ -f %[2]s ]; then echo %s >%[2]s; fi",
		quote(h.at.runtimeDir()), quote(h.at.bootIDFile()), otherBootID))
	return err
}

func (h *shellHost) wipe(ctx context.Context) error {
	_, err := h.run(ctx, "sweep && rm -rf "+quote(h.at.stateDir()))
	return err
}
