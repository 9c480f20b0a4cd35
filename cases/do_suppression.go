package cases

import (
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The actions that ask for offers, or for none.
const (
	Revive   Action = "revive"
	Suppress Action = "suppress"
)

// Their flaws.
const (
	OneRole   Flaw = "one-role"
	StrayRole Flaw = "stray-role"
)

func init() {
	rolesDecided := map[Flaw]string{OneRole: "roles", StrayRole: "roles"}
	define(definitions{
		Revive: {
			Meaning: "A framework revives some roles, or all.",
			Fields:  "framework pick roles",
			Flaws:   []Flaw{OneRole, StrayRole},
			Races:   true,
			Decides: rolesDecided, EmptyIsMeant: "roles",
			Moves: []move{{drawRevive, in{"filters": 4, "filter-expiry": 1, "races": 1}}},
			Plan: func(p *Planner, s Step) Plan {
				return p.aboutRoles(s, preferably(p.connected(s), p.Restricted), calls.ReviveWith, "revives")
			},
			Stage: LiftingLimits,
			Audit: func(p *Planner) []Step { return byEach(those(p.Frameworks, p.Restricted)) },
		},
		Suppress: {
			Meaning: "A framework suppresses some roles, or all.",
			Fields:  "framework pick roles",
			Flaws:   []Flaw{OneRole, StrayRole},
			Races:   true,
			Decides: rolesDecided, EmptyIsMeant: "roles",
			Moves: []move{
				{drawSuppress, in{"filters": 3, "filter-expiry": 1, "frameworks": 1, "fairness": 1, "outages": 1}},
				{drawUnsuppress, in{"filters": 2}},
			},
			Plan: func(p *Planner, s Step) Plan {
				return p.aboutRoles(s, p.connected(s), calls.SuppressWith, "suppresses")
			},
		},
	})
}

func (p *Planner) aboutRoles(s Step, among []*model.Framework, call func([]string) *scheduler.Call, verb string) Plan {
	f, roles := chooseFramework(s, "connected", among), s.Roles
	if s.Flaw != "" {
		roles = []string{choose(s, f.Roles, "%v has no role", f)}
	}
	if s.Flaw == StrayRole {
		roles = append(roles, invented)
	}
	return p.byFramework(f, call(roles), "%s%s", verb, when(len(roles) > 0, " "+roleList(roles)))
}

func drawRevive(g *generator) {
	g.add(Step{Do: Revive, Flaw: maybe(g, 60, OneRole, OneRole, OneRole, OneRole, StrayRole)})
	g.starving = max(g.starving-1, 0)
}

func drawSuppress(g *generator) {
	g.add(Step{Do: Suppress, Flaw: maybe(g, 45, OneRole, OneRole, OneRole, StrayRole)})
	if g.chance(60) {
		drawDecline(g)
	}
	g.starving += 2
}

// drawUnsuppress ends a suppression by another route than REVIVE.
func drawUnsuppress(g *generator) {
	f := g.connected()
	g.add(Step{Do: Suppress, Framework: f.name})
	for _, other := range g.frameworks { // so that f is the only taker, and must be offered what is free
		if other != f && other.connected {
			g.add(Step{Do: Suppress, Framework: other.name})
			g.starving += 3
		}
	}
	g.add(Step{Do: Decline, Offers: []string{"all"}, Framework: f.name, Refuse: maybe(g, 50, float64(hour))})
	drawDeclineAll(g)
	if !g.add(Step{Do: oneOf(g, UpdateFramework, Reconnect, TakeOver), Framework: f.name}) {
		g.add(Step{Do: Reconnect, Framework: f.name})
	}
}

func drawSubscribeToManyRoles(g *generator) {
	if !g.chance(80) {
		return
	}
	g.subscribeAs(Step{Roles: []string{"web", "batch"}})
	if g.chance(75) { // while it is alone, what one role declines goes to the other, and so both can be filtered
		everything := Step{Do: Decline, Offers: []string{"all"}, Refuse: hour}
		g.add(everything)
		g.add(everything)
		g.add(Step{Do: Revive, Flaw: OneRole})
		g.starving++
	}
}
