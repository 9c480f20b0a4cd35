package properties

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A past is what the master may repeat of a history, and the model does not keep. It decides
// all that does not depend on timing, which is all that can be asked of an event that may arrive late.
type past struct {
	*Checker
	launches  map[model.Key][]*model.Task
	infos     map[*model.Framework][]frameworkInfo
	agents    map[*model.Agent]*agentPast
	inverse   map[string]*mesos.InverseOffer // by id
	inverseAt map[string]int                 // when each came

	restartedAt int // the master
	faults      map[daemonFault]bool
	scanned     int // how many records have been searched for faults
}

// A frameworkInfo is what a framework said of itself in some record.
type frameworkInfo struct {
	at int
	mesos.FrameworkInfo
}

type agentPast struct {
	first  *master.Response_GetAgents_Agent // its first entry in an answer
	totals []resources.Set                  // each that it has had
	drains []mesos.DrainConfig
	// unconfirmed is set once its resources were changed while that may not have reached it.
	unconfirmed bool
	lost        model.Reason  // why the master last gave it up, if it has
	wasCutOff   bool          // it has come back from being unreachable
	revenants   []*model.Task // see [past.revenants]
	revenantsAt int
	deactivated bool // at any time
}

func rememberPast(c *Checker) *past {
	p := &past{
		Checker: c, launches: map[model.Key][]*model.Task{}, infos: map[*model.Framework][]frameworkInfo{},
		agents: map[*model.Agent]*agentPast{}, inverse: map[string]*mesos.InverseOffer{},
		inverseAt: map[string]int{}, faults: map[daemonFault]bool{},
	}
	On(c, func(e model.TaskLaunched) { p.launches[keyOf(e.Task)] = append(p.launches[keyOf(e.Task)], e.Task) })
	On(c, p.subscribed)
	On(c, func(e model.FrameworkUpdated) { p.noteInfo(e.Framework, e.Info) })
	On(c, func(model.MasterRestarted) { p.restartedAt = c.At })
	On(c, func(e model.AgentLost) { p.of(e.Agent).lost = e.Reason })
	On(c, func(e model.AgentReturning) {
		p.noteTotal(e.Agent)
		p.of(e.Agent).wasCutOff = p.of(e.Agent).wasCutOff || e.WasUnreachable
	})
	On(c, func(e model.ResourcesConverted) {
		if a := e.Agent; a != nil {
			p.noteTotal(a)
			p.of(a).unconfirmed = p.of(a).unconfirmed || a.Link != model.Connected || a.Steered()
		}
	})
	On(c, func(e model.OperatorCalled) {
		a, _ := c.AgentIn(e.OperatorCall)
		if a == nil || !e.OK() {
			return
		}
		drain := e.OperatorCall.DrainAgent
		p.of(a).deactivated = p.of(a).deactivated || drain != nil || e.OperatorCall.DeactivateAgent != nil
		if drain != nil {
			p.of(a).drains = append(p.of(a).drains, drainConfig(drain))
		}
	})
	On(c, func(e model.Received) {
		offers := e.Event.GetInverseOffers().GetInverseOffers()
		for i := range offers {
			id := offers[i].OfferID.Value
			p.inverse[id], p.inverseAt[id] = &offers[i], c.At
		}
	})
	return p
}

func keyOf(t *model.Task) model.Key { return model.Key{Framework: t.Framework.ID, ID: t.ID} }

func drainConfig(call *master.Call_DrainAgent) mesos.DrainConfig {
	config := mesos.DrainConfig{MarkGone: call.MarkGone}
	if grace := call.MaxGracePeriod; grace != nil {
		config.MaxGracePeriod = &mesos.DurationInfo{Nanoseconds: grace.Seconds*1e9 + int64(grace.Nanos)}
	}
	return config
}

// subscribed allows for the user and the checkpointing that were asked for. A master
// keeps the earlier ones, but a new master that knows nothing of the framework cannot.
func (p *past) subscribed(e model.Subscribed) {
	f := e.Framework
	if p.restartedAt > f.At {
		p.noteInfo(f, *e.Call.Subscribe.FrameworkInfo)
	}
	p.noteInfo(f, f.Info)
}

func (p *past) noteInfo(f *model.Framework, info mesos.FrameworkInfo) {
	info.ID = &mesos.FrameworkID{Value: f.ID}
	p.infos[f] = append(p.infos[f], frameworkInfo{p.At, info})
}

// revenants lists the tasks that an agent may report again, themselves or by their executors, though a master gave
// them up while it was away.
func (p *past) revenants(a *model.Agent) []*model.Task {
	known := p.of(a)
	if known.revenantsAt != a.LinkAt {
		known.revenantsAt = a.LinkAt
		known.revenants = slices.Collect(where(a.Launched, func(t *model.Task) bool {
			return mayComeBack(t) || executorMayComeBack(t.Executor)
		}))
	}
	return known.revenants
}

func mayComeBack(t *model.Task) bool {
	return t.Agent.LinkAt > t.At && (t.Final == nil || !t.Final.Reliable())
}

func executorMayComeBack(e *model.Executor) bool {
	return e != nil && e.Agent.LinkAt > e.At && e.Failure == nil
}

func (p *past) noteTotal(a *model.Agent) { p.of(a).totals = append(p.of(a).totals, a.Total) }

func (p *past) of(a *model.Agent) *agentPast {
	if p.agents[a] == nil {
		first, _ := resources.FromProto(p.described(a).Resources)
		p.agents[a] = &agentPast{totals: []resources.Set{first}}
	}
	return p.agents[a]
}

// described is an agent's daemon as the case found it.
func (p *past) described(a *model.Agent) *history.Agent {
	return &p.Start.Agents[slices.IndexFunc(p.Start.Agents, func(d history.Agent) bool { return d.Name == a.Name })]
}

// disturbed reports whether the master may have lost touch with an agent after some record.
// With short pings, a busy machine is enough for that.
func (p *past) disturbed(a *model.Agent, since int) bool {
	return a.LinkAt > since || p.Start.ShortPings
}

type daemonFault struct {
	daemon string
	kind   history.FaultKind
}

// suffered reports whether a fault has been done to an agent's daemon so far.
func (p *past) suffered(a *model.Agent, kind history.FaultKind) bool {
	for ; p.scanned < len(p.History); p.scanned++ {
		if r := &p.History[p.scanned]; r.Fault != nil {
			p.faults[daemonFault{r.Who, r.Fault.Kind}] = true
		}
	}
	return p.faults[daemonFault{a.Name, kind}]
}
