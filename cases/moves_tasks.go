package cases

// task draws a valid launch, on a played executor if the target allows.
func (g *generator) task() Op {
	op := Op{Do: Launch, Resources: maybe(g, 50, "cpus:1;mem:512", "cpus:0.001;mem:1", "cpus:0.333;mem:33.3;disk:10;ports:1", "cpus:0.25;ports:2")}
	if g.lacking("played-executor") {
		op.Command = "sleep"
	} else if g.executors > 0 && g.chance(60) {
		op.Executor = "running"
	}
	return op
}

func (g *generator) launch() {
	op := g.task()
	if op.Count = maybe(g, 20, 2, 3); g.chance(10) {
		op.Resources, op.Count = oneOf(g, "cpus:1000;mem:64", "cpus:0.1;mem:1000000", "cpus:0.1;disk:1000000;ports:1000"), 0
	}
	g.accept(Step{Ops: []Op{op}})
}

// launchCommand uses Mesos's own executors, which are real processes and so much slower.
func (g *generator) launchCommand() {
	op := Op{Do: oneOf(g, Launch, LaunchGroup), Command: oneOf(g, "sleep", "sleep", "succeed", "fail")}
	g.accept(Step{Ops: []Op{op}})
	if op.Command == "sleep" && g.chance(70) {
		g.add(Step{Do: Kill})
		g.tasks = max(g.tasks-1, 0)
	}
}

func (g *generator) needTask() {
	if g.tasks == 0 {
		g.accept(Step{Ops: []Op{g.task()}})
	}
}

func (g *generator) invalidLaunch() {
	op := Op{Do: Launch, Flaw: g.flaw(100, Launch)}
	switch op.Flaw {
	case "reused-id":
		g.reuseID()
		return
	case "duplicate-id", "executor-id":
		g.needTask()
	}
	g.accept(Step{Ops: []Op{op}})
}

func (g *generator) invalidGroup() {
	g.accept(Step{Ops: []Op{{Do: LaunchGroup, Flaw: oneOf(g, "same-port", "same-port", "duplicate-id", g.flaw(100, LaunchGroup), g.flaw(100, LaunchGroup)), Count: maybe(g, 25, 3)}}})
}

// reuseID launches a task under the id of one that has ended.
func (g *generator) reuseID() {
	op := Op{Do: Launch, Command: maybe(g, 50, "sleep")}
	g.accept(Step{Ops: []Op{op}})
	g.add(Step{Do: Kill})
	g.tasks, op.Flaw = max(g.tasks-1, 0), "reused-id"
	g.accept(Step{Ops: []Op{op}})
}

func (g *generator) endTask() {
	g.needTask()
	if !g.add(Step{Do: oneOf(g, Finish, Fail, Kill)}) {
		g.add(Step{Do: Kill})
	}
	g.tasks = max(g.tasks-1, 0)
}

func (g *generator) endExecutor() {
	if g.executors == 0 {
		g.accept(Step{Ops: []Op{g.task()}})
	}
	g.add(oneOf(g, Step{Do: ExitExecutor}, Step{Do: ExitExecutor, Status: 1}, Step{Do: ShutdownExecutor}))
	g.tasks, g.executors = 0, max(g.executors-1, 0)
}

func (g *generator) reconcile() {
	g.needTask()
	g.add(Step{Do: Reconcile, Flaw: oneOf(g, "", "implicit", g.flaw(100, Reconcile))})
}

func (g *generator) message() {
	g.needTask()
	g.add(Step{Do: Message, Flaw: g.flaw(25, Message)})
}

// strayCall names a task, an executor or an update that is not there, or not the caller's.
func (g *generator) strayCall() {
	g.needTask()
	switch action := oneOf(g, Kill, ShutdownExecutor, Acknowledge); action {
	case Acknowledge:
		g.add(Step{Do: action, Flaw: oneOf(g, "wrong-uuid", "wrong-agent", "unknown-agent", "unknown-task")})
	default:
		g.add(Step{Do: action, Flaw: g.flaw(100, action)})
	}
}

// backlog lets updates queue up behind one that is not acknowledged.
func (g *generator) backlog() {
	g.needTask()
	g.add(Step{Do: Withhold})
	for range 2 + g.below(2) {
		g.add(Step{Do: Report})
	}
	for _, between := range someOf(g, 35, (*gen).endTask, (*gen).reconcile, (*gen).reconnect, (*gen).strayCall) {
		between(g)
	}
	g.add(Step{Do: Acknowledge})
}

// awaitTimers waits on the timers of the cluster that cannot be shortened, all at once.
func (g *generator) awaitTimers() {
	g.add(Step{Do: Withhold})
	g.accept(Step{Ops: []Op{g.task()}})
	g.accept(Step{Ops: []Op{{Do: Reserve, Feedback: true}}})
	g.add(Step{Do: AwaitRetry})
	g.add(Step{Do: AwaitHeartbeat})
}
