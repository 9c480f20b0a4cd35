package historytest

import (
	"net/http"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A Framework is one instance of a scheduler. A copy that subscribes is a second instance.
type Framework struct {
	Info mesos.FrameworkInfo // it has an id once the framework has subscribed

	cluster  *Cluster
	stream   int
	streamID string
}

// An Option changes what a framework says of itself.
type Option func(*mesos.FrameworkInfo)

// Roles sets a framework's roles.
func Roles(roles ...string) Option { return func(info *mesos.FrameworkInfo) { info.Roles = roles } }

// With gives a framework a capability.
func With(capability mesos.FrameworkInfo_Capability_Type) Option {
	return func(info *mesos.FrameworkInfo) {
		info.Capabilities = append(slices.Clone(info.Capabilities), mesos.FrameworkInfo_Capability{Type: capability})
	}
}

// Without takes a capability away.
func Without(capability mesos.FrameworkInfo_Capability_Type) Option {
	return func(info *mesos.FrameworkInfo) {
		unwanted := func(c mesos.FrameworkInfo_Capability) bool { return c.Type == capability }
		info.Capabilities = slices.DeleteFunc(slices.Clone(info.Capabilities), unwanted)
	}
}

// Framework returns a framework that has not subscribed yet. It has the role web, checkpoints, has a
// failover timeout of an hour, and has MULTI_ROLE, RESERVATION_REFINEMENT and SHARED_RESOURCES.
func (c *Cluster) Framework(name string, options ...Option) *Framework {
	f := &Framework{cluster: c, Info: mesos.FrameworkInfo{
		Name: name, User: "root", Roles: []string{"web"},
		Checkpoint: new(true), FailoverTimeout: new(time.Hour.Seconds()),
		Capabilities: []mesos.FrameworkInfo_Capability{
			{Type: mesos.FrameworkInfo_Capability_MULTI_ROLE},
			{Type: mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT},
			{Type: mesos.FrameworkInfo_Capability_SHARED_RESOURCES},
		},
	}}
	for _, option := range options {
		option(&f.Info)
	}
	return f
}

// Subscribe returns a new [Cluster.Framework] that has sent SUBSCRIBE and got SUBSCRIBED.
func (c *Cluster) Subscribe(name string, options ...Option) *Framework {
	f := c.Framework(name, options...)
	f.Subscribes()
	f.Subscribed()
	return f
}

// Subscribes sends SUBSCRIBE, which opens a new stream.
func (f *Framework) Subscribes(suppressedRoles ...string) Call {
	f.stream, f.streamID = f.cluster.next("stream"), ""
	call := f.Sends(calls.Subscribe(new(f.Info))).Gets(http.StatusOK)
	call.Stream, call.Call.Subscribe.SuppressedRoles = f.stream, suppressedRoles
	f.streamID = f.cluster.newID("stream-")
	call.Exchange.HTTP.ReplyType, call.Exchange.HTTP.ReplyStreamID = protobuf, f.streamID
	return call
}

// Subscribed delivers SUBSCRIBED, with a new id unless the framework has one.
func (f *Framework) Subscribed() *scheduler.Event_Subscribed {
	if f.Info.ID == nil {
		f.Info.ID = &mesos.FrameworkID{Value: f.cluster.newID("F")}
	}
	subscribed := &scheduler.Event_Subscribed{FrameworkID: f.Info.ID, HeartbeatIntervalSeconds: new(15.0)}
	f.Receives(scheduler.Event{Type: scheduler.Event_SUBSCRIBED, Subscribed: subscribed})
	return subscribed
}

// Sends makes any call, with the framework's id and stream id.
func (f *Framework) Sends(body *scheduler.Call) Call {
	body.FrameworkID = f.Info.ID
	call := f.cluster.call(history.SchedulerAPI, history.Record{Who: f.Info.Name, Call: body})
	call.Exchange.HTTP.StreamID = f.streamID
	return call
}

// Receives delivers any event on the framework's latest stream.
func (f *Framework) Receives(event scheduler.Event) {
	f.cluster.Add(history.Record{Who: f.Info.Name, Stream: f.stream, Event: &event})
}

// GetsError delivers ERROR.
func (f *Framework) GetsError(message string) {
	f.Receives(scheduler.Event{Type: scheduler.Event_ERROR, Error: &scheduler.Event_Error{Message: message}})
}

// GetsFailure delivers FAILURE for an agent.
func (f *Framework) GetsFailure(a *Agent) *scheduler.Event_Failure {
	failure := &scheduler.Event_Failure{AgentID: new(a.AgentID())}
	f.Receives(scheduler.Event{Type: scheduler.Event_FAILURE, Failure: failure})
	return failure
}

// StreamEnds has the master end the framework's stream.
func (f *Framework) StreamEnds() *history.Closed {
	return f.cluster.Add(history.Record{Who: f.Info.Name, Stream: f.stream, Closed: &history.Closed{}}).Closed
}

// Disconnects has the framework close its stream.
func (f *Framework) Disconnects() { f.StreamEnds().ByClient = true }

// Fault does something to the framework's stream, such as [history.Stall].
func (f *Framework) Fault(kind history.FaultKind) {
	f.cluster.Add(history.Record{Who: f.Info.Name, Stream: f.stream, Fault: &history.Fault{Kind: kind}})
}
