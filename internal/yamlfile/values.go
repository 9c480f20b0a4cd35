package yamlfile

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// fieldTypes returns the type of each key of a struct, at any depth.
func fieldTypes(t reflect.Type) map[string]reflect.Type {
	types := map[string]reflect.Type{}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return fieldTypes(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" {
				types[name] = field.Type
			}
			maps.Copy(types, fieldTypes(field.Type))
		}
	}
	return types
}

// checkScalars refuses a fraction in an integer, which the library would drop, and a bad duration, for which it gives no line.
func (d *Document) checkScalars(types map[string]reflect.Type) error {
	for _, node := range ast.Filter(ast.MappingValueType, d.file.Docs[0].Body) {
		pair := node.(*ast.MappingValueNode)
		if kind := pair.Value.Type(); kind != ast.StringType && kind != ast.IntegerType {
			continue
		}
		key, value := pair.Key.GetToken().Value, pair.Value.GetToken()
		var err error
		var wanted string
		switch types[key] {
		case reflect.TypeFor[int]():
			_, err = strconv.Atoi(value.Value)
			wanted = "a whole number"
		case reflect.TypeFor[time.Duration]():
			_, err = time.ParseDuration(value.Value)
			wanted = "a duration with its unit, such as 500ms or 2s"
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %s is %.40q, and must be %s", d.name, value.Position.Line, key, value.Value, wanted)
		}
	}
	return nil
}

// keepSpelling makes text of all but plain integers; the library still reads that into a numeric
// field. It would otherwise read the version 1.10 into a text field as "1.1", and the name 010 as "8".
func keepSpelling(tokens token.Tokens) {
	for _, t := range tokens {
		switch t.Type {
		case token.IntegerType, token.BinaryIntegerType, token.OctetIntegerType, token.HexIntegerType, token.FloatType, token.InfinityType, token.NanType:
			if n, err := strconv.Atoi(t.Value); err != nil || strconv.Itoa(n) != t.Value {
				t.Type = token.StringType
			}
		}
	}
}

// Encode writes a value so that [Decode] reads it back. The library alone leaves some text unquoted that needs quotes.
func Encode(value any, options ...yaml.EncodeOption) ([]byte, error) {
	return yaml.MarshalWithOptions(value, append(options, yaml.CustomMarshaler(func(text string) ([]byte, error) {
		if plain.MatchString(text) {
			return yaml.MarshalWithOptions(plainText(text), options...)
		}
		return []byte(strconv.Quote(text)), nil
	}))...)
}

var plain = regexp.MustCompile(`^\w[ -~]*$`)

// A plainText is a string that the custom marshaler leaves alone.
type plainText string
