package main

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/fixtures/simmesos"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/properties"
)

func TestEveryFaultNamesAProperty(t *testing.T) {
	catalogue := properties.Catalogue()
	for _, f := range simmesos.Faults() {
		if !slices.ContainsFunc(catalogue, func(p properties.Property) bool { return p.ID == f.Property }) {
			t.Errorf("%s names %s, which is not in the catalogue", f.Name, f.Property)
		}
	}
}

func TestACatchIsARowOfTheTable(t *testing.T) {
	var out strings.Builder
	run(t.Context(), []string{"-faults", "heartbeat-first"}, &out, &out)
	if !regexp.MustCompile(`heartbeat-first +http.subscribe-opens-stream +\d+ +\S+ s +1 `).MatchString(out.String()) {
		t.Errorf("no row with a case of one step:\n%s", &out)
	}
}

func TestACatchByAnotherPropertyFails(t *testing.T) {
	r := hunt{seed: 1, cases: 3}.one(t.Context(), simmesos.Fault{
		Name: "offer-names-master", Property: "http.stream-ids-unique",
	})
	if got := r.shortcoming(); !strings.Contains(got, "caught only by offers.well-formed") {
		t.Errorf("got %q", got)
	}
}

func TestShortcomings(t *testing.T) {
	for want, r := range map[string]result{
		"":               {catch: &report.Failure{Steps: maxSteps}},
		"is shrunk only": {catch: &report.Failure{Steps: maxSteps + 1}},
		"is missed":      {},
		"broke":          {err: errors.New("broke")},
	} {
		if got := r.shortcoming(); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFailureThatNoReplayShowsIsNoCatch(t *testing.T) {
	var r result
	if r.read(&report.Report{Failures: []report.Failure{{Replays: 5}}}); r.catch != nil {
		t.Errorf("caught %+v", r.catch)
	}
}

func TestBadFlagsAreUsageErrors(t *testing.T) {
	for _, args := range [][]string{{"-faults", "no-such"}, {"-parallel", "0"}, {"-cases", "0"}, {"stray"}} {
		var out strings.Builder
		if code := run(t.Context(), args, &out, &out); code != report.ExitUsage || out.Len() == 0 {
			t.Errorf("%q: exit %d, %q", args, code, &out)
		}
	}
}
