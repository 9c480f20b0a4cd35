package doctor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// stateV0 is what the doctor reads of a master's /state.
type stateV0 struct {
	Version     string            `json:"version"`
	Domain      *mesos.DomainInfo `json:"domain"`
	Flags       map[string]string `json:"flags"`
	Unreachable float64           `json:"unreachable_slaves"`
	Slaves      []agentV0         `json:"slaves"`
	Recovered   []agentV0         `json:"recovered_slaves"`
	Frameworks  []frameworkV0     `json:"frameworks"`
	Completed   []frameworkV0     `json:"completed_frameworks"`
}

type agentV0 struct {
	agentStatus
	ID         string            `json:"id"`
	Hostname   string            `json:"hostname"`
	Attributes map[string]any    `json:"attributes"`
	Domain     *mesos.DomainInfo `json:"domain"`
	Total      sums              `json:"resources"`
	Unreserved *sums             `json:"unreserved_resources"`
	Reserved   map[string]sums   `json:"reserved_resources"`
	Used       sums              `json:"used_resources"`
	Offered    sums              `json:"offered_resources"`
}

type frameworkV0 struct {
	savedFramework
	ID           string           `json:"id"`
	Capabilities []string         `json:"capabilities"`
	Active       bool             `json:"active"`
	Connected    *bool            `json:"connected"` // since Mesos 1.2
	Recovered    bool             `json:"recovered"`
	Registered   float64          `json:"registered_time"`
	Unregistered float64          `json:"unregistered_time"`
	Used         sums             `json:"used_resources"`
	Tasks        []consumerV0     `json:"tasks"`
	Executors    []consumerV0     `json:"executors"`
	Offers       []offerV0        `json:"offers"`
	Constraints  savedConstraints `json:"offer_constraints"`
}

// A consumerV0 is a task or an executor.
type consumerV0 struct {
	Agent     string `json:"slave_id"`
	Role      string `json:"role"`
	Resources sums   `json:"resources"`
}

type offerV0 struct {
	ID         string                `json:"id"`
	Agent      string                `json:"slave_id"`
	Allocation struct{ Role string } `json:"allocation_info"`
	Resources  sums                  `json:"resources"`
}

// sums are resources as /state writes them: {"cpus": 4, "cpus_revocable": 1, "ports": "[31000-31099]"}.
type sums struct{ firm, revocable resources.Set }

func (s *sums) UnmarshalJSON(data []byte) error {
	var members map[string]any
	if json.Unmarshal(data, &members) != nil {
		return fmt.Errorf("the resources %.80s are not an object", data)
	}
	for key, value := range members {
		n, err := sizeOf(value)
		if err != nil {
			return fmt.Errorf("resource %q: %w", key, err)
		}
		if name, revocable := strings.CutSuffix(key, "_revocable"); revocable {
			s.revocable = s.revocable.Plus(amount(name, resources.Milli(n)))
		} else {
			s.firm = s.firm.Plus(amount(name, resources.Milli(n)))
		}
	}
	return nil
}

func (s sums) all() resources.Set { return s.firm.Plus(s.revocable) }

// sizeOf is a scalar's value, or the number of things in ranges or a set.
func sizeOf(value any) (float64, error) {
	if number, ok := value.(float64); ok && number >= 0 {
		return number, nil
	}
	text, _ := value.(string)
	if strings.HasPrefix(text, "{") {
		return float64(len(strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("{}, ", c) }))), nil
	}
	set, err := resources.Parse("ranges:" + text)
	if err != nil || !strings.HasPrefix(text, "[") {
		return 0, fmt.Errorf("%v is not an amount", value)
	}
	var n float64
	for _, r := range set.Proto(resources.Refined, "") {
		n += size(&r)
	}
	return n, nil
}

// roleOf fills in the role that releases before 1.3 leave out.
func (v frameworkV0) roleOf(given string) string {
	return cmp.Or(given, *cmp.Or(v.Role, new("*")))
}

func (v frameworkV0) framework() (*framework, error) {
	f := newFramework(master.Response_GetFrameworks_Framework{
		FrameworkInfo: v.info(v.ID, v.Capabilities),
		Active:        v.Active, Connected: *cmp.Or(v.Connected, &v.Active), Recovered: v.Recovered,
	})
	f.subscribedAt, f.removedAt = v.Registered, v.Unregistered
	if used := v.Used.all(); len(used) > 0 {
		f.used[""] = used // Only shares need it by role, and a dump has no use for those.
	}
	for _, o := range v.Offers {
		f.offers = append(f.offers, offer{o.ID, o.Agent, v.roleOf(o.Allocation.Role), o.Resources.all()})
	}
	return f, f.restore(v.Constraints)
}

func (v *stateV0) sample() (*sample, error) {
	r, err := savedReading(v.Frameworks, v.Completed)
	if err != nil {
		return nil, err
	}
	r.metrics[unreachableAgents] = v.Unreachable
	s := &sample{
		readings: []*reading{r}, master: &mesos.MasterInfo{Version: &v.Version, Domain: v.Domain}, flags: v.Flags,
	}
	s.hidden.checked = true
	if v.Flags == nil {
		s.forbidden = []master.Call_Type{master.Call_GET_FLAGS}
	}
	var taken resources.Set
	uses := v.usesByAgent()
	for i, saved := range v.Slaves {
		if saved.ID == "" || saved.Unreserved == nil {
			return nil, fmt.Errorf("agent %d of slaves has no id or no unreserved_resources", i+1)
		}
		a := saved.agent(uses[saved.ID])
		hidden, idle := saved.Total.firm.Beyond(quantities(a.total)), saved.Total.firm.Beyond(saved.Used.firm)
		a.mayHide = hasEssentials(hidden) && runsATask(idle)
		s.hidden.reserved, s.hidden.idle = s.hidden.reserved.Plus(hidden), s.hidden.idle.Plus(essentials(idle))
		s.agents, taken = append(s.agents, a), taken.Plus(saved.Used.all()).Plus(saved.Offered.all())
	}
	for _, saved := range v.Recovered {
		s.recovered = append(s.recovered, saved.info())
	}
	sortByHostname(s.agents)
	s.placeOffers()
	s.compareWithin(taken)
	return s, nil
}

// usesByAgent sums the listed tasks and executors by agent, then by role.
func (v *stateV0) usesByAgent() map[string]map[string]resources.Set {
	uses := map[string]map[string]resources.Set{}
	for _, f := range v.Frameworks {
		for _, c := range slices.Concat(f.Tasks, f.Executors) {
			if uses[c.Agent] == nil {
				uses[c.Agent] = map[string]resources.Set{}
			}
			role := f.roleOf(c.Role)
			uses[c.Agent][role] = uses[c.Agent][role].Plus(c.Resources.firm)
		}
	}
	return uses
}

func (v agentV0) info() mesos.AgentInfo {
	info := mesos.AgentInfo{ID: &mesos.AgentID{Value: v.ID}, Hostname: v.Hostname, Domain: v.Domain}
	for _, name := range slices.Sorted(maps.Keys(v.Attributes)) {
		attribute := mesos.Attribute{Name: name, Type: mesos.SCALAR} // The value matters only if it is text.
		if text, ok := v.Attributes[name].(string); ok && !strings.HasPrefix(text, "[") {
			attribute.Type, attribute.Text = mesos.TEXT, &mesos.Value_Text{Value: text}
		}
		info.Attributes = append(info.Attributes, attribute)
	}
	return info
}

// agent works out which of the resources are unused. The agent's own sum says how much is used,
// and the tasks by which roles. What no listed task accounts for is taken from reservations first.
func (v agentV0) agent(uses map[string]resources.Set) *agent {
	a := newAgent(v.entry(v.info()))
	a.total, a.revocable = v.Unreserved.firm, v.Total.revocable.Beyond(v.Used.revocable)
	for role, reserved := range v.Reserved {
		a.total = a.total.Plus(reserved.firm.Map(func(k resources.Kind) resources.Kind {
			k.Reservations = k.Reservations.Push(resources.Reservation{Role: role})
			return k
		}))
	}
	hidden := v.Total.firm.Beyond(quantities(a.total))
	unused, unplaced := a.total, v.Used.firm
	for _, role := range slices.Sorted(maps.Keys(uses)) {
		// A task that has ended stays listed until that is acknowledged, but is not in the sum.
		placed := place(uses[role].Common(unplaced), unused.Where(func(k resources.Kind) bool {
			return k.UsableBy(role)
		}))
		unused, unplaced = unused.Beyond(placed), unplaced.Beyond(quantities(placed))
	}
	a.setUnused(unused.Beyond(place(unplaced.Beyond(hidden), unused)))
	return a
}

// placeOffers gives the sums of each offer the reservations that they must have come from.
func (s *sample) placeOffers() {
	free := map[string]resources.Set{}
	for _, a := range s.agents {
		free[a.id] = a.unused.Plus(a.revocable)
	}
	for _, f := range s.last().frameworks {
		for i, o := range f.offers {
			placed := place(o.resources, free[o.agent].Where(func(k resources.Kind) bool { return k.UsableBy(o.role) }))
			free[o.agent] = free[o.agent].Beyond(placed)
			f.offers[i].resources = placed.Plus(o.resources.Beyond(quantities(placed)))
		}
	}
}

// place returns the part of a pool that covers some quantities, or as much of them as it can. Reservations go first.
func place(wanted, pool resources.Set) resources.Set {
	var placed resources.Set
	for _, item := range slices.Concat(pool.Where(isReserved), pool.Where(isUnreserved)) {
		if item.Milli = min(item.Milli, wanted.Quantity(item.Name)-placed.Quantity(item.Name)); item.Milli > 0 {
			placed = placed.Plus(resources.Set{item})
		}
	}
	return placed
}
