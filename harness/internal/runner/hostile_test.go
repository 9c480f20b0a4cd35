package runner

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/driver"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// insteadOfOffers is a master that does something else where it should make offers.
func insteadOfOffers(do func(io.Writer) error) tampered {
	return tampered{relay: func(w io.Writer, _ string, event *scheduler.Event) error {
		if event.Offers == nil {
			return writeEvent(w, event)
		}
		return do(w)
	}}
}

func sending(text string) tampered {
	return insteadOfOffers(func(w io.Writer) error { _, err := io.WriteString(w, text); return err })
}

func TestABrokenMasterEndsTheRunWithAReport(t *testing.T) {
	hang := func(ctx context.Context, call string) error {
		if call == "DECLINE" {
			<-ctx.Done()
		}
		return ctx.Err()
	}
	flood := func(w io.Writer) (err error) {
		message := &scheduler.Event_Message{Data: make([]byte, 1<<20)}
		event := &scheduler.Event{Type: scheduler.Event_MESSAGE, Message: message}
		for err == nil {
			err = writeEvent(w, event)
		}
		return err
	}
	for name, tc := range map[string]struct {
		master    tampered
		timeScale float64
		exit      int
		says      string
	}{
		"it hangs":                  {tampered{before: hang}, 0.2, report.ExitInconclusive, "a call got no reply"},
		"it stops in mid-record":    {sending("1000000\nx"), 0.2, report.ExitInconclusive, "was not answered within"},
		"it streams garbage":        {sending("<html>\n"), 1, report.ExitFailed, "is not a length"},
		"its record is garbage":     {sending("3\n\xff\xff\xff"), 1, report.ExitFailed, "unexpected EOF"},
		"it announces a huge event": {sending("10737418240\n"), 1, report.ExitFailed, "10737418240 bytes is announced"},
		"it floods":                 {insteadOfOffers(flood), 3, report.ExitInconclusive, "128 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := t.TempDir()
			r := Run(t.Context(), tc.master.lab(t, "sim", tc.timeScale), Plan{
				Pinned: []cases.Case{caseOf(cases.Step{Do: cases.Decline})}, Out: out,
			})
			if err := Publish(r, out); err != nil {
				t.Fatal(err)
			}
			saved, err := report.Load(out)
			if err != nil {
				t.Fatal(err)
			}
			var text strings.Builder
			saved.WriteText(&text, out, false)
			if saved.ExitCode() != tc.exit || !strings.Contains(text.String(), tc.says) {
				t.Errorf("got exit %d, want %d with %q in:\n%s", saved.ExitCode(), tc.exit, tc.says, &text)
			}
		})
	}
}

func TestNothingIsBlamedOnAStarvedCluster(t *testing.T) {
	c := caseOf(cases.Step{Do: cases.Decline, Refuse: 1000})
	for exit, starved := range map[int]error{
		report.ExitFailed: nil, report.ExitInconclusive: errors.New("the disk is full"),
	} {
		r := Run(t.Context(), tampered{starved: starved}.lab(t, "sim:filters-ignored", 1), Plan{
			Pinned: []cases.Case{c}, NoShrink: true, Out: t.TempDir(),
		})
		if r.ExitCode() != exit || starved != nil && !strings.Contains(r.Problem, starved.Error()) {
			t.Errorf("starved by %v: got exit %d and %q, want %d", starved, r.ExitCode(), r.Problem, exit)
		}
	}
}

func TestAClusterThatOffersTooMuchIsNotReused(t *testing.T) {
	for _, extra := range []float64{0, 1} {
		lab := tampered{relay: func(w io.Writer, framework string, event *scheduler.Event) error {
			if offers := event.GetOffers().GetOffers(); len(offers) > 0 && framework != "f" { // the probe of the reset
				offers[0].Resources = append(offers[0].Resources,
					resources.Of(resources.Scalar("cpus", extra)).Proto(resources.Refined, "probe")...)
			}
			return writeEvent(w, event)
		}}.lab(t, "sim", 10)
		session, err := lab.pool.take(t.Context(), caseOf().Shape())
		if err != nil {
			t.Fatal(err)
		}
		if got := session.Play(t.Context(), caseOf(), driver.Options{}); got.Reusable != (extra == 0) {
			t.Errorf("with %v cpus too many, reusable is %v", extra, got.Reusable)
		}
		lab.pool.giveBack(session, false)
	}
}
