package driver

import (
	"slices"

	"github.com/mesos/mesos-go/api/v1/lib/agent"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// checkNoAgentDrains finds an agent that has nothing left and still takes itself to be
// draining (MESOS-10118). The master does not show it, and it would drop the next case's task.
func (p *play) checkNoAgentDrains() error {
	if !slices.ContainsFunc(p.Exchanges, func(x *model.Exchange) bool { return x.OperatorCall.GetDrainAgent() != nil }) {
		return nil
	}
	for _, a := range p.agents(cases.Step{}, func(*model.Agent) bool { return true }) {
		var response agent.Response
		if err := p.operate(p.ctx, p.agent(a.Name), &agent.Call{Type: agent.Call_GET_AGENT}, &response); err != nil {
			return err
		}
		if response.GetGetAgent().GetDrainConfig() != nil {
			return errSpoiled
		}
	}
	return nil
}
