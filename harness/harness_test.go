package harness_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness"
	"github.com/mesoscheck/mesoscheck/properties"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.loop")) }

// TestInner is the test that a user would write. The others run it in a process of its own.
func TestInner(t *testing.T) {
	if os.Getenv("INNER") == "" {
		t.Skip("it is run by the other tests")
	}
	harness.Test(t, harness.Options{
		Seed: 1, Cases: 40, Out: t.TempDir(),
		ExtraCases: []cases.Case{
			{Name: "own", Checks: []string{"acme.not-offered"},
				Steps: []cases.Step{{Do: cases.Subscribe, Framework: "acme"}}},
			{Name: "idle", Checks: []string{"tasks.kill-delivered"},
				Steps: []cases.Step{{Do: cases.Subscribe, Framework: "f"}, {Do: cases.Kill}}},
		},
		Properties: []properties.Property{{
			ID: "acme.not-offered", Guarantee: "Acme gets no offers.", Source: "acme",
			Check: func(c *properties.Checker) {
				for _, o := range c.Offers {
					c.Require(o.Framework.Name != "acme", o.At, "offered", "acme got %v", o)
				}
			},
		}},
	})
}

func TestUnderGoTest(t *testing.T) {
	for _, tc := range []struct {
		name, target, run string
		flags             []string
		passes            bool
		says              []string
	}{
		{"no default target", "", "", nil, false, []string{"no target"}},
		{"a target that cannot start", "local:" + t.TempDir(), "", nil, false, []string{"mesos-master"}},
		{"-run and rapid's flags", "sim", "filters.honoured", []string{"-rapid.seed=7", "-rapid.checks=200"}, true,
			[]string{"--- PASS: TestInner/filters.honoured", "1 pass", "-rapid.seed=7", "The simulator ran"}},
		{"an own property and case", "sim", "acme", nil, false,
			[]string{"--- FAIL: TestInner/acme.not-offered", "acme subscribes"}},
		{"a skipped step", "sim", "tasks.kill-delivered", nil, false,
			[]string{"INCONCLUSIVE", "idle, step 2: skipped kill", "did not reach tasks.kill-delivered"}},
		{"a timeout", "sim", "offers", []string{"-rapid.checks=1000000", "-test.timeout=15s"},
			false, []string{"-timeout was about to strike", "The report is in"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command(os.Args[0],
				append(tc.flags, "-test.v", "-test.short", "-test.run=^TestInner$/"+tc.run)...)
			cmd.Env = append(os.Environ(), "INNER=1", "MESOSCHECK_TARGET="+tc.target)
			output, err := cmd.CombinedOutput()
			for _, want := range tc.says {
				if (err == nil) != tc.passes || !strings.Contains(string(output), want) {
					t.Fatalf("got %v, want passing=%v and %q in:\n%s", err, tc.passes, want, output)
				}
			}
		})
	}
}
