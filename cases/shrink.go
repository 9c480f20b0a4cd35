package cases

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// Minimize returns the smallest case that it can find for which fails still
// holds. It removes steps, then simplifies those that are left, until neither helps.
//
// A cluster is not deterministic, so fails should retry as often as the
// failure needs. Once it has no time left, it should return false. Up to width calls of it run at once.
func Minimize(c Case, width int, fails func(Case) bool) Case {
	m := &minimizer{best: c, width: max(width, 1), fails: fails, tried: map[[sha256.Size]byte]bool{}}
	m.keepEnd()
	for before := (Case{}); !reflect.DeepEqual(m.best, before); {
		before = m.best
		for size := max(len(m.best.Steps)/2, 1); size > 0; size /= 2 {
			m.removeRuns(size, size)
		}
		m.dropTrimmings()
		m.removeRuns(2, 1) // two steps may undo each other
		m.simplifyCluster()
		m.simplifySteps()
	}
	return m.best
}

type minimizer struct {
	best  Case
	width int
	fails func(Case) bool
	tried map[[sha256.Size]byte]bool // the candidates that did not fail
}

// adopt makes the first of n candidates that fails the best case, and returns its index. It returns -1 if none does.
func (m *minimizer) adopt(n int, candidate func(int) Case) int {
	for next := 0; next < n; {
		var batch []int
		for ; next < n && len(batch) < m.width; next++ {
			if c := candidate(next); len(c.malformations(nil)) == 0 && !m.tried[key(c)] && key(c) != key(m.best) {
				batch = append(batch, next)
			}
		}
		failed := make([]bool, len(batch))
		var plays sync.WaitGroup
		for i, index := range batch {
			plays.Go(func() { failed[i] = m.fails(candidate(index)) })
		}
		plays.Wait()
		for i, index := range batch {
			m.tried[key(candidate(index))] = !failed[i]
		}
		if i := slices.Index(failed, true); i >= 0 {
			m.best = candidate(batch[i])
			return batch[i]
		}
	}
	return -1
}

func key(c Case) [sha256.Size]byte { return sha256.Sum256(fmt.Appendf(nil, "%#v", c)) }

// keepEnd tries the subscriptions with only the last few steps. Most failures need no
// more, and finding that out by halves takes many failing plays, which are the costly ones.
func (m *minimizer) keepEnd() {
	ends := []int{1, 2, 4}
	m.adopt(len(ends), func(i int) Case {
		c, cut := m.best, max(len(m.best.Steps)-ends[i], 0)
		start := those(c.Steps[:cut], Step.joins)
		c.Steps = slices.Concat(start, c.Steps[cut:])
		return c
	})
}

// removeRuns tries to drop runs of so many steps, whose ends lie a stride apart, the last first.
func (m *minimizer) removeRuns(size, stride int) {
	for end := len(m.best.Steps); end > 0; {
		i := m.adopt((end+stride-1)/stride, func(i int) Case {
			c, to := m.best, end-i*stride
			c.Steps = slices.Concat(c.Steps[:max(to-size, 0)], c.Steps[to:])
			return c
		})
		if i < 0 {
			return
		}
		end -= i*stride + size
	}
}

// dropTrimmings clears, in one try, the fields that seldom matter.
func (m *minimizer) dropTrimmings() {
	c := m.best
	c.Steps = slices.Clone(c.Steps)
	for i := range c.Steps {
		s := &c.Steps[i]
		s.Pick, s.Window, s.Encoding, s.Without, s.Suppressed, s.Roles = 0, 0, "", nil, nil, nil
		s.Ops = slices.Clone(s.Ops)
		for j := range s.Ops {
			s.Ops[j].Resources, s.Ops[j].Executor = "", ""
		}
	}
	m.adopt(1, func(int) Case { return c })
}

// simplifyCluster tries the standard shape, on which replays are fastest and the same each time.
func (m *minimizer) simplifyCluster() {
	c := m.best
	if c.Cluster = (Shape{}); c.Shape().Key() != m.best.Shape().Key() {
		m.adopt(1, func(int) Case { return c })
	}
}

func (m *minimizer) simplifySteps() {
	for at := 0; at < len(m.best.Steps); {
		simpler := simplerSteps(m.best.Steps[at])
		if m.adopt(len(simpler), func(i int) Case {
			c := m.best
			c.Steps = slices.Concat(c.Steps[:at], simpler[i:i+1], c.Steps[at+1:])
			return c
		}) < 0 {
			at++
		}
	}
}

// simplerSteps lists variants of a step with one thing less, after one with nothing but its operations.
// The last has a plainer action.
func simplerSteps(s Step) []Step {
	var steps []Step
	variants := simplerValues(s)
	bare := Step{Do: s.Do, Framework: s.Framework, Ops: s.Ops, Role: s.Role}
	if len(variants) > 2 && !reflect.DeepEqual(bare, s) {
		steps = append(steps, bare)
	}
	steps = append(steps, variants...)
	for i, op := range s.Ops {
		for _, simpler := range simplerValues(op) {
			step := s
			step.Ops = slices.Clone(s.Ops)
			step.Ops[i] = simpler
			steps = append(steps, step)
		}
	}
	s.Do = Actions[s.Do].Simpler
	return append(steps, s) // without an action it is malformed, and is not tried
}

// simplerValues lists copies of a struct with one field cleared or one item of a list removed. The action stays.
func simplerValues[T Step | Op](value T) []T {
	var values []T
	original := reflect.ValueOf(value)
	with := func(field int, v reflect.Value) {
		changed := value
		reflect.ValueOf(&changed).Elem().Field(field).Set(v)
		values = append(values, changed)
	}
	for i := 1; i < original.NumField(); i++ {
		field := original.Field(i)
		if field.IsZero() {
			continue
		}
		with(i, reflect.Zero(field.Type()))
		for n := 0; field.Kind() == reflect.Slice && field.Len() > 1 && n < field.Len(); n++ {
			with(i, reflect.AppendSlice(field.Slice3(0, n, n), field.Slice(n+1, field.Len())))
		}
	}
	return values
}
