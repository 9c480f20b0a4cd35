package doctor

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/mesos/mesos-go/api/v1/lib/master"

	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func TestSendsOnlyReads(t *testing.T) {
	for _, sc := range scenarios {
		replies, sent := load(t, sc.name), 0
		transport := roundTripFunc(func(request *http.Request) (*http.Response, error) {
			sent++
			kind, err := callOf(request)
			if err != nil || request.URL.Path != wire.OperatorPath || !strings.HasPrefix(kind.String(), "GET_") {
				t.Errorf("%s: sent %v to %s (%v)", sc.name, kind, request.URL.Path, err)
			}
			return replies.RoundTrip(request)
		})
		_, err := Examine(t.Context(), "http://master.invalid", transport, Options{})
		if err != nil || sent != 16 {
			t.Errorf("%s: sent %d requests, want 16: %v", sc.name, sent, err)
		}
	}
}

func TestCannotSendAnythingElse(t *testing.T) {
	r := newReader("http://master.invalid", roundTripFunc(func(request *http.Request) (*http.Response, error) {
		t.Errorf("%s %s was let through", request.Method, request.URL)
		return nil, errors.ErrUnsupported
	}))
	encode := func(call *master.Call) wire.Request {
		request, err := wire.Protobuf.Request(wire.OperatorPath, call)
		must(t, err)
		return request
	}
	var requests []wire.Request
	for number, name := range master.Call_Type_name {
		if kind := master.Call_Type(number); !strings.HasPrefix(name, "GET_") {
			requests = append(requests, encode(&master.Call{Type: kind}))
			if _, _, err := r.read(t.Context(), kind); !errors.Is(err, errNotARead) {
				t.Errorf("reading %s: %v", name, err)
			}
		}
	}
	for _, change := range []func(*wire.Request){
		func(r *wire.Request) { r.Path = wire.SchedulerPath },
		func(r *wire.Request) { r.Path = "/master/teardown" },
		func(r *wire.Request) { r.Method = http.MethodDelete },
		func(r *wire.Request) { r.ContentType = string(wire.JSON) },
		// In protobuf, the last value of a field wins.
		func(r *wire.Request) {
			r.Body = slices.Concat(r.Body, encode(&master.Call{Type: master.Call_TEARDOWN}).Body)
		},
	} {
		request := encode(reads[master.Call_GET_AGENTS])
		change(&request)
		requests = append(requests, request)
	}
	for _, request := range requests {
		if _, err := r.client.Do(t.Context(), request); !errors.Is(err, errNotARead) {
			t.Errorf("%+v: %v", request, err)
		}
	}
}

func TestBadRepliesNameTheCall(t *testing.T) {
	for want, spoil := range map[string]func(recording){
		"GET_AGENTS: this principal may not": func(r recording) { delete(r, master.Call_GET_AGENTS) },
		"GET_FRAMEWORKS: the reply is not": func(r recording) {
			r[master.Call_GET_FRAMEWORKS] = [][]byte{[]byte("<html>")}
		},
		"GET_QUOTA: the reply is not": func(r recording) { r[master.Call_GET_QUOTA] = r[master.Call_GET_FLAGS] },
	} {
		replies := load(t, "healthy")
		spoil(replies)
		_, err := Examine(t.Context(), "http://master.invalid", replies, Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error is %v, want one with %q", err, want)
		}
	}
}
