package main

import (
	"bytes"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/fixtures/recorded"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

var folder = filepath.Join("../../..", recorded.Folder)

func load(t *testing.T, name string) history.History {
	t.Helper()
	h, err := history.Load(filepath.Join(folder, name+recorded.Suffix))
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func checking(check func(*properties.Checker)) []properties.Property {
	return []properties.Property{{ID: "test.control", Source: properties.Suite, Kinds: []string{"*"}, Check: check}}
}

var blind = checking(func(*properties.Checker) {})

// knowing is a judge that has seen the original.
func knowing(original history.History) []properties.Property {
	return checking(func(c *properties.Checker) {
		same := len(c.History) == len(original)
		for at := 1; same && at < len(original); at++ {
			same = reflect.DeepEqual(c.History[at], original[at])
		}
		c.Require(same || c.Problem != "", 0, "differs", "it is not the original")
	})
}

func verdictsOf(t *testing.T, r *recording, glob string) []verdict {
	t.Helper()
	pattern, err := compileGlob(glob)
	if err != nil {
		t.Fatal(err)
	}
	s := draw([]*recording{r}, func(t tamper) bool { return pattern.MatchString(t.String()) }, 1, 1)
	if len(s.instances) == 0 {
		t.Fatalf("%s has no tamper like %s", r.name, glob)
	}
	return measure(s.instances, nil)
}

func TestABlindJudgeNoticesNothing(t *testing.T) {
	verdicts := verdictsOf(t, newRecording("r", load(t, "watch-before-agent-returns"), blind, nil), "*")
	if got := tallyOf(verdicts); got != (tally{gaps: len(verdicts)}) {
		t.Errorf("of %d tampers: %+v", len(verdicts), got)
	}
	for _, want := range []string{"scheduler:", "executor:", "operator:", "read:", "reply:", drop, repeat, swap} {
		if !slices.ContainsFunc(verdicts, func(v verdict) bool { return strings.Contains(v.String(), want) }) {
			t.Errorf("no tamper is named with %q", want)
		}
	}
}

func TestEveryTamperChangesACopyAndNotTheRecording(t *testing.T) {
	const name = "watch-before-agent-returns"
	r := newRecording(name, load(t, name), knowing(load(t, name)), nil)
	for _, v := range verdictsOf(t, r, "*") {
		if h, _ := v.apply(); reflect.DeepEqual(h, r.history) {
			t.Errorf("%v at %s changes nothing", v.tamper, v.place())
		}
		if !v.noticed() && v.inconclusive == "" {
			t.Errorf("a judge that knows the original misses %v at %s", v.tamper, v.place())
		}
	}
	if !reflect.DeepEqual(r.history, load(t, name)) {
		t.Error("the recording has changed")
	}
}

func TestOnlyANewAndUnexcusedViolationCounts(t *testing.T) {
	h := load(t, "heartbeats")
	defects, err := known.ParseWithoutCases("known.yaml", []byte(`format: 1
defects: [{id: X-1, symptom: s, case: heartbeats, signatures: [{property: test.control, kind: differs}]}]`))
	if err != nil {
		t.Fatal(err)
	}
	always := checking(func(c *properties.Checker) { c.Violation(0, "always", "it is wrong") })
	for name, test := range map[string]struct {
		*recording
		want bool
	}{
		"new":     {newRecording("r", h, knowing(h), nil), true},
		"excused": {newRecording("r", h, knowing(h), defects), false},
		"old":     {newRecording("r", h, always, nil), false},
	} {
		if got := verdictsOf(t, test.recording, "scheduler:OFFERS *.hostname change")[0].noticed(); got != test.want {
			t.Errorf("%s: noticed is %t", name, got)
		}
	}
}

func TestAPanicFailsTheRunEvenIfTheTamperIsListed(t *testing.T) {
	h := load(t, "heartbeats")
	fragile := checking(func(c *properties.Checker) { _ = c.History[len(h)-1] })
	verdicts := verdictsOf(t, newRecording("r", h, fragile, nil), "scheduler:HEARTBEAT event drop")
	verdicts[0].excuse = &excuse{class: "clock"}
	if got := failures(verdicts, nil, false); len(got) != 1 || !strings.Contains(got[0], "panics") {
		t.Errorf("got %q", got)
	}
}

func TestWhatIsLeftOwedExpiresAtTheNextSettle(t *testing.T) {
	r := newRecording("r", load(t, "heartbeats"), properties.Catalogue(), nil)
	first := slices.IndexFunc(r.history, func(r history.Record) bool { return r.Event.GetOffers() != nil })
	_, settle := r.wait(first)
	tampered, _ := instance{tamper: tamper{action: drop}, recording: r, at: first}.apply()
	h, judgement := r.judge(tampered)
	if len(h) != settle+1 || !h[settle-1].Settle.Expired || h[settle].End == nil {
		t.Fatalf("the history has %d records, and its first settle was record %d", len(h), settle)
	}
	if !slices.ContainsFunc(judgement.Violations, func(v properties.Violation) bool { return v.Absence }) {
		t.Errorf("got %v, want an absence", judgement.Violations)
	}
	if h, _ := r.judge(r.history); len(h) != len(r.history) {
		t.Errorf("the untampered history is cut after %d records", len(h))
	}
}

func answer(hostname string) history.Record {
	agents := []master.Response_GetAgents_Agent{{AgentInfo: mesos.AgentInfo{Hostname: hostname}}}
	return history.Record{Response: &master.Response{
		Type: master.Response_GET_AGENTS, GetAgents: &master.Response_GetAgents{Agents: agents},
	}}
}

// sketch is a recording that is only drawn from, and never judged.
func sketch(name string, records ...history.Record) *recording {
	h := append(history.History{{Start: &history.Start{}}}, records...)
	crashed := slices.IndexFunc(h, func(r history.Record) bool { return r.Exit != nil })
	return &recording{name: name, history: h, seen: valuesSeen(h), judged: judgedPart(h, crashed)}
}

var (
	settled = history.Record{Settle: &history.Settle{}}
	expired = history.Record{Settle: &history.Settle{Expired: true}}
	crash   = history.Record{Exit: &history.Exit{}}
)

func hostnames(t tamper) bool { return strings.HasSuffix(t.String(), "hostname remove") }

func TestAPolledReadIsTamperedInItsLastAnswerAndItsRepeats(t *testing.T) {
	r := sketch("r", answer("early"), answer("right"), answer("right"), settled, answer("right"), expired)
	s := draw([]*recording{r}, hostnames, 3, 1)
	if len(s.instances) != 1 || s.instances[0].at != 3 || s.leftOut != 1 {
		t.Fatalf("got %+v", s)
	}
	h, _ := s.instances[0].apply()
	var got []string
	for _, at := range []int{1, 2, 3, 5} {
		got = append(got, h[at].Response.GetAgents.Agents[0].AgentInfo.Hostname)
	}
	if want := []string{"early", "", "", "right"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnUpdateIsDroppedWithItsRetries(t *testing.T) {
	update := func(uuid string) history.Record {
		body := &scheduler.Event_Update{Status: mesos.TaskStatus{UUID: []byte(uuid)}}
		return history.Record{Event: &scheduler.Event{Update: body}}
	}
	r := sketch("r", update("a"), update("b"), update("a"), update(""), update(""))
	for at, want := range map[int]int{1: 2, 2: 1, 3: 2, 4: 1} {
		h, _ := instance{tamper: tamper{action: drop}, recording: r, at: at}.apply()
		if got := len(r.history) - len(h); got != want {
			t.Errorf("a drop of record %d takes %d records, want %d", at, got, want)
		}
	}
}

func TestWhatACrashOrAnExpiredWaitHidesIsLeftOutAndCounted(t *testing.T) {
	s := draw([]*recording{
		sketch("crash", settled, answer("a"), crash), sketch("expiry", expired, answer("a"), settled),
	}, hostnames, 3, 1)
	if len(s.instances) != 0 || s.leftOut != 2 || s.leftOutDistinct != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestInstancesComeFromDifferentRecordingsAndFollowTheSeed(t *testing.T) {
	var recordings []*recording
	for _, name := range strings.Split("abcdefgh", "") {
		recordings = append(recordings, sketch(name, answer("a"), settled, answer("b"), settled))
	}
	places := func(wanted func(tamper) bool, seed uint64) (all []string) {
		for _, i := range draw(recordings, wanted, 3, seed).instances {
			if hostnames(i.tamper) {
				all = append(all, i.recording.name)
			}
		}
		return all
	}
	narrow, whole := places(hostnames, 1), places(func(tamper) bool { return true }, 1)
	if len(slices.Compact(slices.Sorted(slices.Values(narrow)))) != 3 || !slices.Equal(narrow, whole) {
		t.Errorf("a narrow run takes %v, and a whole one %v", narrow, whole)
	}
	if other := places(hostnames, 2); slices.Equal(narrow, other) {
		t.Errorf("two seeds take %v", other)
	}
}

func TestOnlyEventsWithAPromisedOrderAreSwapped(t *testing.T) {
	update := func(task string, state mesos.TaskState) any {
		status := mesos.TaskStatus{TaskID: mesos.TaskID{Value: task}, State: &state}
		return &scheduler.Event{Type: scheduler.Event_UPDATE, Update: &scheduler.Event_Update{Status: status}}
	}
	rescind := func(id string) any {
		body := &scheduler.Event_Rescind{OfferID: mesos.OfferID{Value: id}}
		return &scheduler.Event{Type: scheduler.Event_RESCIND, Rescind: body}
	}
	offer := &scheduler.Event{
		Type:   scheduler.Event_OFFERS,
		Offers: &scheduler.Event_Offers{Offers: []mesos.Offer{{ID: mesos.OfferID{Value: "o1"}}}},
	}
	running := update("t1", mesos.TASK_RUNNING)
	for name, test := range map[string]struct {
		first, second any
		want          bool
	}{
		"SUBSCRIBED":    {&scheduler.Event{Type: scheduler.Event_SUBSCRIBED}, offer, true},
		"one task":      {running, update("t1", mesos.TASK_FINISHED), true},
		"two tasks":     {running, update("t2", mesos.TASK_FINISHED), false},
		"a retry":       {running, running, false},
		"one offer":     {offer, rescind("o1"), true},
		"another offer": {offer, rescind("o2"), false},
	} {
		if got := mustPrecede(test.first, test.second); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestTheListDecidesTheScoreAndTheFailures(t *testing.T) {
	list, err := parseExcuses([]byte(`format: 1
entries:
  - {class: clock, reason: r, tampers: ["k {time,date}"]}
  - {class: other, reason: r, tampers: ["k odd change", "k checked"]}`))
	if err != nil {
		t.Fatal(err)
	}
	made := func(field string, violations int) verdict {
		i := instance{tamper: tamper{"k", field, change}}
		return verdict{instance: i, excuse: list.find(i), violations: make([]properties.Violation, violations)}
	}
	verdicts := []verdict{made("time", 0), made("date", 1), made("odd", 0), made("checked", 1), made("timer", 0)}
	if got := tallyOf(verdicts); got != (tally{noticed: 1, gaps: 1, listed: 1, free: 2}) || int(got.score()) != 33 {
		t.Errorf("got %+v, a score of %v", got, got.score())
	}
	want := []string{
		"1 tampers go unnoticed and are not in unknowable.yaml", `"k checked" in unknowable.yaml excuses nothing`,
		"the score is below 95%",
	}
	if got := failures(verdicts, list, true); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	good := append(slices.Repeat([]verdict{made("id", 1)}, 19), made("time", 0), made("odd", 0))
	if got := failures(good, list[:2], true); got != nil {
		t.Errorf("at 95%%: %q", got)
	}
}

func TestAnIdIsFreshOnlyWhereItFirstAppears(t *testing.T) {
	list, err := parseExcuses([]byte(`{format: 1, entries: [{class: fresh id, reason: r, tampers: ["*"]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	r := sketch("r", answer("a"), answer("a"), settled, answer("a"), settled, answer("b"), settled)
	for at, want := range map[int]bool{2: true, 4: false, 6: true} {
		all := r.instancesAt(at)
		i := all[slices.IndexFunc(all, func(i instance) bool { return hostnames(i.tamper) })]
		if got := list.find(i) != nil; got != want {
			t.Errorf("record %d: excused is %t", at, got)
		}
	}
}

func TestAnEntryMayHoldForSomeRecordingsAndBeKnowable(t *testing.T) {
	list, err := parseExcuses([]byte(`format: 1
entries: [{class: other, reason: r, knowable: true, in: "a*", tampers: ["*"]}]`))
	if err != nil {
		t.Fatal(err)
	}
	var verdicts []verdict
	for _, name := range []string{"ab", "ba"} {
		i := instance{recording: sketch(name)}
		verdicts = append(verdicts, verdict{instance: i, excuse: list.find(i)})
	}
	if got := tallyOf(verdicts); got != (tally{gaps: 1, listed: 1, knowable: 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestAnEntryNeedsAClassAReasonAndAPattern(t *testing.T) {
	for _, entry := range []string{
		"{class: hard, reason: r, tampers: [k]}", "{class: other, tampers: [k]}", "{class: other, reason: r}",
		`{class: other, reason: r, tampers: ["{k"]}`, `{class: other, reason: r, in: "{r", tampers: [k]}`,
		"{class: clock, reason: r, knowable: true, tampers: [k]}",
	} {
		if _, err := parseExcuses([]byte("format: 1\nentries: [" + entry + "]")); err == nil {
			t.Errorf("%s is taken", entry)
		}
	}
}

func TestTheCommandPrintsAGapAndSavesIt(t *testing.T) {
	var out bytes.Buffer
	file := filepath.Join(t.TempDir(), "tampered.jsonl")
	args := []string{"-recordings", folder, "-only", "scheduler:OFFERS offers.offers.url remove", "-save", file}
	if code := run(t.Context(), args, blind, &out, &out); code != report.ExitFailed ||
		!strings.Contains(out.String(), "offers.offers.url  remove 3/3") {
		t.Fatalf("exit status %d:\n%s", code, &out)
	}
	h, err := history.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(h, func(r history.Record) bool {
		return slices.ContainsFunc(r.Event.GetOffers().GetOffers(), func(o mesos.Offer) bool { return o.URL == nil })
	}) {
		t.Error("every offer in the saved history has its URL")
	}
	args = []string{"-recordings", folder, "-only", "nothing"}
	if code := run(t.Context(), args, blind, &out, &out); code != report.ExitUsage {
		t.Errorf("a glob that matches nothing gives the exit status %d", code)
	}
}
