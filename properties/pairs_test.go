package properties_test

import (
	"slices"
	"testing"

	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

func load(t testing.TB, name string) history.History {
	t.Helper()
	h, err := history.Load("testdata/" + name + ".jsonl.gz")
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func violated(h history.History) []string {
	var ids []string
	for _, v := range properties.Replay(h, properties.Catalogue()).Judgement().Violations {
		ids = append(ids, v.Property)
	}
	return ids
}

// Each pair is one scenario on two real 1.11.0 masters, one of them with a fault. They were recorded by another
// client: a settle stands before each call, and the quiet second at the end stands as an expired wait.
func TestFaultyMastersAreToldFromSoundOnes(t *testing.T) {
	for name, property := range map[string]string{
		"executor-resources-leak":      "offers.executor-resources-return",
		"filter-ignored":               "filters.honoured",
		"invalid-accept-leaks":         "offers.no-leak-on-invalid-accept",
		"maintenance-does-not-rescind": "maintenance.affected-rescinded",
		"offer-survives-disconnect":    "offers.invalid-after-disconnect",
		"rescind-not-scoped":           "maintenance.rescind-scoped",
		"reservation-not-reoffered":    "reservations.reoffered",
		"suppressed-role-offered":      "filters.suppress-honoured",
	} {
		t.Run(name, func(t *testing.T) {
			if got := violated(load(t, "pairs/"+name+".bad")); !slices.Equal(got, []string{property}) {
				t.Errorf("the faulty master violates %v, want only %s", got, property)
			}
			if got := violated(load(t, "pairs/"+name+".good")); len(got) > 0 {
				t.Errorf("the sound master violates %v", got)
			}
		})
	}
}

func TestAnAbsenceNeedsAnExpiredWait(t *testing.T) {
	h := load(t, "pairs/invalid-accept-leaks.bad")
	cut := h[:slices.IndexFunc(h, func(r history.Record) bool { return r.Settle != nil && r.Settle.Expired })]
	if j := properties.Replay(cut, properties.Catalogue()).Judgement(); len(j.Violations) > 0 || j.Inconclusive == "" {
		t.Errorf("a history cut before its wait expired gave %+v, want it inconclusive", j)
	}
}

func TestABreakdownHidesItsSymptomsButNotACrash(t *testing.T) {
	h := load(t, "pairs/filter-ignored.bad")
	h = h[:slices.IndexFunc(h, func(r history.Record) bool { return r.Settle != nil && r.Settle.Expired })]
	broken := history.Record{End: &history.End{Problem: "the engine has gone"}}
	j := judged(append(slices.Clone(h), broken))
	if len(j.Violations) > 0 || j.Inconclusive != broken.End.Problem {
		t.Errorf("a breakdown gave %+v, want it inconclusive", j)
	}
	crash := history.Record{Who: "master", Exit: &history.Exit{Status: 134, Fatal: "F0101 master.cpp:1] Check failed"}}
	if got := violated(append(slices.Clone(h), crash, broken)); !slices.Equal(got, []string{"cluster.survives"}) {
		t.Errorf("a crash violates %v, want only cluster.survives", got)
	}
}
