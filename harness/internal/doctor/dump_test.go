package doctor

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"
)

const (
	formV0 = "state"
	formV1 = "get-state"

	// anyCause is for scenarios whose dumps depend on the moment, or differ by form.
	anyCause causeID = "any"
)

// needsMetrics lists the causes that no dump shows.
var needsMetrics = []causeID{
	"", suppressed, filtered, declineLoop, offersExpire, quotaLimit, quotaGuarantee, scheduleUnmatched,
}

func examineText(t testing.TB, text []byte, framework string) (*Report, error) {
	file, err := fstest.MapFS{"dump": {Data: text}}.Open("dump")
	must(t, err)
	return ExamineDump(file, "dump.json", framework)
}

func (sc scenario) checkDumps(t *testing.T, dumps map[string][]byte) {
	t.Helper()
	for form, text := range dumps {
		report, err := examineText(t, text, patientName)
		if sc.inDump == anyCause && errors.Is(err, ErrNoSuchFramework) {
			continue
		}
		must(t, err)
		t.Log(form, textOf(t, report))
		sc.checkDump(t, form, report.Frameworks[0])
	}
}

// checkDump requires the cause that a sample finds, or else no claim that the framework is starved.
func (sc scenario) checkDump(t *testing.T, form string, d Diagnosis) {
	t.Helper()
	want := cmp.Or(sc.inDump, sc.want)
	if form == formV1 {
		want = cmp.Or(sc.inDumpV1, want)
	}
	var first Cause
	if len(d.Causes) > 0 {
		first = d.Causes[0]
	}
	switch {
	case want == anyCause:
		if first.ID != string(sc.want) && first.ID != "" && !first.Inferred {
			t.Errorf("%s: it is sure of %q, but the cause is %q", form, first.ID, sc.want)
		}
	case slices.Contains(needsMetrics, want):
		if d.State == starved || first.ID == string(restartLoop) {
			t.Errorf("%s: one reading calls it %s, for %q", form, d.State, first.ID)
		}
	case first.ID != string(want):
		t.Errorf("%s: first cause is %q, want %q", form, first.ID, want)
	}
}

// saveDumps leaves out of /state the flags that hold paths, and who built Mesos.
func saveDumps(t *testing.T, dumps map[string][]byte, version, name string) {
	var state map[string]any
	must(t, json.Unmarshal(dumps[formV0], &state))
	flags, _ := state["flags"].(map[string]any)
	maps.DeleteFunc(flags, func(_ string, value any) bool { return strings.Contains(value.(string), "/") })
	maps.DeleteFunc(state, func(key string, _ any) bool { return strings.HasPrefix(key, "build_") })
	both, err := json.Marshal(map[string]any{formV0: state, formV1: json.RawMessage(dumps[formV1])})
	must(t, err)
	saveCompressed(t, version, name+".json", both)
}

func loadDumps(t testing.TB, name string) map[string][]byte {
	var both map[string]json.RawMessage
	must(t, json.Unmarshal(loadCompressed(t, name+".json"), &both))
	return map[string][]byte{formV0: both[formV0], formV1: both[formV1]}
}

func TestCausesInRecordedDumps(t *testing.T) {
	for _, sc := range scenarios {
		t.Run(sc.name, func(t *testing.T) { sc.checkDumps(t, loadDumps(t, sc.name)) })
	}
}

func TestSaysThatFrameworksAreHidden(t *testing.T) {
	checkNothingVisible(t, load(t, nothingVisible.name), loadDumps(t, nothingVisible.name))
}

func checkNothingVisible(t *testing.T, replies recording, dumps map[string][]byte) {
	examiners := map[string]func(framework string) (*Report, error){
		"sample": func(framework string) (*Report, error) {
			return Examine(t.Context(), "http://master.invalid", maps.Clone(replies), Options{Framework: framework})
		},
		formV0: func(framework string) (*Report, error) { return examineText(t, dumps[formV0], framework) },
		formV1: func(framework string) (*Report, error) { return examineText(t, dumps[formV1], framework) },
	}
	for form, examine := range examiners {
		report, err := examine("")
		must(t, err)
		text := textOf(t, report)
		t.Log(form, text)
		if !strings.Contains(text, "may view none of them") || !strings.Contains(text, "[view_frameworks]") {
			t.Errorf("%s: the report does not say that frameworks are hidden", form)
		}
		_, err = examine(patientName)
		if !errors.Is(err, ErrNoSuchFramework) || !strings.Contains(err.Error(), "view_frameworks") {
			t.Errorf("%s: error is %v, want one that names the ACL", form, err)
		}
	}
}

func TestADumpBlamesNoACLOnAClusterWithout(t *testing.T) {
	for _, sc := range scenarios {
		for form, text := range loadDumps(t, sc.name) {
			report, err := examineText(t, text, "")
			must(t, err)
			if len(sc.hides) == 0 && len(report.Hidden) > 0 {
				t.Errorf("%s, %s: hidden are %+v", sc.name, form, report.Hidden)
			}
		}
	}
}

func TestReadsDumpsAsPeopleSaveThem(t *testing.T) {
	for form, plain := range loadDumps(t, "constraints") {
		var pretty bytes.Buffer
		must(t, json.Indent(&pretty, plain, "", "    "))
		windows := bytes.ReplaceAll(pretty.Bytes(), []byte("\n"), []byte("\r\n"))
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(windows)
		must(t, err)
		var rounded map[string]any // as by a tool that takes every number for a double
		must(t, json.Unmarshal(plain, &rounded))
		unwrapped, err := json.Marshal(cmp.Or(rounded["get_state"], any(&rounded)))
		must(t, err)
		const headers = "HTTP/1.1 307 Temporary Redirect\r\nLocation: //m\r\n\r\n" +
			"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n"
		want, err := examineText(t, plain, "")
		must(t, err)
		for name, text := range map[string][]byte{
			"pretty":       pretty.Bytes(),
			"BOM and CRLF": slices.Concat([]byte("\ufeff\r\n"), windows, []byte("\r\n\r\n")),
			"UTF-16":       utf16,
			"unwrapped":    unwrapped,
			"curl -iL":     slices.Concat([]byte(headers), plain),
			"newer Mesos":  bytes.ReplaceAll(plain, []byte("AGENT_DRAINING"), []byte("TIME_TRAVEL")),
		} {
			if got, err := examineText(t, text, ""); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s, %s: got %+v, %v, want %+v", form, name, got, err, want)
			}
		}
	}
}

func TestBadDumpsNameTheCause(t *testing.T) {
	dumps := loadDumps(t, "constraints")
	v0, v1 := string(dumps[formV0]), string(dumps[formV1])
	for _, test := range []struct{ text, want string }{
		{" \n", "it is empty"},
		{"<html>401 Unauthorized</html>", "not a JSON object"},
		{"\x08\x09\x52\x00", "not protobuf"},
		{v0[:len(v0)/2], "cut short at line 1, column"},
		{v1[:len(v1)-1], "cut short"},
		{"{\n\"slaves\": [\n  ...\n]}", "line 3, column 3: invalid character '.'"},
		{v0 + "\n" + v0, "line 2, column 1"},
		{`{"a":` + strings.Repeat("[", 20000), "exceeded max depth"},
		{`{"master/uptime_secs": 3}`, `neither "frameworks" nor "get_frameworks"`},
		{`{"type":"GET_AGENTS","get_agents":{}}`, `of type "GET_AGENTS"`},
		{`{"slaves":[],"frameworks":[]}`, "/state-summary"},
		{`{"frameworks":[],"completed_frameworks":[]}`, "an agent's own state"},
		{`{"type":"GET_STATE","get_state":{"get_frameworks":{}}}`, "an agent's own state"},
		{`{"slaves":3}`, "slaves cannot be a JSON number"},
		{strings.ReplaceAll(v0, `"cpus":4`, `"cpus":"many"`), `resource "cpus": many is not an amount`},
		{strings.ReplaceAll(v0, `"unreserved_resources"`, `"x"`), "agent 1 of slaves"},
		{strings.ReplaceAll(v1, `"agent_info"`, `"x"`), "agent 1 of get_agents"},
		{strings.ReplaceAll(v1, `"framework_info"`, `"x"`), "has no id"},
		{strings.ReplaceAll(v1, `"predicate"`, `"x"`), "lacks its selector or predicate"},
	} {
		_, err := examineText(t, []byte(test.text), "")
		if !errors.Is(err, ErrBadDump) || !strings.Contains(err.Error(), test.want) ||
			!strings.Contains(err.Error(), "dump.json") {
			t.Errorf("%.40q: error is %v, want one with the file and %q", test.text, err, test.want)
		}
	}
}

type unreadable struct{ fs.File }

func (unreadable) Read([]byte) (int, error) { return 0, errors.New("it was read") }

func TestRefusesALargeDumpUnread(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "sparse"))
	must(t, err)
	defer file.Close()
	must(t, file.Truncate(MaxDump+1))
	_, err = ExamineDump(unreadable{file}, "sparse", "")
	if err == nil || !strings.Contains(err.Error(), "larger than 1024 MiB") {
		t.Errorf("error is %v, want one that states the limit", err)
	}
}

// People trim dumps by hand. Whatever is missing, the answer is a report or an error.
func TestNoMissingMemberOfADumpIsFatal(t *testing.T) {
	for _, name := range []string{"constraints", "ports-on-a-full-agent"} {
		for form, text := range loadDumps(t, name) {
			var root any
			must(t, json.Unmarshal(text, &root))
			withEachPartNull(root, func() {
				trimmed, err := json.Marshal(root)
				must(t, err)
				if _, err := examineText(t, trimmed, ""); err != nil && !errors.Is(err, ErrBadDump) {
					t.Errorf("%s, %s: %v", name, form, err)
				}
			})
		}
	}
}

func withEachPartNull(value any, try func()) {
	switch parts := value.(type) {
	case map[string]any:
		for key, part := range parts {
			parts[key] = nil
			try()
			parts[key] = part
			withEachPartNull(part, try)
		}
	case []any:
		for i, part := range parts {
			parts[i] = nil
			try()
			parts[i] = part
			withEachPartNull(part, try)
		}
	}
}
