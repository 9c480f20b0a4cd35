package cases

import (
	"flag"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

// anyOptions draws the topics of some themes, and a lack of some features.
var anyOptions = rapid.Custom(func(t *rapid.T) Options {
	features := []string{
		"faults", "partitions", "played-executor", "draining", "quota-limits", "update-framework",
		"operation-feedback", "offer-constraints", "resize-volumes",
	}
	options := Options{Lacks: rapid.SliceOfN(rapid.SampledFrom(features), 0, 4).Draw(t, "lacks")}
	for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(themes)-1), 0, 3).Draw(t, "themes") {
		options.Topics = append(options.Topics, strings.Fields(themes[i].topics)...)
	}
	return options
})

// forSeeds runs a check on the options and the case of each of some fixed seeds.
func forSeeds(t *testing.T, seeds int, check func(seed int, options Options, c Case)) {
	for seed := 0; seed < seeds && !t.Failed(); seed++ {
		options := anyOptions.Example(seed)
		check(seed, options, Generator(options).Example(seed))
	}
}

func TestGeneratedCasesAreValidAndNeedNothingThatIsLacking(t *testing.T) {
	forSeeds(t, 1000, func(seed int, options Options, c Case) {
		if err := c.Validate(); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		for _, s := range c.Steps {
			if slices.ContainsFunc(s.needs(), options.lacks) {
				t.Errorf("seed %d: %+v needs one of %v", seed, s, options.Lacks)
			}
		}
	})
}

func TestGeneratedCasesSurviveYAML(t *testing.T) {
	forSeeds(t, 100, func(seed int, _ Options, c Case) {
		text, err := c.YAML()
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		read, err := Parse("case.yaml", text)
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, text)
		}
		read.Cluster = read.Shape()
		if diff := cmp.Diff(c, read, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("seed %d (-written +read):\n%s", seed, diff)
		}
	})
}

func TestGenerationDependsOnlyOnTheSeed(t *testing.T) {
	var last Case
	forSeeds(t, 100, func(seed int, options Options, c Case) {
		if !reflect.DeepEqual(c, Generator(options).Example(seed)) {
			t.Errorf("seed %d gives two different cases", seed)
		}
		if reflect.DeepEqual(c, last) {
			t.Errorf("seeds %d and %d give the same case", seed-1, seed)
		}
		last = c
	})
}

// Example hides a panic by drawing again, and Check does not.
func TestGeneratorNeverPanics(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		if err := Generator(anyOptions.Draw(t, "options")).Draw(t, "case").Validate(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestGenerationReachesEveryActionAndFlaw(t *testing.T) {
	seen, generator := map[[2]any]bool{}, Generator(Options{})
	for seed := range 3000 {
		for _, s := range generator.Example(seed).Steps {
			seen[[2]any{s.Do, s.Flaw}] = true
			for _, op := range s.Ops {
				seen[[2]any{op.Do, op.Flaw}] = true
			}
		}
	}
	for _, defined := range []map[Action]Definition{Actions, Operations} {
		for action, d := range defined {
			if slices.Contains([]Action{HoldMessages, DropMessages, ReleaseMessages, CutLink}, action) {
				continue // only written cases steer messages
			}
			for _, flaw := range append([]Flaw{""}, d.Flaws...) {
				if !seen[[2]any{action, flaw}] {
					t.Errorf("%s is never generated with the flaw %q", action, flaw)
				}
			}
		}
	}
}
