package doctor

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

type framework struct {
	id, name          string
	info              mesos.FrameworkInfo
	roles             []string
	active, connected bool
	recovered         bool // known only from its tasks, since the master took over
	removed           bool
	offers            []offer
	used              map[string]resources.Set // quantities, by role
	constraints       map[string]*roleConstraints
}

type offer struct {
	id, agent, role string
	resources       resources.Set
}

func (f *framework) String() string { return fmt.Sprintf("%q (%s)", f.name, f.id) }

func (f *framework) can(capability mesos.FrameworkInfo_Capability_Type) bool {
	return slices.Contains(f.info.Capabilities, mesos.FrameworkInfo_Capability{Type: capability})
}

func newFrameworks(list *master.Response_GetFrameworks, constraints map[string]map[string]*roleConstraints) (live, removed []*framework) {
	for _, entry := range list.GetFrameworks() {
		f := newFramework(entry)
		f.constraints = constraints[f.id]
		live = append(live, f)
	}
	slices.SortFunc(live, func(a, b *framework) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.id, b.id)) })
	for _, entry := range list.GetCompletedFrameworks() {
		f := newFramework(entry)
		f.removed = true
		removed = append(removed, f)
	}
	return live, removed
}

func newFramework(entry master.Response_GetFrameworks_Framework) *framework {
	info := entry.FrameworkInfo
	f := &framework{
		id: info.GetID().GetValue(), name: info.Name, info: info, roles: append([]string{}, info.Roles...),
		active: entry.Active, connected: entry.Connected, recovered: entry.Recovered,
		used: map[string]resources.Set{},
	}
	if !f.can(mesos.FrameworkInfo_Capability_MULTI_ROLE) {
		f.roles = []string{info.GetRole()}
	}
	for _, o := range entry.Offers {
		f.offers = append(f.offers, offer{o.ID.Value, o.AgentID.Value, o.GetAllocationInfo().GetRole(), scalars(o.Resources, anyResource)})
	}
	addByRole(f.used, entry.AllocatedResources, anyResource)
	return f
}

type agent struct {
	id          string
	info        mesos.AgentInfo
	ip          string
	active      bool
	deactivated bool
	draining    bool

	total, unused  resources.Set            // without the revocable; unused includes what is on offer
	revocable      resources.Set            // unused
	usedUnreserved map[string]resources.Set // quantities, by role

	// Of unused, kept apart because every survey asks.
	unusedCPUs, unusedMem int64
	reservedFor           []string
}

func newAgents(entries []master.Response_GetAgents_Agent) []*agent {
	agents := make([]*agent, len(entries))
	for i, entry := range entries {
		_, address, _ := strings.Cut(entry.GetPID(), "@")
		ip, _, _ := net.SplitHostPort(address)
		a := &agent{
			id: entry.AgentInfo.GetID().GetValue(), info: entry.AgentInfo, ip: ip,
			active: entry.Active, deactivated: entry.GetDeactivated(), draining: entry.DrainInfo != nil,
			total:          scalars(entry.TotalResources, isFirm),
			revocable:      scalars(entry.TotalResources, isRevocable).Beyond(scalars(entry.AllocatedResources, isRevocable)),
			usedUnreserved: map[string]resources.Set{},
		}
		a.unused = a.total.Beyond(scalars(entry.AllocatedResources, isFirm))
		addByRole(a.usedUnreserved, entry.AllocatedResources, func(r *mesos.Resource) bool { return isFirm(r) && len(r.Reservations) == 0 })
		a.unusedCPUs, a.unusedMem = a.unused.Quantity("cpus"), a.unused.Quantity("mem")
		for _, item := range a.unused.Plus(a.revocable).Where(isReserved) {
			a.reservedFor = append(a.reservedFor, item.Role())
		}
		a.reservedFor = slices.Compact(a.reservedFor)
		agents[i] = a
	}
	slices.SortFunc(agents, func(a, b *agent) int { return cmp.Compare(a.info.Hostname, b.info.Hostname) })
	return agents
}

func anyResource(*mesos.Resource) bool   { return true }
func isRevocable(r *mesos.Resource) bool { return r.Revocable != nil }
func isFirm(r *mesos.Resource) bool      { return r.Revocable == nil }
func isUnreserved(k resources.Kind) bool { return k.Reservations == "" }
func isReserved(k resources.Kind) bool   { return k.Reservations != "" }

// scalars sums the scalars that are kept. Ports decide no cause, and are costly to add up.
func scalars(list []mesos.Resource, keep func(*mesos.Resource) bool) resources.Set {
	var kept []mesos.Resource
	for i := range list {
		if list[i].Scalar != nil && keep(&list[i]) {
			kept = append(kept, list[i])
		}
	}
	set, _ := resources.FromProto(kept) // The sum of the well-formed ones serves a diagnosis.
	return set
}

func addByRole(sums map[string]resources.Set, list []mesos.Resource, keep func(*mesos.Resource) bool) {
	for i := range list {
		if r := &list[i]; r.Scalar != nil && keep(r) {
			role := r.GetAllocationInfo().GetRole()
			sums[role] = sums[role].Plus(resources.Of(resources.Scalar(r.Name, r.Scalar.Value)))
		}
	}
}

// quantities keeps only the names and amounts.
func quantities(set resources.Set) resources.Set {
	return set.Map(func(k resources.Kind) resources.Kind { return resources.Kind{Name: k.Name} })
}

func quantitiesOf(amounts map[string]mesos.Value_Scalar) resources.Set {
	var items []resources.Item
	for name, amount := range amounts {
		items = append(items, resources.Scalar(name, amount.Value))
	}
	return resources.Of(items...)
}

// sumWithin adds up the amounts of a role and of the roles below it.
func sumWithin(byRole map[string]resources.Set, ancestor string) resources.Set {
	var sum resources.Set
	for role, set := range byRole {
		if resources.Within(role, ancestor) {
			sum = sum.Plus(set)
		}
	}
	return sum
}

// runsATask reports whether a set has both of what any task needs.
func runsATask(set resources.Set) bool { return set.Quantity("cpus") > 0 && set.Quantity("mem") > 0 }
