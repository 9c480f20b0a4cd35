package cases

import (
	"cmp"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	mastercalls "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/quota"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// The operator's actions on a role.
const (
	Quota Action = "quota"
	Weigh Action = "weigh"
)

// The flaws of a quota.
const (
	Negative  Flaw = "negative"
	NotScalar Flaw = "not-scalar"
)

func init() {
	define(definitions{
		Quota: {
			Meaning:   "The operator sets a role's quota, or clears it.",
			Fields:    "role limit guarantee force",
			Flaws:     []Flaw{Negative, NotScalar},
			Races:     true,
			Needs:     history.QuotaLimits,
			Malformed: checkHasRole,
			Moves:     []move{{drawQuota, in{"quota": 6, "failovers": 2, "elections": 1}}},
			Plan:      planQuota,
			Stage:     LiftingLimits, Audit: auditQuotas, Survey: surveyQuotas,
		},
		Weigh: {
			Meaning:   "The operator sets a role's weight.",
			Fields:    "role weight",
			Races:     true,
			Needs:     history.OwnCluster, // a weight stays listed for good
			Malformed: checkHasRole,
			Moves:     []move{{drawWeigh, in{"fairness": 3, "failovers": 3, "upgrades": 1}}},
			Plan: func(_ *Planner, s Step) Plan {
				return byOperator(weightCall(s.Role, s.Weight), "gives %s the weight %g", s.Role, s.Weight)
			},
			Survey: func(s *Survey) {
				for _, role := range s.WeightedRoles() {
					s.Last = append(s.Last, Leftover{Call: weightCall(role, 1)})
				}
			},
		},
	})
}

func checkHasRole(r *review, s Step) { r.require(s.Role != "", "", "%s needs a role", s.Do) }

func quotaCall(force bool, config quota.QuotaConfig) *master.Call {
	update := &master.Call_UpdateQuota{Force: &force, QuotaConfigs: []quota.QuotaConfig{config}}
	return &master.Call{Type: master.Call_UPDATE_QUOTA, UpdateQuota: update}
}

func planQuota(_ *Planner, s Step) Plan {
	scalars := func(text string) map[string]mesos.Value_Scalar {
		values := map[string]mesos.Value_Scalar{}
		list, _ := ParseAmounts(text) // cases are validated
		for _, amount := range list {
			values[amount.Name] = mesos.Value_Scalar{Value: amount.Value}
		}
		return values
	}
	config := quota.QuotaConfig{Role: s.Role, Limits: scalars(s.Limit), Guarantees: scalars(s.Guarantee)}
	switch s.Flaw {
	case Negative:
		config.Limits["cpus"] = mesos.Value_Scalar{Value: -1}
	case NotScalar:
		config.Limits["ports"] = mesos.Value_Scalar{Value: 5}
	}
	return byOperator(quotaCall(s.Force, config), "sets the quota of %s: limit %s, guarantee %s%s",
		s.Role, cmp.Or(s.Limit, "none"), cmp.Or(s.Guarantee, "none"), when(s.Force, ", forced"))
}

func auditQuotas(p *Planner) (steps []Step) {
	for _, role := range p.QuotaRoles() {
		steps = append(steps, Step{Role: role})
	}
	return steps
}

func surveyQuotas(s *Survey) {
	sent := s.sent(master.Call_UPDATE_QUOTA)
	if s.alone() && len(sent) == 0 {
		return
	}
	before := listedQuotas(s.Before)
	for role, binds := range listedQuotas(s) {
		own := slices.ContainsFunc(sent, func(c *master.Call) bool {
			return c.UpdateQuota.QuotaConfigs[0].Role == role
		})
		if binds {
			s.found(own, quotaCall(true, quota.QuotaConfig{Role: role}), "quota for the role %q", role)
		}
		if _, listed := before[role]; own && !listed { // a cleared quota stays on the master's list
			s.Last = append(s.Last, Leftover{Call: mastercalls.RemoveQuota(role)})
		}
	}
}

// listedQuotas says, of each role that GET_QUOTA lists, whether it has a limit or a guarantee.
func listedQuotas(s *Survey) map[string]bool {
	binds, status := map[string]bool{}, s.Answer(master.Call_GET_QUOTA).GetGetQuota().GetStatus()
	for _, config := range status.Configs {
		binds[config.Role] = len(config.Limits)+len(config.Guarantees) > 0
	}
	for _, info := range status.Infos { // all that an older master lists
		binds[info.GetRole()] = binds[info.GetRole()] || len(info.Guarantee) > 0
	}
	return binds
}

func weightCall(role string, weight float64) *master.Call {
	return mastercalls.UpdateWeights(mesos.WeightInfo{Role: &role, Weight: weight})
}

func drawQuota(g *generator) {
	s := Step{Do: Quota, Role: oneOf(g, "web", "web", "batch", "db"), Force: g.chance(25), Flaw: g.flaw(8, Quota)}
	s.Limit = maybe(g, 55, "cpus:2.5", "cpus:5;mem:1000", "mem:5000;disk:100", "cpus:0.005;mem:64", "cpus:1000")
	s.Guarantee = maybe(g, 45, "cpus:1", "cpus:3;mem:512", "cpus:6", "mem:4096", "cpus:1000")
	if s.Force && s.Guarantee == "cpus:1000" {
		s.Force = false // it would leave nothing to anyone for the rest of the case
	}
	g.add(s)
}

func drawWeigh(g *generator) {
	g.add(Step{Do: Weigh, Role: oneOf(g, "web", "batch", "db"), Weight: oneOf(g, 3, 3, 1, 0.25, 1e6, 0, 0, -1.0)})
}
