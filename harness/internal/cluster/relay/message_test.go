package relay

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

// encode frames a message as libprocess does: with an empty Host, and its body in one chunk.
func encode(sender, name, body string) string {
	head := fmt.Sprintf("POST /slave(1)/mesos.internal.%s HTTP/1.1\r\nUser-Agent: libprocess/master@%s\r\n"+
		"Libprocess-From: master@%[2]s\r\nConnection: Keep-Alive\r\nHost: \r\n", name, sender)
	if body == "" {
		return head + "\r\n"
	}
	return head + fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(body), body)
}

func TestEveryByteIsInAMessageOrInTheRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOf(rapid.StringMatching(`[A-Z][a-zA-Z]{0,9}`)).Draw(t, "names")
		var sent []string
		for _, name := range names {
			body := strings.Repeat(rapid.String().Draw(t, "body"), rapid.IntRange(0, 1000).Draw(t, "times"))
			sent = append(sent, encode("127.0.0.1:1", name, body))
		}
		rest := rapid.SampledFrom([]string{
			"", "P", "\x00\x00\x00,ZooKeeper", "POST /api/v1/executor HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}",
			"POST nonsense\r\n\r\n", encode("127.0.0.1:1", "Cut", "short")[:170],
		}).Draw(t, "rest")
		var source io.Reader = strings.NewReader(strings.Join(sent, "") + rest)
		if rapid.Bool().Draw(t, "in pieces") {
			source = iotest.HalfReader(source)
		}
		r := newMessageReader(source)
		for i, name := range names {
			m, err := r.next()
			if err != nil || m.name != name || m.sender != "127.0.0.1:1" || !bytes.Equal(m.bytes, []byte(sent[i])) {
				t.Fatalf("got %s from %s in %d bytes, and %v; want %s in %d",
					m.name, m.sender, len(m.bytes), err, name, len(sent[i]))
			}
		}
		if m, err := r.next(); err == nil {
			t.Fatalf("%q is taken for the message %s", rest, m.name)
		}
		if got, err := io.ReadAll(r.rest()); err != nil || string(got) != rest {
			t.Fatalf("the rest is %q, %v; want %q", got, err, rest)
		}
	})
}
