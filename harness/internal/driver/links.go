package driver

import (
	"context"
	"net/http/httptrace"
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

// A flood is this many answers of this size: more than the sockets between a master and a scheduler hold.
const (
	floodAnswers = 96
	floodSize    = 64 << 10
)

// stall stops reading a framework's stream, and has the master fill it until it is stuck in the middle of a record.
// It returns the way to read on.
func (p *play) stall(f *model.Framework, kind history.FaultKind) (resume func()) {
	gate := make(chan struct{})
	p.streams[f.Stream.Number].gate.Store(&gate)
	p.record(history.Record{Who: f.Name, Stream: f.Stream.Number, Fault: &history.Fault{Kind: kind}})
	id := barrierPrefix + strings.Repeat("x", floodSize)
	call := reconcileCall(slices.Repeat([]scheduler.Call_Reconcile_Task{{TaskID: mesos.TaskID{Value: id}, AgentID: &mesos.AgentID{Value: invented}}}, floodAnswers)...)
	out := p.schedulerCall(f, call)
	out.request.ContentType, out.request.Body = string(wire.Protobuf), p.encode(wire.Protobuf, wire.SchedulerPath, call).Body
	if p.transmit(out); !out.record.Exchange.OK() {
		p.fail("a large RECONCILE got %d %s", out.record.Exchange.Status, out.record.Exchange.ReplyText)
	}
	return func() { close(gate) }
}

// stallReader has a framework stop reading while it and the others ask a question. They must be answered meanwhile, and it afterwards.
func (p *play) stallReader(s cases.Step) deed {
	f, ok := choose(s, p.connected(s))
	if !ok {
		return noFramework(s, "connected")
	}
	return deed{text: f.Name + " stops reading its stream for a while", do: func() {
		number := f.Stream.Number
		resume := p.stall(f, history.Stall)
		for _, asker := range p.connected(cases.Step{}) {
			p.send(p.schedulerCall(asker, reconcileCall(scheduler.Call_Reconcile_Task{TaskID: mesos.TaskID{Value: invented}})))
		}
		p.settleStalled()
		resume()
		p.record(history.Record{Who: f.Name, Stream: number, Fault: &history.Fault{Kind: history.Unstall}})
	}}
}

// settleStalled waits for the answers to those who read. It is no settle, since the stalled framework may have offers that it has not seen.
func (p *play) settleStalled() {
	for w := newWait(); p.working() && len(p.Due()) > 0; p.receive() {
		if p.awaitRecords(w.pause()); w.elapsed() > p.timing.Effect {
			p.endWait(w, true)
			return
		}
	}
}

// loseReply sends a call and hangs up before its reply. The framework then declines the same offers,
// after which the call either has taken effect or never can, and asks the master which.
func (p *play) loseReply(f *model.Framework, out *outgoing, ids []mesos.OfferID) {
	ctx, hangUp := context.WithTimeout(p.ctx, p.timing.Call)
	defer hangUp()
	sent := p.now()
	_, _ = p.master.Do(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotFirstResponseByte: hangUp}), out.request)
	out.record.Exchange = envelope(out.request, sent, wire.Reply{}, nil)
	out.record.Exchange.Lost = history.Unapplied

	fence := p.schedulerCall(f, &scheduler.Call{Type: scheduler.Call_DECLINE, Decline: &scheduler.Call_Decline{OfferIDs: ids, Filters: &mesos.Filters{RefuseSeconds: new(0.0)}}})
	p.transmit(fence)
	listed, err := p.read(p.ctx, master.Call_GET_TASKS)
	if err != nil {
		p.fail("finding out what became of a lost call: %v", err)
	}
	launched := out.record.Call.Accept.Operations[0].Launch.TaskInfos[0].TaskID
	tasks := listed.GetGetTasks()
	if slices.ContainsFunc(slices.Concat(tasks.GetPendingTasks(), tasks.GetTasks()), func(t mesos.Task) bool { return t.FrameworkID.Value == f.ID && t.TaskID == launched }) {
		out.record.Exchange.Lost = history.Applied
	}
	p.record(out.record)
	p.record(fence.record)
}

// launchUnheard launches a task with an ACCEPT whose reply is lost.
func (p *play) launchUnheard(s cases.Step) deed {
	ops := []cases.Op{{Do: cases.Launch, Executor: "running"}}
	sel, ok := choose(s, those(p.selections(s), func(sel selection) bool { return p.newBuilder(sel, true).addAll(ops) }))
	if p.Start.OfferTimeout > 0 {
		return skip("lose-reply: the cluster has an offer timeout")
	} else if !ok {
		return p.noOffers(s)
	}
	b := p.newBuilder(sel, false)
	b.addAll(ops)
	filter, _ := filters(s)
	out := p.schedulerCall(sel.framework, &scheduler.Call{Type: scheduler.Call_ACCEPT, Accept: &scheduler.Call_Accept{OfferIDs: sel.ids, Operations: b.operations, Filters: filter}})
	return deed{text: sel.framework.Name + " accepts " + sel.names[0] + " and " + b.texts[0] + ", loses the reply, and declines the offer", do: func() {
		p.loseReply(sel.framework, out, sel.ids)
	}}
}
