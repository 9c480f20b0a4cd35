package properties

import (
	"fmt"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// This file has the requirements that properties of several topics are worded in.

const (
	schedulerAPI      = "scheduler-http-api.md, "
	availabilityGuide = "high-availability-framework-guide.md, "
)

// notOffered requires that no offer is made in spite of a bar of one kind that matches. Nil matches any.
func notOffered(c *Checker, kind model.BarKind, matches func(model.Bar) bool, though string) {
	bars := func(b model.Bar) bool { return b.Kind == kind && (matches == nil || matches(b)) }
	On(c, func(e model.Settled) { c.ExercisedIf(slices.ContainsFunc(e.Withheld, bars), e.At) })
	On(c, func(e model.OfferMade) {
		if o := e.Offer; bars(e.Despite) {
			c.Violation(o.At, "offered", "%v was offered %v (%v: %v) in role %s, though %s%v",
				o.Framework, o, o.Agent, Fact("resources", o.Resources), Fact("role", o.Role), though,
				becauseIf(e.Despite.FilterCleared, "new-attributes-cleared-filter"))
		}
	})
}

// validated requires that a call succeeds if it has no flaw, and gets a 4xx status if it has one.
func validated(c *Checker, x *model.Exchange, flaw model.Flaw) {
	switch status := Fact("status", x.Status); flaw {
	case model.Unsure:
	case "":
		c.Require(x.OK(), x.At, "valid-call-refused", "a valid %v got %d %q", x, status, x.ReplyText)
	default:
		c.Require(x.Refused(), x.At, "accepted-"+string(flaw), "an invalid %v (%s) got %d",
			x, Fact("flaw", flaw), status)
	}
}

// validatedKinds are the kinds of violation that [validated] finds with some flaws.
func validatedKinds(flaws ...model.Flaw) []string {
	return flawKinds("accepted-", flaws, "valid-call-refused")
}

// tasksRefused requires that each task to which flawOf gives a flaw is answered, first with one of some states.
func tasksRefused(c *Checker, flawOf func(*model.Task) model.Flaw, states ...mesos.TaskState) {
	On(c, func(e model.TaskLaunched) {
		if t := e.Task; flawOf(t) != "" {
			wait := c.Await("launched-"+string(flawOf(t)), func() bool { return len(t.Updates) > 0 },
				"%v, which is invalid (%s), got no update%v", t, Fact("flaw", t.Flaw), repeatedInGroup(t))
			wait.Unless(t.Framework.Offline).Uncounted()
		}
	})
	onFirstUpdate(c, func(t *model.Task, u *model.Update) {
		if flawOf(t) == "" {
			return
		}
		kind := "launched-" + string(flawOf(t))
		if model.Terminal(u.State) && !u.Reliable() {
			kind = "wrong-state"
		}
		c.Require(slices.Contains(states, u.State), u.At, kind, "%v is invalid (%s) and should get %v, but got %v",
			t, Fact("flaw", flawOf(t)), states, Fact("state", u.State))
	})
}

// acceptsRejected requires that each task of an ACCEPT whose offer ids have one of some flaws is lost or dropped.
func acceptsRejected(c *Checker, flaws ...model.Flaw) {
	flawOf := func(t *model.Task) model.Flaw {
		if slices.Contains(flaws, t.Accept.Flaw) {
			return t.Accept.Flaw
		}
		return ""
	}
	tasksRefused(c, flawOf, mesos.TASK_LOST, mesos.TASK_DROPPED)
}

// refusedKinds are the kinds of violation that [tasksRefused] finds with some flaws, and some others.
func refusedKinds(flaws []model.Flaw, others ...string) []string {
	return flawKinds("launched-", flaws, append(others, "wrong-state")...)
}

func onFirstUpdate(c *Checker, react func(*model.Task, *model.Update)) {
	On(c, func(e model.TaskUpdated) {
		if t := e.Task; t != nil && len(t.Updates) == 1 && t.Updates[0] == e.Update {
			react(t, e.Update)
		}
	})
}

func awaitRescind(c *Checker, kind string, o *model.Offer, though string) *Wait {
	return c.Await(kind, func() bool { return o.Ended != "" }, "%v on %v was not rescinded, though %s",
		o, o.Agent, though)
}

func awaitEnd(c *Checker, kind string, t *model.Task, though any) {
	c.Await(kind, func() bool { return t.Final != nil }, "%v got no terminal update, though %v", t, though).About(t)
}

// tasksEnd requires that each task which ends for some reason gets a terminal update.
func tasksEnd(c *Checker, kind string, reason model.Reason) {
	On(c, func(e model.TaskEnding) {
		if e.Reason == reason {
			awaitEnd(c, kind, e.Task, Fact("reason", reason))
		}
	})
}

// awaitTotal awaits that the master's account of an agent's resources agrees with the model's.
func awaitTotal(c *Checker, kind string, a *model.Agent) {
	c.AwaitRead(kind, master.Call_GET_AGENTS, func(r *master.Response) error {
		listed, _ := resources.FromProto(a.In(r.GetAgents).GetTotalResources())
		if listed.Equal(a.Total) {
			return nil
		}
		return Wrong("%v is listed with %v where it should have %v",
			a, Fact("extra", listed.Beyond(a.Total)), Fact("missing", a.Total.Beyond(listed)))
	}).Unless(func() bool { return a.Link != model.Connected })
}

// wrongIf is [Wrong] under a condition, and nil otherwise.
func wrongIf(wrong bool, format string, args ...any) error {
	if wrong {
		return Wrong(format, args...)
	}
	return nil
}

// compareLists names one difference between two lists, in any order, or returns nil.
func compareLists(source any, got, want []string) error {
	slices.Sort(got)
	slices.Sort(want)
	for _, item := range want {
		if _, found := slices.BinarySearch(got, item); !found {
			return Wrong("%v lacks %s", source, Fact("missing", item))
		}
	}
	for _, item := range got {
		if _, found := slices.BinarySearch(want, item); !found {
			return Wrong("%v should not have %s", source, Fact("extra", item))
		}
	}
	return nil
}

// word turns a constant such as TASK_LOST into a part of a violation's kind.
func word(constant fmt.Stringer, prefix string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(constant.String(), prefix), "_", "-"))
}

func reasonOf(u *model.Update) string {
	if u.Status.Reason == nil {
		return "no-reason"
	}
	return word(u.Status.Reason, "REASON_")
}
