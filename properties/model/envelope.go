package model

import (
	"net/http"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

func speaks(mediaType string) bool {
	return mediaType == "application/json" || mediaType == "application/x-protobuf"
}

// envelopeFlaw finds why the master should refuse a scheduler call before it looks at what the call asks for.
func envelopeFlaw(x *Exchange) Flaw {
	h, f := x.Envelope(), x.Framework
	subscribe := x.Call.GetType() == scheduler.Call_SUBSCRIBE
	switch {
	case h.Method != "" && h.Method != http.MethodPost:
		return BadMethod
	case x.HTTP != nil && !speaks(h.ContentType):
		return BadContentType
	case x.Call == nil:
		return BrokenBody
	case x.Call.Type == scheduler.Call_UNKNOWN:
		return UnknownType
	case !hasPayload(x.Call):
		return NoPayload
	case subscribe && h.Accept != "" && !speaks(h.Accept):
		return BadAccept
	case subscribe && h.StreamID != "":
		return StrayStreamID
	case subscribe:
		return ""
	case x.Call.FrameworkID == nil:
		return NoFrameworkID
	case f == nil || !f.Registered():
		return UnknownFramework
	case !f.Connected():
		return NotConnected
	case x.HTTP == nil:
		return ""
	case h.StreamID == "":
		return NoStreamID
	case h.StreamID != f.Stream.Envelope().ReplyStreamID:
		return WrongStreamID
	}
	return ""
}

func hasPayload(c *scheduler.Call) bool {
	switch c.Type {
	case scheduler.Call_SUBSCRIBE:
		return c.GetSubscribe().GetFrameworkInfo() != nil
	case scheduler.Call_ACCEPT:
		return c.Accept != nil
	case scheduler.Call_DECLINE:
		return c.Decline != nil
	case scheduler.Call_ACCEPT_INVERSE_OFFERS:
		return c.AcceptInverseOffers != nil
	case scheduler.Call_DECLINE_INVERSE_OFFERS:
		return c.DeclineInverseOffers != nil
	case scheduler.Call_KILL:
		return c.Kill != nil
	case scheduler.Call_SHUTDOWN:
		return c.Shutdown != nil
	case scheduler.Call_ACKNOWLEDGE:
		return c.Acknowledge != nil
	case scheduler.Call_ACKNOWLEDGE_OPERATION_STATUS:
		return c.GetAcknowledgeOperationStatus().GetAgentID() != nil
	case scheduler.Call_RECONCILE:
		return c.Reconcile != nil
	case scheduler.Call_RECONCILE_OPERATIONS:
		return c.ReconcileOperations != nil
	case scheduler.Call_MESSAGE:
		return c.Message != nil
	case scheduler.Call_REQUEST:
		return c.Request != nil
	case scheduler.Call_UPDATE_FRAMEWORK:
		return c.UpdateFramework != nil
	}
	return true
}
