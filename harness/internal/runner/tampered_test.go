package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"go.uber.org/goleak"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A tampered target is the simulator, with a test between it and the harness. Each field may be nil.
type tampered struct {
	cluster.Target
	// before hears the type of each call to the master, and may fail it.
	before func(ctx context.Context, call string) error
	// relay writes, in place of each event of a framework with roles, what the harness is to read.
	relay   func(w io.Writer, framework string, event *scheduler.Event) error
	starved error
}

func (m tampered) lab(t *testing.T, spec string, timeScale float64) *Lab {
	var err error
	if m.Target, err = cluster.Open(t.Context(), spec, cluster.Options{}); err != nil {
		t.Fatal(err)
	}
	lab := NewLab(m, LabOptions{TimeScale: timeScale})
	t.Cleanup(func() {
		if err := errors.Join(lab.Close(), m.Close()); err != nil {
			t.Error(err)
		}
	})
	return lab
}

type tamperedCluster struct {
	cluster.Cluster
	starved error
}

func (c tamperedCluster) Starved() error { return c.starved }

func (m tampered) Start(ctx context.Context, shape cases.Shape) (cluster.Cluster, error) {
	c, err := m.Target.Start(ctx, shape)
	return tamperedCluster{c, m.starved}, err
}

type tamperedTransport struct {
	wire.Transport
	tampered
}

func (m tampered) NewTransport() wire.Transport { return tamperedTransport{m.Target.NewTransport(), m} }

func (m tamperedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	var call scheduler.Call
	var operatorCall master.Call
	kind := ""
	if request.URL.Path == wire.SchedulerPath && call.Unmarshal(body) == nil {
		kind = call.Type.String()
	} else if operatorCall.Unmarshal(body) == nil {
		kind = operatorCall.Type.String()
	}
	if m.before != nil {
		if err := m.before(request.Context(), kind); err != nil {
			return nil, err
		}
	}
	response, err := m.Transport.RoundTrip(request)
	if info := call.GetSubscribe().GetFrameworkInfo(); err == nil && m.relay != nil && len(info.GetRoles()) > 0 {
		response.Body = m.relayed(request.Context(), info.Name, wire.NewStream(response.Body))
	}
	return response, err
}

func (m tampered) relayed(ctx context.Context, framework string, stream *wire.Stream) io.ReadCloser {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.Close() })
	go func() {
		defer stream.Close()
		defer writer.Close()
		for {
			var event scheduler.Event
			record, err := stream.Next()
			if err != nil || event.Unmarshal(record) != nil || m.relay(writer, framework, &event) != nil {
				return
			}
		}
	}()
	return reader
}

func writeEvent(w io.Writer, event *scheduler.Event) error {
	record, err := event.Marshal()
	if err == nil {
		_, err = fmt.Fprintf(w, "%d\n%s", len(record), record)
	}
	return err
}

func caseOf(steps ...cases.Step) cases.Case {
	return cases.Case{Name: "test", Steps: append([]cases.Step{{Do: cases.Subscribe, Framework: "f"}}, steps...)}
}
