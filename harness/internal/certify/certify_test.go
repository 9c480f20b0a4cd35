package certify

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

const (
	rescindsAll = "sim:schedule-rescinds-all"
	pinnedFile  = "histories/maintenance-rescinds-all.jsonl.gz"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// small is the plan with a few cases, and a minimum that takes a further batch to reach.
func small() *plan {
	p := current()
	p.pinned = slices.DeleteFunc(p.pinned, func(c cases.Case) bool { return c.Name != "maintenance-rescinds-all" })
	p.fixed, p.fresh, p.batchSize = 2, 2, 4
	p.minimum, p.minimums = 0, map[string]int{"quota.calls-validated": 15}
	return p
}

func certifyOn(ctx context.Context, t *testing.T, p *plan, spec string, o Options) (*report.Report, string) {
	target, err := cluster.Open(t.Context(), spec, cluster.Options{})
	must(t, err)
	defer target.Close()
	lab := runner.NewLab(target, runner.LabOptions{TimeScale: 4})
	defer lab.Close()
	o.Seed, o.Flags, o.Out = max(o.Seed, 2), append([]string{"--target", spec}, o.Flags...), t.TempDir()
	r, err := p.run(ctx, lab, o)
	must(t, err)
	return r, o.Out
}

func editHistory(t *testing.T, file string, edit func(history.History) history.History) {
	h, err := history.Load(file)
	must(t, err)
	must(t, edit(h).Save(file))
}

// disguise passes a simulator's bundle off as one of Mesos,
// which is the only way to reach those verdicts without a cluster.
func disguise(t *testing.T, p *plan, r *report.Report, folder string) {
	files, err := listFiles(folder)
	must(t, err)
	for _, name := range files {
		if strings.Contains(name, ".jsonl") {
			editHistory(t, filepath.Join(folder, name), func(h history.History) history.History {
				h[0].Start.Simulator = false
				return h
			})
		}
	}
	r.Target.Simulator = false
	must(t, p.seal(r, folder))
}

func topic(r *report.Report, name string) report.TopicVerdict {
	return r.Certificate.Topics[slices.IndexFunc(r.Certificate.Topics, func(t report.TopicVerdict) bool {
		return t.Topic == name
	})]
}

func wantError(t *testing.T, err error, unsupported bool, cause string) {
	t.Helper()
	if err == nil || errors.Is(err, ErrUnsupported) != unsupported || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v; want an error with %q (unsupported: %v)", err, cause, unsupported)
	}
}

func TestMinimumsNameRequiredProperties(t *testing.T) {
	p := current()
	for id := range p.minimums {
		if !slices.ContainsFunc(p.properties, func(q properties.Property) bool { return q.ID == id && q.Required() }) {
			t.Errorf("%s is no required property", id)
		}
	}
	for _, d := range p.defects {
		if !slices.ContainsFunc(p.pinned, func(c cases.Case) bool { return c.Name == d.Case }) {
			t.Errorf("the case of %s is not in the plan", d.ID)
		}
	}
}

func TestSimulatorIsNeverCertified(t *testing.T) {
	p := small()
	r, folder := certifyOn(t.Context(), t, p, "sim", Options{Flags: []string{"--env=A=b c"}})
	if r.ExitCode() != report.ExitInconclusive || len(r.Certificate.Gaps) != 1 {
		t.Errorf("the verdict is %s, with the gaps %q", r.Certificate.Verdict, r.Certificate.Gaps)
	}
	batches := r.Certificate.Batches
	if len(batches) < 3 || batches[2].Topic != "quota" || r.Property("quota.calls-validated").Exercised < 15 {
		t.Errorf("the short topic was not topped up: %+v", batches)
	}
	if command := r.Certificate.Commands[0]; command != "mesoscheck certify --target sim '--env=A=b c' --seed 2" {
		t.Errorf("the command is %s", command)
	}
	badge, _ := os.ReadFile(filepath.Join(folder, "badge.svg"))
	if !strings.Contains(string(badge), ">simulator, not certified<") {
		t.Errorf("the badge is %s", badge)
	}
	if disguise(t, p, r, folder); r.ExitCode() != report.ExitOK {
		t.Errorf("the same histories from Mesos would be %s: %+v", r.Certificate.Verdict, r.Certificate)
	}
}

func TestFailuresAreLabelled(t *testing.T) {
	p := small()
	r, folder := certifyOn(t.Context(), t, p, rescindsAll, Options{})
	expect := func(counts report.Counts, reason string) {
		t.Helper()
		verified, err := p.verify(folder)
		must(t, err)
		got := topic(verified.Report, "maintenance")
		if verified.ExitCode() != report.ExitFailed || verified.Certificate.Counts != counts ||
			got.Verdict != report.NotConformant || !slices.Contains(got.Reasons, reason) {
			t.Errorf("got %+v and %+v, want %+v and %q", verified.Certificate.Counts, got, counts, reason)
		}
	}
	expect(report.Counts{New: 1, Requirements: 1}, "maintenance.rescind-scoped fails (new)")
	disguise(t, p, r, folder)
	expect(report.Counts{Inherited: 1, Requirements: 1}, "maintenance.rescind-scoped fails (MESOS-7882)")
}

func TestUnreachedMinimumIsIncomplete(t *testing.T) {
	p := small()
	p.rounds, p.minimums["quota.calls-validated"] = 1, 1000
	_, folder := certifyOn(t.Context(), t, p, "sim", Options{})
	r, err := p.verify(folder)
	must(t, err)
	got := topic(r.Report, "quota")
	if got.Verdict != report.Incomplete || !strings.HasSuffix(got.Reasons[0], "of 1000 exercises") {
		t.Errorf("got %+v", got)
	}
}

func TestASkippedPinnedStepIsIncompleteWhateverTheReportSays(t *testing.T) {
	p := small()
	p.pinned[0].Steps = append(slices.Clone(p.pinned[0].Steps), cases.Step{Do: cases.Kill}) // there is no task
	r, folder := certifyOn(t.Context(), t, p, "sim", Options{})
	r.Departures = nil
	disguise(t, p, r, folder)
	got := topic(r, "maintenance")
	if got.Verdict != report.Incomplete || !strings.HasSuffix(got.Reasons[0], "skipped a step") {
		t.Errorf("got %+v", got)
	}
}

func TestInterruptedRunIsCutShort(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	r, folder := certifyOn(ctx, t, small(), "sim", Options{Progress: func(runner.Progress) { interrupt() }})
	if got := topic(r, "cluster"); got.Verdict != report.Incomplete {
		t.Errorf("got %+v", got)
	}
	_, err := small().verify(folder)
	wantError(t, err, true, "the plan was cut short")
}

func TestTopicVerdicts(t *testing.T) {
	held := report.Property{ID: "t.held", Status: report.Pass, Exercised: 5, Minimum: 5}
	old := report.Property{ID: "t.old", Lacks: string(history.Draining), Minimum: 5}
	advisory := report.Property{ID: "t.broken", Status: report.Fail, Advisory: true}
	for name, c := range map[string]struct {
		properties []report.Property
		want       report.Verdict
	}{
		"the version lacks all":  {[]report.Property{old}, report.NotSupported},
		"the version lacks some": {[]report.Property{old, held}, report.Conformant},
		"the harness lacks some": {
			[]report.Property{held, {ID: "t.fault", Lacks: string(history.Faults)}}, report.Incomplete,
		},
		"one needs an extra": {
			[]report.Property{held, {ID: "t.extra", Lacks: string(history.ZooKeeper)}}, report.Conformant,
		},
		"one is short": {
			[]report.Property{held, {ID: "t.short", Exercised: 4, Minimum: 5}}, report.Incomplete,
		},
		"one is in doubt":       {[]report.Property{held, {ID: "t.doubted", Exercised: 5}}, report.Incomplete},
		"an advisory one fails": {[]report.Property{advisory, held}, report.Conformant},
		"one fails and one is short": {
			[]report.Property{{ID: "t.broken"}, {ID: "t.short", Minimum: 5}}, report.NotConformant,
		},
	} {
		r := &report.Report{
			Properties: c.properties,
			Failures:   []report.Failure{{Violation: properties.Violation{Property: "t.broken"}}},
		}
		a := assessment{doubts: map[string]string{"t.doubted": "a wait expired"}}
		if got := a.decideTopic(r, "t", false); got.Verdict != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestShardsJoin(t *testing.T) {
	p := small()
	shard := func(index int, o Options) string {
		o.Shard = runner.Shard{Index: index, Count: 2}
		_, folder := certifyOn(t.Context(), t, p, rescindsAll, o)
		return folder
	}
	merge := func(folders ...string) (string, error) {
		out, err := report.NewFolder(filepath.Join(t.TempDir(), "whole"))
		must(t, err)
		_, err = p.merge(folders, out)
		return out, err
	}
	one, two := shard(1, Options{}), shard(2, Options{})
	whole, err := merge(two, one)
	must(t, err)
	r, err := p.verify(whole)
	must(t, err)
	if !IsBundle(one) || IsBundle(t.TempDir()) || topic(r.Report, "quota").Verdict != report.Conformant ||
		r.Certificate.Counts.New != 1 {
		t.Errorf("got %+v", r.Certificate)
	}
	if r.Judged == 0 {
		t.Error("the shards' counts of judged steps were lost")
	}
	_, err = p.verify(one)
	wantError(t, err, true, "only shard 1/2")
	for cause, folders := range map[string][]string{
		"shard 2/2 is missing":    {one},
		"are both shard 1/2":      {one, two, one},
		"not a shard":             {whole},
		"differ in their seed":    {one, shard(2, Options{Seed: 3})},
		"differ in their product": {one, shard(2, Options{Product: report.Product{Name: "other"}})},
	} {
		out, err := merge(folders...)
		wantError(t, err, false, cause)
		if left, _ := os.ReadDir(out); len(left) > 0 {
			t.Errorf("%s: %v was left behind", cause, left)
		}
	}
}
