package main

import (
	"slices"
	"testing"
	"time"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/model"
)

// Each test here puts a bug that Mesos has fixed back into a real history.

// wantOnly requires that a history has one violation, of some property, which no known defect excuses.
func wantOnly(t *testing.T, h history.History, property string) {
	t.Helper()
	found := properties.Replay(h, properties.Catalogue()).Judgement().Violations
	if len(found) != 1 || found[0].Property != property || defects.Match(found[0]) != nil {
		t.Errorf("want one new violation of %s, got %+v", property, found)
	}
}

// endedWith returns the records before one, and then some others and an end.
func endedWith(m *model.Model, at int, records ...history.Record) history.History {
	h := slices.Clone(m.History[:at])
	for _, r := range append(records, history.Record{End: &history.End{}}) {
		r.At = max(r.At, h[len(h)-1].At)
		h = append(h, r)
	}
	return h
}

// MESOS-7660
func TestAHugeFilterThatEndsAfterFiveSecondsIsNoticed(t *testing.T) {
	m, _ := recordingOf(t, cases.Case{Name: "very-long-filter-lasts"})
	wait := slices.IndexFunc(m.Steps, func(s *model.Step) bool { return s.Label == string(cases.AwaitDefaultFilter) })
	afterRevive := slices.IndexFunc(m.Offers, func(o *model.Offer) bool { return o.At > m.Steps[wait].At })
	early := m.History[m.Offers[afterRevive].At]
	early.At = m.History[m.Steps[wait].At].At + 5*time.Second
	wantOnly(t, endedWith(m, m.Steps[wait].At+1, early, history.Record{Settle: &history.Settle{}}),
		"filters.extreme-durations")
}

// MESOS-9932
func TestAFilterThatOutlivesItsSuppressionIsNoticed(t *testing.T) {
	m, _ := recordingOf(t, cases.Case{Name: "unsuppress-clears-filters"})
	last := slices.IndexFunc(m.Steps, func(s *model.Step) bool { return s.Number == 4 })
	cleared := slices.IndexFunc(m.Offers, func(o *model.Offer) bool { return o.At > m.Steps[last].At })
	h := endedWith(m, m.Offers[cleared].At, history.Record{Settle: &history.Settle{Expired: true}})
	found := properties.Replay(h, properties.Catalogue()).Judgement().Violations
	if len(found) == 0 || found[0].Kind != "not-offered" || defects.Match(found[0]) != nil {
		t.Errorf("want an offer to be missing, got %+v", found)
	}
}
