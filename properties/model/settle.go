package model

import (
	"github.com/mesoscheck/mesoscheck/properties/history"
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
	if m.Expired() != nil {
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
