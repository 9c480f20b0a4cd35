package access

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

var operator = credential{"operator", "hunter2-s3cret"}

// A server counts its requests, and those that carried credentials.
type server struct {
	*httptest.Server
	requests, authorized atomic.Int32
}

func serve(t *testing.T, secure bool, handle http.HandlerFunc) *server {
	s := &server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if r.Header.Get("Authorization") != "" {
			s.authorized.Add(1)
		}
		handle(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	if secure {
		s.StartTLS()
	} else {
		s.Start()
	}
	t.Cleanup(s.Close)
	return s
}

func (s *server) host() string { return s.Listener.Addr().String() }

func (s *server) caFile(t *testing.T) string {
	return write(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})))
}

func leading(w http.ResponseWriter, r *http.Request) {
	if principal, secret, _ := r.BasicAuth(); (credential{principal, secret}) != operator {
		http.Error(w, "refused "+secret+" "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		return
	}
	fmt.Fprint(w, `{"type":"GET_MASTER","get_master":{}}`)
}

// redirecting sends calls to one place, and lists another, or the same, as the leader.
func redirecting(calls, listed string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", calls+r.URL.Path)
		if r.URL.Path == leaderPath {
			w.Header().Set("Location", listed)
		}
		w.WriteHeader(http.StatusTemporaryRedirect)
	}
}

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func setCredential(t *testing.T, c credential) {
	t.Setenv(principalVariable, c.Principal)
	t.Setenv(secretVariable, c.Secret)
}

func connect(t *testing.T, url string, options Options) *Connection {
	t.Helper()
	c, err := Connect(t.Context(), url, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func refused(t *testing.T, url string, options Options, want string) error {
	t.Helper()
	_, err := Connect(t.Context(), url, options)
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("error is %v, want one with %q", err, want)
	}
	assertNoSecret(t, err.Error())
	return err
}

func assertNoSecret(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, "hunter2") || strings.Contains(text, operator.token()) {
		t.Errorf("the secret is in %q", text)
	}
}

func TestFollowsAMasterToItsLeader(t *testing.T) {
	setCredential(t, operator)
	for _, secure := range []bool{false, true} {
		leader := serve(t, secure, leading)
		follower := serve(t, secure, redirecting("//"+leader.host(), "//"+leader.host()))
		var options Options
		if secure {
			options.CAFile = leader.caFile(t)
		}
		if c := connect(t, follower.URL, options); c.URL != leader.URL || c.Principal != operator.Principal {
			t.Errorf("connected to %s as %q, want %s as %q", c.URL, c.Principal, leader.URL, operator.Principal)
		}
	}
}

func TestSendsNothingToAHostThatIsNotListed(t *testing.T) {
	setCredential(t, operator)
	stranger, leader := serve(t, false, leading), serve(t, false, leading)
	for _, handle := range []http.HandlerFunc{
		redirecting("//"+stranger.host(), "//"+leader.host()),
		redirecting("//"+stranger.host(), "//"+stranger.host()+leaderPath),
		redirecting(stranger.URL, stranger.URL),
		redirecting("//operator:hunter2@"+stranger.host(), ""),
	} {
		_ = refused(t, serve(t, false, handle).URL, Options{}, "does not list as the leading master")
	}
	if n := stranger.requests.Load(); n > 0 {
		t.Errorf("the unlisted host got %d requests", n)
	}
}

func TestNeverDowngrades(t *testing.T) {
	setCredential(t, operator)
	plain := serve(t, false, leading)
	follower := serve(t, true, redirecting(plain.URL, "//"+plain.host()))
	options := Options{CAFile: follower.caFile(t)}
	_ = refused(t, follower.URL, options, "from https to plain http")

	c := connect(t, serve(t, true, leading).URL, options)
	if _, err := wire.NewClient(plain.URL, c.Transport).Do(t.Context(), wire.Request{}); !errors.Is(err, errDowngrade) {
		t.Errorf("error is %v, want %v", err, errDowngrade)
	}
	if n := plain.requests.Load(); n > 0 {
		t.Errorf("the plain server got %d requests", n)
	}
}

func TestTransportKeepsCredentialsToTheLeader(t *testing.T) {
	setCredential(t, operator)
	leader, other := serve(t, false, leading), serve(t, false, leading)
	c := connect(t, leader.URL, Options{})
	for s, want := range map[*server]int{leader: http.StatusOK, other: http.StatusUnauthorized} {
		reply, err := wire.NewClient(s.URL, c.Transport).Do(t.Context(), wire.Request{})
		if err != nil || reply.Status != want {
			t.Errorf("got HTTP %d, %v; want HTTP %d", reply.Status, err, want)
		}
	}
	if other.authorized.Load() > 0 {
		t.Error("another server got credentials")
	}
	if c.transport.base.Proxy != nil {
		t.Error("the transport may use a proxy")
	}
}

func TestCredentialsInTheURLAreUsedAndNotShown(t *testing.T) {
	setCredential(t, credential{})
	leader := serve(t, false, leading)
	url := "http://operator:" + operator.Secret + "@" + leader.host() + "/api/v1/"
	c := connect(t, url, Options{})
	if c.URL != leader.URL || Printable(url) != leader.URL {
		t.Errorf("URL is %s and is printed as %s, want %s", c.URL, Printable(url), leader.URL)
	}
	assertNoSecret(t, fmt.Sprintf("%+v %#v %+v %#v", c, c, c.Transport, c.Transport))
	assertNoSecret(t, c.Redact("echo: "+operator.Secret+" Basic "+operator.token()))
}

func TestFailuresNameTheCause(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	setCredential(t, credential{})
	_ = refused(t, serve(t, false, leading).URL, Options{}, "wants credentials")
	setCredential(t, credential{"operator", "hunter2-wrong"})
	_ = refused(t, serve(t, false, leading).URL, Options{}, "refuses the credentials")

	setCredential(t, operator)
	_ = refused(t, serve(t, true, leading).URL, Options{}, "--ca-file")
	_ = refused(t, "https://"+serve(t, false, leading).host(), Options{}, "plain http")
	for want, handle := range map[string]http.HandlerFunc{
		"no leader is elected":       status(http.StatusServiceUnavailable),
		"not an agent's":             status(http.StatusBadRequest),
		"does not answer GET_MASTER": status(http.StatusOK),
		"malformed address":          status(http.StatusTemporaryRedirect),
		"no leader after": func(w http.ResponseWriter, r *http.Request) {
			redirecting("//"+r.Host, "//"+r.Host)(w, r)
		},
		"[redacted]": func(w http.ResponseWriter, _ *http.Request) {
			connection, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintf(connection, "%s\r\n\r\n", operator.token())
			connection.Close()
		},
	} {
		if err := refused(t, serve(t, false, handle).URL, Options{}, want); errors.Is(err, ErrUsage) {
			t.Errorf("%v is called a usage error", err)
		}
	}
}
