// Package reference derives the JSON Schema of a case file, and the tables of
// docs/cases.md, from the definitions and comments in package cases. Its test keeps both current:
//
//	go test ./cases/internal/reference -update
package reference

import (
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"strings"
	"time"

	"github.com/mesoscheck/mesoscheck/cases"
)

// A field is one key of a mapping in a case file.
type field struct {
	name     string
	meaning  string
	required bool
	seconds  bool     // a number that may be given as a duration
	words    []string // its values, if they are few
	of       reflect.Type
}

var duration = reflect.TypeFor[time.Duration]()

func fieldsOf(t reflect.Type) []field {
	var fields []field
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		if name == "-" {
			continue
		}
		fields = append(fields, field{
			name: name, meaning: meanings[t.Name()+"."+f.Name], words: cases.Words[name], of: f.Type,
			required: !strings.Contains(options, "omitempty"), seconds: f.Tag.Get("unit") == "seconds",
		})
	}
	return fields
}

// meanings explains each field, by type and name, in the words of its comment.
var meanings = readComments("../../case.go", "../../shape.go")

func readComments(files ...string) map[string]string {
	comments := map[string]string{}
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			panic(err)
		}
		owner := ""
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.TypeSpec:
				owner = node.Name.Name
			case *ast.Field:
				if node.Doc != nil {
					comments[owner+"."+node.Names[0].Name] = strings.Join(strings.Fields(node.Doc.Text()), " ")
				}
			}
		}
	}
	return comments
}
