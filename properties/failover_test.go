package properties_test

import (
	"net/http"
	"slices"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	operator "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/quota"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

// registered is something in the registry: how it is set, and how a master shows that it has it or not.
type registered struct {
	set  func(*story)
	read func(s *story, has bool)
}

var registry = map[string]registered{
	"GET_QUOTA": {
		func(s *story) { s.setQuota(limit("db", "cpus", 1)) },
		func(s *story, has bool) {
			status := quota.QuotaStatus{Configs: pick(has, []quota.QuotaConfig{limit("db", "cpus", 1)}, nil)}
			answer := &master.Response_GetQuota{Status: status}
			s.Reads(master.Response{Type: master.Response_GET_QUOTA, GetQuota: answer})
		},
	},
	"GET_WEIGHTS": {
		func(s *story) { s.setWeight("db", 2) },
		func(s *story, has bool) {
			weights := &master.Response_GetWeights{}
			weights.WeightInfos = pick(has, []mesos.WeightInfo{{Role: new("db"), Weight: 2}}, nil)
			s.Reads(master.Response{Type: master.Response_GET_WEIGHTS, GetWeights: weights})
		},
	},
	"the maintenance status": {
		func(s *story) { s.schedule(elsewhere) },
		func(s *story, has bool) { s.listsDraining(pick(has, []mesos.MachineID{elsewhere}, nil)...) },
	},
	"deactivated": {
		func(s *story) { s.Operator(operator.DeactivateAgent(s.a.AgentID())) },
		func(s *story, has bool) {
			listed := s.a.Listed()
			listed.Deactivated = &has
			s.GetAgents(listed)
		},
	},
}

// askMasters puts one call to three masters, which answer with these statuses. A redirect names the leader.
func (s *story) askMasters(leader string, statuses ...int) {
	s.Start.Masters = len(statuses)
	for i, name := range []string{"master", "master-1", "master-2"} {
		x := s.Operator(operator.GetAgents()).Gets(statuses[i]).Exchange
		x.To = name
		if x.Status == http.StatusTemporaryRedirect {
			x.HTTP.Location = "//" + leader + ":5050/master/api/v1"
		}
	}
}

// changedSetting has a new master give a wrong answer, in a part that the first property does not look at.
func changedSetting(property string, read master.Call_Type, detail string, alter func(*master.Response)) table {
	return twins(property, "changed", detail, func(s *story, broken bool) {
		h := recording("failover-with-settings")
		s.ended = h
		if !broken {
			return
		}
		restart := slices.IndexFunc(h, func(r history.Record) bool { return r.Fault != nil })
		s.ended = expiredAfter(h, restart)
		for _, r := range s.ended[restart:] {
			if r.Response != nil && r.OperatorCall.Type == read {
				alter(r.Response)
			}
		}
	}).saying(detail)
}

var failoverRows = slices.Concat(
	changedSetting("failover.quota-survives", master.Call_GET_QUOTA, "in infos", func(r *master.Response) {
		r.GetQuota.Status.Infos = nil
	}),
	changedSetting("failover.weights-survive", master.Call_GET_WEIGHTS, "weight 3 of web", func(r *master.Response) {
		r.GetWeights.WeightInfos = append(r.GetWeights.WeightInfos, mesos.WeightInfo{Role: new("web"), Weight: 3})
	}),
	changedSetting("failover.schedule-survives", master.Call_GET_MAINTENANCE_SCHEDULE, "lacks agent-0",
		func(r *master.Response) {
			r.GetMaintenanceSchedule.Schedule.Windows[0].Unavailability.Start.Nanoseconds++
		}),
	changedSetting("failover.deactivation-survives", master.Call_GET_AGENTS, "drain_info", func(r *master.Response) {
		for i := range r.GetAgents.Agents {
			r.GetAgents.Agents[i].DrainInfo = nil
		}
	}),
	forEach(registry, func(name string, entry registered) table {
		return twins("failover.registry-survives", "forgotten", name, func(s *story, broken bool) {
			s.offered()
			entry.set(s)
			s.Settle()
			s.restartMaster()
			entry.read(s, !broken)
			s.expireIf(broken)
		}).saying(name)
	}),

	twins("failover.tasks-survive", "forgotten", "a running task", func(s *story, broken bool) {
		s.running()
		s.restartMaster()
		s.GetAgents(s.a.Listed())
		s.GetState(historytest.State{})
		s.expireIf(broken)
		s.GetState(historytest.State{Tasks: []mesos.Task{s.f.ListedTask(s.t, mesos.TASK_RUNNING)}})
	}),

	rejection("failover.offers-die-with-master", "offer-of-old-master", func(s *story) {
		s.offered()
		old := s.o
		s.failOver()
		s.offer(all)
		s.o = old
		s.launch()
	}),

	reconciliation("failover.reconciliation-converges", explicitly, func(s *story) {
		s.running()
		s.failOver()
		s.offer(rest)
	}),
	either("failover.reconciliation-converges", "a master that awaits an agent answers", func(s *story, does bool) {
		s.running()
		s.killAgent()
		s.restartMaster()
		s.resubscribe()
		s.Settle()
		explicitly(s)
		if does {
			s.reconciled(mesos.TASK_RUNNING)
		}
	}),
	either("failover.reconciliation-converges", "a task on a dead agent is said to run", func(s *story, does bool) {
		s.running()
		s.killAgent()
		explicitly(s)
		s.reconciled(pick(does, mesos.TASK_RUNNING, mesos.TASK_LOST))
	}),

	passes("failover.one-leader", "one serves", func(s *story) { s.askMasters("master-1", 307, 200, 307) }),
	fails("failover.one-leader", "not-one", "two serve", func(s *story) { s.askMasters("master-1", 307, 200, 200) }),
	fails("failover.one-leader", "not-one", "none serves", func(s *story) { s.askMasters("master-1", 307, 503, 307) }),

	twins("failover.followers-redirect", "no-redirect", "the location", func(s *story, broken bool) {
		s.askMasters(pick(broken, "master-1", "master"), 200, 307, 307)
	}),
	twins("failover.followers-redirect", "no-redirect", "the status", func(s *story, broken bool) {
		s.askMasters("master", 200, 307, pick(broken, 503, 307))
	}),
)

// The simulator has no ZooKeeper, so these properties are shown to fail on a real history that is altered.
func TestAlteredEnsemblesAreCaught(t *testing.T) {
	for want, alter := range map[string]func(*history.Exchange){
		"":                            func(*history.Exchange) {},
		"failover.one-leader":         func(h *history.Exchange) { h.Status = http.StatusOK },
		"failover.followers-redirect": func(h *history.Exchange) { h.HTTP.Location = "//elsewhere:5050/api/v1" },
	} {
		h, err := history.Load("../fixtures/recorded/histories/leader-lost.jsonl.gz")
		if err != nil {
			t.Fatal(err)
		}
		alter(h[slices.IndexFunc(h, func(r history.Record) bool {
			return r.Exchange != nil && r.Exchange.To != "" && r.Exchange.Status == http.StatusTemporaryRedirect
		})].Exchange)
		if got := append(violated(h), ""); got[0] != want {
			t.Errorf("the violations are %q, want %q", got, want)
		}
	}
}
