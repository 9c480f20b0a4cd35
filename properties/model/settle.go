package model

import (
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A Settle is the end of a wait.
type Settle struct {
	At int
	history.Settle
	Shortfall *Shortfall // only if the wait expired
	Overdraft *Overdraft
}

// Expired returns the wait that expired, or nil. No settle after it counts.
func (m *Model) Expired() *Settle {
	if n := len(m.Settles); n > 0 && m.Settles[n-1].Expired {
		return m.Settles[n-1]
	}
	return nil
}

func (m *Model) settle(record history.Settle) {
	m.checkFailovers()
	if m.Problem != "" {
		return
	}
	if expired := m.Expired(); expired != nil {
		expired.Shortfall.seeProbe(m.Round.Offers)
		return
	}
	s := Settled{Settle: &Settle{At: m.At, Settle: record, Overdraft: m.Overdraft()}}
	m.Settles = append(m.Settles, s.Settle)
	if s.Expired {
		s.Shortfall = m.Shortfall(m.Now)
	} else {
		s.Withheld = m.closeRounds()
	}
	m.emit(s)
	m.Round = Round{Since: m.At}
}

func (m *Model) closeRounds() (withheld []Bar) {
	for _, a := range m.Agents {
		free := a.closeRound()
		if len(free) > 0 && m.Start.Stepped { // on a timed cluster, the allocator may not have run
			withheld = append(withheld, m.withholding(a, free)...)
		}
	}
	return withheld
}

// seeProbe looks at whether the offers that followed a shortfall gave another framework what was missing.
func (s *Shortfall) seeProbe(offers []*Offer) {
	if s == nil {
		return
	}
	var offered resources.Set
	for _, o := range offers {
		if o.Agent == s.Agent && o.Framework != s.Framework {
			offered = offered.Plus(o.Resources)
		}
	}
	s.OfferedToOther = offered.Contains(s.Resources)
}
