package cluster

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/simmesos"
)

const sampleHelp = `Usage: mesos-master [options]

  --agent_ping_timeout=VALUE, --slave_ping_timeout=VALUE   How long to wait. See
                                                           --mentioned=VALUE too.
  --[no-]quiet                                             Disable logging.
  --[no-]switch_user                                       Whether to switch.
  --work_dir=VALUE                                         A path, unlike --zk.
`

func TestOnlyKnownFlagsAreRendered(t *testing.T) {
	known := parseHelp(sampleHelp)
	wantKnown := flagSyntax{
		"agent_ping_timeout": false, "slave_ping_timeout": false, "quiet": true, "switch_user": true, "work_dir": false,
	}
	if !maps.Equal(known, wantKnown) {
		t.Fatalf("got %v", known)
	}
	got := known.render(flagSet{"quiet": "true", "switch_user": "false", "work_dir": "false", "mentioned": "1"})
	if want := []string{"--quiet", "--no-switch_user", "--work_dir=false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestShapesDecideFlags(t *testing.T) {
	slow := Options{TimeScale: 100}
	timed := cases.Shape{AllocationInterval: 1500 * time.Microsecond, OfferTimeout: 2 * time.Second}
	for _, test := range []struct {
		flags      flagSet
		name, want string
	}{
		{masterFlags(cases.Shape{}, slow), "allocation_interval", "1days"},
		{masterFlags(cases.Shape{}, slow), "registry", "in_memory"},
		{masterFlags(cases.Shape{}, slow), "agent_ping_timeout", ""},
		{masterFlags(cases.Shape{}, slow), "offer_timeout", ""},
		{masterFlags(timed, slow), "allocation_interval", "1500000ns"},
		{masterFlags(timed, slow), "offer_timeout", "2000ms"},
		{masterFlags(durable(0), slow), "registry", "replicated_log"},
		{masterFlags(durable(0), slow), "agent_ping_timeout", "100000ms"},
		{agentFlags(durable(0), Options{TimeScale: 2}, site{}), "executor_reregistration_timeout", "1000ms"},
		{agentFlags(durable(0), slow, site{}), "executor_reregistration_timeout", "15000ms"},
	} {
		if got := test.flags[test.name]; got != test.want {
			t.Errorf("--%s=%s, want %q", test.name, got, test.want)
		}
	}
}

func TestGrown(t *testing.T) {
	if got, want := grown(cases.Agent{Resources: "cpus(web):2;"}, 2),
		(cases.Agent{Resources: "cpus(web):2;cpus:1;cpus:1", Attributes: "grown1:yes;grown2:yes"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	got := withAnotherCPU(` [{"name":"mem"}]`)
	if got != `[{"name":"cpus","type":"SCALAR","scalar":{"value":1}},{"name":"mem"}]` {
		t.Errorf("got %s", got)
	}
}

func TestUserFlagsReplaceOurs(t *testing.T) {
	c := start(t, open(t, "sim", Options{
		MasterFlags: []string{"--max_completed_frameworks=1", "--Max_Completed_Frameworks=40\r"},
	}), cases.Uniform(0))
	got := slices.DeleteFunc(c.arguments(c.master()), func(arg string) bool {
		return !strings.Contains(arg, "max_completed_frameworks")
	})
	if !slices.Equal(got, []string{"--max_completed_frameworks=40"}) {
		t.Errorf("got %q", got)
	}
}

func TestUsageErrors(t *testing.T) {
	for _, test := range []struct {
		spec    string
		options Options
		want    string
	}{
		{"", Options{}, "local:PREFIX"},
		{"mesos:1.11.0", Options{}, "docker:IMAGE"},
		{"docker:", Options{}, "not a target"},
		{"local:", Options{}, "not a target"},
		{"sim:", Options{}, "not a target"},
		{"sim:nonsense", Options{}, `no fault "nonsense"`},
		{"docker:a,b,c", Options{}, "3 images"},
		{"docker:a,", Options{}, "not an image name"},
		{"docker:a", Options{Platform: "windows/amd64"}, "not a platform"},
		{"sim", Options{Platform: "linux/amd64"}, "only to docker"},
		{"sim", Options{TimeScale: -1}, "time scale"},
		{"sim", Options{TimeScale: math.NaN()}, "time scale"},
		{"sim", Options{MasterFlags: []string{"--IP=0.0.0.0"}}, "--ip cannot be set: the harness chooses"},
		{"sim", Options{AgentFlags: []string{"--resources=hunter2"}}, "the shape"},
		{"sim", Options{AgentFlags: []string{"--no-switch_user"}}, "cannot be set"},
		{"sim", Options{AgentFlags: []string{"--credential hunter2"}}, "malformed"},
		{"sim", Options{MasterFlags: []string{"--no_such_flag=hunter2"}}, "no flag --no_such_flag"},
		{"local:.", Options{Env: []string{"hunter2"}}, "NAME=value"},
		{"local:.", Options{Env: []string{"MESOS_PORT=hunter2"}}, "MESOS_PORT cannot be set"},
		{"local:.", Options{Env: []string{"LIBPROCESS_ADVERTISE_IP=hunter2"}}, "cannot be set"},
	} {
		_, err := Open(t.Context(), test.spec, test.options)
		wantError(t, err, test.want)
		if !errors.Is(err, ErrUsage) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q is no usage error, or shows a value", err)
		}
	}
}

func TestASeededFaultReachesEveryDaemon(t *testing.T) {
	fault := simmesos.Faults()[0].Name
	c := start(t, open(t, "sim:"+fault, Options{}), cases.Uniform(1))
	for _, d := range c.daemons {
		if got := c.arguments(d); !slices.Contains(got, "--sim_fault="+fault) {
			t.Errorf("%s got %q", d.name, got)
		}
	}
}
