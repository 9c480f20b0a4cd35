package cluster

import (
	"context"
	"path"
	"strings"
)

// Upgrade makes a daemon's next Start, and all later ones, run the build of
// [Options.Upgrade] on the same work directory.
const Upgrade Fault = "upgrade"

// loadUpgrade prepares the build that daemons can be upgraded to.
// It only lends its programs and flags, and starts nothing.
func (t *target) loadUpgrade(ctx context.Context) (err error) {
	spec := t.options.Upgrade
	kind, _, _ := strings.Cut(spec, ":")
	if openerOf(spec) == nil || kind != t.info.Kind {
		return usagef("--upgrade-to %s must be of the same kind as the target", Printable(spec))
	}
	if t.upgrade, err = newTarget(ctx, t.runtime, spec, t.options); err != nil {
		return err
	}
	t.upgrade.cancel()
	t.info.Upgrade = t.upgrade.info.Version
	for name, digest := range t.upgrade.info.Digests {
		t.info.Digests["upgrade to "+name] = digest
	}
	for _, p := range programs {
		file := path.Join(t.build[p].box().home, "upgrade")
		if err := t.upgrade.build[p].box().Write(ctx, file, ""); err != nil {
			return usagef(
				"--upgrade-to %s cannot use the files of the older %s, as when the images have different users: %w",
				spec, p, err)
		}
	}
	return nil
}

// buildOf is the target whose build a daemon's next start runs.
func (c *cluster) buildOf(d *daemon) *target {
	if d.upgraded {
		return c.target.upgrade
	}
	return c.target
}
