package model

import (
	"cmp"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/properties/eligibility"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// A Conversion is what an operation on reservations or volumes does.
type Conversion struct {
	From, To resources.Set
	Flaw     Flaw // as far as the operation alone shows it
	Volumes  bool // it is about volumes, and not reservations

	resizes bool
}

// ConversionOf reads an operation other than a launch.
func ConversionOf(op *mesos.Offer_Operation) Conversion {
	var c Conversion
	read := func(list ...mesos.Resource) resources.Set {
		set, err := resources.FromProto(list)
		c.Flag(BadResources, err != nil)
		return set
	}
	pop := func(k resources.Kind) resources.Kind { k.Reservations = k.Reservations.Pop(); return k }
	static := func(k resources.Kind) bool { return k.Reservations.Top().Static }
	badRole := func(k resources.Kind) bool { return k.Role() == "*" || !eligibility.ValidRole(k.Role()) }
	switch {
	case op.Reserve != nil:
		c.To = read(op.Reserve.Resources...)
		c.From = c.To.Map(pop)
		c.Flag(Unsure, len(c.To) == 0) // refused or not, it changes nothing
		c.Flag(NotDynamic, c.To.Any(unreserved) || c.To.Any(static))
		c.Flag(BadRole, c.To.Any(badRole))
	case op.Unreserve != nil:
		c.From = read(op.Unreserve.Resources...)
		c.To = c.From.Map(pop)
		c.Flag(Static, c.From.Any(static))
		c.Flag(NotDynamic, c.From.Any(unreserved))
		c.Flag(HoldsVolume, c.From.Any(resources.Kind.IsVolume))
	case op.Create != nil:
		c.To = read(op.Create.Volumes...)
		c.From = c.onVolumes(c.To)
		c.Flag(DuplicateID, len(c.To) < len(op.Create.Volumes))
	case op.Destroy != nil:
		c.From = read(op.Destroy.Volumes...)
		c.To = c.onVolumes(c.From)
	case op.GrowVolume != nil:
		volume, addition := read(op.GrowVolume.Volume), read(op.GrowVolume.Addition)
		c.resize(volume, addition.Quantity("disk"))
		c.From = c.From.Plus(addition)
		c.Flag(BadSize, len(addition) == 0)
	case op.ShrinkVolume != nil:
		volume, less := read(op.ShrinkVolume.Volume), resources.Milli(op.ShrinkVolume.Subtract.Value)
		disk := c.resize(volume, -less)
		c.To = c.To.Plus(resources.Of(resources.Item{Kind: disk, Milli: less}))
		c.Flag(BadSize, less <= 0 || less >= volume.Quantity("disk"))
	default:
		c.Flaw = UnknownType
	}
	return c
}

// Flag gives the conversion a flaw, unless it has one already.
func (c *Conversion) Flag(flaw Flaw, applies bool) {
	if applies && c.Flaw == "" {
		c.Flaw = flaw
	}
}

// onVolumes checks volumes, and returns the disk that they are made of.
func (c *Conversion) onVolumes(volumes resources.Set) resources.Set {
	c.Volumes = true
	c.Flag(NotVolume, volumes.Any(func(k resources.Kind) bool { return !k.IsVolume() }))
	c.Flag(Unreserved, volumes.Any(unreserved))
	c.Flag(BadID, volumes.Any(func(k resources.Kind) bool { return !validID(k.Volume.ID) }))
	return volumes.Map(func(k resources.Kind) resources.Kind {
		return resources.Kind{Name: k.Name, Reservations: k.Reservations}
	})
}

// resize changes the size of one volume, and returns the kind of disk that it is made of.
func (c *Conversion) resize(volume resources.Set, change int64) resources.Kind {
	disk := c.onVolumes(volume)
	c.Flag(SharedVolume, volume.Any(shared))
	c.Flag(NotVolume, len(volume) != 1)
	if len(volume) != 1 {
		return resources.Kind{}
	}
	c.resizes, c.From = true, volume
	c.To = resources.Of(resources.Item{Kind: volume[0].Kind, Milli: volume[0].Milli + change})
	return disk[0].Kind
}

// CheckOn adds the flaws that depend on what an agent has.
func (c *Conversion) CheckOn(a *Agent, op *mesos.Offer_Operation) {
	exists := func(made resources.Kind) bool {
		return a.Total.Any(func(k resources.Kind) bool {
			return k.Volume.ID == made.Volume.ID && k.Role() == made.Role()
		})
	}
	uses := func(t *Task) bool { return !t.Ending && !t.InDoubt() && len(t.Resources.Common(c.From)) > 0 }
	c.Flag(DuplicateID, op.Create != nil && c.To.Any(exists))
	c.Flag(InUse, op.Destroy != nil && slices.ContainsFunc(a.Tasks, uses))
}

// checkBy adds the flaws that depend on who asks.
func (c *Conversion) checkBy(f *Framework, role string, op *mesos.Offer_Operation) {
	principal := f.Info.GetPrincipal()
	if op.Reserve != nil {
		c.Flag(OtherRole, c.To.Any(func(k resources.Kind) bool { return k.Role() != role }))
		c.Flag(OtherPrincipal, c.To.Any(func(k resources.Kind) bool {
			return k.Reservations.Top().Principal != principal
		}))
	}
	if op.Create != nil {
		foreign := func(k resources.Kind) bool { return k.Volume.Principal != principal }
		c.Flag(OtherPrincipal, f.Info.Principal != nil && c.To.Any(foreign))
		c.Flag(Incapable, c.To.Any(shared) && !f.Can(mesos.FrameworkInfo_Capability_SHARED_RESOURCES))
	}
}

// convert changes the agent's resources.
func (a *Agent) convert(c Conversion) {
	a.Total = a.Total.Beyond(c.From).Plus(c.To)
	if c.From.Any(shared) {
		// Others may hold offers of it. If the operator's call rescinds those, it leaves its filter on them as on any.
		a.line.Round.rescinds = cmp.Or(a.line.Round.rescinds, Rescinded)
	}
	if c.Volumes {
		a.release(c.To, VolumeChanged)
	} else {
		a.release(c.To, ReservationFreed)
	}
}

// OperationOf returns the agent and the operation that an operator call stands for, or nil if it stands for none.
func OperationOf(call *master.Call) (agent string, op *mesos.Offer_Operation) {
	op = &mesos.Offer_Operation{}
	if c := call.ReserveResources; c != nil {
		agent, op.Reserve = c.AgentID.Value, &mesos.Offer_Operation_Reserve{Resources: c.Resources}
	} else if c := call.UnreserveResources; c != nil {
		agent, op.Unreserve = c.AgentID.Value, &mesos.Offer_Operation_Unreserve{Resources: c.Resources}
	} else if c := call.CreateVolumes; c != nil {
		agent, op.Create = c.AgentID.Value, &mesos.Offer_Operation_Create{Volumes: c.Volumes}
	} else if c := call.DestroyVolumes; c != nil {
		agent, op.Destroy = c.AgentID.Value, &mesos.Offer_Operation_Destroy{Volumes: c.Volumes}
	} else if c := call.GrowVolume; c != nil {
		agent = c.AgentID.GetValue()
		op.GrowVolume = &mesos.Offer_Operation_GrowVolume{Volume: c.Volume, Addition: c.Addition}
	} else if c := call.ShrinkVolume; c != nil {
		agent = c.AgentID.GetValue()
		op.ShrinkVolume = &mesos.Offer_Operation_ShrinkVolume{Volume: c.Volume, Subtract: c.Subtract}
	} else {
		return "", nil
	}
	return agent, op
}

func (set *AgentSet) operatorConverts(x *Exchange) {
	id, op := OperationOf(x.OperatorCall)
	a := set.Agent(id)
	if op == nil || a == nil || a.Link >= Unreachable {
		return
	}
	set.line.Round.rescinds = Converted // even if it is refused in the end
	if x.OK() {
		c := ConversionOf(op)
		c.Flaw = ""
		a.convert(c)
		set.line.emit(ResourcesConverted{c, a, nil})
	}
}
