package main

import (
	"go/build"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const root, module = "../..", "github.com/mesoscheck/mesoscheck/"

// layers reads the table of packages, in which a/{b,c} stands for a/b and a/c. It numbers them as they come.
func layers(t *testing.T) map[string]int {
	page, err := os.ReadFile(root + "/docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	places := map[string]int{}
	for _, cell := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(string(page), -1) {
		for _, match := range regexp.MustCompile("`([^`{]+)\\{?([^`}]*)}?`").FindAllStringSubmatch(cell, -1) {
			for name := range strings.SplitSeq(match[2], ",") {
				places[match[1]+name] = len(places)
			}
		}
	}
	return places
}

func TestPackagesAreThoseOfTheArchitectureAndImportDownwards(t *testing.T) {
	places, found := layers(t), map[string]bool{}
	owner := func(name string) string { // the package of the table that it is, or lies below
		for _, listed := places[name]; !listed && name != "."; _, listed = places[name] {
			name = path.Dir(name)
		}
		return name
	}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if name != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		p, _ := build.ImportDir(filepath.Join(root, name), 0) // a folder of data has no files to list
		if len(p.GoFiles) == 0 {
			return nil
		}
		if found[name] = true; owner(name) == "." || owner(name) == "harness" && name != "harness" {
			t.Errorf("%s is not in the table", name)
		}
		for _, imported := range p.Imports {
			imported, ours := strings.CutPrefix(imported, module)
			if ours && places[owner(imported)] < places[owner(name)] {
				t.Errorf("%s imports %s, which stands above it", name, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for name := range places {
		if !found[name] {
			t.Errorf("the table lists %s, which is no package", name)
		}
	}
}
