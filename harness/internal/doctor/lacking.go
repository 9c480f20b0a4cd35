package doctor

import (
	"fmt"
	"maps"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/eligibility"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// commonNeeds are what every agent has by default, beside cpus and mem, and many tasks ask for.
var commonNeeds = []string{"ports", "disk"}

// lacks finds the resources that are in none of a served framework's offers. Those that it is
// likely to need are a cause, unless it accepts offers all the same. The others are only withheld.
func (e *exam) lacks(f *framework) (causes, withheld []Cause) {
	names := slices.Clone(commonNeeds)
	for _, item := range e.capacity {
		if !slices.Contains(names, item.Name) && !slices.Contains(taskEssentials, item.Name) {
			names = append(names, item.Name)
		}
	}
	var likely, others []string
	for _, name := range names {
		switch {
		case e.isOffered(f, name):
		case e.conduct[f.id].during.accepted == 0 && mayNeed(f, name):
			likely = append(likely, name)
		case name != "gpus" || mayNeed(f, name): // Without the capability, it has said that it needs none.
			others = append(others, name)
		}
	}
	return e.lackOf(f, likely), e.lackOf(f, others)
}

func mayNeed(f *framework, name string) bool {
	return slices.Contains(commonNeeds, name) || usedInAllRoles(f).Quantity(name) > 0 ||
		name == "gpus" && eligibility.Can(&f.info, mesos.FrameworkInfo_Capability_GPU_RESOURCES)
}

// isOffered reports whether a resource came with cpus and mem in an offer, or could have between readings.
func (e *exam) isOffered(f *framework, name string) bool {
	c := e.conduct[f.id]
	known := c.sawUsable // If nothing shows what its offers held, nothing is said to be lacking.
	for _, role := range e.asksIn(f) {
		s := e.survey(f, role)
		if s.offerable[name] {
			return true
		}
		known = known || s.tallies[open] != nil
	}
	return c.offered[name] || !known
}

func (e *exam) lackOf(f *framework, names []string) []Cause {
	if len(names) == 0 {
		return nil
	}
	cause := newCause(offersIncomplete)
	for _, name := range names {
		for _, role := range e.asksIn(f) {
			cause.Evidence = append(cause.Evidence,
				fmt.Sprintf("No offer for role %q has %s together with cpus and mem. %s",
					role, name, e.whyLacking(role, name)))
		}
	}
	cause.Inferred = true // The API does not show what its tasks need.
	return []Cause{cause}
}

// whyLacking reads like `That resource is absent on 2 agents, reserved for role "db" on 1 agent.`
func (e *exam) whyLacking(role, name string) string {
	key := [2]string{role, name}
	if e.whereabouts[key] != "" {
		return e.whereabouts[key]
	}
	agents := map[string]int{}
	for _, a := range e.agents {
		agents[e.whereaboutsOn(a, role, name)]++
	}
	var parts []string
	for _, where := range slices.Sorted(maps.Keys(agents)) {
		parts = append(parts, fmt.Sprintf("%s on %s", where, count(agents[where], "agent")))
	}
	e.whereabouts[key] = "That resource is " + listed(parts, 2*examples) + "."
	return e.whereabouts[key]
}

func (e *exam) whereaboutsOn(a *agent, role, name string) string {
	unused := a.unused.Where(func(k resources.Kind) bool { return k.Name == name })
	switch {
	case a.total.Quantity(name) == 0 && e.hidden.possible:
		return "absent, or reserved for a role that view_roles hides,"
	case a.total.Quantity(name) == 0:
		return "absent"
	case len(unused) == 0:
		return "all in use"
	case len(eligibility.UsableBy(role, unused)) == 0:
		return fmt.Sprintf("reserved for role %q", unused[0].Role())
	case !runsATask(a.unused):
		return "unused, but without cpus or mem beside it,"
	}
	return "unused, but in another offer, freed since its own, or kept from it for another cause,"
}
