package properties

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

type listedAgent = master.Response_GetAgents_Agent

func (s span) compareAgents(list *master.Response_GetAgents, found *differences) {
	listed, recovered := map[*model.Agent]bool{}, map[*model.Agent]bool{}
	for i := range list.Agents {
		entry := &list.Agents[i]
		switch a := s.Agent(entry.AgentInfo.GetID().GetValue()); {
		case a == nil:
			found.add(wrongAgent, s.strangeAgent(&entry.AgentInfo))
		case listed[a]:
			found.add(wrongAgent, Wrong("lists %v twice", a))
		case s.always(a, func(v model.AgentView) bool { return v.Link >= model.Unreachable }) && a.LinkAt <= s.since:
			found.add(wrongAgent, Wrong("lists %v, which is unreachable or was removed", a))
		default:
			listed[a] = true
			found.add(wrongAgent, entryOf(a, cmp.Or(s.agentDiffers(a, entry), s.agentStateDiffers(a, entry))))
		}
	}
	for i := range list.RecoveredAgents {
		info := &list.RecoveredAgents[i]
		switch a := s.Agent(info.GetID().GetValue()); {
		case a == nil: // the registry may still have an agent that an earlier case has wiped
		case listed[a] || recovered[a] || !s.ever(a, func(v model.AgentView) bool { return v.Recovering }):
			found.add(wrongAgent, Wrong("lists %v among the recovered agents, though it has registered", a))
		default:
			recovered[a] = true
			found.add(wrongAgent, entryOf(a, inPart("an agent_info", s.agentInfoDiffers(a, info))))
		}
	}
	for a := range where(s.Agents, func(a *model.Agent) bool { return !listed[a] }) {
		inRegistry := s.always(a, func(v model.AgentView) bool { return v.Link < model.Unreachable })
		if s.surelyListed(a) || inRegistry && !recovered[a] && s.awaitedByNewMaster(a) {
			found.add(wrongAgent, Wrong("lacks %v", a))
		}
	}
}

// strangeAgent says what is wrong with listing an agent whose id the model does not know.
func (p *past) strangeAgent(info *mesos.AgentInfo) error {
	return wrongIf(!p.Joining(info.Hostname), "lists the agent %q on %q, which never registered",
		Fact("agent", info.GetID().GetValue()), info.Hostname)
}

// surelyListed reports whether an agent was registered throughout. One that is away gives way to its successor,
// and with short pings a busy machine can lose one unseen.
func (s span) surelyListed(a *model.Agent) bool {
	registered := func(v model.AgentView) bool { return v.Link < model.Unreachable && !v.Recovering }
	return s.always(a, registered) && !s.replaced(a) && (!s.Start.ShortPings || s.steady(a) && s.overheard())
}

func (s span) awaitedByNewMaster(a *model.Agent) bool {
	away := s.always(a, func(v model.AgentView) bool { return v.Link == model.Away })
	recovering := s.ever(a, func(v model.AgentView) bool { return v.Recovering })
	return recovering && !s.replaced(a) && (away || !s.Start.ShortPings)
}

// replaced reports whether an agent's daemon has registered under another id, or is about to.
func (p *past) replaced(a *model.Agent) bool { return a.Agent != a || p.Joining(a.Hostname) }

// overheard reports whether some framework would have heard of the loss of an agent.
func (s span) overheard() bool {
	for f := range s.views[0].Frameworks {
		if s.listening(f) {
			return true
		}
	}
	return false
}

var (
	pidPattern     = regexp.MustCompile(`^[a-z]+\(\d+\)@(.*)$`)
	versionPattern = regexp.MustCompile(`^\d+\.\d+\.\d+`)
)

// identityDiffers compares what an agent has declared, and the form of its resources.
func (p *past) identityDiffers(a *model.Agent, got *listedAgent) error {
	known := p.of(a)
	known.first = cmp.Or(known.first, got)
	address := fmt.Sprint(a.IP, ":", got.AgentInfo.GetPort())
	pid := pidPattern.FindStringSubmatch(got.GetPID())
	sameBuild := got.Version == known.first.Version || p.suffered(a, history.Upgrade)
	return cmp.Or(
		inPart("an agent_info", p.agentInfoDiffers(a, &got.AgentInfo)),
		wrongIf(pid == nil || pid[1] != address, "has %s %q, though the agent is at %s",
			Fact("field", "pid"), got.GetPID(), address),
		wrongIf(!versionPattern.MatchString(got.Version), "has %s %q, which is none",
			Fact("field", "version"), got.Version),
		wrongIf(!sameBuild, "has %s %q, which was %q", Fact("field", "version"), got.Version, known.first.Version),
		lacksIf(got.RegisteredTime == nil, "registered_time"),
		illFormed("total_resources", got.TotalResources, true),
		illFormed("allocated_resources", got.AllocatedResources, true),
		illFormed("offered_resources", got.OfferedResources, true))
}

// agentDiffers compares what calls have done to an agent, at whichever moment it was described.
func (p *past) agentDiffers(a *model.Agent, got *listedAgent) error {
	known := p.of(a)
	return cmp.Or(
		lacksIf(got.Deactivated == nil && p.Has(history.Draining) && a.Deactivated != 0, "deactivated"),
		flagDiffers("deactivated", got.GetDeactivated(), known.deactivated, true),
		p.totalDiffers(a, got.TotalResources, known.totals),
		hasIf(got.DrainInfo != nil && len(known.drains) == 0, "drain_info"),
		hasIf(got.DrainInfo == nil && got.EstimatedDrainStartTime != nil, "estimated_drain_start_time"),
		drainDiffers(got.DrainInfo, known.drains))
}

func drainDiffers(got *mesos.DrainInfo, asked []mesos.DrainConfig) error {
	if got == nil {
		return nil
	}
	state := got.GetState()
	return cmp.Or(
		wrongIf(state != mesos.DrainState_DRAINING && state != mesos.DrainState_DRAINED, "has %s %v",
			Fact("field", "drain_info.state"), state),
		inPart("a drain_info.config", matchesAny(asked, func(want mesos.DrainConfig) error {
			return compareFields(got.Config, want)
		})))
}

// grownPrefix begins the name of the attribute that an agent gains, with one cpu, each time that it grows.
const grownPrefix = "grown"

func (p *past) agentInfoDiffers(a *model.Agent, got *mesos.AgentInfo) error {
	described, first := p.described(a), p.of(a).first
	port := got.GetPort()
	if described.Info != nil && a.ID == described.ID {
		port = described.Info.GetPort()
	} else if first != nil {
		port = first.AgentInfo.GetPort()
	}
	attributes := map[string]string{}
	for _, attribute := range slices.Backward(got.Attributes) { // the first of a name counts
		attributes[attribute.Name] = attribute.GetText().GetValue()
		if attribute.Text == nil {
			attributes[attribute.Name] = history.NotText
		}
		if (attribute.Text != nil) != (attribute.Type == mesos.TEXT) {
			return Wrong("has %s %v for %q", Fact("field", "attributes.type"), attribute.Type, attribute.Name)
		}
	}
	want, _ := resources.FromProto(described.Resources)
	if p.suffered(a, history.Grow) {
		before := len(attributes)
		maps.DeleteFunc(attributes, func(name, _ string) bool { return strings.HasPrefix(name, grownPrefix) })
		want = want.Plus(resources.Of(resources.Scalar("cpus", float64(before-len(attributes)))))
	}
	declared, malformed := resources.FromProto(got.Resources)
	// Operations change an agent's total, and never what it has declared.
	sameResources := declared.Equal(want) || want.Any(converted) && plain(declared).Equal(plain(want))
	return cmp.Or(
		compareFields(*got, mesos.AgentInfo{Hostname: a.Hostname}, "id", "port", "resources", "attributes", "domain"),
		wrongIf(got.GetPort() != port, "has %s %d, which should be %d", Fact("field", "port"), got.GetPort(), port),
		wrongIf(!maps.Equal(attributes, described.Attributes), "has %s %q, which should be %q",
			Fact("field", "attributes"), attributes, described.Attributes),
		wrongIf(malformed != nil, "has a malformed %v", malformed),
		illFormed("resources", got.Resources, false),
		wrongIf(!sameResources, "has %s %v, which should be %v", Fact("field", "resources"), declared, want))
}

func converted(k resources.Kind) bool {
	return k.IsVolume() || k.Reservations != "" && !k.Reservations.Top().Static
}

// plain takes the reservations and volumes off some resources.
func plain(set resources.Set) resources.Set {
	return set.Map(func(k resources.Kind) resources.Kind { return resources.Kind{Name: k.Name} })
}

// totalDiffers requires one of some totals. An operation that did not reach its agent may be undone.
func (p *past) totalDiffers(a *model.Agent, list []mesos.Resource, totals []resources.Set) error {
	all := allocationsOf(list)
	got := all[""]
	return cmp.Or(hasIf(len(all) > 1, "total_resources that are allocated or malformed"),
		matchesAny(totals, func(want resources.Set) error {
			same := got.Equal(want) || p.of(a).unconfirmed && plain(got).Equal(plain(want))
			return wrongIf(!same, "has %s %v, which should be %v", Fact("field", "total_resources"), got, want)
		}))
}

// agentStateDiffers compares the rest.
func (s span) agentStateDiffers(a *model.Agent, got *listedAgent) error {
	ever := func(holds func(model.AgentView) bool) bool { return s.ever(a, holds) }
	deactivated := ever(func(v model.AgentView) bool { return v.Deactivated })
	mayBeActive := ever(func(v model.AgentView) bool { return v.Link <= model.Returning && !v.Deactivated })
	// An agent is active for a moment before a master deactivates it again, or after it has died unnoticed.
	unsettled := !s.always(a, func(v model.AgentView) bool { return v.Link != model.Returning }) || a.LinkAt > s.since
	var totals []resources.Set
	ever(func(v model.AgentView) bool {
		totals = append(totals, v.Total)
		return false
	})
	if s.Round.Raced || unsettled {
		totals = s.of(a).totals
	}
	used, offered := newBounds(), newBounds()
	offered.open = s.offersUnheard()
	// No settle waits for the offer of a shared volume, which can come while all of it is in use.
	for role := range allocationsOf(got.OfferedResources) {
		for _, total := range totals {
			shared := total.Where(func(k resources.Kind) bool { return k.Shared })
			offered.add(model.Holding{Role: role, Resources: shared})
		}
	}
	for _, h := range s.holdings(a) {
		if h.Offered {
			offered.add(h)
		} else {
			used.add(h)
		}
	}
	return cmp.Or(
		flagDiffers("active", got.Active, mayBeActive || unsettled, deactivated || !s.steady(a)),
		flagDiffers("deactivated", got.GetDeactivated(),
			deactivated, ever(func(v model.AgentView) bool { return !v.Deactivated })),
		lacksIf(got.DrainInfo == nil && s.always(a, func(v model.AgentView) bool { return v.Draining }), "drain_info"),
		hasIf(got.DrainInfo != nil && !ever(func(v model.AgentView) bool { return v.Draining }), "drain_info"),
		s.totalDiffers(a, got.TotalResources, totals),
		used.differs("allocated_resources", allocationsOf(got.AllocatedResources)),
		offered.differs("offered_resources", allocationsOf(got.OfferedResources)))
}

// offersUnheard reports whether the history may lack some offer.
func (s span) offersUnheard() bool {
	for _, v := range s.views {
		for f, seen := range v.Frameworks {
			if seen.Stream != nil && s.mayMissEvents(f) {
				return true
			}
		}
	}
	return false
}
