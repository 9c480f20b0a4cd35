package main

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

func TestSimulatorAgreesWithRecordings(t *testing.T) {
	lab := simulator(t, "sim")
	var players sync.WaitGroup // the slow cases only wait, so t.Parallel's limit would waste time
	for _, c := range cases.Pinned() {
		players.Go(func() {
			t.Run(c.Name, func(t *testing.T) {
				if !runner.Playable(c, lab.Lacks()) {
					t.Skipf("the simulator lacks %v", lab.Lacks())
				}
				o, differences := compare(t, lab, c)
				if len(o.Violations) > 0 || o.Inconclusive != "" {
					t.Errorf("the simulator fails the case: %v %s", o.Violations, o.Inconclusive)
				}
				for _, difference := range differences {
					t.Error(difference)
				}
			})
		})
	}
	players.Wait()
}

func TestComparisonSeesASeededFault(t *testing.T) {
	named, err := runner.LoadCases([]string{"revive-one-role"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, differences := compare(t, simulator(t, "sim:filters-ignored"), named[0]); len(differences) == 0 {
		t.Error("a simulator that ignores filters agrees with Mesos")
	}
}

func simulator(t *testing.T, spec string) *runner.Lab {
	target, err := cluster.Open(t.Context(), spec, cluster.Options{})
	if err != nil {
		t.Fatal(err)
	}
	lab := runner.NewLab(target, runner.LabOptions{TimeScale: 3})
	t.Cleanup(func() {
		if err := errors.Join(lab.Close(), target.Close()); err != nil {
			t.Error(err)
		}
	})
	return lab
}

// compare plays a case, and describes each step that went otherwise than in its recording.
func compare(t *testing.T, lab *runner.Lab, c cases.Case) (o runner.Outcome, differences []string) {
	mesosPlay, j := recordingOf(t, c)
	o, err := lab.Play(t.Context(), c, runner.PlayOptions{})
	if err != nil {
		t.Fatal(err)
	}
	want, got := factsByStep(mesosPlay), factsByStep(o.Model)
	for _, number := range soundSteps(mesosPlay, j, len(c.Steps)) {
		if diff := cmp.Diff(want[number], got[number]); diff != "" {
			differences = append(differences,
				fmt.Sprintf("step %d, %s (-Mesos +simulator):\n%s", number, c.Steps[number-1].Do, diff))
		}
	}
	return o, differences
}

// soundSteps numbers the steps of a recording that no known defect has touched.
func soundSteps(l *model.Model, j properties.Judgement, steps int) []int {
	touched := map[int]bool{}
	for i, v := range j.Violations {
		number := l.StepAt(v.At).Number
		if touched[number] = true; j.Derailed && i == len(j.Violations)-1 {
			if number > 0 {
				steps = number
			}
			touched[steps] = true // what shows only in the audit is put down to the last step
		}
	}
	var sound []int
	for number := 1; number <= steps; number++ {
		if !touched[number] {
			sound = append(sound, number)
		}
	}
	return sound
}

// factsByStep says what each step led to. It leaves out what chance and timing decide: which
// of several equal agents is meant, order, repeats, and how a framework's offers are split up.
func factsByStep(l *model.Model) map[int][]string {
	facts := map[int][]string{}
	scheduledIn := 0
	for at := range l.History {
		r, number := &l.History[at], l.StepAt(at).Number
		if r.OperatorCall.GetUpdateMaintenanceSchedule() != nil {
			scheduledIn = number
		}
		if r.Event.GetType() == scheduler.Event_INVERSE_OFFERS { // it comes with whichever allocation is next
			number = scheduledIn
		}
		if fact := factOf(r); fact != "" {
			facts[number] = append(facts[number], fact)
		}
	}
	for _, o := range l.Offers {
		number := l.StepAt(o.At).Number
		facts[number] = append(facts[number], fmt.Sprint(o.Framework, " gets an offer in role ", o.Role))
	}
	for share, sum := range offered(l) {
		facts[share.step] = append(facts[share.step],
			fmt.Sprintf("%s is offered %d thousandths of %v", share.taker, sum, share.kind))
	}
	for number, list := range facts {
		facts[number] = slices.Compact(slices.Sorted(slices.Values(list)))
	}
	return facts
}

// A share is what one framework was offered of one kind, in one step.
type share struct {
	step  int
	taker string
	kind  resources.Kind
}

// offered sums the offers of all agents. Ports are counted.
func offered(l *model.Model) map[share]int64 {
	milli := map[share]int64{}
	for _, o := range l.Offers {
		for _, item := range o.Resources {
			key := share{l.StepAt(o.At).Number, o.Framework.Name, item.Kind}
			milli[key] += item.Milli
			for _, r := range item.Ranges {
				milli[key] += 1000 * int64(r.End-r.Begin+1)
			}
		}
	}
	return milli
}

func factOf(r *history.Record) string {
	switch {
	case r.Step != nil && r.Step.Skipped:
		return "skipped"
	case r.OperatorCall != nil && r.Response == nil:
		return fmt.Sprint("the operator's ", r.OperatorCall.Type, " gets ", r.Exchange.Status)
	case r.Call != nil && r.Call.Type != scheduler.Call_ACKNOWLEDGE && r.Call.Type != scheduler.Call_RECONCILE:
		return fmt.Sprint(r.Who, "'s ", r.Call.Type, " gets ", r.Exchange.Status)
	case r.Exchange != nil && r.Response == nil && r.ExecutorCall == nil && r.Exchange.Status != http.StatusAccepted:
		return fmt.Sprint("a request gets ", r.Exchange.Status)
	case r.Event != nil:
		return eventFact(r.Who, r.Event)
	}
	return ""
}

func eventFact(who string, e *scheduler.Event) string {
	fact := fmt.Sprint(who, " gets ", e.Type)
	switch e.Type {
	case scheduler.Event_HEARTBEAT:
		return ""
	case scheduler.Event_UPDATE:
		return statusFact(fact, &e.Update.Status)
	case scheduler.Event_UPDATE_OPERATION_STATUS:
		status := e.UpdateOperationStatus.Status
		return fmt.Sprintln(fact, status.OperationID.GetValue(), status.State)
	case scheduler.Event_FAILURE:
		return fmt.Sprintln(fact, e.Failure.ExecutorID.GetValue(), e.Failure.GetStatus())
	}
	return fact
}

func statusFact(fact string, s *mesos.TaskStatus) string {
	if strings.HasPrefix(s.TaskID.Value, "barrier-") {
		return ""
	}
	return fmt.Sprintln(fact, s.TaskID.Value, s.State, s.Reason, s.Source, "with a uuid:", len(s.UUID) > 0)
}
