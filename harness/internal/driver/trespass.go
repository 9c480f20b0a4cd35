package driver

import (
	"cmp"
	"strings"

	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

const trespasser = "trespasser"

// trespass sends a call that is valid but for its credentials.
func (p *play) trespass(s cases.Step) deed {
	out, _ := choose(s, p.temptingCalls(s))
	out.request.As = wire.Caller(cmp.Or(s.Flaw, string(wire.Anonymous)))
	text := "someone sends " + callType(out.record) + " with " + strings.ReplaceAll(string(out.request.As), "-", " ")
	if out.record.Call.GetSubscribe() != nil {
		return deed{text: text, do: func() { p.open(out.client, out.request, out.record) }}
	}
	return p.sending(text, out)
}

func callType(r history.Record) string {
	if r.Call != nil {
		return "the scheduler call " + r.Call.Type.String()
	}
	return "the operator call " + r.OperatorCall.Type.String()
}

// temptingCalls lists a subscription, a read, and where they have a subject, a change through each API.
func (p *play) temptingCalls(s cases.Step) []*outgoing {
	subscribe := subscribeCall(p.frameworkInfo(trespasser, cases.Step{}), nil)
	calls := []*outgoing{
		{p.master, p.encode(wire.Protobuf, wire.SchedulerPath, subscribe), history.Record{Who: trespasser, Call: subscribe}},
		p.operatorCall(&master.Call{Type: master.Call_GET_STATE}),
	}
	if sel, ok := choose(s, p.selections(cases.Step{})); ok {
		calls = append(calls, p.schedulerCall(sel.framework, &scheduler.Call{Type: scheduler.Call_DECLINE, Decline: &scheduler.Call_Decline{OfferIDs: sel.ids}}))
	}
	for _, d := range p.Daemons() {
		b := &builder{owner: p.owner, agent: d.Agent, role: trespasser}
		if b.left, _ = d.Agent.Unused(); b.convert(cases.Op{Do: cases.Reserve}) {
			return append(calls, p.operatorCall(operatorCallFor(d.Agent.ID, &b.operations[0])))
		}
	}
	return calls
}

// callerFor is who must send a call that speaks for a principal, since a master that authenticates takes it from no one else.
func (s *Session) callerFor(principal string) wire.Caller {
	if principal == wire.ColleaguePrincipal && principal != s.owner.Principal {
		return wire.Colleague
	}
	return wire.Self
}

// credentialsOf says, for a history, what was wrong with a request's credentials.
func credentialsOf(request wire.Request) string {
	if request.As == wire.Colleague {
		return ""
	}
	return string(request.As)
}
