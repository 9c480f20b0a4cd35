package properties

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	mesos "github.com/mesos/mesos-go/api/v1/lib"

	"github.com/mesoscheck/mesoscheck/properties/resources"
)

// compareFields compares a message of Mesos with what it should be, whole. It returns nil, or an error that names
// the first field that differs, has it as the fact "field", and reads on from the message's name: "lacks url".
//
// The free fields, given by paths such as "url.address.port", may be anything. Lists may be in any order,
// resources in any format, and a plain value that is absent counts as zero.
func compareFields[T any](got, want T, free ...string) error {
	return comparison(free).of("", reflect.ValueOf(got), reflect.ValueOf(want))
}

// A comparison lists its free fields.
type comparison []string

func (free comparison) of(path string, got, want reflect.Value) error {
	if slices.Contains(free, path) {
		return nil
	}
	switch want.Kind() {
	case reflect.Pointer:
		return free.ofPointers(path, got, want)
	case reflect.Struct:
		return free.ofStructs(path, got, want)
	case reflect.Slice:
		return free.ofLists(path, got, want)
	case reflect.Map:
		same := got.Len()+want.Len() == 0 || reflect.DeepEqual(got.Interface(), want.Interface())
		return differsIf(!same, path, got, want)
	}
	return differsIf(!got.Equal(want), path, got, want)
}

func (free comparison) ofPointers(path string, got, want reflect.Value) error {
	held := want.Type().Elem()
	plain := held.PkgPath() == "" // not a message or an enum
	switch {
	case got.Pointer() == want.Pointer():
		return nil
	case got.IsNil() && plain:
		got = reflect.New(held)
	case want.IsNil() && plain:
		want = reflect.New(held)
	case got.IsNil() || want.IsNil():
		return differsIf(true, path, got, want)
	}
	return free.of(path, got.Elem(), want.Elem())
}

func (free comparison) ofStructs(path string, got, want reflect.Value) error {
	for i, name := range fieldNames(want.Type()) {
		if path != "" {
			name = path + "." + name
		}
		if g, w := got.Field(i), want.Field(i); !g.IsZero() || !w.IsZero() {
			if err := free.of(name, g, w); err != nil {
				return err
			}
		}
	}
	return nil
}

var namesByType sync.Map

// fieldNames lists the names that a message's fields have in Mesos.
func fieldNames(t reflect.Type) []string {
	if names, ok := namesByType.Load(t); ok {
		return names.([]string)
	}
	var names []string
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	namesByType.Store(t, names)
	return names
}

func (free comparison) ofLists(path string, got, want reflect.Value) error {
	switch list := want.Interface().(type) {
	case []byte:
		return differsIf(!slices.Equal(got.Bytes(), list), path, got, want)
	case []mesos.Resource:
		g, w := allocationsOf(got.Interface().([]mesos.Resource)), allocationsOf(list)
		if maps.EqualFunc(g, w, resources.Set.Equal) {
			return nil
		}
		return differsIf(true, path, reflect.ValueOf(g.String()), reflect.ValueOf(w.String()))
	}
	var extra, missing []reflect.Value
	for _, item := range want.Seq2() {
		missing = append(missing, item)
	}
	for _, item := range got.Seq2() {
		i := slices.IndexFunc(missing, func(w reflect.Value) bool { return free.of(path, item, w) == nil })
		if i < 0 {
			extra = append(extra, item)
			continue
		}
		missing[i], missing = missing[0], missing[1:]
	}
	switch none := reflect.Zero(want.Type()); {
	case len(extra) > 0 && len(missing) > 0:
		return free.of(path, extra[0], missing[0])
	case len(extra) > 0:
		return differsIf(true, path, extra[0], none)
	case len(missing) > 0:
		return differsIf(true, path, none, missing[0])
	}
	return nil
}

// allocations are resources by the role that they are allocated to, or "".
type allocations map[string]resources.Set

func allocationsOf(list []mesos.Resource) allocations {
	all := allocations{}
	for i := range list {
		role := list[i].AllocationInfo.GetRole()
		set, err := resources.FromProto(list[i : i+1])
		if err = cmp.Or(err, oddity(&list[i])); err != nil {
			role += " (" + err.Error() + ")"
		}
		if len(set) > 0 || err != nil {
			all[role] = all[role].Plus(set)
		}
	}
	return all
}

// oddity says what is unusual about a resource in the fields that a [resources.Set] does not keep, or returns nil.
func oddity(r *mesos.Resource) error {
	untyped := func(level mesos.Resource_ReservationInfo) bool {
		return level.GetType() != mesos.Resource_ReservationInfo_STATIC &&
			level.GetType() != mesos.Resource_ReservationInfo_DYNAMIC
	}
	volume := r.GetDisk().GetVolume()
	return cmp.Or(
		wrongIf(r.Type == nil, "%s lacks its type", r.Name),
		wrongIf(slices.ContainsFunc(r.Reservations, untyped), "a reservation of %s has no valid type", r.Name),
		wrongIf(volume != nil && (volume.Mode == nil || *volume.Mode != mesos.RW), "a volume's mode is not RW"))
}

func (all allocations) String() string {
	var parts []string
	for _, role := range slices.Sorted(maps.Keys(all)) {
		parts = append(parts, strings.TrimSuffix(fmt.Sprint(all[role], " for ", role), " for "))
	}
	return strings.Join(parts, ", ")
}

func differsIf(differs bool, path string, got, want reflect.Value) error {
	if !differs {
		return nil
	}
	field, g, w := Fact("field", path), Fact("got", shown{got}), Fact("want", shown{want})
	switch {
	case absent(got):
		return Wrong("lacks %s, which should be %s", field, w)
	case absent(want):
		return Wrong("should not have %s %s", field, g)
	}
	return Wrong("has %s %s, which should be %s", field, g, w)
}

func absent(v reflect.Value) bool {
	kind := v.Kind()
	return kind == reflect.Pointer && v.IsNil() || (kind == reflect.Slice || kind == reflect.String) && v.Len() == 0
}

// shown prints the value of a field as JSON.
type shown struct{ value reflect.Value }

func (s shown) String() string {
	text, _ := json.Marshal(s.value.Interface())
	return fmt.Sprintf("%.300s", text)
}
