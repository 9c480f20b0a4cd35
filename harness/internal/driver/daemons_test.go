package driver

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/properties/history"
)

func TestAnExitIsRecordedOnceAndNoFaultFollowsIt(t *testing.T) {
	r := newRig(t)
	r.tell()
	r.daemons.Inject("agent-0", history.Pause)
	r.exits = []cluster.Exit{{Daemon: "master", Status: 134, Fatal: "Check failed"}}
	r.daemons.Inject("agent-0", history.Resume)
	r.daemons.noteExits()
	h := r.judge.History[1:]
	if len(h) != 2 || h[0].Fault.Kind != history.Pause || h[1].Who != "master" || h[1].Exit.Fatal != "Check failed" {
		t.Errorf("got %+v", h)
	}
}

func TestAFaultWaitsForAgentsToConfirmOperations(t *testing.T) {
	for confirmed, fails := range map[time.Duration]bool{10 * time.Second: false, time.Hour: true} {
		r := newRig(t)
		r.tell()
		r.answer = func(*http.Request, history.Record) (int, io.ReadCloser) {
			listed := &master.Response_GetOperations{}
			if r.clock.time < confirmed {
				pending := mesos.OperationStatus{State: mesos.OPERATION_PENDING}
				listed.Operations = []mesos.Operation{{AgentID: new(r.agent.AgentID()), LatestStatus: pending}}
				listed.Operations[0].UUID.Value = newUUID()
			}
			body, _ := (&master.Response{GetOperations: listed}).Marshal()
			return http.StatusOK, io.NopCloser(bytes.NewReader(body))
		}
		r.daemons.AwaitAgents()
		pending := strings.Contains(r.rec.problem, "still pending")
		if pending != fails || r.rec.broken() != fails || r.clock.time < 10*time.Second {
			t.Errorf("confirmed after %v: it waited %v, and the problem is %q", confirmed, r.clock.time, r.rec.problem)
		}
	}
}
