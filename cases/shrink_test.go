package cases

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestMinimizeFindsAPlantedMinimum(t *testing.T) {
	// No generated step has this refuse_seconds or this label.
	first, second := Step{Do: Decline, Refuse: 77}, Step{Do: Accept, Ops: []Op{{Do: Reserve, Label: "planted"}}}
	fails := func(c Case) bool {
		i := slices.IndexFunc(c.Steps, func(s Step) bool { return s.Refuse == first.Refuse })
		return i >= 0 && slices.ContainsFunc(c.Steps[i:], func(s Step) bool {
			return slices.ContainsFunc(s.Ops, func(op Op) bool { return op.Label == "planted" })
		})
	}
	plant := rapid.Custom(func(t *rapid.T) Case {
		c := Generator(Options{}).Draw(t, "case")
		i := rapid.IntRange(0, len(c.Steps)).Draw(t, "first")
		j := rapid.IntRange(i, len(c.Steps)).Draw(t, "second")
		ops := []Op{{Do: Launch}, {Do: Reserve, Label: "planted", Resources: "cpus:1"}}
		c.Steps = slices.Concat(
			c.Steps[:i], []Step{{Do: Decline, Refuse: 77, Pick: 3, Offers: []string{"held", "stale"}}},
			c.Steps[i:j], []Step{{Do: Accept, Framework: "f", Ops: ops}},
			c.Steps[j:])
		return c
	})
	for seed := range 60 {
		c, width := plant.Example(seed), 1+seed%4
		want := Case{Name: c.Name, Steps: []Step{first, second}}
		got := Minimize(c, width, fails)
		if got.Cluster, want.Cluster = got.Shape(), want.Shape(); !cmp.Equal(want, got) {
			t.Fatalf("seed %d, width %d (-want +got):\n%s", seed, width, cmp.Diff(want, got))
		}
	}
}

func TestMinimizeRemovesStepsThatUndoEachOther(t *testing.T) {
	c := Case{Steps: []Step{{Do: Hold}, {Do: Suppress}, {Do: Revive}, {Do: Teardown}}}
	count := func(c Case, action Action) int {
		return len(c.Without(func(s Step) bool { return s.Do != action }).Steps)
	}
	got := Minimize(c, 1, func(c Case) bool {
		return count(c, Hold)+count(c, Teardown) == 2 && count(c, Suppress) == count(c, Revive)
	})
	if len(got.Steps) != 2 {
		t.Errorf("got %+v, want only hold and teardown", got.Steps)
	}
}

func TestMinimizeTriesOnlyValidCasesAndEachOnce(t *testing.T) {
	c, tried := Generator(Options{}).Example(1), map[string]bool{}
	got := Minimize(c, 1, func(candidate Case) bool {
		text, _ := candidate.YAML()
		if err := candidate.malformations(nil); err != nil || tried[string(text)] {
			t.Errorf("tried before: %v, error: %v\n%s", tried[string(text)], err, text)
		}
		tried[string(text)] = true
		return false
	})
	if !cmp.Equal(c, got) {
		t.Errorf("no candidate failed, but the case changed:\n%s", cmp.Diff(c, got))
	}
}
