package cases

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The flaws of what a framework says of itself.
const (
	BadRole               Flaw = "bad-role"
	DuplicateRole         Flaw = "duplicate-role"
	StraySuppressedRole   Flaw = "stray-suppressed-role"
	HugeFailoverTimeout   Flaw = "huge-failover-timeout"
	BadConstraints        Flaw = "bad-constraints"
	IDsDiffer             Flaw = "ids-differ"
	RolesWithoutMultiRole Flaw = "roles-without-multi-role"
	OtherPrincipal        Flaw = "other-principal"
	OtherUser             Flaw = "other-user"
	OtherCheckpoint       Flaw = "other-checkpoint"
)

var (
	profileFlaws   = []Flaw{BadRole, DuplicateRole, StraySuppressedRole, HugeFailoverTimeout, BadConstraints, IDsDiffer}
	profileDecides = map[Flaw]string{
		BadRole: "roles", DuplicateRole: "roles", StraySuppressedRole: "suppressed",
		HugeFailoverTimeout: "failover", BadConstraints: "constraints",
	}
)

// A profile is what a framework says of itself in a SUBSCRIBE or an UPDATE_FRAMEWORK.
type profile struct {
	info        mesos.FrameworkInfo
	suppressed  []string
	constraints history.Constraints
	text        string
}

func (p *Planner) changedProfile(f *model.Framework, s Step) profile {
	info := f.Info
	info.ID = &mesos.FrameworkID{Value: f.ID}
	pr := p.newProfile(info, s)
	strikes := s.Do != UpdateFramework && f.SuppressionChangesWith(model.RolesOf(&pr.info), pr.suppressed)
	need(!strikes || !p.avoids(roleWithItsSuppression), "a role would change along with its suppression")
	return pr
}

// newProfile applies a step's roles, suppression, constraints and flaw to a FrameworkInfo.
// It notes what the step says of the framework and its call cannot.
func (p *Planner) newProfile(info mesos.FrameworkInfo, s Step) profile {
	roles := setRoles(&info, s.Roles)
	pr := profile{info: info, text: when(len(s.Roles) > 0 || s.Do == Subscribe, " with "+roleList(roles))}
	pr.suppressed = those(s.Suppressed, func(role string) bool { return slices.Contains(roles, role) })
	pr.text += when(len(pr.suppressed) > 0, ", suppressing "+strings.Join(pr.suppressed, ", "))
	pr.constrain(roles, s.Constraints)
	if s.Flaw == "" || s.Do == Reconnect || s.Do == TakeOver {
		p.insteadIf(len(roles) < len(s.Roles),
			"the framework lacks multi-role, so it was given only the %s", roleList(roles))
		p.insteadIf(len(pr.suppressed) < len(s.Suppressed),
			"only the framework's own roles were suppressed: it has %s", roleList(roles))
		p.insteadIf(p.Schedulers[info.Name].Encoding == "protobuf" && len(pr.constraints) > 0,
			"the call was sent as JSON, since it has constraints")
	}
	pr.spoil(s.Flaw, roles, p.Owner)
	return pr
}

func (pr *profile) constrain(roles []string, list []Constraint) {
	if len(list) == 0 {
		return
	}
	byGroup := map[int][]history.Constraint{}
	for _, c := range list {
		test := history.Constraint{Attribute: c.Attribute, Test: c.Test, Value: c.Value}
		byGroup[c.Group] = append(byGroup[c.Group], test)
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

func (pr *profile) spoil(flaw Flaw, roles []string, owner Owner) {
	switch flaw {
	case BadConstraints:
		pr.constrain(roles, []Constraint{{Attribute: "rack", Test: "text_matches", Value: "("}})
	case BadRole:
		setRoles(&pr.info, []string{"web/../db"})
	case DuplicateRole:
		pr.info.Roles = []string{DefaultRole, DefaultRole}
	case RolesWithoutMultiRole:
		pr.info.Roles, pr.info.Capabilities = roles, nil
	case StraySuppressedRole:
		pr.suppressed = []string{invented}
	case HugeFailoverTimeout:
		pr.info.FailoverTimeout = new(1e30)
	case IDsDiffer:
		pr.info.ID = &mesos.FrameworkID{Value: invented}
	case OtherPrincipal:
		pr.info.Principal = &owner.Colleague
	case OtherUser:
		pr.info.User = invented
	case OtherCheckpoint:
		pr.info.Checkpoint = new(!pr.info.GetCheckpoint())
	}
}

// attachTo gives a plan the profile's text and constraints. Those can be sent only as JSON.
func (pr *profile) attachTo(plan Plan) Plan {
	plan.Text += pr.text
	if len(pr.constraints) > 0 {
		plan.Call.Constraints, plan.Call.ContentType = pr.constraints, jsonType
	}
	return plan
}

// setRoles changes a framework's roles, unless the list is empty, and returns those that it then has.
func setRoles(info *mesos.FrameworkInfo, roles []string) []string {
	multiRole := slices.Contains(info.Capabilities, mesos.FrameworkInfo_Capability{Type: capabilities["multi-role"]})
	if len(roles) > 0 && multiRole {
		info.Roles = roles
	} else if len(roles) > 0 {
		info.Role = &roles[0]
	}
	return model.RolesOf(info)
}

func roleList(roles []string) string {
	if len(roles) == 1 {
		return "role " + roles[0]
	}
	return "roles " + strings.Join(roles, ", ")
}
