package cases

import (
	"reflect"
	"slices"
)

// Minimize returns the smallest case that it can find for which fails still
// holds. It removes steps, then simplifies those that are left, until neither helps.
//
// A cluster is not deterministic, so fails should retry as often as the
// failure needs. Once it has no time left, it should return false.
func Minimize(c Case, fails func(Case) bool) Case {
	for {
		before := c
		c = removeSteps(c, fails)
		c = simplifyCluster(c, fails)
		c = simplifySteps(c, fails)
		if len(c.Steps) == len(before.Steps) && reflect.DeepEqual(c, before) {
			return c
		}
	}
}

// removeSteps tries to drop ever smaller runs of steps, the last first, and then pairs that undo each other.
func removeSteps(c Case, fails func(Case) bool) Case {
	try := func(steps []Step) bool {
		candidate := c
		if candidate.Steps = steps; len(steps) == 0 || !fails(candidate) {
			return false
		}
		c = candidate
		return true
	}
	for size := max(len(c.Steps)/2, 1); size > 0; size /= 2 {
		for end := len(c.Steps); end > 0; end -= size {
			try(slices.Concat(c.Steps[:max(end-size, 0)], c.Steps[end:]))
		}
	}
	for i := len(c.Steps) - 2; i >= 0; i-- {
		if i+2 <= len(c.Steps) && len(c.Steps) > 4 {
			try(slices.Concat(c.Steps[:i], c.Steps[i+2:]))
		}
	}
	return c
}

// simplifyCluster tries the standard shape, on which replays are fastest and the same each time.
func simplifyCluster(c Case, fails func(Case) bool) Case {
	candidate := c
	candidate.Cluster = Shape{}
	if candidate.Shape().Key() != c.Shape().Key() && candidate.Validate() == nil && fails(candidate) {
		return candidate
	}
	return c
}

func simplifySteps(c Case, fails func(Case) bool) Case {
	for i := range c.Steps {
		for simpler := true; simpler; {
			simpler = slices.ContainsFunc(simplerSteps(c.Steps[i]), func(step Step) bool {
				candidate := c
				candidate.Steps = slices.Clone(c.Steps)
				if candidate.Steps[i] = step; candidate.Validate() != nil || !fails(candidate) {
					return false
				}
				c = candidate
				return true
			})
		}
	}
	return c
}

// simplerSteps lists variants of a step with one thing less, after one with nothing but its operations.
func simplerSteps(s Step) []Step {
	var steps []Step
	variants := simplerValues(s)
	if bare := (Step{Do: s.Do, Framework: s.Framework, Ops: s.Ops, Role: s.Role}); len(variants) > 3 && !reflect.DeepEqual(bare, s) {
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
	return steps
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
