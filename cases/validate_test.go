package cases

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

// parseSteps reads a case in which f subscribes on line 3, and the steps given follow.
func parseSteps(head string, steps ...string) (Case, error) {
	const start = "format: 1\nsteps:\n- {do: subscribe, framework: f}\n- "
	return Parse("c.yaml", []byte(start+strings.Join(steps, "\n- ")+"\n"+head))
}

func refuses(err error, place, reason string) bool {
	return err != nil && strings.HasPrefix(err.Error(), place) && strings.Contains(err.Error(), reason)
}

func TestWhatCannotBePlayedAsWrittenIsRefusedWithItsLine(t *testing.T) {
	launch := func(fields string) string { return "{do: accept, ops: [{do: launch, " + fields + "}]}" }
	for step, want := range map[string]string{
		`{do: launch, resources: "cpus:1"}`:            "launch is an operation: put it in the ops of accept",
		`{do: accept, ops: [{do: kill}]}`:              "kill is a step of its own",
		`{do: decline, refuse_seconds: 5}`:             `did you mean "refuse"?`,
		`{do: hold, refuse: 0}`:                        `hold does not take "refuse"`,
		`{do: accept, ops: [{do: create, flaw: odd}]}`: "it can be: absolute-path, bad-id",

		launch(`health_check: {command: "false"}`): `does not take "health_check"; it takes: resources, executor`,

		`{do: decline, framework: g}`:                     "it has not subscribed before this step",
		`{do: subscribe, framework: f}`:                   "has subscribed already",
		`{do: subscribe, framework: probe-1}`:             "the harness uses the name",
		`{do: subscribe, framework: g, suppressed: [db]}`: "is not among the framework's roles",
		`{do: kill, task: t1}`:                            "the steps before this one launch 0",
		`{do: restart-master}`:                            "durable: true",
		`{do: pause-agent}`:                               "durable: true",
		`{do: ask-masters}`:                               "masters: 3",
		`{do: await-filters}`:                             "an allocation_interval",
		`{do: await-offer-timeout}`:                       "an offer_timeout",
		`{do: decline, race: true}`:                       "that of the next step",
		launch(`resources: "cpu:1;mem:128"`):              `no agent has this resource: "cpu"`,
		launch(`resources: "mem:128"`):                    "a task needs some cpus",

		`{do: hold-messages, message: RunTasksMessage}`:       `did you mean "RunTaskMessage"?`,
		`{do: hold-messages}`:                                 "needs a message",
		`{do: release-messages, message: ""}`:                 "cannot be empty or zero",
		`{do: drop-messages, message: ApplyOperationMessage}`: "it can be held",
		`{do: drop-messages, message: KillTaskMessage}`:       "durable: true",
		`{do: cut-link}`:                                      "durable: true",

		launch(`count: 0`):                           "cannot be empty or zero",
		launch(`resources: ""`):                      "cannot be empty or zero",
		`{do: reconnect, roles: []}`:                 "cannot be empty or zero",
		`{do: decline, offers: []}`:                  "cannot be empty or zero",
		`{do: decline, offers: [""]}`:                "is not known",
		launch(`resources: "cpus:1;mem:0"`):          "mem is 0",
		launch(`resources: "cpus:0.0001"`):           "three decimals",
		launch(`resources: "cpus:1;ports:[80-81]"`):  "give a count",
		launch(`resources: "cpus:1;ports:1.5"`):      "whole number of ports",
		launch(`resources: "cpus(web):1"`):           "names a role",
		launch(`resources: "cpus:1,mem:128"`):        "; before the next",
		`{do: quota, role: a, limit: "mem:1;mem:2"}`: "named twice",

		`{do: decline, refuse: 5, flaw: no-filter}`:                            "the flaw no-filter decides this",
		`{do: schedule, flaw: ip-only}`:                                        "the step needs agents",
		launch(`command: sleep, executor: new`):                                "has no played executor",
		`{do: accept, ops: [{do: create, resources: "mem:1"}]}`:                "create takes only disk",
		`{do: accept, ops: [{do: reserve, label: "a,b"}]}`:                     "comma",
		`{do: operate, ops: [{do: reserve, feedback: true}]}`:                  "no operation id",
		`{do: reconnect, constraints: {attribute: a, test: exists, value: b}}`: "exists takes no value",
	} {
		if _, err := parseSteps("", step); !refuses(err, "c.yaml:4: ", want) {
			t.Errorf("%s: got %v, want line 4 and %q", step, err, want)
		}
	}
	for cluster, want := range map[string]string{
		`{agents: []}`:                                 "cannot be empty",
		`{allocation_interval: 0s}`:                    "cannot be empty",
		`{offer_timeout: 0s}`:                          "cannot be empty",
		`{agents: [{resources: '[{"name":"cpus"}]'}]}`: "JSON and files are not supported",
		`{durabel: true}`:                              `did you mean "durable"?`,
	} {
		if _, err := parseSteps("cluster: "+cluster, "{do: hold}"); !refuses(err, "c.yaml:5: ", want) {
			t.Errorf("%s: got %v, want line 5 and %q", cluster, err, want)
		}
	}
}

func TestAKillThatRacesItsLaunchIsPointedToAHold(t *testing.T) {
	_, err := parseSteps("", "{do: accept, ops: [{do: launch}], race: true}", "{do: kill, task: t1}")
	if err == nil || !strings.Contains(err.Error(), "{do: hold-messages, message: RunTaskMessage}") {
		t.Errorf("got %v", err)
	}
}

func TestEveryImpossibleStepIsNamedAtOnce(t *testing.T) {
	_, err := parseSteps("",
		"{do: revive, framework: g}", "{do: decline, race: true}", "{do: revive}", "{do: restart-master}")
	if err == nil {
		t.Fatal("the case was read")
	}
	lines := strings.Split(err.Error(), "\n")
	const second = "c.yaml:6: steps[3]: a race takes one call from each framework"
	if len(lines) != 3 || !strings.HasPrefix(lines[1], second) {
		t.Errorf("got:\n%v", err)
	}
}

func TestAnImpossibleStepIsReadIfItIsOptionalOrARunSavedIt(t *testing.T) {
	for head, step := range map[string]string{
		"":                    "{do: restart-master, optional: true}",
		"name: offers-1026-7": "{do: reconnect, framework: g}",
	} {
		if c, err := parseSteps(head, step); err != nil || len(c.Steps) != 2 {
			t.Errorf("%s: got %+v and %v", step, c, err)
		}
	}
}

func TestWhatUsersOfMesosTypeIsReadAndSaved(t *testing.T) {
	for text, want := range map[string]Step{
		"{do: subscribe, framework: g, failover: 0s}":    {Do: Subscribe, Framework: "g", Failover: NoFailover},
		"{do: subscribe, framework: g, failover: 2mins}": {Do: Subscribe, Framework: "g", Failover: 2 * time.Minute},
		"{do: subscribe, framework: g, roles: db}":       {Do: Subscribe, Framework: "g", Roles: []string{"db"}},
		"{do: decline, refuse: 5s}":                      {Do: Decline, Refuse: 5},
		"{do: accept, ops: {do: launch}}":                {Do: Accept, Ops: []Op{{Do: Launch}}},
		`{do: quota, role: db, limit: "gpus:0"}`:         {Do: Quota, Role: "db", Limit: "gpus:0"},
	} {
		c, err := parseSteps("cluster: {masters: 1}", text)
		if err != nil || !reflect.DeepEqual(c.Steps[1], want) {
			t.Fatalf("%s: got %+v and %v", text, c, err)
		}
		saved, _ := c.YAML()
		if again, err := Parse("c.yaml", saved); err != nil || !reflect.DeepEqual(again, c) {
			t.Errorf("%s is read back with %v from:\n%s", text, err, saved)
		}
	}
}
