package driver

import (
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// frameworks lists those that a step can mean and that are fit for it.
func (p *play) frameworks(s cases.Step, fit func(*model.Framework) bool) []*model.Framework {
	return those(p.Frameworks, func(f *model.Framework) bool {
		return (s.Framework == "" && !p.racing(f.Name) || s.Framework == f.Name) && fit(f)
	})
}

func (p *play) connected(s cases.Step) []*model.Framework {
	return p.frameworks(s, (*model.Framework).Connected)
}

func noFramework(s cases.Step, fit string) deed {
	if s.Framework == "" {
		return skip("%s: no framework is %s", s.Do, fit)
	}
	return skip("%s: %s is not %s", s.Do, s.Framework, fit)
}

func (p *play) subscribe(s cases.Step) deed {
	if slices.ContainsFunc(p.Frameworks, func(f *model.Framework) bool { return f.Name == s.Framework }) || s.Framework == operator {
		return skip("subscribe: the name %s is taken", s.Framework)
	}
	pr := newProfile(p.frameworkInfo(s.Framework, s), s)
	p.checkProfile(s, pr, s.Encoding)
	p.insteadIf(s.Flaw == "" && pr.info.GetFailoverTimeout() < s.Failover.Seconds(), "on a running cluster, failover is at most %v", p.longestCase())
	text := s.Framework + " subscribes" + pr.text
	if len(s.Without) > 0 {
		text += ", without " + strings.Join(s.Without, ", ")
	}
	if s.Checkpoint {
		text += ", checkpointing"
	}
	return deed{text: text, do: func() {
		p.actors[s.Framework] = &actor{encoding: s.Encoding}
		p.openSubscription(s.Framework, pr, s.Flaw)
	}}
}

// checkProfile notes what a step says of a framework and its call cannot.
func (p *play) checkProfile(s cases.Step, pr profile, encoding string) {
	if s.Flaw != "" && s.Do != cases.Reconnect && s.Do != cases.TakeOver {
		return
	}
	roles := model.RolesOf(&pr.info)
	p.insteadIf(len(roles) < len(s.Roles), "the framework lacks multi-role, so it was given only the role %s", roles[0])
	p.insteadIf(len(pr.suppressed) < len(s.Suppressed), "only the framework's own roles were suppressed: it has %s", roleList(roles))
	p.insteadIf(encoding == "protobuf" && len(pr.constraints) > 0, "the call was sent as JSON, since it has constraints")
}

func (p *play) openSubscription(name string, pr profile, flaw string) {
	call := subscribeCall(pr.info, pr.suppressed)
	if flaw == string(model.IDsDiffer) {
		call.FrameworkID = &mesos.FrameworkID{Value: "another"}
	}
	a := p.actors[name]
	out := &outgoing{p.master, p.encode(a.callEncoding(), wire.SchedulerPath, call), history.Record{Who: name, Call: call}}
	out.request.Accept, out.request.As = a.accepts(), p.callerFor(pr.info.GetPrincipal())
	p.constrain(out, "subscribe", pr.constraints)
	switch model.Flaw(flaw) {
	case model.StrayStreamID:
		out.request.StreamID = invented
	case model.BadAccept:
		out.request.Accept = "text/html"
	}
	p.open(out.client, out.request, out.record)
}

func (p *play) disconnect(s cases.Step) deed {
	f, ok := choose(s, p.connected(s))
	if !ok {
		return noFramework(s, "connected")
	}
	return deed{text: flawed(f.Name+" disconnects", s.Flaw), do: func() {
		if s.Flaw != "" {
			p.stall(f, history.Cut)
		}
		p.closeStream(f.Name, f.Stream.Number)
	}}
}

func (p *play) resubscribe(s cases.Step) deed {
	verb, fit, wanted := " reconnects", func(f *model.Framework) bool { return !f.Removed }, "registered"
	if s.Do == cases.TakeOver {
		verb, fit, wanted = " is taken over by a second instance", (*model.Framework).Connected, "connected"
	} else if s.Flaw != "" {
		verb, fit, wanted = " subscribes again", p.RemovedByThisMaster, "removed so lately that the master knows it"
	}
	f, ok := choose(s, p.frameworks(s, fit))
	if !ok {
		return noFramework(s, wanted)
	}
	info := f.Info
	info.ID = &mesos.FrameworkID{Value: f.ID}
	pr := newProfile(info, s)
	p.checkProfile(s, pr, p.actors[f.Name].encoding)
	return deed{text: f.Name + verb + pr.text, do: func() {
		if s.Do == cases.Reconnect && f.Connected() {
			p.closeStream(f.Name, f.Stream.Number)
			p.settle(false)
		}
		if s.Flaw == "half-open" {
			p.stall(f, history.HalfOpen)
		}
		if p.going() {
			p.openSubscription(f.Name, pr, s.Flaw)
		}
	}}
}

func (p *play) updateFramework(s cases.Step) deed {
	f, ok := choose(s, p.connected(s))
	if !ok {
		return noFramework(s, "connected")
	}
	info := f.Info
	info.ID = &mesos.FrameworkID{Value: f.ID}
	pr := newProfile(info, s)
	p.checkProfile(s, pr, p.actors[f.Name].encoding)
	out := p.schedulerCall(f, &scheduler.Call{
		Type:            scheduler.Call_UPDATE_FRAMEWORK,
		UpdateFramework: &scheduler.Call_UpdateFramework{FrameworkInfo: pr.info, SuppressedRoles: pr.suppressed},
	})
	p.constrain(out, "update_framework", pr.constraints)
	return p.sending(f.Name+" sends UPDATE_FRAMEWORK"+pr.text, out)
}

// stranded reports whether a framework has something on an agent that the master cannot reach.
func (p *play) stranded(f *model.Framework) bool {
	return p.Start.ShortPings && slices.ContainsFunc(f.Tasks, func(t *model.Task) bool { return t.Agent.Outage != "" && t.Agent.Link != model.Removed })
}

func (p *play) teardown(s cases.Step) deed {
	f, ok := choose(s, those(p.connected(s), func(f *model.Framework) bool { return p.stranded(f) == (s.Flaw != "") }))
	if !ok && s.Flaw != "" {
		return noFramework(s, "connected with a task on an unreachable agent")
	} else if !ok {
		return noFramework(s, "connected and without tasks on unreachable agents")
	}
	return p.sending(f.Name+" tears itself down", p.schedulerCall(f, &scheduler.Call{Type: scheduler.Call_TEARDOWN}))
}

func teardownCall(id string) *master.Call {
	return &master.Call{Type: master.Call_TEARDOWN, Teardown: &master.Call_Teardown{FrameworkID: mesos.FrameworkID{Value: id}}}
}

func (p *play) remove(s cases.Step) deed {
	if s.Flaw != "" {
		return p.sending("the operator tears down an unknown framework", p.operatorCall(teardownCall(invented)))
	}
	f, ok := choose(s, p.frameworks(s, func(f *model.Framework) bool { return f.Registered() && !p.stranded(f) }))
	if !ok {
		return noFramework(s, "registered and without tasks on unreachable agents")
	}
	return p.sending("the operator tears down "+f.Name, p.operatorCall(teardownCall(f.ID)))
}
