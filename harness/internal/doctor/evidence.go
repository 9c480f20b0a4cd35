package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// examples is how many of a kind the evidence names.
const examples = 3

// evidence is what a survey's obstacle rests on, beside the agents themselves.
func (e *exam) evidence(id causeID, f *framework, role string, s *survey) []string {
	details := strings.Join(s.tallies[id].details, ", ")
	switch id {
	case constraintsExclude:
		return []string{fmt.Sprintf("It asks for agents where %s.", describeConstraints(f.constraints[role]))}
	case capabilityMissing:
		return []string{"It lacks " + details + "."}
	case reservedElsewhere:
		return []string{fmt.Sprintf("Its role is %q, and the reservations are for roles such as %s.", role, details)}
	case hiddenReservation:
		return e.hiddenReservationEvidence()
	case agentsFull:
		if len(e.hidden.used) > 0 {
			return []string{e.hidden.usedEvidence()}
		}
	case leftoversTooSmall:
		return []string{s.minimum.String()}
	case quotaLimit:
		return []string{e.quota.limitEvidence(role)}
	case quotaGuarantee:
		return []string{e.quota.guaranteeEvidence(role)}
	case offersHoarded:
		return e.hoardEvidence(f, s)
	}
	return nil
}

func (e *exam) hiddenReservationEvidence() []string {
	if !e.hidden.checked {
		return []string{"These agents list no cpus or no mem at all, used or not. " +
			"Unless they were started so, the rest is hidden."}
	}
	return []string{e.hidden.reservedEvidence(), fmt.Sprintf(
		"The cluster has %v unused, but what is listed of these agents is too little for a task.", e.hidden.idle)}
}

func (e *exam) hoardEvidence(f *framework, s *survey) []string {
	var hoarders []*framework
	for holder := range s.holders {
		if holder != f {
			hoarders = append(hoarders, holder)
		}
	}
	slices.SortFunc(hoarders, func(a, b *framework) int {
		return cmp.Or(cmp.Compare(e.holders[b].agents, e.holders[a].agents), cmp.Compare(a.id, b.id))
	})
	return describeFirst(hoarders, func(hoarder *framework) string {
		h, c := e.holders[hoarder], e.conduct[hoarder.id]
		line := fmt.Sprintf("%v held %v on %s", hoarder, h.quantities, count(h.agents, "agent"))
		if e.dump == "" {
			line += fmt.Sprintf(", and had offers in %d of %d readings", c.readingsWith, len(e.readings))
		}
		line += "."
		if c.expiring {
			line += " They time out and return to it. " + e.expiryEvidence(c)
		}
		return line
	})
}

// describe reads like "2 of 9 agents (a, b), with cpus:8 mem:512 unused."
func (e *exam) describe(t *tally) string {
	names := strings.Join(t.hostnames, ", ")
	if t.agents > len(t.hostnames) {
		names += ", ..."
	}
	unused := "unused"
	if e.hidden.hidesRoles() {
		unused = "listed as unused"
	}
	return fmt.Sprintf("%d of %s (%s), with %v %s.",
		t.agents, count(len(e.agents), "agent"), names, ceilings{"cpus": t.cpus, "mem": t.mem}, unused)
}

func usedInAllRoles(f *framework) resources.Set {
	var sum resources.Set
	for _, used := range f.used {
		sum = sum.Plus(used)
	}
	return sum
}

// describeFirst gives a line to each of the first few frameworks, and one to the rest.
func describeFirst(frameworks []*framework, describe func(*framework) string) []string {
	lines := make([]string, len(frameworks))
	for i, f := range frameworks[:min(len(frameworks), examples)] {
		lines[i] = describe(f)
	}
	return firstLines(lines, "framework")
}

func firstLines(lines []string, noun string) []string {
	if len(lines) <= examples {
		return lines
	}
	return append(slices.Clone(lines[:examples]), "And "+count(len(lines)-examples, "more "+noun)+".")
}

func listed(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

func quoted(words []string) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = strconv.Quote(word)
	}
	return all
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
