package main

import (
	"slices"
	"testing"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// excuses lists the known defect of each violation, among those of the history's version, or "new".
func excuses(h history.History) []string {
	var ids []string
	defects := known.Apache().For(h[0].Start.Version)
	for _, v := range properties.Replay(h, properties.Catalogue()).Judgement().Violations {
		id := "new"
		if d := defects.Match(v); d != nil {
			id = d.ID
		}
		ids = append(ids, id)
	}
	return ids
}

// A rare defect is never reported as fixed, so a signature that is too wide would excuse other faults for good.
func TestTheRaceOfASharedVolumeExcusesNothingElse(t *testing.T) {
	race, _ := recordingOf(t, cases.Case{Name: "shared-volume-offered-while-destroyed"})
	if got := excuses(race.History); !slices.Equal(got, []string{"MC-23", "MC-23"}) {
		t.Fatalf("the recording shows %v; record it until it has the offer and the abort", got)
	}
	race.History[0].Start.Stepped = true
	if got := excuses(race.History); !slices.Equal(got, []string{"new", "new"}) {
		t.Errorf("with no allocator to race, it shows %v", got)
	}
	other, _ := recordingOf(t, cases.Case{Name: "call-of-unknown-type"})
	*other.History[other.Crashes[0].At].Exit = *race.History[race.Crashes[0].At].Exit
	if got := excuses(other.History); !slices.Equal(got, []string{"new"}) {
		t.Errorf("the same abort with no volume shows %v", got)
	}
}
