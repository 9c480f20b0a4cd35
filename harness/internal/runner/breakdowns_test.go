package runner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// The tests in this file have some plays break down, though never one case three times in a row.

func TestAMasterThatClosesStreamsAgainAndAgainFails(t *testing.T) {
	for closes, exit := range map[int64]int{1: report.ExitOK, 2: report.ExitFailed} {
		var subscriptions atomic.Int64
		closing := tampered{relay: func(w io.Writer, framework string, event *scheduler.Event) error {
			if framework == "f" && event.Offers != nil {
				if n := subscriptions.Add(1); n%2 == 1 && n < 2*closes {
					return io.EOF
				}
			}
			return writeEvent(w, event)
		}}
		one := caseOf()
		one.Cluster = cases.Uniform(1)
		lab := closing.lab(t, "sim", 1)
		lab.Parallel = 1
		r := Run(t.Context(), lab, Plan{Pinned: []cases.Case{one}, Repeat: 4, NoShrink: true, Out: t.TempDir()})
		if r.ExitCode() != exit ||
			(r.Property("http.streams-stay-open").Status == report.Fail) != (exit == report.ExitFailed) {
			t.Errorf("after %d closed streams: got exit %d and %s, want %d", closes, r.ExitCode(), r.Tally(), exit)
		}
	}
}

func TestARunInWhichManyPlaysBreakDownIsNoPass(t *testing.T) {
	var declines atomic.Int64
	lab := tampered{before: func(_ context.Context, call string) error {
		if call == "DECLINE" && declines.Add(1)%2 == 1 {
			return errors.New("connection reset")
		}
		return nil
	}}.lab(t, "sim", 1)
	lab.Parallel = 1
	r := Run(t.Context(), lab, Plan{
		Pinned: []cases.Case{caseOf(cases.Step{Do: cases.Decline})}, Repeat: 3, Out: t.TempDir(),
	})
	if r.ExitCode() != report.ExitInconclusive || !strings.Contains(r.Doubt(), "3 of 6 plays broke down") {
		t.Errorf("got exit %d and %q", r.ExitCode(), r.Doubt())
	}
}

// The limit is the process's, so this test runs itself again under each.
func TestALowLimitOnOpenFilesIsNoFaultOfTheCluster(t *testing.T) {
	if want := os.Getenv("LIMITED"); want != "" {
		r := Run(t.Context(), tampered{}.lab(t, "sim", 5), Plan{Seed: 1, Cases: 40, NoShrink: true, Out: t.TempDir()})
		if len(r.Failures) > 0 || !strings.Contains(cmp.Or(r.Doubt(), "pass"), want) {
			t.Errorf("got exit %d, %s and %q", r.ExitCode(), r.Tally(), r.Doubt())
		}
		return
	}
	for limit, want := range map[string]string{"256": "pass", "64": "raise ulimit -n"} {
		again := exec.Command("/bin/sh", "-c", `ulimit -n "$0" && exec "$@"`,
			limit, os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=2m")
		again.Env = append(os.Environ(), "LIMITED="+want)
		if output, err := again.CombinedOutput(); err != nil {
			t.Errorf("with %s open files: %v\n%s", limit, err, output)
		}
	}
}
