package properties_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/properties"
)

func matches(pattern, kind string) bool {
	ok, _ := path.Match(pattern, kind)
	return ok
}

func TestEveryKindOfViolationHasARowThatFails(t *testing.T) {
	for _, p := range properties.Catalogue() {
		var shown []string
		for _, r := range tables {
			if r.property == p.ID && r.verdict == failing {
				shown = append(shown, r.kind)
			}
		}
		for _, pattern := range p.Kinds {
			if !slices.ContainsFunc(shown, func(kind string) bool { return matches(pattern, kind) }) {
				t.Errorf("%s: no row fails with the kind %q", p.ID, pattern)
			}
		}
		for _, kind := range shown {
			if !slices.ContainsFunc(p.Kinds, func(pattern string) bool { return matches(pattern, kind) }) {
				t.Errorf("%s: the kind %q is not among its Kinds", p.ID, kind)
			}
		}
	}
}

// A kind that is left out of Kinds would escape the test above. So each one that the source spells out is looked up:
// in its own property if it stands inside one, or else in all.
func TestEveryKindInTheSourceIsDeclared(t *testing.T) {
	declared := map[string][]string{}
	for _, p := range properties.Catalogue() {
		declared[p.ID], declared[""] = p.Kinds, append(declared[""], p.Kinds...)
	}
	files, _ := filepath.Glob("*.go")
	found, positions := 0, token.NewFileSet()
	isTest := func(name string) bool { return strings.HasSuffix(name, "_test.go") }
	for _, name := range slices.DeleteFunc(files, isTest) {
		file, err := parser.ParseFile(positions, name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		ast.PreorderStack(file, nil, func(node ast.Node, around []ast.Node) bool {
			if kind := kindIn(node); kind != "" {
				found++
				if !slices.Contains(declared[propertyOf(around)], kind) {
					t.Errorf("%v: the kind %q is not among its property's Kinds", positions.Position(node.Pos()), kind)
				}
			}
			return true
		})
	}
	if found < len(properties.Catalogue())/2 {
		t.Errorf("only %d kinds were found in the source", found)
	}
}

// kindArgument says where each function that takes a kind has it.
var kindArgument = map[string]int{
	"Await": 0, "AwaitRead": 0, "Violation": 1, "Require": 2,
	"reoffered": 1, "awaitRescind": 1, "awaitEnd": 1, "tasksEnd": 1, "awaitTotal": 1, "awaitModes": 1,
	"totalFollows": 1, "stillListed": 1,
}

// kindIn returns the kind that a call is given or a variable named kind is set to, if that is a literal.
func kindIn(node ast.Node) string {
	switch n := node.(type) {
	case *ast.CallExpr:
		if i, ok := kindArgument[nameOf(n.Fun)]; ok {
			return literal(n.Args[i])
		}
	case *ast.AssignStmt:
		if i := slices.IndexFunc(n.Lhs, func(e ast.Expr) bool { return nameOf(e) == "kind" }); i >= 0 {
			return literal(n.Rhs[min(i, len(n.Rhs)-1)])
		}
	}
	return ""
}

// propertyOf returns the id of the property among some nodes, or "".
func propertyOf(nodes []ast.Node) string {
	for _, node := range nodes {
		if value, ok := node.(*ast.CompositeLit); ok && len(value.Elts) > 0 {
			if field, ok := value.Elts[0].(*ast.KeyValueExpr); ok && nameOf(field.Key) == "ID" {
				return literal(field.Value)
			}
		}
	}
	return ""
}

func nameOf(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}

func literal(e ast.Expr) (text string) {
	if value, ok := e.(*ast.BasicLit); ok {
		text, _ = strconv.Unquote(value.Value)
	}
	return text
}

func TestAViolationSaysWhatItIsAbout(t *testing.T) {
	for _, r := range tables {
		for _, v := range judged(r.history(r.verdict == failing)).Violations {
			if len(v.Subjects)+len(v.Facts) == 0 || strings.Contains(v.Detail, "%!") {
				t.Errorf("%s/%s: %+v", r.property, r.name, v)
			}
		}
	}
}
