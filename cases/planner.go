package cases

import (
	"fmt"
	"slices"

	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/model"
)

// A Planner finds the subjects of one case's steps in the model, and says how each step is played.
type Planner struct {
	*model.Model
	Driver
	Owner      Owner
	Schedulers Schedulers
	// Forbids reports whether a step must not be played on this cluster.
	Forbids func(*Planner, Step) bool
	// Avoid lists the states that steps keep out of; see [Case.Avoid].
	Avoid []string
	// Race holds the calls that wait to be sent together.
	Race []*Outgoing
	// Departures lists the steps so far that were skipped, or played otherwise than they are written.
	Departures []Departure

	names map[string]int // how many were given, by prefix
	notes []Departure    // of the step that is being planned
}

// A Plan is a step whose subjects have been found. With neither Do nor Call, the step only waits.
type Plan struct {
	Text string
	Do   func()    // comes first
	Call *Outgoing // is then sent
	// Passive is set if Do neither sends nor disturbs anything, so that the step does not count as checked.
	Passive bool

	// The planner fills in these.
	Action  Action // "skipped" if it is
	Skipped bool   // its subject is missing, as its text says
}

// A Departure is one way in which a step was not played as it is written.
type Departure struct {
	Step int // counted from 1
	Text string
	// Cut is set if the step only got less than an amount, which a case gives as the most to take.
	Cut bool
}

// A skipped is why a step cannot be played.
type skipped string

// need ends the planning of a step, or the building of an operation, unless a condition holds.
// Like a test's Skip, it does not return then.
func need(holds bool, lack string, args ...any) {
	if !holds {
		panic(skipped(fmt.Sprintf(lack, args...)))
	}
}

// attempt runs a function, and returns what it was in [need] of, or "" if it came to its end.
func attempt(run func()) (why skipped) {
	defer func() {
		cause := recover()
		if why, _ = cause.(skipped); why == "" && cause != nil {
			panic(cause)
		}
	}()
	run()
	return ""
}

// Plan plans a step, whose number counts from 1. A step of the audit has the number 0, and makes no departures.
func (p *Planner) Plan(number int, s Step) (plan Plan) {
	p.notes = nil
	if why := attempt(func() { plan = p.plan(s) }); why != "" {
		plan = Plan{Text: fmt.Sprint(s.Do, ": ", why), Action: "skipped", Skipped: true}
		p.notes = []Departure{{Text: "skipped " + plan.Text}}
	}
	for _, d := range when(number > 0, slices.Compact(p.notes)) {
		d.Step = number
		p.Departures = append(p.Departures, d)
	}
	return plan
}

func (p *Planner) plan(s Step) Plan {
	need(Actions[s.Do].Plan != nil, "there is no such action")
	for _, part := range s.parts() {
		declared := part.Flaw == "" || slices.Contains(part.Do.definition().Flaws, part.Flaw)
		need(declared, "%s has no flaw %q", part.Do, part.Flaw)
	}
	for _, feature := range s.needs() {
		need(p.Has(feature), "it needs %s, which the target lacks", feature)
	}
	need(!p.Forbids(p, s), "it could crash or spoil a cluster that someone else runs")
	need(p.Start.ShortPings || !s.needsDurable(), "the cluster is not durable")
	plan := Actions[s.Do].Plan(p, s)
	if plan.Call != nil {
		need(!p.racing(plan.Call.Who), "%s has a call in this race already", plan.Call.Who)
	}
	plan.Action, plan.Text = s.Do, flawed(plan.Text, s.Flaw)
	return plan
}

// Risky reports whether a step could crash a cluster, or leave something on it for good.
func (p *Planner) Risky(s Step) bool {
	return slices.ContainsFunc(s.parts(), func(part Step) bool {
		risky := part.Do.definition().Risky
		return risky != nil && risky(p, part)
	})
}

// insteadIf notes, under a condition, that the step being planned will do something other than what it says.
func (p *Planner) insteadIf(departs bool, format string, args ...any) {
	if departs {
		p.notes = append(p.notes, Departure{Text: fmt.Sprintf(format, args...)})
	}
}

func (p *Planner) racing(who string) bool {
	return slices.ContainsFunc(p.Race, func(out *Outgoing) bool { return out.Who == who })
}

// name returns the next name with a prefix: t1, t2 and so on.
func (p *Planner) name(prefix string) string {
	if p.names == nil {
		p.names = map[string]int{}
	}
	p.names[prefix]++
	return fmt.Sprint(prefix, p.names[prefix])
}

// byFramework is the plan of a step that is one call of a framework.
func (p *Planner) byFramework(f *model.Framework, call *scheduler.Call, does string, args ...any) Plan {
	return Plan{Text: f.Name + " " + fmt.Sprintf(does, args...), Call: p.Schedulers.Call(f, call)}
}

// byOperator is the plan of a step that is one call of the operator.
func byOperator(call *master.Call, does string, args ...any) Plan {
	return Plan{Text: "the operator " + fmt.Sprintf(does, args...), Call: OperatorCall(call)}
}

// flawed adds a flaw to a text.
func flawed(text string, flaw Flaw) string { return text + when(flaw != "", " ("+string(flaw)+")") }
