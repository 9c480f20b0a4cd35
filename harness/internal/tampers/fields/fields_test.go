package fields

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/quota"
)

func status() *mesos.TaskStatus {
	return &mesos.TaskStatus{
		TaskID: mesos.TaskID{Value: "t1"}, State: mesos.TASK_RUNNING.Enum(), UUID: []byte{1, 2},
		Labels: &mesos.Labels{Labels: []mesos.Label{{Key: "a"}, {Key: "b"}}},
	}
}

func last(t *testing.T, message any, path string) Field {
	t.Helper()
	for _, f := range slices.Backward(Of(message)) {
		if f.Path == path {
			return f
		}
	}
	t.Fatalf("%v has no %s", message, path)
	return Field{}
}

func TestOfListsWhatIsSetAndWhatCanGo(t *testing.T) {
	var got []string
	info := &mesos.FrameworkInfo{Name: "f", Checkpoint: new(false), FailoverTimeout: new(1.0)}
	for _, f := range slices.Concat(Of(status()), Of(info)) {
		if f.Removable {
			f.Path += "?"
		}
		got = append(got, f.Path)
	}
	want := []string{
		"task_id?", "task_id.value", "state?", "uuid?", "labels?",
		"labels.labels?", "labels.labels.key?", "labels.labels?", "labels.labels.key?",
		"user", "name?", "failover_timeout?", "checkpoint",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSetAndRemoveTouchOneFieldOfACopy(t *testing.T) {
	original := status()
	want := status()
	want.Labels.Labels[1].Key = "c"
	if got := last(t, original, "labels.labels.key").Set(original, reflect.ValueOf("c")); !want.Equal(got) {
		t.Errorf("got %v, want %v", got, want)
	}
	want.Labels.Labels = want.Labels.Labels[:1]
	if got := last(t, original, "labels.labels").Remove(original); !want.Equal(got) {
		t.Errorf("got %v, want %v", got, want)
	}
	want = status()
	want.UUID = nil
	if got := last(t, original, "uuid").Remove(original); !want.Equal(got) {
		t.Errorf("got %v, want %v", got, want)
	}
	if !original.Equal(status()) {
		t.Errorf("the original has become %v", original)
	}
}

func TestMapsAreTamperedByKey(t *testing.T) {
	config := &quota.QuotaConfig{Limits: map[string]mesos.Value_Scalar{"cpus": {Value: 1}, "mem": {Value: 2}}}
	changed := last(t, config, "limits.value").Set(config, reflect.ValueOf(3.0)).(*quota.QuotaConfig)
	removed := last(t, config, "limits").Remove(config).(*quota.QuotaConfig)
	if changed.Limits["mem"].Value != 3 || len(removed.Limits) != 1 || config.Limits["mem"].Value != 2 {
		t.Errorf("of %v came %v and %v", config, changed, removed)
	}
}

func TestInNeedsTheSamePlaceAndValue(t *testing.T) {
	f, other := last(t, status(), "labels.labels.key"), status()
	slices.Reverse(other.Labels.Labels)
	if !f.In(status()) || f.In(other) {
		t.Errorf("in an equal message: %t; in one of another order: %t", f.In(status()), f.In(other))
	}
}

func TestOtherIsWrongButPlausible(t *testing.T) {
	seen, random := Seen{}, rand.New(rand.NewPCG(1, 1))
	seen.Add(Of(&mesos.TaskID{Value: "another"}))
	seen.Add(Of(&mesos.AgentID{Value: "an agent"}))
	ids := map[string]bool{}
	for range 200 {
		ids[last(t, status(), "task_id.value").Other(seen, random).String()] = true
		state := last(t, status(), "state").Other(seen, random).Interface().(mesos.TaskState)
		if state == mesos.TASK_RUNNING || mesos.TaskState_name[int32(state)] == "" {
			t.Fatalf("TASK_RUNNING became %v", state)
		}
		for _, old := range []float64{0.5, 1024, 1e300} {
			if n := last(t, &mesos.Value_Scalar{Value: old}, "value").Other(seen, random).Float(); n == old || n <= 0 {
				t.Fatalf("%v became %v", old, n)
			}
		}
		if n := last(t, &mesos.TimeInfo{Nanoseconds: math.MaxInt64}, "nanoseconds").Other(seen, random); n.Int() < 0 {
			t.Fatalf("the latest time became %v", n)
		}
	}
	if !ids["another"] || !ids["t2"] || ids["t1"] || ids["an agent"] {
		t.Errorf("t1 became %v", ids)
	}
}
