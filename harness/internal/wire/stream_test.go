package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

func readAll(r io.Reader) (records []string, err error) {
	stream := NewStream(io.NopCloser(r))
	for {
		record, err := stream.Next()
		if err != nil {
			return records, err
		}
		records = append(records, string(record))
	}
}

func TestStreamsEndForTheRightReason(t *testing.T) {
	for input, want := range map[string]error{
		"2\nab1\n\n":                         io.EOF,
		"2\nab1":                             io.ErrUnexpectedEOF,
		"2\nab5\nabc":                        io.ErrUnexpectedEOF,
		"2\nab<html>\n":                      ErrFraming,
		"2\nab-1\n":                          ErrFraming,
		"2\nab10000000000\n":                 ErrFraming,
		"2\nab" + strings.Repeat("7", 1<<16): ErrFraming,
	} {
		records, err := readAll(iotest.OneByteReader(strings.NewReader(input)))
		if !errors.Is(err, want) || len(records) == 0 || records[0] != "ab" {
			t.Errorf("%.20q gave %q and %v, want ab and then %v", input, records, err, want)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add([]byte("2\n\x08\x083\nabc"))
	f.Add([]byte("11\n\x1a\xff\xff\xff\xff\xff\xff\xff\xff\x7f\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		records, _ := readAll(bytes.NewReader(data))
		var framed strings.Builder
		for _, record := range records {
			fmt.Fprintf(&framed, "%d\n%s", len(record), record)
			_, _ = Protobuf.Decode([]byte(record), &scheduler.Event{}), JSON.Decode([]byte(record), &scheduler.Event{})
		}
		again, err := readAll(strings.NewReader(framed.String()))
		if !errors.Is(err, io.EOF) || fmt.Sprint(again) != fmt.Sprint(records) {
			t.Fatalf("%q was read back as %q: %v", records, again, err)
		}
	})
}
