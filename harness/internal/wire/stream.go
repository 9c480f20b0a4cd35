package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// ErrFraming marks bytes that are not RecordIO, as opposed to a broken connection.
var ErrFraming = errors.New("bad RecordIO framing")

// A Stream reads RecordIO: each record is its length in decimal, a line feed, and its bytes.
type Stream struct {
	body   io.ReadCloser
	reader *bufio.Reader
}

// NewStream reads records from body.
func NewStream(body io.ReadCloser) *Stream {
	return &Stream{body: body, reader: bufio.NewReader(body)}
}

// Next returns the next record. It returns io.EOF only at the end of a record,
// and io.ErrUnexpectedEOF inside one.
func (s *Stream) Next() ([]byte, error) {
	header, err := s.reader.ReadSlice('\n')
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		return nil, fmt.Errorf("%w: no length in %.40q", ErrFraming, header)
	case errors.Is(err, io.EOF) && len(header) > 0:
		return nil, io.ErrUnexpectedEOF
	case err != nil:
		return nil, err
	}
	length, err := strconv.ParseUint(string(header[:len(header)-1]), 10, 64)
	if err != nil || length == 0 {
		return nil, fmt.Errorf("%w: %.40q is not a length", ErrFraming, header)
	}
	if length > MaxMessage {
		return nil, fmt.Errorf("%w: a record of %d bytes is announced; the limit is %d MiB",
			ErrFraming, length, MaxMessage>>20)
	}
	// The buffer grows with what arrives, not with what was announced.
	record := bytes.NewBuffer(make([]byte, 0, min(length, 1<<16)+bytes.MinRead))
	if _, err := io.CopyN(record, s.reader, int64(length)); errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	return record.Bytes(), nil
}

// Close ends the connection.
func (s *Stream) Close() error { return s.body.Close() }
