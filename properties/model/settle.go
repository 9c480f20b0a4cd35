package model

import (
	"slices"
	"time"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A Settle is the account at the end of a wait.
type Settle struct {
	At int
	history.Settle
	// Shortfall is set if the wait expired with nothing unpaid but an offer.
	Shortfall *Shortfall
	Overdraft *Overdraft
	Excesses  []QuotaExcess
	Contest   *Contest
	// Limited and Guarded are set if a quota limit or guarantee kept free resources from a framework.
	Limited, Guarded bool
}

// A Shortfall is free resources that a framework would take, and that no one has been offered.
type Shortfall struct {
	Agent     *Agent
	Framework *Framework
	Role      string
	Resources resources.Set

	ifLeaked, ifPassedOver Cause
	passedOver             bool
}

// Cause is the likeliest reason. If a newcomer was offered the resources
// after all, the allocator had not lost them, but passed the framework over.
func (s *Shortfall) Cause() Cause {
	if s.passedOver {
		return s.ifPassedOver
	}
	return s.ifLeaked
}

// Shortfall returns some resources that must be offered at a time, or nil if there are none.
func (l *Model) Shortfall(now time.Duration) *Shortfall {
	l.now = now
	for _, a := range l.Agents {
		free, _ := a.free()
		if len(free) == 0 {
			continue
		}
		for f, role := range l.claimants {
			if owed := l.owed(f, role, a, free); len(owed) > 0 {
				return &Shortfall{Agent: a, Framework: f, Role: role, Resources: owed}
			}
		}
	}
	return nil
}

func (l *Model) explain(s *Shortfall) {
	s.ifLeaked, s.ifPassedOver = s.Agent.leakCause(s.Resources), l.step().unblock
	if s.ifLeaked <= Declined && l.barredRival(s.Framework, s.Agent, s.Resources) {
		s.ifLeaked = PassedOver
	}
	switch {
	case s.ifPassedOver != 0:
	case l.filtering(s.Framework, s.Role, s.Agent):
		s.ifPassedOver = BeyondFilter
	case len(s.Framework.filters[filterKey{s.Role, s.Agent}]) > 0:
		s.ifPassedOver = Expired
	default:
		s.ifPassedOver = PassedOver
	}
	if s.ifPassedOver == Reactivated {
		s.ifLeaked = Reactivated
	}
	for rival, role := range l.claimants {
		if role == s.Role && !l.allocatable(rival, role, visible(rival, role, s.Resources)) && len(visible(rival, role, s.Resources)) < len(s.Resources) {
			s.ifLeaked, s.ifPassedOver = BehindIncapable, BehindIncapable
		}
	}
	if l.barelyAllocatable(s) {
		s.ifPassedOver = AtMinimum // a probe that takes any size shows that it has not leaked
		if !l.Has(history.OfferFilters) {
			s.ifLeaked = AtMinimum // no probe can take it
		}
	}
}

// barelyAllocatable reports whether a shortfall would be too small with a thousandth less of what it has in several kinds.
func (l *Model) barelyAllocatable(s *Shortfall) bool {
	return slices.ContainsFunc(s.Resources, func(item resources.Item) bool {
		less := s.Resources.Beyond(resources.Of(resources.Item{Kind: item.Kind, Milli: 1}))
		return item.Milli > 0 && item.Milli < s.Resources.Quantity(item.Name) && !l.allocatable(s.Framework, s.Role, less)
	})
}

// Overdraft returns some holding of resources that its agent does not have, or nil.
func (l *Model) Overdraft() *Overdraft {
	for _, a := range l.Agents {
		if o := a.overdraft(); o != nil && a.Link != Removed {
			return o
		}
	}
	return nil
}

// Expired returns the first wait that expired, or nil.
func (l *Model) Expired() *Settle {
	for _, s := range l.Settles {
		if s.Expired {
			return s
		}
	}
	return nil
}

func (l *Model) settle(record history.Settle) {
	if n := len(l.Settles); n > 0 && l.Settles[n-1].Expired {
		l.settleAfterExpiry(l.Settles[n-1].Shortfall)
		return
	}
	s := &Settle{At: l.at, Settle: record}
	l.Settles = append(l.Settles, s)
	l.closePaidDebts()
	if s.Expired {
		due := slices.DeleteFunc(l.Due(), func(d *Debt) bool { return d.Read != 0 && !d.asked })
		for _, d := range due {
			d.OverdueAt = l.at
		}
		if len(due) > 0 {
			return
		}
	}
	if s.Overdraft = l.Overdraft(); s.Expired {
		if s.Shortfall = l.Shortfall(l.now); s.Shortfall != nil {
			l.explain(s.Shortfall)
		}
	} else {
		l.closeAccounts(s)
	}
	l.settledAt, l.fresh = l.at, nil
}

// settleAfterExpiry looks only at whether the probe that follows a shortfall got what was missing.
func (l *Model) settleAfterExpiry(s *Shortfall) {
	if s == nil {
		return
	}
	var offered resources.Set
	for _, o := range l.fresh {
		if o.Agent == s.Agent && o.Framework != s.Framework {
			offered = offered.Plus(o.Resources)
		}
	}
	s.passedOver = offered.Contains(s.Resources)
}

func (l *Model) closeAccounts(s *Settle) {
	l.checkQuotas(s)
	s.Contest = l.contest()
	barred := map[Bar]bool{}
	for _, a := range l.Agents {
		var free resources.Set
		free, a.slack = a.free()
		a.closeReleases(a.slack)
		if len(free) == 0 || !l.Start.Stepped { // on a timed cluster, the allocator may not have run
			continue
		}
		for f, role := range l.claimants {
			switch set := visible(f, role, free); {
			case !l.reaches(f, a):
			case l.allocatable(f, role, set):
				barred[l.bar(f, role, a, set, always)] = true
			case len(set) > 0:
				barred[TooSmall] = true
			}
		}
	}
	for bar := range barred {
		l.Withholding[bar] = append(l.Withholding[bar], l.at)
	}
}

// Quiet reports whether a correct cluster can have nothing more to send in
// this step: no resources may be free, and nothing may rescind an offer.
func (l *Model) Quiet() bool {
	if l.step().rescind != 0 || l.Start.OfferTimeout > 0 {
		return false
	}
	for _, a := range l.Agents {
		if _, free := a.free(); len(free) > 0 && a.Link != Removed {
			return false
		}
	}
	return true
}
