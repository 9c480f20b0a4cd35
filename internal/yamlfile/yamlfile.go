// Package yamlfile reads the YAML files that people write, and says where they went wrong.
package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"regexp"
	"slices"
	"strings"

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

// A Document is a file that has been read.
type Document struct {
	name     string
	lines    map[string]int      // by path
	keys     map[string][]string // of each mapping, by its path
	problems []*Problem          // values that could not be read
	strays   []stray
}

// A stray is a key that the struct at a path lacks.
type stray struct {
	path, key string
	valid     []string
}

// Keys lists the keys that the mapping at a path was written with, known or not. The file's own path is "".
func (d *Document) Keys(path string) []string { return d.keys[path] }

// Decode fills a struct from a file whose "format" is at most the one given. Unknown keys are errors.
func Decode(name string, data []byte, format int, into any) (*Document, error) {
	doc, err := DecodeKnown(name, data, format, into)
	if err != nil {
		return nil, err
	}
	return doc, doc.Check()
}

// DecodeKnown is [Decode] for a caller that may have more to say of an unknown key. It must then call [Document.Check].
func DecodeKnown(name string, data []byte, format int, into any) (doc *Document, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the YAML library panics on a few malformed files
			doc, err = nil, fmt.Errorf("%s: malformed YAML: %v", name, cause)
		}
	}()
	doc = &Document{name: name, lines: map[string]int{}, keys: map[string][]string{}}
	body, err := doc.parse(data)
	if err != nil {
		return nil, err
	}
	file := reflect.ValueOf(into).Elem()
	doc.fill("", body, file, "")
	switch given := int(file.FieldByName("Format").Int()); {
	case given > format:
		return nil, doc.Locate(Problemf("format",
			"format %d is newer than this mesoscheck reads (%d); upgrade mesoscheck", given, format))
	case len(doc.problems) > 0:
		return nil, doc.Locate(doc.problems...)
	case given < 1:
		return nil, doc.Locate(Problemf("format", `the file must have a line "format: %d"`, format))
	}
	return doc, nil
}

// Check returns an error for some problems and for each unknown key, or nil if there are none.
// It leaves out the unknown keys of a mapping with a problem in one of its own keys,
// since the caller knows more of that.
func (d *Document) Check(problems ...*Problem) error {
	spoken := map[string]bool{}
	for _, p := range problems {
		spoken[parent(p.Path)] = true
	}
	for _, s := range d.strays {
		if !spoken[s.path] || s.path == "" {
			problems = append(problems, Problemf(child(s.path, s.key), "%s", Unknown(s.key, s.valid)))
		}
	}
	return d.Locate(problems...)
}

func child(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }
func parent(path string) string     { return path[:max(strings.LastIndexAny(path, ".["), 0)] }

func (d *Document) parse(data []byte) (ast.Node, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.name, err)
	}
	// The library counts a CRLF after a comment as two lines.
	tokens := lexer.Tokenize(strings.ReplaceAll(string(decoded), "\r\n", "\n"))
	if err := d.checkTokens(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	var located yaml.Error
	if errors.As(err, &located) && located.GetToken() != nil {
		message := strings.ReplaceAll(located.GetMessage(), "character '\t'", "a tab") // it would be shown as a space
		return nil, fmt.Errorf("%s:%d: %s", d.name, located.GetToken().Position.Line, message)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", d.name, err)
	}
	docs := slices.DeleteFunc(file.Docs, func(doc *ast.DocumentNode) bool { return doc.Body == nil })
	if len(docs) != 1 {
		return nil, fmt.Errorf("%s: the file must hold one YAML document, and holds %d", d.name, len(docs))
	}
	return docs[0].Body, nil
}

// checkTokens refuses what would make parsing cost more than the file's size, and a space that only looks like one.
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
			return fmt.Errorf("%s:%d: aliases are not supported; write the value out, in quotes if it begins with *",
				d.name, line)
		}
		if t.Type == token.StringType && spacedWrongly.MatchString(t.Value) {
			return fmt.Errorf("%s:%d: the line has a no-break space, which YAML does not count as a space",
				d.name, line)
		}
		if depth+dashes > MaxDepth || t.Position.IndentNum > 8*MaxDepth {
			return fmt.Errorf("%s:%d: nested more than %d deep", d.name, line, MaxDepth)
		}
	}
	return nil
}

// spacedWrongly matches a no-break space where YAML needs a space.
var spacedWrongly = regexp.MustCompile(`^-?\x{a0}|:\x{a0}`)

// A Problem is a value that is well-formed but wrong, with its path, such as steps[2].flaw.
type Problem struct{ Path, Message string }

func (p *Problem) Error() string {
	return fmt.Sprintf("%.200s: %s", cmp.Or(p.Path, "the file"), p.Message)
}

// Problemf returns a problem at a path.
func Problemf(path, format string, args ...any) *Problem {
	return &Problem{path, fmt.Sprintf(format, args...)}
}

// Locate returns the first few of some problems, each with the file's name and its line. It returns nil for none.
func (d *Document) Locate(problems ...*Problem) error {
	const mostShown = 20
	slices.SortStableFunc(problems, func(a, b *Problem) int { return d.line(a.Path) - d.line(b.Path) })
	var located []error
	for _, p := range problems[:min(len(problems), mostShown)] {
		located = append(located, fmt.Errorf("%s:%d: %w", d.name, d.line(p.Path), p))
	}
	if more := len(problems) - mostShown; more > 0 {
		located = append(located, fmt.Errorf("%s: and %d more", d.name, more))
	}
	return errors.Join(located...)
}

// line is the line of a path, or of the nearest parent that is there.
func (d *Document) line(path string) int {
	for ; path != ""; path = parent(path) {
		if line, ok := d.lines[path]; ok {
			return line
		}
	}
	return 1
}
