package doctor

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/eligibility"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

type framework struct {
	id, name                string
	info                    mesos.FrameworkInfo
	roles                   []string
	active, connected       bool
	recovered               bool // known only from its tasks, since the master took over
	removed                 bool
	subscribedAt, removedAt float64 // seconds on the master's clock; zero if unknown
	offers                  []offer
	used                    map[string]resources.Set // quantities, by role
	constraints             history.Constraints
}

type offer struct {
	id, agent, role string
	resources       resources.Set
}

func (f *framework) String() string { return fmt.Sprintf("%q (%s)", f.name, f.id) }

func newFrameworks(
	list *master.Response_GetFrameworks, constraints map[string]history.Constraints,
) (live, removed []*framework) {
	for _, entry := range list.GetFrameworks() {
		f := newFramework(entry)
		f.constraints = constraints[f.id]
		live = append(live, f)
	}
	sortByName(live)
	for _, entry := range list.GetCompletedFrameworks() {
		f := newFramework(entry)
		f.removed = true
		removed = append(removed, f)
	}
	return live, removed
}

func sortByName(frameworks []*framework) {
	slices.SortFunc(frameworks, func(a, b *framework) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.id, b.id))
	})
}

func secondsOf(t *mesos.TimeInfo) float64 { return float64(t.GetNanoseconds()) / 1e9 }

func newFramework(entry master.Response_GetFrameworks_Framework) *framework {
	info := entry.FrameworkInfo
	f := &framework{
		id: info.GetID().GetValue(), name: info.Name, info: info,
		roles:  append([]string{}, eligibility.RolesOf(&info)...),
		active: entry.Active, connected: entry.Connected, recovered: entry.Recovered,
		subscribedAt: secondsOf(entry.RegisteredTime), removedAt: secondsOf(entry.UnregisteredTime),
		used: map[string]resources.Set{},
	}
	for _, o := range entry.Offers {
		f.offers = append(f.offers,
			offer{o.ID.Value, o.AgentID.Value, o.GetAllocationInfo().GetRole(), amounts(o.Resources, anyResource)})
	}
	addByRole(f.used, entry.AllocatedResources, anyResource)
	return f
}

type agent struct {
	id          string
	info        mesos.AgentInfo
	attributes  map[string]string
	ip          string
	active      bool
	deactivated bool
	draining    bool
	mayHide     bool // it may have unused cpus or mem that are reserved for a hidden role

	total, unused  resources.Set            // without the revocable; unused includes what is on offer
	revocable      resources.Set            // unused
	used           resources.Set            // quantities, with the revocable
	usedUnreserved map[string]resources.Set // quantities, by role

	// Of unused, kept apart because every survey asks.
	unusedCPUs, unusedMem int64
	reservedFor           []string
}

func newAgents(entries []master.Response_GetAgents_Agent) []*agent {
	agents := make([]*agent, len(entries))
	for i, entry := range entries {
		agents[i] = newAgent(entry)
	}
	sortByHostname(agents)
	return agents
}

func sortByHostname(agents []*agent) {
	slices.SortFunc(agents, func(a, b *agent) int { return cmp.Compare(a.info.Hostname, b.info.Hostname) })
}

func newAgent(entry master.Response_GetAgents_Agent) *agent {
	_, address, _ := strings.Cut(entry.GetPID(), "@")
	ip, _, _ := net.SplitHostPort(address)
	usedFirm, usedRevocable := amounts(entry.AllocatedResources, isFirm), amounts(entry.AllocatedResources, isRevocable)
	a := &agent{
		id: entry.AgentInfo.GetID().GetValue(), info: entry.AgentInfo, ip: ip,
		active: entry.Active, deactivated: entry.GetDeactivated(), draining: entry.DrainInfo != nil,
		attributes:     eligibility.Attributes(&entry.AgentInfo),
		total:          amounts(entry.TotalResources, isFirm),
		revocable:      amounts(entry.TotalResources, isRevocable).Beyond(usedRevocable),
		used:           quantities(usedFirm.Plus(usedRevocable)),
		usedUnreserved: map[string]resources.Set{},
	}
	a.setUnused(a.total.Beyond(usedFirm))
	addByRole(a.usedUnreserved, entry.AllocatedResources, func(r *mesos.Resource) bool {
		return isFirm(r) && len(r.Reservations) == 0
	})
	return a
}

func (a *agent) setUnused(unused resources.Set) {
	a.unused, a.unusedCPUs, a.unusedMem = unused, unused.Quantity("cpus"), unused.Quantity("mem")
	a.reservedFor = nil
	for _, item := range unused.Plus(a.revocable).Where(isReserved) {
		a.reservedFor = append(a.reservedFor, item.Role())
	}
	a.reservedFor = slices.Compact(a.reservedFor)
}

func anyResource(*mesos.Resource) bool   { return true }
func isRevocable(r *mesos.Resource) bool { return r.Revocable != nil }
func isFirm(r *mesos.Resource) bool      { return r.Revocable == nil }
func isUnreserved(k resources.Kind) bool { return k.Reservations == "" }
func isReserved(k resources.Kind) bool   { return k.Reservations != "" }

// amounts sums the resources that are kept, all as scalars: 100 ports are ports:100.
// Which ports they are decides no cause, and ranges are costly to add up.
func amounts(list []mesos.Resource, keep func(*mesos.Resource) bool) resources.Set {
	var kept []mesos.Resource
	for i := range list {
		if !keep(&list[i]) {
			continue
		}
		r := list[i]
		if r.Scalar == nil {
			r.Type, r.Scalar = mesos.SCALAR.Enum(), &mesos.Value_Scalar{Value: size(&r)}
		}
		kept = append(kept, r)
	}
	set, _ := resources.FromProto(kept) // The sum of the well-formed ones serves a diagnosis.
	return set
}

// size is a scalar's value, or the number of things in ranges or a set.
func size(r *mesos.Resource) float64 {
	n := r.GetScalar().GetValue() + float64(len(r.GetSet().GetItem()))
	for _, piece := range r.GetRanges().GetRange() {
		n += float64(piece.End-piece.Begin) + 1
	}
	return n
}

func addByRole(sums map[string]resources.Set, list []mesos.Resource, keep func(*mesos.Resource) bool) {
	for i := range list {
		if r := &list[i]; keep(r) {
			role := r.GetAllocationInfo().GetRole()
			sums[role] = sums[role].Plus(amount(r.Name, resources.Milli(size(r))))
		}
	}
}

// amount is a set of one quantity, which is empty unless that is above zero.
func amount(name string, milli int64) resources.Set {
	if milli <= 0 {
		return nil
	}
	return resources.Set{{Kind: resources.Kind{Name: name}, Milli: milli}}
}

// quantities keeps only the names and amounts.
func quantities(set resources.Set) resources.Set {
	return set.Map(func(k resources.Kind) resources.Kind { return resources.Kind{Name: k.Name} })
}

func quantitiesOf(scalars map[string]mesos.Value_Scalar) resources.Set {
	var items []resources.Item
	for name, scalar := range scalars {
		items = append(items, resources.Scalar(name, scalar.Value))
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

// taskEssentials are what any task needs.
var taskEssentials = []string{"cpus", "mem"}

func essentials(set resources.Set) resources.Set {
	return set.Where(func(k resources.Kind) bool { return slices.Contains(taskEssentials, k.Name) })
}

// hasEssentials reports whether a set has cpus, mem or both.
func hasEssentials(set resources.Set) bool { return set.Quantity("cpus")+set.Quantity("mem") > 0 }

// runsATask reports whether a set has both of what any task needs.
func runsATask(set resources.Set) bool { return set.Quantity("cpus") > 0 && set.Quantity("mem") > 0 }
