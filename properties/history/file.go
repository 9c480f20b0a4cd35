package history

import (
	"bufio"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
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
		if err := encoder.Encode(plain(&h[i])); err != nil {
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
	lines.Buffer(make([]byte, batchSize), MaxLine)
	var batches []*batch
	decoders, failed := errgroup.WithContext(context.Background())
	decoders.SetLimit(runtime.GOMAXPROCS(0))
	number, records := 1, 0
	for more := true; more && failed.Err() == nil && records <= MaxRecords; {
		b := &batch{opening: len(batches) == 0}
		more, batches = b.fill(lines, &number), append(batches, b)
		records += len(b.lines)
		decoders.Go(b.decode)
	}
	_ = decoders.Wait() // the first error in the file counts, not the first in time
	switch err := lines.Err(); {
	case limited.N <= 0:
		return nil, fmt.Errorf("%s: a history may hold at most %d MiB", name, MaxSize>>20)
	case records > MaxRecords:
		return nil, fmt.Errorf("%s: a history may hold at most %d records", name, MaxRecords)
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("%s:%d: a line may hold at most %d MiB", name, number, MaxLine>>20)
	case err != nil:
		return nil, fmt.Errorf("%s:%d: %w", name, number, err)
	}
	parts := make([]History, len(batches))
	for i, b := range batches {
		if parts[i] = b.records; b.err != nil {
			return nil, fmt.Errorf("%s:%w", name, b.err)
		}
	}
	if h := slices.Concat(parts...); len(h) > 0 {
		return h, nil
	}
	return nil, fmt.Errorf("%s: the file is empty", name)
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
