package doctor

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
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
	for _, sc := range append(slices.Clone(scenarios), nothingVisible) {
		t.Run(sc.name, func(t *testing.T) {
			t.Parallel()
			sc.play(t, sc.open(t, spec))
		})
	}
}

func (sc scenario) open(t *testing.T, spec string) cluster.Target {
	flags := slices.Clone(sc.flags)
	if sc.acls != "" {
		flags = append(flags, "--acls={"+sc.acls+"}")
	}
	metering := fmt.Sprintf("--publish_per_framework_metrics=%t", !sc.unmetered)
	target, err := cluster.Open(t.Context(), spec, cluster.Options{
		MasterFlags: append(flags, metering), Unjudged: true,
	})
	if errors.Is(err, cluster.ErrUsage) { // Mesos 1.7 has no such flag, and always publishes them.
		if sc.unmetered {
			t.Skip("needs a master whose per-framework metrics can be turned off")
		}
		target, err = cluster.Open(t.Context(), spec, cluster.Options{MasterFlags: flags, Unjudged: true})
	}
	must(t, err)
	t.Cleanup(func() { target.Close() })
	if target.Info().Simulator {
		t.Skip("needs real Mesos, and MESOSCHECK_TARGET is the simulator")
	}
	return target
}

func (sc scenario) play(t *testing.T, target cluster.Target) {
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

	tape := &recorder{next: roundTripFunc(s.asColleague), replies: recording{}}
	_, err = Examine(t.Context(), url, tape, Options{Duration: liveDuration})
	s.must(err)
	dumps := s.dumps()
	if sc.name == nothingVisible.name {
		checkNothingVisible(t, tape.replies, dumps)
	} else {
		sc.check(t, maps.Clone(tape.replies).examine(t, patientName))
		sc.checkDumps(t, dumps)
	}
	if *record && !t.Failed() {
		tape.replies.save(t, target.Info().Version, sc.name)
		saveDumps(t, dumps, target.Info().Version, sc.name)
	}
}

func textOf(t *testing.T, report *Report) string {
	var text strings.Builder
	must(t, report.WriteText(&text))
	return text.String()
}

// check looks at the first diagnosis, which with two of one name is the starved one's.
func (sc scenario) check(t *testing.T, report *Report) {
	t.Helper()
	text := textOf(t, report)
	t.Log(text)
	var hides []string
	for _, hidden := range report.Hidden {
		hides = append(hides, hidden.ACL)
	}
	if hides = slices.Compact(hides); !slices.Equal(hides, sc.hides) {
		t.Errorf("the report blames the ACLs %q, want %q", hides, sc.hides)
	}
	if sc.getsOffers && report.Frameworks[0].State == served { // A reading chanced on one of its offers.
		return
	}
	causes := slices.Concat(report.Frameworks[0].Causes, report.Cluster)
	var first Cause
	if len(causes) > 0 {
		first = causes[0]
	}
	if first.ID != string(sc.want) || first.Inferred != sc.inferred {
		t.Errorf("first cause is %q (inferred: %t), want %q (inferred: %t)",
			first.ID, first.Inferred, sc.want, sc.inferred)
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
	if (sc.want == "" || sc.getsOffers) && report.Frameworks[0].State == starved {
		t.Error("a healthy framework is called starved")
	}
	if said := strings.Contains(text, "--publish_per_framework_metrics"); said != sc.unmetered {
		t.Errorf("the report says that per-framework metrics are off: %t, want %t", said, sc.unmetered)
	}
}
