package history

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const sample1 = `{"at":0,"start":{"format":1,"version":"1.11.0"}}
{"at":1,"step":{"number":1,"label":"accept","text":"","race":true}}
{"at":2,"who":"f","http":{"sent":1,"status":202,"stream_id":"s"},"overtaken":["o"],"call":{"type":"ACCEPT","accept":` +
	`{"operations":[{"launch":{"task_infos":[{"command":{"value":"sleep 86400"}},{"command":{"value":"exit 0"}}]}}]}}}
{"at":3,"settle":{"waited":1}}
{"at":4,"step":{"number":2,"label":"await-retry","text":""}}
{"at":5,"who":"operator","master":"master-1","http":{"sent":4,"status":307},"operator_call":{"type":"GET_AGENTS"}}
`

func TestFormat1GetsTheNotesThatItImplied(t *testing.T) {
	h, err := Read("h", strings.NewReader(sample1))
	if err != nil {
		t.Fatal(err)
	}
	accept, read, commands := h[2].Exchange, h[5].Exchange, h[0].Start.Commands
	for what, holds := range map[string]bool{
		"the format":       h[0].Start.Format == Format,
		"the commands":     commands["sleep 86400"] == Endless && commands["exit 0"] == Succeeds,
		"the race":         accept.Raced && !read.Raced && accept.Overtaken[0] == "o",
		"the APIs":         accept.API == SchedulerAPI && read.API == OperatorAPI,
		"the envelope":     accept.HTTP.StreamID == "s" && accept.Sent == 1,
		"the reply":        read.To == "master-1" && read.Status == 307,
		"what was awaited": h[1].Awaits == "" && h[4].Awaits == Retries,
	} {
		if !holds {
			t.Errorf("%s went wrong", what)
		}
	}
	mixed := strings.Replace(sample1, `"format":1`, `"format":2`, 1)
	_, err = Read("h", strings.NewReader(mixed))
	if err == nil || !strings.HasPrefix(err.Error(), "h:3: the record is of") {
		t.Errorf("a record of format 1 in a file of format 2 gives %v", err)
	}
}

// Each value in each record of a real history is still there when that has been read and written again.
func TestFormat1OpensWhole(t *testing.T) {
	paths, _ := filepath.Glob("testdata/format1/*.gz")
	for _, path := range paths {
		before := unzip(t, path)
		var after bytes.Buffer
		if h, err := Load(path); err != nil || h.Write(&after) != nil {
			t.Fatal(path, err)
		}
		written := bytes.Split(after.Bytes(), []byte("\n"))
		for i, line := range bytes.Split(bytes.TrimSpace(before), []byte("\n")) {
			kept := values(t, written[i])
			kept["format=1"]++
			for value, count := range values(t, line) {
				if value = strings.Replace(value, "master=", "to=", 1); kept[value] < count {
					t.Fatalf("%s:%d: %s is lost", path, i+1, value)
				}
			}
		}
	}
	if len(paths) == 0 {
		t.Error("there are no histories to open")
	}
}

func unzip(t *testing.T, path string) []byte {
	packed, _ := os.ReadFile(path)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	text, _ := io.ReadAll(reader)
	return text
}

// values counts the members of a record, at any depth, by their name and value.
func values(t *testing.T, line []byte) map[string]int {
	var tree any
	if err := json.Unmarshal(line, &tree); err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	var walk func(name string, node any)
	walk = func(name string, node any) {
		switch node := node.(type) {
		case nil:
		case map[string]any:
			for name, member := range node {
				walk(name, member)
			}
		case []any:
			for _, item := range node {
				walk(name, item)
			}
		default:
			counts[fmt.Sprint(name, "=", node)]++
		}
	}
	walk("", tree)
	return counts
}
