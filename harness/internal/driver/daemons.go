package driver

import (
	"errors"
	"fmt"
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	agentcalls "github.com/mesos/mesos-go/api/v1/lib/agent/calls"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The daemons are the processes of a cluster, and their links, as one play disturbs and watches them.
type daemons struct {
	rec     *recorder
	api     api
	judge   *properties.Judge
	witness *witness
	upgrade string          // the version that they can be upgraded to
	exited  map[string]bool // those whose exit is recorded

	upgraded bool // one of them was
}

func (d *daemons) Masters() (leader string, all []string) {
	return d.api.masters.leader, d.api.masters.names
}

func (d *daemons) Inject(daemon string, faults ...history.FaultKind) {
	for _, kind := range faults {
		d.noteExits()
		if !d.rec.working() {
			return
		}
		ctx, cancel := d.api.forCall()
		d.rec.check(d.api.cluster.Inject(ctx, daemon, kind), "%s %s", kind, daemon)
		cancel()
		fault := &history.Fault{Kind: kind}
		switch kind {
		case history.Upgrade:
			fault.Version, d.upgraded = d.upgrade, true
		case history.Restart:
			delete(d.exited, daemon)
		}
		d.rec.Record(history.Record{Who: daemon, Fault: fault})
		d.api.transport.CloseIdleConnections()
	}
}

// noteExits records the daemons that have ended unasked.
func (d *daemons) noteExits() {
	exits, err := d.api.cluster.Exits()
	if err != nil {
		d.rec.Fail("%v", err)
	}
	for _, exit := range exits {
		if !d.exited[exit.Daemon] {
			d.exited[exit.Daemon] = true
			d.rec.Record(history.Record{Who: exit.Daemon, Exit: &history.Exit{Status: exit.Status, Fatal: exit.Fatal}})
		}
	}
}

// untilCrash repeats a check until it passes or a daemon has crashed, and returns its last error if time runs out.
func (d *daemons) untilCrash(limit time.Duration, check func() error) error {
	return d.rec.until(limit, func() error {
		d.noteExits()
		if d.rec.crashed() {
			return nil
		}
		return check()
	})
}

func (d *daemons) AwaitLeader() {
	d.rec.check(d.untilCrash(2*d.api.timing.Call, func() error {
		if !d.rec.working() {
			return nil
		}
		if _, err := d.api.findLeader(); err != nil {
			return err
		}
		return d.witness.subscribe(d.api)
	}), "no master serves")
}

// current lists the latest registration of each agent.
func (d *daemons) current() (agents []*model.Agent) {
	for _, daemon := range d.judge.Daemons() {
		agents = append(agents, daemon.Agent)
	}
	return agents
}

// AwaitAgents passes over an agent whose messages are held or dropped.
func (d *daemons) AwaitAgents() {
	agents := those(d.current(), func(a *model.Agent) bool {
		return a.Link == model.Connected && len(a.Treatments) == 0
	})
	d.rec.check(d.rec.until(d.api.timing.Effect, func() error {
		err := d.checkConfirmed(agents...)
		for _, a := range agents {
			err = errors.Join(err, d.checkHasNo(a, func(f *model.Framework) bool { return f.Removed }))
		}
		return err
	}), "the agents did not catch up")
}

// checkConfirmed fails if one of some agents has yet to confirm an operation.
func (d *daemons) checkConfirmed(agents ...*model.Agent) error {
	response, err := d.api.Read(master.Call_GET_OPERATIONS)
	for _, op := range response.GetGetOperations().GetOperations() {
		its := func(a *model.Agent) bool { return a.ID == op.GetAgentID().GetValue() }
		if op.LatestStatus.State == mesos.OPERATION_PENDING && slices.ContainsFunc(agents, its) {
			return errors.New("an operation is still pending")
		}
	}
	return err
}

// checkHasNo fails if an agent still has something of some frameworks.
func (d *daemons) checkHasNo(a *model.Agent, match func(*model.Framework) bool) error {
	unwanted := map[string]bool{}
	for _, t := range d.judge.Tasks {
		if t.Agent == a && match(t.Framework) {
			unwanted[t.Framework.ID] = true
		}
	}
	if len(unwanted) == 0 {
		return nil
	}
	response, err := d.api.AskAgent(a.Name, agentcalls.GetFrameworks())
	for _, f := range response.GetGetFrameworks().GetFrameworks() {
		if unwanted[f.FrameworkInfo.GetID().GetValue()] {
			return fmt.Errorf("%v still runs something of %s", a, f.FrameworkInfo.Name)
		}
	}
	return err
}

func (d *daemons) CanCut(a *model.Agent) bool {
	return d.judge.Recoverable(a) && d.checkConfirmed(a) == nil
}

var treatments = map[history.FaultKind]cluster.Treatment{
	history.Hold: cluster.Hold, history.Drop: cluster.Drop, history.Release: cluster.Pass,
}

// Treat looks at the link before and after, so that each message is put down to the treatment that it met.
func (d *daemons) Treat(a *model.Agent, kind history.FaultKind, message string) {
	d.NoteTraffic(a)
	ctx, cancel := d.api.forCall()
	defer cancel()
	d.rec.check(d.api.cluster.Treat(ctx, a.Name, message, treatments[kind]), "%s %s of %v", kind, message, a)
	d.rec.Record(history.Record{Who: a.Name, Fault: &history.Fault{Kind: kind, Message: message}})
	d.NoteTraffic(a)
}

// watchLinks records what has changed on the links that hold or drop messages.
func (d *daemons) watchLinks() {
	for _, a := range d.judge.Agents {
		if len(a.Treatments) > 0 || len(a.Waiting) > 0 {
			d.NoteTraffic(a)
		}
	}
}

func (d *daemons) NoteTraffic(a *model.Agent) {
	ctx, cancel := d.api.forCall()
	defer cancel()
	traffic, err := d.api.cluster.Traffic(ctx, a.Name)
	if err != nil {
		d.rec.Fail("looking at the link of %v: %v", a, err)
		return
	}
	holds := func(t *model.Treatment) bool {
		return t.Kind == history.Hold && slices.Contains(traffic.Waiting, t.Message)
	}
	if !slices.ContainsFunc(a.Treatments, holds) {
		traffic.Waiting = nil // they are only passing through
	}
	if len(traffic.Dropped) > 0 || !slices.Equal(traffic.Waiting, a.Waiting) {
		seen := &history.Traffic{Waiting: traffic.Waiting, Dropped: traffic.Dropped}
		d.rec.Record(history.Record{Who: a.Name, Traffic: seen})
	}
}
