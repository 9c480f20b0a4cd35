// Package driver plays cases on a cluster and records their histories.
//
// It knows no particular action: a [cases.Planner] says how each step is played, through the parts of a play.
// Those are a recorder, the actors, the daemons and a settler. A session has its cluster on a lease.
package driver

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A Session plays cases, one at a time, on one warm cluster.
type Session struct {
	api       api // without a context
	lease     lease
	identity  cluster.Identity
	owner     cases.Owner
	start     history.Start
	witness   witness
	upgrade   string        // the version that daemons can be upgraded to
	interval  time.Duration // see [settler]
	forbidden []string      // labels of steps

	quickestStart time.Duration // see [actors]
	restingSince  time.Time     // zero unless the master is frozen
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
	if target.Can(history.Kill) {
		features = append(features, history.Faults)
	}
	if target.Can(history.Partition) {
		features = append(features, history.Partitions)
	}
	if target.Can(history.Upgrade) {
		features = append(features, history.Upgrades)
	}
	if target.Info().ZooKeeper != "" {
		features = append(features, history.ZooKeeper)
	}
	return features
}

// newSession returns a session that has no lease yet.
func newSession(ctx context.Context, target cluster.Target, shape cases.Shape, timing Timing) (*Session, error) {
	c, err := target.Start(ctx, shape)
	if err != nil {
		return nil, err
	}
	info, identity, config := target.Info(), target.Identity(), c.Configuration()
	timing.Ping += config.Slowness
	return &Session{
		api: api{
			cluster: c, transport: target.NewTransport(), timing: timing,
			masters: &masters{cluster.MasterNames(shape), cluster.MasterName},
		},
		identity: identity,
		owner:    cases.Owner{User: identity.User, Principal: identity.Principal, Colleague: wire.ColleaguePrincipal},
		start:    describeCluster(info, config, Features(target)),
		upgrade:  info.Upgrade,
	}, nil
}

// describeCluster gathers what the judge must know of a cluster, but for its agents.
func describeCluster(info cluster.Info, c cluster.Configuration, features []history.Feature) history.Start {
	disabled := map[history.Feature]string{}
	for feature, reason := range c.Disabled {
		// What the version or the kind of target lacks anyway is not put down to a flag.
		if slices.Contains(features, feature) || feature == history.Authentication {
			disabled[feature] = reason
		}
	}
	return history.Start{
		Format: history.Format, Version: info.Version, Simulator: info.Simulator, Commands: cases.Lifetimes,
		Features: those(features, func(f history.Feature) bool { return disabled[f] == "" }), Disabled: disabled,
		AllocationInterval: c.AllocationInterval, OfferTimeout: c.OfferTimeout, ShortPings: c.ShortPings,
		MinAllocatable: c.MinAllocatable, FiltersGPUs: c.FiltersGPUs, Unweighed: c.Unweighed,
	}
}

func describeAgent(listed *master.Response_GetAgents_Agent) history.Agent {
	_, address, _ := strings.Cut(listed.GetPID(), "@")
	ip, _, _ := strings.Cut(address, ":")
	a := history.Agent{
		Name: listed.AgentInfo.Hostname, ID: listed.AgentInfo.GetID().GetValue(), IP: ip,
		Resources: listed.TotalResources, Attributes: map[string]string{},
		PID: listed.GetPID(), Info: &listed.AgentInfo,
	}
	for _, attribute := range slices.Backward(listed.AgentInfo.Attributes) { // the first of a name counts
		a.Attributes[attribute.Name] = attribute.GetText().GetValue()
		if attribute.Text == nil {
			a.Attributes[attribute.Name] = history.NotText
		}
	}
	return a
}

// Play plays a case, audits the cluster and resets it.
func (s *Session) Play(ctx context.Context, c cases.Case, options Options) Result {
	return s.lease.play(ctx, c, options)
}

// Forbid has the steps with some labels skipped on a borrowed cluster, whichever case holds them.
// Call it between cases.
func (s *Session) Forbid(labels []string) { s.forbidden = labels }

// Trouble says why a borrowed cluster must be left alone from now on, or is nil.
// The case in which it arose proves nothing.
func (s *Session) Trouble() error { return s.lease.trouble() }

// Disabled lists the features that the cluster's configuration takes away, each with the reason.
func (s *Session) Disabled() map[history.Feature]string { return s.start.Disabled }

// StockAllocator is [cluster.Configuration.StockAllocator] of the session's cluster.
func (s *Session) StockAllocator() bool { return s.api.cluster.Configuration().StockAllocator() }

// Logs returns the end of each daemon's log.
func (s *Session) Logs(ctx context.Context) map[string][]byte { return s.api.cluster.Logs(ctx) }

// Close removes the cluster. Of a borrowed one, it says what could not be undone.
func (s *Session) Close() error {
	err := s.lease.giveBack()
	s.witness.dismiss()
	s.api.transport.CloseIdleConnections()
	return errors.Join(err, s.api.cluster.Close())
}
