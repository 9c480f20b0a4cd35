package model

import (
	"cmp"

	"github.com/mesos/mesos-go/api/v1/lib/executor"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// An Exchange is a call with its reply. At most one of its three bodies is set.
type Exchange struct {
	At  int
	Who string
	*history.Exchange
	Call         *scheduler.Call
	Constraints  history.Constraints // sent inside Call
	OperatorCall *master.Call
	ExecutorCall *executor.Call

	Framework *Framework // the one that a scheduler call names, or nil
	Flaw      Flaw       // of a scheduler call's envelope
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

// Taken reports whether the call was well-formed, and the cluster took it in.
func (x *Exchange) Taken() bool { return x.Flaw == "" && x.OK() }

func (m *Model) exchange(r *history.Record) {
	x := &Exchange{
		At: m.At, Who: r.Who, Exchange: r.Exchange, Framework: m.frameworks[r.Call.GetFrameworkID().GetValue()],
		Call: r.Call, Constraints: r.Constraints, OperatorCall: r.OperatorCall, ExecutorCall: r.ExecutorCall,
	}
	m.Round.Raced = m.Round.Raced || x.Raced
	switch {
	case x.API == history.ExecutorAPI:
		e := m.executorNamed(x.Who, r.Executor)
		if e != nil {
			e.Recorded = true
		}
		m.emit(ExecutorCalled{x, e})
		if e != nil && x.OK() && x.ExecutorCall.GetUpdate() != nil {
			e.Framework.reported(&x.ExecutorCall.Update.Status)
		}
	case x.Lost != "":
		if x.Lost == history.Applied && x.Framework != nil && x.Call.Accept != nil {
			m.accept(x)
		}
	case x.Status == 0:
		m.stop("a call got no reply: " + x.ReplyText)
	case x.To != "" || x.Credentials != "":
		m.emit(OtherCalled{x})
	case x.OperatorCall != nil:
		m.keep(x, r.Response == nil)
		m.operatorCall(x, r)
	case x.API == history.SchedulerAPI:
		m.keep(x, x.Call.GetType() != scheduler.Call_ACKNOWLEDGE)
		m.schedulerCall(x, r.Stream)
	default:
		m.emit(OtherCalled{x})
	}
}

func (m *Model) keep(x *Exchange, inRound bool) {
	m.Exchanges = append(m.Exchanges, x)
	if inRound {
		m.Round.Calls = append(m.Round.Calls, x)
	}
}

func (m *Model) schedulerCall(x *Exchange, stream int) {
	x.Flaw = envelopeFlaw(x)
	for _, id := range x.Overtaken {
		m.Offer(id).withdraw()
	}
	m.emit(SchedulerCalled{x})
	if x.Flaw == "" && x.Call.Type == scheduler.Call_SUBSCRIBE {
		m.subscribe(x, stream)
	}
	if !x.Taken() {
		return
	}
	switch f, call := x.Framework, x.Call; call.Type {
	case scheduler.Call_UPDATE_FRAMEWORK:
		f.update(call.UpdateFramework, x.Constraints)
	case scheduler.Call_TEARDOWN:
		m.teardown(f)
	case scheduler.Call_ACCEPT:
		m.accept(x)
	case scheduler.Call_DECLINE:
		m.decline(x)
	case scheduler.Call_ACCEPT_INVERSE_OFFERS:
		f.dropInverseOffers(call.AcceptInverseOffers.InverseOfferIDs...)
	case scheduler.Call_DECLINE_INVERSE_OFFERS:
		f.dropInverseOffers(call.DeclineInverseOffers.InverseOfferIDs...)
	case scheduler.Call_REVIVE:
		f.revive(call.GetRevive().GetRoles())
	case scheduler.Call_SUPPRESS:
		f.suppress(call.GetSuppress().GetRoles())
	case scheduler.Call_KILL:
		f.kill(call.Kill)
	case scheduler.Call_SHUTDOWN:
		f.shutdown(call.Shutdown)
	case scheduler.Call_ACKNOWLEDGE:
		f.acknowledge(call.Acknowledge)
	case scheduler.Call_ACKNOWLEDGE_OPERATION_STATUS:
		f.acknowledgeOperation(call.AcknowledgeOperationStatus)
	}
}

func (m *Model) operatorCall(x *Exchange, r *history.Record) {
	m.emit(OperatorCalled{x})
	m.operatorConverts(x)
	switch call := x.OperatorCall; {
	case r.Response != nil:
		m.noticeRegistrations(r.Response.GetAgents)
		m.noticeEnds(r.Response.GetState)
		m.noticeTaken(cmp.Or(r.Response.GetFrameworks, r.Response.GetState.GetGetFrameworks()))
		m.emit(StateRead{call.Type, r.Response})
	case !x.OK():
	case call.Type == master.Call_SUBSCRIBE:
		m.OperatorStream = r.Stream
	case call.Teardown != nil:
		m.teardown(m.frameworks[call.Teardown.FrameworkID.Value])
	case call.UpdateMaintenanceSchedule != nil:
		m.updateSchedule(call.UpdateMaintenanceSchedule.Schedule)
	case call.StartMaintenance != nil:
		m.startMaintenance(call.StartMaintenance.Machines)
	case call.StopMaintenance != nil:
		m.stopMaintenance(call.StopMaintenance.Machines)
	case call.UpdateQuota != nil:
		m.updateQuota(call.UpdateQuota)
	case call.UpdateWeights != nil:
		m.updateWeights(call.UpdateWeights)
	default:
		if a, _ := m.AgentIn(call); a != nil {
			a.obey(call)
		}
	}
}
