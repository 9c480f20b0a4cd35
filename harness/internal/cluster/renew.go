package cluster

import (
	"context"
	"slices"
)

// A Renewer is a cluster that can start afresh in the containers or folders that it has, which is much quicker than a new one.
type Renewer interface {
	// Renew ends every daemon and executor, empties their work directories and starts the daemons again.
	Renew(context.Context) error
}

func (c *cluster) Renew(ctx context.Context) error {
	if c.shape.Masters > 1 || slices.ContainsFunc(c.daemons, func(d *daemon) bool { return d.upgraded || d.partitioned }) {
		return ErrUnsupported
	}
	ctx, cancel := withTimeout(ctx, c.target.options.stretch(startTimeout))
	defer cancel()
	err := forEach(c.daemons, func(d *daemon) error {
		d.growth = 0
		return d.killThen(ctx, d.host.wipe)
	})
	if err != nil {
		return err
	}
	return c.startDaemons(ctx)
}
