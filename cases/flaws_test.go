package cases

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/agent"
	"github.com/mesos/mesos-go/api/v1/lib/maintenance"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	mastercalls "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/fixtures/recorded"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A spy stands in for the driver, and writes down all that is sent or done.
type spy struct{ log strings.Builder }

func (s *spy) note(what ...any) { fmt.Fprintln(&s.log, what...) }

func (s *spy) Send(out *Outgoing) {
	text, err := json.Marshal(out.Record)
	s.note(string(text), err)
}

func (s *spy) Stall(f *model.Framework, kind history.FaultKind) func() {
	s.note(kind, f)
	return func() {}
}

func (s *spy) Transmit(out *Outgoing)                                       { s.Send(out) }
func (s *spy) Disconnect(f *model.Framework)                                { s.note("disconnect", f) }
func (s *spy) Inject(daemon string, kinds ...history.FaultKind)             { s.note(kinds, daemon) }
func (s *spy) Treat(a *model.Agent, kind history.FaultKind, message string) { s.note(kind, a, message) }
func (s *spy) Report(e *model.Executor, task string, state mesos.TaskState) { s.note(e, task, state) }
func (s *spy) Exit(e *model.Executor, status int)                           { s.note(e, status) }
func (s *spy) ReadState(call master.Call_Type)                              { s.note(call) }

func (*spy) Read(master.Call_Type) (*master.Response, error)       { return nil, nil }
func (*spy) AskAgent(string, *agent.Call) (*agent.Response, error) { return nil, nil }
func (*spy) Masters() (string, []string)                           { return "master", []string{"master"} }
func (*spy) Ready(e *model.Executor) bool                          { return e != nil && e.Played() && !e.Ending }
func (*spy) CanCut(*model.Agent) bool                              { return true }

func (*spy) Record(history.Record)    {}
func (*spy) Fail(string, ...any)      {}
func (*spy) NoteTraffic(*model.Agent) {}
func (*spy) AwaitAgents()             {}
func (*spy) AwaitLeader()             {}
func (*spy) Settle(bool)              {}
func (*spy) AwaitAnswers()            {}
func (*spy) AwaitTime(time.Duration)  {}

// effectsOf says what a step sends and does in some state. It is "" if the step cannot be played as it is written.
func effectsOf(s Step, state *model.Model) string {
	d := &spy{}
	p := &Planner{
		Model: state, Driver: Driver{d, d, d, d, d}, Schedulers: Schedulers{},
		Owner:   Owner{Principal: "owner", Colleague: "colleague"},
		Forbids: func(*Planner, Step) bool { return false },
	}
	for _, f := range state.Frameworks {
		p.Schedulers[f.Name] = &Scheduler{}
	}
	plan := p.Plan(1, s)
	if slices.ContainsFunc(p.Departures, func(d Departure) bool { return !d.Cut }) {
		return ""
	}
	if plan.Do != nil {
		plan.Do()
	}
	if plan.Call != nil {
		d.Send(plan.Call)
	}
	return d.log.String()
}

// rareStates is a history with subjects that no recording has.
func rareStates() history.History {
	const all = "cpus(web,static):1 disk(web):64 disk(web)[v0]:64"
	c := historytest.New()
	c.Start.ShortPings = true
	host, down := c.Agent(all), c.Agent("cpus:1")
	c.Subscribe("f", historytest.Roles("web")).Offered(host, all)
	c.Settle()
	c.Subscribe("g").Sends(&scheduler.Call{Type: scheduler.Call_TEARDOWN})
	c.Operator(scheduleCall([]maintenance.Window{{MachineIDs: []mesos.MachineID{down.Machine()}}}))
	c.Operator(mastercalls.StartMaintenance(down.Machine()))
	c.Settle()
	c.Fault("master", history.Upgrade)
	c.Fault(host.Name, history.Kill)
	c.Settle()
	return c.History()
}

// states yields the model at each settle of that history, and of the recordings from real Mesos.
func states(t *testing.T) iter.Seq[*model.Model] {
	histories := []history.History{rareStates()}
	names, _ := fs.Glob(recorded.Histories(), "*")
	for _, name := range names {
		histories = append(histories, readRecording(t, name))
	}
	return func(yield func(*model.Model) bool) {
		for _, h := range histories {
			judge := properties.NewJudge(nil)
			for _, r := range h {
				judge.Apply(r)
				if r.Settle != nil && !yield(judge.Model) {
					return
				}
			}
		}
	}
}

func readRecording(t *testing.T, name string) history.History {
	file, err := recorded.Histories().Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	h, err := history.Read(name, file)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// twins returns a step that plays an action with a flaw, and the same step without it.
func twins(action Action, flaw Flaw) (flawed, valid Step) {
	if Operations[action].Build != nil {
		op := Op{Do: action, Flaw: flaw, Resources: when(action == Launch || action == LaunchGroup, "cpus:1;ports:1")}
		flawed = Step{Do: Accept, Ops: []Op{op}}
		op.Flaw = ""
		return flawed, Step{Do: Accept, Ops: []Op{op}}
	}
	valid = Step{Do: action}
	valid.Framework = when(Actions[action].Joins, "newcomer")
	valid.Agents = when(valid.takes("agents"), []string{AgentName(0)})
	valid.Ops = when(valid.takes("ops"), []Op{{Do: Reserve}})
	flawed = valid
	flawed.Flaw = flaw
	return flawed, valid
}

func TestEveryFlawChangesWhatIsSentOrDone(t *testing.T) {
	// This one is declared, and its plan forgets it. The test must notice.
	const control, forgotten = Action("control"), Flaw("forgotten")
	defer delete(Actions, control)
	define(definitions{control: {Flaws: []Flaw{forgotten}, Plan: planQuota}})

	type pair struct {
		action Action
		flaw   Flaw
	}
	var idle []pair
	for _, action := range allActions() {
		for _, flaw := range action.definition().Flaws {
			idle = append(idle, pair{action, flaw})
		}
	}
	for state := range states(t) {
		idle = slices.DeleteFunc(idle, func(p pair) bool {
			flawed, valid := twins(p.action, p.flaw)
			effects := effectsOf(flawed, state)
			repeatable := effects != "" && effects == effectsOf(flawed, state)
			return repeatable && effects != effectsOf(valid, state)
		})
	}
	if !slices.Equal(idle, []pair{{control, forgotten}}) {
		t.Errorf("these flaws change nothing in any of the states, and only the control's may: %v", idle)
	}
}
