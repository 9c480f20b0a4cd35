package properties_test

import (
	"slices"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

const hour = 3600 // as refuse_seconds

// filter has f decline its offer for some seconds.
func (s *story) filter(seconds float64) {
	s.f.Declines(s.o).Refusing(seconds)
	s.Settle()
}

// suppress leaves all of a free, and f suppressed.
func (s *story) suppress() {
	s.f.Sends(calls.Suppress())
	s.Settle()
	s.f.Declines(s.o)
	s.Settle()
}

func suppressWeb(d selfDescription) { *d.suppressed = []string{"web"} }

// suppressions each leave f suppressed, and a's resources about to be free.
var suppressions = map[string]func(*story){
	"SUPPRESS":         func(s *story) { s.f.Sends(calls.Suppress()); s.f.Declines(s.o) },
	"SUPPRESS of web":  func(s *story) { s.f.Sends(calls.SuppressWith([]string{"web"})); s.f.Declines(s.o) },
	"UPDATE_FRAMEWORK": func(s *story) { s.updateFramework(suppressWeb); s.f.Declines(s.o) },
	"SUBSCRIBE":        func(s *story) { s.disconnect(); s.resubscribe("web") },
}

var unsuppressions = map[string]func(*story){
	"UPDATE_FRAMEWORK": func(s *story) { s.updateFramework(func(selfDescription) {}) },
	"SUBSCRIBE":        (*story).reconnect,
}

// mayClearFilter has what may or may not clear f's filter on all of a. Mesos does not say.
var mayClearFilter = map[string]func(*story){
	"a reconnect":                        (*story).reconnect,
	"a REVIVE that names a strange role": func(s *story) { s.f.Sends(calls.ReviveWith([]string{"web", "strange"})) },
	"leaving suppressed_roles before 1.9.0": func(s *story) {
		s.Start.Version, s.Start.Features = "1.8.1", history.FeaturesOf("1.8.1")
		s.f.Sends(calls.Suppress())
		s.Settle()
		s.takeOver()
	},
	"dropping the role for a while": func(s *story) {
		s.updateFramework(func(d selfDescription) { d.Roles = nil })
		s.Settle()
		s.updateFramework(func(selfDescription) {})
	},
	"a restart of the agent": func(s *story) {
		s.Fault(s.a.Name, history.Kill)
		s.listsInactive()
		s.Settle()
		s.restartAgent()
	},
}

var filterRows = slices.Concat(
	twins("filters.honoured", "offered", "DECLINE", func(s *story, broken bool) {
		s.offered()
		s.f.Declines(s.o).Refusing(hour)
		s.offerIf(broken, all)
	}),
	twins("filters.honoured", "offered", "what an ACCEPT leaves", func(s *story, broken bool) {
		s.offered()
		s.launch().Refusing(hour)
		s.f.Updated(s.t, mesos.TASK_RUNNING)
		s.offerIf(broken, rest)
	}),
	twins("filters.honoured", "offered", "the default of 5 s", func(s *story, broken bool) {
		s.offered()
		s.f.Sends(calls.Decline(s.o.ID))
		s.Pass(4 * time.Second)
		s.offerIf(broken, all)
	}),
	forEach(mayClearFilter, func(name string, act func(*story)) table {
		return either("filters.honoured", name+" clears it", func(s *story, does bool) {
			s.offered()
			s.filter(hour)
			act(s)
			s.offerIf(does, all)
		})
	}),
	either("filters.honoured", "a rejected ACCEPT sets none", func(s *story, does bool) {
		s.offered()
		s.f.AcceptsAll([]*mesos.Offer{s.o, s.o}).Refusing(hour)
		s.offerIf(does, all)
	}),
	either("filters.honoured", "an offer with a shared volume comes again", func(s *story, does bool) {
		s.offeredWith(withSharedVolume)
		s.f.Declines(s.o).Refusing(hour)
		s.offerIf(does, withSharedVolume)
	}),
	either("filters.honoured", "it comes back along with what is freed later", func(s *story, does bool) {
		s.offered()
		s.t = s.a.Task("t1", "cpus:4")
		s.f.Accepts(s.o, calls.OpLaunch(s.t)).Refusing(hour)
		s.f.Updated(s.t, mesos.TASK_RUNNING)
		s.Settle()
		s.kill(s.t)
		s.f.Updated(s.t, mesos.TASK_KILLED)
		s.offer(pick(does, all, "cpus:4"))
	}),
	either("filters.honoured", "an offer overtakes a raced DECLINE", func(s *story, does bool) {
		s.offered()
		s.f.Declines(s.o).Refusing(hour).Raced()
		s.f.Sends(calls.Suppress()).Raced()
		s.offerIf(does, all)
	}),

	twins("filters.extreme-durations", "offered", "negative", func(s *story, broken bool) {
		s.offered()
		s.filter(-1)
		s.Pass(4 * time.Second)
		s.offerIf(broken, all)
	}),
	twins("filters.extreme-durations", "offered", "huge", func(s *story, broken bool) {
		s.offered()
		s.filter(1e18)
		s.Pass(time.Hour)
		s.offerIf(broken, all)
	}),

	twins("filters.extreme-durations", "offered", "huge, after the default of 5 s", func(s *story, broken bool) {
		s.timed()
		s.offered()
		s.filter(1e12)
		s.Pass(6 * time.Second)
		s.offerIf(broken, all)
	}),

	twins("filters.expire", "not-offered", "one second", func(s *story, broken bool) {
		s.timed()
		s.offered()
		s.filter(1)
		s.Await(history.ShortFilters)
		s.Pass(time.Second)
		s.passOverIf(broken, all)
		s.offer(all)
	}),
	twins("filters.expire", "not-offered", "a negative duration, after 5 s", func(s *story, broken bool) {
		s.timed()
		s.offered()
		s.filter(-1)
		s.Pass(5 * time.Second)
		s.passOverIf(broken, all)
		s.offer(all)
	}),
	either("filters.expire", "it ends before the next allocation interval", func(s *story, does bool) {
		s.offered()
		s.filter(1)
		s.Pass(2 * time.Second)
		s.offerIf(does, all)
	}),

	twins("filters.cover-only-declined", "not-offered", "what is freed later", func(s *story, broken bool) {
		s.running()
		s.filter(hour)
		s.kill(s.t)
		s.f.Updated(s.t, mesos.TASK_KILLED)
		s.passOverIf(broken, all)
		s.offer(all)
	}),
	twins("filters.cover-only-declined", "not-offered", "what the ACCEPT reserved", func(s *story, broken bool) {
		s.offered()
		s.f.Accepts(s.o, reserveCPU()).Refusing(hour)
		s.listsTotal(withReservedCPU)
		s.passOverIf(broken, withReservedCPU)
		s.offer(withReservedCPU)
	}),

	forEach(map[string]func(*story){"a filter": func(s *story) { s.filter(hour) }, "SUPPRESS": (*story).suppress},
		func(name string, restrict func(*story)) table {
			return twins("filters.revive-clears", "not-offered", name, func(s *story, broken bool) {
				s.offered()
				restrict(s)
				s.f.Sends(calls.Revive())
				s.passOverIf(broken, all)
				s.offer(all)
			})
		}),
	either("filters.revive-clears", "a REVIVE that names a strange role counts", func(s *story, does bool) {
		s.offered()
		s.suppress()
		s.f.Sends(calls.ReviveWith([]string{"web", "strange"}))
		s.offerIf(does, all)
	}),

	twins("filters.revive-scoped", "offered", "db is revived", func(s *story, broken bool) {
		s.offeredWith("cpus(web,static):1", twoRoles)
		s.filter(hour)
		s.f.Sends(calls.ReviveWith([]string{"db"}))
		s.offerIf(broken, "cpus(web,static):1")
	}),

	twins("agents.returned-reoffered", "not-offered", "new attributes clear a filter", func(s *story, broken bool) {
		s.offered()
		s.filter(hour)
		s.grow()
		s.f.Offered(s.a, "cpus:1")
		s.expireIf(broken)
		s.offer(all)
	}),
	fails("agents.suppression-survives", "offered", "new attributes clear a filter", func(s *story) {
		s.growUnderSuppression(hour)
		s.offer(grown)
	}),
	fails("filters.suppress-honoured", "offered", "after another agent's new attributes", func(s *story) {
		s.growUnderSuppression(hour)
		s.f.Offered(s.Agent(all), all)
	}),
	forEach(suppressions, func(name string, suppress func(*story)) table {
		return twins("filters.suppress-honoured", "offered", name, func(s *story, broken bool) {
			s.offered()
			suppress(s)
			s.offerIf(broken, all)
		})
	}),
	either("filters.suppress-honoured", "a SUPPRESS that names a strange role is ignored", func(s *story, does bool) {
		s.offered()
		s.f.Sends(calls.SuppressWith([]string{"web", "strange"}))
		s.f.Declines(s.o)
		s.offerIf(does, all)
	}),
	either("filters.suppress-honoured", "an offer of what was free is already on its way", func(s *story, does bool) {
		s.timed()
		s.offered()
		s.filter(1)
		s.Pass(time.Second)
		s.f.Sends(calls.Suppress())
		s.offerIf(does, all)
	}),

	forEach(unsuppressions, func(name string, unsuppress func(*story)) table {
		return twins("filters.unsuppress-resumes", "not-offered", name+" after a filter", func(s *story, broken bool) {
			s.offered()
			s.f.Sends(calls.Suppress())
			s.filter(hour)
			unsuppress(s)
			s.passOverIf(broken, all)
			s.offer(all)
		})
	}),
	forEach(unsuppressions, func(name string, unsuppress func(*story)) table {
		return twins("filters.unsuppress-resumes", "not-offered", name, func(s *story, broken bool) {
			s.offered()
			s.suppress()
			unsuppress(s)
			s.passOverIf(broken, all)
			s.offer(all)
		})
	}),
)
