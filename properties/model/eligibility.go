package model

import (
	"slices"
	"time"

	"github.com/mesoscheck/mesoscheck/properties/eligibility"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// Eligibility says who may be offered what, and who must be. It never predicts whom the allocator picks.
type Eligibility struct {
	line    *Timeline
	agents  *AgentSet
	clients *FrameworkSet
	quotas  *Quotas
	minimum eligibility.Minimum
}

// A Bar is why resources on an agent must not be offered to a framework. The zero Bar is none.
type Bar struct {
	Kind          BarKind
	Framework     *Framework
	Agent         *Agent
	Since         int     // the record that made a suppression or a filter
	RefuseSeconds float64 // as a filter asked
	// FilterCleared is set if an agent's new attributes have cleared a filter of the role since it was suppressed.
	FilterCleared bool
}

// A BarKind tells bars apart.
type BarKind int

// The kinds of bar.
const (
	NoBar BarKind = iota
	NotItsRole
	AgentAbsent
	AgentDeactivated
	Suppressed
	Constrained
	Filtered
	TooSmall
)

// bar says why a framework must not be offered some resources.
// Only restrictions for which binds is true, given the record that made them, count.
func (e *Eligibility) bar(f *Framework, role string, a *Agent, offer resources.Set, binds func(since int) bool) Bar {
	b, suppression := Bar{Framework: f, Agent: a}, f.suppressed[role]
	hides := func(filter *filter) bool {
		return filter.sure && e.line.Now < filter.until && filter.resources.Contains(offer) && binds(filter.since)
	}
	switch {
	case !slices.Contains(f.Roles, role) && binds(f.infoAt):
		b.Kind = NotItsRole
	case a.Link >= Away && a.LinkAt < e.line.Round.Since:
		b.Kind = AgentAbsent
	case a.Deactivated != 0 && binds(a.Deactivated):
		b.Kind = AgentDeactivated
	case suppression.sure && (suppression.since < a.LinkAt || binds(suppression.since)):
		b.Kind, b.Since, b.FilterCleared = Suppressed, suppression.since, suppression.filterCleared
	case !f.admitted[role].Admits(a.Described.Attributes) && binds(f.infoAt):
		b.Kind = Constrained
	default:
		filters := f.filters[filterKey{role, a}]
		if i := slices.IndexFunc(filters, hides); i >= 0 {
			b.Kind, b.Since, b.RefuseSeconds = Filtered, filters[i].since, filters[i].asked
		}
	}
	return b
}

func always(int) bool { return true }

// reaches reports whether the master offers an agent to a framework at all.
func (e *Eligibility) reaches(f *Framework, a *Agent) bool {
	_, missing := eligibility.Master{FiltersGPUs: e.line.Start.FiltersGPUs}.Missing(&f.Info, a.Total, nil)
	return !missing
}

// Allocatable reports whether resources are enough to be offered to a framework in a role.
func (e *Eligibility) Allocatable(f *Framework, role string, set resources.Set) bool {
	return e.minimum.For(&f.Info, role).Admits(set)
}

// Owed is the part of an agent's free resources that must be offered to someone,
// because this framework would take it in this role.
func (e *Eligibility) Owed(f *Framework, role string, a *Agent, free resources.Set) resources.Set {
	if a.Link != Connected || a.Deactivated != 0 || f.suppressed[role].since != 0 {
		return nil
	}
	if !f.admitted[role].Admits(a.Described.Attributes) || !e.reaches(f, a) {
		return nil
	}
	owed := e.quotas.allow(role, eligibility.Visible(&f.Info, role, free))
	for _, filter := range f.filters[filterKey{role, a}] {
		if e.line.Now <= filter.expiry {
			owed = owed.Beyond(filter.resources)
		}
	}
	if !e.Allocatable(f, role, owed) {
		return nil
	}
	return owed
}

// RivalBarred reports whether some framework other than f has turned these resources down, or cannot have them.
func (e *Eligibility) RivalBarred(f *Framework, a *Agent, set resources.Set) bool {
	for rival, role := range e.clients.Claimants {
		if rival == f {
			continue
		}
		if e.bar(rival, role, a, set, always).Kind != NoBar || len(eligibility.Visible(&rival.Info, role, set)) == 0 {
			return true
		}
	}
	return false
}

// withholding lists the bars that keep an agent's free resources from frameworks.
func (e *Eligibility) withholding(a *Agent, free resources.Set) (bars []Bar) {
	for f, role := range e.clients.Claimants {
		switch set := eligibility.Visible(&f.Info, role, free); {
		case len(set) == 0 || !e.reaches(f, a):
		case e.Allocatable(f, role, set):
			bars = append(bars, e.bar(f, role, a, set, always))
		default:
			bars = append(bars, Bar{Kind: TooSmall, Framework: f, Agent: a})
		}
	}
	return bars
}

// A Shortfall is free resources that a framework would take, and that no one has been offered.
type Shortfall struct {
	Agent     *Agent
	Framework *Framework
	Role      string
	Resources resources.Set
}

// Shortfall returns some resources that must be offered at a time, or nil if there are none.
func (e *Eligibility) Shortfall(now time.Duration) *Shortfall {
	e.line.Now = now
	for _, a := range e.agents.Agents {
		free, _ := a.Free()
		if len(free) == 0 {
			continue
		}
		for f, role := range e.clients.Claimants {
			if owed := e.Owed(f, role, a, free); len(owed) > 0 {
				return &Shortfall{Agent: a, Framework: f, Role: role, Resources: owed}
			}
		}
	}
	return nil
}

// ShortfallsLike lists a shortfall, and then what its framework is owed in the same role on each other agent.
func (e *Eligibility) ShortfallsLike(s *Shortfall) []*Shortfall {
	all := []*Shortfall{s}
	for _, a := range e.agents.Agents {
		free, _ := a.Free()
		if owed := e.Owed(s.Framework, s.Role, a, free); a != s.Agent && len(owed) > 0 {
			all = append(all, &Shortfall{Agent: a, Framework: s.Framework, Role: s.Role, Resources: owed})
		}
	}
	return all
}

// OfferedToOtherIn reports whether some offers gave another framework what was missing. It had not leaked, then.
func (s *Shortfall) OfferedToOtherIn(offers []*Offer) bool {
	var offered resources.Set
	for _, o := range offers {
		if o.Agent == s.Agent && o.Framework != s.Framework {
			offered = offered.Plus(o.Resources)
		}
	}
	return offered.Contains(s.Resources)
}

// Quiet reports whether a correct cluster can have nothing more to send in this round:
// no resources may be free, and nothing may rescind an offer.
func (e *Eligibility) Quiet() bool {
	mayHaveFree := func(a *Agent) bool {
		_, free := a.Free()
		return len(free) > 0 && a.Link != Removed
	}
	mayRescind := e.line.Round.rescinds != 0 || e.line.Start.OfferTimeout > 0
	return !mayRescind && !slices.ContainsFunc(e.agents.Agents, mayHaveFree)
}
