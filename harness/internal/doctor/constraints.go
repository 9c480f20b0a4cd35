package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gogo/protobuf/proto"

	"github.com/mesoscheck/mesoscheck/properties/eligibility"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// mesos-go predates offer constraints. These types pick them out of an answer to
// GET_FRAMEWORKS by their field numbers, and out of a dump by their names.
type (
	constraintsResponse struct {
		GetFrameworks *struct {
			Frameworks []*struct {
				Info *struct {
					ID *textValue `protobuf:"bytes,3,opt,name=id"`
				} `protobuf:"bytes,1,opt,name=framework_info"`
				Constraints *struct {
					Roles []*struct {
						Role        *string          `protobuf:"bytes,1,opt,name=key"`
						Constraints *roleConstraints `protobuf:"bytes,2,opt,name=value"`
					} `protobuf:"bytes,1,rep,name=role_constraints"`
				} `protobuf:"bytes,12,opt,name=offer_constraints"`
			} `protobuf:"bytes,1,rep,name=frameworks"`
		} `protobuf:"bytes,11,opt,name=get_frameworks"`
	}

	// roleConstraints admit an agent that meets every constraint of any one group.
	roleConstraints struct {
		Groups []*struct {
			All []*constraint `protobuf:"bytes,1,rep,name=attribute_constraints" json:"attribute_constraints"`
		} `protobuf:"bytes,1,rep,name=groups" json:"groups"`
	}

	constraint struct {
		Selector  *selector  `protobuf:"bytes,1,req,name=selector" json:"selector"`
		Predicate *predicate `protobuf:"bytes,2,req,name=predicate" json:"predicate"`
	}

	selector struct {
		Pseudo    pseudoattribute `protobuf:"varint,1,opt,name=pseudoattribute_type,proto3" json:"pseudoattribute_type"`
		Attribute string          `protobuf:"bytes,2,opt,name=attribute_name,proto3" json:"attribute_name"`
	}

	predicate struct {
		Exists     *struct{}   `protobuf:"bytes,1,opt,name=exists" json:"exists"`
		NotExists  *struct{}   `protobuf:"bytes,2,opt,name=not_exists" json:"not_exists"`
		Equals     *textValue  `protobuf:"bytes,3,opt,name=text_equals" json:"text_equals"`
		NotEquals  *textValue  `protobuf:"bytes,4,opt,name=text_not_equals" json:"text_not_equals"`
		Matches    *regexValue `protobuf:"bytes,5,opt,name=text_matches" json:"text_matches"`
		NotMatches *regexValue `protobuf:"bytes,6,opt,name=text_not_matches" json:"text_not_matches"`
	}

	regexValue struct {
		Value string `protobuf:"bytes,1,opt,name=regex,proto3" json:"regex"`
	}

	// savedConstraints are a framework's offer_constraints in a dump.
	savedConstraints struct {
		Roles map[string]*roleConstraints `json:"role_constraints"`
	}

	textValue struct {
		Value string `protobuf:"bytes,1,opt,name=value,proto3" json:"value"`
	}
)

func (r *constraintsResponse) Reset()       { *r = constraintsResponse{} }
func (*constraintsResponse) String() string { return "offer constraints" }
func (*constraintsResponse) ProtoMessage()  {}

// decodeConstraints returns the constraints by framework id, then by role.
func decodeConstraints(body []byte) (map[string]history.Constraints, error) {
	var response constraintsResponse
	if err := proto.Unmarshal(body, &response); err != nil || response.GetFrameworks == nil {
		return nil, err
	}
	all := map[string]history.Constraints{}
	for _, f := range response.GetFrameworks.Frameworks {
		if f.Constraints == nil || f.Info == nil || f.Info.ID == nil {
			continue
		}
		byRole := history.Constraints{}
		for _, entry := range f.Constraints.Roles {
			if entry.Role != nil {
				byRole[*entry.Role] = entry.Constraints.groups()
			}
		}
		all[f.Info.ID.Value] = byRole
	}
	return all, nil
}

// whole reports whether every constraint has the parts that Mesos requires.
func (c *roleConstraints) whole() bool {
	if c == nil {
		return true
	}
	broken := func(each *constraint) bool { return each == nil || each.Selector == nil || each.Predicate == nil }
	for _, group := range c.Groups {
		if group == nil || slices.ContainsFunc(group.All, broken) {
			return false
		}
	}
	return true
}

// groups converts constraints that are whole.
func (c *roleConstraints) groups() [][]history.Constraint {
	if c == nil {
		return nil
	}
	groups := make([][]history.Constraint, len(c.Groups))
	for i, group := range c.Groups {
		for _, each := range group.All {
			test, value := each.Predicate.parts()
			groups[i] = append(groups[i], history.Constraint{Attribute: each.Selector.name(), Test: test, Value: value})
		}
	}
	return groups
}

func (p *predicate) parts() (test, value string) {
	switch {
	case p.Exists != nil:
		return "exists", ""
	case p.NotExists != nil:
		return "not_exists", ""
	case p.Equals != nil:
		return "text_equals", p.Equals.Value
	case p.NotEquals != nil:
		return "text_not_equals", p.NotEquals.Value
	case p.Matches != nil:
		return "text_matches", p.Matches.Value
	case p.NotMatches != nil:
		return "text_not_matches", p.NotMatches.Value
	}
	return "", ""
}

type pseudoattribute int32

var pseudoattributes = map[pseudoattribute]string{1: "HOSTNAME", 2: "REGION", 3: "ZONE"}

func (p *pseudoattribute) UnmarshalText(text []byte) error {
	for number, name := range pseudoattributes {
		if name == string(text) {
			*p = number
			return nil
		}
	}
	return fmt.Errorf("an offer constraint has the unknown pseudoattribute %q", text)
}

func (s *selector) name() string {
	if name, ok := pseudoattributes[s.Pseudo]; ok {
		return eligibility.Pseudo + name
	}
	return s.Attribute
}

var operators = map[string]string{
	"exists": "exists", "not_exists": "is absent",
	"text_equals": "==", "text_not_equals": "!=",
	"text_matches": "=~", "text_not_matches": "!~",
}

// describeConstraints reads like `rack == "r1" and ssd exists, or HOSTNAME =~ "db.*"`.
func describeConstraints(groups [][]history.Constraint) string {
	var alternatives []string
	for _, group := range groups {
		var terms []string
		for _, c := range group {
			term := strings.TrimPrefix(c.Attribute, eligibility.Pseudo) + " " + operators[c.Test]
			if strings.HasPrefix(c.Test, "text_") {
				term += fmt.Sprintf(" %q", c.Value)
			}
			terms = append(terms, term)
		}
		alternatives = append(alternatives, strings.Join(terms, " and "))
	}
	return strings.Join(alternatives, ", or ")
}
