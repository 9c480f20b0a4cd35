package main

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/fixtures/recorded"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

var defects = known.Apache().For(recorded.Version)

func recordingOf(t *testing.T, c cases.Case) (*model.Model, properties.Judgement) {
	t.Helper()
	file, err := recorded.Histories().Open(c.Name + recorded.Suffix)
	if err != nil {
		t.Fatalf("%v; record it with: go run ./harness/internal/record TARGET %s", err, c.Name)
	}
	defer file.Close()
	h, err := history.Read(c.Name+recorded.Suffix, file)
	if err != nil {
		t.Fatal(err)
	}
	j := properties.Replay(h, properties.Catalogue())
	return j.Model, j.Judgement()
}

func TestRecordingsShowTheirKnownDefectsAndNothingElse(t *testing.T) {
	for _, c := range cases.Pinned() {
		t.Run(c.Name, func(t *testing.T) {
			l, j := recordingOf(t, c)
			if l.Start.Simulator || l.Start.Version != recorded.Version || l.Start.Case != c.Name {
				t.Errorf("it is not a history of this case on Mesos %s: %+v", recorded.Version, l.Start)
			}
			if err := errors.Join(unknownViolations(j, defects), incomplete(c, j, defects)); err != nil {
				t.Error(err)
			}
			var text bytes.Buffer
			if err := l.History.Write(&text); err != nil {
				t.Fatal(err)
			}
			if path := localPath.Find(text.Bytes()); path != nil {
				t.Errorf("it holds the path %s", path)
			}
		})
	}
}

func TestEveryRecordingHasItsCase(t *testing.T) {
	files, err := fs.ReadDir(recorded.Histories(), ".")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		owns := func(c cases.Case) bool { return c.Name+recorded.Suffix == file.Name() }
		if !slices.ContainsFunc(cases.Pinned(), owns) {
			t.Errorf("%s is of no pinned case; remove it", file.Name())
		}
	}
}

func TestScrubLeavesOnlyTheEndOfAPath(t *testing.T) {
	h, err := scrub(history.History{
		{Start: &history.Start{Format: history.Format}},
		{
			Exit: &history.Exit{
				Fatal: "cannot read '/home/me/agent-0/meta' as web/api/v1 for /slave(1) in application/json",
			},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	got, want := h[1].Exit.Fatal, "cannot read '.../meta' as web/api/v1 for /slave(1) in application/json"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheSimulatorIsNeverRecorded(t *testing.T) {
	t.Chdir("../../..")
	err := recordAll(t.Context(), "sim", "", cluster.Options{}, nil)
	if err == nil || !strings.Contains(err.Error(), "real Mesos") {
		t.Errorf("got %v, want a refusal", err)
	}
}
