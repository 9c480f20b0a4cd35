package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/cases"
)

const agent0, agent1 = "agent-0", "agent-1"

// activeAgent returns the master's record of an agent, or nil if it has no active one of that name.
func activeAgent(t *testing.T, c *cluster, name string) *master.Response_GetAgents_Agent {
	var response master.Response
	if c.master().client.Operator(t.Context(), &master.Call{Type: master.Call_GET_AGENTS}, &response) != nil {
		return nil
	}
	for _, agent := range response.GetGetAgents().GetAgents() {
		if agent.Active && agent.AgentInfo.Hostname == name {
			return &agent
		}
	}
	return nil
}

func awaitAgent(t *testing.T, c *cluster, name string, cpus float64) (info mesos.AgentInfo) {
	t.Helper()
	eventually(t, name+" is active with the right cpus", func() bool {
		agent := activeAgent(t, c, name)
		if agent == nil {
			return false
		}
		info = agent.AgentInfo
		total := 0.0
		for _, resource := range agent.TotalResources {
			if resource.Name == "cpus" {
				total += resource.GetScalar().GetValue()
			}
		}
		return total == cpus
	})
	return info
}

func awaitAbsence(t *testing.T, c *cluster, name string) {
	t.Helper()
	eventually(t, name+" is not active", func() bool { return activeAgent(t, c, name) == nil })
}

func wantNoExits(t *testing.T, c Cluster) {
	t.Helper()
	if exits, err := c.Exits(); err != nil || len(exits) > 0 {
		t.Fatalf("Exits() = %v, %v; want none", exits, err)
	}
}

func TestFaults(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, spec string) {
		opened := open(t, spec, Options{})
		c := start(t, opened, durable(2))
		if activeAgent(t, c, agent0) == nil || activeAgent(t, c, agent1) == nil {
			t.Fatal("Start returned before the agents were active")
		}
		pid, at := activeAgent(t, c, agent1).GetPID(), c.find(agent1).host.Advertised
		if !strings.HasSuffix(pid, "@"+at.String()) {
			t.Errorf("the agent at %s has the pid %s", at, pid)
		}
		for _, step := range []struct {
			name  string
			check func(*testing.T, *cluster)
		}{
			{"kill", checkKill}, {"grow and wipe", checkGrowAndWipe},
			{"shutdown", checkShutdown}, {"pause", checkPause},
			{"partition", checkPartition}, {"cut", checkCut}, {"held pings", checkHeldPings},
			{"told to shut down", checkToldToShutDown}, {"master", checkMasterRestart},
			{"misuse", checkMisuse},
		} {
			if !t.Run(step.name, func(t *testing.T) { step.check(t, c); wantNoExits(t, c) }) {
				return
			}
		}
	})
}

func checkKill(t *testing.T, c *cluster) {
	before, url := awaitAgent(t, c, agent0, 4), c.URL(agent0)
	inject(t, c, agent0, Kill, Kill)
	wantNoExits(t, c)
	if c.find(agent0).serves(t.Context()) {
		t.Fatal("a killed agent answers")
	}
	awaitAbsence(t, c, agent0)
	inject(t, c, agent0, Start)
	if after := awaitAgent(t, c, agent0, 4); *after.ID != *before.ID || c.URL(agent0) != url {
		t.Fatalf("the agent came back as %v at %s, not as %v at %s", after.ID, c.URL(agent0), before.ID, url)
	}
}

func checkGrowAndWipe(t *testing.T, c *cluster) {
	inject(t, c, agent0, Grow, Kill, Start)
	grown := awaitAgent(t, c, agent0, 5)
	inject(t, c, agent0, Wipe, Wipe, Start)
	fresh := awaitAgent(t, c, agent0, 4)
	if len(grown.Attributes) != 2 || len(fresh.Attributes) != 1 || *fresh.ID == *grown.ID {
		t.Fatalf("grown: %v\nwiped: %v", &grown, &fresh)
	}
}

func checkShutdown(t *testing.T, c *cluster) {
	inject(t, c, agent0, Pause, Shutdown)
	wantNoExits(t, c)
	awaitAbsence(t, c, agent0)
	inject(t, c, agent0, Start)
	awaitAgent(t, c, agent0, 4)
}

func checkPause(t *testing.T, c *cluster) {
	inject(t, c, agent1, Pause)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if c.find(agent1).serves(ctx) {
		t.Fatal("a paused agent answers")
	}
	inject(t, c, agent1, Resume)
	if !c.find(agent1).serves(t.Context()) {
		t.Fatal("a resumed agent does not answer")
	}
}

func checkPartition(t *testing.T, c *cluster) {
	before := awaitAgent(t, c, agent1, 4)
	inject(t, c, agent1, Partition, Partition)
	awaitAbsence(t, c, agent1)
	if !c.find(agent1).serves(t.Context()) || activeAgent(t, c, agent0) == nil {
		t.Fatal("the partition cut more than one agent from the master")
	}
	inject(t, c, agent1, Rejoin, Rejoin)
	if after := awaitAgent(t, c, agent1, 4); *after.ID != *before.ID {
		t.Fatalf("the agent came back as %v, not as %v", after.ID, before.ID)
	}
}

func checkCut(t *testing.T, c *cluster) {
	returned := func() int64 { return activeAgent(t, c, agent0).GetReregisteredTime().GetNanoseconds() }
	before := returned()
	inject(t, c, agent0, Cut)
	eventually(t, "the agent registers again", func() bool { return returned() > before })
}

func checkHeldPings(t *testing.T, c *cluster) {
	must(t, c.Treat(t.Context(), agent0, "PingSlaveMessage", Hold))
	awaitAbsence(t, c, agent0)
	traffic, err := c.Traffic(t.Context(), agent0)
	if err != nil || !slices.Contains(traffic.Waiting, "PingSlaveMessage") {
		t.Fatalf("got %+v, %v", traffic, err)
	}
	must(t, c.Treat(t.Context(), agent0, "PingSlaveMessage", Pass))
	awaitAgent(t, c, agent0, 4)
}

func checkToldToShutDown(t *testing.T, c *cluster) {
	id := awaitAgent(t, c, agent1, 4).ID
	must(t, c.master().client.Operator(t.Context(),
		&master.Call{Type: master.Call_MARK_AGENT_GONE, MarkAgentGone: &master.Call_MarkAgentGone{AgentID: *id}}, nil))
	if exit := awaitExit(t, c); exit != (Exit{Daemon: agent1}) {
		t.Fatalf("got %+v, want a clean exit of %s", exit, agent1)
	}
	inject(t, c, agent1, Wipe, Start)
	awaitAgent(t, c, agent1, 4)
}

func awaitExit(t *testing.T, c Cluster) Exit {
	t.Helper()
	var exits []Exit
	eventually(t, "a daemon exits", func() bool {
		var err error
		exits, err = c.Exits()
		must(t, err)
		return len(exits) > 0
	})
	return exits[0]
}

func checkMasterRestart(t *testing.T, c *cluster) {
	before := awaitAgent(t, c, agent1, 4)
	inject(t, c, MasterName, Kill, Start)
	if after := awaitAgent(t, c, agent1, 4); *after.ID != *before.ID {
		t.Fatalf("the agent came back as %v, not as %v", after.ID, before.ID)
	}
}

func checkMisuse(t *testing.T, c *cluster) {
	wantError(t, c.Inject(t.Context(), agent0, Start), "still running")
	wantError(t, c.Inject(t.Context(), "agent-9", Kill), "no such daemon")
	wantError(t, c.Treat(t.Context(), MasterName, "RunTaskMessage", Hold), "no agent master")
	for _, fault := range []Fault{Wipe, "melt"} {
		if err := c.Inject(t.Context(), MasterName, fault); !errors.Is(err, ErrUnsupported) {
			t.Errorf("%s: got %v, want ErrUnsupported", fault, err)
		}
	}
}

func TestAnAgentThatWillNotStartIsExplained(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, spec string) {
		_, err := open(t, spec, Options{}).Start(t.Context(), cases.Shape{Agents: []cases.Agent{{Resources: "cpus"}}})
		wantError(t, err, agent0, "cpus")
	})
}

func TestInfo(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, spec string) {
		info := open(t, spec, Options{}).Info()
		if info.Name != spec || !strings.HasPrefix(spec, info.Kind) || info.Version == "" ||
			(len(info.Digests) == 0) != (info.Kind == "sim") {
			t.Errorf("got %+v", info)
		}
		if strings.Contains(t.Name(), "simulator") && !info.Simulator {
			t.Error("the simulator passes for Mesos")
		}
	})
}

func TestUpgrade(t *testing.T) {
	onEveryTarget(t, func(t *testing.T, spec string) {
		c := start(t, open(t, spec, Options{Upgrade: spec}), durable(1))
		before := awaitAgent(t, c, agent0, 4)
		inject(t, c, MasterName, Kill, Upgrade, Start)
		inject(t, c, agent0, Kill, Upgrade, Start)
		if after := awaitAgent(t, c, agent0, 4); *after.ID != *before.ID {
			t.Fatalf("the agent came back as %v, not as %v", after.ID, before.ID)
		}
		if d := c.find(agent0); c.target.info.Kind == "docker" && c.buildOf(d).build[agentProgram].box() == d.host.box {
			t.Error("the agent still runs in the container of the older image")
		}
	})
}
