package relay

import (
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"
)

// connected returns a client of a relay that it reaches over a stream.
func connected(t *testing.T, network Network) *Client {
	ours, theirs := net.Pipe()
	ended := make(chan error)
	go func() { ended <- newService(network, t.Output()).serve(theirs, 0) }()
	client, err := Connect(ours, ours, 0)
	must(t, err)
	t.Cleanup(func() {
		client.Close()
		t.Log("the relay ended with", <-ended)
	})
	return client
}

func TestAStalledConnectionHoldsUpNoOther(t *testing.T) {
	network := new(Private)
	client := connected(t, network)
	if _, err := client.Dial(t.Context(), "127.0.0.1:1"); err == nil || !strings.Contains(err.Error(), "refused") {
		t.Fatalf("got %v, want a refusal", err)
	}
	listener, err := network.Listen("127.0.0.1:1")
	must(t, err)
	defer listener.Close()
	const size = 8 << 20
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				_, _ = conn.Write(make([]byte, size))
			}()
		}
	}()
	stalled, err := client.Dial(t.Context(), "127.0.0.1:1")
	must(t, err)
	other, err := client.Dial(t.Context(), "127.0.0.1:1")
	must(t, err)
	for _, conn := range []net.Conn{other, stalled} {
		if n, err := io.Copy(io.Discard, conn); n != size || err != nil {
			t.Errorf("read %d bytes, and %v", n, err)
		}
		conn.Close()
	}
}

func TestAllOutputComesBeforeTheStatus(t *testing.T) {
	client := connected(t, new(Private))
	script := `i=0; while [ $((i += 1)) -le 5000 ]; do echo "$WORD"; done; echo fatal >&2; kill -ABRT $$`
	p, err := client.Launch(Command{
		Argv: []string{"/bin/sh", "-c", script}, Env: []string{"WORD=it's"}, Home: t.TempDir(),
	})
	must(t, err)
	var output strings.Builder
	status, err := p.Wait(&output)
	if err != nil || status != 128+int(syscall.SIGABRT) || output.String() != strings.Repeat("it's\n", 5000)+"fatal\n" {
		t.Errorf("got status %d and %v after %d bytes", status, err, output.Len())
	}
	must(t, p.Signal(t.Context(), syscall.SIGKILL))
}

func TestEachSideGivesUpOnASilentOther(t *testing.T) {
	const patience = 10 * time.Millisecond
	silent, theirs := net.Pipe()
	defer silent.Close()
	if err := newService(new(Private), t.Output()).serve(theirs, patience); err == nil {
		t.Error("the relay took silence for a proper end")
	}

	ours, deaf := net.Pipe()
	go func() { _, _ = io.Copy(io.Discard, deaf) }()
	client, err := Connect(ours, ours, patience)
	if err == nil {
		_, err = client.Getenv(t.Context(), "PATH")
	}
	if !errors.Is(err, ErrGone) {
		t.Errorf("got %v", err)
	}
}
