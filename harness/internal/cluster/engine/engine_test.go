package engine

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ory/dockertest/v3/docker"
	"pgregory.net/rapid"
)

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got error %v, want one with %q", err, part)
	}
}

// fakeEngine has one image, for the given architecture unless that is empty. A pull answers with messages, and makes it amd64.
func fakeEngine(t *testing.T, architecture, messages string) (e *Engine, pulled *atomic.Value) {
	pulled = new(atomic.Value)
	routes := http.NewServeMux()
	routes.HandleFunc("/_ping", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("/version", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"Arch":"arm64","ApiVersion":"1.41"}`) })
	routes.HandleFunc("/images/create", func(w http.ResponseWriter, r *http.Request) {
		pulled.Store(r.FormValue("fromImage") + " " + r.FormValue("tag") + " " + r.FormValue("platform"))
		fmt.Fprint(w, messages)
	})
	routes.HandleFunc("/images/", func(w http.ResponseWriter, r *http.Request) {
		has := architecture
		if pulled.Load() != nil {
			has = "amd64"
		}
		if has == "" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, `{"Id":"sha256:1","Os":"linux","Architecture":%q}`, has)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("DOCKER_CERT_PATH", "")
	t.Setenv("DOCKER_HOST", "tcp://"+server.Listener.Addr().String())
	e, err := Connect(t.Context())
	if err != nil || e.Architecture != "arm64" {
		t.Fatalf("got %+v, %v", e, err)
	}
	return e, pulled
}

func TestImagesArePulledOnlyWhenMissing(t *testing.T) {
	for _, test := range []struct {
		has, name, platform string
		want                any
	}{
		{"amd64", "mesos", "", nil},
		{"amd64", "mesos", "linux/x86_64", nil},
		{"", "localhost:5000/mesos", "", "localhost:5000/mesos latest "},
		{"", "mesos:1@sha256:ab", "", "mesos sha256:ab "},
		{"arm64", "mesos:1", "linux/amd64", "mesos 1 linux/amd64"},
	} {
		e, pulled := fakeEngine(t, test.has, `{"id":"f00","status":"Pull \u001b complete"}`)
		var progress strings.Builder
		image, err := e.Image(t.Context(), test.name, test.platform, &progress)
		if err != nil || image.Platform() != "linux/amd64" || pulled.Load() != test.want {
			t.Errorf("%+v: got %+v, %v, and pulled %q", test, image, err, pulled.Load())
		}
		if shown := strings.Contains(progress.String(), `f00 Pull \x1b complete`); shown != (test.want != nil) {
			t.Errorf("%+v: the progress is %q", test, &progress)
		}
	}
}

func TestFailedPullsAreExplained(t *testing.T) {
	e, _ := fakeEngine(t, "", `{"status":"Pulling"}{"error":"manifest unknown"}`)
	_, err := e.Image(t.Context(), "mesos:9", "", io.Discard)
	wantError(t, err, "mesos:9 is not in Docker and cannot be pulled: manifest unknown")

	e, _ = fakeEngine(t, "", "")
	_, err = e.Image(t.Context(), "mesos:9", "linux/arm64", io.Discard)
	wantError(t, err, "is for linux/amd64, not linux/arm64")
}

func TestAnAbsentEngineIsExplained(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "none"))
	_, err := Connect(t.Context())
	wantError(t, err, "start Docker")
}

func TestEndpoints(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("DOCKER_CONTEXT", "")
	t.Setenv("DOCKER_HOST", "")
	write := func(file, text string) {
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want := func(address string) {
		t.Helper()
		if at, err := findEndpoint(); err != nil || at.String() != address {
			t.Fatalf("got %v, %v; want %s", at.url, err, address)
		}
	}
	want(defaultEndpoint)
	write(configPath("config.json"), `{"currentContext":"desktop"}`)
	_, err := findEndpoint()
	wantError(t, err, `context "desktop"`)
	write(configPath("contexts", "meta", fmt.Sprintf("%x", sha256.Sum256([]byte("desktop"))), "meta.json"),
		`{"Name":"desktop","Endpoints":{"docker":{"Host":"unix:///desktop.sock"}}}`)
	want("unix:///desktop.sock")
	t.Setenv("DOCKER_CONTEXT", "default")
	want(defaultEndpoint)
	t.Setenv("DOCKER_HOST", "tcp://engine.invalid:2375")
	want("tcp://engine.invalid:2375")

	remote, _ := findEndpoint()
	_, err = remote.pool() // This makes no connection.
	wantError(t, err, "engine's own 127.0.0.1")
}

func TestOnlyDeadSessionsAreAbandoned(t *testing.T) {
	now := time.Now()
	container := func(session, name, state string, age time.Duration) docker.APIContainers {
		return docker.APIContainers{
			Names: []string{"/" + name}, State: state, Created: now.Add(-age).Unix(), Labels: map[string]string{sessionLabel: session},
		}
	}
	var networks []docker.Network
	for _, session := range []string{"live", "new", "stuck", "dead", "empty"} {
		networks = append(networks, docker.Network{Name: sessionPrefix(session) + "inner", Labels: map[string]string{sessionLabel: session}})
	}
	containers, networks := abandoned([]docker.APIContainers{
		container("live", "mesoscheck-live-1", "running", time.Hour),
		container("live", "mesoscheck-live-2", "created", time.Hour),
		container("new", "mesoscheck-new-1", "created", time.Second),
		container("stuck", "mesoscheck-stuck-1", "created", time.Hour),
		container("dead", "mesoscheck-dead-2", "created", time.Second),
		container("dead", "a-strangers", "exited", time.Hour),
	}, networks, now)
	var got []string
	for _, c := range containers {
		got = append(got, containerName(c))
	}
	for _, n := range networks {
		got = append(got, n.Name)
	}
	want := []string{"mesoscheck-stuck-1", "mesoscheck-dead-2", "mesoscheck-stuck-inner", "mesoscheck-dead-inner", "mesoscheck-empty-inner"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAddressesAreUsableAndNeverShared(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := &Network{subnet: netip.MustParsePrefix("172.20.0.8/29"), taken: map[netip.Addr]bool{}}
		var held []netip.Addr
		t.Repeat(map[string]func(*rapid.T){
			"take": func(t *rapid.T) {
				address, err := n.take()
				if (err != nil) != (len(held) == 5) {
					t.Fatalf("got %v with %v held", err, held)
				}
				if err != nil {
					return
				}
				if last := address.As4()[3]; last < 10 || last > 14 || slices.Contains(held, address) {
					t.Fatalf("got %v with %v held", address, held)
				}
				held = append(held, address)
			},
			"release": func(t *rapid.T) {
				if len(held) == 0 {
					t.Skip()
				}
				i := rapid.IntRange(0, len(held)-1).Draw(t, "index")
				n.release(held[i])
				held = slices.Delete(held, i, i+1)
			},
		})
	})
}
