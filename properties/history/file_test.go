package history

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

var sample = History{
	{Start: &Start{Format: Format, Version: "1.11.0"}},
	{At: 5, Who: "f", Exchange: &Exchange{API: SchedulerAPI, Status: 202},
		Call: &scheduler.Call{Type: scheduler.Call_REVIVE}},
	{At: 9, End: &End{}},
}

func text(t testing.TB) string {
	var b bytes.Buffer
	if err := sample.Write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestSavedHistoriesLoadWhole(t *testing.T) {
	for _, name := range []string{"h.jsonl", "h.jsonl.gz"} {
		path := filepath.Join(t.TempDir(), name)
		if err := sample.Save(path); err != nil {
			t.Fatal(err)
		}
		if got, err := Load(path); err != nil || !cmp.Equal(got, sample) {
			t.Errorf("%s: %v\n%s", name, err, cmp.Diff(sample, got))
		}
	}
}

func TestEditorsLeaveAHistoryTheSame(t *testing.T) {
	edited := "\ufeff" + strings.ReplaceAll(text(t), "\n", "\r\n\r\n")
	if got, err := Read("h", strings.NewReader(edited)); err != nil || !cmp.Equal(got, sample) {
		t.Errorf("%v\n%s", err, cmp.Diff(sample, got))
	}
}

func TestBadHistoriesAreRefusedWithTheirPlace(t *testing.T) {
	whole := text(t)
	first, _, _ := strings.Cut(whole, "\n")
	for input, want := range map[string]string{
		"":                           "h: the file is empty",
		"format: 1":                  "h:1: not a history",
		`{"start":{"format":99}}`:    "h:1: format 99 is newer",
		whole[:len(whole)-5]:         "h:3: the record is cut short",
		whole + whole:                "h:4: a second start record",
		first + "\n" + `{"call":{}}`: `h:2: the call has no "exchange"`,
		first + "\n" + `{"event":7}`: "h:2: the record is cut short or malformed",
		first + strings.Repeat("\n{}", 1e5) + "\n{\n" + whole: "h:100002: the record is cut short",
		first + "\n" + `{"event":` + strings.Repeat("[", 1e6): "h:2: the record is cut short or malformed",
		first + "\n" + strings.Repeat("x", MaxLine+1):         "h:2: a line may hold at most",
	} {
		if _, err := Read("h", strings.NewReader(input)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", input, err, want)
		}
	}
}

func TestFeaturesFollowTheVersion(t *testing.T) {
	drains := map[string]bool{"1.7.1": false, "1.9.0": true, "1.10.0-acme": true, "2.0.0": true, "trunk": true}
	for version, want := range drains {
		if got := slices.Contains(FeaturesOf(version), Draining); got != want {
			t.Errorf("%s has draining: %v, want %v", version, got, want)
		}
	}
}

func TestAnEnumValueWithoutANameIsSavedAndRead(t *testing.T) {
	status := mesos.TaskStatus{TaskID: mesos.TaskID{Value: "77"}, State: mesos.TASK_LOST.Enum(),
		Reason: new(mesos.TaskStatus_Reason(77))}
	h := History{{Start: &Start{Format: Format}},
		{Event: &scheduler.Event{Type: -1, Update: &scheduler.Event_Update{Status: status}}}}
	var text strings.Builder
	if err := h.Write(&text); err != nil {
		t.Fatal(err)
	}
	read, err := Read("h", strings.NewReader(text.String()))
	if err != nil || !read[1].Event.Equal(h[1].Event) {
		t.Fatalf("got %v, %v", read, err)
	}
	misspelt := strings.Replace(text.String(), "TASK_LOST", "TASK_LOTS", 1)
	if _, err := Read("h", strings.NewReader(misspelt)); err == nil || !strings.Contains(err.Error(), "TASK_LOTS") {
		t.Errorf("a misspelt name gives %v", err)
	}
}
