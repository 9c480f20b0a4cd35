package properties_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
	"github.com/mesoscheck/mesoscheck/properties/ledger"
)

func recordings(t testing.TB) []history.History {
	var all []history.History
	for _, pattern := range []string{"testdata/pairs/*.gz", "../fixtures/recorded/*/*.gz"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			h, err := history.Load(path)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, h)
		}
	}
	return all
}

func checkJudgement(t interface{ Fatalf(string, ...any) }, h history.History) {
	for _, v := range properties.Judge(ledger.Of(h), properties.Catalogue()).Violations {
		if v.At < 0 || v.At >= len(h) || v.Kind == "" || strings.Contains(v.Detail, "%!") {
			t.Fatalf("a malformed violation: %+v", v)
		}
	}
}

// A broken cluster may send anything in any order, and a file may have been edited.
func TestScrambledHistoriesAreJudged(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
		defer func() { _ = flag.Set("rapid.seed", "0") }()
	}
	all := recordings(t)
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			h := slices.Clone(all[rapid.IntRange(0, 1<<20).Draw(t, "history")%len(all)])
			for range 3 {
				from, to := rapid.IntRange(1, len(h)-1).Draw(t, "from"), rapid.IntRange(1, len(h)-1).Draw(t, "to")
				h[len(h)-to] = h[from]
			}
			checkJudgement(t, h)
		}
	})
}

// Histories are read by a quicker route than mesos-go's own, which must make no difference.
func TestHistoriesReadAsMesosGoReadsThem(t *testing.T) {
	for _, h := range recordings(t) {
		for i := range h {
			var again history.Record
			text, err := json.Marshal(&h[i])
			if err = errors.Join(err, json.Unmarshal(text, &again)); err != nil || !reflect.DeepEqual(again, h[i]) {
				t.Fatalf("%s reads differently: %v", text, err)
			}
		}
	}
}

func FuzzJudge(f *testing.F) {
	for _, h := range recordings(f)[:8] {
		var text bytes.Buffer
		if err := h.Write(&text); err != nil {
			f.Fatal(err)
		}
		f.Add(text.Bytes())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if h, err := history.Read("fuzz", bytes.NewReader(data)); err == nil {
			checkJudgement(t, h)
		}
	})
}
