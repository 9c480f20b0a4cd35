package properties_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mesoscheck/mesoscheck/properties"
	"github.com/mesoscheck/mesoscheck/properties/history"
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
	for _, v := range properties.Replay(h, properties.Catalogue()).Judgement().Violations {
		if v.At < 0 || v.At >= len(h) || v.Kind == "" || strings.Contains(v.Detail, "%!") {
			t.Fatalf("a malformed violation: %+v", v)
		}
	}
}

func seedRapid(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
		t.Cleanup(func() { _ = flag.Set("rapid.seed", "0") })
	}
}

// spoil removes one member of a JSON value, at any depth, or makes a number extreme.
func spoil(random *rand.Rand, value any) any {
	switch value := value.(type) {
	case map[string]any:
		if names := slices.Sorted(maps.Keys(value)); len(names) > 0 {
			if name := names[random.IntN(len(names))]; random.IntN(4) == 0 {
				delete(value, name)
			} else {
				value[name] = spoil(random, value[name])
			}
		}
		return value
	case []any:
		if len(value) > 0 {
			i := random.IntN(len(value))
			value[i] = spoil(random, value[i])
		}
		return value
	case float64:
		return []int{-1, 0, math.MaxInt32}[random.IntN(3)]
	}
	return nil
}

func TestHistoriesWithMissingMembersAreJudged(t *testing.T) {
	seedRapid(t)
	all := recordings(t)
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream")))
		for range 10 {
			h := slices.Clone(all[random.IntN(len(all))])
			for range 8 {
				var value any
				var spoiled history.Record
				i := random.IntN(len(h))
				text, _ := json.Marshal(&h[i])
				_ = json.Unmarshal(text, &value)
				text, _ = json.Marshal(spoil(random, value))
				err := json.Unmarshal(text, &spoiled)
				if err == nil && (spoiled.Exchange == nil) == (h[i].Exchange == nil) { // as the reader requires
					h[i] = spoiled
				}
			}
			checkJudgement(t, h)
		}
	})
}

// A broken cluster may send anything in any order, and a file may have been edited.
func TestScrambledHistoriesAreJudged(t *testing.T) {
	seedRapid(t)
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

func FuzzJudge(f *testing.F) {
	for _, h := range recordings(f) {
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
