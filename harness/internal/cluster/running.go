package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster/relay"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

var errClusterClosed = errors.New("the cluster is closed")

// A cluster is the one implementation of [Cluster], whatever the runtime.
type cluster struct {
	target    *target
	shape     cases.Shape
	daemons   []*daemon // the master, the agents, then any further masters and their ZooKeeper
	transport ownTransport
	closed    atomic.Bool
	close     func() error

	configuration Configuration
	relayLogStart int64 // The relay serves other clusters too, and what it logged earlier says nothing of this one.
}

func (t *target) newCluster(shape cases.Shape) *cluster {
	c := &cluster{target: t, shape: shape, transport: t.newTransport(), relayLogStart: t.runtime.hub().log.offset()}
	c.daemons = []*daemon{{name: MasterName, program: masterProgram}}
	for i, agent := range shape.Agents {
		c.daemons = append(c.daemons, &daemon{name: cases.AgentName(i), program: agentProgram, agent: agent})
	}
	c.addEnsemble()
	c.close = sync.OnceValue(c.closeHosts)
	t.remember(c)
	return c
}

func (c *cluster) master() *daemon   { return c.daemons[0] }
func (c *cluster) agents() []*daemon { return c.daemons[1 : 1+len(c.shape.Agents)] }

func (c *cluster) start(ctx context.Context) error {
	err := forEach(c.daemons, func(d *daemon) (err error) {
		if d.host, err = newHost(c.target.runtime.hub(), c.target.build[d.program].box()); err != nil {
			return fmt.Errorf("prepare a cluster: %w", err)
		}
		d.client = wire.NewClient(d.host.url(), c.transport)
		return c.target.giveCredentials(ctx, d)
	})
	if err != nil {
		return err
	}
	return c.startDaemons(ctx)
}

func (c *cluster) startDaemon(ctx context.Context, d *daemon) error {
	return d.start(ctx, c.buildOf(d).build[d.program], c.arguments(d))
}

func (c *cluster) find(name string) *daemon {
	for _, d := range c.daemons {
		if d.name == name {
			return d
		}
	}
	return nil
}

func (c *cluster) URL(name string) string {
	if d := c.find(name); d != nil {
		return d.host.url()
	}
	return ""
}

func (c *cluster) Exits() ([]Exit, error) {
	if c.closed.Load() {
		return nil, errClusterClosed
	}
	var exits []Exit
	for _, d := range c.daemons {
		exit, err := d.unaskedExit()
		if err != nil {
			return nil, err
		}
		if exit != nil {
			exits = append(exits, *exit)
		}
	}
	return exits, nil
}

func (c *cluster) Starved() error {
	if lack := findLack(c.target.runtime.hub().log.since(c.relayLogStart)); lack != "" {
		return fmt.Errorf("the relay logged %q; lower --parallel, or raise the ulimit where the daemons run", lack)
	}
	for _, d := range c.daemons {
		if lack := d.host.log.lacking(); lack != "" {
			return fmt.Errorf(
				"the machine is short of disk or memory, or a ulimit is too low: %s logged %q (its files are in %s)",
				d.name, lack, d.host.home)
		}
	}
	return nil
}

func (c *cluster) Logs(context.Context) map[string][]byte {
	logs := map[string][]byte{}
	for _, d := range c.daemons {
		logs[d.name] = withoutFlags(d.host.log.since(0))
	}
	return logs
}

func (c *cluster) TrimLogs() {
	for _, d := range c.daemons {
		if d.running() { // the log of one that has ended says why
			d.host.log.trim()
		}
	}
}

func (c *cluster) Close() error { return c.close() }

func (c *cluster) closeHosts() error {
	defer c.target.forget(c)
	c.closed.Store(true)
	defer c.transport.CloseIdleConnections()
	ctx, cancel := withTimeout(context.Background(), c.target.options.stretch(closeTimeout))
	defer cancel()
	return forEach(c.daemons, func(d *daemon) error {
		if d.host == nil {
			return nil
		}
		err := errors.Join(d.kill(ctx), d.host.close(ctx))
		if errors.Is(err, relay.ErrGone) { // Closing the runtime removes what is left.
			return nil
		}
		return err
	})
}
