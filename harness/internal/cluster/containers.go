package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path"
	"slices"
	"time"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster/engine"
)

// abandonedAfter is how long a container waits for a sign of the harness. It ends within twice that.
const abandonedAfter = 20 * time.Second

var containerPorts = map[program]uint16{masterProgram: 5050, agentProgram: 5051, keeperProgram: 2181}

type containerHost struct {
	shellHost
	container *engine.Container
}

func (h *containerHost) close() error { return h.container.Remove() }

// newHost makes a container with an address of its own, which can be cut off.
func (r *dockerRuntime) newHost(ctx context.Context, p program) (host, error) {
	port := containerPorts[p]
	h, err := r.startHost(ctx, p, engine.Spec{Network: r.network, Ports: []uint16{port}, Linked: true})
	if err != nil {
		return nil, err
	}
	h.at.address, h.at.published = netip.AddrPortFrom(h.container.Address, port), h.container.Published[port]
	return h, nil
}

// hostTogether makes containers that share the network of the first, and talk on its loopback.
func (r *dockerRuntime) hostTogether(ctx context.Context, daemons []*daemon) error {
	var ports []uint16
	for i := range daemons {
		ports = append(ports, containerPorts[masterProgram]+uint16(i))
	}
	first, err := r.startHost(ctx, daemons[0].program, engine.Spec{Network: r.network, Ports: ports})
	if err != nil {
		return err
	}
	return forEach(daemons, func(d *daemon) (err error) {
		i, h := slices.Index(daemons, d), first
		if i > 0 {
			if h, err = r.startHost(ctx, d.program, engine.Spec{Beside: first.container}); err != nil {
				return err
			}
		}
		d.host, h.at.address, h.at.published = h, netip.AddrPortFrom(loopback, ports[i]), first.container.Published[ports[i]]
		return nil
	})
}

func (r *dockerRuntime) startHost(ctx context.Context, p program, spec engine.Spec) (*containerHost, error) {
	container, sh, err := r.startShell(ctx, r.images[p], spec)
	if err != nil {
		return nil, err
	}
	at := site{listen: netip.IPv4Unspecified(), home: engine.ScratchDir} // the networks of the container, and no other
	return &containerHost{shellHost{shell: sh, at: at, daemon: r.images[p].command(p)}, container}, nil
}

func (r *dockerRuntime) setPartitioned(h host, partitioned bool) error {
	switch container := h.(*containerHost).container; {
	case !container.Address.IsValid():
		return errors.New("only the agents of a durable cluster can be cut off")
	case partitioned:
		return container.Disconnect()
	default:
		return container.Connect()
	}
}

// containerScript defines sweep. In a container, signalling every process reaches all but the sender and process 1.
// The watchdog is for an engine that dies, since the shell's input then never ends.
const containerScript = `watchdog() { echo >%[1]s; while sleep %[2]d; do rm %[1]s || kill -9 -1; done >/dev/null 2>&1 & }
sweep() { kill -9 -1 2>/dev/null; watchdog; }
watchdog`

// startShell returns once the container's shell answers.
func (r *dockerRuntime) startShell(ctx context.Context, image *mesosImage, spec engine.Spec) (*engine.Container, *shell, error) {
	spec.Image, spec.Unset = image.Image, image.ignoredVariables()
	container, err := r.session.Start(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	sh, sign := newShell(container.Input, container.Output), path.Join(engine.ScratchDir, "harness-lives")
	if _, err := sh.run(ctx, fmt.Sprintf(containerScript, sign, int(r.patience.Seconds()))); err != nil {
		err = fmt.Errorf("/bin/sh in %s does not answer: %w%s", spec.Image.Name, err, quoteLog(string(sh.output.since(0))))
		return nil, nil, errors.Join(err, container.Remove())
	}
	go sh.repeat("echo >"+sign, r.patience/5)
	return container, sh, nil
}
