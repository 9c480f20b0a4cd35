package properties_test

import (
	"slices"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

func isUpdate(state mesos.TaskState) func(history.Record) bool {
	return func(r history.Record) bool {
		return r.Event.GetUpdate() != nil && r.Event.Update.Status.GetState() == state
	}
}

// expiring takes out the updates in a state, from executors too, and has the wait for the first of them expire.
func expiring(state mesos.TaskState) func(history.History) history.History {
	return func(h history.History) history.History {
		end := slices.IndexFunc(h, isUpdate(state))
		end += slices.IndexFunc(h[end:], func(r history.Record) bool { return r.Settle != nil })
		h[end].Settle.Expired = true
		return slices.DeleteFunc(h[:end+1], func(r history.Record) bool {
			sent := r.ExecutorCall.GetUpdate()
			return isUpdate(state)(r) || sent != nil && sent.Status.GetState() == state
		})
	}
}

func restating(state, as mesos.TaskState) func(history.History) history.History {
	return func(h history.History) history.History {
		h[slices.IndexFunc(h, isUpdate(state))].Event.Update.Status.State = &as
		return h
	}
}

func withoutTraffic(h history.History) history.History {
	return slices.DeleteFunc(h, func(r history.Record) bool { return r.Traffic != nil })
}

// Each row edits a history of real Mesos to hold one misbehaviour.
func TestWhatALinkDelaysIsStillJudged(t *testing.T) {
	for _, tc := range []struct {
		name, recording string
		edit            func(history.History) history.History
		want            string
	}{
		{"the staging task is never killed", "kill-while-staging", expiring(mesos.TASK_KILLED), "tasks.kill-delivered"},
		{
			"the master does not answer during the hold", "kill-while-staging",
			expiring(mesos.TASK_STAGING), "tasks.reconcile-explicit",
		},
		{
			"the staging task is said to run", "kill-while-staging",
			restating(mesos.TASK_STAGING, mesos.TASK_RUNNING), "tasks.reconcile-explicit",
		},
		{
			"the hold caught nothing, and so excuses nothing", "kill-while-staging",
			func(h history.History) history.History { return expiring(mesos.TASK_STAGING)(withoutTraffic(h)) },
			"tasks.valid-launch-runs",
		},
		{
			"the lost launch is never reported", "dropped-launch",
			expiring(mesos.TASK_DROPPED), "tasks.valid-launch-runs",
		},
		{
			"the lost launch is said to have finished", "dropped-launch",
			restating(mesos.TASK_DROPPED, mesos.TASK_FINISHED), "tasks.valid-launch-runs",
		},
		{"the lost kill is not sent again", "kill-lost-with-link", expiring(mesos.TASK_KILLED), "tasks.kill-delivered"},
	} {
		h, err := history.Load("../fixtures/recorded/histories/" + tc.recording + ".jsonl.gz")
		if err != nil {
			t.Fatal(err)
		}
		if got := violated(h); len(got) > 0 {
			t.Fatalf("%s violates %q as it is", tc.recording, got)
		}
		if got := judged(tc.edit(h)).Derailer.Property; got != tc.want {
			t.Errorf("%s: it is blamed on %q, want %q", tc.name, got, tc.want)
		}
	}
}
