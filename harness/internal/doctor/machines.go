package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// missingAgents finds the agents that the master knows of but does not list.
func (e *exam) missingAgents() []Cause {
	var causes []Cause
	add := func(id causeID, agents int, evidence string) {
		if agents > 0 {
			cause := newCause(id, evidence)
			cause.Agents, cause.tier = agents, exhausted
			causes = append(causes, cause)
		}
	}
	var down, awaited []string
	for _, machine := range e.machines.DownMachines {
		down = append(down, machineName(machine.GetHostname(), machine.GetIP()))
	}
	for _, info := range e.recovered {
		awaited = append(awaited, info.Hostname)
	}
	unreachable := int(e.last().metrics[unreachableAgents])
	add(agentsDown, len(down), "The maintenance status lists as down: "+listed(down, examples)+".")
	add(agentsDisconnected, len(awaited), "Not back since this master took over: "+listed(awaited, examples)+".")
	add(agentsUnreachable, unreachable, fmt.Sprintf("The metric %s is %d. The API does not name them.",
		unreachableAgents, unreachable))
	if len(causes) == 0 && len(e.agents) == 0 {
		cause := newCause(noAgents, "The master lists no agent.")
		if e.dump != "" {
			cause.Evidence = append(cause.Evidence,
				"A dump does not name agents that are unreachable, or down for maintenance.")
		} else if e.hidden.possible {
			cause.Evidence = append(cause.Evidence,
				"The ACL get_maintenance_statuses may hide machines that are down for maintenance.")
		}
		causes = append(causes, cause)
	}
	return causes
}

// unmatchedMachines finds scheduled machines that are no agent's. Mesos accepts
// them without a word, but needs both the hostname and the IP to match.
func (e *exam) unmatchedMachines() []Cause {
	registered, near := map[string]bool{}, map[string]string{}
	for _, a := range e.agents {
		name := machineName(a.info.Hostname, a.ip)
		registered[name], near[strings.ToLower(a.info.Hostname)], near[a.ip] = true, name, name
	}
	var evidence []string
	for _, machine := range e.machines.DrainingMachines {
		hostname, ip := machine.ID.GetHostname(), machine.ID.GetIP()
		if registered[machineName(hostname, ip)] {
			continue
		}
		line := "No agent has " + machineName(hostname, ip)
		if nearest := cmp.Or(near[strings.ToLower(hostname)], near[ip]); nearest != "" {
			line += "; the nearest has " + nearest
		}
		evidence = append(evidence, line+".")
	}
	if len(evidence) == 0 {
		return []Cause{}
	}
	slices.Sort(evidence)
	return []Cause{newCause(scheduleUnmatched, firstLines(evidence, "machine")...)}
}

func machineName(hostname, ip string) string {
	return fmt.Sprintf("hostname %q with IP %q", strings.ToLower(hostname), ip)
}

// findRoleLabels tallies agents by the text of their attributes, unless they
// have a reservation for a role of that name.
func findRoleLabels(agents []*agent) map[string]*tally {
	labels := map[string]*tally{}
	for _, a := range agents {
		seen := map[string]bool{}
		for _, attribute := range a.info.Attributes {
			text := attribute.GetText().GetValue()
			reserves := func(k resources.Kind) bool { return isReserved(k) && k.UsableBy(text) }
			if attribute.Type != mesos.TEXT || seen[text] || a.total.Any(reserves) {
				continue
			}
			if seen[text] = true; labels[text] == nil {
				labels[text] = &tally{}
			}
			labels[text].add(a, attribute.Name+":"+text)
		}
	}
	return labels
}

func (e *exam) roleAsAttribute(role string) []Cause {
	t := e.roleLabels[role]
	if t == nil {
		return nil
	}
	cause := newCause(attributeNotRole,
		fmt.Sprintf("They have the attribute %s, and no reservation for role %q.",
			strings.Join(t.details, " or "), role),
		e.describe(t))
	cause.Agents = t.agents
	return []Cause{cause}
}
