package yamlfile

import (
	"reflect"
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
	Refuse float64       `yaml:"refuse" unit:"seconds"`
	Forced bool          `yaml:"forced"`
	Roles  []string      `yaml:"roles"`
}

func TestValuesAreReadAsSpelled(t *testing.T) {
	for line, want := range map[string]values{
		"text: 1.10": {Text: "1.10"}, "text: 010": {Text: "010"}, "text: 0x10": {Text: "0x10"},
		"count: 010": {Count: 10}, "count: -3": {Count: -3}, "share: 1e+12": {Share: 1e12},
		"share: .5": {Share: 0.5}, "wait: 2s": {Wait: 2 * time.Second},
		"wait: 2mins": {Wait: 2 * time.Minute}, "wait: 0.5secs": {Wait: time.Second / 2},
		"wait: 1weeks": {Wait: 168 * time.Hour},
		"refuse: 5":    {Refuse: 5}, "refuse: 5s": {Refuse: 5},
		"refuse: 2mins": {Refuse: 120}, "refuse: -1": {Refuse: -1},
		"forced: True": {Forced: true}, "forced: yes": {Forced: true}, "text: |-\n  a\n  b": {Text: "a\nb"},
		"roles: db": {Roles: []string{"db"}}, "roles: [db, 1.0]": {Roles: []string{"db", "1.0"}},
	} {
		var got values
		want.Format = 1
		if _, err := Decode("f", []byte("format: 1\n"+line), 1, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, and %v", line, got, err)
		}
	}
}

func TestWrongValuesAreRefusedByLine(t *testing.T) {
	for line, want := range map[string]string{
		"count: many": "a whole number", "count: 1.5": "a whole number", "count: 1e30": "a whole number",
		"share: 1,5": "a number", "share: .nan": "a number",
		"share: 5s": "a number", "refuse: long": "a number of seconds",
		"wait: 5": "with its unit", "wait: 99999999weeks": "292 years", "wait:": "no value",
		"text: [a]": "it is a list, and must be text", "forced: 2": "true or false", "roles: db,web": "[a, b]",
		"text: !!binary YQ==": "tags", "cuont: 1": `did you mean "count"?`, "colour: red": "it can be: count, forced",
	} {
		var got values
		_, err := Decode("f", []byte("format: 1\n"+line), 1, &got)
		if err == nil || !strings.HasPrefix(err.Error(), "f:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want line 2 and %q", line, err, want)
		}
	}
}

func TestOnlyWhatIsNearIsSuggested(t *testing.T) {
	valid := []string{"checks", "refuse", "roles", "update-framework", "parent-path", "kill", "hold", "fail"}
	for word, want := range map[string]string{
		"role": "roles", "refuse_seconds": "refuse", "UPDATE_FRAMEWORK": "update-framework", "hlod": "hold",
		"health_check": "", "other-principal": "", "wait": "", "": "",
	} {
		if got, _ := Near(word, valid); got != want {
			t.Errorf("for %q, %q is suggested, and not %q", word, got, want)
		}
	}
}

func TestNoBreakSpaceIsNamed(t *testing.T) {
	_, err := Decode("f", []byte("format:\u00a01\ntext: a"), 1, &values{})
	if err == nil || !strings.Contains(err.Error(), "no-break space") {
		t.Errorf("got %v", err)
	}
}

func TestATabIsNamed(t *testing.T) {
	_, err := Decode("f", []byte("format: 1\nroles:\n\t- a"), 1, &values{})
	if err == nil || !strings.Contains(err.Error(), "a tab") {
		t.Errorf("got %v", err)
	}
}
