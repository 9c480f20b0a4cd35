package history

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/goccy/go-json"
	mesos "github.com/mesos/mesos-go/api/v1/lib"
)

// decodeRecord reads one line. It passes over the UnmarshalJSON methods of mesos-go's messages, which take three times as long.
func decodeRecord(line []byte, r *Record) error {
	err := json.Unmarshal(line, reflect.NewAt(plainRecord(), reflect.ValueOf(r).UnsafePointer()).Interface())
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("the value at byte %d has the wrong type", mismatch.Offset) // a plain type has no name to give
	}
	if err != nil {
		return fmt.Errorf("the record is cut short or malformed: %.200s", err.Error()) // some decoders quote the whole record
	}
	if r.HTTP == nil && (r.Call != nil || r.OperatorCall != nil || r.ExecutorCall != nil) {
		return errors.New(`the call has no "http" member`)
	}
	return nil
}

var plainRecord = sync.OnceValue(func() reflect.Type {
	return plainTypes{reflect.TypeFor[mesos.Value_Type](): reflect.TypeFor[valueType]()}.of(reflect.TypeFor[Record]())
})

// A valueType is the twin of the enum that is in every resource.
type valueType mesos.Value_Type

func (v *valueType) UnmarshalJSON(text []byte) error {
	if number, ok := mesos.Value_Type_value[string(bytes.Trim(text, `"`))]; ok {
		*v = valueType(number)
		return nil
	}
	return (*mesos.Value_Type)(v).UnmarshalJSON(text)
}

// plainTypes gives each type a twin with the same layout in memory, whose structs have no methods.
type plainTypes map[reflect.Type]reflect.Type

func (twins plainTypes) of(t reflect.Type) reflect.Type {
	if twin, ok := twins[t]; ok {
		return twin
	}
	twins[t] = t // where a type contains itself, it stays as it is
	switch t.Kind() {
	case reflect.Pointer:
		twins[t] = reflect.PointerTo(twins.of(t.Elem()))
	case reflect.Slice:
		twins[t] = reflect.SliceOf(twins.of(t.Elem()))
	case reflect.Struct:
		var fields []reflect.StructField
		for field := range t.Fields() {
			// A twin's name spells out all its tags, so only the one that counts is kept.
			field.Type, field.Tag = twins.of(field.Type), reflect.StructTag(fmt.Sprintf("json:%q", field.Tag.Get("json")))
			fields = append(fields, field)
		}
		twins[t] = reflect.StructOf(fields)
	}
	return twins[t]
}
