package doctor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// blindSpots are what the master's authorizer keeps from the principal. Mesos leaves such things
// out of its lists without a word, but still counts them in its metrics and in an agent's totals.
type blindSpots struct {
	possible bool // the master has an authorizer, or may have
	checked  bool // there were totals with which to compare the agents' resources

	reserved resources.Set // for hidden roles
	used     resources.Set // by hidden roles, so that it looks unused
	idle     resources.Set // the cpus and mem that are really unused in the whole cluster

	frameworks int           // how many are hidden; a dump does not tell
	offers     int           // how many they held in every reading
	taken      resources.Set // what they use or hold; only a dump tells

	quotas []string // roles
}

func (b blindSpots) hidesFrameworks() bool { return b.frameworks > 0 || len(b.taken) > 0 }

func (b blindSpots) hidesRoles() bool { return len(b.reserved)+len(b.used) > 0 }

func mayHaveAuthorizer(flags map[string]string) bool {
	return flags == nil || flags["acls"] != "" || !strings.EqualFold(cmp.Or(flags["authorizers"], "local"), "local")
}

// compareWithMetrics finds the blind spots of a live sample. Without an authorizer, any difference
// between a list and a metric is only what changed between the two calls.
func (s *sample) compareWithMetrics() {
	if s.hidden.possible = mayHaveAuthorizer(s.flags); !s.hidden.possible {
		return
	}
	s.hidden.frameworks, s.hidden.offers = math.MaxInt, math.MaxInt
	for _, r := range s.readings {
		s.hidden.frameworks = min(s.hidden.frameworks, r.unlistedFrameworks())
		s.hidden.offers = min(s.hidden.offers, r.unlistedOffers())
	}
	s.compareResources()
	s.recoverQuotas()
}

func (r *reading) unlistedFrameworks() int {
	return max(int(r.metrics[connectedFrameworks]+r.metrics[disconnectedFrameworks])-len(r.frameworks), 0)
}

func (r *reading) unlistedOffers() int {
	offers := int(r.metrics[outstandingOffers])
	for _, f := range r.frameworks {
		offers -= len(f.offers)
	}
	return max(offers, 0)
}

func (s *sample) compareResources() {
	metrics := s.last().metrics
	if _, s.hidden.checked = metrics["master/cpus_total"]; !s.hidden.checked {
		s.suspectBareAgents()
		return
	}
	var total, used resources.Set
	for _, a := range s.agents {
		total, used = total.Plus(quantities(a.total)), used.Plus(quantities(a.total.Beyond(a.unused)))
	}
	for _, name := range []string{"cpus", "mem", "disk", "gpus"} {
		s.hidden.reserved = s.hidden.reserved.Plus(s.surplus(name, "_total", total))
	}
	for _, name := range taskEssentials {
		s.hidden.used = s.hidden.used.Plus(s.surplus(name, "_used", used))
		idle := metrics["master/"+name+"_total"] - metrics["master/"+name+"_used"]
		s.hidden.idle = s.hidden.idle.Plus(amount(name, resources.Milli(idle)))
	}
	for _, a := range s.agents {
		a.mayHide = hasEssentials(s.hidden.reserved) && runsATask(s.hidden.idle)
		a.setUnused(a.unused.Where(func(k resources.Kind) bool { return !s.hidden.usedUp(k) }))
	}
}

// usedUp reports whether none of a resource is unused on any agent, whatever they list.
func (b blindSpots) usedUp(k resources.Kind) bool {
	return b.used.Quantity(k.Name) > 0 && b.idle.Quantity(k.Name) == 0
}

// surplus is how much more a metric counts than the agents list. They were read between the last
// two readings, so a difference counts only if it is more than the metric moved meanwhile.
func (s *sample) surplus(name, suffix string, listed resources.Set) resources.Set {
	metric := "master/" + name + suffix
	before := resources.Milli(s.readings[len(s.readings)-2].metrics[metric])
	after := resources.Milli(s.last().metrics[metric])
	low, high := min(before, after), max(before, after)
	if more := low - listed.Quantity(name); more > high-low {
		return amount(name, more)
	}
	return nil
}

// suspectBareAgents does without totals. Hardly any agent is started with no cpus or no mem.
func (s *sample) suspectBareAgents() {
	for _, a := range s.agents {
		a.mayHide = !runsATask(a.total)
	}
}

// listHidden says what is hidden, each with the ACL that would show it.
func (s *sample) listHidden() []Hidden {
	list := []Hidden{}
	add := func(found bool, acl, format string, args ...any) {
		if found {
			list = append(list, Hidden{ACL: acl, Evidence: fmt.Sprintf(format, args...)})
		}
	}
	b := s.hidden
	add(b.hidesFrameworks(), "view_frameworks", "%s", b.frameworksEvidence())
	add(len(b.reserved) > 0, "view_roles", "%s", b.reservedEvidence())
	add(len(b.used) > 0, "view_roles", "%s", b.usedEvidence())
	add(len(b.quotas) > 0, "get_quotas", "GET_QUOTA leaves out the quota of %s. It is taken from the metrics.",
		listed(quoted(b.quotas), examples))
	add(slices.Contains(s.forbidden, master.Call_GET_FLAGS), "view_flags",
		"The master's flags. Mesos's defaults are assumed.")
	return list
}

func (b blindSpots) frameworksEvidence() string {
	if b.frameworks == 0 {
		return fmt.Sprintf("The agents have %v in use or on offer that belongs to no listed framework.", b.taken)
	}
	return fmt.Sprintf("The metrics count %s that the master does not list.", count(b.frameworks, "framework"))
}

func (b blindSpots) reservedEvidence() string {
	return fmt.Sprintf("The master's totals have %v that no agent lists: reservations for hidden roles.", b.reserved)
}

func (b blindSpots) usedEvidence() string {
	return fmt.Sprintf("Hidden roles use %v that no agent lists as in use.", b.used)
}
