package cases

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

const (
	protobufType = "application/x-protobuf"
	jsonType     = "application/json"

	operator = "operator" // who makes the operator's calls
	invented = "invented" // an id or a name that nothing has
)

// An Outgoing call is a record that has no reply yet. It is sent exactly as it says.
// Its Exchange and HTTP are the record's own.
type Outgoing struct {
	history.Record
	*history.Exchange
	*history.HTTP
}

// NewOutgoing prepares the call in a record, as protobuf.
func NewOutgoing(api history.API, r history.Record) *Outgoing {
	r.Exchange = &history.Exchange{API: api, HTTP: &history.HTTP{ContentType: protobufType, Accept: protobufType}}
	return &Outgoing{r, r.Exchange, r.Exchange.HTTP}
}

// OperatorCall prepares a call of the operator.
func OperatorCall(call *master.Call) *Outgoing {
	return NewOutgoing(history.OperatorAPI, history.Record{Who: operator, OperatorCall: call})
}

// A Scheduler is how one framework behaves.
type Scheduler struct {
	Encoding  string // as in [Step]
	Withholds bool   // it does not acknowledge updates
}

// Schedulers are those of a case, by name.
type Schedulers map[string]*Scheduler

// Call prepares a call on a framework's latest stream.
func (all Schedulers) Call(f *model.Framework, call *scheduler.Call) *Outgoing {
	out := all.streamless(f.Name, call.With(calls.Framework(f.ID)))
	out.StreamID = f.Streams[len(f.Streams)-1].Envelope().ReplyStreamID
	return out
}

func (all Schedulers) streamless(name string, call *scheduler.Call) *Outgoing {
	out := NewOutgoing(history.SchedulerAPI, history.Record{Who: name, Call: call})
	if s := all[name]; s != nil && s.Encoding != "" && s.Encoding != "protobuf" {
		out.ContentType, out.Accept = jsonType, jsonType
	}
	return out
}

// Body is what the call sends.
func (out *Outgoing) Body() ([]byte, error) {
	switch {
	case out.OperatorCall != nil:
		return out.OperatorCall.Marshal()
	case out.ExecutorCall != nil:
		return out.ExecutorCall.Marshal()
	case out.Call == nil:
		return out.Raw, nil
	case len(out.Constraints) > 0:
		return withConstraints(out.Call, out.Constraints)
	case out.ContentType == jsonType:
		return out.Call.MarshalJSON()
	}
	return out.Call.Marshal()
}

// withConstraints writes a call as JSON, and adds the member for offer constraints, which mesos-go lacks.
func withConstraints(call *scheduler.Call, constraints history.Constraints) ([]byte, error) {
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
	var whole object
	text, err := call.MarshalJSON()
	if err := cmp.Or(err, json.Unmarshal(text, &whole)); err != nil {
		return nil, err
	}
	whole[strings.ToLower(call.Type.String())].(object)["offer_constraints"] = object{"role_constraints": byRole}
	return json.Marshal(whole)
}
