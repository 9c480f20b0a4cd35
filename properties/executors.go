package properties

import (
	"bytes"
	"net/http"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var executorProperties = []Property{{
	ID: "tasks.executor-exit-reported",
	Guarantee: "When an executor exits or is shut down, the framework gets FAILURE with its status, " +
		"and a terminal update for each of its tasks.",
	Source:  schedulerAPI + "SHUTDOWN and FAILURE",
	Needs:   needs(history.PlayedExecutor),
	Assumes: Settles,
	Kinds:   kinds("not-reported", "wrong-status"),
	Watch: func(c *Checker) {
		tasksEnd(c, "not-reported", model.ExecutorEnded)
		On(c, func(e model.ExecutorEnding) {
			awaitFailure(c, e)
			if e.Status != nil {
				requireExitStatus(c, e.Executor, *e.Status)
			}
		})
	},
}, {
	ID:        "tasks.messages-intact",
	Guarantee: "On a healthy cluster, messages between a scheduler and its executor arrive, byte for byte.",
	Source:    Observed,
	Needs:     needs(history.PlayedExecutor),
	Assumes:   Settles,
	Kinds:     kinds("lost", "changed", "never-sent", "wrong-agent"),
	Watch: func(c *Checker) {
		post := &post{c: c}
		onCall(c, func(x *model.Exchange) {
			if x.Call.Type != scheduler.Call_MESSAGE {
				return
			}
			m := x.Call.Message
			if e := x.Framework.Executor(m.ExecutorID.Value); e != nil && e.Played() && e.Agent.ID == m.AgentID.Value {
				post.send(route{e, true}, m.Data)
			}
		})
		On(c, func(e model.ExecutorCalled) {
			if m := e.ExecutorCall.GetMessage(); m != nil && e.Executor != nil && e.OK() {
				post.send(route{e.Executor, false}, m.Data)
			}
		})
		On(c, func(e model.ExecutorReceived) {
			if m := e.Event.Message; m != nil {
				post.arrived(route{e.Executor, true}, m.Data)
			}
		})
		On(c, func(e model.Received) {
			if m, f := e.Event.Message, e.Stream.Framework; m != nil && f != nil {
				from := f.Executor(m.ExecutorID.Value)
				post.arrived(route{from, false}, m.Data)
				if from != nil && m.AgentID.Value != from.Agent.ID {
					c.Violation(c.At, "wrong-agent", "a message from %v names the agent %q", from, m.AgentID.Value)
				}
			}
		})
	},
}, {
	ID:        "tasks.bad-updates-refused",
	Guarantee: "An executor's update gets 400 if it says TASK_STAGING, lacks a uuid or names another source.",
	Source:    "Mesos's tests, ExecutorHttpApiTest.StatusUpdateCallFailedValidation",
	Needs:     needs(history.PlayedExecutor),
	Kinds:     kinds("accepted"),
	Watch: func(c *Checker) {
		On(c, func(x model.ExecutorCalled) {
			if invalidUpdate(x.ExecutorCall.GetUpdate()) && x.Status != 0 {
				c.Require(x.Status == http.StatusBadRequest, x.At, "accepted",
					"an invalid update of %v got %d", x.Executor, Fact("status", x.Status))
			}
		})
	},
}, {
	ID:        "tasks.executor-calls-accepted",
	Guarantee: "A running executor's SUBSCRIBE gets 200, and its valid updates and messages 202.",
	Source:    executorAPI + "Calls",
	Needs:     needs(history.PlayedExecutor),
	Assumes:   OnlyClient,
	Kinds:     kinds("refused"),
	Benign:    true,
	Watch: func(c *Checker) {
		On(c, func(x model.ExecutorCalled) {
			e, want := x.Executor, http.StatusAccepted
			if x.ExecutorCall.GetSubscribe() != nil {
				want = http.StatusOK
			}
			sound := e != nil && !e.Ending && !e.InDoubt() && e.Agent.Link == model.Connected
			if sound && x.Status != 0 && !invalidUpdate(x.ExecutorCall.GetUpdate()) {
				c.Require(x.Status == want, x.At, "refused", "the %v of %v got %d %q",
					x.ExecutorCall.GetType(), e, Fact("status", x.Status), x.ReplyText)
			}
		})
	},
}}

func invalidUpdate(u *executor.Call_Update) bool {
	s := u.GetStatus()
	return u != nil && (s.GetState() == mesos.TASK_STAGING || s.UUID == nil || s.GetSource() != mesos.SOURCE_EXECUTOR)
}

func awaitFailure(c *Checker, e model.ExecutorEnding) {
	s, though := e.Framework.Stream, "it has exited"
	if s == nil {
		return // a FAILURE that finds no stream is not sent again
	}
	if e.Status == nil {
		though = "it was shut down"
	}
	c.Await("not-reported", func() bool { return e.Exited }, "no FAILURE came for %v, though %s", e.Executor, though).
		OnceOver(e.Agent).Unless(func() bool { return !s.Live() || s.Stalled })
}

func requireExitStatus(c *Checker, e *model.Executor, status int) {
	Next(c, func(model.Received) bool {
		if e.Failure != nil && !e.Agent.DisturbedSince(e.At) {
			const exitStatusShift = 8 // FAILURE carries the status of wait(2)
			got := e.Failure.Status
			c.Require(got != nil && int(*got) == status<<exitStatusShift, c.At, "wrong-status",
				"%v exited with %d, but FAILURE has the wait status %d",
				e, status, Fact("status", e.Failure.GetStatus()))
		}
		return e.Failure != nil
	})
}

// A route is one direction between a scheduler and its executor.
type route struct {
	executor   *model.Executor
	toExecutor bool
}

// A post follows the messages that are on their way.
type post struct {
	c        *Checker
	underway []*letter
}

type letter struct {
	route
	data    []byte
	stream  *model.Stream // its framework's when it was sent, or nil if it is not owed
	arrived bool
}

func (l *letter) mayBeLost() bool { return l.stream == nil || !l.toExecutor && !l.stream.Live() }

func (p *post) send(r route, data []byte) {
	l, e := &letter{route: r, data: data}, r.executor
	troubled := func() bool { return e.Ending || e.Framework.Offline() }
	if !troubled() && e.Agent.Link == model.Connected {
		l.stream = e.Framework.Stream
		wait := p.c.Await("lost", func() bool { return l.arrived },
			"a message between %v and %v did not arrive", e.Framework, e)
		wait.OnceOver(e.Agent).Unless(troubled).Unless(l.mayBeLost)
	}
	p.underway = append(p.underway, l) // one that is not owed may still arrive
}

func (p *post) arrived(r route, data []byte) {
	i := slices.IndexFunc(p.underway, func(l *letter) bool {
		return l.route == r && (!l.mayBeLost() || bytes.Equal(l.data, data))
	})
	if i < 0 {
		if r.executor == nil || r.executor.Recorded {
			p.c.Violation(p.c.At, "never-sent",
				"the message %q arrived, but was never sent that way, or has come before%v",
				Fact("data", data), named("", r.executor))
		}
		return
	}
	l := p.underway[i]
	l.arrived, p.underway = true, slices.Delete(p.underway, i, i+1)
	p.c.Require(bytes.Equal(l.data, data), p.c.At, "changed", "the message %q arrived as %q%v",
		l.data, data, named("", r.executor))
}
