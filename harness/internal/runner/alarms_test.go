package runner

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The tests in this file make a correct cluster do what once raised a false alarm.

func requirePass(t *testing.T, lab *Lab, c cases.Case) {
	t.Helper()
	if o, err := lab.Play(t.Context(), c, PlayOptions{}); err != nil || o.Inconclusive != "" || len(o.Violations) > 0 {
		t.Fatalf("%v %s %+v", err, o.Inconclusive, o.Violations)
	}
}

func TestAnOperatorCallWaitsForTheAllocator(t *testing.T) {
	var mutex sync.Mutex
	var calls []string
	lab := tampered{before: func(_ context.Context, call string) error {
		mutex.Lock()
		defer mutex.Unlock()
		calls = append(calls, call)
		return nil
	}}.lab(t, "sim", 10)
	// The first REVIVE is the witness's, after a DECLINE. The second is the framework's own, with nothing free.
	reserve := cases.Step{Do: cases.Operate, Role: "web", Ops: []cases.Op{{Do: cases.Reserve}}}
	requirePass(t, lab, caseOf(cases.Step{Do: cases.Decline}, reserve, cases.Step{Do: cases.Revive}, reserve))
	queued, reservations := false, 0
	for _, call := range calls {
		switch call {
		case "REVIVE", "GET_MAINTENANCE_STATUS":
			queued = call == "REVIVE"
		case "RESERVE_RESOURCES":
			if reservations++; queued {
				t.Errorf("a run of the allocator could overtake reservation %d: %v", reservations, calls)
			}
		}
	}
	if reservations != 2 {
		t.Errorf("%d reservations were sent, want 2", reservations)
	}
}

func TestAnOfferMayOvertakeTheRescindThatMadeRoomForIt(t *testing.T) {
	lab := tampered{relay: func(w io.Writer, framework string, event *scheduler.Event) error {
		if framework == "g" && event.Update != nil { // the end of a flush, during which f's offer times out
			time.Sleep(60 * time.Millisecond)
		}
		if framework == "f" && event.Rescind != nil {
			time.Sleep(40 * time.Millisecond)
		}
		return writeEvent(w, event)
	}}.lab(t, "sim", 10)
	c := caseOf(cases.Step{Do: cases.Subscribe, Framework: "g"})
	c.Steps = append(c.Steps, slices.Repeat([]cases.Step{{Do: cases.Hold}}, 12)...)
	c.Cluster = cases.Shape{
		Agents: cases.Uniform(1).Agents, AllocationInterval: time.Millisecond, OfferTimeout: 70 * time.Millisecond,
	}
	requirePass(t, lab, c)
}

func TestTheOperatorLeavesAFilterOnTheOfferOfADestroyedSharedVolume(t *testing.T) {
	share := []cases.Op{
		{Do: cases.Launch}, {Do: cases.Reserve, Resources: "cpus:1;disk:512"}, {Do: cases.Create, Shared: true},
	}
	requirePass(t, tampered{}.lab(t, "sim", 1), caseOf(
		cases.Step{Do: cases.Accept, Agent: "agent-1", Ops: share},
		cases.Step{Do: cases.Subscribe, Framework: "g", Roles: []string{"batch"}},
		cases.Step{Do: cases.Kill},
		cases.Step{Do: cases.Operate, Ops: []cases.Op{{Do: cases.Destroy}}},
		cases.Step{Do: cases.Decline, Framework: "g", Pick: 1, Refuse: 3600},
	))
}

func TestAMasterMayForgetAFrameworkOnceItHasRemovedManyMore(t *testing.T) {
	c := caseOf(cases.Step{Do: cases.Teardown})
	for i := range model.RememberedFrameworks {
		c.Steps = append(c.Steps, cases.Step{Do: cases.Subscribe, Framework: fmt.Sprint("g", i)},
			cases.Step{Do: cases.Teardown})
	}
	c.Steps = append(c.Steps, cases.Step{Do: cases.Reconnect, Framework: "f", Flaw: "removed-id"},
		cases.Step{Do: cases.Reconnect, Flaw: "removed-id"})
	requirePass(t, tampered{}.lab(t, "sim", 10), c)
}
