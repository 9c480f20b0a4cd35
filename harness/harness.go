// Package harness runs the suite under go test.
//
//	func TestConformance(t *testing.T) {
//		harness.Test(t, harness.Options{Target: "docker:acme/mesos:dev"})
//	}
package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/properties"
)

// Options say what [Test] runs, and on what. Only a target is needed.
type Options struct {
	// Target is docker:IMAGE[,AGENT_IMAGE], local:PREFIX, sim or sim:FAULT.
	// If it is empty, MESOSCHECK_TARGET is used. There is no default.
	Target string
	// MasterFlags and AgentFlags are extra flags, each --name=value. Env is extra K=V for every daemon.
	MasterFlags, AgentFlags, Env []string
	// TimeScale stretches deadlines and pings, for a slow machine. Zero means 1.
	TimeScale float64
	// InsecureOpenPorts is for a local: target on a machine that forbids namespaces.
	// The daemons then listen on 127.0.0.1, and while the test runs, any user of the machine can run commands as you.
	InsecureOpenPorts bool

	// Cases is how many cases to generate: 120 if it is zero, and none if it is negative.
	// The flag -rapid.checks overrides it, and -short divides it by five.
	Cases int
	// Seed repeats an earlier run. Zero means a random one. The flag -rapid.seed overrides it.
	Seed uint64
	// Pinned names files or folders of cases, and ExtraCases gives cases directly.
	// They are played with the built-in pinned ones.
	Pinned     []string
	ExtraCases []cases.Case
	// Properties are judged beside the catalogue, each as a subtest of its own.
	Properties []properties.Property

	// Known names files that add or retract known defects.
	Known []string
	// Strict fails on known defects and advisory properties too.
	Strict bool
	// Out is an empty or new folder for the report. By default it is a new
	// temporary folder, which is kept only if the test fails.
	Out string
}

// Test runs the suite, with one subtest for each property. -run chooses among
// them, and generation aims at those chosen. A property that was not
// exercised is skipped, never passed. The run ends with its report before
// -timeout strikes, and on real Mesos it is never answered from Go's test cache.
func Test(t *testing.T, o Options) {
	t.Helper()
	if o.Target = cmp.Or(o.Target, os.Getenv("MESOSCHECK_TARGET")); o.Target == "" {
		t.Fatal("mesoscheck: no target; set Options.Target or MESOSCHECK_TARGET to docker:IMAGE, local:PREFIX or sim")
	}
	if o.Target != "sim" && !strings.HasPrefix(o.Target, "sim:") {
		bypassTestCache()
	}
	catalogue := slices.Concat(properties.Catalogue(), o.Properties)
	plan, err := o.plan(catalogue)
	if err != nil {
		t.Fatal("mesoscheck: ", err)
	}
	// A subtest that -run lets in enlists itself, and then waits, as a parallel test, for its parent to return.
	var outcome *report.Report
	for _, p := range catalogue {
		t.Run(p.ID, func(t *testing.T) {
			plan.Choice.Only = append(plan.Choice.Only, p.ID)
			t.Parallel()
			conclude(t, outcome, p.ID)
		})
	}
	if len(plan.Choice.Only) == 0 {
		t.Skip("mesoscheck: -run matches no property")
	}
	outcome = o.run(t, plan)
}

func (o Options) plan(catalogue []properties.Property) (plan runner.Plan, err error) {
	for i, p := range catalogue {
		taken := slices.ContainsFunc(catalogue[:i], func(q properties.Property) bool { return q.ID == p.ID })
		if p.ID == "" || p.Check == nil && p.Watch == nil || taken {
			return plan, fmt.Errorf("the property %q needs an id of its own, and a Check or a Watch", p.ID)
		}
	}
	for _, c := range o.ExtraCases {
		if err := errors.Join(c.Validate(), runner.CheckChecks(c, catalogue)); err != nil {
			return plan, fmt.Errorf("the case %q: %w", c.Name, err)
		}
	}
	loaded, loadErr := runner.LoadCases(o.Pinned, o.Properties)
	plan.Known, err = runner.LoadKnown(o.Known, catalogue)
	plan.Pinned, plan.Strict = slices.Concat(cases.Pinned(), loaded, o.ExtraCases), o.Strict
	plan.Seed, plan.Cases = seedAndCases(o.Seed, cmp.Or(o.Cases, runner.DefaultCases))
	return plan, errors.Join(loadErr, err)
}

func (o Options) run(t *testing.T, plan runner.Plan) *report.Report {
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	defer stop()
	if deadline, ok := t.Deadline(); ok {
		margin := min(time.Until(deadline)/3, 20*time.Second) // for removing the clusters and writing the report
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, deadline.Add(-margin),
			errors.New("go test's -timeout was about to strike; raise it"))
		defer cancel()
	}
	options := cluster.Options{
		MasterFlags: o.MasterFlags, AgentFlags: o.AgentFlags, Env: o.Env, TimeScale: o.TimeScale,
		InsecureOpenPorts: o.InsecureOpenPorts, Progress: t.Output(),
	}
	target, err := cluster.Open(ctx, o.Target, options)
	if err != nil {
		t.Fatal("mesoscheck: ", report.PrintableLines(err.Error()))
	}
	lab := runner.NewLab(target, runner.LabOptions{TimeScale: o.TimeScale, Extra: o.Properties})
	defer func() {
		if err := errors.Join(lab.Close(), target.Close()); err != nil {
			t.Error("mesoscheck: cleaning up: ", err)
		}
	}()
	plan.Out = o.folder(t)
	plan.Known = runner.KnownFor(plan.Known, target.Info())
	plan.ReplayFlags = runner.TargetFlags(o.Target, options)
	if plan = runner.WithKnownCases(plan); testing.Short() {
		plan.Pinned = slices.DeleteFunc(plan.Pinned, cases.Case.Slow)
	}
	r := runner.Run(ctx, lab, plan)
	if err := runner.Publish(r, plan.Out); err != nil {
		t.Error("mesoscheck: saving the report: ", err)
	}
	summarize(t, r, plan.Out, o.Out != "")
	return r
}

func (o Options) folder(t *testing.T) string {
	folder, err := o.Out, error(nil)
	if folder == "" {
		folder, err = os.MkdirTemp("", "mesoscheck-report-")
	}
	if err == nil {
		folder, err = report.NewFolder(folder)
	}
	if err != nil {
		t.Fatal("mesoscheck: ", err)
	}
	return folder
}

func summarize(t *testing.T, r *report.Report, folder string, keep bool) {
	t.Logf("%s: %s. %s; repeat with -rapid.seed=%d.", report.Printable(r.Subject()), r.Tally(), r.Extent(), r.Seed)
	for _, remark := range r.Remarks(false) {
		t.Log(report.Printable(remark))
	}
	if r.Target.Simulator {
		t.Log(report.SimulatorNotice)
	}
	for _, id := range r.Fixed {
		t.Logf("fixed: %s no longer shows, and excused nothing", report.Printable(id))
	}
	if r.ExitCode() == report.ExitInconclusive {
		t.Error("INCONCLUSIVE: ", report.PrintableLines(r.Doubt()))
	}
	if keep || r.ExitCode() != report.ExitOK {
		t.Log("The report is in", folder)
	} else if err := os.RemoveAll(folder); err != nil {
		t.Error("mesoscheck: ", err)
	}
}

// conclude gives one property's subtest its result.
func conclude(t *testing.T, r *report.Report, id string) {
	if r == nil {
		t.Skip("the suite did not run")
	}
	p := r.Property(id)
	for _, f := range r.Failures {
		switch {
		case f.Property != id:
		case f.Known != "" && !r.Strict:
			t.Logf("known: %s: %s", report.Printable(f.Known), report.Printable(f.Symptom))
		default:
			t.Log("\n" + r.Explain(f))
		}
	}
	switch {
	case r.Fails(*p):
		t.Fail()
	case p.Status == report.Unsupported:
		t.Skip("unsupported: the target lacks ", p.Missing())
	case p.Status != report.Pass:
		t.Skip(p.Status)
	}
}
