package cluster

import (
	"context"
	"errors"
	"slices"
)

// A Renewer is a cluster that can start afresh at the addresses that it has.
type Renewer interface {
	// Renew ends every daemon and executor, empties their work directories,
	// clears their links and starts the daemons again.
	Renew(context.Context) error
}

func (c *cluster) Renew(ctx context.Context) error {
	if c.shape.Masters > 1 || slices.ContainsFunc(c.daemons, func(d *daemon) bool { return d.upgraded }) {
		return ErrUnsupported
	}
	ctx, cancel := withTimeout(ctx, c.target.options.stretch(startTimeout))
	defer cancel()
	err := forEach(c.daemons, func(d *daemon) error {
		d.growth = 0
		return errors.Join(d.killThen(ctx, d.host.wipe), d.host.hub.Reset(ctx, d.host.Endpoint))
	})
	if err != nil {
		return err
	}
	return c.startDaemons(ctx)
}
