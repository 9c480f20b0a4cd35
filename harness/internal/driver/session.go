// Package driver plays cases on a cluster and records their histories.
package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A Session plays cases, one at a time, on one warm cluster.
type Session struct {
	cluster   cluster.Cluster
	transport wire.Transport
	master    *wire.Client
	masters   []string
	leader    string
	upgrade   string // the version that daemons can be upgraded to
	timing    Timing
	owner     owner
	loan      *loan // nil unless the cluster is borrowed
	start     history.Start
	totals    map[string]resources.Set // what each agent has when pristine
	witness   *witness                 // nil on a timed cluster of the harness's own
	// quickestStart is how long an executor surely takes to start here. Asking earlier only slows its agent down.
	quickestStart time.Duration
	restingSince  time.Time // zero unless the master is frozen
}

// Features lists what a target can do, unless its configuration says otherwise.
func Features(target cluster.Target) []history.Feature {
	features := append(history.FeaturesOf(target.Info().Version), history.DefaultFeatures()...)
	if !target.Info().Borrowed() {
		features = append(features, history.PlayedExecutor, history.OwnCluster)
	}
	if target.Identity().Required {
		features = append(features, history.Authentication)
	}
	if target.Can(cluster.Kill) {
		features = append(features, history.Faults)
	}
	if target.Can(cluster.Partition) {
		features = append(features, history.Partitions)
	}
	if target.Can(cluster.Upgrade) {
		features = append(features, history.Upgrades)
	}
	if target.Info().ZooKeeper != "" {
		features = append(features, history.ZooKeeper)
	}
	return features
}

// Start starts a cluster of a shape. The caller must close the session.
func Start(ctx context.Context, target cluster.Target, shape cases.Shape, timing Timing) (*Session, error) {
	c, err := target.Start(ctx, shape)
	if err != nil {
		return nil, err
	}
	s := newSession(target, c, timing)
	s.masters, s.leader, s.upgrade = cluster.MasterNames(shape), cluster.MasterName, target.Info().Upgrade
	s.start.Stepped = shape.Stepped()
	if err := s.survey(ctx, shape); err != nil {
		return nil, errors.Join(fmt.Errorf("the new cluster does not answer as a master should: %w", err), s.Close())
	}
	return s, nil
}

func newSession(target cluster.Target, c cluster.Cluster, timing Timing) *Session {
	s := &Session{cluster: c, transport: target.NewTransport(), timing: timing, owner: owner{Identity: target.Identity()}}
	s.master = wire.NewClient(c.URL(cluster.MasterName), s.transport)
	s.start = history.Start{Format: history.Format, Version: target.Info().Version, Simulator: target.Info().Simulator, Features: Features(target)}
	s.start.Commands = map[string]history.Lifetime{
		commands["sleep"]: history.Endless, commands["succeed"]: history.Brief, commands["fail"]: history.Brief,
	}
	s.configure(c.Configuration())
	return s
}

// configure puts what the judge must know of the cluster's configuration into the start of each history.
func (s *Session) configure(c cluster.Configuration) {
	s.timing.Ping += c.Slowness
	start := &s.start
	start.AllocationInterval, start.OfferTimeout, start.ShortPings = c.AllocationInterval, c.OfferTimeout, c.ShortPings
	start.MinAllocatable, start.FiltersGPUs, start.Unweighed = c.MinAllocatable, c.FiltersGPUs, c.Unweighed
	start.Disabled = map[history.Feature]string{}
	for feature, reason := range c.Disabled {
		// What the version or the kind of target lacks anyway is not put down to a flag.
		if slices.Contains(start.Features, feature) || feature == history.Authentication {
			start.Disabled[feature] = reason
		}
	}
	start.Features = slices.DeleteFunc(start.Features, func(f history.Feature) bool { return start.Disabled[f] != "" })
}

// Disabled lists the features that the cluster's configuration takes away, each with the reason.
func (s *Session) Disabled() map[history.Feature]string { return s.start.Disabled }

// StockAllocator is [cluster.Configuration.StockAllocator] of the session's cluster.
func (s *Session) StockAllocator() bool { return s.cluster.Configuration().StockAllocator() }

// survey learns what the cluster is like when pristine.
func (s *Session) survey(ctx context.Context, shape cases.Shape) error {
	s.start.Masters = shape.Masters
	if shape.Masters > 1 {
		if err := s.findLeader(ctx); err != nil {
			return err
		}
	}
	listed, err := s.read(ctx, master.Call_GET_AGENTS)
	if err != nil {
		return err
	}
	s.start.Agents = make([]history.Agent, len(shape.Agents))
	for i := range s.start.Agents {
		s.start.Agents[i].Name = cases.AgentName(i)
	}
	if err := s.learnAgents(listed.GetAgents); err != nil {
		return err
	}
	s.totals = map[string]resources.Set{}
	for _, a := range s.start.Agents {
		s.totals[a.Name], _ = resources.FromProto(a.Resources)
	}
	return s.callWitness(ctx)
}

// learnAgents notes the ids and resources of the agents, which must all be active.
func (s *Session) learnAgents(list *master.Response_GetAgents) error {
	agents := make([]history.Agent, len(s.start.Agents))
	for i := range agents {
		name := s.start.Agents[i].Name
		for _, listed := range list.GetAgents() {
			if listed.AgentInfo.Hostname == name && listed.Active {
				agents[i] = describeAgent(&listed)
			}
		}
		if agents[i].ID == "" {
			return fmt.Errorf("%s is not listed as active", name)
		}
	}
	s.start.Agents = agents
	return nil
}

func describeAgent(listed *master.Response_GetAgents_Agent) history.Agent {
	_, address, _ := strings.Cut(listed.GetPID(), "@")
	ip, _, _ := strings.Cut(address, ":")
	a := history.Agent{
		Name: listed.AgentInfo.Hostname, ID: listed.AgentInfo.GetID().GetValue(), IP: ip,
		Resources: listed.TotalResources, Attributes: map[string]string{},
	}
	for _, attribute := range slices.Backward(listed.AgentInfo.Attributes) { // the first of a name counts
		if a.Attributes[attribute.Name] = attribute.GetText().GetValue(); attribute.Text == nil {
			a.Attributes[attribute.Name] = history.NotText
		}
	}
	return a
}

// Logs returns the end of each daemon's log.
func (s *Session) Logs(ctx context.Context) map[string][]byte { return s.cluster.Logs(ctx) }

// Close removes the cluster. Of a borrowed one, it says what could not be undone.
func (s *Session) Close() (err error) {
	if s.loan != nil {
		err = s.giveBack()
	}
	s.dismissWitness()
	s.transport.CloseIdleConnections()
	return errors.Join(err, s.cluster.Close())
}

// operate sends an operator call that is not part of the history. The response may be nil.
func (s *Session) operate(ctx context.Context, client *wire.Client, call, response wire.Message) error {
	ctx, cancel := context.WithTimeout(ctx, s.timing.Call)
	defer cancel()
	return client.Operator(ctx, call, response)
}

func (s *Session) read(ctx context.Context, call master.Call_Type) (*master.Response, error) {
	var response master.Response
	if err := s.operate(ctx, s.master, &master.Call{Type: call}, &response); err != nil {
		return nil, fmt.Errorf("%v: %w", call, err)
	}
	return &response, nil
}

func (s *Session) agent(name string) *wire.Client {
	return wire.NewClient(s.cluster.URL(name), s.transport)
}

// A witness is a framework with no roles. It gets no offers, and its REVIVE makes a stepped allocator run.
type witness struct {
	id     string
	revive wire.Request
	stop   context.CancelFunc
	done   chan struct{}
}

// callWitness subscribes a new witness, if the cluster is stepped or borrowed.
func (s *Session) callWitness(ctx context.Context) error {
	s.dismissWitness()
	if !s.start.Stepped && s.loan == nil {
		return nil
	}
	info := s.frameworkInfo("mesoscheck-witness", cases.Step{})
	info.Roles, info.FailoverTimeout = nil, nil
	request, err := wire.Protobuf.Request(wire.SchedulerPath, subscribeCall(info, nil))
	if err != nil {
		return err
	}
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	impatience := time.AfterFunc(s.timing.Call, stop)
	defer impatience.Stop()
	defer context.AfterFunc(ctx, stop)()
	reply, stream, err := s.master.Open(life, request)
	if err != nil || stream == nil {
		stop()
		return fmt.Errorf("subscribing a framework: %w", errors.Join(err, &wire.StatusError{Reply: reply}))
	}
	w := &witness{stop: stop, done: make(chan struct{})}
	ids := make(chan string, 1)
	go w.listen(stream, ids)
	s.witness = w
	if w.id = <-ids; w.id == "" {
		return errors.New("subscribing a framework: its stream ended, or was garbled, before SUBSCRIBED")
	}
	w.revive, err = wire.Protobuf.Request(wire.SchedulerPath, &scheduler.Call{Type: scheduler.Call_REVIVE, FrameworkID: &mesos.FrameworkID{Value: w.id}})
	w.revive.StreamID = reply.StreamID
	return err
}

// listen reports the witness's id, and then discards its events.
func (w *witness) listen(stream *wire.Stream, ids chan<- string) {
	defer close(w.done)
	defer close(ids)
	defer stream.Close()
	for known := false; ; {
		record, err := stream.Next()
		if err != nil {
			return
		}
		var event scheduler.Event
		if !known && wire.Protobuf.Decode(record, &event) == nil && event.Subscribed != nil {
			known = true
			ids <- event.Subscribed.GetFrameworkID().GetValue()
		}
	}
}

func (s *Session) dismissWitness() {
	if w := s.witness; w != nil {
		w.stop()
		<-w.done
		s.witness = nil
	}
}
