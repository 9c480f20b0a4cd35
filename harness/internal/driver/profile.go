package driver

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

const invented = "invented"

// An actor is how one framework behaves.
type actor struct {
	encoding  string
	withholds bool
}

func (a *actor) callEncoding() wire.Encoding {
	if a.encoding == "" || a.encoding == "protobuf" {
		return wire.Protobuf
	}
	return wire.JSON
}

func (a *actor) accepts() string {
	return map[string]string{"": string(wire.Protobuf), "protobuf": string(wire.Protobuf), "mixed": string(wire.Protobuf), "json": string(wire.JSON)}[a.encoding]
}

var capabilities = map[string]mesos.FrameworkInfo_Capability_Type{
	"partition-aware":        mesos.FrameworkInfo_Capability_PARTITION_AWARE,
	"multi-role":             mesos.FrameworkInfo_Capability_MULTI_ROLE,
	"reservation-refinement": mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT,
	"shared-resources":       mesos.FrameworkInfo_Capability_SHARED_RESOURCES,
}

func plainInfo(name string, s cases.Step) mesos.FrameworkInfo {
	info := mesos.FrameworkInfo{
		Name: name, Checkpoint: &s.Checkpoint,
		FailoverTimeout: new(s.FailoverTimeout().Seconds()),
	}
	for _, word := range cases.Words["without"] {
		if !slices.Contains(s.Without, word) {
			info.Capabilities = append(info.Capabilities, mesos.FrameworkInfo_Capability{Type: capabilities[word]})
		}
	}
	setRoles(&info, []string{cases.DefaultRole})
	setRoles(&info, s.Roles)
	return info
}

// setRoles changes a framework's roles, unless the list is empty, and returns those that it then has.
func setRoles(info *mesos.FrameworkInfo, roles []string) []string {
	multiRole := slices.Contains(info.Capabilities, mesos.FrameworkInfo_Capability{Type: mesos.FrameworkInfo_Capability_MULTI_ROLE})
	if len(roles) > 0 && multiRole {
		info.Roles = roles
	} else if len(roles) > 0 {
		info.Role = &roles[0]
	}
	return model.RolesOf(info)
}

func subscribeCall(info mesos.FrameworkInfo, suppressed []string) *scheduler.Call {
	return &scheduler.Call{
		Type: scheduler.Call_SUBSCRIBE, FrameworkID: info.ID,
		Subscribe: &scheduler.Call_Subscribe{FrameworkInfo: &info, SuppressedRoles: suppressed},
	}
}

// A profile is what a framework says of itself in a SUBSCRIBE or an UPDATE_FRAMEWORK.
type profile struct {
	info        mesos.FrameworkInfo
	suppressed  []string
	constraints history.Constraints
	text        string
}

// newProfile applies a step's roles, suppression, constraints and flaw to a FrameworkInfo.
func newProfile(info mesos.FrameworkInfo, s cases.Step) profile {
	roles := setRoles(&info, s.Roles)
	pr := profile{info: info, suppressed: those(s.Suppressed, func(role string) bool { return slices.Contains(roles, role) })}
	if len(s.Roles) > 0 || s.Do == cases.Subscribe {
		pr.text = " with " + roleList(roles)
	}
	if len(pr.suppressed) > 0 {
		pr.text += ", suppressing " + strings.Join(pr.suppressed, ", ")
	}
	if s.Flaw == "bad-constraints" {
		s.Constraints = []cases.Constraint{{Attribute: "rack", Test: "text_matches", Value: "("}}
	}
	pr.constrain(roles, s.Constraints)
	pr.spoil(s.Flaw, roles)
	pr.text = flawed(pr.text, s.Flaw)
	return pr
}

func (pr *profile) constrain(roles []string, list []cases.Constraint) {
	if len(list) == 0 {
		return
	}
	byGroup := map[int][]history.Constraint{}
	for _, c := range list {
		byGroup[c.Group] = append(byGroup[c.Group], history.Constraint{Attribute: c.Attribute, Test: c.Test, Value: c.Value})
	}
	var groups [][]history.Constraint
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		groups = append(groups, byGroup[group])
	}
	pr.constraints = history.Constraints{}
	for _, role := range roles {
		pr.constraints[role] = groups
	}
	pr.text += fmt.Sprint(", constrained to ", groups)
}

func (pr *profile) spoil(flaw string, roles []string) {
	switch model.Flaw(flaw) {
	case model.BadRole:
		setRoles(&pr.info, []string{"web/../db"})
	case model.DuplicateRole:
		pr.info.Roles = []string{cases.DefaultRole, cases.DefaultRole}
	case model.RolesMismatch:
		pr.info.Roles, pr.info.Capabilities = roles, nil
	case model.StraySuppressed:
		pr.suppressed = []string{invented}
	case model.HugeFailover:
		pr.info.FailoverTimeout = new(1e30)
	case model.IDsDiffer:
		pr.info.ID = &mesos.FrameworkID{Value: invented}
	case model.OtherPrincipal:
		pr.info.Principal = new(wire.ColleaguePrincipal)
	case model.OtherUser:
		pr.info.User = invented
	case model.OtherCheckpoint:
		pr.info.Checkpoint = new(!pr.info.GetCheckpoint())
	}
}

func roleList(roles []string) string {
	if len(roles) == 1 {
		return "role " + roles[0]
	}
	return "roles " + strings.Join(roles, ", ")
}
