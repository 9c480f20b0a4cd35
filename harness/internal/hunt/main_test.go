package hunt

import (
	"cmp"
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A build is the simulator, perhaps with a seeded fault, under a version of its own.
type build struct {
	fault, version string
	// breaks says whether a play violates the property "test.planted".
	breaks   func(*model.Model) bool
	advisory bool
	needs    []history.Feature // of that property
	flags    []string          // of the master
}

type relabelled struct {
	cluster.Target
	version string
}

func (r relabelled) Info() cluster.Info {
	info := r.Target.Info()
	info.Version = cmp.Or(r.version, info.Version)
	return info
}

const planted = "test.planted"

func (b build) open(t *testing.T) *runner.Lab {
	t.Helper()
	spec := "sim"
	if b.fault != "" {
		spec += ":" + b.fault
	}
	target, err := cluster.Open(t.Context(), spec, cluster.Options{MasterFlags: b.flags})
	if err != nil {
		t.Fatal(err)
	}
	p := properties.Property{ID: planted, Source: properties.Suite, Benign: true, Needs: b.needs}
	p.Check = func(c *properties.Checker) {
		c.Require(!c.Ended || b.breaks == nil || !b.breaks(c.Model), len(c.History)-1, "shown", "it showed")
	}
	if b.advisory {
		p.Source = properties.Observed
	}
	lab := runner.NewLab(relabelled{target, b.version}, runner.LabOptions{Busy: 2, Extra: []properties.Property{p}})
	t.Cleanup(func() {
		if err := errors.Join(lab.Close(), target.Close()); err != nil {
			t.Error(err)
		}
	})
	return lab
}

// every breaks the nth play, and each nth after it.
func every(n, first int64) func(*model.Model) bool {
	var plays atomic.Int64
	return func(*model.Model) bool { return plays.Add(1)%n == first%n }
}

func always(*model.Model) bool { return true }

// has reports whether a play has a step of some action.
func has(l *model.Model, action cases.Action) bool {
	return slices.ContainsFunc(l.Steps, func(s *model.Step) bool { return s.Number > 0 && s.Label == string(action) })
}

// caseOf subscribes a framework, and then takes some steps.
func caseOf(steps ...cases.Step) cases.Case {
	return cases.Case{Name: "example", Steps: append([]cases.Step{{Do: cases.Subscribe, Framework: "f"}}, steps...)}
}

var (
	hold, decline, revive = cases.Step{Do: cases.Hold}, cases.Step{Do: cases.Decline}, cases.Step{Do: cases.Revive}
	samePort              = cases.Step{Do: cases.Accept, Ops: []cases.Op{{Do: cases.LaunchGroup, Flaw: "same-port"}}}
	sameID                = cases.Step{Do: cases.Accept, Ops: []cases.Op{{Do: cases.LaunchGroup, Flaw: "duplicate-id"}}}
	longFilter            = cases.Step{Do: cases.Decline, Refuse: 1000}
)
