package model

import (
	"fmt"
	"slices"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// trespass follows a call with missing or wrong credentials. It changes no account, and the master's state must not change either.
func (l *Model) trespass(r *history.Record) {
	x := &Exchange{At: l.at, Who: r.Who, Exchange: r.Exchange, Call: r.Call, OperatorCall: r.OperatorCall}
	l.Trespasses = append(l.Trespasses, x)
	if tookEffect := l.effectOf(x); tookEffect != nil {
		l.oweState(TrespassIgnored, master.Call_GET_STATE, func(r *master.Response) string {
			if tookEffect(r.GetGetState()) {
				return fmt.Sprintf("%v (%s) got %d, but GET_STATE shows that it was carried out", x, x.Credentials, x.Status)
			}
			return ""
		})
	}
}

// effectOf returns a test for the trace that a call would leave, or nil if it would leave none that is surely its own.
func (l *Model) effectOf(x *Exchange) func(*master.Response_GetState) bool {
	switch subscribe, declined, reserve := x.Call.GetSubscribe(), x.Call.GetDecline().GetOfferIDs(), x.OperatorCall.GetReserveResources(); {
	case subscribe != nil:
		return func(state *master.Response_GetState) bool {
			return slices.ContainsFunc(state.GetGetFrameworks().GetFrameworks(), func(f master.Response_GetFrameworks_Framework) bool {
				return f.FrameworkInfo.Name == subscribe.GetFrameworkInfo().GetName()
			})
		}
	case len(declined) > 0 && l.Start.OfferTimeout == 0:
		return func(state *master.Response_GetState) bool {
			for _, held := range listedFramework(state.GetGetFrameworks(), x.Call.GetFrameworkID().GetValue()).GetOffers() {
				if held.ID == declined[0] {
					return false
				}
			}
			return true
		}
	case reserve != nil:
		wanted, _ := resources.FromProto(reserve.Resources)
		return func(state *master.Response_GetState) bool {
			total, _ := resources.FromProto(listedAgent(state.GetGetAgents(), reserve.AgentID.Value).GetTotalResources())
			return total.Contains(wanted)
		}
	}
	return nil
}
