package cases

import (
	"cmp"
	"fmt"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	executorcalls "github.com/mesos/mesos-go/api/v1/lib/executor/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The actions of played executors, and of frameworks on them.
const (
	Report           Action = "report"
	Finish           Action = "finish"
	Fail             Action = "fail"
	Misreport        Action = "misreport"
	ExitExecutor     Action = "exit-executor"
	ShutdownExecutor Action = "shutdown-executor"
	Message          Action = "message"
)

// The flaws of a call for an executor, and of an executor's update.
const (
	UnknownExecutor Flaw = "unknown-executor"
	NoUUID          Flaw = "no-uuid"
	WrongSource     Flaw = "wrong-source"
)

func init() {
	define(definitions{
		Report: {
			Meaning: "A played executor sends TASK_RUNNING again.",
			Fields:  "framework pick task",
			Needs:   history.PlayedExecutor,
			Plan:    reporting(mesos.TASK_RUNNING, " reports that it is running"),
		},
		Finish: {
			Meaning: "A played executor sends TASK_FINISHED.",
			Fields:  "framework pick task",
			Needs:   history.PlayedExecutor,
			Plan:    reporting(mesos.TASK_FINISHED, " finishes"),
		},
		Fail: {
			Meaning: "A played executor sends TASK_FAILED.",
			Fields:  "framework pick task",
			Needs:   history.PlayedExecutor,
			Simpler: Finish,
			Plan:    reporting(mesos.TASK_FAILED, " fails"),
		},
		Misreport: {
			Meaning: "A played executor sends TASK_STAGING, which it may not. A flaw spoils a TASK_RUNNING instead.",
			Fields:  "framework pick task",
			Flaws:   []Flaw{NoUUID, WrongSource},
			Needs:   history.PlayedExecutor,
			Moves:   []move{{drawMisreport, in{"tasks": 2}}},
			Plan:    planMisreport,
		},
		ExitExecutor: {
			Meaning: "A played executor exits with status 0 or 1.",
			Fields:  "framework pick task status",
			Needs:   history.PlayedExecutor,
			Moves: []move{
				{drawEndExecutor, in{"tasks": 2}},
				{drawHoard, in{"offers": 2}},
				{drawLeaveCrumbs, in{"offers": 1}},
			},
			Plan: planExitExecutor,
		},
		ShutdownExecutor: {
			Meaning: "A framework shuts a played executor down.",
			Fields:  "framework pick task",
			Flaws:   []Flaw{UnknownExecutor, WrongAgent, UnknownAgent},
			Races:   true,
			Needs:   history.PlayedExecutor,
			Plan: func(p *Planner, s Step) Plan {
				f, id, agentID := p.addressExecutor(s)
				return p.byFramework(f, calls.Shutdown(id, agentID), "shuts down %s", id)
			},
		},
		Message: {
			Meaning: "A framework sends its played executor a message, and the executor sends it back.",
			Fields:  "framework pick task",
			Flaws:   []Flaw{UnknownExecutor, WrongAgent, UnknownAgent},
			Needs:   history.PlayedExecutor,
			Moves:   []move{{drawMessage, in{"tasks": 2}}},
			Plan: func(p *Planner, s Step) Plan {
				f, id, agentID := p.addressExecutor(s)
				data := []byte(p.name("m") + "\x00\xff\n\"<é>")
				return p.byFramework(f, calls.Message(agentID, id, data), "sends a message to %s", id)
			},
		},
	})
}

func reporting(state mesos.TaskState, does string) func(*Planner, Step) Plan {
	return func(p *Planner, s Step) Plan {
		runs := func(t *model.Task) bool { return t.Live() && t.Started() && p.Ready(t.Executor) }
		t := chooseByTask(s, "is alive on a played executor", p.tasks(s, runs))
		return Plan{Text: t.ID + does, Do: func() { p.Report(t.Executor, t.ID, state) }}
	}
}

// chooseExecutor picks a played executor, by way of a task that it has or had.
func (p *Planner) chooseExecutor(s Step, needsScheduler bool) *model.Executor {
	var candidates []*model.Executor
	for _, t := range p.tasks(s, func(t *model.Task) bool { return t.Framework.Connected() || !needsScheduler }) {
		if p.Ready(t.Executor) && !slices.Contains(candidates, t.Executor) {
			candidates = append(candidates, t.Executor)
		}
	}
	state := "has a played executor that runs" + when(needsScheduler, ", and whose framework is connected")
	return chooseByTask(s, state, candidates)
}

// addressExecutor picks an executor, and returns its framework and the ids that a call with the step's flaw gives.
func (p *Planner) addressExecutor(s Step) (f *model.Framework, id, agentID string) {
	e := p.chooseExecutor(s, true)
	return e.Framework, cmp.Or(when(s.Flaw == UnknownExecutor, invented), e.ID), p.agentID(e.Agent, s.Flaw)
}

func planExitExecutor(p *Planner, s Step) Plan {
	e := p.chooseExecutor(s, false)
	text := fmt.Sprintf("%v, the executor of %v, exits with status %d", e, e.Tasks[0], s.Status)
	return Plan{Text: text, Do: func() { p.Exit(e, s.Status) }}
}

func drawEndExecutor(g *generator) {
	if g.executors == 0 {
		g.accept(Step{Ops: []Op{g.task()}})
	}
	g.add(oneOf(g, Step{Do: ExitExecutor}, Step{Do: ExitExecutor, Status: 1}, Step{Do: ShutdownExecutor}))
	g.tasks, g.executors = 0, max(g.executors-1, 0)
}

// drawHoard frees an executor's resources while the rest of its agent is held, and then uses the fragments together.
func drawHoard(g *generator) {
	g.accept(Step{Ops: []Op{g.task()}})
	if g.chance(60) {
		drawEndTask(g)
	}
	drawEndExecutor(g)
	g.accept(Step{Offers: []string{"same-agent"}, Ops: []Op{g.task()}})
}

// drawLeaveCrumbs takes all of an agent but about the least that can be offered.
func drawLeaveCrumbs(g *generator) {
	most := oneOf(g, "cpus:3.895;mem:4048", "cpus:3.89;mem:4064", "cpus:1000;mem:4032", "cpus:1000;mem:100000")
	g.accept(Step{Ops: []Op{{Do: Launch, Resources: most}}})
	g.starving++
	drawEndExecutor(g)
}

func drawMessage(g *generator) {
	g.needTask()
	g.add(Step{Do: Message, Flaw: g.flaw(25, Message)})
}

func planMisreport(p *Planner, s Step) Plan {
	e := p.chooseExecutor(s, false)
	status := mesos.TaskStatus{
		TaskID: e.Tasks[0].Info.TaskID, State: mesos.TASK_RUNNING.Enum(),
		Source: mesos.SOURCE_EXECUTOR.Enum(), UUID: []byte("sixteen bytes id"),
	}
	switch s.Flaw {
	case NoUUID:
		status.UUID = nil
	case WrongSource:
		status.Source = mesos.SOURCE_MASTER.Enum()
	default:
		status.State = mesos.TASK_STAGING.Enum()
	}
	call := executorcalls.Update(status).With(executorcalls.Framework(e.Framework.ID), executorcalls.Executor(e.ID))
	out := NewOutgoing(history.ExecutorAPI, history.Record{Who: e.Framework.Name, Executor: e.ID, ExecutorCall: call})
	out.To = e.Agent.Name
	return Plan{Text: e.ID + " sends an invalid update", Call: out}
}

func drawMisreport(g *generator) {
	g.needTask()
	g.add(Step{Do: Misreport, Flaw: g.flaw(66, Misreport)})
}
