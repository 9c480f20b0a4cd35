package driver

import (
	"slices"
	"sync"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A race is calls of different actors that are sent at once.
type race struct {
	step   history.Step
	actors []string
	calls  []*outgoing
}

func (p *play) racing(actor string) bool {
	return p.race != nil && slices.Contains(p.race.actors, actor)
}

func (p *play) enterRace(step history.Step, d deed) {
	if p.race == nil {
		p.race = &race{step: step}
	} else {
		p.race.step.Text, p.race.step.Race = p.race.step.Text+", while "+step.Text, true
	}
	p.race.actors = append(p.race.actors, d.actor)
	p.countStep()
	d.do()
}

func (p *play) runRace() {
	r := p.race
	if r == nil {
		return
	}
	p.race = nil
	if len(r.actors) == 1 {
		p.result.Departures = append(p.result.Departures, Departure{Step: r.step.Number, Text: "its call was sent alone, with none to race"})
	}
	p.record(history.Record{Step: &r.step})
	var senders sync.WaitGroup
	for _, out := range r.calls {
		senders.Go(func() { p.transmit(out) })
	}
	senders.Wait()
	if !slices.ContainsFunc(r.calls, func(out *outgoing) bool { return out.record.Exchange.Status == 0 }) {
		p.noteOvertaken(r.calls...)
	}
	// The operator's call goes last: an offer that it took from under a framework's call is noted there.
	for _, operatorsTurn := range []bool{false, true} {
		for _, out := range those(r.calls, func(out *outgoing) bool { return (out.record.OperatorCall != nil) == operatorsTurn }) {
			out.record.Exchange.Raced = r.step.Race
			p.record(out.record)
		}
	}
	p.settle(true)
}
