package history

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/goccy/go-json"
	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

// plain returns the same record under another type, which passes over the JSON
// methods of mesos-go's messages. They take three times as long, and write every empty list.
func plain(r *Record) any {
	return reflect.NewAt(plainRecord(), reflect.ValueOf(r).UnsafePointer()).Interface()
}

var plainRecord = sync.OnceValue(func() reflect.Type {
	twins := plainTypes{}
	addEnum[mesos.Value_Type](twins, mesos.Value_Type_value)
	addEnum[mesos.FrameworkInfo_Capability_Type](twins, mesos.FrameworkInfo_Capability_Type_value)
	addEnum[mesos.Resource_ReservationInfo_Type](twins, mesos.Resource_ReservationInfo_Type_value)
	addEnum[scheduler.Call_Type](twins, scheduler.Call_Type_value)
	addEnum[scheduler.Event_Type](twins, scheduler.Event_Type_value)
	return twins.of(reflect.TypeFor[Record]())
})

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
			tag := field.Tag.Get("json")
			if kind := field.Type.Kind(); (kind == reflect.Slice || kind == reflect.Map) && !strings.Contains(tag, ",") {
				tag += ",omitempty"
			}
			// A twin's name spells out all its tags, so only the one that counts is kept.
			field.Type, field.Tag = twins.of(field.Type), reflect.StructTag(fmt.Sprintf("json:%q", tag))
			fields = append(fields, field)
		}
		twins[t] = reflect.StructOf(fields)
	}
	return twins[t]
}

// A commonEnum is the twin of an enum that most records hold. It finds a name with no second decoder.
type commonEnum[E ~int32] int32

// enumValues has the numbers by name for the zero value of each common enum. It is complete before any is decoded.
var enumValues = map[any]map[string]int32{}

func addEnum[E ~int32](twins plainTypes, values map[string]int32) {
	twins[reflect.TypeFor[E]()], enumValues[E(0)] = reflect.TypeFor[commonEnum[E]](), values
}

func (e commonEnum[E]) MarshalJSON() ([]byte, error) { return json.Marshal(E(e)) }

func (e *commonEnum[E]) UnmarshalJSON(text []byte) error {
	if number, ok := enumValues[E(0)][string(bytes.Trim(text, `"`))]; ok {
		*e = commonEnum[E](number)
		return nil
	}
	var value E
	err := json.Unmarshal(text, &value)
	*e = commonEnum[E](value)
	return err
}
