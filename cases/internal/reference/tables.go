package reference

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/cases"
)

var tables = map[string]string{
	"case":             fieldTable[cases.Case](),
	"cluster":          fieldTable[cases.Shape](),
	"agent":            fieldTable[cases.Agent](),
	"actions":          actionTable(cases.Actions),
	"step fields":      fieldTable[cases.Step](),
	"operations":       actionTable(cases.Operations),
	"operation fields": fieldTable[cases.Op](),
	"constraint":       fieldTable[cases.Constraint](),
	"flaws":            flawTable(),
}

// FillTables returns a page with each table written between "<!-- generated: NAME -->" and "<!-- end -->".
// It fails if the page has no place for one.
func FillTables(page []byte) ([]byte, error) {
	for name, table := range tables {
		opening := "<!-- generated: " + name + " -->\n"
		place := regexp.MustCompile("(?s)" + opening + ".*?<!-- end -->")
		if !place.Match(page) {
			return nil, fmt.Errorf("the page has no place for the table %q", name)
		}
		page = place.ReplaceAllLiteral(page, []byte(opening+"\n"+table+"\n<!-- end -->"))
	}
	return page, nil
}

func heading(cells ...string) string {
	return row(cells...) + strings.Repeat("|---", len(cells)) + "|\n"
}

func row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// code lists words in code style.
func code[T ~string](words ...T) string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, "`"+string(word)+"`")
	}
	return strings.Join(quoted, ", ")
}

func fieldTable[T any]() string {
	table := heading("Field", "Value", "Meaning")
	for _, f := range fieldsOf(reflect.TypeFor[T]()) {
		if f.required {
			f.meaning += " Required."
		}
		table += row(code(f.name), valueOf(f.of, f.words), f.meaning)
	}
	return table
}

func valueOf(t reflect.Type, words []string) string {
	switch {
	case t.Kind() == reflect.Slice && len(words) > 0:
		return "list of " + code(words...)
	case len(words) > 0:
		return code(words...)
	case t == duration:
		return "duration"
	}
	return map[reflect.Kind]string{
		reflect.String: "text", reflect.Bool: "`true`", reflect.Int: "integer", reflect.Float64: "number",
		reflect.Slice: "list", reflect.Struct: "mapping",
	}[t.Kind()]
}

func actionTable(actions map[cases.Action]cases.Definition) string {
	table := heading("`do`", "Meaning", "Fields", "Needs")
	for _, action := range slices.Sorted(maps.Keys(actions)) {
		d := actions[action]
		table += row(code(action), d.Meaning, code(d.Takes()...), string(d.Needs))
	}
	return table
}

func flawTable() string {
	table := heading("`do`", "Flaws")
	for _, actions := range []map[cases.Action]cases.Definition{cases.Actions, cases.Operations} {
		for _, action := range slices.Sorted(maps.Keys(actions)) {
			if flaws := actions[action].Flaws; len(flaws) > 0 {
				table += row(code(action), code(flaws...))
			}
		}
	}
	return table
}
