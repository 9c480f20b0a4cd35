package cases

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// A quietTest lets rapid.Check fail without failing the test that watches it.
type quietTest struct {
	rapid.TB
	failed bool
}

func (*quietTest) Log(...any)              {}
func (*quietTest) Logf(string, ...any)     {}
func (q *quietTest) Errorf(string, ...any) { q.failed = true }
func (q *quietTest) Failed() bool          { return q.failed }
func (*quietTest) FailNow()                {}

func setFlag(t *testing.T, name, value string) {
	before := flag.Lookup(name).Value.String()
	t.Cleanup(func() { _ = flag.Set(name, before) })
	if err := flag.Set(name, value); err != nil {
		t.Fatal(err)
	}
}

func TestAFailingCaseShrinksInsideRapidCheck(t *testing.T) {
	setFlag(t, "rapid.nofailfile", "true")
	setFlag(t, "rapid.checks", "1000")
	setFlag(t, "rapid.shrinktime", "10m") // so that the result does not depend on the machine
	for seed, planted := range map[string][]string{"5001": {"kill"}, "1001": {"accept/reserve", "reconnect"}} {
		setFlag(t, "rapid.seed", seed)
		var sizes []int // of each case that failed
		generator := Generator(Options{})
		rapid.Check(&quietTest{TB: t}, func(t *rapid.T) {
			c, missing := generator.Draw(t, "case"), planted
			for _, s := range c.Steps {
				if len(missing) > 0 && slices.Contains(s.Labels(), missing[0]) {
					missing = missing[1:]
				}
			}
			if len(missing) == 0 {
				sizes = append(sizes, len(c.Steps))
				t.Fatal("it has the planted steps")
			}
		})
		if len(sizes) == 0 || last(sizes)[0] > len(planted)+1 { // someone must subscribe
			t.Errorf("a case with %v shrank from %v steps to %v", planted, first(sizes), last(sizes))
		}
	}
}

// Of rapid's own integers from 0 to 99, nearly half are below 10.
func TestNumbersAreDrawnEvenly(t *testing.T) {
	const draws = 10_000
	number := rapid.Custom(func(t *rapid.T) int { return (&generator{t: t}).below(100) })
	var tenths [10]int
	for seed := range draws {
		tenths[number.Example(seed)/10]++
	}
	if slices.Min(tenths[:]) < draws*9/100 || slices.Max(tenths[:]) > draws*11/100 {
		t.Errorf("the tenths of the range got %v", tenths)
	}
}
