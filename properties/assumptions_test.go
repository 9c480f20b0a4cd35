package properties_test

import (
	"slices"
	"testing"

	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

// legalHistories are the recordings and the rows of the tables that raise no alarm.
func legalHistories(t *testing.T) map[string]history.History {
	legal := map[string]history.History{}
	for _, h := range recordings(t) {
		if len(judged(h).Violations) == 0 {
			legal[h[0].Start.Case] = h
		}
	}
	for _, r := range tables {
		if r.verdict != failing {
			legal[r.property+"/"+r.name] = r.history(false)
		}
		if r.verdict == eitherWay {
			legal[r.property+"/"+r.name+"/does"] = r.history(true)
		}
	}
	return legal
}

func withoutNotes(h history.History) history.History {
	return slices.DeleteFunc(slices.Clone(h), func(r history.Record) bool { return r.Step != nil || r.Settle != nil })
}

// checkStillLegal judges each legal history as it looks with less in it, and returns the properties exercised.
func checkStillLegal(t *testing.T, views func(history.History) []history.History) map[string]bool {
	exercised := map[string]bool{}
	for name, h := range legalHistories(t) {
		for _, view := range views(h) {
			j := judged(view)
			if len(j.Violations) > 0 {
				t.Errorf("%s: %+v", name, j.Violations[0])
			}
			for id := range j.Exercised {
				exercised[id] = true
			}
		}
	}
	return exercised
}

// checkAssumed requires that the properties which were exercised without an assumption are those that do not make it.
func checkAssumed(t *testing.T, assumption properties.Assumption, exercised map[string]bool) {
	for _, p := range properties.Catalogue() {
		if assumes := p.Assumes&assumption != 0; assumes == exercised[p.ID] {
			t.Errorf("%s assumes %q, but whether it is exercised without %v is %v",
				p.ID, p.Assumes, assumption, assumes)
		}
	}
}

func TestAHistoryNeedsNoStepsOrSettles(t *testing.T) {
	exercised := checkStillLegal(t, func(h history.History) []history.History {
		if j := judged(withoutNotes(h)); j.Inconclusive != "" {
			t.Errorf("%s is inconclusive: %s", h[0].Start.Case, j.Inconclusive)
		}
		return []history.History{withoutNotes(h)}
	})
	checkAssumed(t, properties.Settles, exercised)
}

func TestAHistoryMayLackAClient(t *testing.T) {
	exercised := checkStillLegal(t, func(h history.History) (views []history.History) {
		start := *h[0].Start
		start.Shared = true
		views = append(views, slices.Concat(history.History{{Start: &start}}, h[1:]))
		hidden := map[string]bool{}
		for _, r := range h {
			if r.Exchange != nil && !hidden[r.Who] {
				hidden[r.Who] = true
				views = append(views, slices.Concat(history.History{{Start: &start}}, without(h[1:], r.Who)))
			}
		}
		return views
	})
	checkAssumed(t, properties.OnlyClient, exercised)
}

func without(h history.History, client string) history.History {
	return slices.DeleteFunc(slices.Clone(h), func(r history.Record) bool { return r.Who == client })
}

func TestAHistoryNeedsNoHTTP(t *testing.T) {
	exercised := checkStillLegal(t, func(h history.History) []history.History {
		h = slices.Clone(h)
		for i, r := range h {
			if r.Exchange != nil && r.Exchange.OK() {
				bare := *r.Exchange
				bare.HTTP, h[i].Exchange = nil, &bare
			} else if r.Exchange != nil {
				return nil // it may have been refused for its headers
			}
		}
		return []history.History{h}
	})
	if !exercised["offers.conserved"] || exercised["http.content-negotiated"] {
		t.Errorf("without HTTP, the properties exercised are %v", exercised)
	}
}

func TestWhatNeedsNoSettlesIsFoundWithoutThem(t *testing.T) {
	found := map[string]bool{}
	for _, r := range tables {
		if r.verdict == failing {
			for _, v := range judged(withoutNotes(r.history(true))).Violations {
				found[v.Property] = true
			}
		}
	}
	for _, p := range properties.Catalogue() {
		if p.Assumes&properties.Settles == 0 && !found[p.ID] {
			t.Errorf("%s does not assume settles, but none of its rows fails without them", p.ID)
		}
	}
}
