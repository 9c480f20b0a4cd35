package properties

import (
	"slices"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A Wait is an effect that a property awaits. The driver does not go on while one is due,
// and if its deadline passes, the property is violated.
type Wait struct {
	// Read is the operator call whose answer can show the effect, if events cannot. The driver sends it.
	Read master.Call_Type
	// Timer is how long a timer of the cluster runs before the deadline starts.
	Timer time.Duration
	// NeedsAllocation is set if only a run of the allocator brings the effect.
	NeedsAllocation bool
	// NeedsPings is set if the master or the agent may first have to miss some pings, or wait for executors.
	NeedsPings bool
	// NeedsRetry is set if the cluster may leave it to its retry timer, whose period it does not announce.
	NeedsRetry bool

	checker  *Checker
	kind     string
	missing  error // says what has not happened; nil for a read that has had no answer
	happened func() bool
	wrong    func(*master.Response) error
	unless   []func() bool
	then     func()
	link     *model.Agent // whose link to the master it needs, if any
	sentOnce bool         // the effect is not sent again if it is lost
	met      bool
}

// Await awaits an effect. Once happened is true it must stay so; the property then counts as exercised.
// The message says what has not happened, and is read like that of [Checker.Violation].
func (c *Checker) Await(kind string, happened func() bool, format string, args ...any) *Wait {
	return c.open(&Wait{kind: kind, happened: happened, missing: Wrong(format, args...)})
}

// Next returns a test of whether a later transition has matched, for [Checker.Await].
func Next[T model.Transition](c *Checker, matches func(T) bool) (happened func() bool) {
	seen := false
	listen(c.judge, func(t T) bool {
		seen = matches(t)
		return !seen
	})
	return func() bool { return seen }
}

// AwaitRead awaits an answer to an operator call in which nothing is wrong. See [Wrong] for the error.
func (c *Checker) AwaitRead(kind string, read master.Call_Type, wrong func(*master.Response) error) *Wait {
	w := &Wait{Read: read, kind: kind, wrong: wrong, happened: func() bool { return false }}
	return c.open(w).Unless(func() bool { return c.MasterDown })
}

func (c *Checker) open(w *Wait) *Wait {
	w.checker, w.then = c, func() { c.Exercised(c.At) }
	c.judge.open = append(c.judge.open, w)
	return w
}

// Unless suspends the wait for as long as a condition holds.
func (w *Wait) Unless(suspended func() bool) *Wait {
	w.unless = append(w.unless, suspended)
	return w
}

// Then adds a check for when the wait is over: at the answer that ends a read, or else at the next settle.
func (w *Wait) Then(check func()) *Wait {
	before := w.then
	w.then = func() {
		before()
		check()
	}
	return w
}

// Uncounted keeps the effect from counting as an exercise of the property. It comes before any [Wait.Then].
func (w *Wait) Uncounted() *Wait {
	w.then = func() {}
	return w
}

// Over suspends the wait while messages between the master and an agent, which may be nil, are held up.
func (w *Wait) Over(a *model.Agent) *Wait {
	w.link = a
	if a != nil && a.LongestLoss > 0 {
		w.NeedsRetry, w.Timer = true, max(w.Timer, a.LongestLoss)
	}
	return w
}

// OnceOver is [Wait.Over] for what Mesos sends only once. The driver does not cut the link under it.
func (w *Wait) OnceOver(a *model.Agent) *Wait {
	w.sentOnce = true
	return w.Over(a)
}

// About suspends the wait while no update of a task can come.
func (w *Wait) About(t *model.Task) *Wait {
	return w.Over(t.Agent).Unless(func() bool { return t.Silenced() || t.Stranded() })
}

// Met reports whether the wait is over.
func (w *Wait) Met() bool { return w.met }

func (w *Wait) suspended() bool {
	return slices.ContainsFunc(w.unless, func(holds func() bool) bool { return holds() })
}

// pending reports whether the effect is missing, and could be expected on a link that is whole.
func (w *Wait) pending() bool { return !w.met && !w.happened() && !w.suspended() }

// Due lists the waits that the cluster should end now. Offers are not among them: see [model.Eligibility.Shortfall].
func (j *Judge) Due() []*Wait {
	due := func(w *Wait) bool { return w.pending() && (w.link == nil || !w.link.Obstructed()) }
	return slices.Collect(where(j.open, due))
}

// Recoverable reports whether Mesos makes good all that a cut of an agent's link would lose now.
func (j *Judge) Recoverable(a *model.Agent) bool {
	lost := func(w *Wait) bool { return w.link == a && w.sentOnce && w.pending() }
	return !a.LosesMessages() && !slices.ContainsFunc(j.open, lost)
}

func (j *Judge) read(e model.StateRead) {
	answers := func(w *Wait) bool { return w.wrong != nil && w.Read == e.Call && w.pending() }
	for w := range where(j.open, answers) {
		w.missing = w.wrong(e.Response)
		if w.missing == nil {
			w.met = true
			w.then()
		}
	}
}

func (j *Judge) settled(e model.Settled) {
	for w := range where(j.open, func(w *Wait) bool { return !w.met && w.happened() }) {
		w.met = true
		w.then()
	}
	j.open = slices.DeleteFunc(j.open, (*Wait).Met)
	if !e.Expired {
		return
	}
	for w := range where(j.Due(), func(w *Wait) bool { return w.missing != nil }) {
		j.overdue = true
		w.checker.Violation(e.At, w.kind, "%v (waited %v)", w.missing, waited(e.Settle))
	}
}

// allowRetries notes that updates sent while a framework or an agent was away may come only with the next retry.
func (j *Judge) allowRetries() {
	for _, w := range j.open {
		w.NeedsRetry = w.NeedsRetry || w.unless != nil && w.Read == 0 && !w.NeedsAllocation
	}
}

// retriesLost gives all that needs a link the time that its agent may take to send an update again.
func (j *Judge) retriesLost(e model.RetriesLost) {
	for w := range where(j.open, func(w *Wait) bool { return w.link == e.Agent }) {
		w.Over(e.Agent)
	}
}

func waited(s *model.Settle) time.Duration {
	if s.Waited > 100*time.Millisecond {
		return s.Waited.Truncate(100 * time.Millisecond)
	}
	return s.Waited.Truncate(time.Millisecond)
}
