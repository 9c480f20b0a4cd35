package cases

import (
	"fmt"
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	mastercalls "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// The operations on persistent volumes.
const (
	Create  Action = "create"
	Destroy Action = "destroy"
	Grow    Action = "grow"
	Shrink  Action = "shrink"
)

// Their flaws.
const (
	Unreserved    Flaw = "unreserved"
	AbsolutePath  Flaw = "absolute-path"
	ParentPath    Flaw = "parent-path"
	Twice         Flaw = "twice"
	UnknownVolume Flaw = "unknown-volume"
	InUse         Flaw = "in-use"
	BadSize       Flaw = "bad-size"
)

func init() {
	define(definitions{
		Create: {
			Meaning: "Creates a volume on reserved disk.",
			Fields:  "resources shared feedback",
			Flaws: []Flaw{
				Unreserved, DuplicateID, BadID, TooLarge, AbsolutePath, ParentPath, Twice, OtherPrincipal,
			},
			Risky:      staysUnacknowledged,
			Impossible: checkOnlyDisk,
			Moves: []move{
				{drawCreate, in{"volumes": 4, "restarts": 1, "upgrades": 2}},
				{drawUseVolume, in{"volumes": 2}},
				{drawShareVolume, in{"volumes": 2}},
			},
			Build: conversion(buildCreate, true), BuiltFrom: "reserved disk",
			Stage:  FreeingResources,
			Survey: surveyResources("volumes", resources.Kind.IsVolume, mastercalls.DestroyVolumes),
		},
		Destroy: {
			Meaning: "Destroys a volume.",
			Fields:  "feedback",
			Flaws:   []Flaw{UnknownVolume, InUse},
			Risky: func(p *Planner, s Step) bool {
				return staysUnacknowledged(p, s) || slices.ContainsFunc(p.Agents, offersSharedTwice)
			},
			Moves: []move{{drawChangeVolume, in{"volumes": 5}}, {drawDestroyShared, in{"volumes": 1}}},
			Build: conversion(buildDestroy, true), BuiltFrom: "a volume that is not in use",
		},
		Grow: {
			Meaning:    "Grows a volume.",
			Fields:     "resources feedback",
			Flaws:      []Flaw{TooLarge},
			Needs:      history.ResizeVolumes,
			Risky:      staysUnacknowledged,
			Impossible: checkOnlyDisk,
			Build:      conversion(buildGrow, false), BuiltFrom: "a volume, and more reserved disk",
		},
		Shrink: {
			Meaning:    "Shrinks a volume.",
			Fields:     "resources feedback",
			Flaws:      []Flaw{BadSize},
			Needs:      history.ResizeVolumes,
			Risky:      staysUnacknowledged,
			Impossible: checkOnlyDisk,
			Moves:      []move{{drawShrinkWhole, in{"volumes": 1}}},
			Build:      conversion(buildShrink, false), BuiltFrom: "a volume",
		},
	})
}

func checkOnlyDisk(r *review, s Step) {
	for _, item := range amounts(s.Ops[0].Resources) {
		r.require(item.Name == "disk", ".resources", "%s takes only disk", s.Do)
	}
}

func buildCreate(b *builder, op Op) (mesos.Offer_Operation, string) {
	source := b.owns
	if op.Flaw == Unreserved {
		source = unreserved
	}
	disk := b.carve(amounts(op.Resources, "disk:64"), source).Where(func(k resources.Kind) bool {
		return k.Name == "disk"
	})
	fits(len(disk) > 0)
	b.noteCut(op, disk)
	fits(!b.avoids(volumeOfLongRole) || len(disk[0].Role()) <= model.LongestName)
	volume, id := disk[0], b.name("v")
	volume.Volume, volume.Shared = b.Owner.volume(id), op.Shared || op.Flaw == Twice
	switch op.Flaw {
	case DuplicateID:
		taken := b.agent.Total.Where(func(k resources.Kind) bool { return k.IsVolume() && k.Role() == volume.Role() })
		fits(len(taken) > 0)
		volume.Volume.ID = taken[0].Volume.ID
	case BadID:
		volume.Volume.ID = "../" + id
	case TooLarge:
		volume = excess(volume.Kind)[0]
	case OtherPrincipal:
		volume.Volume.Principal = b.Owner.Colleague
	case AbsolutePath:
		volume.Volume.Path = "/" + id
	case ParentPath:
		volume.Volume.Path = "../" + id
	}
	set := resources.Of(volume)
	if op.Flaw != "" {
		b.unmade = set
	}
	list := b.proto(set)
	return calls.OpCreate(append(list, when(op.Flaw == Twice, list)...)...), fmt.Sprintf("creates %.100v", set)
}

// inUse reports whether a task has a volume: surely, or possibly.
func (b *builder) inUse(k resources.Kind, surely bool) bool {
	return slices.ContainsFunc(b.agent.Tasks, func(t *model.Task) bool {
		return t.Resources.Get(k).Milli > 0 && (!surely || t.Live())
	})
}

func buildDestroy(b *builder, op Op) (mesos.Offer_Operation, string) {
	volumes := b.left.Where(func(k resources.Kind) bool {
		// Mesos counts a shared volume once for each offer that holds it, and then will not destroy it.
		return k.IsVolume() && !b.inUse(k, false) && (!k.Shared || !b.merged)
	})
	if op.Flaw == InUse {
		volumes = b.agent.Total.Where(func(k resources.Kind) bool { return k.IsVolume() && b.inUse(k, true) })
	}
	fits(len(volumes) > 0)
	volume := volumes[0]
	if op.Flaw == UnknownVolume {
		volume.Volume.ID = invented
	}
	set := resources.Of(volume)
	return calls.OpDestroy(b.proto(set)...), "destroys " + set.String()
}

// offersSharedTwice reports whether a DESTROY may have to rescind an offer of a shared volume, which can abort Mesos.
func offersSharedTwice(a *model.Agent) bool {
	shared := func(k resources.Kind) bool { return k.Shared }
	return len(those(a.Held, func(o *model.Offer) bool { return o.Resources.Any(shared) })) > 1
}

func buildGrow(b *builder, op Op) (mesos.Offer_Operation, string) {
	var volume, addition resources.Set
	for _, item := range b.left.Where(resources.Kind.IsVolume) {
		disk := resources.Kind{Name: item.Name, Reservations: item.Reservations}
		volume = resources.Of(item)
		addition = b.carve(amounts(op.Resources, "disk:16"), func(k resources.Kind) bool { return k == disk })
		if op.Flaw == TooLarge {
			addition = excess(disk)
		}
		if len(addition) > 0 {
			break
		}
	}
	fits(len(addition) > 0)
	b.noteCut(op, addition)
	return calls.OpGrowVolume(b.proto(volume)[0], b.proto(addition)[0]), fmt.Sprintf("grows %v by %v", volume, addition)
}

func buildShrink(b *builder, op Op) (mesos.Offer_Operation, string) {
	avoided := b.avoids(shrinkBesideFreeDisk) && b.framework != nil && op.Flaw == ""
	volume := resources.Set(first(b.left.Where(func(k resources.Kind) bool {
		spare := b.left.Get(resources.Kind{Name: k.Name, Reservations: k.Reservations})
		return k.IsVolume() && (!avoided || spare.Milli == 0)
	})))
	fits(len(volume) > 0)
	milli := min(amounts(op.Resources, "disk:16").Quantity("disk"), volume[0].Milli/2)
	if op.Flaw == BadSize {
		milli = volume[0].Milli
	}
	less := float64(milli) / 1000
	b.noteCut(op, resources.Of(resources.Scalar("disk", less)))
	operation := calls.OpShrinkVolume(b.proto(volume)[0], mesos.Value_Scalar{Value: less})
	return operation, fmt.Sprintf("shrinks %v by %g", volume, less)
}

func drawCreate(g *generator) {
	op := Op{Do: Create, Resources: maybe(g, 40, "disk:1", "disk:1000000", "disk:0.5")}
	op.Flaw = maybe(g, 45, DuplicateID, g.flaw(100, Create), g.flaw(100, Create))
	if op.Flaw == DuplicateID {
		g.needVolume()
		g.accept(Step{Ops: []Op{op}})
		return
	}
	g.accept(Step{Ops: []Op{{Do: Reserve, Resources: withDisk}, op}})
}

func (g *generator) needVolume() {
	if g.volumes <= 0 {
		g.accept(Step{Ops: []Op{{Do: Reserve, Resources: withDisk}, {Do: Create}}})
	}
}

func (g *generator) launchOnVolume() {
	op := g.task()
	op.Volume = true
	g.accept(Step{Offers: []string{"same-agent"}, Ops: []Op{op}})
}

func drawUseVolume(g *generator) {
	g.needVolume()
	g.launchOnVolume()
	drawEndTask(g)
}

func drawShareVolume(g *generator) {
	g.accept(Step{Ops: []Op{{Do: Reserve, Resources: withDisk}, {Do: Create, Shared: true}}})
	if g.chance(50) {
		g.subscribeAs(Step{Roles: []string{"web", "batch"}, Without: []string{"shared-resources"}})
		drawDeclineAll(g)
	}
	for range g.below(3) {
		g.launchOnVolume()
	}
}

func (g *generator) volumeChange() Op {
	g.needVolume()
	if g.chance(8) {
		return Op{Do: Unreserve, Flaw: HoldsVolume}
	}
	op := Op{Do: oneOf(g, Destroy, Grow, Shrink)}
	op.Flaw = g.flaw(25, op.Do)
	if op.Flaw == InUse {
		g.launchOnVolume()
	}
	return op
}

func drawChangeVolume(g *generator) { g.accept(Step{Ops: []Op{g.volumeChange()}}) }

// drawShrinkWhole shrinks a volume that has all of its reservation's disk.
func drawShrinkWhole(g *generator) {
	g.accept(Step{Ops: []Op{{Do: Reserve, Resources: withDisk}, {Do: Create, Resources: "disk:1000000"}}})
	g.accept(Step{Ops: []Op{{Do: Shrink}}})
}

// drawDestroyShared gets a shared volume into the offers of two frameworks, and then has it destroyed.
func drawDestroyShared(g *generator) {
	if !g.shape.Stepped() { // an allocator that runs meanwhile aborts Mesos, which has a pinned case
		return
	}
	g.accept(Step{Ops: []Op{{Do: Launch}, {Do: Reserve, Resources: withDisk}, {Do: Create, Shared: true}}})
	g.subscribeAs(Step{Roles: []string{oneOf(g, "web", "web", "web/api")}})
	g.add(Step{Do: Kill})
	if destroy := (Op{Do: Destroy}); g.chance(25) {
		g.operate(destroy)
	} else {
		g.accept(Step{Ops: []Op{destroy}})
	}
}
