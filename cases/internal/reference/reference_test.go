package reference

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"

	"github.com/xeipuuv/gojsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/mesoscheck/mesoscheck/cases"
)

var update = flag.Bool("update", false, "rewrite the schema and the tables in docs")

const (
	schemaFile = "../../../docs/case.schema.json"
	pageFile   = "../../../docs/cases.md"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestDocsAreCurrent(t *testing.T) {
	page := must(FillTables(must(os.ReadFile(pageFile))))
	for name, want := range map[string][]byte{schemaFile: must(Schema()), pageFile: page} {
		if *update {
			if err := os.WriteFile(name, want, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(must(os.ReadFile(name)), want) {
			t.Errorf("docs/%s is out of date; run: go test ./cases/internal/reference -update", filepath.Base(name))
		}
	}
}

func TestEveryFieldIsExplained(t *testing.T) {
	mappings := []any{cases.Case{}, cases.Shape{}, cases.Agent{}, cases.Step{}, cases.Op{}, cases.Constraint{}}
	for _, value := range mappings {
		of := reflect.TypeOf(value)
		for _, f := range fieldsOf(of) {
			if f.meaning == "" {
				t.Errorf("%s.%s has no comment", of.Name(), f.name)
			}
		}
	}
}

var schema = must(gojsonschema.NewSchema(gojsonschema.NewBytesLoader(must(Schema()))))

// objections reads a file as an editor would, with another YAML library than that of cases.Parse.
func objections(text []byte) []gojsonschema.ResultError {
	var document any
	err := yaml.Unmarshal(text, &document)
	return must(schema.Validate(gojsonschema.NewGoLoader(must(document, err)))).Errors()
}

func TestSchemaAcceptsWhatParseDoes(t *testing.T) {
	texts := map[string][]byte{}
	for _, name := range must(filepath.Glob("../../pinned/*.yaml")) {
		texts[name] = must(os.ReadFile(name))
	}
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(must(os.ReadFile(pageFile)), -1)
	if len(texts) != len(cases.Pinned()) || len(examples) == 0 {
		t.Fatalf("found %d pinned files and %d examples", len(texts), len(examples))
	}
	for _, example := range examples {
		texts[string(example[1])] = example[1]
	}
	for seed := range 20 {
		text := must(cases.Generator(cases.Options{}).Example(seed).YAML())
		texts[string(text)] = text
	}
	for name, text := range texts {
		if _, err := cases.Parse("case.yaml", text); err != nil || len(objections(text)) > 0 {
			t.Errorf("%s\nParse: %v\nthe schema: %v", name, err, objections(text))
		}
	}
}

func TestSchemaRefusesWhatParseDoes(t *testing.T) {
	for _, text := range []string{
		"steps: [{do: hold}]",
		"format: 2\nsteps: [{do: hold}]",
		"format: 1\nsteps: []",
		"format: 1\nstep: [{do: hold}]",
		"format: 1\nsteps: [{do: wait}]",
		"format: 1\nsteps: [{framework: f}]",
		"format: 1\nsteps: [{do: hold, refuse: 5}]",
		"format: 1\nsteps: [{do: decline, flaw: bad-role}]",
		"format: 1\nsteps: [{do: decline, offers: [fresh]}]",
		"format: 1\nsteps: [{do: accept, ops: [{do: launch, shared: true}]}]",
		"format: 1\nsteps: [{do: subscribe, framework: f, failover: soon}]",
		"format: 1\ncluster: {agents: [{attributes: a}]}\nsteps: [{do: hold}]",
	} {
		if _, err := cases.Parse("case.yaml", []byte(text)); err == nil || len(objections([]byte(text))) == 0 {
			t.Errorf("%q\nParse: %v\nthe schema: %v", text, err, objections([]byte(text)))
		}
	}
}
