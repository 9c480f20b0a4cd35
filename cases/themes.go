package cases

import (
	"slices"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A move adds steps to a case: one, or a few if its subject has to be made first.
type move struct {
	draw    func(*generator)
	weights in
}

// in gives the weight of a move in each theme that has it, by the theme's name.
type in map[string]int

// everyTheme stands for whichever is the main theme of a case.
const everyTheme = "*"

type weightedMove struct {
	weight int
	draw   func(*generator)
}

// movesByTheme gathers the moves of all actions, the heaviest first.
func movesByTheme() map[string][]weightedMove {
	byTheme := map[string][]weightedMove{}
	for _, action := range allActions() {
		for _, m := range action.definition().Moves {
			for name, weight := range m.weights {
				byTheme[name] = append(byTheme[name], weightedMove{weight, m.draw})
			}
		}
	}
	for _, moves := range byTheme {
		slices.SortStableFunc(moves, func(a, b weightedMove) int { return b.weight - a.weight })
	}
	return byTheme
}

// A theme is a name under which moves gather that exercise some topics together.
type theme struct {
	name    string
	topics  string  // with spaces between them
	weight  int     // how often it is the main theme
	length  int     // cases have from a third to four thirds of this many steps
	shapes  []Shape // standard if empty
	needs   history.Feature
	alone   bool // it is never a side theme
	opening func(*generator)
	closing func(*generator)
}

var anyShape = []Shape{standard, standard, standard, standard, mixed, timed}

var themes = []theme{{
	name: "offers", topics: "offers cluster", weight: 18, length: 30, shapes: anyShape,
}, {
	name: "constraints", topics: "offers", weight: 3, length: 18, shapes: []Shape{standard, mixed},
	needs: history.OfferConstraints,
}, {
	name: "offer-timeouts", topics: "offers", weight: 2, length: 9, shapes: []Shape{impatient},
	needs: history.OwnCluster, alone: true,
	closing: func(g *generator) { g.add(Step{Do: AwaitOfferTimeout}); g.rescinded = true; drawInvalidAccept(g) },
}, {
	name: "filters", topics: "filters fairness", weight: 14, length: 30,
	shapes:  []Shape{standard, standard, standard, mixed},
	opening: drawSubscribeToManyRoles,
}, {
	name: "filter-expiry", topics: "filters", weight: 3, length: 12, shapes: []Shape{timed}, alone: true,
	closing: drawOutlastDefault,
}, {
	name: "frameworks", topics: "frameworks", weight: 9, length: 24, shapes: anyShape,
}, {
	name: "http", topics: "http cluster", weight: 4, length: 24,
}, {
	name: "tasks", topics: "tasks cluster", weight: 14, length: 21, shapes: anyShape,
}, {
	name: "reservations", topics: "reservations", weight: 12, length: 24,
	shapes: []Shape{standard, standard, mixed, mixed, timed},
}, {
	name: "volumes", topics: "volumes", weight: 9, length: 24, shapes: []Shape{standard, standard, mixed},
}, {
	name: "operations", topics: "operations", weight: 5, length: 18,
	needs: history.OperationFeedback,
}, {
	name: "schedules", topics: "maintenance", weight: 9, length: 21,
	shapes: []Shape{standard, standard, standard, timed},
}, {
	name: "draining", topics: "maintenance", weight: 4, length: 15,
	needs: history.Draining,
}, {
	name: "quota", topics: "quota", weight: 7, length: 24, shapes: []Shape{standard, standard, mixed},
	needs: history.QuotaLimits,
}, {
	name: "fairness", topics: "fairness", weight: 5, length: 30, shapes: []Shape{standard, mixed},
	opening: func(g *generator) {
		g.subscribeAs(Step{Roles: []string{"web"}})
		g.subscribeAs(Step{Roles: []string{"batch"}})
	},
}, {
	name: "operator", topics: "operator", weight: 4, length: 15,
	opening: drawWatch,
}, {
	name: "races", topics: "offers cluster", weight: 4, length: 30, shapes: []Shape{racing},
	needs: history.OwnCluster, alone: true,
	opening: func(g *generator) { drawSubscribe(g); drawSubscribe(g); drawSubscribe(g) },
}, {
	name: "removals", topics: "maintenance agents", weight: 3, length: 9,
	needs: history.Faults, alone: true,
}, {
	name: "restarts", topics: "agents", weight: 5, length: 12,
	needs: history.Faults, alone: true,
}, {
	name: "outages", topics: "agents", weight: 2, length: 4, shapes: []Shape{durable},
	needs: history.Faults, alone: true,
	closing: func(g *generator) { g.silenceAgent(); g.aftermath(); drawRestoreAgent(g); g.aftermath() },
}, {
	name: "failovers", topics: "failover", weight: 1, length: 5, shapes: []Shape{durable},
	needs: history.Faults, alone: true,
	closing: drawRestartMaster,
}, {
	name: "elections", topics: "failover", weight: 1, length: 5, shapes: []Shape{ensemble},
	needs: history.ZooKeeper, alone: true,
	closing: drawLoseLeader,
}, {
	name: "upgrades", topics: "failover agents", weight: 2, length: 6, shapes: []Shape{durable},
	needs: history.Upgrades, alone: true,
	closing: drawUpgrade,
}, {
	name: "links", topics: "failover offers", weight: 2, length: 6, alone: true,
}, {
	name: "timers", topics: "http tasks operations", weight: 1, length: 3, alone: true,
	closing: drawAwaitTimers,
}}
