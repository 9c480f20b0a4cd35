package properties

import (
	"net/http"
	"slices"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

var authenticationProperties = []Property{{
	ID: "http.credentials-required",
	Guarantee: "With HTTP authentication on, a scheduler or operator call with missing or wrong credentials gets 401 " +
		"and has no effect.",
	Source: "authentication.md, Master, and configuration/master.md, --authenticate_http_frameworks",
	Needs:  needs(history.Authentication),
	Kinds:  kinds("admitted-*", "had-effect"),
	Watch: func(c *Checker) {
		On(c, func(e model.OtherCalled) {
			x := e.Exchange
			if x.Credentials == "" {
				return
			}
			call := Wrong("%v (%s) got %d", x, Fact("credentials", x.Credentials), Fact("status", x.Status))
			c.Require(x.Status == http.StatusUnauthorized, x.At, "admitted-"+x.Credentials, "%v, not 401", call)
			if shows := traceOf(c, x); shows != nil {
				c.AwaitRead("had-effect", master.Call_GET_STATE, func(r *master.Response) error {
					return wrongIf(shows(r.GetGetState()), "%v, but GET_STATE shows that it was carried out", call)
				})
			}
		})
	},
}}

// traceOf returns a test for the trace that a call would leave, or nil if it would leave none that is surely its own.
func traceOf(c *Checker, x *model.Exchange) func(*master.Response_GetState) bool {
	declined, reserve := x.Call.GetDecline().GetOfferIDs(), x.OperatorCall.GetReserveResources()
	switch {
	case x.Call.GetSubscribe() != nil:
		subscribed := func(f master.Response_GetFrameworks_Framework) bool {
			return f.FrameworkInfo.Name == x.Call.Subscribe.GetFrameworkInfo().GetName()
		}
		return func(state *master.Response_GetState) bool {
			return slices.ContainsFunc(state.GetGetFrameworks().GetFrameworks(), subscribed)
		}
	case len(declined) > 0 && x.Framework != nil && c.Start.OfferTimeout == 0:
		return func(state *master.Response_GetState) bool {
			return !listsOffer(state.GetGetFrameworks(), x.Framework, declined[0])
		}
	case reserve != nil && c.Agent(reserve.AgentID.Value) != nil:
		wanted, _ := resources.FromProto(reserve.Resources)
		return func(state *master.Response_GetState) bool {
			total, _ := resources.FromProto(c.Agent(reserve.AgentID.Value).In(state.GetGetAgents()).GetTotalResources())
			return total.Contains(wanted)
		}
	}
	return nil
}
