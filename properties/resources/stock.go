package resources

import "slices"

// A Stock is a set that is used up in place. Taking many sets from it makes no garbage, as [Set.Beyond] would.
type Stock struct{ items Set } // some may be empty

// Fill makes the stock hold a set, and nothing else.
func (s *Stock) Fill(o Set) { s.items = append(s.items[:0], o...) }

// Contains reports whether all of a set is left.
func (s *Stock) Contains(o Set) bool { return s.items.Contains(o) }

// Take removes as much of a set as is left. Shared volumes stay, since many can have one.
func (s *Stock) Take(o Set) {
	for i := range o {
		if left := s.items.find(&o[i].Kind); left != nil && !left.Shared {
			left.Milli, left.Ranges = max(left.Milli-o[i].Milli, 0), left.Ranges.without(o[i].Ranges)
		}
	}
}

// Left returns what has not been taken, without shared volumes.
func (s *Stock) Left() Set {
	var left Set
	for i := range s.items {
		if item := &s.items[i]; !item.empty() && !item.Shared {
			left = append(slices.Grow(left, len(s.items)-i), *item)
		}
	}
	return left
}
