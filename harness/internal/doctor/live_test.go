package doctor

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

var record = flag.Bool("record", false, "save the samples of TestCausesOnRealMesos in testdata")

const (
	allocationInterval = 200 * time.Millisecond
	liveDuration       = 8 * allocationInterval
)

func TestCausesOnRealMesos(t *testing.T) {
	spec := os.Getenv("MESOSCHECK_TARGET")
	if !strings.HasPrefix(spec, "local:") && !strings.HasPrefix(spec, "docker:") {
		t.Skip("needs real Mesos: set MESOSCHECK_TARGET to local:PREFIX or docker:IMAGE")
	}
	targets := map[bool]cluster.Target{}
	for _, unmetered := range []bool{false, true} {
		flags := []string{fmt.Sprintf("--publish_per_framework_metrics=%t", !unmetered)}
		target, err := cluster.Open(t.Context(), spec, cluster.Options{MasterFlags: flags})
		if errors.Is(err, cluster.ErrUsage) { // Mesos 1.7 has no such flag, and always publishes them.
			if unmetered {
				continue
			}
			target, err = cluster.Open(t.Context(), spec, cluster.Options{})
		}
		must(t, err)
		t.Cleanup(func() { target.Close() })
		if target.Info().Simulator {
			t.Skip("needs real Mesos, and MESOSCHECK_TARGET is the simulator")
		}
		targets[unmetered] = target
	}
	for _, sc := range scenarios {
		t.Run(sc.name, func(t *testing.T) {
			t.Parallel()
			sc.play(t, targets[sc.unmetered])
		})
	}
}

func (sc scenario) play(t *testing.T, target cluster.Target) {
	if target == nil {
		t.Skip("needs a master whose per-framework metrics can be turned off")
	}
	var minor int
	if _, err := fmt.Sscanf(target.Info().Version, "1.%d", &minor); err == nil && minor < sc.since {
		t.Skipf("needs Mesos 1.%d", sc.since)
	}
	agents := append([]cases.Agent{sc.agent}, sc.moreAgents...)
	for i := range agents {
		agents[i].Resources = cmp.Or(agents[i].Resources, ordinaryAgent)
	}
	c, err := target.Start(t.Context(), cases.Shape{
		Agents: agents, AllocationInterval: allocationInterval, OfferTimeout: sc.offerTimeout, Durable: sc.durable,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	url, transport := c.URL(cluster.MasterName), target.NewTransport()
	defer transport.CloseIdleConnections()
	s := &stage{T: t, cluster: c, client: wire.NewClient(url, transport)}
	sc.setUp(s)
	s.decoys()
	runs := s.reading().metrics[allocationRuns]
	s.await("the decoys' turn", func() bool { return s.reading().metrics[allocationRuns] >= runs+4 })

	tape := &recorder{next: transport, replies: recording{}}
	report, err := Examine(t.Context(), url, tape, Options{Framework: patientName, Duration: liveDuration})
	s.must(err)
	sc.check(t, report)
	if *record && !t.Failed() {
		tape.replies.save(t, target.Info().Version, sc.name)
	}
}

// check looks at the first diagnosis, which with two of one name is the starved one's.
func (sc scenario) check(t *testing.T, report *Report) {
	t.Helper()
	var text strings.Builder
	if err := report.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	t.Log(text.String())
	causes := slices.Concat(report.Frameworks[0].Causes, report.Cluster)
	var first Cause
	if len(causes) > 0 {
		first = causes[0]
	}
	if first.ID != string(sc.want) || first.Inferred != sc.inferred {
		t.Errorf("first cause is %q (inferred: %t), want %q (inferred: %t)", first.ID, first.Inferred, sc.want, sc.inferred)
	}
	if !strings.Contains(strings.Join(first.Evidence, "\n"), sc.says) {
		t.Errorf("the evidence lacks %q", sc.says)
	}
	var others []causeID
	for _, c := range slices.Concat(causes[min(1, len(causes)):], report.Frameworks[0].Withheld) {
		others = append(others, causeID(c.ID))
	}
	if sc.also != "" && !slices.Contains(others, sc.also) || sc.want == "" && sc.also == "" && len(others) > 0 {
		t.Errorf("the other findings are %q, want %q", others, sc.also)
	}
	if sc.want == "" && report.Frameworks[0].State == starved {
		t.Error("a healthy framework is called starved")
	}
	if said := strings.Contains(text.String(), "--publish_per_framework_metrics"); said != sc.unmetered {
		t.Errorf("the report says that per-framework metrics are off: %t, want %t", said, sc.unmetered)
	}
}
