package cli

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

// savedShards unpacks the folders 1 and 2, which commit 62f0fde saved from the two shards of a failing run.
func savedShards(t *testing.T) string {
	archive, err := zip.OpenReader("testdata/format1-shards.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	folder := t.TempDir()
	if err := os.CopyFS(folder, archive); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestAReportOfFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(savedShards(t), "1")
	saved, readErr := os.ReadFile(filepath.Join(folder, "report.json"))
	written, writeErr := json.Marshal(loadReport(t, folder))
	var was, is any
	if err := errors.Join(readErr, writeErr, json.Unmarshal(saved, &was), json.Unmarshal(written, &is)); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(was, is) {
		t.Errorf("it was\n%s\nand is\n%s", saved, written)
	}
}

func TestWhatARunOfFormat1SavedCanStillBeUsed(t *testing.T) {
	t.Parallel()
	const failed, target = "FAIL  maintenance.rescind-scoped", " --target sim:schedule-rescinds-all"
	folder := savedShards(t)
	in := func(name string) string { return " " + filepath.Join(folder, name) }
	out := func() string { return " --out " + t.TempDir() }
	history, known := in("1/failures/1/history.jsonl"), " --known"+in("1/known.yaml")

	expectExit(t, 1, "merge"+in("1")+in("2")+out(), failed, "the operator clears the maintenance schedule")
	expectExit(t, 1, "judge"+history+out(), failed)
	// The simulator that made the history left master_info.ip out, which another property reports.
	expectExit(t, 0, "judge"+history+" --only maintenance.rescind-scoped"+known+out(), "LOCAL-7-1")
	expectExit(t, 1, "replay"+in("1/failures/1/case.yaml")+target+out(), failed)
	expectExit(t, 0, "run --cases 0 --target sim --only maintenance.rescind-scoped"+known+out(), "fixed: LOCAL-7-1")
}
