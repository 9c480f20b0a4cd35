package properties_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	operator "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

// A defectStory shows a known defect. If miss is set it shows a near miss: a like symptom, without the cause.
type defectStory = func(s *story, miss bool)

// defectStories has the stories of all known defects, by id. What follows a comma tells those of one defect apart.
var defectStories = []map[string]defectStory{crashDefects(), offerDefects, taskDefects, callDefects, operatorDefects,
	eventDefects}

func violationsIn(tell defectStory, miss bool) []properties.Violation {
	s := newStory()
	tell(s, miss)
	return judged(s.history()).Violations
}

func TestEveryKnownDefectExcusesItsStoryAndNotItsNearMiss(t *testing.T) {
	stories := map[string]defectStory{}
	for _, some := range defectStories {
		maps.Copy(stories, some)
	}
	for _, d := range known.Apache() {
		excused := func(v properties.Violation) bool { return known.List{d}.Match(v) != nil }
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(stories)), func(n string) bool { return kindOf(n) != d.ID })
		if len(names) == 0 {
			t.Errorf("%s needs a story in defectStories", d.ID)
		}
		for _, name := range names {
			t.Run(name, func(t *testing.T) {
				if found := violationsIn(stories[name], false); !slices.ContainsFunc(found, excused) {
					t.Errorf("it excuses none of %+v", found)
				}
				if found := violationsIn(stories[name], true); len(found) == 0 || slices.ContainsFunc(found, excused) {
					t.Errorf("the near miss must fail, and not be excused; got %+v", found)
				}
			})
			delete(stories, name)
		}
	}
	for name := range stories {
		t.Errorf("%s is the story of no known defect", name)
	}
}

var shrinkBy5 = shrink("disk(web)[v1]:20", 5)

const shrunkDisk = " disk(web):55 disk(web)[v1]:15"

// shrinkLosing has f change a volume, after which some of the disk is not offered.
func (s *story) shrinkLosing(op mesos.Offer_Operation, total, offered string) {
	s.offeredWith(all + " disk(web):50 disk(web)[v1]:20")
	s.f.Accepts(s.o, op)
	s.listsTotal(all + total)
	s.offer(all + offered)
	s.Subscribe("probe", takesAnySize)
	s.Expire()
}

const grown = "cpus:5 mem:4096"

// grow restarts a with one more CPU and one more attribute.
func (s *story) grow() {
	s.Fault(s.a.Name, history.Kill)
	s.listsInactive()
	s.Settle()
	s.Fault(s.a.Name, history.Grow)
	s.Fault(s.a.Name, history.Restart)
	s.listsTotal(grown)
}

func (s *story) growUnderSuppression(refuseSeconds float64) {
	s.offered()
	s.f.Sends(calls.Suppress())
	s.filter(refuseSeconds)
	s.grow()
}

// withholdParts has resources in two parts declined, and then passed over.
func (s *story) withholdParts(parts string) {
	s.offeredWith(parts)
	s.f.Declines(s.o)
	s.passOverIf(true, parts)
}

var offerDefects = map[string]defectStory{
	"MESOS-7882": func(s *story, miss bool) { // the near miss keeps the offer of the agent that is scheduled
		b, other := s.twoAgents()
		if miss {
			s.schedule(s.a.Machine())
			s.Expire()
			return
		}
		s.scheduleAgent(all)
		s.f.Rescinded(other)
		s.f.Offered(b, all)
	},
	"MESOS-9616": func(s *story, miss bool) { // the near miss hides what a task has freed
		if miss {
			s.running()
			s.filter(hour)
			s.kill(s.t)
			s.f.Updated(s.t, mesos.TASK_KILLED)
			s.passOverIf(true, all)
			return
		}
		s.offered()
		s.f.Accepts(s.o, reserveCPU()).Refusing(hour)
		s.listsTotal(withReservedCPU)
		s.passOverIf(true, withReservedCPU)
	},
	"MESOS-9856": func(s *story, miss bool) { // the near miss has no REVIVE
		s.offeredWith("cpus(web,static):1", twoRoles)
		s.filter(hour)
		if !miss {
			s.f.Sends(calls.ReviveWith([]string{"db"}))
		}
		s.offer("cpus(web,static):1")
	},
	"MESOS-9124": func(s *story, miss bool) { // the near miss has no filter
		s.growUnderSuppression(pick(miss, 0.0, hour))
		s.offer(grown)
	},
	"MESOS-9554": func(s *story, miss bool) { // in the near miss the other framework can see them
		s.offeredWith(refinedCPU, inRoleWebA)
		s.Subscribe("g", inRoleWebA, pick(miss, noSharing, noRefinement))
		s.f.Declines(s.o)
		s.Expire()
	},
	"MC-4, more is missing": func(s *story, miss bool) {
		s.shrinkLosing(shrinkBy5, shrunkDisk, pick(miss, " disk(web):49", " disk(web):50")+" disk(web)[v1]:15")
	},
	"MC-4, nothing was shrunk": func(s *story, miss bool) {
		if miss {
			s.shrinkLosing(destroy("disk(web)[v1]:20"), " disk(web):70", " disk(web):65")
			return
		}
		s.shrinkLosing(shrinkBy5, shrunkDisk, " disk(web):50 disk(web)[v1]:15")
	},
	"MC-5": func(s *story, miss bool) { // in the near miss the other framework gets to use the offer
		s.offered()
		owner := s.f
		s.f = s.Subscribe("g")
		s.launch()
		if miss {
			s.f.Updated(s.t, mesos.TASK_RUNNING)
			return
		}
		s.f.Told(s.t, mesos.TASK_LOST, mesos.REASON_INVALID_OFFERS)
		s.GetFrameworks(owner.Listed(), s.f.Listed())
		owner.Offered(s.a, all)
	},
	"MC-6": func(s *story, miss bool) { // the near miss loses the answer of the framework that holds it
		inverse := s.inverseOffered()
		g := s.Subscribe("g")
		pick(miss, s.f, g).Sends(calls.DeclineInverseOffers(inverse.OfferID))
		s.GetFrameworks(s.f.Listed(s.o), g.Listed())
		s.listsDraining(s.a.Machine())
		s.Expire()
	},
	"MC-14": func(s *story, miss bool) { // in the near miss the agent is back before it is scheduled
		s.running()
		s.deactivate()
		s.f.Rescinded(s.o)
		if !miss {
			s.schedule(s.a.Machine())
		}
		s.Settle()
		s.reactivate()
		if miss {
			s.offer(rest)
			s.scheduleAgent(rest)
		} else {
			s.offerWithWindow(rest)
		}
		s.Expire()
	},
	"MC-21": func(s *story, miss bool) { // the near miss leaves an offer to the same role
		s.sharing(historytest.Roles(pick(miss, "web", "web/a")))
		s.destroyShared()
	},
	"MC-22": func(s *story, miss bool) { // in the near miss no offer is rescinded
		s.sharing()
		s.Operator(operator.DestroyVolumes(s.a.AgentID(), res(sharedVolume)...))
		if !miss {
			s.f.Rescinded(s.o)
		}
		s.listsTotal(withoutVolume)
	},
	"MC-23, the offer": func(s *story, miss bool) { // in the near miss no allocator runs by itself
		s.offerWhileDestroying()
		s.Start.Stepped = miss
	},
	"MC-24": func(s *story, miss bool) { // the near miss is wrong by the earlier weight too
		g := s.contest(inRoleWebA)
		s.setWeight("web", pick(miss, 2, 0.25))
		s.wins(pick(miss, g, s.f))
	},
	"MC-25": func(s *story, miss bool) { // the near miss adds up exactly in floating point
		s.withholdParts(pick(miss, "mem:16 mem(web,static):16", "cpus:0.009 cpus(web,static):0.001"))
	},
}

// dropAfterDrain has a, which is draining, reactivated, and then drop a task on the resources that it has free.
func (s *story) dropAfterDrain(free string) {
	s.listsDrainState(mesos.DrainState_DRAINED)
	s.f.Rescinded(s.o)
	s.Settle()
	s.reactivate()
	s.offer(free)
	s.dropTask(free)
}

func (s *story) dropTask(resources string) {
	t := s.a.Task("t2", resources)
	s.f.Accepts(s.o, calls.OpLaunch(t))
	s.ends(t, mesos.TASK_LOST, mesos.REASON_AGENT_DRAINING)
}

// drainExecutor has a drained while e runs t. The executor stays, or exits.
func (s *story) drainExecutor(exits bool) {
	s.executing()
	s.drain()
	s.deliver(s.e.Reports(s.t, mesos.TASK_KILLED))
	s.Settle()
	if exits {
		s.e.Exits(0)
		s.executorFailure(s.e, 0)
	}
	s.dropAfterDrain(pick(exits, all, rest))
}

var taskDefects = map[string]defectStory{
	"MC-10, the executor has exited": (*story).drainExecutor,
	"MC-10, the agent was empty": func(s *story, miss bool) {
		s.running()
		s.killed()
		s.Pass(pick(miss, time.Minute, 0)) // a command task's executor lingers for a moment
		s.drain()
		s.dropAfterDrain(quarter)
	},
	"MC-10, the agent was never drained": func(s *story, miss bool) {
		if !miss {
			s.drainExecutor(false)
			return
		}
		s.executing()
		s.dropTask(half)
	},
	"MESOS-10118": func(s *story, miss bool) { // in the near miss the agent had work
		if miss {
			s.drainExecutor(true)
			return
		}
		s.offered()
		s.drain()
		s.dropAfterDrain(all)
	},
	"MESOS-10096": func(s *story, miss bool) { // in the near miss the drain is complete
		s.running()
		s.drain()
		s.f.Rescinded(s.o)
		if !miss {
			s.reactivate()
		}
		s.f.Updated(s.t, mesos.TASK_KILLED)
		if miss {
			s.reactivate()
		}
		s.offer(all)
		s.dropTask(all)
	},
	"MESOS-9619, the launch": func(s *story, miss bool) { // the near miss gets no answer
		s.offeredWith(all + " ports:[80-81]")
		op, tasks := s.group(quarter + " ports:[80-80]")
		s.f.Accepts(s.o, op)
		s.expireIf(miss)
		s.f.Updated(tasks[0], mesos.TASK_STARTING)
	},
	"MC-2, the answer": func(s *story, miss bool) { // the near miss has the id of a task that runs
		s.running()
		op, _ := s.group(quarter)
		op.LaunchGroup.TaskGroup.Tasks[1].TaskID.Value = pick(miss, "t1", "g1")
		s.f.Accepts(s.o, op)
		s.Expire()
	},
	"MC-28": func(s *story, miss bool) { // in the near miss no task was killed
		if miss {
			s.offered()
			s.launch()
		} else {
			s.t = s.killBeforeSibling()
		}
		s.ends(s.t, mesos.TASK_FAILED, mesos.REASON_CONTAINER_LAUNCH_FAILED)
	},
	"MC-27": func(s *story, miss bool) { // in the near miss the group runs already
		s.offered()
		op, tasks := s.group(quarter)
		s.f.Accepts(s.o, op)
		s.f.Updated(tasks[0], pick(miss, mesos.TASK_RUNNING, mesos.TASK_STARTING))
		s.kill(tasks[0])
		s.f.Updated(tasks[0], mesos.TASK_RUNNING)
		s.f.Updated(tasks[1], mesos.TASK_RUNNING)
		s.Expire()
	},
	"MC-11": func(s *story, miss bool) { // in the near miss the agent is only unreachable
		s.running(partitionAware)
		s.Start.ShortPings = miss
		s.Fault(s.a.Name, pick(miss, history.Partition, history.Shutdown))
		s.f.Told(s.t, mesos.TASK_LOST, mesos.REASON_AGENT_REMOVED)
	},
	"MC-12": func(s *story, miss bool) { // in the near miss the framework checkpoints
		s.running(partitionAware, pick(miss, partitionAware, noCheckpoint))
		s.Fault(s.a.Name, history.Kill)
		s.f.Told(s.t, mesos.TASK_LOST, mesos.REASON_AGENT_DISCONNECTED)
	},
}

// quotaTaken has the master take a limit, for a role that is valid or not.
func quotaTaken(name string, amount float64) defectStory {
	return func(s *story, badRole bool) {
		s.offered()
		s.setQuota(limit(pick(badRole, "-web", "web"), name, amount))
	}
}

var callDefects = map[string]defectStory{
	"MESOS-2842": func(s *story, miss bool) { // the near miss takes over with a bad role
		subscribedOnly(s)
		badRole := func(d selfDescription) { d.Roles = []string{"-web"} }
		second, _ := s.secondInstance(pick(miss, badRole, otherPrincipal))
		second.Subscribed()
	},
	"MC-7": func(s *story, miss bool) { // the near miss is a framework that has only disconnected
		subscribedOnly(s)
		s.disconnect()
		if !miss {
			s.f.Info.ID = &mesos.FrameworkID{Value: "invented"}
		}
		s.f.Sends(calls.Revive()).Gets(400)
	},
	"MC-8":                    quotaTaken("cpus", 1000),
	"MC-9":                    quotaTaken("ports", 1),
	"MESOS-10008, the answer": quotaTaken("mem", 1e16),
}

func TestAKnownLossOnOneAgentHidesNoneOnAnother(t *testing.T) {
	const stock = all + " disk(web):50 disk(web)[v1]:20"
	s := newStory()
	s.a, s.f = s.Agent(stock), s.Subscribe("f")
	b := s.Agent(stock)
	other := s.f.Offered(b, stock)
	s.offer(stock)
	s.f.Accepts(s.o, shrinkBy5)
	s.f.Accepts(other, destroy("disk(web)[v1]:20"))
	listed := b.Listed()
	listed.TotalResources = res(all + " disk(web):70")
	s.GetAgents(s.listedWith(all+shrunkDisk), listed)
	s.f.Offered(b, all+" disk(web):65")
	s.offer(all + " disk(web):50 disk(web)[v1]:15")
	s.Subscribe("probe", takesAnySize)
	s.Expire()
	found := judged(s.history()).Violations
	if len(found) != 2 || known.Apache().Match(found[0]) == nil || known.Apache().Match(found[1]) != nil {
		t.Errorf("want a known violation and a new one, got %+v", found)
	}
}
