package model_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// follow returns the model of a history, and the names of the transitions after its last settle.
func follow(c *historytest.Cluster) (*model.Model, []string) {
	m, names := model.New(), []string{}
	m.Listener = func(transition any) {
		names = append(names, strings.TrimPrefix(fmt.Sprintf("%T", transition), "model."))
		if _, settled := transition.(model.Settled); settled {
			names = nil
		}
	}
	for _, r := range c.History() {
		m.Apply(r)
	}
	return m, names
}

// launched is a cluster on whose one agent, which has cpus:4, a task with cpus:1 runs a command.
func launched(command string) (*historytest.Cluster, *historytest.Framework, mesos.TaskInfo) {
	c := historytest.New()
	a := c.Agent("cpus:4")
	f, task := c.Subscribe("f"), a.Task("t1", "cpus:1")
	task.Command.Value = &command
	f.Accepts(f.Offered(a, "cpus:4"), calls.OpLaunch(task))
	f.Updated(task, mesos.TASK_RUNNING)
	return c, f, task
}

func TestOnlyACommandThatIsKnownToBeBriefMustEnd(t *testing.T) {
	for command, want := range map[string]struct{ live, mustEnd bool }{
		historytest.EndlessCommand: {true, false},
		historytest.BriefCommand:   {false, true},
		"./serve":                  {false, false},
		"sleep 86400":              {false, false},
	} {
		c, _, _ := launched(command)
		m, transitions := follow(c)
		if m.Tasks[0].Live() != want.live || slices.Contains(transitions, "TaskEnding") != want.mustEnd {
			t.Errorf("%q: live is %v, with the transitions %v", command, m.Tasks[0].Live(), transitions)
		}
	}
}

func TestWhatMayHaveEndedIsBetweenFreeAndUsed(t *testing.T) {
	c, f, task := launched(historytest.EndlessCommand)
	check := func(when, want string) {
		m, _ := follow(c)
		least, most := m.Agents[0].Free()
		if got := fmt.Sprint(least, " to ", most); got != want {
			t.Errorf("%s, %s is free, want %s", when, got, want)
		}
	}
	check("while it runs", "cpus:3 to cpus:3")
	f.Sends(calls.Kill("t1", task.AgentID.Value))
	check("after the KILL", "cpus:3 to cpus:4")
	f.Updated(task, mesos.TASK_KILLED)
	check("after its end", "cpus:4 to cpus:4")
}

func TestFaultsAreAnnounced(t *testing.T) {
	for want, faults := range map[string][]history.FaultKind{
		"AgentDisconnected":                           {history.Kill},
		"AgentDisconnected AgentReturning":            {history.Kill, history.Restart},
		"AgentDisconnected TaskEnding AgentReturning": {history.Reboot, history.Restart},
		"AgentLost AgentJoining":                      {history.Shutdown, history.Wipe, history.Restart},
	} {
		c, _, _ := launched(historytest.EndlessCommand)
		c.Settle()
		for _, kind := range faults {
			c.Fault("agent-0", kind)
		}
		if _, got := follow(c); strings.Join(got, " ") != want {
			t.Errorf("%v give %v, want %s", faults, got, want)
		}
	}
}

func TestACallOnAnotherAPIIsAnnouncedAndChangesNothing(t *testing.T) {
	c, _, _ := launched(historytest.EndlessCommand)
	c.Settle()
	c.Add(history.Record{Exchange: &history.Exchange{API: "agent", Status: 200, Raw: []byte("{}")}})
	if m, got := follow(c); !slices.Equal(got, []string{"OtherCalled"}) || m.Problem != "" || len(m.Round.Calls) > 0 {
		t.Errorf("the transitions are %v, and the problem is %q", got, m.Problem)
	}
}
