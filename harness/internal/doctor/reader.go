package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/mesos/mesos-go/api/v1/lib/master"
	"github.com/mesos/mesos-go/api/v1/lib/master/calls"

	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

const (
	readTimeout = time.Minute
	// metricsTimeout makes the master leave out the gauges that a busy allocator is slow to give.
	metricsTimeout = 5 * time.Second
)

// reads holds every call that the doctor can send. None lists tasks, which is
// what makes the state of a large cluster costly for its master.
var reads = map[master.Call_Type]*master.Call{
	master.Call_GET_MASTER:             calls.GetMaster(),
	master.Call_GET_FLAGS:              calls.GetFlags(),
	master.Call_GET_METRICS:            calls.GetMetrics(new(metricsTimeout)),
	master.Call_GET_FRAMEWORKS:         calls.GetFrameworks(),
	master.Call_GET_AGENTS:             calls.GetAgents(),
	master.Call_GET_QUOTA:              calls.GetQuota(),
	master.Call_GET_WEIGHTS:            calls.GetWeights(),
	master.Call_GET_MAINTENANCE_STATUS: calls.GetMaintenanceStatus(),
}

var (
	errNotARead  = errors.New("the doctor sends only reads")
	errForbidden = errors.New("this principal may not read it (HTTP 403)")
)

// A reader is the doctor's only way to the cluster. It takes the type of a call,
// not a call, and its transport refuses whatever is not in [reads].
type reader struct{ client *wire.Client }

func newReader(url string, transport http.RoundTripper) reader {
	return reader{wire.NewClient(url, readOnly{transport})}
}

// read returns the answer to a call, decoded and as it came.
// Its errors do not quote the reply, which could echo a credential.
func (r reader) read(ctx context.Context, kind master.Call_Type) (*master.Response, []byte, error) {
	body, err := r.fetch(ctx, kind)
	if err != nil {
		return nil, nil, fmt.Errorf("%v: %w", kind, err)
	}
	var response master.Response
	if err := wire.Protobuf.Decode(body, &response); err != nil || response.Type.String() != kind.String() {
		return nil, nil, fmt.Errorf("%v: the reply is not a Mesos master's answer to this call", kind)
	}
	return &response, body, nil
}

func (r reader) fetch(ctx context.Context, kind master.Call_Type) ([]byte, error) {
	call, ok := reads[kind]
	if !ok {
		return nil, errNotARead
	}
	request, err := wire.Protobuf.Request(wire.OperatorPath, call)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	switch reply, err := r.client.Do(ctx, request); {
	case err != nil:
		return nil, err
	case reply.Status == http.StatusOK:
		return reply.Body, nil
	case reply.Status == http.StatusForbidden:
		return nil, errForbidden
	case reply.Status == http.StatusTemporaryRedirect, reply.Status == http.StatusServiceUnavailable:
		return nil, fmt.Errorf("the master no longer leads (HTTP %d); run the doctor again", reply.Status)
	default:
		return nil, fmt.Errorf("HTTP %d", reply.Status)
	}
}

// readOnly passes on a request only if it is, byte for byte, one of [reads].
type readOnly struct{ next http.RoundTripper }

func (t readOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if isRead(request) {
		return t.next.RoundTrip(request)
	}
	if request.Body != nil {
		request.Body.Close()
	}
	return nil, errNotARead
}

func isRead(request *http.Request) bool {
	if request.Method != http.MethodPost || !strings.HasSuffix(request.URL.Path, wire.OperatorPath) ||
		request.Header.Get("Content-Type") != string(wire.Protobuf) || request.GetBody == nil {
		return false
	}
	body, err := request.GetBody()
	if err != nil {
		return false
	}
	defer body.Close()
	sent, err := io.ReadAll(body)
	if err != nil {
		return false
	}
	for _, call := range reads {
		if allowed, err := call.Marshal(); err == nil && bytes.Equal(sent, allowed) {
			return true
		}
	}
	return false
}
