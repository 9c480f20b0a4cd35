package doctor

import (
	"fmt"
	"slices"
	"strings"
)

// qualify marks a survey's cause as inferred if it rests on something that could not be read, and says on what.
func (e *exam) qualify(c *Cause, s *survey) {
	id := causeID(c.ID)
	doubt := func(applies bool, sentence string, ids ...causeID) {
		if applies && slices.Contains(ids, id) {
			c.Inferred, c.Evidence = true, append(c.Evidence, sentence)
		}
	}
	lacksGPUs := strings.Contains(strings.Join(s.tallies[id].details, " "), "GPU_RESOURCES")
	doubt(true, "The hidden resources may be in use, or be for its own role; then the cause lies elsewhere.",
		hiddenReservation)
	doubt(s.minimum.assumed, "The master's flags are not known, so that minimum is only Mesos's default.",
		leftoversTooSmall)
	doubt(e.flags == nil && lacksGPUs,
		"The master's flags are not known, and --no-filter_gpu_resources would lift that need.", capabilityMissing)
	doubt(e.hidden.possible && !e.hidden.checked,
		"The agents may have more: what is reserved for a role that view_roles hides is not listed.",
		agentsFull, leftoversTooSmall)
	doubt(len(e.hidden.used) > 0, "These agents may be fuller than they look. "+e.hidden.usedEvidence(),
		reservedElsewhere, constraintsExclude, capabilityMissing, offersHoarded)
	doubt(e.hidden.hidesRoles() && len(e.consumed) == 0, "What hidden roles use or have reserved is not counted.",
		quotaLimit, quotaGuarantee)
	doubt(e.dump != "", "One reading does not show for how long. They may have answered a moment later.", offersHoarded)
}

// hiddenRivals are the hidden things that may have taken agents which look idle.
// Each ranks as an aside unless there is a sign that it could have taken them all.
func (e *exam) hiddenRivals(idle *tally) []Cause {
	var causes []Cause
	add := func(id causeID, suffices bool, evidence ...string) {
		cause := newCause(id, append(evidence, "These look idle. "+e.describe(idle))...)
		cause.Agents, cause.Inferred = idle.agents, true
		if !suffices {
			cause.tier = aside
		}
		causes = append(causes, cause)
	}
	b := e.hidden
	if len(b.used) > 0 {
		add(hiddenUse, b.used.Quantity("cpus") >= idle.cpus || b.used.Quantity("mem") >= idle.mem, b.usedEvidence())
	}
	if b.frameworks > 0 {
		var signs []string
		if b.offers > 0 {
			signs = append(signs, fmt.Sprintf("They held at least %s in every reading.", count(b.offers, "offer")))
		}
		if declines := e.unlistedDeclines(); declines > 0 {
			signs = append(signs,
				fmt.Sprintf("They may have sent %s that the master counted.", count(declines, "decline")))
		}
		add(hiddenFrameworks, len(signs) > 0, append([]string{b.frameworksEvidence()}, signs...)...)
	} else if b.hidesFrameworks() {
		add(hiddenFrameworks, true, b.frameworksEvidence())
	}
	return causes
}

// unlistedDeclines counts the cluster's declines that no listed framework is known to have sent.
func (e *exam) unlistedDeclines() int {
	declines := e.growth(declineCalls)
	for _, c := range e.conduct {
		declines -= c.during.declined
	}
	return max(declines, 0)
}

// mayGetHiddenResources reports whether the framework may have been offered a hidden reservation between readings.
func (e *exam) mayGetHiddenResources(f *framework) bool {
	if !hasEssentials(e.hidden.reserved) || len(e.asksIn(f)) == 0 {
		return false
	}
	c := e.conduct[f.id]
	if c.metered {
		return c.during.sent > 0
	}
	return e.answers() > 0
}
