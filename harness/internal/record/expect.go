package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/properties"
)

// unknownViolations fails on each violation that is none of some known defects.
func unknownViolations(j properties.Judgement, defects known.List) error {
	var problems []error
	for _, v := range j.Violations {
		if defects.Match(v) == nil {
			problems = append(problems, fmt.Errorf("%s (%s) is no known defect: %s", v.Property, v.Kind, v.Detail))
		}
	}
	return errors.Join(problems...)
}

// incomplete fails unless a play is conclusive, reaches the case's checks, and shows each defect that the case pins,
// unless that is rare.
func incomplete(c cases.Case, j properties.Judgement, defects known.List) error {
	var problems []error
	if j.Inconclusive != "" {
		problems = append(problems, errors.New(j.Inconclusive))
	}
	for _, id := range c.Checks {
		if j.Exercised[id] == 0 {
			problems = append(problems, fmt.Errorf("it does not reach %s", id))
		}
	}
	for _, d := range defects {
		shows := func(v properties.Violation) bool { return known.List{d}.Match(v) != nil }
		if d.Case == c.Name && !d.Rare && !slices.ContainsFunc(j.Violations, shows) {
			problems = append(problems, fmt.Errorf("it does not show %s", d.ID))
		}
	}
	return errors.Join(problems...)
}
