package properties

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

var volumeProperties = []Property{{
	ID: "volumes.invalid-refused",
	Guarantee: "A volume on unreserved disk or with a taken or bad id is not created, and one that is in use, " +
		"or would vanish or is shared, is not destroyed or resized.",
	Source:  "persistent-volume.md, Framework API",
	Assumes: Settles | OnlyClient,
	Kinds:   kinds("applied"),
	Watch: func(c *Checker) {
		totalFollows(c, "applied", func(op model.Conversion) bool { return op.Volumes && op.Flaw != "" })
	},
}, {
	ID:        "volumes.applied",
	Guarantee: "A valid CREATE, DESTROY, GROW_VOLUME or SHRINK_VOLUME changes the agent's resources exactly as asked.",
	Source:    "persistent-volume.md, Framework API",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-applied"),
	Watch: func(c *Checker) {
		totalFollows(c, "not-applied", func(op model.Conversion) bool { return op.Volumes && op.Flaw == "" })
	},
}, {
	ID:        "volumes.operator-calls",
	Guarantee: "An operator's volume call succeeds if it is valid and the disk is unused, and is refused otherwise.",
	Source:    "persistent-volume.md, Operator HTTP Endpoints",
	Assumes:   Settles | OnlyClient,
	Kinds: validatedKinds(model.UnknownAgent, model.BadResources, model.NotVolume, model.Unreserved, model.BadID,
		model.DuplicateID, model.BadSize, model.SharedVolume, model.InUse, model.TooLarge),
	Watch: func(c *Checker) { conversionsValidated(c, true) },
}, {
	ID:        "volumes.reoffered",
	Guarantee: "A new or resized volume, and the disk that destroying or shrinking one frees, are offered.",
	Source:    "persistent-volume.md, Framework API",
	Assumes:   Settles | OnlyClient,
	Kinds:     kinds("not-offered"),
	Watch:     func(c *Checker) { reoffered(c, "not-offered", model.VolumeChanged) },
}, {
	ID:        "volumes.shared-needs-capability",
	Guarantee: "Shared volumes are offered only to frameworks with SHARED_RESOURCES.",
	Source:    "shared-resources.md, Framework Opt In",
	Kinds:     kinds("offered"),
	Benign:    true,
	Watch:     func(c *Checker) { needsCapability(c, mesos.FrameworkInfo_Capability_SHARED_RESOURCES) },
}}
