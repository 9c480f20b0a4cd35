package hunt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A Side is one of the two targets of a comparison.
type Side struct {
	Lab *runner.Lab
	// ReplayFlags follow the case in the command that replays it on this side.
	ReplayFlags []string
}

// A role says which side is meant. It is also the name of the side's folder.
type role string

const (
	before role = "old"
	after  role = "new"
)

var roles = []role{before, after}

func (r role) other() role {
	if r == before {
		return after
	}
	return before
}

// A comparer is one comparison in progress.
type comparer struct {
	sides map[role]Side
	plan  runner.Plan // its known defects are those of both sides
	lacks []string    // what either side lacks
	*search
}

// Compare plays the same cases on two targets, and confirms the differences. Of the plan it takes the pinned cases,
// the seed, the number of cases, the choice, the folder and the progress. Its known defects, which may be of any
// version, only name what is found. The result is whole even if the context ends or a target breaks;
// it is not yet saved.
func Compare(ctx context.Context, old, current Side, plan runner.Plan) *Comparison {
	began := time.Now()
	// What a side lacks is known only once its lab is prepared. Its run reports any failure to prepare.
	_ = old.Lab.Prepare(ctx)
	_ = current.Lab.Prepare(ctx)
	c := &comparer{
		sides: map[role]Side{before: old, after: current}, plan: plan,
		lacks: slices.Concat(old.Lab.Lacks(), current.Lab.Lacks()),
	}
	c.plan.Known = c.defectsToName()
	c.plan.Choice.Skip = slices.Concat(plan.Choice.Skip, c.incomparable())
	c.search = newSearch(c.plan)
	result := &Comparison{
		Format: report.Format, Kind: "comparison", Suite: report.SuiteVersion(),
		Seed: plan.Seed, Differences: []Difference{},
	}
	runs, err := c.playBoth(ctx)
	result.runs, result.Old, result.New = runs, runs[before].Target, runs[after].Target
	result.Cases = min(runs[before].Covered.Count, runs[after].Covered.Count)
	result.Steps = runs[before].Steps + runs[after].Steps
	for _, p := range runs[before].Properties {
		if p.Exercised > 0 && runs[after].Property(p.ID).Exercised > 0 {
			result.Exercised++
		}
	}
	c.compareFeatures(result)
	for _, own := range c.plan.Pinned {
		if !own.BuiltIn && c.unplayable(own) {
			err = errors.Join(err, fmt.Errorf("the case %s was not played: it needs a feature that one side lacks",
				own.Name))
		}
	}
	if err = errors.Join(err, c.settleSuspects(ctx, result)); ctx.Err() != nil {
		err = fmt.Errorf("the comparison was cut short: %w", context.Cause(ctx))
	}
	if err != nil {
		result.Problem = err.Error()
	}
	result.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	return result
}

// defectsToName lists those of the two versions first. The others stay, since a regression may bring one back.
func (c *comparer) defectsToName() known.List {
	old, current := c.sides[before].Lab.Target.Info(), c.sides[after].Lab.Target.Info()
	list := slices.Concat(runner.KnownFor(c.plan.Known, old), runner.KnownFor(c.plan.Known, current))
	if !old.Simulator && !current.Simulator {
		list = append(list, c.plan.Known...)
	}
	return list
}

// planFor is the run of one side. It shrinks nothing, since most of what fails will fail on both.
func (c *comparer) planFor(r role) runner.Plan {
	plan, side := c.plan, c.sides[r]
	plan.Pinned = slices.DeleteFunc(slices.Clone(plan.Pinned), c.unplayable)
	plan.Known = runner.KnownFor(plan.Known, side.Lab.Target.Info())
	plan.ReplayFlags = side.ReplayFlags
	plan.Out = filepath.Join(plan.Out, string(r))
	plan.Strict, plan.NoShrink, plan.NoSteering, plan.Progress = true, true, true, nil
	plan.Observe = func(o runner.Outcome) { c.observe(r, o) }
	return plan
}

// publish saves the run of one side, and says why it does not count, if it does not.
func publish(r role, run *report.Report, folder string) error {
	err := errors.Join(os.MkdirAll(folder, 0o777), runner.Publish(run, folder))
	if run.Problem != "" {
		err = errors.New(run.Problem)
	} else if blind := run.Blindness(); blind != "" && r == after {
		err = errors.New(blind)
	} else if !slices.ContainsFunc(run.Properties, func(p report.Property) bool { return p.Exercised > 0 }) {
		err = errors.New("no property was exercised")
	}
	if err != nil {
		return fmt.Errorf("on the %s side: %w", r, err)
	}
	return nil
}

// compareFeatures lists the features of Mesos that only one side has. What the harness
// can do to a kind of target, such as cutting its network, says nothing of Mesos.
func (c *comparer) compareFeatures(result *Comparison) {
	for _, feature := range history.FeaturesOf("") {
		lacks := func(r role) bool { return slices.Contains(c.sides[r].Lab.Lacks(), string(feature)) }
		change := FeatureChange{Feature: string(feature)}
		for _, p := range c.sides[before].Lab.Properties {
			if c.plan.Choice.Has(p.ID) && slices.Contains(p.Needs, feature) {
				change.Properties = append(change.Properties, p.ID)
			}
		}
		switch {
		case lacks(before) == lacks(after) || len(change.Properties) == 0:
		case lacks(after):
			result.Lost = append(result.Lost, change)
		default:
			result.Gained = append(result.Gained, change)
		}
	}
}
