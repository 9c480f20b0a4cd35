package cases

import (
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	mastercalls "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The actions by which a framework goes away.
const (
	Disconnect Action = "disconnect"
	Teardown   Action = "teardown"
	Remove     Action = "remove"
)

// Their flaws.
const (
	MidRecord        Flaw = "mid-record"
	AgentUnreachable Flaw = "agent-unreachable"
	UnknownFramework Flaw = "unknown-framework"
)

func init() {
	define(definitions{
		Disconnect: {
			Meaning: "A framework closes its stream. A failover timeout of up to 2 s is then waited out.",
			Fields:  "framework pick",
			Flaws:   []Flaw{MidRecord},
			Moves: []move{
				{drawDisconnect, in{"frameworks": 2}},
				{drawFailOver, in{"frameworks": 1}},
				{drawLeaveTasks, in{"frameworks": 2}},
			},
			Plan: planDisconnect,
		},
		Teardown: {
			Meaning: "A framework sends TEARDOWN. " +
				"Only with the flaw may it have something on an agent that is unreachable.",
			Fields:  "framework pick",
			Flaws:   []Flaw{AgentUnreachable},
			Durable: func(s Step) bool { return s.Flaw == AgentUnreachable },
			Moves:   []move{{drawTeardown, in{"frameworks": 2, "reservations": 1, "operator": 1}}},
			Plan:    planTeardown,
		},
		Remove: {
			Meaning: "The operator tears a framework down.",
			Fields:  "framework pick",
			Flaws:   []Flaw{UnknownFramework},
			Decides: map[Flaw]string{UnknownFramework: "framework"},
			Simpler: Teardown,
			Plan:    planRemove,
		},
	})
}

func planDisconnect(p *Planner, s Step) Plan {
	f := p.chooseConnected(s)
	return Plan{Text: f.Name + " disconnects", Do: func() {
		if s.Flaw == MidRecord {
			p.Stall(f, history.Cut)
		}
		p.Disconnect(f)
	}}
}

// stranded reports whether a framework has something on an agent that the master cannot reach.
func (p *Planner) stranded(f *model.Framework) bool {
	return p.Start.ShortPings && slices.ContainsFunc(f.Tasks, func(t *model.Task) bool {
		return t.Agent.Outage != "" && t.Agent.Link != model.Removed
	})
}

func planTeardown(p *Planner, s Step) Plan {
	stranded, state := s.Flaw == AgentUnreachable, "connected and without tasks on unreachable agents"
	if stranded {
		state = "connected with a task on an unreachable agent"
	}
	fit := func(f *model.Framework) bool { return f.Connected() && p.stranded(f) == stranded }
	f := chooseFramework(s, state, p.frameworks(s, fit))
	return p.byFramework(f, &scheduler.Call{Type: scheduler.Call_TEARDOWN}, "tears itself down")
}

func teardownCall(id string) *master.Call { return mastercalls.Teardown(mesos.FrameworkID{Value: id}) }

func planRemove(p *Planner, s Step) Plan {
	if s.Flaw == UnknownFramework {
		return byOperator(teardownCall(invented), "tears down an unknown framework")
	}
	fit := func(f *model.Framework) bool { return f.Registered() && !p.stranded(f) }
	f := chooseFramework(s, "registered and without tasks on unreachable agents", p.frameworks(s, fit))
	return byOperator(teardownCall(f.ID), "tears down %v", f)
}

func drawDisconnect(g *generator) { g.leave(g.connected()) }

func (g *generator) leave(f *guessedFramework) {
	g.add(Step{Do: Disconnect, Framework: f.name})
	f.connected, g.stale, g.tasks, g.executors = false, true, 0, 0
}

// drawLeaveTasks has a framework be away for a while, with a task running.
func drawLeaveTasks(g *generator) {
	f := g.frameworks[0] // the first to subscribe is the likeliest to hold offers
	if f.connected {
		// A command task ends on any KILL, also one that nobody asked for.
		g.accept(Step{Framework: f.name, Ops: []Op{oneOf(g, g.task(), Op{Do: Launch, Command: "sleep"})}})
		g.leave(f)
	}
}

// drawFailOver lets a framework's failover timeout expire.
func drawFailOver(g *generator) {
	f := g.subscribeAs(Step{Roles: []string{"db"}, Failover: 50 * time.Millisecond})
	drawDeclineAll(g)
	if g.chance(50) {
		g.add(Step{Do: Accept, Framework: f.name, Ops: []Op{g.task()}})
	}
	g.add(Step{Do: Disconnect, Framework: f.name})
	g.forget(f)
}

func drawTeardown(g *generator) {
	f := g.connected()
	if s := (Step{Do: oneOf(g, Teardown, Remove), Framework: f.name}); s.Do == Remove && g.chance(15) {
		g.add(Step{Do: Remove, Flaw: UnknownFramework})
	} else {
		g.add(s)
		g.forget(f)
	}
}

func (g *generator) forget(f *guessedFramework) {
	g.frameworks = slices.DeleteFunc(g.frameworks, func(other *guessedFramework) bool { return other == f })
	g.removed, g.tasks, g.executors, g.stale, g.used, g.rescinded = true, 0, 0, false, false, false
	if g.chance(40) {
		g.add(Step{Do: Reconnect, Framework: f.name, Flaw: RemovedID})
	}
}
