package fields

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"github.com/gogo/protobuf/proto"
)

// Seen holds the texts and bytes that some messages had, by [Field.Type], in order of appearance.
type Seen map[string][]string

// Add notes the values of some fields.
func (s Seen) Add(fields []Field) {
	for _, f := range fields {
		if text, ok := f.text(); ok && !slices.Contains(s[f.Type], text) {
			s[f.Type] = append(s[f.Type], text)
		}
	}
}

func (f Field) text() (string, bool) {
	switch f.Value.Kind() {
	case reflect.String:
		return f.Value.String(), true
	case reflect.Slice:
		return string(f.Value.Bytes()), true
	}
	return "", false
}

// Same reports whether two fields hold one value: the same text anywhere, or else an equal value of one type.
func (f Field) Same(g Field) bool {
	ours, isText := f.text()
	if theirs, also := g.text(); isText && also {
		return ours == theirs
	}
	return f.Type == g.Type && reflect.DeepEqual(f.Value.Interface(), g.Value.Interface())
}

// Other returns a wrong but plausible value for a scalar: the other truth value, another value of its enum,
// or a number that is off by a little. For a text it is mostly another that was seen in a field of its type,
// such as the id of another agent, and otherwise the same with another last character.
func (f Field) Other(seen Seen, random *rand.Rand) reflect.Value {
	other := reflect.New(f.Value.Type()).Elem()
	offset := 1 + random.Int64N(3)
	down := random.IntN(2) == 0
	switch text, isText := f.text(); {
	case isText:
		return reflect.ValueOf(otherText(text, seen[f.Type], random)).Convert(f.Value.Type())
	case f.enum != "":
		other.SetInt(otherNumber(f.enum, f.Value.Int(), random))
	case other.Kind() == reflect.Bool:
		other.SetBool(!f.Value.Bool())
	case other.CanInt():
		other.SetInt(nudge(f.Value.Int(), offset, down))
	case other.CanUint():
		other.SetUint(nudge(f.Value.Uint(), uint64(offset), down))
	default:
		other.SetFloat(nudge(f.Value.Float(), float64(offset), down))
		if other.Float() == f.Value.Float() { // too large for the offset to show
			other.SetFloat(f.Value.Float() / 2)
		}
	}
	return other
}

// nudge moves a number, and keeps a positive one positive.
func nudge[N int64 | uint64 | float64](n, offset N, down bool) N {
	if overflows := n+offset < n; overflows || down && n > offset {
		return n - offset
	}
	return n + offset
}

func otherNumber(enum string, old int64, random *rand.Rand) int64 {
	numbers := slices.Sorted(maps.Values(proto.EnumValueMap(enum)))
	numbers = slices.DeleteFunc(numbers, func(n int32) bool { return int64(n) == old })
	if len(numbers) == 0 {
		return old + 1
	}
	return int64(numbers[random.IntN(len(numbers))])
}

func otherText(old string, seen []string, random *rand.Rand) string {
	others := slices.DeleteFunc(slices.Clone(seen), func(s string) bool { return s == old })
	if len(others) > 0 && random.IntN(4) > 0 {
		return others[random.IntN(len(others))]
	}
	if old == "" {
		return "x"
	}
	stem, last := old[:len(old)-1], old[len(old)-1]
	alphabet := "abcdef"
	if '0' <= last && last <= '9' {
		alphabet = "123456789"
	}
	alphabet = strings.ReplaceAll(alphabet, string(rune(last)), "")
	return stem + string(alphabet[random.IntN(len(alphabet))])
}

// Show writes a scalar for a reader.
func Show(value reflect.Value) string {
	switch value.Kind() {
	case reflect.String:
		return fmt.Sprintf("%.60q", value)
	case reflect.Slice:
		return fmt.Sprintf("%.16x", value)
	}
	return fmt.Sprint(value)
}
