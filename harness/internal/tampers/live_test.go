package main

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"testing"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/tampers/fields"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

func TestTheProxyCorruptsEachOccurrenceInEitherEncodingAndNothingElse(t *testing.T) {
	offers := func(attributes ...mesos.Attribute) *scheduler.Event {
		offer := mesos.Offer{Hostname: "h", Attributes: attributes}
		body := &scheduler.Event_Offers{Offers: []mesos.Offer{offer, offer}}
		return &scheduler.Event{Type: scheduler.Event_OFFERS, Offers: body}
	}
	heartbeat := &scheduler.Event{Type: scheduler.Event_HEARTBEAT}
	for _, encoding := range []wire.Encoding{wire.Protobuf, wire.JSON} {
		var sent bytes.Buffer
		for _, event := range []*scheduler.Event{offers(mesos.Attribute{Name: "a"}, mesos.Attribute{}), heartbeat} {
			record := encodeOr(nil, encoding, event)
			fmt.Fprintf(&sent, "%d\n%s", len(record), record)
		}
		p := newProxy(nil, tamper{"scheduler:OFFERS", "offers.offers.attributes", remove}, 1)
		stream := wire.NewStream(&proxiedStream{
			Stream:  wire.NewStream(io.NopCloser(&sent)),
			corrupt: func(data []byte) []byte { return p.corrupt(data, encoding, new(scheduler.Event)) },
		})
		for _, want := range []*scheduler.Event{offers(), heartbeat} {
			var got scheduler.Event
			if record, err := stream.Next(); err != nil || encoding.Decode(record, &got) != nil || !got.Equal(want) {
				t.Errorf("%s: got %v and %v, want %v", encoding, &got, err, want)
			}
		}
		if _, err := stream.Next(); err != io.EOF || p.count() != 1 { //nolint:errorlint // a clean end is not wrapped
			t.Errorf("%s: it ends with %v, after corrupting %d messages", encoding, err, p.count())
		}
	}
}

func TestFieldsAreDrawnOnceEachAndNeverFromTheFreeOnes(t *testing.T) {
	list, err := parseExcuses([]byte(`format: 1
entries:
  - {class: fresh id, reason: r, tampers: ["s:U:A uuid change"]}
  - {class: other, reason: r, tampers: ["* port"]}`))
	if err != nil {
		t.Fatal(err)
	}
	instances := []instance{
		{tamper: tamper{"s:U:A", "uuid", change}}, {tamper: tamper{"s:U:B", "uuid", change}},
		{tamper: tamper{"s:U:A", "port", change}}, {tamper: tamper{"s:U:B", "port", change}},
		{tamper: tamper{"s:U:A", "id", remove}, target: fields.Field{Required: true}},
		{tamper: tamper{"s:U:A", "source", remove}}, {tamper: tamper{"s:U:A", wholeEvent, drop}},
	}
	got := slices.SortedFunc(slices.Values(drawFields(instances, list, 20, 1)), tamper.compare)
	if want := []tamper{{"s:U", "port", change}, {"s:U", "source", remove}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := drawFields(instances, list, 1, 1); len(got) != 1 {
		t.Errorf("of one field: %v", got)
	}
}

func TestATrialTellsItsOutcomesApart(t *testing.T) {
	failure := &report.Failure{}
	for want, result := range map[string]trial{
		caught: {corrupted: 1, failure: failure}, falseAlarm: {failure: failure}, notNoticed: {corrupted: 1},
		neverCorrupted: {}, brokeDown: {corrupted: 1, problem: "it broke"},
	} {
		if got := result.outcome(); got != want {
			t.Errorf("%+v is %s, want %s", result, got, want)
		}
	}
}

func TestGeneratedCasesCatchTheProxyInFrontOfTheSimulator(t *testing.T) {
	var out bytes.Buffer
	problems, err := options{live: "sim", seed: 1, cases: 8}.runLive(t.Context(), []tamper{
		{"scheduler:OFFERS", "offers.offers.resources.scalar.value", change},
		{"reply:scheduler:ACCEPT:202", "status", change},
		{"read:READ_FILE", "read_file.data", change},
	}, &out)
	if want := []string{"read:READ_FILE read_file.data change: never corrupted"}; !slices.Equal(problems, want) {
		t.Errorf("got %q and %v, want %q", problems, err, want)
	}
	rows := regexp.MustCompile(`(?m)^caught .*OFFERS.*\ncaught .*ACCEPT.*\nnever corrupted .*\npassed .* control`)
	if !rows.Match(out.Bytes()) {
		t.Errorf("the table is:\n%s", &out)
	}
}
