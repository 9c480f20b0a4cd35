package model

import (
	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A Daemon is an agent's process and work directory. It outlives the agent ids that it registers under.
type Daemon struct {
	Name, Hostname, IP string
	Agent              *Agent // its latest registration
	// Outage is the fault that has stopped or silenced it, or "" while it runs.
	Outage Outage

	resources  resources.Set // what it brings to a new registration
	attributes map[string]string
	joining    bool // it will register under a new id
	rebooted   bool
	grown      bool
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

// An Agent is the account of one agent id.
type Agent struct {
	*Daemon
	ID        string
	Total     resources.Set
	Link      Link
	Held      []*Offer
	Tasks     []*Task     // those that may hold resources
	Executors []*Executor // likewise
	// Deactivated is the record that deactivated or drained it, or 0.
	Deactivated       int
	Draining, Drained bool
	steering

	pastDrain   PastDrain
	linkAt      int
	window      *mesos.Unavailability
	windowAt    int
	windowLoose bool            // a machine id names only its hostname or only its IP
	slack       resources.Set   // the most that was free at the last settle
	stock       resources.Stock // only to work in
	releases    []*Release      // those not yet offered in full
	dismissed   bool            // the master has removed it for good
	recovering  bool            // it has not registered since the master restarted
	registered  int64           // when the master last saw it register again
}

func (a *Agent) String() string { return a.Name }

// Machine is the agent's full machine id.
func (d *Daemon) Machine() mesos.MachineID { return mesos.MachineID{Hostname: &d.Hostname, IP: &d.IP} }

// Daemons lists the agents' daemons in the order of the cluster's shape.
func (l *Model) Daemons() []*Daemon {
	daemons := make([]*Daemon, len(l.Start.Agents))
	for i := range daemons {
		daemons[i] = l.Agents[i].Daemon
	}
	return daemons
}

func (l *Model) daemon(name string) *Daemon {
	for _, a := range l.Agents {
		if a.Name == name {
			return a.Daemon
		}
	}
	return nil
}

func (l *Model) addAgent(d *Daemon, id string) *Agent {
	a := &Agent{Daemon: d, ID: id, Total: d.resources, slack: d.resources}
	a.window, a.windowLoose = l.windowOf(d)
	d.Agent, d.joining = a, false
	l.Agents = append(l.Agents, a)
	return a
}

func (l *Model) agent(id string) *Agent {
	for _, a := range l.Agents {
		if a.ID == id {
			return a
		}
	}
	return nil
}

// agentOn is like agent, but also recognises a daemon's new registration.
func (l *Model) agentOn(id, hostname string) *Agent {
	if a := l.agent(id); a != nil {
		return a
	}
	if d := l.daemon(hostname); d != nil && d.joining {
		return l.addAgent(d, id)
	}
	return nil
}

// A holding is resources that an offer, a task or an executor has.
type holding struct {
	owner     any
	framework *Framework
	role      string
	resources resources.Set
	sure      bool // false if it may have ended unseen
}

// holdings yields what is taken on the agent, offers last.
func (a *Agent) holdings(yield func(holding) bool) {
	for _, e := range a.Executors {
		if !yield(holding{e, e.Framework, e.Role, e.Resources, !e.Ending && !e.InDoubt()}) {
			return
		}
	}
	for _, t := range a.Tasks {
		if !yield(holding{t, t.Framework, t.Role, t.Resources, !t.Ending && !t.InDoubt()}) {
			return
		}
	}
	for _, o := range a.Held {
		if !yield(holding{o, o.Framework, o.Role, o.Resources, true}) {
			return
		}
	}
}

func unshared(k resources.Kind) bool   { return !k.Shared }
func unreserved(k resources.Kind) bool { return k.Reservations == "" }
func reserved(k resources.Kind) bool   { return k.Reservations != "" }
func shared(k resources.Kind) bool     { return k.Shared }

// fullStock returns all that the agent has. It is good until the next call.
func (a *Agent) fullStock() *resources.Stock {
	a.stock.Fill(a.Total)
	return &a.stock
}

// free bounds what is neither used nor offered. Shared volumes, which many can hold at once, are left out.
func (a *Agent) free() (least, most resources.Set) {
	stock := a.fullStock()
	var unsure resources.Set
	for h := range a.holdings {
		if h.sure {
			stock.Take(h.resources)
		} else {
			unsure = unsure.Plus(h.resources)
		}
	}
	most = stock.Left()
	return most.Beyond(unsure), most
}

// Unused bounds what no task or executor has, offered or not.
func (a *Agent) Unused() (least, most resources.Set) {
	least, most = a.Total, a.Total
	for h := range a.holdings {
		if _, offered := h.owner.(*Offer); offered {
			break
		}
		least = least.Beyond(h.resources)
		if h.sure {
			most = most.Beyond(h.resources)
		}
	}
	return least, most
}

// An Overdraft is an offer, task or executor with resources that its agent did not have left.
type Overdraft struct {
	Agent  *Agent
	Owner  any
	Excess resources.Set
	// Orphan is a task on the agent whose framework was disconnected, if there is one.
	Orphan *Task
	// Destroyer is the role that destroyed a shared volume, if the owner is an offer with no other excess.
	Destroyer string
}

// These stand where a destroyer's role would. Neither is a valid role.
const (
	ByOperator = "the operator"
	Meanwhile  = "in the meantime" // see [Offer.OfDestroyedVolume]
)

func (a *Agent) overdraft() *Overdraft {
	left := a.fullStock()
	var orphan *Task
	for h := range a.holdings {
		if !h.sure {
			continue
		}
		if t, ok := h.owner.(*Task); ok && !t.Framework.Connected() {
			orphan = t
		}
		if !left.Contains(h.resources) {
			o := &Overdraft{Agent: a, Owner: h.owner, Excess: h.resources.Beyond(left.Left().Plus(a.Total.Where(shared))), Orphan: orphan}
			if offer, ok := h.owner.(*Offer); ok && !o.Excess.Any(unshared) {
				o.Destroyer = offer.destroyer
			}
			return o
		}
		left.Take(h.resources)
	}
	return nil
}
