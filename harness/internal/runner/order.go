package runner

import (
	"cmp"
	"iter"
	"slices"

	"github.com/mesoscheck/mesoscheck/cases"
)

const (
	// mostSorted bounds the cases that are drawn ahead of their turn.
	mostSorted = 1000
	// timedBatch is how many cases of a timed run are grouped at once.
	// More would leave whole shapes unplayed at its end.
	timedBatch = 40
)

// slowFirst keeps a short run from ending on a long wait.
func slowFirst(source iter.Seq[cases.Case]) iter.Seq[cases.Case] {
	all := slices.Collect(source)
	fast := slices.DeleteFunc(slices.Clone(all), cases.Case.Slow)
	return slices.Values(append(slices.DeleteFunc(all, func(c cases.Case) bool { return !c.Slow() }), fast...))
}

// byShape yields cases with their indexes, those of one shape together. Shapes come in order of appearance.
func byShape(all []cases.Case) iter.Seq2[int, cases.Case] {
	first, rank, order := map[string]int{}, make([]int, len(all)), make([]int, len(all))
	for i, c := range all {
		key := c.Shape().Key()
		if _, seen := first[key]; !seen {
			first[key] = i
		}
		rank[i], order[i] = first[key], i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank[a], rank[b]) })
	return func(yield func(int, cases.Case) bool) {
		for _, i := range order {
			if !yield(i, all[i]) {
				return
			}
		}
	}
}

// batchedByShape draws so many cases at a time, and yields each batch by shape.
func batchedByShape(source iter.Seq[cases.Case], size int) iter.Seq[cases.Case] {
	return func(yield func(cases.Case) bool) {
		var batch []cases.Case
		flush := func() bool {
			for _, c := range byShape(batch) {
				if !yield(c) {
					return false
				}
			}
			batch = nil
			return true
		}
		for c := range source {
			if batch = append(batch, c); len(batch) == size && !flush() {
				return
			}
		}
		flush()
	}
}
