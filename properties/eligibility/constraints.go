package eligibility

import (
	"regexp"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// Pseudo begins the name of a pseudoattribute: HOSTNAME, REGION or ZONE. No agent's attribute has a colon in its name.
const Pseudo = ":"

// Attributes returns what offer constraints see of an agent, by name.
// An attribute that is not text has the value [history.NotText].
func Attributes(info *mesos.AgentInfo) map[string]string {
	values := map[string]string{Pseudo + "HOSTNAME": info.Hostname}
	if domain := info.GetDomain().GetFaultDomain(); domain != nil {
		values[Pseudo+"REGION"], values[Pseudo+"ZONE"] = domain.Region.Name, domain.Zone.Name
	}
	for _, attribute := range slices.Backward(info.Attributes) { // the first of a name counts
		values[attribute.Name] = history.NotText
		if attribute.Type == mesos.TEXT {
			values[attribute.Name] = attribute.GetText().GetValue()
		}
	}
	return values
}

// Constraints are a framework's offer constraints for one role, ready to be put to agents. Nil admits every agent.
type Constraints [][]predicate

// A predicate reports whether an agent with some attributes meets one constraint.
type predicate func(attributes map[string]string) bool

// Compile prepares the constraints of a role. It returns an error if a regular expression does not compile.
// The result can be used all the same, and takes every agent to meet that constraint: Mesos's RE2 knows \C,
// which Go does not.
func Compile(groups [][]history.Constraint) (Constraints, error) {
	var compiled Constraints
	var problem error
	for _, group := range groups {
		var all []predicate
		for _, c := range group {
			meets, err := compile(c)
			if err != nil {
				problem = err
				continue
			}
			all = append(all, meets)
		}
		compiled = append(compiled, all)
	}
	return compiled, problem
}

// Admits reports whether an agent meets every constraint of at least one group.
func (c Constraints) Admits(attributes map[string]string) bool {
	fails := func(meets predicate) bool { return !meets(attributes) }
	met := func(group []predicate) bool { return !slices.ContainsFunc(group, fails) }
	return len(c) == 0 || slices.ContainsFunc(c, met)
}

func compile(c history.Constraint) (predicate, error) {
	negated := strings.Contains(c.Test, "not_")
	switch c.Test {
	case "exists", "not_exists":
		return func(attributes map[string]string) bool {
			_, exists := attributes[c.Attribute]
			return exists != negated
		}, nil
	case "text_equals", "text_not_equals":
		return onText(c.Attribute, negated, func(text string) bool { return text == c.Value }), nil
	case "text_matches", "text_not_matches":
		pattern, err := regexp.Compile(c.Value)
		if err != nil {
			return nil, err
		}
		pattern.Longest()
		return onText(c.Attribute, negated, func(text string) bool {
			return slices.Equal(pattern.FindStringIndex(text), []int{0, len(text)})
		}), nil
	}
	return func(map[string]string) bool { return true }, nil // a test that only a later Mesos knows
}

func onText(name string, negated bool, holds func(text string) bool) predicate {
	return func(attributes map[string]string) bool {
		value, exists := attributes[name]
		if value == history.NotText {
			return true // Mesos leaves such an attribute to the scheduler
		}
		return (exists && holds(value)) != negated
	}
}
