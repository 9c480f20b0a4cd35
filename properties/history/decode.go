package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/mesoscheck/mesoscheck/internal/enums"
)

// formatOf reads the format number in the first line of a file.
func formatOf(line []byte) (int, error) {
	var header struct{ Start *struct{ Format int } }
	switch err := json.Unmarshal(line, &header); {
	case err != nil || header.Start == nil || header.Start.Format < 1:
		return 0, errors.New("not a history: it must begin with a start record that has a format number")
	case header.Start.Format > Format:
		const newer = "format %d is newer than this mesoscheck reads (%d); upgrade mesoscheck"
		return 0, fmt.Errorf(newer, header.Start.Format, Format)
	}
	return header.Start.Format, nil
}

// anyRecord is a record of any format.
type anyRecord struct {
	Record
	members1
}

func decodeRecord(line []byte, format int) (Record, error) {
	var r anyRecord
	err := json.Unmarshal(line, &r)
	if enums.Unknown(err) {
		r, err = decodeUnnamed(line)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Record{}, fmt.Errorf("the value of %q has the wrong type", mismatch.Field)
	}
	if err != nil { // some decoders quote the whole record
		return Record{}, fmt.Errorf("the record is cut short or malformed: %.200s", err.Error())
	}
	member := "exchange"
	if format == 1 {
		member, r.Exchange = "http", r.exchange(&r.Record)
	} else if r.HTTP != nil || r.Master != "" || r.Overtaken != nil {
		return Record{}, fmt.Errorf("the record is of format 1, but the start record says %d", format)
	}
	if r.Exchange == nil && (r.Call != nil || r.OperatorCall != nil || r.ExecutorCall != nil) {
		return Record{}, fmt.Errorf("the call has no %q member", member)
	}
	if r.Exchange != nil && r.Exchange.API == "" {
		return Record{}, errors.New(`the exchange names no "api"`)
	}
	return r.Record, nil
}

// decodeUnnamed reads a record with enum values that have no name. They are written as numbers in quotes.
func decodeUnnamed(line []byte) (r anyRecord, err error) {
	line, err = enums.Renumber(line, &r.Record, func(name string) (int32, bool) {
		n, err := strconv.ParseInt(name, 10, 32)
		return int32(n), err == nil
	})
	if err != nil {
		return r, err
	}
	return r, json.Unmarshal(line, &r)
}
