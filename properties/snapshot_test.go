package properties_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A change to the judge shows here as a change to what it finds in real histories, and to what it puts to the test.
func TestRecordingsAreJudgedAsInTheSnapshot(t *testing.T) {
	const snapshot = "testdata/recordings.txt"
	ofMesos, _ := filepath.Glob("../fixtures/recorded/histories/*.gz")
	ofOthers, _ := filepath.Glob("../fixtures/recorded/others/*/*.gz")
	var got strings.Builder
	for _, path := range slices.Concat(ofMesos, ofOthers) {
		h, err := history.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		j := judged(h)
		fmt.Fprintln(&got, strings.TrimPrefix(path, "../fixtures/recorded/"))
		for _, v := range j.Violations {
			fmt.Fprintf(&got, "\tFAIL %s %s at %d: %s\n", v.Property, v.Kind, v.At, v.Detail)
		}
		for _, id := range slices.Sorted(maps.Keys(j.Exercised)) {
			fmt.Fprintf(&got, "\t%s %d\n", id, j.Exercised[id])
		}
	}
	if *update {
		if err := os.WriteFile(snapshot, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(snapshot)
	if diff := cmp.Diff(string(want), got.String()); err != nil || diff != "" {
		t.Errorf("%s differs (%v); if that is meant, run this test with -update:\n%s", snapshot, err, diff)
	}
}
