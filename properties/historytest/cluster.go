// Package historytest writes small histories, to test properties with.
//
// It is no model of Mesos. A test says what each client sends and what the
// cluster answers, right or wrong, and this package fills in the ids, the
// headers and the times. What a method returns is part of the history, and
// may be altered until [Cluster.History] is called.
//
// A mistake in a test, such as resources that cannot be read, is a panic.
package historytest

import (
	"fmt"
	"net/http"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A Cluster is a history that is being written. Each record takes a millisecond.
type Cluster struct {
	// Start describes a cluster with every feature, whose allocator runs once in each step.
	Start *history.Start

	records []*history.Record
	now     time.Duration
	step    *history.Step  // nil after a wait
	counts  map[string]int // by what is being numbered

	operatorStream int
}

// New returns a cluster that has no agents yet.
func New() *Cluster {
	commands := map[string]history.Lifetime{EndlessCommand: history.Endless, BriefCommand: history.Succeeds}
	start := &history.Start{
		Format:             history.Format,
		Version:            "1.11.0",
		Features:           append(history.AllFeatures(), history.DefaultFeatures()...),
		Stepped:            true,
		AllocationInterval: 24 * time.Hour,
		MinAllocatable:     "cpus:0.01|mem:32",
		Commands:           commands,
		Reading:            history.Reading{Abridged: true},
	}
	return &Cluster{Start: start, records: []*history.Record{{Start: start}}, counts: map[string]int{}}
}

// An Agent is one registration of an agent. A copy with another id stands for a later one.
type Agent struct {
	Name, ID, IP string
	Attributes   map[string]string

	resources string
}

// Agent adds an agent that was there from the start. See [Resources] for the notation.
func (c *Cluster) Agent(resources string) *Agent {
	n := len(c.Start.Agents)
	a := &Agent{
		Name: fmt.Sprint("agent-", n), ID: fmt.Sprint("S", n), IP: fmt.Sprint("192.0.2.", n+1),
		Attributes: map[string]string{}, resources: resources,
	}
	c.Start.Agents = append(c.Start.Agents, history.Agent{
		Name: a.Name, ID: a.ID, IP: a.IP, Attributes: a.Attributes, Resources: Resources(resources),
	})
	return a
}

// AgentID is the agent's id as calls and events carry it.
func (a *Agent) AgentID() mesos.AgentID { return mesos.AgentID{Value: a.ID} }

// Machine is the agent's id in a maintenance schedule.
func (a *Agent) Machine() mesos.MachineID {
	return mesos.MachineID{Hostname: new(a.Name), IP: new(a.IP)}
}

// Add appends any record. The first one after a wait begins a step.
func (c *Cluster) Add(r history.Record) *history.Record {
	if c.step == nil {
		c.beginStep()
	}
	c.now += time.Millisecond
	r.At = c.now
	c.records = append(c.records, &r)
	return &r
}

func (c *Cluster) beginStep() *history.Record {
	c.step = &history.Step{Number: c.next("step")}
	return c.Add(history.Record{Step: c.step})
}

// Fault does something to a daemon: an agent by its name, or "master".
func (c *Cluster) Fault(daemon string, kind history.FaultKind) *history.Fault {
	return c.Add(history.Record{Who: daemon, Fault: &history.Fault{Kind: kind}}).Fault
}

// Exits has a daemon end by itself.
func (c *Cluster) Exits(daemon string, status int, fatalLine string) {
	c.Add(history.Record{Who: daemon, Exit: &history.Exit{Status: status, Fatal: fatalLine}})
}

// Pass lets time pass.
func (c *Cluster) Pass(d time.Duration) { c.now += d }

// Await begins a step in which the client waits for something that the cluster does by itself.
func (c *Cluster) Await(what history.Awaited) { c.beginStep().Awaits = what }

// Settle ends the step with a wait in which all that was owed has come.
func (c *Cluster) Settle() { c.wait(history.Settle{}) }

// Expire ends the step with a wait that ran out. Only this can show that something is missing.
func (c *Cluster) Expire() { c.wait(history.Settle{Waited: 15 * time.Second, Expired: true}) }

func (c *Cluster) wait(s history.Settle) {
	c.Pass(s.Waited)
	c.Add(history.Record{Settle: &s})
	c.step = nil
}

// History returns the records so far, and an end record.
func (c *Cluster) History() history.History {
	var h history.History
	for _, r := range c.records {
		h = append(h, *r)
	}
	return append(h, history.Record{At: c.now, End: &history.End{}})
}

func (c *Cluster) next(what string) int {
	c.counts[what]++
	return c.counts[what]
}

func (c *Cluster) newID(prefix string) string { return fmt.Sprint(prefix, c.next(prefix)) }

// A Call is the record of a call and its reply. It has succeeded, unless the test says otherwise.
type Call struct {
	*history.Record

	step *history.Step
}

const protobuf = "application/x-protobuf"

func (c *Cluster) call(api history.API, r history.Record) Call {
	call := Call{Record: c.Add(r)}
	call.step = c.step
	call.Exchange = &history.Exchange{
		API: api, Sent: call.At, Status: http.StatusAccepted,
		HTTP: &history.HTTP{ContentType: protobuf, Accept: protobuf},
	}
	return call
}

// Gets sets the status of the reply.
func (c Call) Gets(status int) Call {
	c.Exchange.Status = status
	return c
}

// Raced says that other calls were under way at the same time.
func (c Call) Raced() Call {
	c.Exchange.Raced, c.step.Race = true, true
	return c
}
