// Package resources is exact arithmetic on Mesos resources. Scalars are
// integer thousandths, ranges are interval sets, and taking away what is not
// there is reported.
package resources

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/internal/order"
)

// A Kind is everything about a resource but its amount. Resources of one kind merge.
type Kind struct {
	Name         string
	Reservations Reservations
	Volume       Volume // zero unless this is a persistent volume
	Shared       bool
}

// A Volume identifies a persistent volume.
type Volume struct{ ID, Principal, Path string }

// IsVolume reports whether the kind is a persistent volume.
func (k Kind) IsVolume() bool { return k.Volume.ID != "" }

// Role is the role that the kind is reserved for, or "" if it is unreserved.
func (k Kind) Role() string { return k.Reservations.Top().Role }

// UsableBy reports whether the kind may be allocated to a role: it is
// unreserved, or reserved for that role or one of its ancestors.
func (k Kind) UsableBy(role string) bool { return k.Reservations == "" || Within(role, k.Role()) }

// Within reports whether role is ancestor or lies below it.
func Within(role, ancestor string) bool {
	return role == ancestor || strings.HasPrefix(role, ancestor+"/")
}

func (k *Kind) compare(o *Kind) int {
	switch {
	case k.Reservations != o.Reservations:
		return cmp.Compare(k.Reservations, o.Reservations)
	case k.Name != o.Name:
		return cmp.Compare(k.Name, o.Name)
	case *k == *o:
		return 0
	}
	return cmp.Or(cmp.Compare(k.Volume.ID, o.Volume.ID), cmp.Compare(k.Volume.Principal, o.Volume.Principal),
		cmp.Compare(k.Volume.Path, o.Volume.Path), order.FalseFirst(k.Shared, o.Shared))
}

// An Item is an amount of one kind: a scalar or ranges.
type Item struct {
	Kind
	Milli  int64 // a scalar, in thousandths
	Ranges Ranges
}

func (i Item) empty() bool { return i.Milli <= 0 && len(i.Ranges) == 0 }

// A Set holds at most one item of each kind, sorted, none of them empty.
// Its methods never change it. Nil is the empty set.
//
// A shared volume is either in a set or not: adding it twice does not double it.
type Set []Item

// Of returns the sum of items.
func Of(items ...Item) Set {
	return sumOf(slices.Clone(items))
}

// sumOf is [Of], but takes the list for its result.
func sumOf(items []Item) Set {
	items = slices.DeleteFunc(items, Item.empty)
	if len(items) == 0 {
		return nil
	}
	slices.SortFunc(items, func(a, b Item) int { return a.compare(&b.Kind) })
	s := items[:1]
	for _, item := range items[1:] {
		if last := &s[len(s)-1]; last.Kind == item.Kind {
			*last = add(*last, item)
		} else {
			s = append(s, item)
		}
	}
	return slices.Clip(s)
}

// Scalar returns an unreserved scalar such as cpus.
func Scalar(name string, value float64) Item {
	return Item{Kind: Kind{Name: name}, Milli: Milli(value)}
}

// Plus returns the sum. Ranges that overlap are counted once.
func (s Set) Plus(o Set) Set {
	switch {
	case len(s) == 0:
		return o
	case len(o) == 0:
		return s
	}
	return combine(s, o, add)
}

func add(a, b Item) Item {
	if a.Shared {
		return Item{Kind: a.Kind, Milli: max(a.Milli, b.Milli)}
	}
	return Item{a.Kind, a.Milli + b.Milli, a.Ranges.union(b.Ranges)}
}

// Beyond returns what s has more of than o.
func (s Set) Beyond(o Set) Set {
	if len(s) == 0 || len(o) == 0 {
		return s
	}
	return combine(s, o, func(a, b Item) Item {
		return Item{a.Kind, max(a.Milli-b.Milli, 0), a.Ranges.without(b.Ranges)}
	})
}

// Minus returns the difference, and whether s contained all of o.
func (s Set) Minus(o Set) (Set, bool) { return s.Beyond(o), s.Contains(o) }

// Common returns what is in both sets.
func (s Set) Common(o Set) Set {
	if o.Contains(s) {
		return s
	}
	return combine(s, o, func(a, b Item) Item {
		return Item{a.Kind, min(a.Milli, b.Milli), a.Ranges.without(a.Ranges.without(b.Ranges))}
	})
}

// Contains reports whether all of o is in s. A volume counts only as a whole.
func (s Set) Contains(o Set) bool {
	for i := range o {
		want := &o[i]
		have := s.find(&want.Kind)
		if have == nil || have.Milli < want.Milli || want.IsVolume() && have.Milli != want.Milli ||
			len(want.Ranges.without(have.Ranges)) > 0 {
			return false
		}
	}
	return true
}

// Equal reports whether the sets are the same.
func (s Set) Equal(o Set) bool {
	return slices.EqualFunc(s, o, func(a, b Item) bool {
		return a.Kind == b.Kind && a.Milli == b.Milli && slices.Equal(a.Ranges, b.Ranges)
	})
}

// Get returns the item of a kind, which is empty if the set has none.
func (s Set) Get(k Kind) Item {
	if item := s.find(&k); item != nil {
		return *item
	}
	return Item{Kind: k}
}

func (s Set) find(k *Kind) *Item {
	for i := range s {
		if s[i].Name == k.Name && s[i].Kind == *k {
			return &s[i]
		}
	}
	return nil
}

// Where returns the items whose kind is kept.
func (s Set) Where(keep func(Kind) bool) Set {
	first := slices.IndexFunc(s, func(i Item) bool { return !keep(i.Kind) })
	if first < 0 {
		return s
	}
	kept := append(Set(nil), s[:first]...)
	for _, item := range s[first+1:] {
		if keep(item.Kind) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Any reports whether some item's kind matches.
func (s Set) Any(match func(Kind) bool) bool {
	return slices.ContainsFunc(s, func(i Item) bool { return match(i.Kind) })
}

// Map returns the set with each kind changed.
func (s Set) Map(change func(Kind) Kind) Set {
	items := slices.Clone(s)
	for i := range items {
		items[i].Kind = change(items[i].Kind)
	}
	return sumOf(items)
}

// Quantity is the sum, in thousandths, of all scalars of a name, however they are reserved.
func (s Set) Quantity(name string) int64 {
	var sum int64
	for _, item := range s {
		if item.Name == name {
			sum += item.Milli
		}
	}
	return sum
}

// combine merges two sorted sets, calling f for each kind with an empty item for the side that lacks it.
func combine(s, o Set, f func(a, b Item) Item) Set {
	var out Set
	for len(s) > 0 || len(o) > 0 {
		first := order.FalseFirst(len(s) == 0, len(o) == 0)
		if first == 0 {
			first = s[0].compare(&o[0].Kind)
		}
		var a, b Item
		if first <= 0 {
			a, s = s[0], s[1:]
			b.Kind = a.Kind
		}
		if first >= 0 {
			b, o = o[0], o[1:]
			a.Kind = b.Kind
		}
		if item := f(a, b); !item.empty() {
			out = append(slices.Grow(out, 1+max(len(s), len(o))), item)
		}
	}
	return out
}
