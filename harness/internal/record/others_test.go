package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/fixtures/recorded"
	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

var othersFolder = filepath.Join("../../..", recorded.OthersFolder)

// otherRecording loads BUILD/CASE.
func otherRecording(t *testing.T, name string) history.History {
	t.Helper()
	h, err := history.Load(filepath.Join(othersFolder, name+recorded.Suffix))
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestOtherBuildsShowTheirOwnDefects(t *testing.T) {
	want := map[string]string{
		"1.7.1/commands-end":                "MESOS-9212 MESOS-9212",
		"1.7.1/executor-on-lost-agent":      "MESOS-9609",
		"1.7.1/watch-before-agent-returns":  "MESOS-9785 MESOS-9785",
		"1.9.0/drain-empty-agent":           "MESOS-10118",
		"1.9.0/executor-on-lost-agent":      "MESOS-9609",
		"1.9.0/huge-quota":                  "MESOS-10008",
		"1.9.0/launch-after-drain":          "MC-10",
		"1.9.0/reactivate-while-draining":   "MESOS-10096 MESOS-10096",
		"clusterd/task-id-reused":           "",
		"clusterd/task-named-like-executor": "",
	}
	for name, defects := range want {
		h := otherRecording(t, name)
		if got := strings.Join(excuses(h), " "); got != defects {
			t.Errorf("%s shows %q, want %q", name, got, defects)
		}
		if j := properties.Replay(h, properties.Catalogue()).Judgement(); j.Inconclusive != "" {
			t.Errorf("%s: %s", name, j.Inconclusive)
		}
	}
	if files, _ := filepath.Glob(filepath.Join(othersFolder, "*", "*")); len(files) != len(want) {
		t.Errorf("%d histories are kept, and %d are judged here", len(files), len(want))
	}
}

// The three ways in which an agent goes on draining look alike, and MC-10 is in every version.
func TestAFixedDefectThatComesBackIsNew(t *testing.T) {
	for _, name := range []string{
		"drain-empty-agent", "executor-on-lost-agent", "huge-quota", "reactivate-while-draining",
	} {
		h := otherRecording(t, "1.9.0/"+name)
		h[0].Start.Version = "1.9.1"
		if got := excuses(h); !slices.Equal(slices.Compact(got), []string{"new"}) {
			t.Errorf("on 1.9.1, %s would show %v", name, got)
		}
	}
}

// Clusterd has the fix of MESOS-9657. What it makes legal is one answer, to one kind of launch.
func TestOnlyADropForAReusedIdIsLegal(t *testing.T) {
	for name, change := range map[string]func(*mesos.TaskStatus){
		"another state":            func(s *mesos.TaskStatus) { s.State = mesos.TASK_FAILED.Enum() },
		"a refusal":                func(s *mesos.TaskStatus) { s.State = mesos.TASK_ERROR.Enum() },
		"LOST, though it is aware": func(s *mesos.TaskStatus) { s.State = mesos.TASK_LOST.Enum() },
		"another reason":           func(s *mesos.TaskStatus) { s.Reason = mesos.REASON_EXECUTOR_TERMINATED.Enum() },
		"the master as its source": func(s *mesos.TaskStatus) { s.Source = mesos.SOURCE_MASTER.Enum() },
	} {
		h := otherRecording(t, "clusterd/task-id-reused")
		change(firstUpdate(h, mesos.TASK_DROPPED))
		if got := excuses(h); !slices.Equal(slices.Compact(got), []string{"new"}) {
			t.Errorf("a drop with %s shows %v", name, got)
		}
	}
	h := otherRecording(t, "clusterd/task-id-reused")
	first := firstUpdate(h, mesos.TASK_STARTING)
	first.State = mesos.TASK_DROPPED.Enum()
	first.Reason = mesos.REASON_TASK_INVALID.Enum()
	first.Source = mesos.SOURCE_AGENT.Enum()
	if got := excuses(h); !slices.Equal(slices.Compact(got), []string{"new"}) {
		t.Errorf("the same drop of a task with a fresh id shows %v", got)
	}
}

func firstUpdate(h history.History, state mesos.TaskState) *mesos.TaskStatus {
	i := slices.IndexFunc(h, func(r history.Record) bool {
		return r.Event.GetUpdate() != nil && r.Event.Update.Status.GetState() == state
	})
	return &h[i].Event.Update.Status
}
