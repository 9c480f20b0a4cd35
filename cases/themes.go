package cases

// A move adds steps to a case: one, or a few if its subject has to be made first.
type move struct {
	weight int
	make   func(*generator)
}

// A theme is a set of moves that exercise some topics together.
type theme struct {
	name    string
	topics  []string
	weight  int     // how often it is the main theme
	length  int     // cases have from a third to four thirds of this many steps
	shapes  []Shape // standard if empty
	needs   string  // a feature of the target
	alone   bool    // it is never a side theme
	moves   []move
	opening func(*generator)
	closing func(*generator)
}

type gen = generator

// basics are part of every theme.
var basics = []move{{3, (*gen).decline}, {1, (*gen).launch}, {1, (*gen).subscribe}}

var anyShape = []Shape{standard, standard, standard, standard, mixed, timed}

var themes = []theme{{
	name: "offers", topics: []string{"offers", "cluster"}, weight: 18, length: 30, shapes: anyShape,
	moves: []move{
		{6, (*gen).invalidAccept}, {3, (*gen).staleAccept}, {2, (*gen).partlyInvalidAccept}, {2, (*gen).reconnect},
		{2, (*gen).oddDecline}, {2, (*gen).endTask}, {2, (*gen).hoard}, {1, (*gen).leaveCrumbs}, {1, (*gen).schedule}, {1, (*gen).hold},
	},
}, {
	name: "constraints", topics: []string{"offers"}, weight: 3, length: 18, shapes: []Shape{standard, mixed}, needs: "offer-constraints",
	moves: []move{{4, (*gen).constrain}, {2, (*gen).decline}},
}, {
	name: "offer-timeouts", topics: []string{"offers"}, weight: 2, length: 9, shapes: []Shape{impatient}, needs: "own-cluster", alone: true,
	moves:   []move{{2, (*gen).invalidAccept}, {1, (*gen).filter}, {1, (*gen).reconnect}},
	closing: func(g *gen) { g.add(Step{Do: AwaitOfferTimeout}); g.rescinded = true; g.invalidAccept() },
}, {
	name: "filters", topics: []string{"filters", "fairness"}, weight: 14, length: 30, shapes: []Shape{standard, standard, standard, mixed},
	opening: (*gen).subscribeToManyRoles,
	moves: []move{
		{6, (*gen).filter}, {4, (*gen).revive}, {3, (*gen).suppress}, {2, (*gen).updateFramework}, {2, (*gen).reconnect},
		{3, (*gen).filteredAccept}, {2, (*gen).unsuppress}, {1, (*gen).endTask},
	},
}, {
	name: "filter-expiry", topics: []string{"filters"}, weight: 3, length: 12, shapes: []Shape{timed}, alone: true,
	moves: []move{{3, (*gen).shortFilter}, {1, (*gen).filter}, {1, (*gen).suppress}, {1, (*gen).revive}},
}, {
	name: "frameworks", topics: []string{"frameworks"}, weight: 9, length: 24, shapes: anyShape,
	moves: []move{
		{4, (*gen).reconnect}, {3, (*gen).updateFramework}, {3, (*gen).invalidSubscribe}, {2, (*gen).disconnect},
		{2, (*gen).teardown}, {1, (*gen).failOver}, {2, (*gen).leaveTasks}, {2, (*gen).reserve}, {1, (*gen).suppress},
	},
}, {
	name: "http", topics: []string{"http", "cluster"}, weight: 4, length: 24,
	moves: []move{{10, (*gen).request}, {3, (*gen).trespass}, {2, (*gen).invalidSubscribe}, {2, (*gen).reconnect}, {1, (*gen).schedule}},
}, {
	name: "tasks", topics: []string{"tasks", "cluster"}, weight: 14, length: 21, shapes: anyShape,
	moves: []move{
		{4, (*gen).launch}, {6, (*gen).invalidLaunch}, {5, (*gen).invalidGroup}, {4, (*gen).endTask}, {2, (*gen).endExecutor}, {3, (*gen).reconcile},
		{2, (*gen).backlog}, {2, (*gen).message}, {2, (*gen).strayCall}, {1, (*gen).reconnect}, {1, (*gen).launchCommand}, {1, (*gen).reuseID},
	},
}, {
	name: "reservations", topics: []string{"reservations"}, weight: 12, length: 24, shapes: []Shape{standard, standard, mixed, mixed, timed},
	moves: []move{
		{4, (*gen).reserve}, {3, (*gen).unreserve}, {3, (*gen).useReservation}, {3, (*gen).operatorReservation},
		{2, (*gen).refine}, {2, (*gen).filteredAccept}, {1, (*gen).teardown}, {1, (*gen).reconnect},
	},
}, {
	name: "volumes", topics: []string{"volumes"}, weight: 9, length: 24, shapes: []Shape{standard, standard, mixed},
	moves: []move{
		{4, (*gen).create}, {5, (*gen).changeVolume}, {2, (*gen).useVolume}, {4, (*gen).operatorVolume},
		{2, (*gen).shareVolume}, {1, (*gen).destroyShared}, {1, (*gen).endTask},
	},
}, {
	name: "operations", topics: []string{"operations"}, weight: 5, length: 18, needs: "operation-feedback",
	moves: []move{{5, (*gen).feedback}, {3, (*gen).reconcileOperations}, {2, (*gen).withholdFeedback}, {1, (*gen).reconnect}},
}, {
	name: "schedules", topics: []string{"maintenance"}, weight: 9, length: 21, shapes: []Shape{standard, standard, standard, timed},
	moves: []move{{6, (*gen).schedule}, {3, (*gen).answerInverse}, {2, (*gen).invalidMaintenance}, {2, (*gen).invalidAccept}, {1, (*gen).launch}, {1, (*gen).reconnect}},
}, {
	name: "draining", topics: []string{"maintenance"}, weight: 4, length: 15, needs: "draining",
	moves: []move{{3, (*gen).deactivate}, {2, (*gen).drain}, {4, (*gen).reactivate}, {2, (*gen).launch}},
}, {
	name: "quota", topics: []string{"quota"}, weight: 7, length: 24, shapes: []Shape{standard, standard, mixed}, needs: "quota-limits",
	moves: []move{{6, (*gen).quota}, {3, (*gen).declineAll}, {1, (*gen).reserve}, {1, (*gen).endTask}},
}, {
	name: "fairness", topics: []string{"fairness"}, weight: 5, length: 30, shapes: []Shape{standard, mixed},
	opening: func(g *gen) {
		g.subscribeAs(Step{Roles: []string{"web"}})
		g.subscribeAs(Step{Roles: []string{"batch"}})
	},
	moves: []move{{6, (*gen).decline}, {3, (*gen).weigh}, {1, (*gen).filter}, {1, (*gen).suppress}},
}, {
	name: "operator", topics: []string{"operator"}, weight: 4, length: 15,
	opening: (*gen).watch,
	moves:   []move{{2, (*gen).watch}, {3, (*gen).endTask}, {1, (*gen).teardown}, {1, (*gen).updateFramework}, {2, (*gen).compareState}},
}, {
	name: "races", topics: []string{"offers", "cluster"}, weight: 4, length: 30, shapes: []Shape{racing}, needs: "own-cluster", alone: true,
	opening: func(g *gen) { g.subscribe(); g.subscribe(); g.subscribe() },
	moves:   []move{{12, (*gen).race}, {1, (*gen).reconnect}, {1, (*gen).revive}},
}, {
	name: "removals", topics: []string{"maintenance", "agents"}, weight: 3, length: 9, needs: "faults", alone: true,
	moves: []move{{5, (*gen).removeAgent}, {2, (*gen).restoreAgent}, {1, (*gen).reconcile}, {1, (*gen).invalidAccept}, {1, (*gen).watch}},
}, {
	name: "restarts", topics: []string{"agents"}, weight: 5, length: 12, needs: "faults", alone: true,
	moves: []move{
		{5, (*gen).killAgent}, {3, (*gen).restartWithState}, {4, (*gen).restoreAgent}, {2, (*gen).reconcile},
		{1, (*gen).reserve}, {1, (*gen).create}, {1, (*gen).endTask},
	},
}, {
	name: "outages", topics: []string{"agents"}, weight: 2, length: 4, shapes: []Shape{durable}, needs: "faults", alone: true,
	moves:   []move{{2, (*gen).launch}, {2, (*gen).reserve}, {1, (*gen).suppress}},
	closing: func(g *gen) { g.silenceAgent(); g.aftermath(); g.restoreAgent(); g.aftermath() },
}, {
	name: "failovers", topics: []string{"failover"}, weight: 1, length: 5, shapes: []Shape{durable}, needs: "faults", alone: true,
	moves:   []move{{3, (*gen).weigh}, {1, (*gen).reserve}, {2, (*gen).quota}, {1, (*gen).schedule}, {1, (*gen).deactivate}},
	closing: (*gen).restartMaster,
}, {
	name: "elections", topics: []string{"failover"}, weight: 1, length: 5, shapes: []Shape{ensemble}, needs: "zookeeper", alone: true,
	moves:   []move{{2, (*gen).reserve}, {1, (*gen).quota}, {1, (*gen).schedule}},
	closing: (*gen).loseLeader,
}, {
	name: "upgrades", topics: []string{"failover", "agents"}, weight: 2, length: 6, shapes: []Shape{durable}, needs: "upgrades", alone: true,
	moves:   []move{{2, (*gen).reserve}, {2, (*gen).create}, {1, (*gen).weigh}, {1, (*gen).schedule}},
	closing: (*gen).upgrade,
}, {
	name: "links", topics: []string{"failover", "offers"}, weight: 2, length: 6, alone: true,
	moves: []move{{4, (*gen).breakLink}, {1, (*gen).reconcile}},
}, {
	name: "timers", topics: []string{"http", "tasks", "operations"}, weight: 1, length: 3, alone: true,
	moves: []move{{1, (*gen).decline}}, closing: (*gen).awaitTimers,
}}
