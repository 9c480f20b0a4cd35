package properties

import (
	"fmt"
	"iter"
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A Violation is one way in which a history breaks a property.
type Violation struct {
	Property string `json:"property"`
	// Kind tells apart the ways to break one property. Shrinking holds it fixed, and known defects name it.
	Kind   string `json:"kind"`
	Detail string `json:"detail"`
	At     int    `json:"record"` // the index of the record that shows it
	// Absence is set if it rests on an expired wait.
	Absence bool `json:"absence,omitempty"`
}

// A Checker gives a property the ledger of one history, and takes its findings.
// Each finding names the record that it rests on.
type Checker struct {
	*model.Model
	exercised  []int
	violations []Violation
}

// Exercised notes that the property was put to the test.
func (c *Checker) Exercised(at int) { c.exercised = append(c.exercised, at) }

// Violation notes that the property was put to the test and broken.
func (c *Checker) Violation(at int, kind, format string, args ...any) {
	c.Exercised(at)
	settle := c.History[at].Settle
	c.violations = append(c.violations, Violation{
		Kind: kind, Detail: fmt.Sprintf(format, args...), At: at, Absence: settle != nil && settle.Expired,
	})
}

// Require notes that the property was put to the test, and that it was broken unless it holds.
func (c *Checker) Require(holds bool, at int, kind, format string, args ...any) {
	if holds {
		c.Exercised(at)
	} else {
		c.Violation(at, kind, format, args...)
	}
}

// Paid requires that a debt was paid before its wait expired. It reports whether it was paid.
func (c *Checker) Paid(d *model.Debt, kind string) bool {
	switch {
	case d.OverdueAt != 0:
		c.Violation(d.OverdueAt, kind, "%v (waited %v)", d, c.waited(d.OverdueAt))
	case d.PaidAt != 0:
		c.Exercised(d.PaidAt)
	}
	return d.OverdueAt == 0 && d.PaidAt != 0
}

// Kept requires that every debt of one promise was paid.
func (c *Checker) Kept(p model.Promise, kind string) {
	for _, d := range c.Debts {
		if d.Promise == p {
			c.Paid(d, kind)
		}
	}
}

// Reoffered requires that resources which are due for one of these causes were offered.
func (c *Checker) Reoffered(causes ...model.Cause) {
	for _, r := range c.Releases {
		if r.OfferedAt != 0 && slices.Contains(causes, r.Cause) {
			c.Exercised(r.OfferedAt)
		}
	}
	if s := c.Expired(); s != nil && s.Shortfall != nil && slices.Contains(causes, s.Shortfall.Cause()) {
		short := s.Shortfall
		kind := "not-offered"
		switch short.Cause() {
		case model.BehindIncapable:
			kind = "behind-incapable-framework"
		case model.AtMinimum:
			kind = "exactly-the-minimum"
		}
		c.Violation(s.At, kind, "%v: %v are free and owed to %v, but were not offered within %v",
			short.Agent, short.Resources, short.Framework, c.waited(s.At))
	}
}

// Barred requires that no offer was made in spite of a bar.
func (c *Checker) Barred(bar model.Bar, though string) {
	c.exercised = append(c.exercised, c.Withholding[bar]...)
	for _, o := range c.Offers {
		if o.Despite == bar {
			c.Violation(o.At, "offered", "%v was offered %v (%v: %v) in role %s, though %s", o.Framework, o, o.Agent, o.Resources, o.Role, though)
		}
	}
}

// Validated requires that valid calls on a subject succeed, and that invalid ones get a 4xx status.
func (c *Checker) Validated(subject model.Subject) {
	for _, r := range c.Rulings {
		switch {
		case r.Subject != subject:
		case r.Flaw == "":
			c.Require(r.OK(), r.At, "valid-call-refused", "a valid %v got %d %q", r.Exchange, r.Status, r.ReplyText)
		default:
			c.Require(r.Refused(), r.At, "accepted-"+string(r.Flaw), "an invalid %v (%s) got %d", r.Exchange, r.Flaw, r.Status)
		}
	}
}

// CallsWith yields the scheduler calls whose envelope has one of these flaws.
func (c *Checker) CallsWith(flaws ...model.Flaw) iter.Seq[*model.Exchange] {
	return where(c.Exchanges, func(x *model.Exchange) bool { return x.OperatorCall == nil && slices.Contains(flaws, x.Flaw) })
}

// AcceptsWith yields the ACCEPT calls whose offer ids have one of these flaws.
func (c *Checker) AcceptsWith(flaws ...model.Flaw) iter.Seq[*model.Accept] {
	return where(c.Accepts, func(a *model.Accept) bool { return slices.Contains(flaws, a.Flaw) })
}

func (c *Checker) waited(at int) fmt.Stringer {
	const tenth = 100_000_000
	waited := c.History[at].Settle.Waited
	if waited > tenth {
		return waited.Truncate(tenth)
	}
	return waited.Truncate(tenth / 100)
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
