package cases

import (
	"slices"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// MarkKey is the key of the label that holds an [Owner]'s mark.
const MarkKey = "mesoscheck"

// An Owner is in whose name frameworks, reservations and volumes are made.
type Owner struct {
	User, Principal string
	Colleague       string // a second principal
	// Mark tells what the owner makes from anyone else's. It is "" if all on the cluster is the owner's.
	Mark string
	// LongestFailover bounds how long a marked framework outlasts its stream.
	LongestFailover time.Duration
}

// FrameworkInfo describes a step's framework as it must be on this cluster.
func (o Owner) FrameworkInfo(s Step) mesos.FrameworkInfo {
	info := mesos.FrameworkInfo{
		Name: s.Framework, User: o.User, Principal: &o.Principal,
		Checkpoint: &s.Checkpoint, FailoverTimeout: new(s.FailoverTimeout().Seconds()),
	}
	for _, word := range Words["without"] {
		if !slices.Contains(s.Without, word) {
			addCapability(&info, capabilities[word])
		}
	}
	// Without this, the agents of another region than the master's are kept from a framework.
	addCapability(&info, mesos.FrameworkInfo_Capability_REGION_AWARE)
	setRoles(&info, []string{DefaultRole})
	setRoles(&info, s.Roles)
	if o.Mark != "" {
		info.Labels = &mesos.Labels{Labels: []mesos.Label{{Key: MarkKey, Value: &o.Mark}}}
		info.FailoverTimeout = new(min(s.FailoverTimeout(), o.LongestFailover).Seconds())
		addCapability(&info, mesos.FrameworkInfo_Capability_GPU_RESOURCES) // cases count on every agent
	}
	return info
}

var capabilities = map[string]mesos.FrameworkInfo_Capability_Type{
	"partition-aware":        mesos.FrameworkInfo_Capability_PARTITION_AWARE,
	"multi-role":             mesos.FrameworkInfo_Capability_MULTI_ROLE,
	"reservation-refinement": mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT,
	"shared-resources":       mesos.FrameworkInfo_Capability_SHARED_RESOURCES,
}

func addCapability(info *mesos.FrameworkInfo, kind mesos.FrameworkInfo_Capability_Type) {
	capability := mesos.FrameworkInfo_Capability{Type: kind}
	if !slices.Contains(info.Capabilities, capability) {
		info.Capabilities = append(info.Capabilities, capability)
	}
}

func (o Owner) reservation(role, label string) resources.Reservation {
	var labels []string // in the order of their keys
	if label != "" {
		labels = append(labels, "label="+label)
	}
	if o.Mark != "" {
		labels = append(labels, MarkKey+"="+o.Mark)
	}
	return resources.Reservation{Role: role, Principal: o.Principal, Labels: strings.Join(labels, ",")}
}

func (o Owner) volume(name string) resources.Volume {
	return resources.Volume{ID: strings.TrimSuffix(name+"-"+o.Mark, "-"), Principal: o.Principal, Path: name}
}

func (o Owner) madeFramework(info mesos.FrameworkInfo) bool {
	return o.Mark == "" || slices.ContainsFunc(info.GetLabels().GetLabels(), func(l mesos.Label) bool {
		return l.Key == MarkKey && l.GetValue() == o.Mark
	})
}

// madeResource reports whether a kind is the owner's volume, or else its reservation.
func (o Owner) madeResource(k resources.Kind) bool {
	if o.Mark == "" {
		return true
	}
	if k.IsVolume() {
		return strings.HasSuffix(k.Volume.ID, "-"+o.Mark)
	}
	return strings.HasSuffix(k.Reservations.Top().Labels, MarkKey+"="+o.Mark)
}
