package access

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

const (
	connectTimeout = 30 * time.Second
	maxRedirects   = 5
	maxProbeReply  = 64 << 10
	// leaderPath is where any master, leading or not, names the leader.
	leaderPath = "/master/redirect"
	// probe is JSON, which names the call. In protobuf an agent would read its number as another call.
	probe = `{"type":"GET_MASTER"}`
)

// A Connection is the way to a cluster's leading master.
type Connection struct {
	URL       string // of the leader; it holds no credential
	Principal string // empty without credentials
	// Transport authenticates requests to URL's host, and sends others without
	// credentials. It uses no proxy, follows no redirect, and refuses http if URL is https.
	Transport http.RoundTripper

	transport *transport
}

// Connect finds the leader of the cluster that a master at rawURL belongs to, and
// checks that it accepts the credentials. It sends only reads.
//
// It follows a redirect only to the host that the redirecting master also names
// as its leader at /master/redirect, and never from https to http.
func Connect(ctx context.Context, rawURL string, options Options) (*Connection, error) {
	address, userinfo, err := parseAddress(rawURL)
	if err != nil {
		return nil, err
	}
	c, err := options.credential(userinfo)
	if err != nil {
		return nil, err
	}
	d, err := options.dialer(address.Scheme)
	if err != nil {
		return nil, err
	}
	t := &transport{base: wire.NewTransport(), dialer: d, master: address, credential: func() credential { return c }}
	t.base.DialTLSContext = d.dial
	ctx, cancel := context.WithTimeoutCause(ctx, connectTimeout, fmt.Errorf("no answer within %v", connectTimeout))
	defer cancel()
	if err := t.moveToLeader(ctx); err != nil {
		t.base.CloseIdleConnections()
		return nil, fmt.Errorf("%s: %w", c.redact(t.master.String()), err)
	}
	return &Connection{URL: t.master.String(), Principal: c.Principal, Transport: t, transport: t}, nil
}

// Redact masks the secret in text that came from the cluster, such as the body of an error.
func (c *Connection) Redact(text string) string { return c.transport.credential().redact(text) }

// Close drops the connections that are not in use.
func (c *Connection) Close() { c.transport.base.CloseIdleConnections() }

func (t *transport) moveToLeader(ctx context.Context) error {
	for range maxRedirects {
		reply, err := t.ask(ctx, http.MethodPost, wire.OperatorPath, probe)
		if err != nil {
			return err
		}
		if reply.status != http.StatusTemporaryRedirect {
			return t.checkIsMaster(reply)
		}
		leader, err := t.listedLeader(ctx, reply.location)
		if err != nil {
			return err
		}
		t.master = leader
	}
	return fmt.Errorf("no leader after %d redirects; an election may be under way", maxRedirects)
}

// listedLeader returns the master that location points to, if the cluster vouches for it.
func (t *transport) listedLeader(ctx context.Context, location string) (*url.URL, error) {
	target, err := t.master.Parse(location)
	if err != nil || location == "" {
		return nil, errors.New("it redirects to a malformed address")
	}
	if t.master.Scheme == "https" && target.Scheme != "https" {
		return nil, errDowngrade
	}
	reply, err := t.ask(ctx, http.MethodGet, leaderPath, "")
	if err != nil {
		return nil, err
	}
	// A master names its leader as //HOST:PORT. A login page or a catch-all redirect has more.
	leader := &url.URL{Scheme: t.master.Scheme, Host: target.Host}
	if reply.status != http.StatusTemporaryRedirect || reply.location != "//"+target.Host ||
		origin(leader) != origin(target) {
		return nil, fmt.Errorf("it redirects to %q, which it does not list as the leading master; "+
			"if that is a master you trust, give its URL instead",
			t.credential().redact(target.Scheme+"://"+target.Host))
	}
	return leader, nil
}

func (t *transport) checkIsMaster(reply probeReply) error {
	var response struct{ Type string }
	switch principal := t.credential().Principal; {
	case reply.status == http.StatusUnauthorized && principal == "":
		return fmt.Errorf("it wants credentials (HTTP 401); give --credentials-file, or set %s and %s",
			principalVariable, secretVariable)
	case reply.status == http.StatusUnauthorized, reply.status == http.StatusForbidden:
		return fmt.Errorf("it refuses the credentials (HTTP %d)", reply.status)
	case reply.status == http.StatusServiceUnavailable:
		return errors.New("no leader is elected, or the leader is still recovering (HTTP 503)")
	case reply.status != http.StatusOK:
		return fmt.Errorf(
			"GET_MASTER gave HTTP %d; check the URL's scheme, and that it is a master's and not an agent's",
			reply.status)
	case json.Unmarshal(reply.body, &response) != nil || response.Type != "GET_MASTER":
		return errors.New("it does not answer GET_MASTER as a Mesos master does")
	}
	return nil
}

type probeReply struct {
	status   int
	location string
	body     []byte
}

func (t *transport) ask(ctx context.Context, method, path, call string) (probeReply, error) {
	request, err := http.NewRequestWithContext(ctx, method, t.master.String()+path, strings.NewReader(call))
	if err != nil {
		return probeReply{}, err
	}
	request.Header.Set("Content-Type", string(wire.JSON))
	request.Header.Set("Accept", string(wire.JSON))
	response, err := t.RoundTrip(request)
	if err != nil {
		return probeReply{}, t.dialer.explain(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxProbeReply))
	return probeReply{response.StatusCode, response.Header.Get("Location"), body}, err
}
