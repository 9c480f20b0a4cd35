package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FileName is the name of the report in its folder.
const FileName = "report.json"

const (
	maxSize       = 64 << 20
	defaultParent = "mesoscheck-out"
)

// NewFolder makes the folder for a report: the one named, which must be empty, or else a new one below mesoscheck-out.
func NewFolder(name string) (string, error) {
	if name == "" {
		if err := os.MkdirAll(defaultParent, 0o777); err != nil {
			return "", fmt.Errorf("%w; name another folder with --out", err)
		}
		name, err := os.MkdirTemp(defaultParent, time.Now().Format("20060102-150405-"))
		if err != nil {
			return "", fmt.Errorf("%w; name another folder with --out", err)
		}
		return name, os.Chmod(name, 0o755)
	}
	if err := os.MkdirAll(name, 0o777); err != nil {
		return "", fmt.Errorf("the output folder cannot be made: %w", err)
	}
	if entries, err := os.ReadDir(name); err != nil {
		return "", err
	} else if len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty, and an earlier result is never overwritten; remove it or name another folder", name)
	}
	return name, claim(name)
}

// claim proves that a folder can be written, and keeps a second run out of it.
func claim(folder string) error {
	file, err := os.OpenFile(filepath.Join(folder, FileName), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("the output folder cannot be used: %w", err)
	}
	return errors.Join(json.NewEncoder(file).Encode(Report{Format: Format, Problem: "the run did not finish"}), file.Close())
}

// Save writes the report into its folder.
func (r *Report) Save(folder string) error { return SaveJSON(folder, r) }

// SaveJSON writes any kind of report into a folder from [NewFolder].
func SaveJSON(folder string, r any) error {
	data, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return err
	}
	// A full disk then leaves the earlier file, and not half of this one.
	draft := filepath.Join(folder, FileName+".new")
	if err := os.WriteFile(draft, append(data, '\n'), 0o666); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return os.Rename(draft, filepath.Join(folder, FileName))
}

// Load reads the report in a folder.
func Load(folder string) (*Report, error) {
	path := filepath.Join(folder, FileName)
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSize+1))
	if err != nil {
		return nil, err
	}
	var header struct{ Format int }
	var r Report
	switch err := json.Unmarshal(data, &header); {
	case len(data) > maxSize:
		return nil, fmt.Errorf("%s: a report may hold at most %d MiB", path, maxSize>>20)
	case err != nil:
		return nil, fmt.Errorf("%s: cut short or malformed: %w", path, err)
	case header.Format < 1:
		return nil, fmt.Errorf("%s: not a report: it has no format number", path)
	case header.Format > Format:
		return nil, fmt.Errorf("%s: format %d is newer than this mesoscheck reads (%d); upgrade mesoscheck", path, header.Format, Format)
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, f := range r.Failures {
		if f.Case != "" && !filepath.IsLocal(f.Case) || !filepath.IsLocal(f.History) {
			return nil, fmt.Errorf("%s: the failure of %q names a file outside the folder", path, f.Property)
		}
	}
	return &r, nil
}

// Abandon takes back what was written into a folder from [NewFolder], so that the command can be corrected and run again.
func Abandon(folder string) error {
	err := errors.Join(os.Remove(filepath.Join(folder, FileName)), os.RemoveAll(filepath.Join(folder, "failures")))
	if filepath.Dir(folder) == defaultParent {
		_, _ = os.Remove(folder), os.Remove(defaultParent) // the parent stays if it holds other reports
	}
	return err
}
