// Package fields finds the fields of any message of Mesos, and makes copies in which one is changed or missing.
// It knows no field by name: it reads the protobuf tags of the generated types.
package fields

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A Field is one value that is set in a message: a scalar, a message, or one element of a list or a map.
type Field struct {
	// Path names it from the top of the message, without indices: offers.offers.agent_id.value.
	Path string
	// Type names it in the message that holds it, and so says which values are alike: AgentID.value.
	Type string
	// Value is never a pointer.
	Value reflect.Value
	// Removable is false if a reader could not tell that it is missing, or if it is all that its message holds.
	Removable bool
	// Required is set if protobuf cannot encode its message without it. JSON can.
	Required bool

	enum  string
	route []turn
}

// Scalar reports whether the field holds no other fields.
func (f Field) Scalar() bool { return f.Value.Kind() != reflect.Struct }

// A turn leads from a message to one of its members, and in a list or a map on to one element.
type turn struct {
	member int
	index  int
	key    string
}

// A member is a field as its message declares it.
type member struct {
	index                int
	name, typeName, enum string
	fallback             string // the default, if one is declared
	repeated, required   bool
}

var declared sync.Map // reflect.Type to []member

func membersOf(t reflect.Type) []member {
	if members, ok := declared.Load(t); ok {
		return members.([]member)
	}
	var members []member
	for i := range t.NumField() {
		m := member{index: i}
		for option := range strings.SplitSeq(t.Field(i).Tag.Get("protobuf"), ",") {
			switch key, value, _ := strings.Cut(option, "="); key {
			case "name":
				m.name, m.typeName = value, t.Name()+"."+value
			case "enum":
				m.enum = value
			case "def":
				m.fallback = value
			case "rep":
				m.repeated = true
			case "req":
				m.required = true
			}
		}
		if m.name != "" {
			members = append(members, m)
		}
	}
	declared.Store(t, members)
	return members
}

// Of lists the fields that are set in a message, which is a pointer to a generated type. Parents come first.
func Of(message any) []Field {
	return appendFields(nil, reflect.ValueOf(message).Elem(), "", nil)
}

func appendFields(all []Field, message reflect.Value, prefix string, route []turn) []Field {
	members := membersOf(message.Type())
	for _, m := range members {
		add := func(value reflect.Value, t turn, removable bool) {
			t.member, removable = m.index, removable && (!m.required || len(members) > 1)
			f := Field{
				Path: prefix + m.name, Type: m.typeName, Value: reflect.Indirect(value), Removable: removable,
				Required: m.required, enum: m.enum, route: append(slices.Clip(route), t),
			}
			if all = append(all, f); !f.Scalar() {
				all = appendFields(all, f.Value, f.Path+".", f.route)
			}
		}
		switch value := message.Field(m.index); {
		case value.Kind() == reflect.Map:
			for _, key := range sortedKeys(value) {
				add(value.MapIndex(key), turn{key: key.String()}, true)
			}
		case m.repeated:
			for i := range value.Len() {
				add(value.Index(i), turn{index: i}, true)
			}
		case value.Kind() == reflect.Pointer || value.Kind() == reflect.Slice:
			if !value.IsNil() {
				add(value, turn{}, !m.isDefault(reflect.Indirect(value)))
			}
		case !value.IsZero() || value.Kind() != reflect.Struct:
			add(value, turn{}, !value.IsZero())
		}
	}
	return all
}

func sortedKeys(m reflect.Value) []reflect.Value {
	keys := m.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	return keys
}

// isDefault reports whether a value is what the proto tells a reader to assume in its absence.
func (m member) isDefault(value reflect.Value) bool {
	switch {
	case m.fallback == "":
		return false
	case value.Kind() == reflect.Bool:
		return value.Bool() == (m.fallback == "1")
	case value.CanInt():
		return fmt.Sprint(value.Int()) == m.fallback
	}
	return fmt.Sprint(value) == m.fallback
}

// In reports whether another message has the same value in the same place.
func (f Field) In(message any) bool {
	return slices.ContainsFunc(Of(message), func(g Field) bool {
		return slices.Equal(f.route, g.route) && reflect.DeepEqual(f.Value.Interface(), g.Value.Interface())
	})
}

// Set returns a copy of the message in which the field has another value. The two share all that is unchanged.
func (f Field) Set(message any, value reflect.Value) any {
	return rewrite(reflect.ValueOf(message), f.route, value).Interface()
}

// Remove returns a copy of the message without the field. Of a list or a map it removes only this element.
func (f Field) Remove(message any) any { return f.Set(message, reflect.Value{}) }

// rewrite returns a value like old, in which the end of a route is replaced, or removed if the value is invalid.
func rewrite(old reflect.Value, route []turn, value reflect.Value) reflect.Value {
	if old.Kind() == reflect.Pointer {
		pointer := reflect.New(old.Type().Elem())
		pointer.Elem().Set(rewrite(old.Elem(), route, value))
		return pointer
	}
	if len(route) == 0 {
		return value
	}
	message := reflect.New(old.Type()).Elem()
	message.Set(old)
	t, rest := route[0], route[1:]
	member, remove := message.Field(t.member), len(rest) == 0 && !value.IsValid()
	switch {
	case member.Kind() == reflect.Map:
		entries, key := reflect.MakeMap(member.Type()), reflect.ValueOf(t.key)
		for k, v := range member.Seq2() {
			entries.SetMapIndex(k, v)
		}
		entries.SetMapIndex(key, reflect.Value{})
		if !remove {
			entries.SetMapIndex(key, rewrite(member.MapIndex(key), rest, value))
		}
		member.Set(entries)
	case member.Kind() == reflect.Slice && member.Type().Elem().Kind() != reflect.Uint8:
		list := reflect.AppendSlice(reflect.Zero(member.Type()), member.Slice(0, t.index))
		if !remove {
			list = reflect.Append(list, rewrite(member.Index(t.index), rest, value))
		}
		member.Set(reflect.AppendSlice(list, member.Slice(t.index+1, member.Len())))
	case remove:
		member.SetZero()
	default:
		member.Set(rewrite(member, rest, value))
	}
	return message
}
