package cases

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/mesoscheck/mesoscheck/internal/yamlfile"
)

// Format is the number of the file format that this package writes.
const Format = 1

type file struct {
	Format int `yaml:"format"`
	Case   `yaml:",inline"`
}

// Parse reads a case. Errors give the name, the line and, for a wrong word, the nearest valid one.
// A case without a name of its own is named after the file.
func Parse(name string, data []byte) (Case, error) {
	var f file
	doc, err := yamlfile.Decode(name, data, Format, &f)
	if err != nil {
		return Case{}, err
	}
	if f.Name == "" {
		f.Name = strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	}
	var problem *yamlfile.Problem
	if err := f.Validate(); errors.As(err, &problem) {
		return Case{}, doc.Locate(problem)
	}
	return f.Case, nil
}

// Load reads the case in a file, or every .yaml and .yml file below a folder.
func Load(name string) ([]Case, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return loadAll(os.DirFS(name), name)
	}
	c, err := loadFile(os.DirFS(filepath.Dir(name)), filepath.Base(name), name)
	return []Case{c}, err
}

func loadAll(folder fs.FS, shown string) ([]Case, error) {
	var all []Case
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if ext := strings.ToLower(path.Ext(name)); err != nil || entry.IsDir() || ext != ".yaml" && ext != ".yml" {
			return err
		}
		c, err := loadFile(folder, name, filepath.Join(shown, name))
		all = append(all, c)
		return err
	})
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("%s: the folder holds no .yaml file", shown)
	}
	return all, err
}

func loadFile(folder fs.FS, name, shown string) (Case, error) {
	data, err := yamlfile.Read(folder, name)
	if err != nil {
		return Case{}, fmt.Errorf("%s: %w", shown, err)
	}
	return Parse(shown, data)
}

// YAML writes the case with one step to a line.
func (c Case) YAML() ([]byte, error) {
	head := file{Format, c}
	if head.Steps = nil; slices.Equal(c.Cluster.Agents, standard.Agents) {
		head.Cluster.Agents = nil
	}
	text, err := yamlfile.Encode(head)
	if err != nil || len(c.Steps) == 0 {
		return text, err
	}
	text = append(bytes.TrimSuffix(text, []byte(" []\n")), '\n')
	for _, step := range c.Steps {
		line, err := yamlfile.Encode(step, yaml.Flow(true))
		if err != nil {
			return nil, err
		}
		text = append(append(text, "  - "...), line...)
	}
	return text, nil
}

// setFields lists the YAML names of a struct's fields that are not zero.
func setFields(value any) []string {
	var names []string
	for field, v := range reflect.ValueOf(value).Fields() {
		if !v.IsZero() {
			name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			names = append(names, name)
		}
	}
	return names
}
