package driver

import (
	"context"
	"slices"
	"strings"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/maintenance"
	mastercalls "github.com/mesos/mesos-go/api/v1/lib/master/calls"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// untidy leaves one of everything behind that a case can leave on any cluster.
var untidy = cases.Case{Name: "untidy", Steps: []cases.Step{
	{Do: cases.Subscribe, Framework: "f"},
	{Do: cases.Operate, Agent: "agent-0", Ops: []cases.Op{{Do: cases.Reserve, Resources: "cpus:1;disk:128"}}},
	{Do: cases.Operate, Agent: "agent-0", Ops: []cases.Op{{Do: cases.Create}}},
	{Do: cases.Accept, Agent: "agent-1", Ops: []cases.Op{{Do: cases.Launch, Command: "sleep"}}},
	{Do: cases.Schedule, Agents: []string{"agent-1"}},
	{Do: cases.Quota, Role: "db", Limit: "cpus:1"},
	{Do: cases.Deactivate, Agent: "agent-2"},
}}

var patient = TimingFor(true, 20)

func simulator(t *testing.T) cluster.Target {
	target, err := cluster.Open(t.Context(), "sim", cluster.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { target.Close() })
	return target
}

// A lender is the simulator, passed off as a cluster that someone else runs.
type lender struct{ cluster.Target }

func (l lender) Info() cluster.Info {
	info := l.Target.Info()
	info.Kind = "http"
	return info
}

func (l lender) Start(ctx context.Context, _ cases.Shape) (cluster.Cluster, error) {
	return l.Target.Start(ctx, cases.Uniform(3))
}

func newSessionOn(t *testing.T, terms string) *Session {
	var s *Session
	var err error
	if terms == "owned" {
		s, err = Start(t.Context(), simulator(t), cases.Uniform(3), patient)
	} else {
		s, err = Borrow(t.Context(), lender{simulator(t)}, patient)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// belongings lists all that is on a session's cluster, whoever's it is, but for the witness.
func belongings(t *testing.T, s *Session) []string {
	stranger := &cases.Survey{Model: model.New(), Reader: s.api.within(t.Context()), Owner: cases.Owner{Mark: "other"}}
	stranger.Take()
	if stranger.Err != nil {
		t.Fatal(stranger.Err)
	}
	return those(stranger.Foreign, func(what string) bool { return !strings.Contains(what, "witness") })
}

func TestEitherLeaseUndoesACaseThatEndedBeforeItsAudit(t *testing.T) {
	for _, terms := range []string{"owned", "borrowed"} {
		s := newSessionOn(t, terms)
		p := s.newPlay(t.Context(), untidy.Name, Options{})
		for i, step := range untidy.Steps {
			p.perform(i+1, p.planner.Plan(i+1, step))
		}
		if left := belongings(t, s); len(left) != len(untidy.Steps) {
			t.Errorf("%s: the case left %q, and departed in %v", terms, left, p.planner.Departures)
		}
		switch l := s.lease.(type) {
		case *owned:
			if err := l.reset(p); err != nil {
				t.Error(err)
			}
		case *borrowed:
			l.undo(p.judge.Model)
		}
		p.rec.closeStreams()
		if left := belongings(t, s); len(left) > 0 || s.Trouble() != nil {
			t.Errorf("%s: %q is left, and the trouble is %v", terms, left, s.Trouble())
		}
	}
}

func TestAnOwnedClusterWithAnOperationThatStaysIsRenewed(t *testing.T) {
	s := newSessionOn(t, "owned")
	c := cases.Case{Steps: []cases.Step{
		{Do: cases.Subscribe, Framework: "f"},
		{Do: cases.Withhold},
		{Do: cases.Accept, Ops: []cases.Op{{Do: cases.Reserve, Feedback: true}}},
		{Do: cases.Teardown},
	}}
	if s.Play(t.Context(), c, Options{}).Reusable {
		t.Fatal("it was reused as it was")
	}
	if !s.Renew(t.Context(), c.Shape()) || !s.Play(t.Context(), untidy, Options{}).Reusable {
		t.Error("it is of no use after its renewal")
	}
}

func TestOnlyABorrowedClusterIsSparedRiskySteps(t *testing.T) {
	c := cases.Case{Steps: []cases.Step{
		{Do: cases.Subscribe, Framework: "f"},
		{Do: cases.Revive},
		{Do: cases.Withhold},
		{Do: cases.Accept, Ops: []cases.Op{{Do: cases.Reserve, Feedback: true}}},
		{Do: cases.Accept, Ops: []cases.Op{{Do: cases.Reserve}}},
	}}
	for terms, want := range map[string]int{"owned": 0, "borrowed": 2} {
		s := newSessionOn(t, terms)
		s.Forbid([]string{"revive"})
		if got := s.Play(t.Context(), c, Options{}); got.Skipped != want || !got.Reusable {
			t.Errorf("%s: reusable %v, with the departures %v", terms, got.Reusable, got.Departures)
		}
	}
}

func TestABorrowedClusterIsLeftAloneOnceAStrangerUsesIt(t *testing.T) {
	s := newSessionOn(t, "borrowed")
	machine := mesos.MachineID{Hostname: new("elsewhere")}
	theirs := maintenance.Schedule{Windows: []maintenance.Window{{MachineIDs: []mesos.MachineID{machine}}}}
	if err := s.api.within(t.Context()).operate(mastercalls.UpdateMaintenanceSchedule(theirs), nil); err != nil {
		t.Fatal(err)
	}
	got := s.Play(t.Context(), untidy, Options{})
	left := belongings(t, s)
	if got.Steps > 0 || got.Reusable || s.Trouble() == nil || !slices.Equal(left, []string{"a maintenance schedule"}) {
		t.Errorf("%d steps were played, %q is left, and the trouble is %v", got.Steps, left, s.Trouble())
	}
}
