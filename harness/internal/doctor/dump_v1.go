package doctor

import (
	"fmt"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// stateV1 is what the doctor reads of GET_STATE. mesos-go's own type would decode every task,
// refuse the capabilities of later releases, and refuse times that a JSON tool has rounded.
type stateV1 struct {
	GetAgents *struct {
		Agents    []agentV1         `json:"agents"`
		Recovered []mesos.AgentInfo `json:"recovered_agents"`
	} `json:"get_agents"`
	GetFrameworks *struct {
		Frameworks []frameworkV1 `json:"frameworks"`
		Completed  []frameworkV1 `json:"completed_frameworks"`
	} `json:"get_frameworks"`
}

// agentStatus is written alike in both forms.
type agentStatus struct {
	PID         string    `json:"pid"`
	Active      bool      `json:"active"`
	Deactivated bool      `json:"deactivated"`
	DrainInfo   *struct{} `json:"drain_info"`
}

func (s agentStatus) entry(info mesos.AgentInfo) master.Response_GetAgents_Agent {
	entry := master.Response_GetAgents_Agent{
		AgentInfo: info, PID: &s.PID, Active: s.Active, Deactivated: &s.Deactivated,
	}
	if s.DrainInfo != nil {
		entry.DrainInfo = &mesos.DrainInfo{}
	}
	return entry
}

type agentV1 struct {
	agentStatus
	Info      mesos.AgentInfo  `json:"agent_info"`
	Total     []mesos.Resource `json:"total_resources"`
	Allocated []mesos.Resource `json:"allocated_resources"`
	Offered   []mesos.Resource `json:"offered_resources"`
}

// savedFramework holds the members of a FrameworkInfo that are written alike in both forms.
type savedFramework struct {
	Name            string   `json:"name"`
	Role            *string  `json:"role"`
	Roles           []string `json:"roles"`
	FailoverTimeout float64  `json:"failover_timeout"`
}

func (f savedFramework) info(id string, capabilities []string) mesos.FrameworkInfo {
	info := mesos.FrameworkInfo{
		ID: &mesos.FrameworkID{Value: id}, Name: f.Name, Role: f.Role,
		Roles: f.Roles, FailoverTimeout: &f.FailoverTimeout,
	}
	for _, name := range capabilities {
		kind := mesos.FrameworkInfo_Capability_Type(mesos.FrameworkInfo_Capability_Type_value[name])
		info.Capabilities = append(info.Capabilities, mesos.FrameworkInfo_Capability{Type: kind})
	}
	return info
}

type frameworkV1 struct {
	Info struct {
		savedFramework
		ID           textValue                     `json:"id"`
		Capabilities []struct{ Type string }       `json:"capabilities"`
		OfferFilters map[string]mesos.OfferFilters `json:"offer_filters"`
	} `json:"framework_info"`
	Active       bool                          `json:"active"`
	Connected    bool                          `json:"connected"`
	Recovered    bool                          `json:"recovered"`
	Registered   struct{ Nanoseconds float64 } `json:"registered_time"`
	Unregistered struct{ Nanoseconds float64 } `json:"unregistered_time"`
	Offers       []mesos.Offer                 `json:"offers"`
	Allocated    []mesos.Resource              `json:"allocated_resources"`
	Constraints  savedConstraints              `json:"offer_constraints"`
}

func (v frameworkV1) framework() (*framework, error) {
	var capabilities []string
	for _, capability := range v.Info.Capabilities {
		capabilities = append(capabilities, capability.Type)
	}
	info := v.Info.info(v.Info.ID.Value, capabilities)
	info.OfferFilters = v.Info.OfferFilters
	f := newFramework(master.Response_GetFrameworks_Framework{
		FrameworkInfo: info, Active: v.Active, Connected: v.Connected, Recovered: v.Recovered,
		Offers: v.Offers, AllocatedResources: v.Allocated,
	})
	f.subscribedAt, f.removedAt = v.Registered.Nanoseconds/1e9, v.Unregistered.Nanoseconds/1e9
	return f, f.restore(v.Constraints)
}

// restore checks a framework from a dump, which may have been edited, and gives it its constraints.
func (f *framework) restore(saved savedConstraints) error {
	if f.id == "" {
		return fmt.Errorf("framework %q has no id", f.name)
	}
	f.constraints = history.Constraints{}
	for role, constraints := range saved.Roles {
		if !constraints.whole() {
			return fmt.Errorf("framework %v has an offer constraint for role %q that lacks its selector or predicate",
				f, role)
		}
		f.constraints[role] = constraints.groups()
	}
	return nil
}

// savedReading converts the frameworks of either form.
func savedReading[F interface{ framework() (*framework, error) }](live, removed []F) (*reading, error) {
	r := &reading{metrics: map[string]float64{}}
	for i, saved := range append(live, removed...) {
		f, err := saved.framework()
		if err != nil {
			return nil, err
		}
		if f.removed = i >= len(live); f.removed {
			r.removed = append(r.removed, f)
		} else {
			r.frameworks = append(r.frameworks, f)
		}
	}
	sortByName(r.frameworks)
	return r, nil
}

func (v *stateV1) sample() (*sample, error) {
	r, err := savedReading(v.GetFrameworks.Frameworks, v.GetFrameworks.Completed)
	if err != nil {
		return nil, err
	}
	var entries []master.Response_GetAgents_Agent
	var taken resources.Set
	for i, a := range v.GetAgents.Agents {
		if a.Info.GetID().GetValue() == "" {
			return nil, fmt.Errorf("agent %d of get_agents has no id", i+1)
		}
		entry := a.entry(a.Info)
		entry.TotalResources, entry.AllocatedResources = a.Total, a.Allocated
		entries = append(entries, entry)
		taken = taken.Plus(quantities(amounts(append(a.Allocated, a.Offered...), anyResource)))
	}
	s := &sample{readings: []*reading{r}, agents: newAgents(entries), recovered: v.GetAgents.Recovered}
	s.compareWithin(taken)
	return s, nil
}
