package runner

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// untidy leaves one of everything behind that a case can leave.
var untidy = cases.Case{Name: "untidy", Steps: []cases.Step{
	{Do: cases.Subscribe, Framework: "f"},
	{Do: cases.Accept, Agent: "agent-0",
		Ops: []cases.Op{{Do: cases.Reserve, Resources: "cpus:1;disk:128", Feedback: true}}},
	{Do: cases.Accept, Agent: "agent-0", Ops: []cases.Op{{Do: cases.Create}}},
	{Do: cases.Accept, Agent: "agent-1", Ops: []cases.Op{{Do: cases.Launch, Command: "sleep"}}},
	{Do: cases.Quota, Role: "db", Limit: "cpus:1"},
	{Do: cases.Schedule, Agents: []string{"agent-0", "agent-1"}},
	{Do: cases.Deactivate, Agent: "agent-2"},
	{Do: cases.Disconnect},
	{Do: cases.Hold},
}}

// lastCallOfUntidy is the last change that untidy makes through the operator API.
const lastCallOfUntidy = master.Call_DEACTIVATE_AGENT

func TestARunningClusterGetsNoFalseAlarmAndIsLeftAsItWas(t *testing.T) {
	for seed, flag := range []string{
		"--allocation_interval=1secs", "--allocation_interval=1days", "--offer_timeout=30secs",
	} {
		t.Run(flag, func(t *testing.T) { requireCleanRun(t, startVendor(t, flag), uint64(seed)) })
	}
}

func requireCleanRun(t *testing.T, v *vendor, seed uint64) {
	before := v.state()
	plan := Plan{Pinned: []cases.Case{untidy}, NoShrink: true, FailFast: true, Out: t.TempDir()}
	generated := slices.DeleteFunc(slices.Collect(Plan{Seed: seed, Cases: 8}.Generated(v.lab())), cases.Case.Slow)
	plan.Source = slices.Values(generated)
	r, err := v.run(t.Context(), plan)
	if err != nil || r.ExitCode() != report.ExitOK || len(r.Failures) > 0 || r.Cases != 1+len(generated) {
		t.Fatalf("%d of %d cases, problem %q, failures %+v, closing: %v",
			r.Cases, 1+len(generated), r.Doubt(), r.Failures, err)
	}
	if !r.Target.Simulator || r.Property("agents.keep-their-id").Status != report.Unsupported {
		t.Errorf("the target is %+v, and faults are %v", r.Target, r.Property("agents.keep-their-id").Status)
	}
	v.requireState(before)
}

func TestNoSecretReachesTheEvidence(t *testing.T) {
	v := startVendor(t, "--sim_fault=secret-unchecked")
	before, out := v.state(), t.TempDir()
	pinned := []cases.Case{{Name: "peek", Steps: append(slices.Clone(untidy.Steps),
		cases.Step{Do: cases.Trespass, Pick: 1, Flaw: "wrong-secret"})}}
	r, err := v.run(t.Context(), Plan{
		Pinned: pinned, NoShrink: true, Out: out, ReplayFlags: TargetFlags(v.spec, v.options),
	})
	err = cmp.Or(err, Publish(r, out))
	if err != nil || len(r.Failures) != 1 || r.Failures[0].Property != "http.credentials-required" {
		t.Fatalf("failures %+v: %v", r.Failures, err)
	}
	err = filepath.WalkDir(out, func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path)
		if strings.Contains(string(text), vendorSecret) || strings.Contains(string(text), vendorToken) {
			t.Errorf("%s holds the secret", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	v.requireState(before) // also after a failure
}

func TestAnInterruptedCaseIsUndone(t *testing.T) {
	v := startVendor(t)
	before := v.state()
	ctx, interrupt := context.WithCancel(t.Context())
	v.on(lastCallOfUntidy, interrupt)
	r, err := v.run(ctx, Plan{Pinned: []cases.Case{untidy}, Out: t.TempDir()})
	if err != nil || r.ExitCode() != report.ExitInconclusive {
		t.Fatalf("exit %d, closing: %v", r.ExitCode(), err)
	}
	v.requireState(before)
}

func TestAClusterInUseIsRefusedUnchanged(t *testing.T) {
	for want, use := range uses {
		t.Run(want, func(t *testing.T) {
			v := startVendor(t)
			use(v)
			before := v.state()
			err := v.lab().Prepare(t.Context())
			if !errors.Is(err, cluster.ErrUsage) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
			if writes := v.writes.Load(); writes > 0 {
				t.Errorf("%d calls other than reads were sent", writes)
			}
			v.requireState(before)
		})
	}
}

func TestWhatAStrangerMakesMidRunIsKept(t *testing.T) {
	for want, use := range uses {
		t.Run(want, func(t *testing.T) {
			alone := startVendor(t)
			use(alone)
			v := startVendor(t)
			v.options.TimeScale = 0.25 // the stranger may make a wait expire
			v.on(lastCallOfUntidy, sync.OnceFunc(func() { use(v) }))
			r, err := v.run(t.Context(), Plan{Pinned: []cases.Case{untidy, untidy}, Out: t.TempDir()})
			if err != nil || r.ExitCode() != report.ExitInconclusive || !strings.Contains(r.Problem, want) ||
				r.Cases > 0 {
				t.Errorf("%d cases, exit %d, problem %q, closing: %v", r.Cases, r.ExitCode(), r.Problem, err)
			}
			v.requireState(alone.state())
		})
	}
}

func TestWhatCannotBeUndoneIsNamed(t *testing.T) {
	v := startVendor(t)
	v.options.TimeScale = 0.1
	v.refused.Store(int32(master.Call_UNRESERVE_RESOURCES))
	r, err := v.run(t.Context(), Plan{Pinned: []cases.Case{untidy}, Out: t.TempDir()})
	if err == nil || !strings.Contains(err.Error(), "could not be left as it was") ||
		!strings.Contains(err.Error(), "[redacted]") || r.ExitCode() != report.ExitInconclusive {
		t.Errorf("exit %d, closing: %v", r.ExitCode(), err)
	}
}

func TestCrashingAndLastingStepsAreNeverSent(t *testing.T) {
	v := startVendor(t)
	risky := cases.Case{Name: "risky", Steps: []cases.Step{
		{Do: cases.Subscribe, Framework: "f"},
		{Do: cases.Request, Flaw: "unknown-type"},
		{Do: cases.Accept, Ops: []cases.Op{{Do: cases.LaunchGroup, Flaw: "duplicate-id"}}},
		{Do: cases.Weigh, Role: "web", Weight: 3},
		{Do: cases.Drain},
		{Do: cases.MarkGone},
		{Do: cases.Withhold},
		{Do: cases.Accept, Ops: []cases.Op{{Do: cases.Reserve, Feedback: true}}},
	}}
	lab := v.lab()
	if o, err := lab.Play(t.Context(), risky, PlayOptions{}); err != nil || o.Skipped != len(risky.Steps)-2 {
		t.Errorf("%d steps were skipped: %v", o.Skipped, err)
	}
	defects := slices.DeleteFunc(known.Apache(), func(d known.Defect) bool {
		return d.ID != "MC-1" && d.ID != "MESOS-7882"
	})
	r := Run(t.Context(), lab, WithKnownCases(Plan{Known: defects, Strict: true, Out: t.TempDir()}))
	if r.Cases != 1 || len(r.Fixed) > 0 {
		t.Errorf("%d cases were played, and %v count as fixed", r.Cases, r.Fixed)
	}
}

func TestARunningClusterNeedsDisposable(t *testing.T) {
	v := startVendor(t)
	_, err := cluster.Open(t.Context(), v.spec, cluster.Options{})
	if !errors.Is(err, cluster.ErrUsage) || !strings.Contains(err.Error(), "--disposable") ||
		strings.Contains(err.Error(), vendorSecret) {
		t.Errorf("got %v", err)
	}
}

func TestPrintedFlagsWithholdSecrets(t *testing.T) {
	got := strings.Join(TargetFlags("sim", cluster.Options{
		Env:         []string{"GLOG_v=1", "AWS_SECRET_ACCESS_KEY=a", "REGISTRY_AUTH=b", "PROXY=http://me:c@proxy"},
		MasterFlags: []string{`--modules={"password": "d"}`, "--authorizers=local"},
	}), " ")
	const want = "--target sim --master-flag=--modules=WITHHELD --master-flag=--authorizers=local " +
		"--env=GLOG_v=1 --env=AWS_SECRET_ACCESS_KEY=WITHHELD --env=REGISTRY_AUTH=WITHHELD --env=PROXY=WITHHELD"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestABorrowedClusterKeepsASharedVolumeThatIsInTwoOffers(t *testing.T) {
	t.Parallel()
	share := cases.Step{Do: cases.Accept, Agent: "agent-2", Ops: []cases.Op{
		{Do: cases.Launch, Command: "sleep"},
		{Do: cases.Reserve, Resources: "disk:128"}, {Do: cases.Create, Shared: true},
	}}
	destroy := cases.Step{Do: cases.Accept, Ops: []cases.Op{{Do: cases.Destroy}}}
	lab := startVendor(t, "--allocation_interval=5ms").lab()
	for skipped, c := range []cases.Case{caseOf(share, destroy), caseOf(share, cases.Step{Do: cases.Kill}, destroy)} {
		if o, err := lab.Play(t.Context(), c, PlayOptions{}); err != nil || o.Skipped != skipped {
			t.Errorf("%d steps were skipped, want %d: %v %s", o.Skipped, skipped, err, o.Inconclusive)
		}
	}
}
