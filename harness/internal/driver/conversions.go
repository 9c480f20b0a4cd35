package driver

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// convert adds an operation on reservations or volumes.
func (b *builder) convert(op cases.Op) bool {
	build := map[cases.Action]func(cases.Op) (*mesos.Offer_Operation, string){
		cases.Reserve: b.reserve, cases.Unreserve: b.unreserve, cases.Create: b.create,
		cases.Destroy: b.destroy, cases.Grow: b.resize, cases.Shrink: b.resize,
	}[op.Do]
	wire, text := build(op)
	if wire == nil {
		return false
	}
	if op.Flaw == "repeated-operation-id" {
		if b.framework == nil || len(b.framework.Operations) == 0 {
			return false
		}
		wire.ID = &mesos.OperationID{Value: b.framework.Operations[len(b.framework.Operations)-1].ID}
	} else if op.Feedback {
		wire.ID = &mesos.OperationID{Value: b.name("op")}
	}
	if wire.ID != nil {
		text += " as " + wire.ID.Value
	}
	if c := model.ConversionOf(wire); op.Flaw == "" {
		if b.left = b.left.Beyond(c.From); op.Do != cases.Grow && op.Do != cases.Shrink {
			b.left = b.left.Plus(c.To)
		}
	}
	b.operations, b.texts = append(b.operations, *wire), append(b.texts, flawed(text, op.Flaw))
	return true
}

func (b *builder) can(c mesos.FrameworkInfo_Capability_Type) bool {
	return b.framework == nil || b.framework.Can(c)
}

// owns reports whether a kind is reserved for the builder's own role. The operator owns all reservations.
func (b *builder) owns(k resources.Kind) bool {
	return reserved(k) && (b.framework == nil || k.Role() == b.role)
}

func (b *builder) reserve(op cases.Op) (*mesos.Offer_Operation, string) {
	source := unreserved
	if op.Reserved {
		source = func(k resources.Kind) bool {
			return reserved(k) && k.Role() != b.role && k.UsableBy(b.role) && b.can(mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT)
		}
	}
	set := b.carve(amounts(op.Resources, "cpus:1;mem:256"), source)
	if len(set) == 0 || b.role == "*" {
		return nil, ""
	}
	b.noteCut(op, set)
	reservation := b.owner.reservation(b.role, op.Label)
	switch model.Flaw(op.Flaw) {
	case model.OtherRole:
		reservation.Role = invented
	case "long-role":
		reservation.Role = strings.Repeat("r", model.LongestName+1)
	case model.OtherPrincipal:
		reservation.Principal = wire.ColleaguePrincipal
	case model.Static:
		reservation = resources.Reservation{Role: b.role, Static: true}
	case model.TooLarge:
		set = excess(resources.Kind{Name: "cpus"})
	}
	set = set.Map(func(k resources.Kind) resources.Kind { k.Reservations = k.Reservations.Push(reservation); return k })
	list := b.proto(set)
	if op.Flaw == "nothing" {
		list, set = b.proto(excess(set[0].Kind)), nil
		list[0].Scalar.Value = 0
	}
	return &mesos.Offer_Operation{Type: mesos.Offer_Operation_RESERVE, Reserve: &mesos.Offer_Operation_Reserve{Resources: list}}, fmt.Sprintf("reserves %.100v", set)
}

func (b *builder) unreserve(op cases.Op) (*mesos.Offer_Operation, string) {
	flaw := model.Flaw(op.Flaw)
	fit := func(k resources.Kind) bool {
		return b.owns(k) && k.Reservations.Top().Static == (flaw == model.Static) && k.IsVolume() == (flaw == model.HoldsVolume)
	}
	set := b.left.Where(fit)
	if len(set) == 0 {
		return nil, ""
	}
	stack := set[0].Reservations
	set = set.Where(func(k resources.Kind) bool { return k.Reservations == stack })
	if part := b.carve(amounts(op.Resources, ""), fit); len(part) > 0 {
		set = part
	} else if op.Resources != "" {
		b.instead("none of %s is reserved, so %v was unreserved", op.Resources, set)
	}
	b.noteCut(op, set)
	if flaw == model.TooLarge {
		set = excess(resources.Kind{Name: "cpus", Reservations: stack})
	}
	return &mesos.Offer_Operation{Type: mesos.Offer_Operation_UNRESERVE, Unreserve: &mesos.Offer_Operation_Unreserve{Resources: b.proto(set)}}, "unreserves " + set.String()
}

func (b *builder) create(op cases.Op) (*mesos.Offer_Operation, string) {
	source := b.owns
	if op.Flaw == string(model.Unreserved) {
		source = unreserved
	}
	disk := b.carve(amounts(op.Resources, "disk:64").Where(func(k resources.Kind) bool { return k.Name == "disk" }), source)
	if len(disk) == 0 {
		return nil, ""
	}
	b.noteCut(op, disk)
	volume := disk[0]
	id := b.name("v")
	volume.Volume, volume.Shared = b.owner.volume(id), op.Shared || op.Flaw == "twice"
	switch model.Flaw(op.Flaw) {
	case model.DuplicateID:
		taken := b.agent.Total.Where(func(k resources.Kind) bool { return k.IsVolume() && k.Role() == volume.Role() })
		if len(taken) == 0 {
			return nil, ""
		}
		volume.Volume.ID = taken[0].Volume.ID
	case model.BadID:
		volume.Volume.ID = "../" + id
	case model.TooLarge:
		volume = excess(volume.Kind)[0]
	case model.OtherPrincipal:
		volume.Volume.Principal = wire.ColleaguePrincipal
	case "absolute-path":
		volume.Volume.Path = "/" + id
	case "parent-path":
		volume.Volume.Path = "../" + id
	}
	set := resources.Of(volume)
	if op.Flaw != "" {
		b.unmade = set
	}
	list := b.proto(set)
	if op.Flaw == "twice" {
		list = append(list, list...)
	}
	return &mesos.Offer_Operation{Type: mesos.Offer_Operation_CREATE, Create: &mesos.Offer_Operation_Create{Volumes: list}}, fmt.Sprintf("creates %.100v", set)
}

// inUse reports whether a task has a volume: surely, or possibly.
func (b *builder) inUse(k resources.Kind, surely bool) bool {
	return slices.ContainsFunc(b.agent.Tasks, func(t *model.Task) bool { return t.Resources.Get(k).Milli > 0 && (!surely || t.Live()) })
}

func (b *builder) destroy(op cases.Op) (*mesos.Offer_Operation, string) {
	// Mesos counts a shared volume once for each offer that holds it, and then will not destroy it.
	volumes := b.left.Where(func(k resources.Kind) bool { return k.IsVolume() && !b.inUse(k, false) && (!k.Shared || !b.merged) })
	if op.Flaw == string(model.InUse) {
		volumes = b.agent.Total.Where(func(k resources.Kind) bool { return k.IsVolume() && b.inUse(k, true) })
	}
	if len(volumes) == 0 {
		return nil, ""
	}
	volume := volumes[0]
	if op.Flaw == "unknown-volume" {
		volume.Volume.ID = invented
	}
	set := resources.Of(volume)
	return &mesos.Offer_Operation{Type: mesos.Offer_Operation_DESTROY, Destroy: &mesos.Offer_Operation_Destroy{Volumes: b.proto(set)}}, "destroys " + set.String()
}

func (b *builder) resize(op cases.Op) (*mesos.Offer_Operation, string) {
	change := amounts(op.Resources, "disk:16")
	for _, volume := range b.left.Where(resources.Kind.IsVolume) {
		set, disk := resources.Of(volume), resources.Kind{Name: volume.Name, Reservations: volume.Reservations}
		if op.Do == cases.Shrink {
			less := min(change.Quantity("disk"), volume.Milli/2)
			if op.Flaw != "" {
				less = volume.Milli
			}
			b.noteCut(op, resources.Of(resources.Item{Kind: disk, Milli: less}))
			return &mesos.Offer_Operation{
				Type:         mesos.Offer_Operation_SHRINK_VOLUME,
				ShrinkVolume: &mesos.Offer_Operation_ShrinkVolume{Volume: b.proto(set)[0], Subtract: mesos.Value_Scalar{Value: float64(less) / 1000}},
			}, fmt.Sprintf("shrinks %v by %g", set, float64(less)/1000)
		}
		addition := b.carve(change, func(k resources.Kind) bool { return k == disk })
		if op.Flaw != "" {
			addition = excess(disk)
		}
		if len(addition) > 0 {
			b.noteCut(op, addition)
			return &mesos.Offer_Operation{
				Type:       mesos.Offer_Operation_GROW_VOLUME,
				GrowVolume: &mesos.Offer_Operation_GrowVolume{Volume: b.proto(set)[0], Addition: b.proto(addition)[0]},
			}, fmt.Sprintf("grows %v by %v", set, addition)
		}
	}
	return nil, ""
}

func (p *play) operateOnResources(s cases.Step) deed {
	ownOnly := s.Role != "" && s.Ops[0].Do != cases.Reserve && s.Ops[0].Flaw != string(model.Unreserved)
	build := func(a *model.Agent, counts map[string]int) *builder {
		b := &builder{owner: p.owner, agent: a, role: cmp.Or(s.Role, cases.DefaultRole), counts: counts}
		b.left, _ = a.Unused()
		if ownOnly {
			b.left = b.left.Where(func(k resources.Kind) bool { return k.Role() == s.Role })
		}
		if !b.convert(s.Ops[0]) {
			return nil
		}
		return b
	}
	// What an agent that is away has not confirmed need not last, and the ledger has no account for that.
	fits := func(a *model.Agent) bool { return a.Link == model.Connected && build(a, maps.Clone(p.counts)) != nil }
	if ownOnly && len(p.agents(s, fits)) == 0 {
		ownOnly = false
		p.instead("%s has nothing to %s, so another role's resources were taken", s.Role, s.Ops[0].Do)
	}
	a, ok := choose(s, p.agents(s, fits))
	if !ok {
		return skip("operate: no connected agent that it can mean has what %s", needsOf(s.Ops[0]))
	}
	b, id := build(a, p.counts), a.ID
	p.planned = append(p.planned, b.departures...)
	if s.Flaw != "" {
		id = invented
	}
	out := p.operatorCall(operatorCallFor(id, &b.operations[0]))
	if s.Ops[0].Flaw == string(model.OtherPrincipal) {
		out.request.As = wire.Colleague
	}
	return p.sending(flawed("the operator "+b.texts[0]+" on "+a.Name, s.Flaw), out)
}

// operatorCallFor is the operator's way to do what an operation does.
func operatorCallFor(agent string, op *mesos.Offer_Operation) *master.Call {
	id := mesos.AgentID{Value: agent}
	switch {
	case op.Reserve != nil:
		return &master.Call{Type: master.Call_RESERVE_RESOURCES, ReserveResources: &master.Call_ReserveResources{AgentID: id, Resources: op.Reserve.Resources}}
	case op.Unreserve != nil:
		return &master.Call{Type: master.Call_UNRESERVE_RESOURCES, UnreserveResources: &master.Call_UnreserveResources{AgentID: id, Resources: op.Unreserve.Resources}}
	case op.Create != nil:
		return &master.Call{Type: master.Call_CREATE_VOLUMES, CreateVolumes: &master.Call_CreateVolumes{AgentID: id, Volumes: op.Create.Volumes}}
	case op.Destroy != nil:
		return &master.Call{Type: master.Call_DESTROY_VOLUMES, DestroyVolumes: &master.Call_DestroyVolumes{AgentID: id, Volumes: op.Destroy.Volumes}}
	case op.GrowVolume != nil:
		return &master.Call{Type: master.Call_GROW_VOLUME, GrowVolume: &master.Call_GrowVolume{AgentID: &id, Volume: op.GrowVolume.Volume, Addition: op.GrowVolume.Addition}}
	}
	return &master.Call{Type: master.Call_SHRINK_VOLUME, ShrinkVolume: &master.Call_ShrinkVolume{AgentID: &id, Volume: op.ShrinkVolume.Volume, Subtract: op.ShrinkVolume.Subtract}}
}
