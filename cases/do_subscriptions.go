package cases

import (
	"fmt"
	"slices"
	"strings"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// The actions that say who a framework is.
const (
	Subscribe       Action = "subscribe"
	Reconnect       Action = "reconnect"
	TakeOver        Action = "take-over"
	UpdateFramework Action = "update-framework"
)

// The flaws of a subscription, beside those of its profile.
const (
	StrayStreamID Flaw = "stray-stream-id"
	BadAccept     Flaw = "bad-accept"
	RemovedID     Flaw = "removed-id"
	HalfOpen      Flaw = "half-open"
)

func init() {
	define(definitions{
		Subscribe: {
			Meaning:   "A new framework subscribes.",
			Fields:    "framework roles suppressed without checkpoint failover encoding constraints",
			Flaws:     append(profileFlaws, RolesWithoutMultiRole, StrayStreamID, BadAccept),
			Joins:     true,
			AlsoNeeds: flawNeeds(BadConstraints, history.OfferConstraints),
			Malformed: checkSubscriber, Impossible: checkNewcomer, Decides: profileDecides,
			Moves: []move{
				{drawSubscribe, in{everyTheme: 1}},
				{drawInvalidSubscribe, in{"frameworks": 3, "http": 2}},
			},
			Plan:  planSubscribe,
			Stage: GatheringFrameworks, Survey: surveyFrameworks,
		},
		Reconnect: {
			Meaning:   "A framework closes its stream if it has one, and subscribes again.",
			Fields:    "framework pick roles suppressed constraints",
			Flaws:     []Flaw{RemovedID},
			AlsoNeeds: flawNeeds(RemovedID, history.RemovedFrameworks),
			Moves: []move{{drawReconnect, in{
				"offers": 2, "offer-timeouts": 1, "filters": 2, "frameworks": 4, "http": 2,
				"tasks": 1, "reservations": 1, "operations": 1, "schedules": 1, "races": 1,
			}}},
			Plan:  planReconnect,
			Stage: GatheringFrameworks,
			Audit: func(p *Planner) []Step {
				return byEach(those(p.Frameworks, func(f *model.Framework) bool { return !f.Connected() }))
			},
		},
		TakeOver: {
			Meaning: "A second instance subscribes while the first is still connected.",
			Fields:  "framework pick roles suppressed constraints",
			Flaws:   []Flaw{OtherPrincipal, HalfOpen},
			Risky:   func(_ *Planner, s Step) bool { return s.Flaw == OtherPrincipal }, // it takes other credentials
			Simpler: Reconnect,
			Plan:    planTakeOver,
		},
		UpdateFramework: {
			Meaning:   "A framework sends UPDATE_FRAMEWORK.",
			Fields:    "framework pick roles suppressed constraints",
			Flaws:     append(profileFlaws, OtherPrincipal, OtherUser, OtherCheckpoint),
			Needs:     history.UpdateFramework,
			AlsoNeeds: flawNeeds(BadConstraints, history.OfferConstraints),
			Decides:   profileDecides,
			Moves: []move{
				{drawUpdateFramework, in{"filters": 2, "frameworks": 3, "operator": 1}},
				{drawConstrain, in{"constraints": 4}},
			},
			Plan: planUpdateFramework,
		},
	})
}

func checkSubscriber(r *review, s Step) {
	r.require(s.Framework != "", "", "subscribe needs a framework: a name for later steps to use")
	r.require(!slices.Contains(s.Without, "multi-role") || len(s.Roles) <= 1, ".roles",
		"a framework without multi-role has one role")
}

func checkNewcomer(r *review, s Step) {
	r.require(!r.frameworks[s.Framework], ".framework", "%.60q has subscribed already; "+
		"reconnect subscribes it again under its id, and a new framework needs a new name", s.Framework)
	r.require(!harnessName.MatchString(s.Framework), ".framework",
		"the harness uses the name %.60s itself", s.Framework)
	for _, role := range s.Suppressed {
		r.require(slices.Contains(s.Roles, role) || len(s.Roles) == 0 && role == DefaultRole, ".suppressed",
			"%.60q is not among the framework's roles; the flaw stray-suppressed-role sends such a role", role)
	}
}

func planSubscribe(p *Planner, s Step) Plan {
	taken := slices.ContainsFunc(p.Frameworks, func(f *model.Framework) bool { return f.Name == s.Framework })
	need(!taken && s.Framework != operator, "the name %s is taken", s.Framework)
	return p.subscribe(s)
}

func (p *Planner) subscribe(s Step) Plan {
	p.Schedulers[s.Framework] = &Scheduler{Encoding: s.Encoding}
	pr := p.newProfile(p.Owner.FrameworkInfo(s), s)
	p.insteadIf(s.Flaw == "" && pr.info.GetFailoverTimeout() < s.Failover.Seconds(),
		"on a running cluster, failover is at most %v", p.Owner.LongestFailover)
	plan := p.subscription(pr, " subscribes")
	plan.Text += when(len(s.Without) > 0, ", without "+strings.Join(s.Without, ", "))
	plan.Text += when(s.Checkpoint, ", checkpointing")
	switch s.Flaw {
	case IDsDiffer:
		plan.Call.Call.FrameworkID = &mesos.FrameworkID{Value: "another"}
	case StrayStreamID:
		plan.Call.StreamID = invented
	case BadAccept:
		plan.Call.Accept = "text/html"
	}
	return plan
}

func (p *Planner) subscription(pr profile, verb string) Plan {
	name := pr.info.Name
	out := p.Schedulers.streamless(name, calls.Subscribe(&pr.info))
	out.Call.Subscribe.SuppressedRoles = pr.suppressed
	out.Principal = pr.info.GetPrincipal() // a master that authenticates takes it from no one else
	switch p.Schedulers[name].Encoding {
	case "mixed":
		out.Accept = protobufType
	case "default":
		out.Accept = ""
	}
	return pr.attachTo(Plan{Text: name + verb, Call: out})
}

// Probe subscribes a new framework that can be offered anything, and if the target allows, however little.
func (p *Planner) Probe() Plan {
	s := Step{Do: Subscribe, Framework: p.name("probe-"), Roles: []string{"probe"}}
	for _, a := range p.Agents {
		for _, item := range a.Total {
			if role := item.Role(); role != "" && !slices.Contains(s.Roles, role) {
				s.Roles = append(s.Roles, role)
			}
		}
	}
	plan := p.subscribe(s)
	plan.Action = Subscribe
	info := plan.Call.Call.Subscribe.FrameworkInfo
	addCapability(info, mesos.FrameworkInfo_Capability_GPU_RESOURCES)
	if p.Has(history.OfferFilters) {
		info.OfferFilters = map[string]mesos.OfferFilters{}
		for _, role := range s.Roles {
			info.OfferFilters[role] = mesos.OfferFilters{
				MinAllocatableResources: &mesos.OfferFilters_MinAllocatableResources{},
			}
		}
	}
	return plan
}

func planReconnect(p *Planner, s Step) Plan {
	if s.Flaw == RemovedID {
		f := chooseFramework(s, "removed so lately that the master knows it", p.frameworks(s, p.RemovedByThisMaster))
		return p.subscription(p.changedProfile(f, s), " subscribes again")
	}
	f := chooseFramework(s, "registered", p.frameworks(s, remains))
	plan := p.subscription(p.changedProfile(f, s), " reconnects")
	plan.Do = when(f.Connected(), func() {
		p.Disconnect(f)
		p.Settle(false)
	})
	return plan
}

func remains(f *model.Framework) bool { return !f.Removed }

func planTakeOver(p *Planner, s Step) Plan {
	f := p.chooseConnected(s)
	plan := p.subscription(p.changedProfile(f, s), " is taken over by a second instance")
	plan.Do = when(s.Flaw == HalfOpen, func() { p.Stall(f, history.HalfOpen) })
	return plan
}

func planUpdateFramework(p *Planner, s Step) Plan {
	f := p.chooseConnected(s)
	pr := p.changedProfile(f, s)
	call := calls.UpdateFramework(pr.info)
	call.UpdateFramework.SuppressedRoles = pr.suppressed
	return pr.attachTo(p.byFramework(f, call, "sends UPDATE_FRAMEWORK"))
}

// surveyFrameworks also finds the strangers that have come and gone since the cluster was found,
// for they took offers meanwhile.
func surveyFrameworks(s *Survey) {
	harmless := map[string]bool{}
	for _, f := range s.Before.State().GetGetFrameworks().GetCompletedFrameworks() {
		harmless[f.FrameworkInfo.GetID().GetValue()] = true
	}
	listed := s.State().GetGetFrameworks()
	for i, f := range slices.Concat(listed.GetFrameworks(), listed.GetCompletedFrameworks()) {
		id, own := f.FrameworkInfo.GetID().GetValue(), s.Owner.madeFramework(f.FrameworkInfo)
		harmless[id] = harmless[id] || own
		if !harmless[id] || own && id != s.Keep && i < len(listed.Frameworks) {
			s.found(own, teardownCall(id), "the framework %.80q (%.80q)", f.FrameworkInfo.Name, id)
		}
	}
	tasks := s.State().GetGetTasks()
	all := slices.Concat(tasks.GetPendingTasks(), tasks.GetTasks(), tasks.GetUnreachableTasks(), tasks.GetOrphanTasks())
	for _, t := range all {
		if !harmless[t.FrameworkID.Value] {
			s.Foreign = append(s.Foreign, fmt.Sprintf("the task %.80q", t.TaskID.Value))
		}
	}
}

const maxFrameworks = 4

var roles = []string{"web", "web", "web", "batch", "batch", "db", "web/api", "*"}

func (g *generator) someRoles() []string {
	list := []string{oneOf(g, roles...)}
	for g.chance(30) && len(list) < 3 {
		if role := oneOf(g, roles...); !slices.Contains(list, role) {
			list = append(list, role)
		}
	}
	return list
}

// prepare keeps a case alive: some framework is connected, and offers are not all filtered away.
func (g *generator) prepare() {
	switch {
	case len(g.frameworks) == 0:
		drawSubscribe(g)
	case !slices.ContainsFunc(g.frameworks, func(f *guessedFramework) bool { return f.connected }):
		drawReconnect(g)
	case g.starving >= 3:
		g.starving = 0
		g.add(Step{Do: Revive, Framework: g.connected().name})
	}
}

func (g *generator) connected() *guessedFramework {
	g.prepare()
	return oneOf(g, those(g.frameworks, func(f *guessedFramework) bool { return f.connected })...)
}

func drawSubscribe(g *generator) {
	s := Step{Roles: g.someRoles(), Encoding: maybe(g, 40, "json", "json", "mixed", "default")}
	s.Without = append(someOf(g, 40, "partition-aware"), someOf(g, 20, "reservation-refinement", "shared-resources")...)
	if len(s.Roles) == 1 && g.chance(20) {
		s.Without = append(s.Without, "multi-role")
	}
	s.Suppressed = someOf(g, 20, s.Roles[1:]...)
	g.subscribeAs(s)
}

func (g *generator) subscribeAs(s Step) *guessedFramework {
	if len(g.frameworks) >= maxFrameworks && s.Failover == 0 {
		return nil
	}
	s.Do, s.Framework = Subscribe, g.newName()
	s.Checkpoint = g.checkpointing && g.chance(65) || g.chance(10)
	f := &guessedFramework{s.Framework, s.Roles, !slices.Contains(s.Without, "multi-role"), true}
	if g.add(s) {
		g.frameworks = append(g.frameworks, f)
	}
	return f
}

func (g *generator) newName() string {
	const letters = "fghjkmnpqrsuvwxyz"
	if g.subscribed++; g.subscribed <= len(letters) {
		return letters[g.subscribed-1 : g.subscribed]
	}
	return fmt.Sprint("f", g.subscribed)
}

func drawInvalidSubscribe(g *generator) {
	switch {
	case g.chance(20):
		g.add(Step{Do: TakeOver, Framework: g.connected().name, Flaw: OtherPrincipal})
	case g.removed && g.chance(50):
		g.add(Step{Do: Reconnect, Flaw: RemovedID})
	default:
		g.add(Step{Do: Subscribe, Framework: "x", Flaw: g.flaw(100, Subscribe)})
	}
}

func drawReconnect(g *generator) {
	f := oneOf(g, g.frameworks...)
	s := Step{Do: Reconnect, Framework: f.name}
	if f.connected && g.chance(40) {
		s.Do = TakeOver
	}
	if g.chance(20) {
		g.changeRoles(f, &s)
	}
	g.add(s)
	f.connected, g.stale = true, true
}

func (g *generator) changeRoles(f *guessedFramework, s *Step) {
	if f.multiRole && g.chance(60) {
		f.roles = g.someRoles()
		s.Roles = f.roles
	}
	if s.Suppressed = someOf(g, 35, f.roles...); len(s.Suppressed) > 0 {
		g.starving += 2
	}
}

func drawUpdateFramework(g *generator) {
	if g.lacks(history.UpdateFramework) {
		return
	}
	f := g.connected()
	s := Step{Do: UpdateFramework, Framework: f.name, Flaw: g.flaw(30, UpdateFramework)}
	if s.Flaw == "" {
		g.changeRoles(f, &s)
	}
	g.add(s)
}

func drawConstrain(g *generator) {
	s := Step{Do: oneOf(g, UpdateFramework, Reconnect), Framework: g.connected().name}
	for range g.below(4) {
		c := Constraint{
			Attribute: oneOf(g, "rack", "rack", "gen"), Test: oneOf(g, Words["test"]...), Group: g.below(2),
		}
		switch c.Test {
		case "text_equals", "text_not_equals":
			c.Value = oneOf(g, "r0", "r1", "new")
		case "text_matches", "text_not_matches":
			c.Value = oneOf(g, "r[01]", "r.*", "n.w")
		}
		s.Constraints = append(s.Constraints, c)
	}
	g.add(s)
}
