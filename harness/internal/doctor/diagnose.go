package doctor

import (
	"fmt"
	"slices"
)

func (e *exam) diagnose(f *framework) Diagnosis {
	d := Diagnosis{ID: f.id, Name: f.name, Roles: f.roles, State: starved}
	var causes []Cause
	switch {
	case f.removed:
		causes = []Cause{newCause(frameworkRemoved, "The master no longer lists it as subscribed.")}
	case !f.connected || !f.active:
		causes = append(e.twins(f), absence(f))
	case len(f.roles) == 0:
		causes = []Cause{newCause(noRoles, "It has the MULTI_ROLE capability and an empty list of roles.")}
	case e.getsOffers(f):
		lacks, _ := e.lacks(f)
		d.State, causes = served, slices.Concat(e.expiry(f), e.fragments(f), lacks)
	default:
		d.State, causes = e.obstacles(f)
	}
	d.Causes = rank(append(append([]Cause{}, e.restarts(f)...), causes...))
	return d
}

func absence(f *framework) Cause {
	c := newCause(disconnected, fmt.Sprintf("The master lists it with connected=%t and active=%t.",
		f.connected, f.active))
	if f.recovered {
		c.Evidence = append(c.Evidence, "It has not subscribed since this master took over; only its tasks are known.")
	}
	return c
}

// getsOffers reports whether the framework still asks for offers, and had one that could run a task.
func (e *exam) getsOffers(f *framework) bool {
	c, asks := e.conduct[f.id], e.asksIn(f)
	if len(asks) == 0 {
		return false
	}
	if c.sawUsable || c.during.accepted > 0 {
		return true
	}
	// Offers that were answered between readings are taken for usable if some agent could give such.
	return c.during.sent > 0 && slices.ContainsFunc(asks, func(role string) bool {
		s := e.survey(f, role)
		return s.tallies[open] != nil || s.holders[f]
	})
}

func (e *exam) expiry(f *framework) []Cause {
	c := e.conduct[f.id]
	if !c.expiring {
		return nil
	}
	cause := newCause(offersExpire, e.expiryEvidence(c))
	cause.Inferred = true
	return []Cause{cause}
}

// fragments finds agents of which the framework held several offers for one role all along.
func (e *exam) fragments(f *framework) []Cause {
	c := e.conduct[f.id]
	pieces := map[[2]string][]string{}
	for _, o := range f.offers {
		place := [2]string{e.hostnames[o.agent] + " (" + o.agent + ")", o.role}
		if c.sightings[o.id] == len(e.readings) {
			pieces[place] = append(pieces[place], o.resources.String())
		}
	}
	when := "Throughout the sample"
	if e.dump != "" {
		when = "At this moment"
	}
	var split []string
	for place, offers := range pieces {
		if slices.Sort(offers); len(offers) > 1 {
			split = append(split, fmt.Sprintf("%s it held %d offers of %s: %s.",
				when, len(offers), place[0], listed(offers, examples)))
		}
	}
	if len(split) == 0 {
		return nil
	}
	slices.Sort(split)
	cause := newCause(offersFragmented, firstLines(split, "agent")...)
	cause.Agents, cause.Inferred = len(split), e.dump != ""
	return []Cause{cause}
}

func (e *exam) expiryEvidence(c *conduct) string {
	timeout := "The master's --offer_timeout cannot be read"
	if e.flags != nil {
		timeout = "The master's --offer_timeout is " + e.flags["offer_timeout"]
	}
	switch {
	case !c.metered:
		return timeout + ", and its offers were replaced although no framework declined or launched."
	case c.during.rescinded > 0:
		return fmt.Sprintf("%s. During the sample it lost %s to rescinds and answered %d.",
			timeout, count(c.during.rescinded, "offer"), c.during.accepted+c.during.declined)
	}
	return fmt.Sprintf("%s. Since it subscribed it lost %s to rescinds and answered %d.",
		timeout, count(c.ever.rescinded, "offer"), c.ever.accepted+c.ever.declined)
}

// obstacles explains why a connected framework was not seen to get offers.
func (e *exam) obstacles(f *framework) (state string, causes []Cause) {
	causes = slices.Concat(e.twins(f), e.missing, e.visibleObstacles(f))
	state = starved
	if e.mayGetHiddenResources(f) {
		state = undetermined
	}
	for _, role := range e.asksIn(f) {
		if s := e.survey(f, role); e.dump != "" && (s.tallies[open] != nil || s.tallies[offersHoarded] != nil) {
			state = undetermined
		}
		found, certain := e.unseenObstacles(f, role)
		if !certain {
			return undetermined, nil
		}
		causes = append(causes, inRole(role, append(found, e.roleAsAttribute(role)...))...)
	}
	return state, causes
}

// visibleObstacles are those that the API shows outright.
func (e *exam) visibleObstacles(f *framework) []Cause {
	var causes []Cause
	for _, role := range f.roles {
		var found []Cause
		if e.conduct[f.id].suppressed[role] {
			cause := newCause(suppressed, fmt.Sprintf("Its metric roles/%s/suppressed is 1.", role))
			cause.Agents = len(e.agents)
			if len(e.asksIn(f)) > 0 {
				cause.tier = outOfReach
			}
			found = append(found, cause)
		}
		s := e.survey(f, role)
		for id, t := range s.tallies {
			if id != open && (id != offersHoarded || !s.heldOnlyBy(f)) {
				cause := newCause(id, append(e.evidence(id, f, role, s), e.describe(t))...)
				cause.Agents = t.agents
				e.qualify(&cause, s)
				found = append(found, cause)
			}
		}
		causes = append(causes, inRole(role, found)...)
	}
	return causes
}

// withheld lists what keeps idle resources from a framework that gets others, unless its diagnosis has that already.
func (e *exam) withheld(f *framework, d Diagnosis) []Cause {
	causes := slices.DeleteFunc(e.visibleObstacles(f), func(c Cause) bool {
		return c.tier >= exhausted || slices.ContainsFunc(d.Causes, func(given Cause) bool { return given.ID == c.ID })
	})
	_, lacks := e.lacks(f)
	return rank(append(causes, lacks...))
}

func inRole(role string, causes []Cause) []Cause {
	for i := range causes {
		causes[i].Role = role
	}
	return causes
}

// asksIn lists the framework's roles that are not known to be suppressed.
func (e *exam) asksIn(f *framework) []string {
	return slices.DeleteFunc(slices.Clone(f.roles), func(role string) bool { return e.conduct[f.id].suppressed[role] })
}

// twins finds other subscriptions under the framework's name. They rank high only
// if one has taken its place, sits on offers, or has left tasks behind.
func (e *exam) twins(f *framework) []Cause {
	var harmful, harmless []*framework
	for _, twin := range e.namesakes[f.name] {
		switch {
		case twin == f:
		case twin.connected && !f.connected,
			e.holders[twin] != nil,
			f.connected && !twin.connected && len(twin.used) > 0:
			harmful = append(harmful, twin)
		default:
			harmless = append(harmless, twin)
		}
	}
	if len(harmful)+len(harmless) == 0 {
		return nil
	}
	cause := newCause(subscribedTwice, describeFirst(append(harmful, harmless...), func(twin *framework) string {
		return fmt.Sprintf("%v has the same name, connected=%t, %s, and %v in use.",
			twin, twin.connected, count(len(twin.offers), "offer"), usedInAllRoles(twin))
	})...)
	cause.Inferred = true // Mesos lets different frameworks have one name.
	if len(harmful) > 0 {
		cause.Agents = len(e.agents)
	} else {
		cause.tier = aside
	}
	return []Cause{cause}
}
