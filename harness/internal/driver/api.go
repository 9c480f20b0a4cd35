package driver

import (
	"cmp"
	"context"
	"fmt"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/agent"
	agentcalls "github.com/mesos/mesos-go/api/v1/lib/agent/calls"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

// An api reaches the daemons of one cluster, for as long as its context lasts. It records nothing.
type api struct {
	ctx       context.Context
	cluster   cluster.Cluster
	transport wire.Transport
	timing    Timing
	masters   *masters // shared by all copies
}

type masters struct {
	names  []string
	leader string
}

func (a api) within(ctx context.Context) api {
	a.ctx = ctx
	return a
}

// forCall returns the context of one call.
func (a api) forCall() (context.Context, context.CancelFunc) {
	return context.WithTimeout(a.ctx, a.timing.Call)
}

// client talks to a daemon, or to the leading master if none is named.
func (a api) client(daemon string) *wire.Client {
	return wire.NewClient(a.cluster.URL(cmp.Or(daemon, a.masters.leader)), a.transport)
}

// ask sends an operator call. The response may be nil.
func (a api) ask(daemon string, call, response wire.Message) error {
	ctx, cancel := a.forCall()
	defer cancel()
	return a.client(daemon).Operator(ctx, call, response)
}

// operate sends a call to the leading master. The response may be nil.
func (a api) operate(call *master.Call, response wire.Message) error {
	if err := a.ask("", call, response); err != nil {
		return fmt.Errorf("%v: %w", call.Type, err)
	}
	return nil
}

func (a api) Read(call master.Call_Type) (*master.Response, error) {
	var response master.Response
	return &response, a.operate(&master.Call{Type: call}, &response)
}

func (a api) AskAgent(name string, call *agent.Call) (*agent.Response, error) {
	var response agent.Response
	return &response, a.ask(name, call, &response)
}

// findLeader turns to the master that serves, and returns its list of agents.
func (a api) findLeader() (agents *master.Response, err error) {
	for _, a.masters.leader = range a.masters.names {
		if agents, err = a.Read(master.Call_GET_AGENTS); err == nil {
			break
		}
	}
	return agents, err
}

func (a api) signalContainer(daemon string, id mesos.ContainerID, signal int32) error {
	call := agentcalls.KillContainer(id)
	call.KillContainer.Signal = &signal
	return a.ask(daemon, call, nil)
}
