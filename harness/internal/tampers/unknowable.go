package main

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/internal/yamlfile"
)

const listName = "unknowable.yaml"

//go:embed unknowable.yaml
var listText []byte

const (
	classFresh = "fresh id" // holds only where a value first appears
	classOther = "other"    // the one class whose tampers count towards the score
)

var classes = []string{"clock", "prose", classFresh, classOther}

// An excuse is one pattern on the list of what no client can know to be wrong.
type excuse struct {
	glob    string
	class   string
	pattern *regexp.Regexp
}

// free reports whether the excuse, which may be nil, takes its tampers out of the score.
func (e *excuse) free() bool { return e != nil && e.class != classOther }

type excuses []*excuse

func parseExcuses(text []byte) (all excuses, err error) {
	var file struct {
		Format  int `yaml:"format"`
		Entries []struct {
			Class   string   `yaml:"class"`
			Reason  string   `yaml:"reason"`
			Tampers []string `yaml:"tampers"`
		} `yaml:"entries"`
	}
	doc, err := yamlfile.Decode(listName, text, 1, &file)
	if err != nil {
		return nil, err
	}
	for n, entry := range file.Entries {
		path := fmt.Sprintf("entries[%d]", n)
		if !slices.Contains(classes, entry.Class) {
			return nil, doc.Locate(yamlfile.Problemf(path+".class", "%s", yamlfile.Unknown(entry.Class, classes)))
		}
		if entry.Reason == "" || len(entry.Tampers) == 0 {
			return nil, doc.Locate(yamlfile.Problemf(path, "an entry needs a reason and some tampers"))
		}
		for _, glob := range entry.Tampers {
			pattern, err := compileGlob(glob)
			if err != nil {
				return nil, doc.Locate(yamlfile.Problemf(path+".tampers", "%v", err))
			}
			all = append(all, &excuse{glob: glob, class: entry.Class, pattern: pattern})
		}
	}
	return all, nil
}

// find returns the first excuse for an instance, or nil.
func (all excuses) find(i instance) *excuse {
	name := i.String()
	for _, e := range all {
		if e.pattern.MatchString(name) && (e.class != classFresh || !i.toldBefore()) {
			return e
		}
	}
	return nil
}

// compileGlob reads a pattern for the names of tampers, in which * is any text and {a,b} is a or b.
// A pattern may end after the kind or the field.
func compileGlob(glob string) (*regexp.Regexp, error) {
	syntax := strings.NewReplacer(`\*`, `.*`, `\{`, `(?:`, `\}`, `)`, `,`, `|`)
	pattern, err := regexp.Compile("^(?:" + syntax.Replace(regexp.QuoteMeta(glob)) + ")(?: .*)?$")
	if err != nil {
		return nil, fmt.Errorf("the braces in %q do not match", glob)
	}
	return pattern, nil
}
