// Package wire speaks Mesos's v1 HTTP APIs. It never retries and never
// interprets a reply, because what the other side did is the evidence.
package wire

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// The endpoints of a master or an agent.
const (
	OperatorPath  = "/api/v1"
	SchedulerPath = "/api/v1/scheduler"
	ExecutorPath  = "/api/v1/executor"
)

// StreamIDHeader ties a scheduler's calls to its subscription.
const StreamIDHeader = "Mesos-Stream-Id"

// MaxMessage is the size of the largest reply or record that is read.
const MaxMessage = 256 << 20

// A Client talks to one daemon.
type Client struct {
	base      string
	transport http.RoundTripper
}

// NewTransport returns a transport that uses no proxy and keeps connections warm.
func NewTransport() *http.Transport {
	return &http.Transport{MaxIdleConnsPerHost: 32, DisableCompression: true}
}

// NewClient returns a client for the daemon at a URL such as http://127.0.0.1:5050.
func NewClient(url string, transport http.RoundTripper) *Client {
	return &Client{base: strings.TrimRight(url, "/"), transport: transport}
}

// A Request is sent exactly as given. Empty headers are left out.
type Request struct {
	Method      string // POST if empty
	Path        string
	ContentType string
	Accept      string
	StreamID    string
	Body        []byte
	As          Caller
}

// A Reply is a daemon's answer.
type Reply struct {
	Status      int
	ContentType string
	StreamID    string
	Location    string
	Body        []byte
}

// Do sends a request and reads the whole reply.
func (c *Client) Do(ctx context.Context, r Request) (Reply, error) {
	reply, body, err := c.send(ctx, r)
	if err != nil {
		return reply, err
	}
	return readBody(reply, body)
}

// Open sends a request whose reply, if its status is 200, is a stream of
// records. The stream is nil for any other status. It ends with ctx.
func (c *Client) Open(ctx context.Context, r Request) (Reply, *Stream, error) {
	reply, body, err := c.send(ctx, r)
	if err != nil {
		return reply, nil, err
	}
	if reply.Status == http.StatusOK {
		return reply, NewStream(body), nil
	}
	reply, err = readBody(reply, body)
	return reply, nil, err
}

// A StatusError is a reply other than 200 or 202 to [Client.Operator].
type StatusError struct{ Reply }

func (e *StatusError) Error() string {
	return fmt.Sprintf("HTTP %d %.200q", e.Status, e.Body)
}

// Operator sends a call to the operator API of a master or an agent, and
// decodes the answer into response unless that is nil.
func (c *Client) Operator(ctx context.Context, call, response Message) error {
	request, err := Protobuf.Request(OperatorPath, call)
	if err != nil {
		return err
	}
	reply, err := c.Do(ctx, request)
	switch {
	case err != nil:
		return err
	case reply.Status != http.StatusOK && reply.Status != http.StatusAccepted:
		return &StatusError{reply}
	case response == nil:
		return nil
	}
	return Protobuf.Decode(reply.Body, response)
}

func (c *Client) send(ctx context.Context, r Request) (Reply, io.ReadCloser, error) {
	if r.Method == "" {
		r.Method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(withCaller(ctx, r.As), r.Method, c.base+r.Path, bytes.NewReader(r.Body))
	if err != nil {
		return Reply{}, nil, err
	}
	for name, value := range map[string]string{
		"Content-Type": r.ContentType, "Accept": r.Accept, StreamIDHeader: r.StreamID,
	} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		noteShortage(err)
		return Reply{}, nil, fmt.Errorf("%s %s: %w", r.Method, request.URL.Redacted(), err)
	}
	return Reply{
		Status:      response.StatusCode,
		ContentType: response.Header.Get("Content-Type"),
		StreamID:    response.Header.Get(StreamIDHeader),
		Location:    response.Header.Get("Location"),
	}, response.Body, nil
}

func readBody(reply Reply, body io.ReadCloser) (Reply, error) {
	defer body.Close()
	var err error
	reply.Body, err = io.ReadAll(io.LimitReader(body, MaxMessage+1))
	if err == nil && len(reply.Body) > MaxMessage {
		err = fmt.Errorf("the reply is larger than %d MiB", MaxMessage>>20)
	}
	return reply, err
}
