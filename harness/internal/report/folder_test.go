package report

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFullDiskLeavesNoHalfFiles(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("there is no /dev/full to stand for a full disk")
	}
	folder, err := NewFolder(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	draft := filepath.Join(folder, draftName)
	if info, err := os.Stat(draft); err != nil || info.Size() < draftSize {
		t.Fatalf("no room is kept for the report: %v", err)
	}
	if os.Remove(draft) != nil || os.Symlink("/dev/full", draft) != nil {
		t.Fatal("the draft cannot be replaced")
	}
	if err := (&Report{Format: Format}).Save(folder); err == nil {
		t.Error("the report was saved on a full disk")
	}
	entries, _ := os.ReadDir(folder)
	if r, err := Load(folder); err != nil || r.ExitCode() != ExitInconclusive || len(entries) != 1 {
		t.Errorf("the folder holds %v, and its report gives %+v, %v", entries, r, err)
	}
}
