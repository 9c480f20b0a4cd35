package properties_test

import (
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	operator "github.com/mesos/mesos-go/api/v1/lib/master/calls"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

// rejection has the rows of one ACCEPT with flawed offer ids.
// The attempt has f launch t, and offers again what it frees.
func rejection(property, flaw string, attempt func(*story)) table {
	launched := "launched-" + kindOf(flaw)
	return slices.Concat(
		twins(property, launched, flaw+" is owed an answer", func(s *story, broken bool) {
			attempt(s)
			s.expireIf(broken)
			s.f.Told(s.t, mesos.TASK_LOST, mesos.REASON_INVALID_OFFERS)
		}).saying("got no update"),
		fails(property, launched, flaw+" runs", func(s *story) {
			attempt(s)
			s.f.Updated(s.t, mesos.TASK_RUNNING)
		}).saying("but got TASK_RUNNING"),
		fails(property, "wrong-state", flaw+" gets TASK_ERROR", func(s *story) {
			attempt(s)
			s.f.Told(s.t, mesos.TASK_ERROR, mesos.REASON_INVALID_OFFERS)
		}),
	)
}

func (s *story) launchOn(offers ...*mesos.Offer) {
	s.t = s.a.Task("t1", quarter)
	s.f.AcceptsAll(offers, calls.OpLaunch(s.t))
}

var inventedOffer = &mesos.Offer{ID: mesos.OfferID{Value: "invented"}}

var flawedOfferIDs = map[string]func(*story){
	"no-offers":      func(s *story) { s.offered(); s.launchOn() },
	"unknown-offer":  func(s *story) { s.offered(); s.launchOn(inventedOffer) },
	"repeated-offer": func(s *story) { s.offered(); s.launchOn(s.o, s.o); s.f.Offered(s.a, all) },
	"mixed-agents": func(s *story) {
		b, other := s.twoAgents()
		s.launchOn(s.o, other)
		s.f.Offered(s.a, all)
		s.f.Offered(b, all)
	},
	"mixed-roles": func(s *story) {
		s.a, s.f = s.Agent(all), s.Subscribe("f", twoRoles)
		other := s.f.OfferedIn("db", s.a, half)
		s.offer(half)
		s.launchOn(s.o, other)
		s.f.Offered(s.a, all)
	},
}

// twoAgents opens with f holding all of a, and all of a second agent.
func (s *story) twoAgents() (*historytest.Agent, *mesos.Offer) {
	s.a, s.f = s.Agent(all), s.Subscribe("f")
	b := s.Agent(all)
	other := s.f.Offered(b, all)
	s.offer(all)
	return b, other
}

// replaceOffer has something end f's offer, and a new one made. It leaves the old one in s.o.
func replaceOffer(end func(*story)) func(*story) {
	return func(s *story) {
		s.offered()
		end(s)
		s.f.Offered(s.a, all)
		s.Settle()
		s.launch()
	}
}

func (s *story) takeOver() {
	first := *s.f
	s.resubscribe()
	first.GetsError("Framework failed over")
	first.StreamEnds()
}

var newSubscriptions = map[string]func(*story){"reconnect": (*story).reconnect, "takeover": (*story).takeOver}

func (s *story) executorFailure(e *historytest.Executor, waitStatus int32) {
	failure := s.f.GetsFailure(s.a)
	failure.ExecutorID, failure.Status = &e.Info.ExecutorID, &waitStatus
}

// killUnheard has f kill t and disconnect, so that no one can tell whether t has ended.
func (s *story) killUnheard() {
	s.kill(s.t)
	s.disconnect()
	s.Settle()
}

const (
	sharedVolume     = "disk(web,static)[v1]<shared>:64"
	withSharedVolume = all + " " + sharedVolume
	withoutVolume    = all + " disk(web,static):64"
)

// sharing opens with f holding half of a and g the other half. Both offers have the same shared volume.
func (s *story) sharing(options ...historytest.Option) (*historytest.Framework, *mesos.Offer) {
	s.a, s.f = s.Agent(withSharedVolume), s.Subscribe("f")
	g := s.Subscribe("g", options...)
	other := g.Offered(s.a, half+" "+sharedVolume)
	s.offer(half + " " + sharedVolume)
	return g, other
}

func (s *story) destroyShared() {
	s.f.Accepts(s.o, calls.OpDestroy(res(sharedVolume)...))
	s.listsTotal(withoutVolume)
}

func (s *story) offerWhileDestroying() {
	s.timed()
	g, other := s.sharing()
	s.destroyShared()
	g.Rescinded(other)
	g.Offered(s.a, half+" "+sharedVolume)
}

// A destroyer destroys the shared volume, and takes back f's own offer.
type destroyer struct {
	otherRole string // of g
	destroy   func(*story)
}

var destroyers = map[string]destroyer{
	"volume-destroyed-in-same-role":  {"web", (*story).destroyShared},
	"volume-destroyed-in-other-role": {"web/a", (*story).destroyShared},
	"volume-destroyed-by-operator": {"web", func(s *story) {
		s.Operator(operator.DestroyVolumes(s.a.AgentID(), res(sharedVolume)...))
		s.f.Rescinded(s.o)
		s.listsTotal(withoutVolume)
	}},
}

// releases each free all of a, after an opening of their own.
var releases = map[string]func(*story){
	"at the start": func(s *story) { s.a, s.f = s.Agent(all), s.Subscribe("f") },
	"declined":     func(s *story) { s.offered(); s.f.Declines(s.o) },
	"left unused":  func(s *story) { s.offered(); s.f.Accepts(s.o) },
	"rescinded":    func(s *story) { s.offered(); s.f.Rescinded(s.o) },
	"a task ends": func(s *story) {
		s.offered()
		s.t = s.a.Task("t1", all)
		s.f.Accepts(s.o, calls.OpLaunch(s.t))
		s.f.Updated(s.t, mesos.TASK_RUNNING)
		s.Settle()
		s.kill(s.t)
		s.f.Updated(s.t, mesos.TASK_KILLED)
	},
}

var malformedOffers = map[string]func(*mesos.Offer){
	"wrong-agent":           func(o *mesos.Offer) { o.AgentID.Value = "invented" },
	"wrong-agent, its host": func(o *mesos.Offer) { o.Hostname = "elsewhere" },
	"wrong-framework":       func(o *mesos.Offer) { o.FrameworkID.Value = "other" },
	"bad-resources":         func(o *mesos.Offer) { o.Resources[0].Scalar.Value = -1 },
	"mixed-roles":           func(o *mesos.Offer) { o.Resources[0].AllocationInfo.Role = new("db") },
}

// A constraintPair has a constraint that an agent with the attribute rack:r1 meets, and one that it does not.
type constraintPair struct{ met, unmet history.Constraint }

func onRack(test, value string) history.Constraint {
	return history.Constraint{Attribute: "rack", Test: test, Value: value}
}

var constraintPairs = map[string]constraintPair{
	"exists":           {onRack("exists", ""), history.Constraint{Attribute: "zone", Test: "exists"}},
	"not_exists":       {history.Constraint{Attribute: "zone", Test: "not_exists"}, onRack("not_exists", "")},
	"text_equals":      {onRack("text_equals", "r1"), onRack("text_equals", "r2")},
	"text_not_equals":  {onRack("text_not_equals", "r2"), onRack("text_not_equals", "r1")},
	"text_matches":     {onRack("text_matches", "r."), onRack("text_matches", "r")},
	"text_not_matches": {onRack("text_not_matches", "r"), onRack("text_not_matches", "r.")},
}

func (s *story) constrain(c history.Constraint) {
	s.updateFramework(func(d selfDescription) { *d.constraints = history.Constraints{"web": {{c}}} })
}

var offerRows = slices.Concat(
	rejection("offers.isolated", "foreign-offer", func(s *story) {
		s.offered()
		owner := s.f
		s.f = s.Subscribe("g")
		s.launch()
		s.GetFrameworks(owner.Listed(s.o), s.f.Listed())
	}),
	twins("offers.isolated", "offer-lost", "another declines it", func(s *story, broken bool) {
		s.offered()
		s.Subscribe("g").Declines(s.o)
		s.GetFrameworks(pick(broken, s.f.Listed(), s.f.Listed(s.o)))
		s.offerIf(broken, all)
	}),
	twins("offers.isolated", "inverse-offer-lost", "another answers it", func(s *story, broken bool) {
		inverse := s.inverseOffered()
		listed := s.f.Listed(s.o)
		s.Subscribe("g").Sends(calls.DeclineInverseOffers(inverse.OfferID))
		listed.InverseOffers = pick(broken, nil, []mesos.InverseOffer{inverse})
		s.GetFrameworks(listed)
		s.expireIf(broken)
	}),
	either("offers.isolated", "the offer times out meanwhile", func(s *story, does bool) {
		s.Start.OfferTimeout = time.Second
		s.offered()
		s.Subscribe("g").Declines(s.o)
		if does {
			s.f.Rescinded(s.o)
			s.o = s.f.Offered(s.a, all)
		}
		s.GetFrameworks(s.f.Listed(s.o))
	}),

	forEach(newSubscriptions, func(name string, subscribe func(*story)) table {
		return slices.Concat(
			rejection("offers.invalid-after-disconnect", "stale-offer, "+name, replaceOffer(subscribe)),
			twins("offers.invalid-after-disconnect", "not-offered", name, func(s *story, broken bool) {
				s.offered()
				subscribe(s)
				s.expireIf(broken)
				s.offer(all)
			}),
		)
	}),
	either("offers.invalid-after-disconnect", "an offer reaches the old stream late", func(s *story, does bool) {
		s.offered()
		s.f.Declines(s.o)
		first := *s.f
		s.resubscribe()
		if does {
			first.Offered(s.a, all)
		}
		first.GetsError("Framework failed over")
		first.StreamEnds()
		s.offer(all)
	}),

	rejection("offers.single-use", "used-offer, declined", replaceOffer(func(s *story) { s.f.Declines(s.o) })),
	rejection("offers.single-use", "used-offer, accepted", replaceOffer(func(s *story) { s.f.Accepts(s.o) })),
	twins("offers.conserved", "not-offered", "a second DECLINE sets no filter", func(s *story, broken bool) {
		s.offered()
		s.f.Declines(s.o)
		s.f.Declines(s.o).Refusing(hour)
		s.expireIf(broken)
		s.offer(all)
	}),

	rejection("offers.rescind-final", "rescinded-offer", replaceOffer(func(s *story) { s.f.Rescinded(s.o) })),
	fails("offers.rescind-final", "unknown-offer", "an invented id", func(s *story) {
		s.offered()
		s.f.Rescinded(inventedOffer)
	}),
	fails("offers.rescind-final", "unknown-offer", "the offer of another", func(s *story) {
		s.offered()
		s.Subscribe("g").Rescinded(s.o)
	}),
	either("offers.rescind-final", "a RESCIND overtakes the ACCEPT", func(s *story, does bool) {
		s.offered()
		if !does {
			s.run()
			return
		}
		s.launch().Exchange.Overtaken = []string{s.o.ID.Value}
		s.f.Rescinded(s.o)
		s.f.Told(s.t, mesos.TASK_LOST, mesos.REASON_INVALID_OFFERS)
		s.offer(all)
	}),

	forEach(flawedOfferIDs, func(flaw string, attempt func(*story)) table {
		return rejection("offers.no-leak-on-invalid-accept", flaw, attempt)
	}),
	twins("offers.no-leak-on-invalid-accept", "not-offered", "the valid offer of two", func(s *story, broken bool) {
		s.offered(partitionAware)
		s.launchOn(s.o, inventedOffer)
		s.f.Told(s.t, mesos.TASK_DROPPED, mesos.REASON_INVALID_OFFERS)
		s.expireIf(broken)
		s.offer(all)
	}),
	twins("offers.no-leak-on-invalid-accept", "not-offered", "what an invalid task left", func(s *story, broken bool) {
		s.offered()
		t := s.a.Task("..", quarter)
		s.f.Accepts(s.o, calls.OpLaunch(t))
		s.f.Told(t, mesos.TASK_ERROR, mesos.REASON_TASK_INVALID)
		s.f.Offered(s.a, rest)
		s.expireIf(broken)
		s.offer(quarter)
	}),

	twins("offers.executor-resources-return", "not-offered", "an idle executor exits", func(s *story, broken bool) {
		s.executing()
		s.deliver(s.e.Reports(s.t, mesos.TASK_FINISHED))
		s.offer(quarter)
		s.e.Exits(0)
		s.executorFailure(s.e, 0)
		s.expireIf(broken)
		s.offer(quarter)
	}),
	twins("offers.executor-resources-return", "valid-offers-refused", "two fragments", func(s *story, broken bool) {
		s.running()
		first := s.o
		s.killed()
		s.t = s.a.Task("t2", all)
		s.f.AcceptsAll([]*mesos.Offer{first, s.o}, calls.OpLaunch(s.t))
		if broken {
			s.f.Told(s.t, mesos.TASK_LOST, mesos.REASON_INVALID_OFFERS)
		} else {
			s.f.Updated(s.t, mesos.TASK_RUNNING)
		}
	}),

	passes("offers.held-stay-valid", "a task runs", func(s *story) { s.running() }),
	fails("offers.held-stay-valid", "valid-offers-refused", "a task is lost", func(s *story) {
		s.offered()
		s.launch()
		s.f.Told(s.t, mesos.TASK_LOST, mesos.REASON_INVALID_OFFERS)
	}),
	either("offers.held-stay-valid", "an ACCEPT whose reply is lost takes effect", func(s *story, does bool) {
		s.offered()
		s.launch().Gets(0).Exchange.Lost = pick(does, history.Applied, history.Unapplied)
		if does {
			s.f.Updated(s.t, mesos.TASK_RUNNING)
		}
		s.offerIf(does, rest)
	}),

	twins("offers.unique-ids", "reused", "after a DECLINE", func(s *story, broken bool) {
		s.offered()
		s.f.Declines(s.o)
		if again := s.f.Offered(s.a, all); broken {
			again.ID = s.o.ID
		}
	}),

	passes("offers.well-formed", "an offer", func(s *story) { s.offered() }),
	forEach(malformedOffers, func(flaw string, change func(*mesos.Offer)) table {
		return fails("offers.well-formed", kindOf(flaw), flaw, func(s *story) {
			s.offered()
			change(s.o)
		})
	}),
	fails("offers.well-formed", "offered", "not its role", func(s *story) {
		s.Subscribe("f").OfferedIn("db", s.Agent(all), all)
	}),

	twins("offers.timeout", "not-rescinded", "one second", func(s *story, broken bool) {
		s.Start.OfferTimeout = time.Second
		s.offered()
		s.Await(history.OfferTimeouts)
		s.Pass(time.Second)
		s.expireIf(broken)
		s.f.Rescinded(s.o)
		s.offer(all)
	}),

	twins("offers.minimum-size", "too-small", "a little memory", func(s *story, broken bool) {
		s.a, s.f = s.Agent("mem:31"), s.Subscribe("f")
		s.offerIf(broken, "mem:31")
	}),
	twins("offers.minimum-size", "too-small", "each port counts as one", func(s *story, broken bool) {
		s.Start.MinAllocatable = "ports:2"
		s.a, s.f = s.Agent("ports:[1-3]"), s.Subscribe("f")
		s.f.Offered(s.a, "ports:[1-2]")
		s.offerIf(broken, "ports:[3-3]")
	}),
	twins("offers.conserved", "not-offered", "a little, to one that takes any size", func(s *story, broken bool) {
		s.a, s.f = s.Agent("mem:31"), s.Subscribe("f", takesAnySize)
		s.expireIf(broken)
		s.offer("mem:31")
		s.f.Declines(s.o)
		s.offer("mem:31")
	}),

	forEach(constraintPairs, func(test string, pair constraintPair) table {
		return twins("offers.constraints-honoured", "offered", test, func(s *story, broken bool) {
			s.offered()
			s.a.Attributes["rack"] = "r1"
			s.constrain(pair.met)
			s.f.Declines(s.o)
			s.offer(all)
			s.constrain(pair.unmet)
			s.f.Declines(s.o)
			s.offerIf(broken, all)
		})
	}),
	twins("offers.conserved", "not-offered", "a text constraint on a scalar", func(s *story, broken bool) {
		s.offered()
		s.a.Attributes["rack"] = history.NotText
		s.constrain(onRack("text_equals", "r1"))
		s.f.Declines(s.o)
		s.expireIf(broken)
		s.offer(all)
	}),

	forEach(releases, func(name string, release func(*story)) table {
		return twins("offers.conserved", "not-offered", name, func(s *story, broken bool) {
			release(s)
			s.expireIf(broken)
			s.offer(all)
			s.f.Declines(s.o)
			s.offer(all)
		})
	}),
	twins("offers.conserved", "exactly-the-minimum", "in two parts", func(s *story, broken bool) {
		const parts = "mem:16 mem(web,static):16"
		s.offeredWith(parts)
		s.f.Declines(s.o)
		s.passOverIf(broken, parts)
		s.offer(parts)
	}),
	fails("offers.conserved", "exactly-the-minimum", "where no probe can ask for less", func(s *story) {
		s.Start.Version, s.Start.Features = "1.7.3", history.FeaturesOf("1.7.3")
		s.offeredWith("mem:16 mem(web,static):16")
		s.f.Declines(s.o)
		s.Expire()
	}),
	fails("offers.conserved", "given-twice", "what another holds", func(s *story) {
		s.offered()
		s.Subscribe("g").Offered(s.a, quarter)
	}),
	fails("offers.conserved", "given-twice", "what a task uses", func(s *story) {
		s.running()
		s.offer(quarter)
	}),
	forEach(destroyers, func(kind string, d destroyer) table {
		return twins("offers.conserved", kind, kind, func(s *story, broken bool) {
			g, other := s.sharing(historytest.Roles(d.otherRole))
			d.destroy(s)
			s.f.Offered(s.a, half+" disk(web,static):64")
			if !broken {
				g.Rescinded(other)
				g.Offered(s.a, half)
			}
		})
	}),
	fails("offers.conserved", "volume-offered-while-destroyed", "a periodic allocation", (*story).offerWhileDestroying),
	either("offers.conserved", "a task that was killed unheard has ended", func(s *story, does bool) {
		s.running()
		s.killUnheard()
		s.Subscribe("g").Offered(s.a, pick(does, all, rest))
	}),
	either("offers.conserved", "an agent with GPUs goes to one that does not ask for them", func(s *story, does bool) {
		s.Start.FiltersGPUs = true
		s.a, s.f = s.Agent(all+" gpus:1"), s.Subscribe("f")
		s.offerIf(does, all)
	}),
	either("offers.conserved", "what an operator's call rescinded comes straight back", func(s *story, does bool) {
		s.offered()
		s.Operator(operator.ReserveResources(s.a.AgentID(), res("cpus(db):1")...))
		s.f.Rescinded(s.o)
		s.listsTotal("cpus:3 cpus(db):1 mem:4096")
		s.offerIf(does, "cpus:3 mem:4096")
	}),
)
