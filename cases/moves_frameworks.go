package cases

import (
	"fmt"
	"slices"
	"time"
)

// A guess is what the generator believes of the cluster.
type guess struct {
	frameworks    []*guessedFramework
	subscribed    int
	checkpointing bool

	tasks, executors, reservations, volumes int
	starving                                int // steps since the last REVIVE that keep offers away
	used, stale, rescinded, removed         bool
	deactivated, out                        int
	scheduled                               []string
}

type guessedFramework struct {
	name      string
	roles     []string
	multiRole bool
	connected bool
}

const maxFrameworks = 4

var roles = []string{"web", "web", "web", "batch", "batch", "db", "web/api", "*"}

func (g *generator) someRoles() []string {
	list := []string{oneOf(g, roles...)}
	for g.chance(30) && len(list) < 3 {
		if role := oneOf(g, roles...); !slices.Contains(list, role) {
			list = append(list, role)
		}
	}
	return list
}

// prepare keeps a case alive: some framework is connected, and offers are not all filtered away.
func (g *generator) prepare() {
	switch {
	case len(g.frameworks) == 0:
		g.subscribe()
	case !slices.ContainsFunc(g.frameworks, func(f *guessedFramework) bool { return f.connected }):
		g.reconnect()
	case g.starving >= 3:
		g.starving = 0
		g.add(Step{Do: Revive, Framework: g.connected().name})
	}
}

func (g *generator) connected() *guessedFramework {
	g.prepare()
	return oneOf(g, slices.DeleteFunc(slices.Clone(g.frameworks), func(f *guessedFramework) bool { return !f.connected })...)
}

func (g *generator) subscribe() {
	s := Step{Roles: g.someRoles(), Encoding: maybe(g, 40, "json", "json", "mixed", "default")}
	s.Without = slices.Concat(someOf(g, 40, "partition-aware"), someOf(g, 20, "reservation-refinement", "shared-resources"))
	if len(s.Roles) == 1 && g.chance(20) {
		s.Without = append(s.Without, "multi-role")
	}
	s.Suppressed = someOf(g, 20, s.Roles[1:]...)
	g.subscribeAs(s)
}

func (g *generator) subscribeToManyRoles() {
	if !g.chance(80) {
		return
	}
	g.subscribeAs(Step{Roles: []string{"web", "batch"}})
	if g.chance(75) { // while it is alone, what one role declines goes to the other, and so both can be filtered
		everything := Step{Do: Decline, Offers: []string{"all"}, Refuse: hour}
		g.add(everything)
		g.add(everything)
		g.add(Step{Do: Revive, Flaw: "one-role"})
		g.starving++
	}
}

// unsuppress ends a suppression by another route than REVIVE.
func (g *generator) unsuppress() {
	f := g.connected()
	g.add(Step{Do: Suppress, Framework: f.name})
	for _, other := range g.frameworks { // so that f is the only taker, and must be offered what is free
		if other != f && other.connected {
			g.add(Step{Do: Suppress, Framework: other.name})
			g.starving += 3
		}
	}
	g.declineAll()
	if !g.add(Step{Do: oneOf(g, UpdateFramework, Reconnect, TakeOver), Framework: f.name}) {
		g.add(Step{Do: Reconnect, Framework: f.name})
	}
}

// leaveTasks has a framework be away for a while, with a task running.
func (g *generator) leaveTasks() {
	f := g.frameworks[0] // the first to subscribe is the likeliest to hold offers
	if f.connected {
		// A command task ends on any KILL, also one that nobody asked for.
		g.accept(Step{Framework: f.name, Ops: []Op{oneOf(g, g.task(), Op{Do: Launch, Command: "sleep"})}})
		g.leave(f)
	}
}

func (g *generator) subscribeAs(s Step) *guessedFramework {
	if len(g.frameworks) >= maxFrameworks && s.Failover == 0 {
		return nil
	}
	s.Do, s.Framework = Subscribe, g.newName()
	s.Checkpoint = g.checkpointing && g.chance(65) || g.chance(10)
	f := &guessedFramework{s.Framework, s.Roles, !slices.Contains(s.Without, "multi-role"), true}
	if g.add(s) {
		g.frameworks = append(g.frameworks, f)
	}
	return f
}

func (g *generator) newName() string {
	const letters = "fghjkmnpqrsuvwxyz"
	if g.subscribed++; g.subscribed <= len(letters) {
		return letters[g.subscribed-1 : g.subscribed]
	}
	return fmt.Sprint("f", g.subscribed)
}

func (g *generator) invalidSubscribe() {
	switch {
	case g.chance(20):
		g.add(Step{Do: TakeOver, Framework: g.connected().name, Flaw: "other-principal"})
	case g.removed && g.chance(50):
		g.add(Step{Do: Reconnect, Flaw: "removed-id"})
	default:
		g.add(Step{Do: Subscribe, Framework: "x", Flaw: g.flaw(100, Subscribe)})
	}
}

func (g *generator) disconnect() { g.leave(g.connected()) }

func (g *generator) leave(f *guessedFramework) {
	g.add(Step{Do: Disconnect, Framework: f.name})
	f.connected, g.stale, g.tasks, g.executors = false, true, 0, 0
}

func (g *generator) reconnect() {
	f := oneOf(g, g.frameworks...)
	s := Step{Do: Reconnect, Framework: f.name}
	if f.connected && g.chance(40) {
		s.Do = TakeOver
	}
	if g.chance(20) {
		g.changeRoles(f, &s)
	}
	g.add(s)
	f.connected, g.stale = true, true
}

func (g *generator) changeRoles(f *guessedFramework, s *Step) {
	if f.multiRole && g.chance(60) {
		f.roles = g.someRoles()
		s.Roles = f.roles
	}
	if s.Suppressed = someOf(g, 35, f.roles...); len(s.Suppressed) > 0 {
		g.starving += 2
	}
}

func (g *generator) updateFramework() {
	if g.lacking(Actions[UpdateFramework].Needs) {
		return
	}
	f := g.connected()
	s := Step{Do: UpdateFramework, Framework: f.name, Flaw: g.flaw(30, UpdateFramework)}
	if s.Flaw == "" {
		g.changeRoles(f, &s)
	}
	g.add(s)
}

func (g *generator) constrain() {
	s := Step{Do: oneOf(g, UpdateFramework, Reconnect), Framework: g.connected().name}
	for range g.below(4) {
		c := Constraint{Attribute: oneOf(g, "rack", "rack", "gen"), Test: oneOf(g, Words["test"]...), Group: g.below(2)}
		switch c.Test {
		case "text_equals", "text_not_equals":
			c.Value = oneOf(g, "r0", "r1", "new")
		case "text_matches", "text_not_matches":
			c.Value = oneOf(g, "r[01]", "r.*", "n.w")
		}
		s.Constraints = append(s.Constraints, c)
	}
	g.add(s)
}

func (g *generator) teardown() {
	f := g.connected()
	if s := (Step{Do: oneOf(g, Teardown, Remove), Framework: f.name}); s.Do == Remove && g.chance(15) {
		g.add(Step{Do: Remove, Flaw: "unknown-framework"})
	} else {
		g.add(s)
		g.forget(f)
	}
}

func (g *generator) forget(f *guessedFramework) {
	g.frameworks = slices.DeleteFunc(g.frameworks, func(other *guessedFramework) bool { return other == f })
	g.removed, g.tasks, g.executors, g.stale, g.used, g.rescinded = true, 0, 0, false, false, false
	if g.chance(40) {
		g.add(Step{Do: Reconnect, Framework: f.name, Flaw: "removed-id"})
	}
}

// failOver lets a framework's failover timeout expire.
func (g *generator) failOver() {
	f := g.subscribeAs(Step{Roles: []string{"db"}, Failover: 50 * time.Millisecond})
	g.declineAll()
	if g.chance(50) {
		g.add(Step{Do: Accept, Framework: f.name, Ops: []Op{g.task()}})
	}
	g.add(Step{Do: Disconnect, Framework: f.name})
	g.forget(f)
}

func (g *generator) request() {
	s := Step{Do: Request, Flaw: g.flaw(90, Request)}
	switch s.Flaw {
	case "disconnected":
		g.disconnect()
	case "old-stream-id":
		g.reconnect()
	}
	g.add(s)
}
