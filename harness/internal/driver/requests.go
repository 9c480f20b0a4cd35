package driver

import (
	"net/http"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

func (p *play) request(s cases.Step) deed {
	fit, wanted := (*model.Framework).Connected, "connected"
	switch s.Flaw {
	case "disconnected":
		fit, wanted = func(f *model.Framework) bool { return f.Registered() && !f.Connected() }, "disconnected"
	case "old-stream-id":
		fit, wanted = func(f *model.Framework) bool { return f.Connected() && len(f.Streams) > 1 }, "on a second stream"
	}
	f, ok := choose(s, p.frameworks(s, fit))
	if !ok {
		return noFramework(s, wanted)
	}
	out := p.schedulerCall(f, &scheduler.Call{Type: scheduler.Call_REQUEST, Request: &scheduler.Call_Request{}})
	p.spoilRequest(out, f, s.Flaw)
	return p.sending(flawed(f.Name+" sends a call", s.Flaw), out)
}

func (p *play) spoilRequest(out *outgoing, f *model.Framework, flaw string) {
	call, request := out.record.Call, &out.request
	switch flaw {
	case "unknown-type":
		call.Type, call.Request = scheduler.Call_UNKNOWN, nil
	case "no-payload":
		call.Type, call.Request = scheduler.Call_KILL, nil
	case "no-framework-id":
		call.FrameworkID = nil
	case "unknown-framework":
		call.FrameworkID.Value = invented
	}
	request.Body = p.encode(wire.Encoding(request.ContentType), wire.SchedulerPath, call).Body
	switch flaw {
	case "bad-method":
		request.Method = http.MethodGet
	case "bad-content-type":
		request.ContentType = "text/plain"
	case "broken-body":
		request.Body, out.record.Call = request.Body[:len(request.Body)/2], nil
	case "empty-body":
		request.Body, out.record.Call = nil, nil
	case "no-stream-id":
		request.StreamID = ""
	case "wrong-stream-id":
		request.StreamID = "00000000-0000-4000-8000-000000000000"
	case "old-stream-id":
		request.StreamID = f.Streams[0].Envelope().ReplyStreamID
	}
}
