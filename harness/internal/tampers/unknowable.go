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
	in      *regexp.Regexp // the recordings for which it holds; nil for all
	// knowable is set if a client could know after all, and only the judge does not check.
	knowable bool
}

// free reports whether the excuse, which may be nil, takes its tampers out of the score.
func (e *excuse) free() bool { return e != nil && e.class != classOther }

type excuses []*excuse

func parseExcuses(text []byte) (all excuses, err error) {
	var file struct {
		Format  int `yaml:"format"`
		Entries []struct {
			Class    string   `yaml:"class"`
			Reason   string   `yaml:"reason"`
			Tampers  []string `yaml:"tampers"`
			In       string   `yaml:"in"`
			Knowable bool     `yaml:"knowable"`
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
		if entry.Knowable && entry.Class != classOther {
			return nil, doc.Locate(yamlfile.Problemf(path, "what is knowable must be of the class %s", classOther))
		}
		var in *regexp.Regexp
		if entry.In != "" {
			if in, err = compileGlob(entry.In); err != nil {
				return nil, doc.Locate(yamlfile.Problemf(path+".in", "%v", err))
			}
		}
		for _, glob := range entry.Tampers {
			pattern, err := compileGlob(glob)
			if err != nil {
				return nil, doc.Locate(yamlfile.Problemf(path+".tampers", "%v", err))
			}
			e := excuse{glob: glob, class: entry.Class, pattern: pattern, in: in, knowable: entry.Knowable}
			all = append(all, &e)
		}
	}
	return all, nil
}

// find returns the first excuse for an instance, or nil.
func (all excuses) find(i instance) *excuse {
	name := i.String()
	for _, e := range all {
		here := e.in == nil || i.recording != nil && e.in.MatchString(i.recording.name)
		if here && e.pattern.MatchString(name) && (e.class != classFresh || !i.toldBefore()) {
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
