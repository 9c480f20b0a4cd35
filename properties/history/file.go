package history

import (
	"bufio"
	"bytes"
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
	MaxLine = 64 << 20
	MaxSize = 1 << 30 // after decompression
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
	defer func() { err = errors.Join(err, file.Close()) }()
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
	lines.Buffer(nil, MaxLine)
	var h History
	number := 1
	for ; lines.Scan() && limited.N > 0; number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		if err := h.appendLine(lines.Bytes()); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, errors.Join(lines.Err(), err))
		}
	}
	switch err := lines.Err(); {
	case limited.N <= 0:
		return nil, fmt.Errorf("%s: a history may hold at most %d MiB", name, MaxSize>>20)
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("%s:%d: a line may hold at most %d MiB", name, number, MaxLine>>20)
	case err != nil:
		return nil, fmt.Errorf("%s:%d: %w", name, number, err)
	case len(h) == 0:
		return nil, fmt.Errorf("%s: the file is empty", name)
	}
	return h, nil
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

func (h *History) appendLine(line []byte) error {
	first := len(*h) == 0
	if first {
		if err := checkFormat(line); err != nil {
			return err
		}
	}
	var r Record
	if err := json.Unmarshal(line, &r); err != nil {
		return fmt.Errorf("the record is cut short or malformed: %.200s", err.Error()) // some decoders quote the whole record
	}
	switch {
	case !first && r.Start != nil:
		return errors.New("a second start record; a file holds one history")
	case r.HTTP == nil && (r.Call != nil || r.OperatorCall != nil || r.ExecutorCall != nil):
		return errors.New(`the call has no "http" member`)
	}
	*h = append(*h, r)
	return nil
}

func checkFormat(line []byte) error {
	var header struct{ Start *struct{ Format int } }
	switch err := json.Unmarshal(line, &header); {
	case err != nil || header.Start == nil || header.Start.Format < 1:
		return errors.New("not a history: it must begin with a start record that has a format number")
	case header.Start.Format > Format:
		return fmt.Errorf("format %d is newer than this mesoscheck reads (%d); upgrade mesoscheck", header.Start.Format, Format)
	}
	return nil
}

func compressed(name string) bool { return strings.HasSuffix(strings.ToLower(name), ".gz") }
