package doctor

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/eligibility"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A surveyor follows the allocator's tests for one role of one framework.
type surveyor struct {
	*exam
	framework   *framework
	role        string
	allocator   eligibility.Master
	constraints eligibility.Constraints
	least       minimum

	limit, headroom                 ceilings
	limitWithHeld, headroomWithHeld ceilings
}

// A finding is the first obstacle on one agent.
type finding struct {
	id        causeID
	detail    string
	held      whereHeld
	offerable resources.Set // if the agent is open
}

// whereHeld says which held offers are the obstacle. Those on other agents can be, since they count against quota.
type whereHeld int

const (
	onTheAgent whereHeld = iota + 1
	inItsRole
	anywhere
)

func (e *exam) newSurveyor(f *framework, role string) *surveyor {
	// The master took these, so what Go cannot compile is valid all the same. It then excludes no agent.
	constraints, _ := eligibility.Compile(f.constraints[role])
	allocator := eligibility.Master{
		FiltersGPUs: e.flags["filter_gpu_resources"] != "false",
		Domain:      e.master.GetDomain(),
	}
	return &surveyor{
		exam: e, framework: f, role: role, allocator: allocator, constraints: constraints, least: e.minimum(f, role),
		limit:            e.quota.belowLimit(role).below(e.largest),
		headroom:         e.quota.besideGuarantees(role).below(e.largest),
		limitWithHeld:    e.quotaWithHeld.belowLimit(role).below(e.largest),
		headroomWithHeld: e.quotaWithHeld.besideGuarantees(role).below(e.largest),
	}
}

// findings yields one for each agent. Frameworks that ask alike share them,
// whatever their roles, for every agent that has no reservation for theirs.
func (s *surveyor) findings() iter.Seq2[int, *finding] {
	key := fmt.Sprintf("%v|%q|%v|%v|%v|%v|%v", s.framework.info.Capabilities, s.framework.constraints[s.role],
		s.least, s.limit, s.headroom, s.limitWithHeld, s.headroomWithHeld)
	if s.shared[key] == nil {
		s.shared[key] = make([]*finding, len(s.agents))
	}
	shared := s.shared[key]
	return func(yield func(int, *finding) bool) {
		for i, a := range s.agents {
			found := shared[i]
			if slices.ContainsFunc(a.reservedFor, func(owner string) bool { return resources.Within(s.role, owner) }) {
				found = new(s.obstacle(a))
			} else if found == nil {
				found = new(s.obstacle(a))
				shared[i] = found
			}
			if !yield(i, found) {
				return
			}
		}
	}
}

func (s *surveyor) worthOffering(set resources.Set) bool {
	return runsATask(set) && s.least.Admits(set)
}

func (s *surveyor) obstacle(a *agent) finding {
	unused := a.unused
	if len(a.revocable) > 0 {
		unused = unused.Plus(a.revocable)
	}
	switch {
	case a.draining:
		return finding{id: agentsDrained}
	case a.deactivated:
		return finding{id: agentsDeactivated}
	case !a.active:
		return finding{id: agentsDisconnected}
	case a.mayHide && !s.worthOffering(unused):
		return finding{id: hiddenReservation}
	case hasEssentials(unused) && !s.least.Admits(unused):
		return finding{id: leftoversTooSmall}
	case !runsATask(unused):
		return finding{id: agentsFull}
	case !s.constraints.Admits(a.attributes):
		return finding{id: constraintsExclude}
	}
	if capability, missing := s.allocator.Missing(&s.framework.info, a.total, a.info.Domain); missing {
		return finding{id: capabilityMissing, detail: capability.String()}
	}
	usable := eligibility.UsableBy(s.role, unused)
	if !s.worthOffering(usable) {
		i := slices.IndexFunc(unused, func(item resources.Item) bool { return !item.UsableBy(s.role) })
		return finding{id: reservedElsewhere, detail: strconv.Quote(unused[i].Role())}
	}
	usable, capability := s.withinCapabilities(a, usable)
	if capability != "" {
		return finding{id: capabilityMissing, detail: capability}
	}
	return s.contest(a, usable)
}

// withinCapabilities takes away what the framework cannot be offered. If too
// little is left, it names the capability that is to blame.
func (s *surveyor) withinCapabilities(a *agent, set resources.Set) (resources.Set, string) {
	const revocable = mesos.FrameworkInfo_Capability_REVOCABLE_RESOURCES
	if !eligibility.Can(&s.framework.info, revocable) {
		set = set.Beyond(a.revocable)
	}
	if !s.worthOffering(set) {
		return nil, revocable.String()
	}
	for _, gate := range eligibility.Gates {
		set = gate.Pass(&s.framework.info, set)
		if !s.worthOffering(set) {
			return nil, gate.Capability.String()
		}
	}
	return set, ""
}

// contest says what stands between the framework and resources that it could use.
func (s *surveyor) contest(a *agent, usable resources.Set) finding {
	switch allowed := s.limit.trim(usable); {
	case !s.worthOffering(allowed):
		return finding{id: quotaLimit}
	case !s.worthOffering(s.headroom.trim(allowed)):
		return finding{id: quotaGuarantee}
	}
	for _, h := range s.holds[a.id] {
		usable = usable.Beyond(h.resources)
	}
	allowed := s.limitWithHeld.trim(usable)
	offerable := s.headroomWithHeld.trim(allowed)
	switch {
	case !s.worthOffering(usable):
		return finding{id: offersHoarded, held: onTheAgent}
	case !s.worthOffering(allowed):
		return finding{id: offersHoarded, held: inItsRole}
	case !s.worthOffering(offerable):
		return finding{id: offersHoarded, held: anywhere}
	}
	return finding{id: open, offerable: offerable}
}
