package properties_test

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/quota"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

func limit(role, name string, amount float64) quota.QuotaConfig {
	return quota.QuotaConfig{Role: role, Limits: map[string]mesos.Value_Scalar{name: {Value: amount}}}
}

func guarantee(role, name string, amount float64) quota.QuotaConfig {
	return quota.QuotaConfig{Role: role, Guarantees: map[string]mesos.Value_Scalar{name: {Value: amount}}}
}

func (s *story) setQuota(config quota.QuotaConfig) historytest.Call {
	body := &master.Call_UpdateQuota{QuotaConfigs: []quota.QuotaConfig{config}}
	return s.Operator(&master.Call{Type: master.Call_UPDATE_QUOTA, UpdateQuota: body})
}

// underQuota opens with a quota, and then f subscribing.
func (s *story) underQuota(config quota.QuotaConfig, options ...historytest.Option) {
	s.a = s.Agent(all)
	s.setQuota(config)
	s.Settle()
	s.f = s.Subscribe("f", options...)
}

var malformedQuotas = map[string]quota.QuotaConfig{
	"negative":       limit("db", "cpus", -1),
	"beyond-maximum": limit("db", "cpus", 1e16),
	"not-scalar":     limit("db", "ports", 1),
	"bad-role":       limit("-db", "cpus", 1),
	"guarantee-above-limit": {
		Role: "db", Limits: limit("db", "cpus", 1).Limits, Guarantees: guarantee("db", "cpus", 2).Guarantees,
	},
}

// unfitQuotas are valid only if they are forced, while web uses one of four CPUs.
var unfitQuotas = map[string]quota.QuotaConfig{
	"guarantee-above-cluster": guarantee("web", "cpus", 5),
	"limit-above-cluster":     limit("web", "cpus", 5),
	"limit-below-use":         limit("web", "cpus", 0.5),
}

// undecidedQuotas are calls that the master may take or refuse.
var undecidedQuotas = map[string]func(*story) historytest.Call{
	"a nested role":      func(s *story) historytest.Call { return s.setQuota(limit("db/a", "cpus", 1)) },
	"a raced unfit call": func(s *story) historytest.Call { return s.setQuota(limit("web", "cpus", 0.5)).Raced() },
	"less than a task that may have ended": func(s *story) historytest.Call {
		s.killUnheard()
		return s.setQuota(limit("web", "cpus", 0.5))
	},
}

func invalidQuota(flaw string, config quota.QuotaConfig) table {
	return twins("quota.calls-validated", "accepted-"+flaw, flaw, func(s *story, broken bool) {
		s.running()
		s.setQuota(config).Gets(pick(broken, 200, 400))
	})
}

var quotaRows = slices.Concat(
	forEach(malformedQuotas, invalidQuota),
	forEach(unfitQuotas, invalidQuota),
	twins("quota.calls-validated", "valid-call-refused", "a limit that fits", func(s *story, broken bool) {
		s.running()
		s.setQuota(limit("web", "cpus", 4)).Gets(pick(broken, 400, 200))
	}),
	forEach(unfitQuotas, func(flaw string, config quota.QuotaConfig) table {
		return twins("quota.calls-validated", "valid-call-refused", "forced "+flaw, func(s *story, broken bool) {
			s.running()
			s.setQuota(config).Gets(pick(broken, 400, 200)).OperatorCall.UpdateQuota.Force = new(true)
		})
	}),
	twins("quota.calls-validated", "valid-call-refused", "a disconnected agent counts", func(s *story, broken bool) {
		s.running()
		s.killAgent()
		s.setQuota(guarantee("db", "cpus", 4)).Gets(pick(broken, 400, 200))
	}),
	forEach(undecidedQuotas, func(name string, send func(*story) historytest.Call) table {
		return either("quota.calls-validated", name, func(s *story, does bool) {
			s.running()
			send(s).Gets(pick(does, 200, 400))
		})
	}),

	twins("quota.limit-honoured", "over-limit", "two CPUs", func(s *story, broken bool) {
		s.underQuota(limit("web", "cpus", 2))
		s.offer(pick(broken, all, "cpus:2 mem:4096"))
	}),
	twins("quota.limit-honoured", "over-limit", "a task counts", func(s *story, broken bool) {
		s.running()
		s.setQuota(limit("web", "cpus", 2))
		s.f.Rescinded(s.o)
		s.offer(pick(broken, "cpus:2 mem:3072", "cpus:1 mem:3072"))
	}),
	either("quota.limit-honoured", "a nested role gets what its parent may not", func(s *story, does bool) {
		s.underQuota(limit("web", "cpus", 2), historytest.Roles("web", "web/a"))
		s.f.Offered(s.a, "cpus:2 mem:4096")
		if does {
			s.f.OfferedIn("web/a", s.a, "cpus:2")
		}
	}),
	twins("offers.conserved", "not-offered", "a limit is lifted", func(s *story, broken bool) {
		s.underQuota(limit("web", "cpus", 2))
		s.offer("cpus:2 mem:4096")
		s.setQuota(quota.QuotaConfig{Role: "web"})
		s.f.Declines(s.o)
		s.f.Offered(s.a, "cpus:2 mem:4096")
		s.expireIf(broken)
		s.offer("cpus:2")
	}),
	either("quota.limit-honoured", "a nested role goes past its parent's limit", func(s *story, does bool) {
		s.underQuota(limit("web", "cpus", 2), inRoleWebA)
		s.offer(pick(does, all, "cpus:2 mem:4096"))
	}),
	either("quota.limit-honoured", "a reservation beyond the limit is offered", func(s *story, does bool) {
		s.a = s.Agent("cpus(web,static):2")
		s.setQuota(limit("web", "cpus", 1)).OperatorCall.UpdateQuota.Force = new(true)
		s.Settle()
		s.f = s.Subscribe("f")
		s.offerIf(does, "cpus(web,static):2")
	}),
	either("quota.limit-honoured", "an offer of what was free is already on its way", func(s *story, does bool) {
		s.a = s.Agent(all)
		s.Settle()
		s.f = s.Subscribe("f")
		s.setQuota(limit("web", "cpus", 2))
		s.offer(pick(does, all, "cpus:2 mem:4096"))
	}),

	twins("quota.guarantee-held", "headroom-offered", "three CPUs", func(s *story, broken bool) {
		s.underQuota(guarantee("db", "cpus", 3))
		s.offer(pick(broken, "cpus:2 mem:4096", "cpus:1 mem:4096"))
	}),
	twins("quota.guarantee-held", "headroom-offered", "memory", func(s *story, broken bool) {
		s.underQuota(guarantee("db", "mem", 1024))
		s.offer(pick(broken, all, "cpus:4 mem:3072"))
	}),
	either("quota.guarantee-held", "a new master offers before every agent is back", func(s *story, does bool) {
		s.underQuota(guarantee("db", "cpus", 1))
		away := s.Agent(all)
		s.Fault(away.Name, history.Kill)
		s.offer("cpus:3 mem:4096")
		s.failOver()
		s.offerIf(does, "cpus:3 mem:4096")
	}),
)
