package cases

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler/calls"

	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/historytest"
)

func TestDefinitionsNameOnlyWhatExists(t *testing.T) {
	keysOf := func(of reflect.Type) (keys []string) {
		for field := range of.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			keys = append(keys, key)
		}
		return keys
	}
	for keys, defined := range map[reflect.Type]definitions{
		reflect.TypeFor[Step](): Actions, reflect.TypeFor[Op](): Operations,
	} {
		for action, d := range defined {
			if d.Meaning == "" || (d.Plan == nil) == (d.Build == nil) {
				t.Errorf("%s needs a meaning, and either a plan or a build", action)
			}
			for _, key := range slices.AppendSeq(append(d.Takes(), d.EmptyIsMeant), maps.Values(d.Decides)) {
				if key != "" && !slices.Contains(keysOf(keys), key) {
					t.Errorf("%s speaks of %q, which is no key", action, key)
				}
			}
		}
	}
}

func TestEachThemeHasMovesAndEachMoveATheme(t *testing.T) {
	want := []string{everyTheme}
	for _, theme := range themes {
		want = append(want, theme.name)
	}
	if got := slices.Sorted(maps.Keys(movesByTheme())); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("the moves name the themes %v, and there are %v", got, want)
	}
}

// newPlanner plans on a cluster of one agent, all of which is offered to f.
func newPlanner() *Planner {
	c := historytest.New()
	host := c.Agent("cpus:4 mem:512")
	c.Subscribe("f").Offered(host, "cpus:4 mem:512")
	c.Settle()
	return &Planner{
		Model: properties.Replay(c.History(), nil).Model, Schedulers: Schedulers{"f": {}},
		Forbids: func(*Planner, Step) bool { return false },
	}
}

func TestWhatIsNotDeclaredIsNotPlayed(t *testing.T) {
	for want, s := range map[string]Step{
		`decline: decline has no flaw "no-fliter"`: {Do: Decline, Flaw: "no-fliter"},
		`decline: decline has no flaw "no-offers"`: {Do: Decline, Flaw: NoOffers},
		`accept: launch has no flaw "same-port"`:   {Do: Accept, Ops: []Op{{Do: Launch, Flaw: SamePort}}},
		"declnie: there is no such action":         {Do: "declnie"},
		"launch: there is no such action":          {Do: Launch},
	} {
		p := newPlanner()
		if plan := p.Plan(1, s); !plan.Skipped || plan.Text != want || plan.Call != nil || len(p.Departures) != 1 {
			t.Errorf("got %+v with the departures %v, want it skipped as %q", plan, p.Departures, want)
		}
	}
}

func TestAStepWithoutItsSubjectSaysWhatIsMissing(t *testing.T) {
	for want, s := range map[string]Step{
		"kill: there is no task that is alive":                    {Do: Kill},
		"revive: g is not connected":                              {Do: Revive, Framework: "g"},
		"decline: there is no offer to a framework that is stale": {Do: Decline, Offers: []string{"stale"}},
		"accept: no offer to a framework has what destroy needs":  {Do: Accept, Ops: []Op{{Do: Launch}, {Do: Destroy}}},
		"pause-agent: the cluster is not durable":                 {Do: PauseAgent},
	} {
		if plan := newPlanner().Plan(1, s); !plan.Skipped || !strings.HasPrefix(plan.Text, want) {
			t.Errorf("got %+v, want it skipped as %q", plan, want)
		}
	}
}

func TestTryingOperationsOutUsesUpNoNamesAndNotesNothing(t *testing.T) {
	p := newPlanner()
	plan := p.Plan(3, Step{Do: Accept, Ops: []Op{{Do: Launch, Command: "sleep", Resources: "cpus:9"}}})
	want := []Departure{{Step: 3, Text: "launch got cpus:4 of the cpus:9 that it asks for at most", Cut: true}}
	if !strings.Contains(plan.Text, "launches t1 ") || !slices.Equal(p.Departures, want) {
		t.Errorf("got %q with the departures %v", plan.Text, p.Departures)
	}
}

func TestAPanicInAPlanIsNoSkip(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "a bug" {
			t.Errorf("recovered %v", cause)
		}
	}()
	attempt(func() { panic("a bug") })
}

func TestOneDefinitionIsReadDrawnPlayedAndUndone(t *testing.T) {
	const pester, loudly = Action("pester"), Flaw("loudly")
	defer delete(Actions, pester)
	define(definitions{pester: {
		Fields: "framework pick",
		Flaws:  []Flaw{loudly},
		Moves: []move{{
			func(g *generator) { g.add(Step{Do: pester, Flaw: g.flaw(100, pester)}) }, in{everyTheme: 100},
		}},
		Plan: func(p *Planner, s Step) Plan {
			return p.byFramework(p.chooseConnected(s), calls.Request(), "pesters")
		},
		Stage: Comparing, Audit: once,
	}})
	if _, err := parseSteps("", "{do: pester, flaw: loudly}"); err != nil {
		t.Error(err)
	}
	drawn := Generator(Options{}).Example(1).Steps
	i := slices.IndexFunc(drawn, func(s Step) bool { return s.Do == pester })
	if i < 0 {
		t.Fatalf("it is not among %v", drawn)
	}
	if plan := newPlanner().Plan(1, drawn[i]); plan.Text != "f pesters (loudly)" {
		t.Errorf("it is planned as %+v", plan)
	}
	var audit []Action
	newPlanner().Audit(func(plan Plan) bool { audit = append(audit, plan.Action); return true })
	if !slices.Contains(audit, pester) {
		t.Errorf("the audit is %v", audit)
	}
}
