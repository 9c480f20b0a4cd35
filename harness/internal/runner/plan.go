package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math/rand/v2"
	"path"
	"slices"
	"time"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/internal/yamlfile"
	"github.com/mesoscheck/mesoscheck/properties"
)

// A Plan says what one run plays and how it judges.
type Plan struct {
	// Pinned cases are played first, each Repeat times (once if zero).
	Pinned []cases.Case
	Repeat int
	// Then Cases generated ones are played, or as many as fit in Duration, whichever ends first.
	// Zero is no limit; if both are zero, none are.
	Seed     uint64
	Cases    int
	Duration time.Duration
	Shard    Shard
	// Source, if set, yields the cases to play after the pinned ones, in place of [Plan.Generated].
	Source iter.Seq[cases.Case]
	// More, if set, is asked for further cases whenever all so far have been played, until it returns nil.
	More func() iter.Seq[cases.Case]

	Choice   Choice
	Known    known.List // those of the target's version
	Strict   bool       // known defects are named, but excuse nothing
	FailFast bool
	NoShrink bool
	// KeepPlays saves and tells a play of each pinned case, whether or not it fails.
	KeepPlays bool
	// NoSteering plays each case whole, even with steps that are known to crash the target.
	NoSteering bool

	Out string // the report's folder, from report.NewFolder
	// ReplayFlags follow the case in the command that a failure prints.
	ReplayFlags []string
	// Observe, if set, hears of each play that counts. It is called from several goroutines.
	Observe func(Outcome)
	// Progress, if set, hears how the run is going after each case.
	Progress func(Progress)
}

// Progress is how far a run has come.
type Progress struct {
	Cases, Steps, Failures int
	// News is set when there is something to tell, such as a first failure.
	News string
}

// A Shard is one of several disjoint parts of a run. The zero value is the whole.
type Shard struct{ Index, Count int } // Index counts from 1

// Has reports whether the shard holds the i-th item of a list, counted from 0.
func (s Shard) Has(i int) bool { return s.Count == 0 || i%s.Count == s.Index-1 }

func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// A Choice picks properties by globs on their ids.
type Choice struct {
	Only, Skip []string
	Require    []string // the run is inconclusive unless these are exercised
}

func matches(globs []string, id string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := path.Match(glob, id)
		return matched
	})
}

// Has reports whether a property is chosen.
func (c Choice) Has(id string) bool {
	return (len(c.Only) == 0 || matches(c.Only, id)) && !matches(c.Skip, id)
}

// Check fails if a glob is malformed or matches nothing, or if the choice contradicts itself.
func (c Choice) Check(catalogue []properties.Property) error {
	var ids []string
	for _, p := range catalogue {
		ids = append(ids, p.ID)
		if matches(c.Require, p.ID) && !c.Has(p.ID) {
			return fmt.Errorf("%s is required, but left out by --only or --skip", p.ID)
		}
	}
	for _, glob := range slices.Concat(c.Only, c.Skip, c.Require) {
		if !slices.ContainsFunc(ids, func(id string) bool { return matches([]string{glob}, id) }) {
			return fmt.Errorf("no property matches: %s", yamlfile.Unknown(glob, ids))
		}
	}
	if !slices.ContainsFunc(ids, c.Has) {
		return fmt.Errorf("--only and --skip leave no property")
	}
	return nil
}

// Generated yields the plan's generated cases.
// Each depends only on the seed, its number, the choice and what the target lacks.
// They also do without the features in alsoLacks.
func (plan Plan) Generated(lab *Lab, alsoLacks ...string) iter.Seq[cases.Case] {
	return plan.GeneratedFor(lab.Properties, append(lab.Lacks(), alsoLacks...))
}

// GeneratedFor is [Plan.Generated] with no lab.
func (plan Plan) GeneratedFor(catalogue []properties.Property, lacks []string) iter.Seq[cases.Case] {
	options := cases.Options{Lacks: lacks}
	for _, p := range catalogue {
		if plan.Choice.Has(p.ID) {
			options.Topics = append(options.Topics, p.Topic())
		}
	}
	generator := cases.Generator(options)
	return func(yield func(cases.Case) bool) {
		for i := 0; i < plan.Cases || plan.Cases == 0 && plan.Duration > 0; i++ {
			if !plan.Shard.Has(i) {
				continue
			}
			c := generator.Example(rand.New(rand.NewPCG(plan.Seed, uint64(i))).Int())
			c.Name = fmt.Sprintf("%s-%d-%d", c.Name, plan.Seed, i+1)
			if !yield(c) {
				return
			}
		}
	}
}

// DefaultCases is how many cases a run generates unless it is told otherwise.
const DefaultCases = 120

// Set reads "I/N".
func (s *Shard) Set(text string) error {
	if _, err := fmt.Sscanf(text+"\n", "%d/%d\n", &s.Index, &s.Count); err != nil || s.Index < 1 || s.Index > s.Count {
		return errors.New("it must be I/N, with I from 1 to N")
	}
	return nil
}

// Type names the value for a command's help.
func (*Shard) Type() string { return "I/N" }

// AsReplay makes a plan play its pinned cases as they are, and tell each. They were asked for, so none may be left out.
func AsReplay(plan Plan) Plan {
	plan.NoShrink, plan.KeepPlays = true, true
	plan.Pinned = slices.Clone(plan.Pinned)
	for i := range plan.Pinned {
		plan.Pinned[i].BuiltIn = false
	}
	return plan
}

// LoadCases reads files, folders of files, and pinned cases by name.
// Their checks may name the catalogue's properties, or extra ones.
func LoadCases(names []string, extra []properties.Property) ([]cases.Case, error) {
	catalogue := slices.Concat(properties.Catalogue(), extra)
	var all []cases.Case
	for _, name := range names {
		loaded, err := cases.Load(name)
		if errors.Is(err, fs.ErrNotExist) {
			loaded = slices.DeleteFunc(cases.Pinned(), func(c cases.Case) bool { return c.Name != name })
		}
		if len(loaded) == 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, c := range loaded {
			if err := CheckChecks(c, catalogue); err != nil {
				return nil, fmt.Errorf("%s: the case %s: %w", name, c.Name, err)
			}
		}
		all = append(all, loaded...)
	}
	return all, nil
}

// CheckChecks fails if a case is meant to reach a property that does not exist.
func CheckChecks(c cases.Case, catalogue []properties.Property) error {
	var ids []string
	for _, p := range catalogue {
		ids = append(ids, p.ID)
	}
	for _, id := range c.Checks {
		if !slices.Contains(ids, id) {
			return fmt.Errorf("checks: %s", yamlfile.Unknown(id, ids))
		}
	}
	return nil
}
