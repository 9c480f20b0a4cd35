package doctor

import (
	"fmt"
	"slices"
)

// unseenObstacles infers what the API does not show outright. It is not certain
// if the framework may be getting offers unseen.
func (e *exam) unseenObstacles(f *framework, role string) (causes []Cause, certain bool) {
	s, c := e.survey(f, role), e.conduct[f.id]
	idle, held := s.tallies[open], s.tallies[offersHoarded]
	if idle == nil && s.heldOnlyBy(f) { // It holds scraps, and is not offered the rest.
		idle = held
	}
	if idle != nil {
		causes = e.whyIdle(f, role, idle)
		return causes, len(causes) > 0
	}
	if filters := e.filters(role); held != nil && filters > 0 && c.ever.declined > 0 {
		cause := newCause(filtered,
			append(filterEvidence(c, role, filters), "It may have filtered what the others now hold.")...)
		cause.Inferred = true
		causes = append(causes, cause)
	}
	return causes, true
}

// whyIdle explains agents that the framework could use and that no one holds.
// It returns no cause if the framework may be answering offers between readings.
func (e *exam) whyIdle(f *framework, role string, idle *tally) []Cause {
	c := e.conduct[f.id]
	var causes []Cause
	add := func(id causeID, level tier, evidence ...string) {
		cause := newCause(id, append(evidence, "Nothing else is seen to keep these from it. "+e.describe(idle))...)
		cause.Agents, cause.Inferred, cause.tier = idle.agents, true, level
		causes = append(causes, cause)
	}
	if e.dump != "" {
		add(unexplained, contested,
			"It may have suppressed or filtered them, a quota may withhold them, or its next offer may be due.")
		causes[0].Summary = "Resources that it could use are idle, and one reading does not show why."
		causes[0].Remedy = "Run the doctor on the live cluster, with --master."
		return append(causes, e.hiddenRivals(idle)...)
	}
	causes = e.hiddenRivals(idle)
	takenUnseen := explains(causes)
	runs, filters := e.growth(allocationRuns), e.filters(role)
	declines, rivals := e.rivalDeclines(f, role)
	// A loop starves only if it takes up the idle agents in run after run.
	saturated := declines > 0 && 2*declines >= runs*idle.agents
	mayFilter := filters > 0 && (!c.metered || c.ever.sent > 0)
	if !c.metered && !saturated && e.answers() > 0 {
		return nil
	}
	if saturated || declines > 0 && !mayFilter {
		add(declineLoop, contested, slices.Concat(
			[]string{fmt.Sprintf("Frameworks ahead of it declined %s in %s. Its own share is %.1f%%.",
				count(declines, "time"), count(runs, "allocation run"), 100*e.share(f.used[role]))},
			rivals)...)
	}
	if mayFilter {
		add(filtered, contested, filterEvidence(c, role, filters)...)
	}
	if !c.metered && runs > 0 && !saturated {
		level := contested
		if mayFilter || takenUnseen {
			level = outOfReach
		}
		add(suppressed, level, "Without per-framework metrics, suppression does not show; it is what remains.")
	}
	if !explains(causes) {
		evidence := []string{fmt.Sprintf("The sample covered %s.", count(runs, "allocation run"))}
		if e.flags == nil {
			evidence = append(evidence,
				"The ACL view_flags hides the master's --whitelist and --min_allocatable_resources.")
		}
		add(unexplained, contested, evidence...)
	}
	return causes
}

func explains(causes []Cause) bool {
	return slices.ContainsFunc(causes, func(c Cause) bool { return c.tier < aside })
}

func filterEvidence(c *conduct, role string, filters int) []string {
	evidence := []string{
		fmt.Sprintf("Role %q has %s in force; Mesos does not say whose.", role, count(filters, "offer filter")),
	}
	if c.metered {
		evidence = append(evidence, fmt.Sprintf("Since it subscribed it declined %s and accepted %d.",
			count(c.ever.declined, "offer"), c.ever.accepted))
	}
	return evidence
}

// rivalDeclines counts the declines, during the sample, of the frameworks that the allocator turns to first.
func (e *exam) rivalDeclines(f *framework, role string) (declines int, evidence []string) {
	var rivals []*framework
	for _, rival := range e.decliners {
		if rival != f && e.precedes(rival, f, role) {
			rivals = append(rivals, rival)
			declines += e.conduct[rival.id].during.declined
		}
	}
	if len(rivals) > 0 && !e.conduct[f.id].metered {
		return e.growth(declineCalls), []string{fmt.Sprintf(
			"That count is the whole cluster's. Ahead of it by share: %s.", count(len(rivals), "framework"))}
	}
	slices.SortStableFunc(rivals, func(a, b *framework) int {
		return e.conduct[b.id].during.declined - e.conduct[a.id].during.declined
	})
	return declines, describeFirst(rivals, func(rival *framework) string {
		return fmt.Sprintf("%v, with a share of %.1f%%, declined %s.",
			rival, 100*e.share(usedInAllRoles(rival)), count(e.conduct[rival.id].during.declined, "offer"))
	})
}
