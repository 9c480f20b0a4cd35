package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/agent"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

func (p *play) inject(daemon string, faults ...cluster.Fault) {
	for _, fault := range faults {
		if p.noteExits(); !p.working() {
			return
		}
		ctx, cancel := context.WithTimeout(p.ctx, p.timing.Call)
		if err := p.cluster.Inject(ctx, daemon, fault); err != nil {
			p.fail("%s %s: %v", fault, daemon, err)
		}
		cancel()
		done := &history.Fault{Kind: history.FaultKind(fault)}
		if fault == cluster.Upgrade {
			done.Version = p.upgrade
		}
		p.record(history.Record{Who: daemon, Fault: done})
		p.transport.CloseIdleConnections()
		if fault == cluster.Start {
			delete(p.counts, "exit of "+daemon)
		}
	}
}

// noteExits records the daemons that have ended unasked.
func (p *play) noteExits() {
	exits, err := p.cluster.Exits()
	if err != nil {
		p.fail("%v", err)
	}
	for _, exit := range exits {
		if p.counts["exit of "+exit.Daemon]++; p.counts["exit of "+exit.Daemon] == 1 {
			p.record(history.Record{Who: exit.Daemon, Exit: &history.Exit{Status: exit.Status, Fatal: exit.Fatal}})
		}
	}
}

// awaitCrash finds out whether a crash is behind a breakdown. A dying daemon drops its connections some time before it has ended.
func (p *play) awaitCrash(likely bool) {
	_ = p.until(map[bool]time.Duration{true: p.timing.Offer}[likely], func() error {
		if p.noteExits(); len(p.Crashes) == 0 {
			return errors.New("no daemon has crashed")
		}
		return nil
	})
}

// until repeats a check until it passes, and returns its last error if time runs out.
func (p *play) until(limit time.Duration, check func() error) error {
	for w := newWait(); ; {
		err := check()
		if err == nil || w.elapsed() >= limit || p.ctx.Err() != nil {
			return err
		}
		select {
		case <-time.After(w.pause()):
		case <-p.ctx.Done():
		}
	}
}

// awaitAgents waits until the agents have confirmed every operation and let go of every removed framework. Only then must these outlast a fault.
// It passes over an agent whose messages are held or dropped.
func (p *play) awaitAgents() {
	agents := p.agents(cases.Step{}, func(a *model.Agent) bool {
		return a.Link == model.Connected && len(a.Treatments) == 0
	})
	err := p.until(p.timing.Effect, func() error {
		err := p.checkConfirmed(agents...)
		for _, a := range agents {
			err = errors.Join(err, p.checkAgentHasNo(a, func(f *model.Framework) bool { return f.Removed }))
		}
		return err
	})
	if err != nil {
		p.fail("the agents did not catch up: %v", err)
	}
}

// checkConfirmed fails if one of some agents has yet to confirm an operation.
func (p *play) checkConfirmed(agents ...*model.Agent) error {
	response, err := p.read(p.ctx, master.Call_GET_OPERATIONS)
	for _, op := range response.GetGetOperations().GetOperations() {
		its := func(a *model.Agent) bool { return a.ID == op.GetAgentID().GetValue() }
		if op.LatestStatus.State == mesos.OPERATION_PENDING && slices.ContainsFunc(agents, its) {
			return errors.New("an operation is still pending")
		}
	}
	return err
}

// checkAgentHasNo fails if an agent still has something of some frameworks.
func (p *play) checkAgentHasNo(a *model.Agent, match func(*model.Framework) bool) error {
	unwanted := func(id string) bool {
		return slices.ContainsFunc(p.Tasks, func(t *model.Task) bool { return t.Agent == a && t.Framework.ID == id && match(t.Framework) })
	}
	if !slices.ContainsFunc(p.Frameworks, func(f *model.Framework) bool { return unwanted(f.ID) }) {
		return nil
	}
	var response agent.Response
	if err := p.operate(p.ctx, p.agent(a.Name), &agent.Call{Type: agent.Call_GET_FRAMEWORKS}, &response); err != nil {
		return err
	}
	for _, f := range response.GetGetFrameworks().GetFrameworks() {
		if unwanted(f.FrameworkInfo.GetID().GetValue()) {
			return fmt.Errorf("%v still runs something of %s", a, f.FrameworkInfo.Name)
		}
	}
	return nil
}

var agentFaults = map[cases.Action]struct {
	fault cluster.Fault
	text  string
}{
	cases.KillAgent:      {cluster.Kill, " is killed"},
	cases.RebootAgent:    {cluster.Reboot, " goes down with its host"},
	cases.ShutdownAgent:  {cluster.Shutdown, " shuts down"},
	cases.PauseAgent:     {cluster.Pause, " freezes"},
	cases.PartitionAgent: {cluster.Partition, " is cut off"},
}

func (p *play) disturbAgent(s cases.Step) deed {
	if (s.Do == cases.PauseAgent || s.Do == cases.PartitionAgent) && !p.Start.ShortPings {
		return skip("%s: the cluster is not durable", s.Do)
	}
	a, ok := p.chooseAgent(s, linked)
	switch {
	case !ok:
		return noAgent(s, "running and connected")
	case a.Steered():
		return whileSteered(s, a)
	case runsAbandoned(a) && (s.Do == cases.PauseAgent || s.Do == cases.PartitionAgent):
		return withAbandoned(s, a)
	}
	return deed{text: a.Name + agentFaults[s.Do].text, do: func() {
		p.awaitAgents()
		p.inject(a.Name, agentFaults[s.Do].fault)
	}}
}

func (p *play) restoreAgent(s cases.Step) deed {
	a, ok := choose(s, p.agents(s, func(a *model.Agent) bool {
		_, down := p.Mode(a.Daemon)
		return a.Outage != "" && !down
	}))
	if !ok {
		return noAgent(s, "out, on a machine that is up")
	}
	faults, text := []cluster.Fault{cluster.Start}, " starts again"
	switch {
	case a.Link == model.Removed && a.Outage == model.Partitioned:
		faults, text = []cluster.Fault{cluster.Rejoin, cluster.Wipe, cluster.Start}, " starts anew"
	case a.Link == model.Removed:
		faults, text = []cluster.Fault{cluster.Wipe, cluster.Start}, " starts anew"
	case a.Outage == model.Paused:
		faults, text = []cluster.Fault{cluster.Resume}, " thaws"
	case a.Outage == model.Partitioned:
		faults, text = []cluster.Fault{cluster.Rejoin}, " is reachable again"
	case s.Flaw == "upgraded" && p.upgraded(p.leader): // Mesos has the masters upgraded first
		faults, text = []cluster.Fault{cluster.Upgrade, cluster.Start}, " starts again on the newer build"
	case s.Flaw == "grown":
		faults, text = []cluster.Fault{cluster.Grow, cluster.Start}, " starts again with one more cpu"
	}
	flawPlayed := slices.Contains(faults, cluster.Upgrade) || slices.Contains(faults, cluster.Grow)
	p.insteadIf(s.Flaw != "" && !flawPlayed, "%v came back but was not %s: that takes a killed agent, and an upgrade takes an upgraded master", a, s.Flaw)
	return deed{text: a.Name + text, do: func() { p.inject(a.Name, faults...) }}
}
