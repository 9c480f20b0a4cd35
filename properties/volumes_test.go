package properties_test

import (
	"slices"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"
)

func create(text string) mesos.Offer_Operation  { return calls.OpCreate(res(text)...) }
func destroy(text string) mesos.Offer_Operation { return calls.OpDestroy(res(text)...) }

func grow(volume string, megabytes float64) mesos.Offer_Operation {
	addition := res("disk(web):1")[0]
	addition.Scalar.Value = megabytes
	return calls.OpGrowVolume(res(volume)[0], addition)
}

func shrink(volume string, megabytes float64) mesos.Offer_Operation {
	return calls.OpShrinkVolume(res(volume)[0], mesos.Value_Scalar{Value: megabytes})
}

var validVolumes = map[string]conversion{
	"CREATE":        {create("disk(web)[v3]:10"), "disk(web):50", "disk(web):40 disk(web)[v3]:10"},
	"DESTROY":       {destroy("disk(web)[v1]:20"), "disk(web):50 disk(web)[v1]:20", "disk(web):70"},
	"GROW_VOLUME":   {grow("disk(web)[v1]:20", 5), "50 disk(web)[v1]:20", "45 disk(web)[v1]:25"},
	"SHRINK_VOLUME": {shrink("disk(web)[v1]:20", 5), "50 disk(web)[v1]:20", "55 disk(web)[v1]:15"},
}

// invalidVolumes are invalid on a stocked agent, whoever makes them.
var invalidVolumes = map[string]mesos.Offer_Operation{
	"bad-resources":             calls.OpCreate(negated("disk(web)[v3]:10")...),
	"not-a-volume":              create("disk(web):10"),
	"not-a-volume, DESTROY":     destroy("disk(web):10"),
	"unreserved":                create("disk[v3]:10"),
	"bad-id":                    create("disk(web)[a/b]:10"),
	"duplicate-id":              create("disk(web)[v1]:10"),
	"duplicate-id, in one call": create("disk(web)[v3]<shared>:10 disk(web)[v3]<shared>:10"),
	"in-use":                    destroy("disk(web)[v2]<shared>:10"),
	"shared":                    grow("disk(web)[v2]<shared>:10", 5),
	"shared, SHRINK_VOLUME":     shrink("disk(web)[v2]<shared>:10", 5),
	"bad-size":                  grow("disk(web)[v1]:20", 0),
	"bad-size, by nothing":      shrink("disk(web)[v1]:20", 0),
	"bad-size, to nothing":      shrink("disk(web)[v1]:20", 20),
	"too-large":                 create("disk(web)[v3]:51"),
	"too-large, GROW_VOLUME":    grow("disk(web)[v1]:20", 51),
	"too-large, no such volume": destroy("disk(web)[v3]:10"),
}

// notCreated has the rows of a CREATE that is invalid because of who makes it.
func notCreated(flaw, volume string, option func(*mesos.FrameworkInfo)) table {
	return twins("volumes.invalid-refused", "applied", flaw, func(s *story, broken bool) {
		const disk = all + " disk(web):10"
		s.offeredWith(disk, option)
		s.f.Accepts(s.o, create(volume))
		s.listsTotal(pick(broken, all+" "+volume, disk))
		s.expireIf(broken)
		s.offer(disk)
	})
}

var volumeRows = slices.Concat(
	forEach(invalidVolumes, func(flaw string, op mesos.Offer_Operation) table {
		return slices.Concat(
			ignored("volumes.invalid-refused", "applied", flaw, op),
			refusedToOperator("volumes.operator-calls", flaw, op),
		)
	}),
	notCreated("incapable", "disk(web)[v1]<shared>:10", noSharing),
	notCreated("other-principal", "disk(web)[v1]:10", func(info *mesos.FrameworkInfo) { info.Principal = new("f") }),

	forEach(validVolumes, func(name string, c conversion) table {
		return slices.Concat(
			applied("volumes", name, c),
			twins("volumes.reoffered", "not-offered", name, func(s *story, broken bool) {
				s.stocked()
				s.f.Accepts(s.o, c.op)
				s.listsTotal(all + c.stock())
				s.expireIf(broken)
				s.offer(rest + c.stock())
			}).saying("disk(web)"),
		)
	}),
	fails("volumes.reoffered", "not-offered", "only what a shrink has freed", func(s *story) {
		s.shrinkLosing(shrinkBy5, shrunkDisk, " disk(web):50 disk(web)[v1]:15")
	}).saying("disk(web):5 are free"),
	either("volumes.operator-calls", "the task on a volume may have ended", func(s *story, does bool) {
		s.offeredWith(all + " disk(web)[v1]:20")
		s.t = s.a.Task("t1", quarter+" disk(web)[v1]:20")
		s.f.Accepts(s.o, calls.OpLaunch(s.t))
		s.f.Updated(s.t, mesos.TASK_RUNNING)
		s.offer(rest)
		s.killUnheard()
		s.operate(s.a.AgentID(), destroy("disk(web)[v1]:20")).Gets(pick(does, 202, 400))
	}),
	either("volumes.reoffered", "a shared volume that is in use is offered", func(s *story, does bool) {
		s.offeredWith(withSharedVolume)
		s.t = s.a.Task("t1", quarter+" "+sharedVolume)
		s.f.Accepts(s.o, calls.OpLaunch(s.t))
		s.f.Updated(s.t, mesos.TASK_RUNNING)
		s.offer(pick(does, rest+" "+sharedVolume, rest))
	}),

	twins("volumes.shared-needs-capability", "offered", "a shared volume", func(s *story, broken bool) {
		s.a, s.f = s.Agent(withSharedVolume), s.Subscribe("f", noSharing)
		s.offer(pick(broken, withSharedVolume, all))
	}),
)
