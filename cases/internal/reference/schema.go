package reference

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/mesoscheck/mesoscheck/cases"
)

type object = map[string]any

// Schema returns the JSON Schema of a case file. It is of draft 7, which editors know best.
func Schema() ([]byte, error) {
	schema := schemaOf(reflect.TypeFor[cases.Case](), nil)
	schema["$schema"], schema["title"] = "http://json-schema.org/draft-07/schema#", "A mesoscheck case"
	schema["required"] = append([]string{"format"}, schema["required"].([]string)...)
	keys := schema["properties"].(object)
	keys["format"] = object{"description": "The number of the file format.", "const": cases.Format}
	maps.Copy(keys["steps"].(object), object{"minItems": 1, "maxItems": cases.MaxSteps})
	text, err := json.MarshalIndent(schema, "", " ")
	return append(text, '\n'), err
}

const durationPattern = `^(([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+|[0-9.]+ ?(sec|min|hr|day|week)s?)$`

func schemaOf(t reflect.Type, words []string) object {
	switch {
	case t == duration:
		return object{"type": "string", "pattern": durationPattern}
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.String: // a lone word stands for a list of one
		item := schemaOf(t.Elem(), words)
		return object{"anyOf": []object{{"type": "array", "items": item}, item}}
	case t.Kind() == reflect.Slice:
		return object{"type": "array", "items": schemaOf(t.Elem(), words)}
	case t.Kind() == reflect.Struct:
		return mappingSchema(t)
	case len(words) > 0:
		return object{"enum": words}
	}
	return object{"type": map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number",
	}[t.Kind()]}
}

var definitions = map[reflect.Type]map[cases.Action]cases.Definition{
	reflect.TypeFor[cases.Step](): cases.Actions,
	reflect.TypeFor[cases.Op]():   cases.Operations,
}

func mappingSchema(t reflect.Type) object {
	keys, required := object{}, []string{}
	for _, f := range fieldsOf(t) {
		key := schemaOf(f.of, f.words)
		if f.seconds {
			key = object{"type": []string{"number", "string"}, "pattern": durationPattern}
		}
		key["description"], keys[f.name] = f.meaning, key
		if f.required {
			required = append(required, f.name)
		}
	}
	schema := object{"type": "object", "properties": keys, "required": required, "additionalProperties": false}
	if actions := definitions[t]; actions != nil {
		keys["do"].(object)["enum"] = slices.Sorted(maps.Keys(actions))
		schema["allOf"] = actionRules(actions, keys["optional"] != nil)
	}
	return schema
}

// actionRules hold each action to its own fields and flaws.
func actionRules(actions map[cases.Action]cases.Definition, steps bool) []object {
	var rules []object
	common := []string{"do"}
	if steps {
		common = append(common, "optional")
	}
	for _, action := range slices.Sorted(maps.Keys(actions)) {
		d := actions[action]
		then := object{"description": d.Meaning, "propertyNames": object{"enum": slices.Concat(common, d.Takes())}}
		if len(d.Flaws) > 0 {
			then["properties"] = object{"flaw": object{"enum": d.Flaws}}
		}
		is := object{"properties": object{"do": object{"const": action}}, "required": []string{"do"}}
		rules = append(rules, object{"if": is, "then": then})
	}
	return rules
}
