// Package yamlfile reads the YAML files that people write, and says where they went wrong.
package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on a file.
const (
	MaxSize  = 4 << 20
	MaxDepth = 32
)

// Read returns a file's bytes, or an error if there are more than [MaxSize].
func Read(folder fs.FS, name string) ([]byte, error) {
	file, err := folder.Open(name)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if len(data) > MaxSize {
		return nil, fmt.Errorf("the file is larger than %d MiB", MaxSize>>20)
	}
	return data, err
}

// A Document is a parsed file.
type Document struct {
	name string
	file *ast.File
}

// Decode fills a struct from a file whose "format" is at most the one given. Unknown fields are errors.
func Decode(name string, data []byte, format int, into any) (doc *Document, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the YAML library panics on a few malformed files
			doc, err = nil, fmt.Errorf("%s: malformed YAML: %v", name, cause)
		}
	}()
	if doc, err = parse(name, data); err != nil {
		return nil, err
	}
	body := doc.file.Docs[0].Body
	if err := doc.checkScalars(fieldTypes(reflect.TypeOf(into))); err != nil {
		return nil, err
	}
	var header struct{ Format int }
	switch err := yaml.NodeToValue(body, &header); {
	case err != nil:
		return nil, doc.explain(err, into)
	case header.Format < 1:
		return nil, doc.Locate(Problemf("format", `the file must have a line "format: %d"`, format))
	case header.Format > format:
		return nil, doc.Locate(Problemf("format", "format %d is newer than this mesoscheck reads (%d); upgrade mesoscheck", header.Format, format))
	}
	if err := yaml.NodeToValue(body, into, yaml.DisallowUnknownField()); err != nil {
		return nil, doc.explain(err, into)
	}
	return doc, nil
}

func parse(name string, data []byte) (*Document, error) {
	doc := &Document{name: name}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	// The library counts a CRLF after a comment as two lines.
	tokens := lexer.Tokenize(strings.ReplaceAll(string(text), "\r\n", "\n"))
	if err := doc.checkTokens(tokens); err != nil {
		return nil, err
	}
	keepSpelling(tokens)
	if doc.file, err = parser.Parse(tokens, 0); err != nil {
		return nil, doc.explain(err, nil)
	}
	doc.file.Docs = slices.DeleteFunc(doc.file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil })
	if n := len(doc.file.Docs); n != 1 {
		return nil, fmt.Errorf("%s: the file must hold one YAML document, and holds %d", name, n)
	}
	return doc, nil
}

// checkTokens refuses what would make parsing cost more than the file's size.
func (d *Document) checkTokens(tokens token.Tokens) error {
	depth, dashes, line := 0, 0, 0
	for _, t := range tokens {
		if t.Position.Line != line {
			line, dashes = t.Position.Line, 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		case token.AliasType:
			return fmt.Errorf("%s:%d: aliases are not supported; write the value out, in quotes if it begins with *", d.name, line)
		}
		if depth+dashes > MaxDepth || t.Position.IndentNum > 8*MaxDepth {
			return fmt.Errorf("%s:%d: nested more than %d deep", d.name, line, MaxDepth)
		}
	}
	return nil
}

func (d *Document) explain(err error, into any) error {
	var located yaml.Error
	if !errors.As(err, &located) || located.GetToken() == nil {
		return fmt.Errorf("%s: %w", d.name, err)
	}
	message := located.GetMessage()
	var unknown *yaml.UnknownFieldError
	var mismatch *yaml.TypeError
	if errors.As(err, &unknown) {
		message = Unknown(located.GetToken().Value, slices.Collect(maps.Keys(fieldTypes(reflect.TypeOf(into)))))
	} else if errors.As(err, &mismatch) {
		message = fmt.Sprintf("%.40q should be of type %v", located.GetToken().Value, mismatch.DstType)
	}
	if strings.ContainsRune(located.GetToken().Origin, '\u00a0') {
		message += "; the line has a no-break space, which YAML does not count as a space"
	}
	return fmt.Errorf("%s:%d: %s", d.name, located.GetToken().Position.Line, message)
}

// A Problem is a value that is well-formed but wrong, with its path, such as steps[2].flaw.
type Problem struct{ Path, Message string }

func (p *Problem) Error() string { return p.Path + ": " + p.Message }

// Problemf returns a problem at a path.
func Problemf(path, format string, args ...any) *Problem {
	return &Problem{path, fmt.Sprintf(format, args...)}
}

// Locate returns the problem with the file's name and the line of its path, or of the nearest parent that is there.
func (d *Document) Locate(p *Problem) error {
	line := 1
	for at := p.Path; at != ""; at = at[:max(strings.LastIndexAny(at, ".["), 0)] {
		if path, err := yaml.PathString("$." + at); err == nil {
			if node, err := path.FilterFile(d.file); err == nil && node != nil {
				line = node.GetToken().Position.Line
				break
			}
		}
	}
	return fmt.Errorf("%s:%d: %w", d.name, line, p)
}

// Unknown says that a word is not valid, and names the nearest one that is.
func Unknown(word string, valid []string) string {
	if len(valid) == 0 {
		return fmt.Sprintf("%.60q is not known", word)
	}
	short := strings.ToLower(word[:min(len(word), 60)])
	nearest := slices.MinFunc(slices.Sorted(slices.Values(valid)), func(a, b string) int {
		return levenshtein.ComputeDistance(short, a) - levenshtein.ComputeDistance(short, b)
	})
	return fmt.Sprintf("%.60q is not known; did you mean %q?", word, nearest)
}
