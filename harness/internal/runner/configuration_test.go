package runner

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// realMesos returns the target of the tests that need one.
func realMesos(t *testing.T) string {
	spec := os.Getenv("MESOSCHECK_TARGET")
	if !strings.HasPrefix(spec, "local:") && !strings.HasPrefix(spec, "docker:") {
		t.Skip("needs real Mesos: set MESOSCHECK_TARGET to local:PREFIX or docker:IMAGE")
	}
	return spec
}

func configuredLab(t *testing.T, spec string, options cluster.Options) *Lab {
	target, err := cluster.Open(t.Context(), spec, options)
	if errors.Is(err, cluster.ErrUsage) && strings.Contains(err.Error(), "has no flag") {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	lab := NewLab(target, LabOptions{})
	t.Cleanup(func() {
		if err := errors.Join(lab.Close(), target.Close()); err != nil {
			t.Error(err)
		}
	})
	return lab
}

func masterFlags(flags ...string) cluster.Options { return cluster.Options{MasterFlags: flags} }
func agentFlags(flags ...string) cluster.Options  { return cluster.Options{AgentFlags: flags} }

func playCleanly(t *testing.T, lab *Lab, c cases.Case) Outcome {
	t.Helper()
	o, err := lab.Play(t.Context(), c, PlayOptions{})
	if err != nil || len(o.Violations) > 0 || o.Inconclusive != "" || !o.Reusable {
		t.Fatalf("error %v, violations %v, problem %q, reset %v", err, o.Violations, o.Inconclusive, o.Reusable)
	}
	return o
}

func onSimulatorAndMesos(t *testing.T, test func(t *testing.T, spec string)) {
	t.Run("sim", func(t *testing.T) { test(t, "sim") })
	t.Run("mesos", func(t *testing.T) { test(t, realMesos(t)) })
}

func TestAnAgentWithGPUsIsOwedOnlyIfTheMasterOffersIt(t *testing.T) {
	c := caseOf(cases.Step{Do: cases.Decline}, cases.Step{Do: cases.Suppress}, cases.Step{Do: cases.Revive})
	c.Cluster.Agents = []cases.Agent{{Resources: "cpus:4;mem:4096;gpus:1"}, {Resources: "cpus:4;mem:4096"}}
	onSimulatorAndMesos(t, func(t *testing.T, spec string) {
		takers := map[string]string{"--filter_gpu_resources": "probe-1", "--no-filter_gpu_resources": "f"}
		for flag, firstTaker := range takers {
			o := playCleanly(t, configuredLab(t, spec, masterFlags(flag)), c)
			hasGPU := func(o *model.Offer) bool { return o.Resources.Quantity("gpus") > 0 }
			i := slices.IndexFunc(o.Model.Offers, hasGPU)
			if i < 0 || o.Model.Offers[i].Framework.Name != firstTaker {
				t.Errorf("%s: the gpu did not first go to %s", flag, firstTaker)
			}
		}
	})
}

func launching(framework, resources string) cases.Step {
	task := cases.Op{Do: cases.Launch, Command: "sleep", Resources: resources}
	return cases.Step{Do: cases.Accept, Framework: framework, Ops: []cases.Op{task}}
}

func TestExcludedResourcesDoNotCountTowardsAShare(t *testing.T) {
	c := caseOf(
		launching("f", "cpus:3;mem:64"),
		cases.Step{Do: cases.Subscribe, Framework: "g", Roles: []string{"db"}},
		cases.Step{Do: cases.Suppress, Framework: "f"},
		cases.Step{Do: cases.Decline, Framework: "f"},
		launching("g", "cpus:0.1;mem:1024"),
		cases.Step{Do: cases.Revive, Framework: "f"},
		cases.Step{Do: cases.Decline, Framework: "g"},
	)
	c.Cluster = cases.Uniform(1)
	onSimulatorAndMesos(t, func(t *testing.T, spec string) {
		lab := configuredLab(t, spec, masterFlags("--fair_sharing_excluded_resource_names=cpus,gpus"))
		o := playCleanly(t, lab, c)
		o.Model.History[0].Start.Unweighed = nil
		blind := properties.Replay(o.Model.History, lab.Properties).Judgement()
		if len(blind.Violations) != 1 || blind.Violations[0].Property != "fairness.drf-order" {
			t.Errorf("the flag made no difference: without it, the judge finds %v", blind.Violations)
		}
	})
}

func TestPortsAndZeroCountInAMinimum(t *testing.T) {
	c := caseOf(launching("f", "cpus:4;mem:4096"))
	c.Cluster = cases.Uniform(1)
	onSimulatorAndMesos(t, func(t *testing.T, spec string) {
		wanted := map[string]int{"cpus:1|ports:100": 2, "cpus:1|ports:101": 1, "cpus:0|mem:32": 2, "": 2}
		for minimum, offers := range wanted {
			o := playCleanly(t, configuredLab(t, spec, masterFlags("--min_allocatable_resources="+minimum)), c)
			if got := len(o.Model.Frameworks[0].Offers); got != offers {
				t.Errorf("%q: %d offers, want %d", minimum, got, offers)
			}
		}
	})
}

func TestASavedHistoryIsUnsupportedForTheSameReason(t *testing.T) {
	const id = "frameworks.removal-final"
	folder := t.TempDir()
	file := filepath.Join(folder, "history.jsonl")
	lab := configuredLab(t, "sim", masterFlags("--max_completed_frameworks=0"))
	live := Run(t.Context(), lab, Plan{Pinned: []cases.Case{caseOf()}, Out: folder, Observe: func(o Outcome) {
		if err := o.Model.History.Save(file); err != nil {
			t.Error(err)
		}
	}})
	saved, err := JudgeFiles([]string{file}, Choice{}, nil, false, folder)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []*report.Report{live, saved} {
		p := r.Property(id)
		if p.Status != report.Unsupported || !strings.Contains(p.Missing(), "--max_completed_frameworks") {
			t.Errorf("on %s: %+v", r.Target.Name, p)
		}
	}
	unplayable := func(s cases.Step) bool { return s.Flaw == "removed-id" || s.Do == cases.KillAgent }
	for c := range (Plan{Seed: 1, Cases: 100}).Generated(lab) {
		if slices.ContainsFunc(c.Steps, unplayable) {
			t.Fatalf("%s has a step that the cluster cannot play", c.Name)
		}
	}
}

func TestUnderAnotherMinimumNoDefectIsCalledFixed(t *testing.T) {
	defects := slices.DeleteFunc(known.Apache(), func(d known.Defect) bool { return d.ID != "MC-25" })
	for minimum, fixed := range map[string]int{"cpus:0.01|mem:32": 1, "cpus:1;mem:256": 0} {
		lab := configuredLab(t, "sim", masterFlags("--min_allocatable_resources="+minimum))
		r := Run(t.Context(), lab, WithKnownCases(Plan{Known: defects, Out: t.TempDir()}))
		if len(r.Fixed) != fixed || r.ExitCode() != report.ExitOK {
			t.Errorf("with %s, %v are fixed, and the exit status is %d", minimum, r.Fixed, r.ExitCode())
		}
	}
}

func region(name string) string {
	return `--domain={"fault_domain":{"region":{"name":"` + name + `"},"zone":{"name":"z"}}}`
}

const featuresWithoutResize = `--agent_features={"capabilities":[{"type":"MULTI_ROLE"},{"type":"HIERARCHICAL_ROLE"},
	{"type":"RESERVATION_REFINEMENT"},{"type":"AGENT_OPERATION_FEEDBACK"},{"type":"RESOURCE_PROVIDER"},
	{"type":"AGENT_DRAINING"},{"type":"TASK_RESOURCE_LIMITS"}]}`

// configurations are right ones, each with the topic that it bears on most and what it takes away.
var configurations = []struct {
	name, topic string
	options     cluster.Options
	disables    history.Feature
}{
	{"random sorter", "fairness", masterFlags("--user_sorter=random", "--framework_sorter=random"), history.DRF},
	{"unweighed", "fairness", masterFlags("--fair_sharing_excluded_resource_names=cpus,disk"), ""},
	{"minimum", "offers", masterFlags("--min_allocatable_resources=cpus:1;mem:256|disk:1024;ports:2"), ""},
	{"no resizing", "volumes", agentFlags(featuresWithoutResize), history.ResizeVolumes},
	{"remote region", "offers", cluster.Options{
		MasterFlags: []string{region("a"), "--require_agent_domain"}, AgentFlags: []string{region("b")},
	}, ""},
	{"others' acls", "tasks", masterFlags(
		`--acls={"run_tasks":[{"principals":{"type":"NONE"},"users":{"values":["bob"]}}]}`), ""},
	{"rate limits", "frameworks", masterFlags(
		`--rate_limits={"limits":[{"principal":"mesoscheck","qps":0.1,"capacity":1}]}`, "--authenticate_frameworks"),
		""},
	{"short memory", "frameworks", cluster.Options{
		Env: []string{"MESOS_MAX_COMPLETED_FRAMEWORKS=0"},
	}, history.RemovedFrameworks},
	{"one subscriber", "operator", masterFlags(
		"--max_operator_event_stream_subscribers=1", "--max_completed_tasks_per_framework=0"), ""},
	{"small regexps", "offers", masterFlags("--offer_constraints_re2_max_program_size=1"), history.OfferConstraints},
	{"short pings", "agents", masterFlags("--slave_ping_timeout=1secs"), history.Faults},
	{"long pings", "failover", masterFlags("--agent_ping_timeout=15secs"), ""},
	{"slow removal", "agents", masterFlags("--agent_removal_rate_limit=1/10mins"), history.Faults},
	{"slow recovery", "agents", agentFlags(
		"--executor_reregistration_timeout=15secs", "--registration_backoff_factor=5secs"), ""},
	{"recovery limits", "failover", masterFlags(
		"--recovery_agent_removal_limit=0%", "--registry_gc_interval=100ms"), ""},
	{"http executor", "tasks", agentFlags("--http_command_executor", "--gc_delay=1ms"), ""},
	{"no grace", "tasks", agentFlags("--executor_shutdown_grace_period=0secs"), ""},
	{"long grace", "tasks", agentFlags("--executor_shutdown_grace_period=10mins"), ""},
	{"two threads", "tasks", cluster.Options{Env: []string{"LIBPROCESS_NUM_WORKER_THREADS=2"}}, ""},
}

func TestRealMesosPassesUnderOtherConfigurations(t *testing.T) {
	spec := realMesos(t)
	for _, c := range configurations {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			lab := configuredLab(t, spec, c.options)
			if err := lab.Prepare(t.Context()); err != nil {
				t.Fatal(err)
			}
			disabled := lab.Disabled()
			if c.disables == "" && len(disabled) > 0 || c.disables != "" && disabled[c.disables] == "" {
				t.Fatalf("it disables %v, want %q", disabled, c.disables)
			}
			aimed := Plan{Seed: 1, Cases: 10, Choice: Choice{Only: []string{c.topic + ".*"}}}
			if c.topic == "failover" {
				aimed.Cases = 3 // each mostly waits
			}
			r := Run(t.Context(), lab, Plan{
				Source: aimed.Generated(lab), Known: KnownFor(known.Apache(), lab.Target.Info()),
				NoShrink: true, Out: t.TempDir(),
			})
			for _, f := range r.Failures {
				if f.Known == "" {
					t.Error(r.Explain(f))
				}
			}
			if r.ExitCode() != report.ExitOK {
				t.Errorf("exit status %d: %s", r.ExitCode(), r.Problem)
			}
		})
	}
}
