package cluster

import (
	"context"
	"slices"
)

// Upgrade makes a daemon's next Start, and all later ones, run the build of [Options.Upgrade] on the same work directory.
const Upgrade Fault = "upgrade"

// openUpgrade prepares the build that daemons can be upgraded to. It only lends its programs and flags, and starts nothing.
func (t *target) openUpgrade(ctx context.Context) error {
	options := t.options
	options.Upgrade, options.ZooKeeper = "", ""
	if t.info.Kind == "docker" {
		return usagef("--upgrade-to needs a local: target, since a container cannot change its image")
	}
	next, err := Open(ctx, t.options.Upgrade, options)
	if err != nil {
		return err
	}
	var ours bool
	if t.upgrade, ours = next.(*target); !ours || next.Info().Kind != t.info.Kind {
		_ = next.Close() // the mistake matters more
		return usagef("--upgrade-to %s must be of the same kind as the target", t.options.Upgrade)
	}
	t.info.Upgrade = next.Info().Version
	return next.Close()
}

func (c *cluster) upgrade(d *daemon) {
	d.upgraded = true
	if h, ok := d.host.(*localHost); ok {
		next := c.target.upgrade.runtime.(*localRuntime).command(d.program)
		h.daemon = command{argv: next.argv, env: slices.Concat(h.daemon.env, next.env)}
	}
}
