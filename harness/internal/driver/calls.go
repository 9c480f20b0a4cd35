package driver

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// An outgoing call is a request with the record that will stand for it.
type outgoing struct {
	client  *wire.Client
	request wire.Request
	record  history.Record
}

var apis = map[string]history.API{
	wire.SchedulerPath: history.SchedulerAPI, wire.OperatorPath: history.OperatorAPI, wire.ExecutorPath: history.ExecutorAPI,
}

func envelope(request wire.Request, sent time.Duration, reply wire.Reply, err error) *history.Exchange {
	h := &history.Exchange{
		API: apis[request.Path], Sent: sent, Credentials: credentialsOf(request), Status: reply.Status,
		HTTP: &history.HTTP{
			Method: request.Method, ContentType: request.ContentType, Accept: request.Accept, StreamID: request.StreamID,
			ReplyType: reply.ContentType, ReplyStreamID: reply.StreamID, Location: reply.Location,
		},
	}
	const longest = 500
	if err != nil {
		h.Status, h.ReplyText = 0, err.Error()
	} else if !h.OK() {
		h.ReplyText = strings.ToValidUTF8(string(reply.Body[:min(len(reply.Body), longest)]), "?")
	}
	return h
}

func (p *play) encode(encoding wire.Encoding, path string, m wire.Message) wire.Request {
	request, err := encoding.Request(path, m)
	if err != nil {
		p.fail("encoding a call: %v", err)
	}
	return request
}

// schedulerCall prepares a call on a framework's latest stream.
func (p *play) schedulerCall(f *model.Framework, call *scheduler.Call) *outgoing {
	call.FrameworkID = &mesos.FrameworkID{Value: f.ID}
	request := p.encode(p.actors[f.Name].callEncoding(), wire.SchedulerPath, call)
	request.StreamID = f.Streams[len(f.Streams)-1].Envelope().ReplyStreamID
	return &outgoing{p.master, request, history.Record{Who: f.Name, Call: call}}
}

// constrain adds offer constraints to a call. mesos-go lacks them, so they go in as a JSON member.
func (p *play) constrain(out *outgoing, member string, constraints history.Constraints) {
	if len(constraints) == 0 {
		return
	}
	type object = map[string]any
	byRole := object{}
	for role, groups := range constraints {
		var list []object
		for _, group := range groups {
			var tests []object
			for _, c := range group {
				operand := map[string]object{"equals": {"value": c.Value}, "matches": {"regex": c.Value}, "exists": {}}
				tests = append(tests, object{
					"selector":  object{"attribute_name": c.Attribute},
					"predicate": object{c.Test: operand[c.Test[strings.LastIndex(c.Test, "_")+1:]]},
				})
			}
			list = append(list, object{"attribute_constraints": tests})
		}
		byRole[role] = object{"groups": list}
	}
	var call object
	err := json.Unmarshal(p.encode(wire.JSON, wire.SchedulerPath, out.record.Call).Body, &call)
	if payload, ok := call[member].(object); ok && err == nil {
		payload["offer_constraints"] = object{"role_constraints": byRole}
		out.request.Body, err = json.Marshal(call)
	}
	if err != nil {
		p.fail("encoding offer constraints: %v", err)
	}
	out.request.ContentType, out.record.Constraints = string(wire.JSON), constraints
}

func (p *play) operatorCall(call *master.Call) *outgoing {
	return &outgoing{p.master, p.encode(wire.Protobuf, wire.OperatorPath, call), history.Record{Who: operator, OperatorCall: call}}
}

// transmit sends a call and completes its record. Calls may be transmitted side by side.
func (p *play) transmit(out *outgoing) wire.Reply {
	ctx, cancel := context.WithTimeout(p.ctx, p.timing.Call)
	defer cancel()
	sent := p.now()
	reply, err := out.client.Do(ctx, out.request)
	out.record.Exchange = envelope(out.request, sent, reply, err)
	if out.record.Call == nil && out.record.OperatorCall == nil && out.record.ExecutorCall == nil {
		out.record.Exchange.Raw = out.request.Body
	}
	return reply
}

// send sends a call and records it, or adds it to the race that is being lined up.
func (p *play) send(out *outgoing) {
	if p.race != nil {
		p.race.calls = append(p.race.calls, out)
		return
	}
	p.transmit(out)
	if p.Start.OfferTimeout > 0 {
		p.noteOvertaken(out)
	}
	p.record(out.record)
}

// sending is the deed of a step that is one call.
func (p *play) sending(text string, out *outgoing) deed {
	return deed{text: text, actor: out.record.Who, do: func() { p.send(out) }}
}

// readState records the answer to an operator call that changes nothing.
func (p *play) readState(call master.Call_Type) {
	out := p.operatorCall(&master.Call{Type: call})
	if reply := p.transmit(out); out.record.Exchange.OK() {
		out.record.Response = &master.Response{}
		if err := wire.Protobuf.Decode(reply.Body, out.record.Response); err != nil {
			p.fail("the answer to %v is garbled: %v", call, err)
			return
		}
		pruneResponse(out.record.Response)
	}
	p.record(out.record)
}

// noteOvertaken finds the RESCINDs that raced some calls. A master rescinds only an offer
// that is still held, so a RESCIND of an offer that a call names came before that call.
func (p *play) noteOvertaken(calls ...*outgoing) {
	named := func(out *outgoing) []mesos.OfferID {
		return slices.Concat(out.record.Call.GetAccept().GetOfferIDs(), out.record.Call.GetDecline().GetOfferIDs())
	}
	calls = those(calls, func(out *outgoing) bool { return len(named(out)) > 0 && out.record.Exchange.OK() })
	if len(calls) == 0 {
		return
	}
	p.flush(false)
	p.inbox.each(func(r *history.Record) {
		for _, out := range calls {
			if rescind := r.Event.GetRescind(); rescind != nil && slices.Contains(named(out), rescind.OfferID) {
				out.record.Exchange.Overtaken = append(out.record.Exchange.Overtaken, rescind.OfferID.Value)
			}
		}
	})
}
