package certify

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

const (
	checksumFile  = "SHA256SUMS"
	historyFolder = "histories"
)

// The limits on a bundle.
const (
	maxEntries = 20_000
	maxDepth   = 4
	maxBytes   = 1 << 30 // on disk, and again for its histories when unpacked
)

// ErrUnsupported is wrapped by the errors that say that a bundle's evidence does not support its verdict.
// Any other error says that the bundle could not be checked.
var ErrUnsupported = errors.New("the bundle does not verify")

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, args...))
}

// IsBundle reports whether a folder holds a certification, or a part of one.
func IsBundle(folder string) bool {
	return slices.ContainsFunc([]string{checksumFile, historyFolder}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(folder, name))
		return err == nil
	})
}

// listFiles returns the sorted paths of a bundle's files, without the checksum list
// and its signatures. Once it has passed, no path in the folder leads out of it.
func listFiles(folder string) ([]string, error) {
	var files []string
	var entries, size int64
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		entries, size = entries+1, size+info.Size()
		switch {
		case entries > maxEntries:
			return fmt.Errorf("a bundle may hold at most %d files", maxEntries)
		case size > maxBytes:
			return fmt.Errorf("a bundle may hold at most %d MiB, which %s exceeds", maxBytes>>20, name)
		case strings.Count(name, "/") >= maxDepth:
			return fmt.Errorf("%s is nested more than %d deep", name, maxDepth)
		case entry.IsDir():
		case !entry.Type().IsRegular():
			return fmt.Errorf("%s is a link or a special file; a bundle may hold only plain files", name)
		case !unlisted.MatchString(name):
			files = append(files, name)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	slices.Sort(files)
	return files, nil
}

// unlisted matches the checksum list, signatures of it, and what file managers leave behind.
var unlisted = regexp.MustCompile(`^SHA256SUMS(\.(asc|sig|minisig))?$|(^|/)(\.DS_Store|Thumbs\.db|\._[^/]*)$`)

func checksum(folder, name string) (string, error) {
	file, err := os.Open(filepath.Join(folder, name))
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// writeChecksums writes the list in the format of sha256sum.
func writeChecksums(folder string) error {
	files, err := listFiles(folder)
	if err != nil {
		return err
	}
	var list strings.Builder
	for _, name := range files {
		sum, err := checksum(folder, name)
		if err != nil {
			return err
		}
		fmt.Fprintf(&list, "%s  %s\n", sum, name)
	}
	return report.WriteFile(folder, checksumFile, []byte(list.String()))
}

var checksumLine = regexp.MustCompile(`^([[:xdigit:]]{64}) [ *](.+)$`)

// readChecksums returns the listed sums by path.
func readChecksums(folder string) (map[string]string, error) {
	list := filepath.Join(folder, checksumFile)
	file, err := os.Open(list)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s: it is not a bundle, or certify did not finish", folder, checksumFile)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	sums := map[string]string{}
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	for number := 1; lines.Scan(); number++ {
		line := strings.TrimSpace(lines.Text())
		switch match := checksumLine.FindStringSubmatch(line); {
		case number > maxEntries:
			return nil, fmt.Errorf("%s: it may have at most %d lines", list, maxEntries)
		case line == "":
		case match == nil:
			return nil, fmt.Errorf("%s:%d: cut short or malformed: expected a SHA-256 sum and a path", list, number)
		case !filepath.IsLocal(match[2]):
			return nil, fmt.Errorf("%s:%d: %.200q is outside the bundle", list, number, match[2])
		case sums[path.Clean(match[2])] != "":
			return nil, fmt.Errorf("%s:%d: %.200q is listed twice", list, number, match[2])
		default:
			sums[path.Clean(match[2])] = strings.ToLower(match[1])
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", list, err)
	}
	return sums, nil
}

// checkChecksums requires that the listed files, and no others, are there and unchanged.
func checkChecksums(folder string, files []string, sums map[string]string) error {
	var missing []string
	for name := range sums {
		if _, found := slices.BinarySearch(files, name); !found {
			missing = append(missing, name)
		}
	}
	if slices.Sort(missing); len(missing) > 0 {
		return unsupported("missing, though listed in %s: %s", checksumFile, some(missing))
	}
	for _, name := range files {
		switch sum, err := checksum(folder, name); {
		case err != nil:
			return err
		case sums[name] == "":
			return unsupported("%s is not listed in %s", name, checksumFile)
		case sums[name] != sum:
			return unsupported("%s does not match its checksum: it was changed or cut short", name)
		}
	}
	return nil
}

// some names the first few of a list.
func some(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// abandon takes back what [Merge] wrote into a folder before it failed.
func abandon(folder string) error {
	return errors.Join(os.RemoveAll(filepath.Join(folder, historyFolder)), report.Abandon(folder))
}
