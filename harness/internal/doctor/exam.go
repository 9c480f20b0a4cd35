package doctor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// An exam is a sample with all that is worked out once for every framework.
type exam struct {
	*sample
	conduct    map[string]*conduct     // by framework id
	namesakes  map[string][]*framework // by name
	loops      map[string]loop         // by name
	decliners  []*framework            // those that declined during the sample, or may have
	hostnames  map[string]string       // by agent id
	roleLabels map[string]*tally       // by the text of an attribute

	holds   map[string][]hold // by agent id
	holders map[*framework]*holding

	quota         *quotaAccount
	quotaWithHeld *quotaAccount // held offers count as consumed, as they do for the allocator

	capacity resources.Set            // quantities
	used     map[string]resources.Set // quantities by role, with the roles below it
	largest  resources.Set            // of each quantity, the most that one agent has
	missing  []Cause                  // of agents that are not listed

	surveys     map[[2]string]*survey // by framework id and role
	shared      map[string][]*finding // by what is asked, then as agents
	whereabouts map[[2]string]string  // of a lacking resource, by role and name
}

// A hold is what one framework keeps on offer on one agent.
type hold struct {
	by        *framework
	resources resources.Set
}

// A holding is what one framework keeps on offer in the whole cluster.
type holding struct {
	agents     int
	quantities resources.Set
	roles      map[string]bool
}

func newExam(s *sample) *exam {
	e := &exam{
		sample: s, conduct: s.conducts(), namesakes: map[string][]*framework{}, hostnames: map[string]string{},
		holds: map[string][]hold{}, holders: map[*framework]*holding{},
		used: map[string]resources.Set{}, roleLabels: findRoleLabels(s.agents),
		surveys: map[[2]string]*survey{}, shared: map[string][]*finding{}, whereabouts: map[[2]string]string{},
		loops: findLoops(s.everyFramework(), s.now()),
	}
	for _, a := range s.agents {
		size := quantities(a.total)
		e.capacity = e.capacity.Plus(size)
		e.largest = e.largest.Plus(size.Plus(quantities(a.revocable)).Beyond(e.largest))
		e.hostnames[a.id] = a.info.Hostname
	}
	for _, f := range s.last().frameworks {
		e.namesakes[f.name] = append(e.namesakes[f.name], f)
		if c := e.conduct[f.id]; c.during.declined > 0 || !c.metered && f.active {
			e.decliners = append(e.decliners, f)
		}
		for role, used := range f.used {
			for _, ancestor := range lineage(role) {
				e.used[ancestor] = e.used[ancestor].Plus(used)
			}
		}
	}
	e.missing = e.missingAgents()
	e.quota, e.quotaWithHeld = newQuotaAccount(s, nil), newQuotaAccount(s, e.findHolds())
	return e
}

// findHolds fills in the holds, and returns their unreserved quantities by role. Offers that time
// out are absent from some readings, so each agent is taken from the last in which it had a hold.
func (e *exam) findHolds() map[string]resources.Set {
	current := map[string]*framework{}
	for _, f := range e.last().frameworks {
		current[f.id] = f
	}
	byRole := map[string]resources.Set{}
	takenFrom := map[string]*reading{}
	for _, r := range slices.Backward(e.readings) {
		for _, then := range r.frameworks {
			f, c := current[then.id], e.conduct[then.id]
			for _, o := range then.offers {
				if f == nil || !c.keeps(o) && e.dump == "" || cmp.Or(takenFrom[o.agent], r) != r {
					continue
				}
				takenFrom[o.agent] = r
				e.addHold(f, o)
				byRole[o.role] = byRole[o.role].Plus(o.resources.Where(isUnreserved))
			}
		}
	}
	return byRole
}

func (e *exam) addHold(f *framework, o offer) {
	h := e.holders[f]
	if h == nil {
		h = &holding{roles: map[string]bool{}}
		e.holders[f] = h
	}
	if !slices.ContainsFunc(e.holds[o.agent], func(other hold) bool { return other.by == f }) {
		h.agents++
	}
	h.quantities, h.roles[o.role] = h.quantities.Plus(quantities(o.resources)), true
	e.holds[o.agent] = append(e.holds[o.agent], hold{f, o.resources})
}

// lineage turns a/b/c into a, a/b and a/b/c.
func lineage(role string) []string {
	var roles []string
	for i, c := range role + "/" {
		if c == '/' {
			roles = append(roles, role[:i])
		}
	}
	return roles
}

// share is the dominant share of the cluster. Ports are no part of it.
func (e *exam) share(used resources.Set) float64 {
	dominant := 0.0
	for _, item := range used {
		if total := e.capacity.Quantity(item.Name); total > 0 && item.Name != "ports" {
			dominant = max(dominant, float64(item.Milli)/float64(total))
		}
	}
	return dominant
}

// precedes reports whether the allocator turns to rival before it turns to f in a
// role. Within a role their own shares decide; otherwise, those of the roles where they part.
func (e *exam) precedes(rival, f *framework, role string) bool {
	weighted := func(role string) float64 { return e.share(e.used[role]) / cmp.Or(e.weights[role], 1) }
	return slices.ContainsFunc(rival.roles, func(other string) bool {
		theirs, ours := lineage(other), lineage(role)
		for i := range min(len(theirs), len(ours)) {
			if theirs[i] != ours[i] {
				return weighted(theirs[i]) < weighted(ours[i])
			}
		}
		// Of equal shares, the one that has been given resources fewer times goes first.
		return cmp.Or(cmp.Compare(e.share(rival.used[other]), e.share(f.used[role])),
			cmp.Compare(e.conduct[rival.id].ever.sent, e.conduct[f.id].ever.sent)) < 0
	})
}

// unknowns lists what the API or the dump could not tell of this cluster.
func (e *exam) unknowns() []string {
	notes := []string{
		"What a framework needs. One that gets offers may still find them too small or on the wrong agents.",
	}
	if e.dump != "" {
		notes = append(notes, e.dumpUnknowns()...)
	} else {
		notes = append(notes, e.sampleUnknowns()...)
	}
	if whitelist := e.flags["whitelist"]; whitelist != "" && whitelist != "*" {
		notes = append(notes, "Which agents the master's --whitelist admits. The others are never offered.")
	}
	if e.hidden.possible {
		notes = append(notes, "What an authorizer hides without a trace in the totals, "+
			"such as removed frameworks (view_frameworks), "+
			"weights and reserved ports (view_roles), or machines in maintenance (get_maintenance_statuses).")
	}
	return notes
}

func (e *exam) sampleUnknowns() []string {
	notes := []string{"Whose filters are in force. Mesos shows only a count for each role."}
	if len(e.last().frameworks) > 0 && len(metricPrefixes(e.last().metrics)) == 0 {
		notes = append(notes, "Who suppresses or declines, and offers that are answered between two readings. "+
			"The master publishes no per-framework metrics (--publish_per_framework_metrics).")
	}
	if e.growth(allocationRuns) == 0 {
		notes = append(notes, "What the allocator would do. It did not run during the sample; try a longer --duration.")
	}
	for _, kind := range e.forbidden {
		notes = append(notes,
			fmt.Sprintf("The answer to %v, which this principal may not read. Mesos's defaults are assumed.", kind))
	}
	return notes
}
