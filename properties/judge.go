package properties

import (
	"reflect"
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A Judge follows one history, live or saved, with some properties.
type Judge struct {
	*model.Model
	properties []Property
	checkers   []*Checker // one for each property
	listeners  map[reflect.Type][]*listener
	open       []*Wait
	overdue    bool // some wait was due when time ran out
}

// A listener is given transitions of one type until it is done.
type listener struct {
	hear func(transition any)
	done bool
}

// NewJudge returns a judge that has seen nothing.
//
// Pass the whole [Catalogue] even to learn of one property: the others say what to wait for, and where to stop.
func NewJudge(properties []Property) *Judge {
	j := &Judge{Model: model.New(), properties: properties, listeners: map[reflect.Type][]*listener{}}
	j.Listener = j.announce
	own := &Checker{Model: j.Model, judge: j}
	On(own, j.read)
	On(own, j.settled)
	On(own, j.retriesLost)
	for _, p := range properties {
		c := &Checker{Model: j.Model, judge: j}
		j.checkers = append(j.checkers, c)
		if p.Watch != nil {
			p.Watch(c)
		}
	}
	// These come last, to include the waits that the same transition opens.
	On(own, func(model.Subscribed) { j.allowRetries() })
	On(own, func(model.AgentReturning) { j.allowRetries() })
	return j
}

// Replay returns a judge that has followed a whole history.
func Replay(h history.History, properties []Property) *Judge {
	j := NewJudge(properties)
	j.History = make(history.History, 0, len(h))
	for i := range h {
		j.Apply(h[i])
	}
	return j
}

// listen has a function called at each transition of one type, until it returns false.
func listen[T model.Transition](j *Judge, hear func(T) bool) {
	l, key := &listener{}, reflect.TypeFor[T]()
	l.hear = func(transition any) { l.done = !hear(transition.(T)) }
	j.listeners[key] = append(j.listeners[key], l)
}

func (j *Judge) announce(transition any) {
	key := reflect.TypeOf(transition)
	for _, l := range j.listeners[key] {
		l.hear(transition)
	}
	j.listeners[key] = slices.DeleteFunc(j.listeners[key], func(l *listener) bool { return l.done })
}

// MissingOffer returns the shortfall on which a wait expired while nothing else was overdue, or nil.
func (j *Judge) MissingOffer() *model.Shortfall {
	if s := j.Expired(); s != nil && !j.overdue {
		return s.Shortfall
	}
	return nil
}

// judges reports whether a property can be judged on the history.
func (j *Judge) judges(p Property) bool {
	met := Untainted // as far as the history as a whole decides
	if !j.Start.Abridged {
		met |= WholeMessages
	}
	if len(j.Settles) > 0 {
		met |= Settles
	}
	if !j.Start.Shared {
		met |= OnlyClient
	}
	return p.Assumes&^met == 0 && p.DisabledBy(j.Start.Disabled) == ""
}

// findings runs what a property leaves for the end of the history, and leaves its checker as it was.
func (j *Judge) findings(i int) (exercised []int, violations []Violation) {
	p, c := j.properties[i], j.checkers[i]
	if !j.judges(p) {
		return nil, nil
	}
	live := *c
	defer func() { *c = live }()
	for _, check := range c.finals {
		check()
	}
	if p.Check != nil {
		p.Check(c)
	}
	return c.exercised, c.violations
}
