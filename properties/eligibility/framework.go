// Package eligibility says who may be offered what: the tests that Mesos's allocator puts to a framework, a role
// and an agent before it makes an offer. It keeps no state, and so knows nothing of filters, suppression or quota.
//
// The rules are those of Mesos 1.11.0, in src/master/allocator/mesos and src/common/roles.cpp.
package eligibility

import (
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A Capability is something that a framework declares it can handle.
type Capability = mesos.FrameworkInfo_Capability_Type

// Can reports whether a framework has a capability.
func Can(info *mesos.FrameworkInfo, c Capability) bool {
	return slices.ContainsFunc(info.Capabilities, func(has mesos.FrameworkInfo_Capability) bool {
		return has.Type == c
	})
}

// RolesOf lists a framework's roles: those in roles if it is MULTI_ROLE, or else the one in role.
func RolesOf(info *mesos.FrameworkInfo) []string {
	if Can(info, mesos.FrameworkInfo_Capability_MULTI_ROLE) {
		return info.Roles
	}
	return []string{info.GetRole()}
}

// ValidRole reports whether Mesos takes a name as a role.
func ValidRole(role string) bool {
	if role == "*" {
		return true
	}
	for part := range strings.SplitSeq(role, "/") {
		reserved := part == "" || part == "." || part == ".." || part == "*"
		if reserved || part[0] == '-' || strings.ContainsAny(part, " \t\n\v\f\r\x7f") {
			return false
		}
	}
	return true
}

// A Master holds the settings that keep whole agents from some frameworks.
type Master struct {
	FiltersGPUs bool              // --filter_gpu_resources
	Domain      *mesos.DomainInfo // --domain, or nil
}

// Missing names a capability for lack of which a framework is offered nothing of an agent, if there is one.
// The agent has the given resources in all, and lies in the given domain, which may be nil.
func (m Master) Missing(info *mesos.FrameworkInfo, total resources.Set, domain *mesos.DomainInfo) (Capability, bool) {
	const gpus, regions = mesos.FrameworkInfo_Capability_GPU_RESOURCES, mesos.FrameworkInfo_Capability_REGION_AWARE
	if m.FiltersGPUs && total.Quantity("gpus") > 0 && !Can(info, gpus) {
		return gpus, true
	}
	home, there := m.Domain.GetFaultDomain(), domain.GetFaultDomain()
	if home != nil && there != nil && home.Region.Name != there.Region.Name && !Can(info, regions) {
		return regions, true
	}
	return 0, false
}

// A Gate keeps some kinds of resource from the frameworks that lack a capability.
type Gate struct {
	Capability Capability
	Keeps      func(resources.Kind) bool
}

// Gates lists the gates. That of revocable resources is not here, since a [resources.Kind] does not tell them apart.
var Gates = []Gate{
	{
		Capability: mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT,
		Keeps:      func(k resources.Kind) bool { return k.Reservations.Depth() > 1 },
	},
	{
		Capability: mesos.FrameworkInfo_Capability_SHARED_RESOURCES,
		Keeps:      func(k resources.Kind) bool { return k.Shared },
	},
}

// Pass returns the part of a set that the gate lets through to a framework.
func (g Gate) Pass(info *mesos.FrameworkInfo, set resources.Set) resources.Set {
	if Can(info, g.Capability) {
		return set
	}
	return set.Where(func(k resources.Kind) bool { return !g.Keeps(k) })
}

// UsableBy returns the part of a set that is unreserved, or reserved for a role or one of its ancestors.
func UsableBy(role string, set resources.Set) resources.Set {
	return set.Where(func(k resources.Kind) bool { return k.UsableBy(role) })
}

// Visible returns the part of a set that can be offered to a framework in a role.
func Visible(info *mesos.FrameworkInfo, role string, set resources.Set) resources.Set {
	set = UsableBy(role, set)
	for _, gate := range Gates {
		set = gate.Pass(info, set)
	}
	return set
}
