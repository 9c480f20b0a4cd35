package report

import (
	"cmp"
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
	// The draft is made at the start, and so large that the report still fits if the disk fills meanwhile.
	draftName, draftSize = FileName + ".new", 512 << 10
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
		return name, errors.Join(os.Chmod(name, 0o755), claim(name))
	}
	if err := os.MkdirAll(name, 0o777); err != nil {
		return "", fmt.Errorf("the output folder cannot be made: %w", err)
	}
	if entries, err := os.ReadDir(name); err != nil {
		return "", err
	} else if len(entries) > 0 {
		return "", fmt.Errorf(
			"%s is not empty, and an earlier result is never overwritten; remove it or name another folder", name)
	}
	return name, claim(name)
}

// claim proves that a folder can be written, and keeps a second run out of it.
func claim(folder string) error {
	file, err := os.OpenFile(filepath.Join(folder, FileName), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("the output folder cannot be used: %w", err)
	}
	err = errors.Join(json.NewEncoder(file).Encode(Report{Format: Format, Problem: "the run did not finish"}),
		file.Close())
	if err = cmp.Or(err, WriteFile(folder, draftName, make([]byte, draftSize))); err != nil {
		return errors.Join(fmt.Errorf("the output folder cannot be used: %w", err), Abandon(folder))
	}
	return nil
}

// WriteFile writes a file into a folder whole, or leaves none.
func WriteFile(folder, name string, data []byte) error {
	name = filepath.Join(folder, name)
	err := os.WriteFile(name, data, 0o666)
	if err != nil {
		_ = os.Remove(name) // it may never have been made
	}
	return err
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
	if err := WriteFile(folder, draftName, append(data, '\n')); err != nil {
		return err
	}
	return os.Rename(filepath.Join(folder, draftName), filepath.Join(folder, FileName))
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
		return nil, fmt.Errorf("%s: format %d is newer than this mesoscheck reads (%d); upgrade mesoscheck",
			path, header.Format, Format)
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

// Abandon takes back what was written into a folder from [NewFolder],
// so that the command can be corrected and run again.
func Abandon(folder string) error {
	var err error
	for _, name := range []string{FileName, draftName, "failures"} {
		err = errors.Join(err, os.RemoveAll(filepath.Join(folder, name)))
	}
	if filepath.Dir(folder) == defaultParent {
		_, _ = os.Remove(folder), os.Remove(defaultParent) // the parent stays if it holds other reports
	}
	return err
}
