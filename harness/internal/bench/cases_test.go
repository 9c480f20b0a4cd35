package main

import (
	"testing"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
)

func TestEveryContenderPlaysAllItsSteps(t *testing.T) {
	target, err := cluster.Open(t.Context(), "sim", cluster.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer target.Close()
	if l, err := floor.play(t.Context(), target, 0); err != nil || l.steps != caseLength {
		t.Errorf("the floor took %d steps: %v", l.steps, err)
	}
	for _, c := range []cases.Case{declines(agents, 2, caseLength), hoarding(40)} {
		if l, err := playChecked(c)(t.Context(), target, 0); err != nil || l.steps != len(c.Steps) {
			t.Errorf("%s took %d of %d steps: %v", c.Name, l.steps, len(c.Steps), err)
		}
	}
}
