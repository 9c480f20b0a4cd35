package runner

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

const (
	launchOnAgent0 = "{do: accept, agent: agent-0, ops: [{do: launch}]}"
	cutAgent0      = "{do: cut-link, agent: agent-0}"
)

func holding(message string) string {
	return "{do: hold-messages, agent: agent-0, message: " + message + "}"
}

func dropping(message string) string {
	return "{do: drop-messages, agent: agent-0, message: " + message + "}"
}

// playSteered plays steps on a durable simulator, after a checkpointing framework has subscribed.
func playSteered(t *testing.T, spec string, steps ...string) Outcome {
	t.Helper()
	text := "format: 1\ncluster: {durable: true}\nsteps:\n- {do: subscribe, framework: f, checkpoint: true}\n- "
	c, err := cases.Parse("steered.yaml", []byte(text+strings.Join(steps, "\n- ")))
	if err != nil {
		t.Fatal(err)
	}
	o, err := tampered{}.lab(t, spec, 2).Play(t.Context(), c, PlayOptions{})
	if err != nil || o.Inconclusive != "" {
		t.Fatal(err, o.Inconclusive)
	}
	return o
}

func TestTheAuditHealsALinkAndJudgesWhatWaited(t *testing.T) {
	for name, tc := range map[string]struct {
		steps []string
		story []string // phrases, in order
		// With the fault, the same case violates the property.
		fault, property string
	}{
		"a kill behind a held launch": {
			[]string{holding("RunTaskMessage"), launchOnAgent0, "{do: kill}"},
			[]string{"agent-0 holds RunTaskMessage", "lets RunTaskMessage pass again", "t1 TASK_KILLED"},
			"kill-dropped", "tasks.kill-delivered",
		},
		"a dropped update": {
			[]string{launchOnAgent0, dropping("StatusUpdateMessage"), "{do: finish}"},
			[]string{"agent-0 dropped StatusUpdateMessage", "pass again", "t1 TASK_FINISHED"},
			"updates-not-retried", "tasks.updates-ordered",
		},
		"a dropped launch": {
			[]string{dropping("RunTaskMessage"), launchOnAgent0},
			[]string{"agent-0 dropped RunTaskMessage", "pass again", "are cut", "t1 TASK_DROPPED"},
			"reboot-forgets-tasks", "tasks.valid-launch-runs",
		},
		"a launch that is lost in a cut": {
			[]string{holding("RunTaskMessage"), launchOnAgent0, launchOnAgent0, cutAgent0},
			[]string{"lost with the link: RunTaskMessage (2 times)", "t2 TASK_DROPPED"},
			"reboot-forgets-tasks", "tasks.valid-launch-runs",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := playSteered(t, "sim", tc.steps...)
			if len(o.Violations) > 0 || len(o.Departures) > 0 || !o.Reusable {
				t.Errorf("got %+v and %+v; reusable: %v", o.Violations, o.Departures, o.Reusable)
			}
			story := fmt.Sprint(report.Story(o.Model, len(o.Model.History)-1))
			for rest, i := story, 0; i < len(tc.story); i++ {
				var found bool
				if _, rest, found = strings.Cut(rest, tc.story[i]); !found {
					t.Fatalf("the story lacks %q:\n%s", tc.story[i], story)
				}
			}
			if o := playSteered(t, "sim:"+tc.fault, tc.steps...); o.Derailer.Property != tc.property {
				t.Errorf("with %s: got %+v, want %s", tc.fault, o.Violations, tc.property)
			}
		})
	}
}

func TestALostLaunchHoldsUpNoLaterOne(t *testing.T) {
	t.Parallel()
	o := playSteered(t, "sim",
		dropping("RunTaskMessage"), launchOnAgent0, "{do: release-messages}", launchOnAgent0, "{do: finish, task: t2}")
	if len(o.Violations) > 0 || len(o.Departures) > 0 {
		t.Errorf("got %+v and %+v", o.Violations, o.Departures)
	}
}

func TestStepsOnASteeredLinkSayWhyTheyWereNotPlayedAsWritten(t *testing.T) {
	held := []string{holding("RunTaskMessage"), launchOnAgent0}
	after := func(steps ...string) []string { return slices.Concat(held, steps) }
	for _, tc := range []struct {
		steps []string
		step  int // counted without the subscription
		want  string
	}{
		{[]string{holding("KillTaskMessage"), launchOnAgent0}, 1, "no KillTaskMessage went over the link of agent-0"},
		{[]string{dropping("KillTaskMessage"), "{do: release-messages}"}, 1, "while it was to drop them"},
		{[]string{"{do: release-messages}"}, 1, "no agent"},
		{after("{do: finish}"), 3, "no task"},
		{after("{do: kill-agent, agent: agent-0}"), 3, "while messages of agent-0 are held"},
		{after("{do: drain, agent: agent-0}"), 3, "while messages of agent-0 are held"},
		{after("{do: restart-master}"), 3, "while messages of agent-0 are held"},
		{after("{do: accept, agent: agent-0, ops: [{do: reserve}]}", cutAgent0), 4, "its loss cannot be judged"},
		{[]string{
			"{do: teardown}", "{do: subscribe, framework: g, without: partition-aware}", launchOnAgent0, cutAgent0,
			"{do: restart-master}",
		}, 5, "checkpoint: true"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			t.Parallel()
			o := playSteered(t, "sim", tc.steps...)
			d := o.Departures
			if len(o.Violations) > 0 || len(d) != 1 || d[0].Step != tc.step+1 || !strings.Contains(d[0].Text, tc.want) {
				t.Errorf("%v: got %+v and %+v", tc.steps, o.Violations, d)
			}
		})
	}
}
