package cluster

import (
	"bytes"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLogTailKeepsTheEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tail logTail
		var all []byte
		for i, eighths := range rapid.SliceOfN(rapid.IntRange(0, 20), 1, 5).Draw(t, "sizes") {
			chunk := bytes.Repeat([]byte{byte(i)}, eighths*logLimit/8+1)
			_, _ = tail.Write(chunk)
			all = append(all, chunk...)
		}
		offset := rapid.IntRange(0, len(all)).Draw(t, "offset")
		if !bytes.Equal(tail.since(int64(offset)), all[max(offset, len(all)-logLimit):]) ||
			len(tail.data) > 2*logLimit {
			t.Fatal("the tail is wrong or too long")
		}
	})
}

func TestFatalLine(t *testing.T) {
	const noise = "W0102 03:04:05.000000 1 x.cpp:1] Failed to reach agent\n"
	for _, want := range []string{
		"",
		"F0102 03:04:05.000000 1 sorter.hpp:9] Check failed: found",
		"F20270102 03:04:05.000000 1 master.cpp:9] Recovery failed",
		"ABORT: (try.hpp:85): Try::get() but state == ERROR",
		"terminate called after throwing an instance of 'std::out_of_range'",
		"*** SIGSEGV (@0x0) received by PID 7 (TID 0x7f) from PID 0; stack trace: ***",
	} {
		log := noise + want + "\r\n" + strings.Repeat("    @ 0x1 main\n", 40)
		if got := fatalLine(log); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if quoted := quoteLog(log); !strings.Contains(quoted, want) || strings.Count(quoted, "\n") > 14 {
			t.Errorf("quoted as %s", quoted)
		}
	}
}

func TestATrimmedLogKeepsItsEnd(t *testing.T) {
	var log logTail
	_, _ = log.Write([]byte(strings.Repeat("earlier\n", 10_000) + "last\n"))
	log.trim()
	since := log.offset()
	_, _ = log.Write([]byte("new\n"))
	all := string(log.since(0))
	if len(all) > 10_000 || !strings.HasSuffix(all, "earlier\nlast\nnew\n") || string(log.since(since)) != "new\n" {
		t.Errorf("%d bytes are left, ending in %q", len(all), log.since(since-20))
	}
}
