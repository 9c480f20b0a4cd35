package model

import (
	"cmp"
	"fmt"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// The flaws of an operation on reservations or volumes.
const (
	NotDynamic   Flaw = "not-dynamic"
	Static       Flaw = "static"
	OtherRole    Flaw = "other-role"
	HoldsVolume  Flaw = "holds-volume"
	NotVolume    Flaw = "not-a-volume"
	Unreserved   Flaw = "unreserved"
	Incapable    Flaw = "incapable"
	InUse        Flaw = "in-use"
	SharedVolume Flaw = "shared"
	BadSize      Flaw = "bad-size"
	UnknownAgent Flaw = "unknown-agent"
)

// A Conversion is what an operation on reservations or volumes does.
type Conversion struct {
	From, To resources.Set
	Flaw     Flaw // as far as the operation alone shows it
	volumes  bool
	resizes  bool
}

// ConversionOf reads an operation other than a launch.
func ConversionOf(op *mesos.Offer_Operation) Conversion {
	var c Conversion
	read := func(list ...mesos.Resource) resources.Set {
		set, err := resources.FromProto(list)
		c.flag(BadResources, err != nil)
		return set
	}
	pop := func(k resources.Kind) resources.Kind { k.Reservations = k.Reservations.Pop(); return k }
	static := func(k resources.Kind) bool { return k.Reservations.Top().Static }
	switch {
	case op.Reserve != nil:
		c.To = read(op.Reserve.Resources...)
		c.From = c.To.Map(pop)
		c.flag(Unsure, len(c.To) == 0) // refused or not, it changes nothing
		c.flag(NotDynamic, c.To.Any(unreserved) || c.To.Any(static))
		c.flag(BadRole, c.To.Any(func(k resources.Kind) bool { return k.Role() == "*" || !validRole(k.Role()) }))
	case op.Unreserve != nil:
		c.From = read(op.Unreserve.Resources...)
		c.To = c.From.Map(pop)
		c.flag(Static, c.From.Any(static))
		c.flag(NotDynamic, c.From.Any(unreserved))
		c.flag(HoldsVolume, c.From.Any(resources.Kind.IsVolume))
	case op.Create != nil:
		c.To = read(op.Create.Volumes...)
		c.From = c.onVolumes(c.To)
		c.flag(DuplicateID, len(c.To) < len(op.Create.Volumes))
	case op.Destroy != nil:
		c.From = read(op.Destroy.Volumes...)
		c.To = c.onVolumes(c.From)
	case op.GrowVolume != nil:
		volume, addition := read(op.GrowVolume.Volume), read(op.GrowVolume.Addition)
		c.resize(volume, addition.Quantity("disk"))
		c.From = c.From.Plus(addition)
		c.flag(BadSize, len(addition) == 0)
	case op.ShrinkVolume != nil:
		volume, less := read(op.ShrinkVolume.Volume), resources.Milli(op.ShrinkVolume.Subtract.Value)
		disk := c.resize(volume, -less)
		c.To = c.To.Plus(resources.Of(resources.Item{Kind: disk, Milli: less}))
		c.flag(BadSize, less <= 0 || less >= volume.Quantity("disk"))
	default:
		c.Flaw = UnknownType
	}
	return c
}

// flag gives the conversion a flaw, unless it has one already.
func (c *Conversion) flag(flaw Flaw, applies bool) {
	if applies && c.Flaw == "" {
		c.Flaw = flaw
	}
}

// onVolumes checks volumes, and returns the disk that they are made of.
func (c *Conversion) onVolumes(volumes resources.Set) resources.Set {
	c.volumes = true
	c.flag(NotVolume, volumes.Any(func(k resources.Kind) bool { return !k.IsVolume() }))
	c.flag(Unreserved, volumes.Any(unreserved))
	c.flag(BadID, volumes.Any(func(k resources.Kind) bool { return !validID(k.Volume.ID) }))
	return volumes.Map(func(k resources.Kind) resources.Kind {
		return resources.Kind{Name: k.Name, Reservations: k.Reservations}
	})
}

// resize changes the size of one volume, and returns the kind of disk that it is made of.
func (c *Conversion) resize(volume resources.Set, change int64) resources.Kind {
	disk := c.onVolumes(volume)
	c.flag(SharedVolume, volume.Any(shared))
	c.flag(NotVolume, len(volume) != 1)
	if len(volume) != 1 {
		return resources.Kind{}
	}
	c.resizes, c.From = true, volume
	c.To = resources.Of(resources.Item{Kind: volume[0].Kind, Milli: volume[0].Milli + change})
	return disk[0].Kind
}

// Apply returns a set after the conversion.
func (c Conversion) Apply(set resources.Set) resources.Set { return set.Beyond(c.From).Plus(c.To) }

// checkOn adds the flaws that depend on what the agent has.
func (c *Conversion) checkOn(a *Agent, op *mesos.Offer_Operation) {
	if op.Create != nil {
		c.flag(DuplicateID, c.To.Any(func(made resources.Kind) bool {
			return a.Total.Any(func(k resources.Kind) bool { return k.Volume.ID == made.Volume.ID && k.Role() == made.Role() })
		}))
	}
	if op.Destroy != nil {
		c.flag(InUse, slices.ContainsFunc(a.Tasks, func(t *Task) bool {
			return !t.Ending && !t.InDoubt() && len(t.Resources.Common(c.From)) > 0
		}))
	}
}

// convert follows one operation of an ACCEPT.
func (l *Model) convert(a *Accept, op *mesos.Offer_Operation) {
	f, c := a.Framework, ConversionOf(op)
	if a.Flaw != "" {
		l.operation(a, op, BadOffers)
		return
	}
	if op.Reserve != nil {
		c.flag(OtherRole, c.To.Any(func(k resources.Kind) bool { return k.Role() != a.role }))
		c.flag(OtherPrincipal, c.To.Any(func(k resources.Kind) bool { return k.Reservations.Top().Principal != f.Info.GetPrincipal() }))
	}
	if op.Create != nil && f.Info.Principal != nil {
		c.flag(OtherPrincipal, c.To.Any(func(k resources.Kind) bool { return k.Volume.Principal != f.Info.GetPrincipal() }))
	}
	c.flag(Incapable, op.Create != nil && c.To.Any(shared) && !f.Can(mesos.FrameworkInfo_Capability_SHARED_RESOURCES))
	c.checkOn(a.agent, op)
	c.flag(TooLarge, !a.left.Contains(c.From))
	if c.Flaw == "" {
		if a.left = a.left.Beyond(c.From); !c.resizes { // a resized volume cannot be used in the same ACCEPT
			a.left = a.left.Plus(c.To)
		}
		l.applyConversion(a.agent, c, a.role, a.Offers)
	}
	l.oweTotal(c.promise(), a.agent)
	l.operation(a, op, c.Flaw)
}

// applyConversion follows an operation that a role made on some offers.
func (l *Model) applyConversion(a *Agent, c Conversion, role string, used []*Offer) {
	a.Total = c.Apply(a.Total)
	if destroyed := c.From.Where(shared); len(destroyed) > 0 {
		// Others may hold offers of it. If the operator's call rescinds those, it leaves its filter on them as on any.
		l.step().rescind = cmp.Or(l.step().rescind, Rescinded)
		for _, o := range a.Held {
			if volumes := o.Resources.Common(destroyed); len(volumes) > 0 && !slices.Contains(used, o) {
				o.destroyer, l.step().recalled = role, l.step().recalled.Plus(volumes)
			}
		}
	}
	cause := ReservationFreed
	if c.volumes {
		cause = VolumeChanged
	}
	l.release(a, c.To, cause)
}

func (c Conversion) promise() Promise {
	switch {
	case c.Flaw == Static:
		return StaticReservationKept
	case c.volumes && c.Flaw != "":
		return BadVolumeIgnored
	case c.volumes:
		return VolumeApplied
	case c.Flaw != "":
		return BadReservationIgnored
	}
	return ReservationApplied
}

// oweTotal asks that the master's account of an agent's resources come to agree with the ledger's.
func (l *Model) oweTotal(p Promise, a *Agent) {
	l.oweState(p, master.Call_GET_AGENTS, func(r *master.Response) string {
		listed, _ := resources.FromProto(listedAgent(r.GetAgents, a.ID).GetTotalResources())
		if listed.Equal(a.Total) {
			return ""
		}
		return fmt.Sprintf("%v is listed with %v where it should have %v", a, listed.Beyond(a.Total), a.Total.Beyond(listed))
	}).unless(func() bool { return a.Link != Connected })
}

// OperationOf returns the agent and the operation that an operator call stands for, or nil if it stands for none.
func OperationOf(call *master.Call) (agent string, op *mesos.Offer_Operation) {
	switch {
	case call.ReserveResources != nil:
		c := call.ReserveResources
		return c.AgentID.Value, &mesos.Offer_Operation{Reserve: &mesos.Offer_Operation_Reserve{Resources: c.Resources}}
	case call.UnreserveResources != nil:
		c := call.UnreserveResources
		return c.AgentID.Value, &mesos.Offer_Operation{Unreserve: &mesos.Offer_Operation_Unreserve{Resources: c.Resources}}
	case call.CreateVolumes != nil:
		c := call.CreateVolumes
		return c.AgentID.Value, &mesos.Offer_Operation{Create: &mesos.Offer_Operation_Create{Volumes: c.Volumes}}
	case call.DestroyVolumes != nil:
		c := call.DestroyVolumes
		return c.AgentID.Value, &mesos.Offer_Operation{Destroy: &mesos.Offer_Operation_Destroy{Volumes: c.Volumes}}
	case call.GrowVolume != nil:
		c := call.GrowVolume
		return c.AgentID.GetValue(), &mesos.Offer_Operation{GrowVolume: &mesos.Offer_Operation_GrowVolume{Volume: c.Volume, Addition: c.Addition}}
	case call.ShrinkVolume != nil:
		c := call.ShrinkVolume
		return c.AgentID.GetValue(), &mesos.Offer_Operation{ShrinkVolume: &mesos.Offer_Operation_ShrinkVolume{Volume: c.Volume, Subtract: c.Subtract}}
	}
	return "", nil
}

func (l *Model) operatorConversion(x *Exchange) {
	id, op := OperationOf(x.OperatorCall)
	if op == nil {
		return
	}
	a, c, subject := l.agent(id), ConversionOf(op), ReservationCalls
	if c.volumes {
		subject = VolumeCalls
	}
	if a == nil || a.Link >= Unreachable {
		l.rule(x, subject, UnknownAgent)
		return
	}
	l.step().rescind = Converted
	least, most := a.Unused()
	c.checkOn(a, op)
	c.flag(TooLarge, !most.Contains(c.From))
	// An allocator that runs by itself may offer the resources again before the operation gets them.
	c.flag(Unsure, !least.Contains(c.From) || !l.Start.Stepped || a.Link != Connected)
	c.flag(Unsure, c.To.Any(func(k resources.Kind) bool { return len(k.Role()) > LongestName }))
	if l.step().Race {
		c.Flaw = Unsure
	}
	if l.rule(x, subject, c.Flaw) {
		c.Flaw = ""
		l.applyConversion(a, c, ByOperator, nil)
		l.oweTotal(c.promise(), a)
	}
}
