package resources

import (
	"cmp"
	"slices"
)

// A Range is the numbers from Begin to End, both included.
type Range struct{ Begin, End uint64 }

// Ranges are sorted, and neither overlap nor touch.
type Ranges []Range

func (r Ranges) union(o Ranges) Ranges {
	if len(o) == 0 {
		return r
	}
	all := slices.Concat(r, o)
	slices.SortFunc(all, func(a, b Range) int { return cmp.Compare(a.Begin, b.Begin) })
	merged := all[:1]
	for _, next := range all[1:] {
		last := &merged[len(merged)-1]
		if next.Begin <= last.End || next.Begin-1 == last.End {
			last.End = max(last.End, next.End)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func (r Ranges) without(o Ranges) Ranges {
	if len(o) == 0 {
		return r
	}
	var left Ranges
next:
	for _, piece := range r {
		for ; len(o) > 0 && o[0].Begin <= piece.End; o = o[1:] {
			cut := o[0]
			if cut.End < piece.Begin {
				continue
			}
			if cut.Begin > piece.Begin {
				left = append(left, Range{piece.Begin, cut.Begin - 1})
			}
			if cut.End >= piece.End {
				continue next
			}
			piece.Begin = cut.End + 1
		}
		left = append(left, piece)
	}
	return left
}
