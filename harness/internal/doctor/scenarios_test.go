package doctor

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

const ordinaryAgent = "cpus:4;mem:4096;disk:1024;ports:[31000-31099]"

// A scenario sets up one cause. Decoys join after it.
type scenario struct {
	name       string
	want       causeID // ranks first; empty if nothing may be found
	inferred   bool
	says       string   // is in the first cause's evidence
	also       causeID  // is among the other findings
	getsOffers bool     // though perhaps unseen, so it must not be called starved
	hides      []string // the ACLs that the report must name

	since        int // the first minor version of Mesos 1 on which it can be set up
	agent        cases.Agent
	moreAgents   []cases.Agent
	offerTimeout time.Duration
	durable      bool
	unmetered    bool     // per-framework metrics are off
	acls         string   // members of the master's --acls; see [hiding]
	flags        []string // more of the master's
	setUp        func(*stage)

	inDump, inDumpV1 causeID // ranks first in either dump, or in GET_STATE, if not what [scenario.checkDump] expects
}

const (
	ownMinimum = `,"offer_filters":{"web":{"min_allocatable_resources":{
		"quantities":[{"quantities":{"cpus":{"value":16}}}]}}}`
	onOtherRack = `,"offer_constraints":{"role_constraints":{"web":{"groups":[
		{"attribute_constraints":[{"selector":{"attribute_name":"rack"},"predicate":{"text_equals":{"value":"r9"}}}]},
		{"attribute_constraints":[
			{"selector":{"pseudoattribute_type":"HOSTNAME"},"predicate":{"text_matches":{"regex":"agent"}}}]}]}}}`
	limitCall = `{"type":"UPDATE_QUOTA","update_quota":{"quota_configs":[
		{"role":"web","limits":{"cpus":{"value":1},"mem":{"value":512}}}]}}`
	scheduleCall = `{"type":"UPDATE_MAINTENANCE_SCHEDULE","update_maintenance_schedule":{"schedule":{"windows":[
		{"machine_ids":[%s],"unavailability":{"start":{"nanoseconds":1}}}]}}}`
)

var portsOfDB = cases.Agent{Resources: "cpus:4;mem:4096;disk:1024;ports(db):[31000-31099]"}

var reservedAgent = cases.Agent{Resources: "cpus(db):4;mem(db):4096;disk(db):1024;ports(db):[31000-31099]"}

var scenarios = []scenario{
	{name: "healthy", setUp: healthy},
	{name: "healthy-unmetered", unmetered: true, setUp: func(s *stage) { s.patient().declining(0.3).offered(1) }},
	{name: "healthy-with-schedule", setUp: func(s *stage) {
		s.operate(scheduleCall, machine(s))
		healthy(s)
	}},
	{name: "disconnected", want: disconnected, says: "connected=false", setUp: func(s *stage) { leave(s.patient()) }},
	{name: "removed", want: frameworkRemoved, setUp: func(s *stage) {
		s.patient().tearDown()
	}},
	{name: "no-roles", want: noRoles, setUp: func(s *stage) { s.join(part{name: patientName}) }},
	{name: "suppressed", want: suppressed, setUp: suppress},
	{name: "suppressed-unmetered", want: suppressed, inferred: true, unmetered: true, setUp: func(s *stage) {
		s.join(part{name: patientName, role: "batch", subscribe: `,"suppressed_roles":["batch"]`})
	}},
	{name: "filtered", want: filtered, inferred: true, says: "declined 1 offer", setUp: filter},
	{name: "filtered-unmetered", want: filtered, inferred: true, unmetered: true, setUp: filter},
	{name: "filtered-beside-a-loop", want: filtered, inferred: true, setUp: func(s *stage) {
		filter(s)
		s.join(part{name: "busy decoy", role: sharedRole}).declining(0)
	}},
	{name: "constraints", want: constraintsExclude, says: `rack == "r9", or HOSTNAME =~ "agent"`, since: 11,
		agent: cases.Agent{Attributes: "rack:r1"}, setUp: func(s *stage) {
			s.join(part{name: patientName, role: sharedRole, subscribe: onOtherRack})
		}},
	{name: "hoarded", want: offersHoarded, says: `"hoarder"`, setUp: hoard},
	{name: "hoarded-through-timeouts", want: offersHoarded, says: "time out and return",
		offerTimeout: 500 * time.Millisecond, setUp: func(s *stage) {
			busyPatient(s, func() { s.join(part{name: "hoarder", role: sharedRole}).offered(1) })
		}},
	{name: "hoarded-up-to-the-limit", want: offersHoarded, says: `"hoarder"`,
		since: 9, inDump: unexplained, setUp: func(s *stage) {
			s.operate(limitCall)
			hoard(s)
		}},
	{name: "decline-loop", want: declineLoop, inferred: true, says: `"looper-0"`, setUp: loopers(1, sharedRole, 0)},
	{name: "decline-loop-of-many", want: declineLoop, inferred: true,
		says: "more frameworks", setUp: loopers(8, sharedRole, 0.6)},
	{name: "decline-loop-in-another-role", want: declineLoop, inferred: true, setUp: loopers(1, "batch", 0)},
	{name: "decline-loop-unmetered", want: declineLoop, inferred: true,
		unmetered: true, setUp: loopers(1, sharedRole, 0)},
	{name: "offers-expire", want: offersExpire, inferred: true, says: "500ms", offerTimeout: 500 * time.Millisecond,
		setUp: func(s *stage) { s.patient().offered(1) }},
	{name: "subscribed-twice", want: subscribedTwice, inferred: true, says: "1 offer", setUp: func(s *stage) {
		s.patient().offered(1)
		s.patient()
	}},
	{name: "subscribed-twice-leaving-tasks", want: subscribedTwice, inferred: true, setUp: func(s *stage) {
		leave(s.patient().launching("cpus:4;mem:4096"))
		s.patient()
	}},
	{name: "reserved", want: reservedElsewhere, says: `"db"`, agent: cases.Agent{
		Resources: "cpus(db):4;mem(db):4096;disk:1024",
	},
		setUp: func(s *stage) { s.patient() }},
	{name: "reserved-despite-an-attribute", want: reservedElsewhere, also: attributeNotRole,
		agent: cases.Agent{Resources: "cpus(db):4;mem:4096;disk:1024", Attributes: "role:web"},
		setUp: func(s *stage) { s.patient().declining(0) }},
	{name: "capability", want: capabilityMissing, says: "RESERVATION_REFINEMENT",
		inDump: anyCause, setUp: func(s *stage) {
			const refined = `"type":"SCALAR","reservations":[{"type":"DYNAMIC","role":"web","principal":"` +
				stagePrincipal + `"}%s]`
			for _, level := range []string{
				"", `,{"type":"DYNAMIC","role":"web/api","principal":"` + stagePrincipal + `"}`,
			} {
				s.operate(`{"type":"RESERVE_RESOURCES","reserve_resources":{"agent_id":{"value":%q},"resources":[
				{"name":"cpus","scalar":{"value":4},%[2]s},{"name":"mem","scalar":{"value":4096},%[2]s}]}}`,
					s.agents()[0].id, fmt.Sprintf(refined, level))
			}
			s.join(part{name: patientName, role: "web/api"})
			s.join(part{name: "decoy in the same role", role: "web/api"}).declining(0)
		}},
	{name: "quota-limit", want: quotaLimit, says: "cpus:1 mem:512", since: 9, setUp: func(s *stage) {
		s.operate(limitCall)
		s.patient().launching("cpus:1;mem:512").declining(0)
	}},
	{name: "quota-limit-by-set-quota", want: quotaLimit, says: "cpus:1 mem:512", setUp: func(s *stage) {
		setQuota(s, sharedRole, "cpus:1;mem:512")
		s.patient().launching("cpus:1;mem:512").declining(0)
	}},
	{name: "quota-guarantee", want: quotaGuarantee, says: `cpus:4 mem:4096 for role "db"`, setUp: func(s *stage) {
		setQuota(s, "db", "cpus:4;mem:4096")
		s.patient()
	}},
	{name: "full", want: agentsFull, setUp: occupied("cpus:4;mem:4096")},
	{name: "full-but-for-mem", want: agentsFull, says: "cpus:0 mem:3584", setUp: occupied("cpus:4;mem:512")},
	{name: "leftovers", want: leftoversTooSmall, says: "cpus:0.01 or mem:32", setUp: occupied("cpus:3.995;mem:4080")},
	{name: "leftovers-by-its-own-minimum", want: leftoversTooSmall, says: "own offer_filters", since: 8,
		inDump: unexplained, inDumpV1: leftoversTooSmall, setUp: func(s *stage) {
			s.join(part{name: patientName, role: sharedRole, info: ownMinimum})
		}},
	{name: "drained", want: agentsDrained, since: 9, setUp: func(s *stage) {
		s.operate(`{"type":"DRAIN_AGENT","drain_agent":{"agent_id":{"value":%q}}}`, s.agents()[0].id)
		s.patient()
	}},
	{name: "deactivated", want: agentsDeactivated, since: 9, setUp: func(s *stage) {
		s.operate(`{"type":"DEACTIVATE_AGENT","deactivate_agent":{"agent_id":{"value":%q}}}`, s.agents()[0].id)
		s.patient()
	}},
	{name: "agent-disconnected", want: agentsDisconnected, setUp: func(s *stage) {
		s.must(s.cluster.Inject(s.Context(), cases.AgentName(0), cluster.Kill))
		s.await("the disconnect", func() bool { return !s.agents()[0].active })
		s.patient()
	}},
	{name: "down", want: agentsDown, says: "agent-0", inDump: noAgents, setUp: down},
	{name: "unreachable", want: agentsUnreachable, inDumpV1: noAgents, durable: true, setUp: func(s *stage) {
		s.must(s.cluster.Inject(s.Context(), cases.AgentName(0), cluster.Pause))
		s.await("the agent's removal", func() bool { return len(s.agents()) == 0 })
		s.patient()
	}},
	{name: "no-agents", want: noAgents, setUp: func(s *stage) {
		s.must(s.cluster.Inject(s.Context(), cases.AgentName(0), cluster.Shutdown))
		s.await("the agent's removal", func() bool { return len(s.agents()) == 0 })
		s.patient()
	}},
	{name: "fragmented", want: offersFragmented, says: "2 offers of agent-0", setUp: func(s *stage) {
		tenant := s.join(part{name: "tenant", role: sharedRole}).launching("cpus:2;mem:2048").declining(forever)
		p := s.patient().offered(1)
		tenant.tearDown()
		p.offered(2)
	}},
	{name: "served-beside-a-reservation", also: reservedElsewhere,
		moreAgents: []cases.Agent{reservedAgent}, setUp: healthy},
	{name: "reserved-for-a-sated-role", want: reservedElsewhere, agent: reservedAgent, setUp: func(s *stage) {
		s.join(part{name: "owner", role: "db"}).offered(1).declining(forever)
		s.patient()
	}},
	{name: "reserved-beside-a-full-agent", want: reservedElsewhere, also: agentsFull, says: "agent-1",
		moreAgents: []cases.Agent{reservedAgent}, setUp: occupied("cpus:4;mem:4096")},
	{name: "hoarded-beside-reservations", want: offersHoarded, also: reservedElsewhere, says: "agent-0",
		moreAgents: []cases.Agent{reservedAgent, reservedAgent}, setUp: hoard},
	{name: "hoarded-after-its-filter", want: offersHoarded, also: filtered, setUp: func(s *stage) {
		filter(s)
		s.join(part{name: "hoarder", role: sharedRole}).offered(1)
	}},
	{name: "decline-loop-on-three-agents", want: declineLoop, inferred: true, says: "3 of 3 agents",
		moreAgents: []cases.Agent{{Resources: "cpus:0.5;mem:256;disk:0"}, {Resources: "cpus:0.5;mem:256;disk:0"}},
		setUp: func(s *stage) {
			s.patient().offered(3).launching("cpus:3;mem:3584;disk:768").declining(0)
			s.join(part{name: "looper", role: sharedRole}).declining(0)
		}},
	{name: "decline-loop-of-an-equal-share", want: declineLoop, inferred: true, setUp: func(s *stage) {
		s.patient().declining(0).offered(40)
		s.join(part{name: "looper", role: sharedRole}).declining(0)
	}},
	{name: "schedule-unmatched", want: scheduleUnmatched, says: "the nearest has", setUp: func(s *stage) {
		s.operate(scheduleCall, `{"hostname":"agent-0"}`)
		healthy(s)
	}},

	{name: "restart-loop", want: restartLoop, inferred: true, says: "failover_timeout is 0", setUp: restarting(0)},
	{name: "restart-loop-leaving-ids", want: restartLoop, inferred: true, setUp: restarting(forever)},
	{name: "restart-loop-forgotten", want: restartLoop, inferred: true, flags: []string{"--max_completed_frameworks=0"},
		inDump: anyCause, setUp: restarting(0)},
	{name: "restart-loop-that-ended", inDump: anyCause, setUp: func(s *stage) {
		for range leastIDsOfALoop {
			s.visit(0, 0)
		}
		healthy(s)
		time.Sleep(4 * time.Second)
	}},
	{name: "jobs-side-by-side", setUp: func(s *stage) {
		var jobs []*actor
		for range leastIDsOfALoop {
			jobs = append(jobs, s.patient().declining(0.3))
			time.Sleep(2 * time.Second)
		}
		for _, job := range jobs[:len(jobs)-1] {
			job.declining(forever).tearDown()
		}
	}},

	{name: "no-ports", want: offersIncomplete, inferred: true,
		says:  "ports together with cpus and mem. That resource is absent",
		agent: cases.Agent{Resources: "cpus:4;mem:4096;disk:1024;ports:[]"}, setUp: offeredOnce},
	{name: "ports-reserved", want: offersIncomplete, inferred: true, says: `reserved for role "db"`,
		agent: portsOfDB, inDump: unexplained, setUp: func(s *stage) { s.patient().declining(0.3).offered(1) }},
	{name: "ports-in-use", want: offersIncomplete, inferred: true, says: "all in use", setUp: func(s *stage) {
		tenant := s.join(part{name: "tenant", role: sharedRole})
		tenant.launching("cpus:1;mem:512;ports:[31000-31099]").declining(forever)
		offeredOnce(s)
	}},
	{name: "ports-on-a-full-agent", want: offersIncomplete, inferred: true, says: "without cpus or mem beside it",
		moreAgents: []cases.Agent{portsOfDB}, setUp: func(s *stage) {
			s.join(part{name: "tenant", role: sharedRole}).offered(2).launching("cpus:4;mem:4096").declining(forever)
			offeredOnce(s)
		}},
	{name: "ports-on-one-agent-of-two", moreAgents: []cases.Agent{portsOfDB}, setUp: healthy},
	{name: "ports-in-its-own-minimum", want: leftoversTooSmall, says: "ports:1", since: 8, inDump: anyCause,
		agent: cases.Agent{Resources: "cpus:4;mem:4096;disk:1024;ports:[]"}, setUp: func(s *stage) {
			s.join(part{
				name: patientName, role: sharedRole,
				info: strings.Replace(ownMinimum, `"cpus":{"value":16}`, `"ports":{"value":1}`, 1),
			})
		}},
	{name: "no-disk", want: offersIncomplete, inferred: true, says: "has disk together",
		agent: cases.Agent{Resources: "cpus:4;mem:4096;disk(db):1024;ports:[31000-31099]"}, setUp: offeredOnce},
	{name: "custom-resource-reserved", also: offersIncomplete,
		agent: cases.Agent{Resources: ordinaryAgent + ";licences(db):{a,b}"}, setUp: offeredOnce},

	{name: "healthy-beside-acls", acls: hiding("view_roles", "roles", "db"), setUp: healthy},
	{name: "hidden-reservation", want: hiddenReservation, inferred: true, says: "cpus:4 disk:1024 mem:4096",
		acls: hiding("view_roles", "roles", "db"), hides: []string{"view_roles"}, agent: reservedAgent, setUp: joining},
	{name: "hidden-reservation-beside-a-task", want: hiddenReservation, inferred: true, says: "have cpus:3 that",
		acls: hiding("view_roles", "roles", "db"), hides: []string{"view_roles"}, inDumpV1: agentsFull,
		agent: cases.Agent{Resources: "cpus:1;cpus(db):3;mem:4096;disk:1024"}, setUp: occupied("cpus:1;mem:512")},
	{name: "hidden-reservation-of-its-own", want: hiddenReservation, inferred: true, inDump: anyCause,
		acls:  hiding("view_roles", "roles", "db"),
		hides: []string{"view_roles"}, agent: reservedAgent, getsOffers: true,
		setUp: func(s *stage) { s.join(part{name: patientName, role: "db"}).declining(0.5).offered(1) }},
	{name: "hidden-tasks-fill-the-cluster", want: agentsFull, says: "Hidden roles use cpus:4 mem:4096",
		acls:  hiding("view_roles", "roles", "db"),
		hides: []string{"view_roles"}, inDumpV1: hiddenUse, setUp: occupiedByDB},
	{name: "hidden-tasks-fill-an-agent", want: hiddenUse, inferred: true,
		inDump: constraintsExclude, inDumpV1: hiddenUse, since: 11,
		acls: hiding("view_roles", "roles", "db"), hides: []string{"view_roles"},
		agent: cases.Agent{Attributes: "rack:r9"}, moreAgents: []cases.Agent{{}}, setUp: func(s *stage) {
			s.join(part{name: "tenant", role: "db"}).offered(2).launching("cpus:4;mem:4096").declining(forever)
			s.join(part{name: patientName, role: sharedRole, subscribe: onOtherRack})
		}},
	{name: "hidden-task-list", want: agentsFull,
		acls: hiding("view_tasks", "users", ""), setUp: occupied("cpus:4;mem:4096")},
	{name: "hidden-hoarder", want: hiddenFrameworks, inferred: true, says: "at least 1 offer",
		acls: hiding("view_frameworks", "users", "daemon"), hides: []string{"view_frameworks"}, setUp: func(s *stage) {
			s.join(part{name: "hoarder", role: sharedRole, user: "daemon"}).offered(1)
			s.patient()
		}},
	{name: "hidden-decline-loop", want: hiddenFrameworks, inferred: true, inDump: anyCause,
		acls: hiding("view_frameworks", "users", "daemon"), hides: []string{"view_frameworks"}, setUp: func(s *stage) {
			busyPatient(s, func() { s.join(part{name: "looper", role: sharedRole, user: "daemon"}).declining(0) })
		}},
	{name: "hidden-bystander", want: filtered, inferred: true, also: hiddenFrameworks,
		acls: hiding("view_frameworks", "users", "daemon"), hides: []string{"view_frameworks"}, setUp: func(s *stage) {
			filter(s)
			s.join(part{name: "bystander", role: "db", user: "daemon"}).offered(1).declining(forever)
		}},
	{name: "hidden-guarantee", want: quotaGuarantee, says: `for role "db"`,
		acls: hiding("get_quotas", "roles", "db"), hides: []string{"get_quotas"}, setUp: func(s *stage) {
			setQuota(s, "db", "cpus:4;mem:4096")
			s.patient()
		}},
	{name: "hidden-limit-of-a-hidden-role", want: quotaLimit, says: "cpus:1 mem:512", since: 11, inDump: anyCause,
		acls:  hiding("get_quotas", "roles", sharedRole) + "," + hiding("view_roles", "roles", sharedRole),
		hides: []string{"view_roles", "get_quotas"}, setUp: func(s *stage) {
			s.operate(limitCall)
			s.patient().launching("cpus:1;mem:512").declining(0)
		}},
	{name: "hidden-flags", want: leftoversTooSmall, inferred: true, says: "only Mesos's default",
		acls: hiding("view_flags", "flags", ""), hides: []string{"view_flags"}, setUp: occupied("cpus:3.995;mem:4080")},
	{name: "hidden-maintenance", want: noAgents, says: "get_maintenance_statuses",
		acls: hiding("get_maintenance_statuses", "machines", ""), setUp: down},
}

// nothingVisible has no patient to check.
var nothingVisible = scenario{name: "nothing-visible", acls: hiding("view_frameworks", "users", ""), setUp: offeredOnce}

// hiding returns an ACL that denies the doctor's principal one object, or all if the value is empty.
func hiding(acl, object, value string) string {
	denied := fmt.Sprintf(`{"principals":{"values":[%q]},%q:{"type":"NONE"}}`, wire.ColleaguePrincipal, object)
	if value != "" { // The first rule that matches decides.
		denied = fmt.Sprintf(`{"principals":{"values":[%q]},%q:{"values":[%q]}},`+
			`{"principals":{"type":"NONE"},%[2]q:{"values":[%[3]q]}}`,
			stagePrincipal, object, value)
	}
	return fmt.Sprintf(`%q:[%s]`, acl, denied)
}

func joining(s *stage) { s.patient() }

func offeredOnce(s *stage) { s.patient().offered(1) }

func occupiedByDB(s *stage) {
	s.join(part{name: "tenant", role: "db"}).launching("cpus:4;mem:4096").declining(forever)
	s.patient()
}

func down(s *stage) {
	id := machine(s)
	s.operate(scheduleCall, id)
	s.operate(`{"type":"START_MAINTENANCE","start_maintenance":{"machines":[%s]}}`, id)
	s.await("the agent's removal", func() bool { return len(s.agents()) == 0 })
	s.patient()
}

// restarting has the patient come back under a new id for as long as the test lasts.
func restarting(failoverSeconds int) func(*stage) {
	const stay, away = 250 * time.Millisecond, 30 * time.Millisecond
	return func(s *stage) {
		for range leastIDsOfALoop {
			s.visit(failoverSeconds, stay)
		}
		var visits sync.WaitGroup
		visits.Go(func() {
			for ; s.Context().Err() == nil; time.Sleep(away) {
				s.visit(failoverSeconds, stay)
			}
		})
		s.Cleanup(visits.Wait)
	}
}

// healthy has frameworks of unequal shares take turns.
func healthy(s *stage) {
	s.patient().launching("cpus:1;mem:512").declining(0.3)
	s.join(part{name: "neighbour", role: sharedRole}).declining(0.6).offered(1)
}

func leave(a *actor) {
	a.disconnect()
	a.await("the disconnect", func() bool { return !a.listed().connected })
}

func suppress(s *stage) {
	p := s.patient().offered(1)
	p.send(`"type":"SUPPRESS"`)
	p.declining(0)
}

func hoard(s *stage) {
	s.join(part{name: "hoarder", role: sharedRole}).offered(1)
	s.patient()
}

func filter(s *stage) { s.patient().offered(1).declining(forever) }

// busyPatient gives the patient the highest share before its rivals join.
func busyPatient(s *stage, rivalsJoin func()) {
	s.patient().launching("cpus:3;mem:512").declining(0)
	rivalsJoin()
}

func loopers(n int, role string, refuseSeconds float64) func(*stage) {
	return func(s *stage) {
		busyPatient(s, func() {
			for i := range n {
				s.join(part{name: fmt.Sprintf("looper-%d", i), role: role}).declining(refuseSeconds)
			}
		})
	}
}

func occupied(size string) func(*stage) {
	return func(s *stage) {
		s.join(part{name: "tenant", role: sharedRole}).launching(size).declining(forever)
		s.patient()
	}
}

func setQuota(s *stage, role, guarantee string) {
	s.operate(`{"type":"SET_QUOTA","set_quota":{"quota_request":{"role":%q,"guarantee":%s}}}`,
		role, s.json(s.resources(guarantee)))
}

func machine(s *stage) string {
	a := s.agents()[0]
	return fmt.Sprintf(`{"hostname":%q,"ip":%q}`, a.info.Hostname, a.ip)
}
