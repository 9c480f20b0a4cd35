package history

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on what is read.
const (
	MaxLine    = 64 << 20
	MaxSize    = 1 << 30 // after decompression
	MaxRecords = 2_000_000
)

// Write writes a history as JSON Lines.
func (h History) Write(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffered)
	for i := range h {
		if err := encoder.Encode(&h[i]); err != nil {
			return fmt.Errorf("record %d: %w", i+1, err)
		}
	}
	return buffered.Flush()
}

// Save writes a history to a file, compressed if its name ends in .gz.
func (h History) Save(path string) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, file.Close()); err != nil {
			_ = os.Remove(path) // half a history would only mislead
		}
	}()
	if !compressed(path) {
		return h.Write(file)
	}
	zipped := gzip.NewWriter(file)
	return errors.Join(h.Write(zipped), zipped.Close())
}

// Load reads a file that [History.Save] wrote.
func Load(path string) (History, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(path, file)
}

// Read reads a history. The name is used in errors, and says whether it is compressed.
func Read(name string, r io.Reader) (History, error) {
	if compressed(name) {
		unzipped, err := gzip.NewReader(r)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		r = unzipped
	}
	limited := &io.LimitedReader{R: r, N: MaxSize + 1}
	lines := bufio.NewScanner(filling{transform.NewReader(limited, unicode.BOMOverride(transform.Nop))})
	lines.Buffer(make([]byte, 64<<10), MaxLine)
	h, number, err := decodeLines(lines)
	switch {
	case limited.N <= 0:
		return nil, fmt.Errorf("%s: a history may hold at most %d MiB", name, MaxSize>>20)
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("%s:%d: a line may hold at most %d MiB", name, number, MaxLine>>20)
	case err != nil:
		return nil, fmt.Errorf("%s:%d: %w", name, number, err)
	case len(h) == 0:
		return nil, fmt.Errorf("%s: the file is empty", name)
	case h[0].Start.Format == 1:
		h.migrate1()
	}
	return h, nil
}

// decodeLines decodes the lines that are not blank. With an error it returns the number of the line.
func decodeLines(lines *bufio.Scanner) (h History, number int, err error) {
	format := 0
	for number = 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		if len(h) == 0 {
			if format, err = formatOf(line); err != nil {
				return nil, number, cmp.Or(lines.Err(), err)
			}
		}
		r, err := decodeRecord(line, format)
		switch {
		case err != nil:
			return nil, number, cmp.Or(lines.Err(), err) // a failed read cuts the last line short
		case r.Start != nil && len(h) > 0:
			return nil, number, errors.New("a second start record; a file holds one history")
		case len(h) == MaxRecords:
			return nil, number, fmt.Errorf("a history may hold at most %d records", MaxRecords)
		}
		h = append(h, r)
	}
	return h, number, lines.Err()
}

// filling fills each buffer that it is given. A scanner searches its whole
// buffer after every read, so small reads would make a long line cost its length squared.
type filling struct{ io.Reader }

func (f filling) Read(buffer []byte) (n int, err error) {
	for read := 0; n < len(buffer) && err == nil; n += read {
		read, err = f.Reader.Read(buffer[n:])
	}
	return n, err
}

func compressed(name string) bool { return strings.HasSuffix(strings.ToLower(name), ".gz") }
