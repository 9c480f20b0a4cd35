package driver

import (
	"cmp"
	"fmt"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/quota"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

func quotaCall(force bool, config quota.QuotaConfig) *master.Call {
	return &master.Call{Type: master.Call_UPDATE_QUOTA, UpdateQuota: &master.Call_UpdateQuota{Force: &force, QuotaConfigs: []quota.QuotaConfig{config}}}
}

func (p *play) quota(s cases.Step) deed {
	scalars := func(text string) map[string]mesos.Value_Scalar {
		values := map[string]mesos.Value_Scalar{}
		list, _ := cases.ParseAmounts(text) // cases are validated
		for _, amount := range list {
			values[amount.Name] = mesos.Value_Scalar{Value: amount.Value}
		}
		return values
	}
	config := quota.QuotaConfig{Role: s.Role, Limits: scalars(s.Limit), Guarantees: scalars(s.Guarantee)}
	switch model.Flaw(s.Flaw) {
	case model.Negative:
		config.Limits["cpus"] = mesos.Value_Scalar{Value: -1}
	case model.NotScalar:
		config.Limits["ports"] = mesos.Value_Scalar{Value: 5}
	}
	text := fmt.Sprintf("the operator sets the quota of %s: limit %s, guarantee %s", s.Role, cmp.Or(s.Limit, "none"), cmp.Or(s.Guarantee, "none"))
	if s.Force {
		text += ", forced"
	}
	return p.sending(flawed(text, s.Flaw), p.operatorCall(quotaCall(s.Force, config)))
}

func weightCall(role string, weight float64) *master.Call {
	return &master.Call{Type: master.Call_UPDATE_WEIGHTS, UpdateWeights: &master.Call_UpdateWeights{WeightInfos: []mesos.WeightInfo{{Role: &role, Weight: weight}}}}
}

func (p *play) weigh(s cases.Step) deed {
	return p.sending(fmt.Sprintf("the operator gives %s the weight %g", s.Role, s.Weight), p.operatorCall(weightCall(s.Role, s.Weight)))
}

func (p *play) watch(cases.Step) deed {
	out := p.operatorCall(&master.Call{Type: master.Call_SUBSCRIBE})
	return deed{text: "the operator subscribes to events", do: func() { p.open(out.client, out.request, out.record) }}
}
