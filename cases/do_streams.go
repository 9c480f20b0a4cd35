package cases

import (
	"slices"

	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// The faults of the connection between a scheduler and the master.
const (
	Stall     Action = "stall"
	LoseReply Action = "lose-reply"
)

func init() {
	define(definitions{
		Stall: {
			Meaning: "A framework stops reading its stream while the master has much to send, and then reads on.",
			Fields:  "framework pick",
			Moves:   []move{{drawBreakLink, in{"links": 4}}},
			Plan:    planStall,
		},
		LoseReply: {
			Meaning:    "A framework launches a task, loses the reply to its ACCEPT, and declines the same offer.",
			Fields:     "framework pick agent",
			Tasks:      1,
			Needs:      history.PlayedExecutor,
			Impossible: func(r *review, s Step) { r.clusterWith(s, r.shape.OfferTimeout == 0, "no offer_timeout") },
			Plan:       planLoseReply,
		},
	})
}

// planStall has a framework stop reading while it and the others ask a question.
// They must be answered meanwhile, and it afterwards.
func planStall(p *Planner, s Step) Plan {
	f := p.chooseConnected(s)
	return Plan{Text: f.Name + " stops reading its stream for a while", Do: func() {
		resume := p.Stall(f, history.Stall)
		for _, asker := range p.connected(Step{}) {
			p.Send(p.Schedulers.Call(asker, calls.Reconcile(calls.ReconcileTasks(map[string]string{invented: ""}))))
		}
		p.AwaitAnswers() // and no offers, since the stalled framework may have some that it has not seen
		resume()
	}}
}

// planLoseReply launches a task, and hangs up before the reply. The framework then declines the same offer,
// after which the call either has taken effect or never can, and asks the master which.
func planLoseReply(p *Planner, s Step) Plan {
	need(p.Start.OfferTimeout == 0, "the cluster has an offer timeout")
	s.Ops = []Op{{Do: Launch, Executor: "running"}}
	sel := p.chooseOffers(s, p.fitting(s))
	f, accept := sel.framework, p.accept(s, sel)
	p.notes = nil // any executor will do
	lost, fence := accept.Call, p.filtered(s, f, calls.Decline(sel.ids...), "").Call
	return Plan{Text: accept.Text + ", loses the reply, and declines the offer", Do: func() {
		lost.Lost = history.Unapplied
		p.Transmit(lost)
		p.Transmit(fence)
		listed, err := p.Read(master.Call_GET_TASKS)
		if err != nil {
			p.Fail("finding out what became of a lost call: %v", err)
		}
		launched, tasks := lost.Call.Accept.Operations[0].Launch.TaskInfos[0].TaskID, listed.GetGetTasks()
		for _, t := range slices.Concat(tasks.GetPendingTasks(), tasks.GetTasks()) {
			if t.FrameworkID.Value == f.ID && t.TaskID == launched {
				lost.Lost = history.Applied
			}
		}
		p.Record(lost.Record)
		p.Record(fence.Record)
	}}
}

// drawBreakLink disturbs the connection between a scheduler and the master.
func drawBreakLink(g *generator) {
	f := g.connected()
	switch g.below(4) {
	case 0:
		g.add(Step{Do: Stall, Framework: f.name})
	case 1:
		g.add(Step{Do: LoseReply})
	case 2:
		g.add(Step{Do: Disconnect, Framework: f.name, Flaw: MidRecord})
		g.add(Step{Do: Reconnect, Framework: f.name})
		g.stale = true
	default:
		g.add(Step{Do: TakeOver, Framework: f.name, Flaw: HalfOpen})
		g.acceptWith("stale")
	}
}
