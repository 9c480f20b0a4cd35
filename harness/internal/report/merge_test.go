package report

import (
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/properties"
)

// savedShard writes one of two shards. The files of each failure hold the shard's name.
func savedShard(t *testing.T, index int, change func(*Report)) string {
	t.Helper()
	folder := t.TempDir()
	r := &Report{
		Format: Format, Suite: "v1", Seed: 7, Shard: fmt.Sprintf("%d/2", index), Cases: 5, Scope: &Scope{Cases: 10},
		Target: cluster.Info{
			Kind: "local", Name: fmt.Sprint("local:/machine", index),
			Version: "1.11.0", Digests: map[string]string{"master": "aa"},
		},
		Properties: []Property{{ID: "a", Exercised: index}, {ID: "b"}},
	}
	change(r)
	err := errors.Join(r.Save(folder), os.MkdirAll(filepath.Join(folder, "failures/1"), 0o777))
	for _, name := range []string{"case.yaml", "history.jsonl"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, "failures/1", name), []byte(r.Shard), 0o666))
	}
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func unchanged(*Report) {}

func failing(property, defect string, steps int) func(*Report) {
	return func(r *Report) {
		r.Failures = []Failure{{
			Violation: properties.Violation{Property: property}, Known: defect, Seen: 2, Steps: steps,
			Case: "failures/1/case.yaml", History: "failures/1/history.jsonl",
			Replay: "mesoscheck replay 'my shard/failures/1/case.yaml' '--env=A=b c'",
		}}
	}
}

func mergeFolders(out string, folders ...string) (*Report, error) {
	parts, err := LoadParts(folders)
	if err != nil {
		return nil, err
	}
	return parts.Merge(out)
}

func TestMergeRefusesWhatIsNotOneRun(t *testing.T) {
	first := savedShard(t, 1, unchanged)
	for want, change := range map[string]func(*Report){
		"shard 1/2 is given twice":     func(r *Report) { r.Shard = "1/2" },
		"the number of shards":         func(r *Report) { r.Shard = "2/3" },
		"not the report of a run with": func(r *Report) { r.Shard = "" },
		"the run did not finish": func(r *Report) {
			*r = Report{Format: Format, Problem: "the run did not finish"}
		},
		"--seed: 7 against 8":       func(r *Report) { r.Seed++ },
		"the version of mesoscheck": func(r *Report) { r.Suite = "v2" },
		"the target's build":        func(r *Report) { r.Target.Digests["master"] = "bb" },
		"the flags or environment":  func(r *Report) { r.Scope.Flags[0]++ },
		"--cases":                   func(r *Report) { r.Scope.Cases++ },
		"--only":                    func(r *Report) { r.Scope.Only = []string{"*"} },
		"--strict":                  func(r *Report) { r.Strict = true },
		"the pinned cases":          func(r *Report) { r.Scope.Pinned[0]++ },
		"the known defects":         func(r *Report) { r.Scope.Known[0]++ },
		"the properties":            func(r *Report) { r.Properties = append(r.Properties, Property{}) },
		"no such file": func(r *Report) {
			failing("a", "", 1)(r)
			r.Failures[0].Case = "failures/1/lost.yaml"
		},
		"lie in one folder below failures": func(r *Report) {
			failing("a", "", 1)(r)
			r.Failures[0].History = FileName
		},
	} {
		_, err := mergeFolders(t.TempDir(), first, savedShard(t, 2, change))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	_, err := mergeFolders(t.TempDir(), first)
	if err == nil || !strings.Contains(err.Error(), "shard 2/2 is missing") {
		t.Errorf("got %v for one shard of two", err)
	}
}

func TestMergeRefusesALink(t *testing.T) {
	second := savedShard(t, 2, failing("a", "", 1))
	if err := os.Symlink(t.TempDir(), filepath.Join(second, "failures/1/master.log")); err != nil {
		t.Fatal(err)
	}
	if _, err := mergeFolders(t.TempDir(), savedShard(t, 1, unchanged), second); err == nil {
		t.Error("a link was copied")
	}
}

func TestMergeKeepsTheShortestCaseOfACause(t *testing.T) {
	out := t.TempDir()
	r, err := mergeFolders(out, savedShard(t, 2, failing("a", "", 3)), savedShard(t, 1, failing("a", "", 9)))
	if err != nil || len(r.Failures) != 1 {
		t.Fatalf("%+v, and %v", r, err)
	}
	f := r.Failures[0]
	text, err := os.ReadFile(filepath.Join(out, f.Case))
	if string(text) != "2/2" || f.Seen != 4 ||
		f.Replay != "mesoscheck replay "+filepath.Join(out, f.Case)+" '--env=A=b c'" {
		t.Errorf("the failure is %+v, with the case of shard %q (%v)", f, text, err)
	}
	if r.Cases != 10 || r.Properties[0].Exercised != 3 || r.Shard != "" {
		t.Errorf("the counts are wrong in %+v", r)
	}
}

func TestMergedVerdict(t *testing.T) {
	for name, test := range map[string]struct {
		first, second  func(*Report)
		failures, exit int
	}{
		"two causes":     {failing("a", "", 1), failing("b", "", 1), 2, ExitFailed},
		"a known defect": {failing("a", "ACME-1", 1), unchanged, 1, ExitOK},
		"a defect that a shard saw fixed": {
			failing("a", "ACME-1", 1), func(r *Report) { r.Fixed = []string{"ACME-1"} }, 1, ExitFailed,
		},
		"a shard that was cut short": {
			unchanged, func(r *Report) { r.Problem = "interrupted" }, 0, ExitInconclusive,
		},
		"a shard that exercised not a bit": {func(r *Report) { r.Properties[0].Exercised = 0 }, unchanged, 0, ExitOK},
	} {
		r, err := mergeFolders(t.TempDir(), savedShard(t, 1, test.first), savedShard(t, 2, test.second))
		if err != nil || len(r.Failures) != test.failures || r.ExitCode() != test.exit {
			t.Errorf("%s: %+v, and %v", name, r, err)
		}
	}
}

func TestCaseSetsAddWithCarries(t *testing.T) {
	var got CaseSet
	sum := new(big.Int)
	for seed := range 50 {
		one := CaseSet{Count: 1}
		for i := range one.Digest {
			one.Digest[i] = byte(255 - seed*i)
		}
		got.Join(one)
		sum.Add(sum, new(big.Int).SetBytes(one.Digest[:]))
	}
	if wide := sum.FillBytes(make([]byte, 33)); got != (CaseSet{50, Digest(wide[1:])}) {
		t.Errorf("got %x, want %x", got.Digest, wide[1:])
	}
}
