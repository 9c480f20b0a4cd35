package model

import (
	"net/http"

	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A Flaw is the reason why the cluster should refuse something. "" is no flaw.
type Flaw string

// The flaws of a scheduler call's envelope.
const (
	BadMethod        Flaw = "bad-method"
	BadContentType   Flaw = "bad-content-type"
	BadAccept        Flaw = "bad-accept"
	BrokenBody       Flaw = "broken-body"
	UnknownType      Flaw = "unknown-type"
	NoPayload        Flaw = "no-payload"
	NoFrameworkID    Flaw = "no-framework-id"
	UnknownFramework Flaw = "unknown-framework"
	Disconnected     Flaw = "disconnected"
	NoStreamID       Flaw = "no-stream-id"
	WrongStreamID    Flaw = "wrong-stream-id"
	StrayStreamID    Flaw = "stray-stream-id"
)

// Unsure stands for a flaw where the cluster may either accept or refuse.
const Unsure Flaw = "unsure"

// An Exchange is a call to the scheduler or the operator API with its reply.
type Exchange struct {
	At  int
	Who string
	*history.Exchange
	Call         *scheduler.Call // nil for an operator call or a broken body
	OperatorCall *master.Call
	Flaw         Flaw // of a scheduler call's envelope
}

// String names the call.
func (x *Exchange) String() string {
	switch {
	case x.OperatorCall != nil:
		return x.OperatorCall.Type.String()
	case x.Call != nil:
		return x.Who + "'s " + x.Call.Type.String()
	}
	return x.Who + "'s call"
}

// A Subject is a group of calls that the master validates before it answers.
type Subject int

// The subjects.
const (
	FrameworkUpdates Subject = iota
	ReservationCalls
	VolumeCalls
	MaintenanceCalls
	QuotaCalls
	WeightCalls
)

// A Ruling says whether such a call was valid.
type Ruling struct {
	*Exchange
	Subject Subject
	Flaw    Flaw
}

// rule notes the ruling on a call, and reports whether the master carried it out.
func (l *Model) rule(x *Exchange, subject Subject, flaw Flaw) bool {
	if flaw != Unsure {
		l.Rulings = append(l.Rulings, Ruling{x, subject, flaw})
	}
	return x.OK()
}

func (l *Model) exchange(r *history.Record) *Exchange {
	x := &Exchange{At: l.at, Who: r.Who, Exchange: r.Exchange, Call: r.Call, OperatorCall: r.OperatorCall}
	l.Exchanges = append(l.Exchanges, x)
	if r.Call.GetType() != scheduler.Call_ACKNOWLEDGE && r.Response == nil {
		l.step().calls = append(l.step().calls, x)
	}
	return x
}

func (l *Model) schedulerCall(r *history.Record) {
	x, call := l.exchange(r), r.Call
	f := l.frameworkByID(call.GetFrameworkID().GetValue())
	if x.Flaw = envelopeFlaw(x, f); x.Flaw != "" {
		return
	}
	for _, id := range r.Exchange.Overtaken {
		l.withdraw(l.offers[id])
	}
	switch {
	case call.Type == scheduler.Call_SUBSCRIBE:
		l.subscribe(x, r)
	case call.Type == scheduler.Call_UPDATE_FRAMEWORK:
		l.updateFramework(x, f, r.Constraints)
	case x.OK():
		l.carryOut(x, f)
	}
}

// lostCall follows an ACCEPT whose reply was lost, if it turned out to have taken effect.
func (l *Model) lostCall(r *history.Record) {
	if f := l.frameworkByID(r.Call.GetFrameworkID().GetValue()); f != nil && r.Call.Accept != nil && r.Exchange.Lost == history.Applied {
		l.accept(&Exchange{At: l.at, Who: r.Who, Exchange: r.Exchange, Call: r.Call}, f)
	}
}

func (l *Model) carryOut(x *Exchange, f *Framework) {
	switch call := x.Call; call.Type {
	case scheduler.Call_TEARDOWN:
		l.teardown(f)
	case scheduler.Call_ACCEPT:
		l.accept(x, f)
	case scheduler.Call_DECLINE:
		l.decline(x, f)
	case scheduler.Call_ACCEPT_INVERSE_OFFERS:
		l.answerInverseOffers(f, call.AcceptInverseOffers.InverseOfferIDs, true)
	case scheduler.Call_DECLINE_INVERSE_OFFERS:
		l.answerInverseOffers(f, call.DeclineInverseOffers.InverseOfferIDs, false)
	case scheduler.Call_REVIVE:
		l.revive(f, call.GetRevive().GetRoles())
	case scheduler.Call_SUPPRESS:
		l.suppress(f, call.GetSuppress().GetRoles())
	case scheduler.Call_KILL:
		l.kill(f, call.Kill)
	case scheduler.Call_SHUTDOWN:
		l.shutdown(f, call.Shutdown)
	case scheduler.Call_ACKNOWLEDGE:
		l.acknowledge(f, call.Acknowledge)
	case scheduler.Call_ACKNOWLEDGE_OPERATION_STATUS:
		f.acknowledgeOperation(call.AcknowledgeOperationStatus)
	case scheduler.Call_RECONCILE:
		l.reconcile(f, call.Reconcile.Tasks)
	case scheduler.Call_RECONCILE_OPERATIONS:
		l.reconcileOperations(f, call.ReconcileOperations.Operations)
	case scheduler.Call_MESSAGE:
		l.messageToExecutor(f, call.Message)
	}
}

func speaks(mediaType string) bool {
	return mediaType == "application/json" || mediaType == "application/x-protobuf"
}

func envelopeFlaw(x *Exchange, f *Framework) Flaw {
	subscribe := x.Call.GetType() == scheduler.Call_SUBSCRIBE
	switch {
	case x.Envelope().Method != "" && x.Envelope().Method != http.MethodPost:
		return BadMethod
	case !speaks(x.Envelope().ContentType):
		return BadContentType
	case x.Call == nil:
		return BrokenBody
	case x.Call.Type == scheduler.Call_UNKNOWN:
		return UnknownType
	case !hasPayload(x.Call):
		return NoPayload
	case subscribe && x.Envelope().Accept != "" && !speaks(x.Envelope().Accept):
		return BadAccept
	case subscribe && x.Envelope().StreamID != "":
		return StrayStreamID
	case subscribe:
		return ""
	case x.Call.FrameworkID == nil:
		return NoFrameworkID
	case f == nil || f.Removed || f.forgotten:
		return UnknownFramework
	case !f.Connected():
		return Disconnected
	case x.Envelope().StreamID == "":
		return NoStreamID
	case x.Envelope().StreamID != f.Stream.Envelope().ReplyStreamID:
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

func (l *Model) operatorCall(r *history.Record) {
	x, call := l.exchange(r), r.OperatorCall
	switch {
	case r.Response != nil:
		l.read(call.Type, r.Response)
	case call.Type == master.Call_SUBSCRIBE && x.OK():
		l.watcher = &watcher{stream: r.Stream}
	case call.Teardown != nil:
		if f := l.frameworkByID(call.Teardown.FrameworkID.Value); f != nil && x.OK() {
			l.teardown(f)
		}
	case call.UpdateMaintenanceSchedule != nil:
		l.updateSchedule(x)
	case call.StartMaintenance != nil:
		l.startMaintenance(x)
	case call.StopMaintenance != nil:
		l.stopMaintenance(x)
	case call.DeactivateAgent != nil:
		l.deactivate(x, l.agent(call.DeactivateAgent.AgentID.Value))
	case call.ReactivateAgent != nil:
		l.reactivate(x, l.agent(call.ReactivateAgent.AgentID.Value))
	case call.DrainAgent != nil:
		l.drain(x, l.agent(call.DrainAgent.AgentID.Value))
	case call.MarkAgentGone != nil:
		l.markGone(x, l.agent(call.MarkAgentGone.AgentID.Value))
	case call.UpdateQuota != nil:
		l.updateQuota(x)
	case call.UpdateWeights != nil:
		l.updateWeights(x)
	default:
		l.operatorConversion(x)
	}
}
