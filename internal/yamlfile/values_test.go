package yamlfile

import (
	"strings"
	"testing"
	"time"
)

type values struct {
	Format int           `yaml:"format"`
	Text   string        `yaml:"text"`
	Count  int           `yaml:"count"`
	Share  float64       `yaml:"share"`
	Wait   time.Duration `yaml:"wait"`
}

func TestValuesAreReadAsSpelled(t *testing.T) {
	for line, want := range map[string]values{
		"text: 1.10": {Text: "1.10"}, "text: 010": {Text: "010"}, "text: 0x10": {Text: "0x10"},
		"count: 010": {Count: 10}, "count: -3": {Count: -3}, "share: 1e+12": {Share: 1e12}, "share: .5": {Share: 0.5}, "wait: 2s": {Wait: 2 * time.Second},
	} {
		var got values
		want.Format = 1
		if _, err := Decode("f", []byte("format: 1\n"+line), 1, &got); err != nil || got != want {
			t.Errorf("%s: got %+v, and %v", line, got, err)
		}
	}
}

func TestWrongValuesAreRefusedByLine(t *testing.T) {
	for _, line := range []string{"count: many", "count: 1.5", "count: 1e30", "share: 1,5", "wait: 5", "wait: soon", "text: [a]"} {
		var got values
		if _, err := Decode("f", []byte("format: 1\n"+line), 1, &got); err == nil || !strings.HasPrefix(err.Error(), "f:2: ") {
			t.Errorf("%s: got %+v, and %v", line, got, err)
		}
	}
}

func TestNoBreakSpaceIsNamed(t *testing.T) {
	if _, err := Decode("f", []byte("format:\u00a01\ntext: a"), 1, &values{}); err == nil || !strings.Contains(err.Error(), "no-break space") {
		t.Errorf("got %v", err)
	}
}
