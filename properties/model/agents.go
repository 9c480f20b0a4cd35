package model

import (
	"cmp"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// An AgentSet is every agent id that has been registered.
type AgentSet struct {
	Agents     []*Agent
	Treatments []*Treatment // of the messages on their links

	line *Timeline
}

// A Daemon is an agent's process and work directory. It outlives the agent ids that it registers under.
type Daemon struct {
	Name, Hostname, IP string
	Described          history.Agent // as it was at the start
	Agent              *Agent        // its latest registration
	// Outage is the fault that has stopped or silenced it, or "" while it runs.
	Outage Outage

	resources resources.Set // what it brings to a new registration
	joining   bool          // it will register under a new id
	rebooted  bool
	grown     bool
}

// An Outage is a reason why a daemon does not answer.
type Outage string

// The outages.
const (
	Killed      Outage = "killed"
	Dismissed   Outage = "dismissed" // it was told to shut down, and needs a new work directory
	Wiped       Outage = "wiped"
	Paused      Outage = "paused"
	Partitioned Outage = "partitioned"
)

// A Link is how the master sees an agent.
type Link int

// The links.
const (
	Connected Link = iota
	Returning      // it may be connected
	Away           // disconnected, or not back since the master restarted
	Unreachable
	Removed
)

// An Agent is the state of one agent id.
type Agent struct {
	*Daemon
	ID     string
	Total  resources.Set
	Link   Link
	LinkAt int // when a fault or a call last changed Link
	// DisturbedAt is the latest fault of its daemon or of the master, or the call that removed it.
	DisturbedAt int
	// AliveAt is the settle before the latest round in which its daemon was heard from.
	AliveAt   int
	Held      []*Offer
	Tasks     []*Task     // those that may hold resources
	Executors []*Executor // likewise
	Launched  []*Task     // every valid task that it was given
	Releases  []*Release  // those not yet offered in full
	// Deactivated is the record that deactivated or drained it, or 0.
	Deactivated       int
	Draining, Drained bool
	EverDrained       bool
	Grown             bool // it has returned with more resources
	WindowAt          int  // when its unavailability may last have changed
	steering

	line       *Timeline
	filters    []*filter       // of all frameworks
	slack      resources.Set   // the most that was free at the last settle
	stock      resources.Stock // only to work in
	dismissed  bool            // the master has removed it for good
	recovering bool            // it has not registered since the master restarted
	registered int64           // when the master last saw it register again
}

func (a *Agent) String() string { return a.Name }

// DisturbedSince reports whether the agent, which may be nil, or the master has had a fault after some record.
func (a *Agent) DisturbedSince(at int) bool { return a != nil && a.DisturbedAt > at }

// Machine is the agent's full machine id.
func (d *Daemon) Machine() mesos.MachineID { return mesos.MachineID{Hostname: &d.Hostname, IP: &d.IP} }

// Daemons lists the agents' daemons in the order of the cluster's shape.
func (set *AgentSet) Daemons() []*Daemon {
	daemons := make([]*Daemon, len(set.line.Start.Agents))
	for i := range daemons {
		daemons[i] = set.Agents[i].Daemon
	}
	return daemons
}

// Agent returns the agent with an id, or nil.
func (set *AgentSet) Agent(id string) *Agent {
	for _, a := range set.Agents {
		if a.ID == id {
			return a
		}
	}
	return nil
}

// Recovering reports whether some agent has not been heard from since the master restarted.
func (set *AgentSet) Recovering() bool {
	return slices.ContainsFunc(set.Agents, func(a *Agent) bool { return a.recovering && a.Link != Removed })
}

// Capacity is how much of a resource the reachable agents have, in thousandths.
func (set *AgentSet) Capacity(name string) (sum int64) {
	for _, a := range set.Agents {
		if a.Link < Unreachable {
			sum += a.Total.Quantity(name)
		}
	}
	return sum
}

func (set *AgentSet) daemon(name string) *Daemon {
	for _, a := range set.Agents {
		if a.Name == name {
			return a.Daemon
		}
	}
	return nil
}

func (set *AgentSet) addFirstAgents() {
	for _, agent := range set.line.Start.Agents {
		d := &Daemon{Name: agent.Name, Hostname: cmp.Or(agent.Hostname, agent.Name), IP: agent.IP}
		d.resources, _ = resources.FromProto(agent.Resources)
		d.Described = agent
		set.register(d, agent.ID)
	}
}

func (set *AgentSet) register(d *Daemon, id string) *Agent {
	d.Agent, d.joining = &Agent{Daemon: d, ID: id, Total: d.resources, slack: d.resources, line: set.line}, false
	set.Agents = append(set.Agents, d.Agent)
	return d.Agent
}

// agentOn is like [AgentSet.Agent], but also recognises a daemon's new registration.
func (set *AgentSet) agentOn(id, hostname string) *Agent {
	if a := set.Agent(id); a != nil {
		return a
	}
	if d := set.daemon(hostname); d != nil && d.joining {
		return set.register(d, id)
	}
	return nil
}
