package cases

import (
	"cmp"
	"fmt"
	"net/http"

	mastercalls "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The actions that try the HTTP around a call.
const (
	Request  Action = "request"
	Trespass Action = "trespass"
)

// The flaws of a request, and of its credentials.
const (
	BadMethod        Flaw = "bad-method"
	BadContentType   Flaw = "bad-content-type"
	BrokenBody       Flaw = "broken-body"
	EmptyBody        Flaw = "empty-body"
	UnknownType      Flaw = "unknown-type"
	NoPayload        Flaw = "no-payload"
	NoFrameworkID    Flaw = "no-framework-id"
	Disconnected     Flaw = "disconnected"
	NoStreamID       Flaw = "no-stream-id"
	WrongStreamID    Flaw = "wrong-stream-id"
	OldStreamID      Flaw = "old-stream-id"
	WrongSecret      Flaw = "wrong-secret"
	UnknownPrincipal Flaw = "unknown-principal"
)

func init() {
	define(definitions{
		Request: {
			Meaning: "A framework sends REQUEST, which does nothing. Its flaws spoil the HTTP request.",
			Fields:  "framework pick",
			Flaws: []Flaw{
				BadMethod, BadContentType, BrokenBody, EmptyBody, UnknownType, NoPayload, NoFrameworkID,
				UnknownFramework, Disconnected, NoStreamID, WrongStreamID, OldStreamID,
			},
			Moves: []move{{drawRequest, in{"http": 10}}},
			Plan:  planRequest,
		},
		Trespass: {
			Meaning: "Someone subscribes, reads the state, declines an offer or reserves, as pick says, " +
				"with no credentials. Its flaws give wrong ones.",
			Fields: "pick",
			Flaws:  []Flaw{WrongSecret, UnknownPrincipal},
			Needs:  history.Authentication,
			Moves:  []move{{drawTrespass, in{"http": 3}}},
			Plan:   planTrespass,
		},
	})
}

func planRequest(p *Planner, s Step) Plan {
	fit, state := (*model.Framework).Connected, "connected"
	switch s.Flaw {
	case Disconnected:
		fit, state = func(f *model.Framework) bool { return f.Registered() && !f.Connected() }, "disconnected"
	case OldStreamID:
		fit, state = func(f *model.Framework) bool { return f.Connected() && len(f.Streams) > 1 }, "on a second stream"
	}
	f, call := chooseFramework(s, state, p.frameworks(s, fit)), calls.Request()
	plan := p.byFramework(f, call, "sends a call")
	switch out := plan.Call; s.Flaw {
	case UnknownType:
		call.Type, call.Request = scheduler.Call_UNKNOWN, nil
	case NoPayload:
		call.Type, call.Request = scheduler.Call_KILL, nil
	case NoFrameworkID:
		call.FrameworkID = nil
	case UnknownFramework:
		call.FrameworkID.Value = invented
	case BadMethod:
		out.Method = http.MethodGet
	case BadContentType:
		out.ContentType = "text/plain"
	case BrokenBody:
		body, _ := out.Body() // a REQUEST has nothing that could fail
		out.Raw, out.Call = body[:len(body)/2], nil
	case EmptyBody:
		out.Call = nil
	case NoStreamID:
		out.StreamID = ""
	case WrongStreamID:
		out.StreamID = "00000000-0000-4000-8000-000000000000"
	case OldStreamID:
		out.StreamID = f.Streams[0].Envelope().ReplyStreamID
	}
	return plan
}

func drawRequest(g *generator) {
	s := Step{Do: Request, Flaw: g.flaw(90, Request)}
	switch s.Flaw {
	case Disconnected:
		drawDisconnect(g)
	case OldStreamID:
		drawReconnect(g)
	}
	g.add(s)
}

// planTrespass sends a call that is valid but for its credentials: a subscription, a read, or where they have
// a subject, a change through either API.
func planTrespass(p *Planner, s Step) Plan {
	const name = "trespasser"
	info := p.Owner.FrameworkInfo(Step{Framework: name})
	tempting := []*Outgoing{p.Schedulers.streamless(name, calls.Subscribe(&info)), OperatorCall(mastercalls.GetState())}
	if selections := p.selections(Step{}); len(selections) > 0 {
		sel := choose(s, selections, "")
		tempting = append(tempting, p.Schedulers.Call(sel.framework, calls.Decline(sel.ids...)))
	}
	for _, d := range p.Daemons() {
		if b := p.operatorsBuilder(d.Agent, name); b.add(Op{Do: Reserve}) {
			tempting = append(tempting, OperatorCall(operatorCallFor(d.Agent.ID, b.operations[0])))
			break
		}
	}
	out := choose(s, tempting, "")
	out.Credentials = string(cmp.Or(s.Flaw, "no-credentials"))
	var kind fmt.Stringer = out.OperatorCall.GetType()
	if out.Call != nil {
		kind = out.Call.Type
	}
	text := fmt.Sprintf("someone sends the %s call %v", out.API, kind)
	return Plan{Text: text + when(s.Flaw == "", " with no credentials"), Call: out}
}

func drawTrespass(g *generator) { g.add(Step{Do: Trespass, Flaw: g.flaw(66, Trespass)}) }
