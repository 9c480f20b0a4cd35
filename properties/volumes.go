package properties

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

var volumeProperties = []Property{{
	ID:        "volumes.invalid-refused",
	Guarantee: "A volume on unreserved disk or with a taken or bad id is not created, and one that is in use, or would vanish or is shared, is not destroyed or resized.",
	Source:    "persistent-volume.md, Framework API",
	Check:     func(c *Checker) { c.Kept(model.BadVolumeIgnored, "applied") },
}, {
	ID:        "volumes.applied",
	Guarantee: "A valid CREATE, DESTROY, GROW_VOLUME or SHRINK_VOLUME changes the agent's resources exactly as asked.",
	Source:    "persistent-volume.md, Framework API",
	Check:     func(c *Checker) { c.Kept(model.VolumeApplied, "not-applied") },
}, {
	ID:        "volumes.operator-calls",
	Guarantee: "An operator's volume call succeeds if it is valid and the disk is unused, and is refused otherwise.",
	Source:    "persistent-volume.md, Operator HTTP Endpoints",
	Check:     func(c *Checker) { c.Validated(model.VolumeCalls) },
}, {
	ID:        "volumes.reoffered",
	Guarantee: "A new or resized volume, and the disk that destroying or shrinking one frees, are offered.",
	Source:    "persistent-volume.md, Framework API",
	Check:     func(c *Checker) { c.Reoffered(model.VolumeChanged) },
}, {
	ID:        "volumes.shared-needs-capability",
	Guarantee: "Shared volumes are offered only to frameworks with SHARED_RESOURCES.",
	Source:    "shared-resources.md, Framework Opt In",
	Benign:    true,
	Check: func(c *Checker) {
		needsCapability(c, mesos.FrameworkInfo_Capability_SHARED_RESOURCES, func(k resources.Kind) bool { return k.Shared })
	},
}}
