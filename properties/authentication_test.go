package properties_test

import (
	"slices"

	operator "github.com/mesos/mesos-go/api/v1/lib/master/calls"

	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

// A guardedCall makes a call, and also returns the state that it would leave if it were carried out.
type guardedCall = func(*story) (historytest.Call, historytest.State)

var guardedCalls = map[string]guardedCall{
	"SUBSCRIBE": func(s *story) (historytest.Call, historytest.State) {
		g, after := s.Framework("g"), s.state()
		after.Frameworks = append(after.Frameworks, g.Listed())
		return g.Subscribes(), after
	},
	"DECLINE": func(s *story) (historytest.Call, historytest.State) {
		after := s.state()
		after.Frameworks[0].Offers = nil
		return s.f.Declines(s.o), after
	},
	"RESERVE_RESOURCES": func(s *story) (historytest.Call, historytest.State) {
		after := s.state()
		after.Agents[0] = s.listedWith(withReservedCPU)
		return s.Operator(operator.ReserveResources(s.a.AgentID(), res("cpus(web):1")...)), after
	},
}

var authenticationRows = forEach(guardedCalls, func(name string, send guardedCall) table {
	const property = "http.credentials-required"
	var rows table
	for _, flaw := range []string{"no-credentials", "wrong-secret", "unknown-principal"} {
		rows = slices.Concat(rows, twins(property, "admitted-"+flaw, name+" "+flaw, func(s *story, broken bool) {
			s.offered()
			call, _ := send(s)
			call.Gets(pick(broken, call.Exchange.Status, 401)).Exchange.Credentials = flaw
			s.GetState(s.state())
		}))
	}
	return slices.Concat(rows, fails(property, "had-effect", name+" is carried out", func(s *story) {
		s.offered()
		call, after := send(s)
		call.Gets(401).Exchange.Credentials = "wrong-secret"
		s.GetState(after)
		s.Expire()
	}))
})
