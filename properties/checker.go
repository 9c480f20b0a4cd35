package properties

import (
	"fmt"
	"iter"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A Checker gives a property the model of one history, and takes its findings.
// Each finding names the record that it rests on.
type Checker struct {
	*model.Model
	judge      *Judge
	finals     []func()
	exercised  []int
	violations []Violation
}

// On has a function called at each transition of one type. Use it in [Property.Watch].
func On[T model.Transition](c *Checker, react func(T)) {
	listen(c.judge, func(t T) bool {
		react(t)
		return true
	})
}

// Finally has a function called after the last record.
func (c *Checker) Finally(check func()) { c.finals = append(c.finals, check) }

// Exercised notes that the property was put to the test.
func (c *Checker) Exercised(at int) { c.exercised = append(c.exercised, at) }

// ExercisedIf is [Checker.Exercised] under a condition.
func (c *Checker) ExercisedIf(tested bool, at int) {
	if tested {
		c.Exercised(at)
	}
}

// Violation notes that the property was put to the test and broken. The agents, frameworks, offers, tasks,
// executors, operations and calls among the arguments become its subjects; see also [Fact].
func (c *Checker) Violation(at int, kind, format string, args ...any) {
	c.Exercised(at)
	settle := c.History[at].Settle
	v := Violation{Kind: kind, Detail: fmt.Sprintf(format, args...), At: at, Absence: settle != nil && settle.Expired}
	v.note(&message{args: args})
	c.violations = append(c.violations, v)
}

// Require notes that the property was put to the test, and that it was broken unless it holds.
func (c *Checker) Require(holds bool, at int, kind, format string, args ...any) {
	if holds {
		c.Exercised(at)
	} else {
		c.Violation(at, kind, format, args...)
	}
}

// onCall has a function called before the model follows a call of a framework that the master took in.
func onCall(c *Checker, react func(*model.Exchange)) {
	On(c, func(e model.SchedulerCalled) {
		if e.Taken() && e.Framework != nil {
			react(e.Exchange)
		}
	})
}

// onAwaited has a function called when the client has time to wait for something.
func onAwaited(c *Checker, what history.Awaited, react func()) {
	On(c, func(e model.Awaited) {
		if e.What == what {
			react()
		}
	})
}

func where[T any](list []T, keep func(T) bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, item := range list {
			if keep(item) && !yield(item) {
				return
			}
		}
	}
}
