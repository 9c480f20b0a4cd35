package cases

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/mesoscheck/mesoscheck/internal/yamlfile"
)

// Format is the number of the file format that this package writes.
const Format = 1

type file struct {
	Format int `yaml:"format"`
	Case   `yaml:",inline"`
}

// Parse reads a case. Its error lists what is wrong, each with the file's name and the line.
// A case without a name of its own is named after the file.
func Parse(name string, data []byte) (Case, error) {
	var f file
	doc, err := yamlfile.DecodeKnown(name, data, Format, &f)
	if err != nil {
		return Case{}, err
	}
	if f.Cluster.Masters == 1 {
		f.Cluster.Masters = 0
	}
	for i, s := range f.Steps {
		if s.Failover == 0 && slices.Contains(doc.Keys(stepPath(i)), "failover") {
			f.Steps[i].Failover = NoFailover
		}
	}
	if err := doc.Check(f.problems(doc)...); err != nil {
		return Case{}, err
	}
	f.Name = cmp.Or(f.Name, strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)))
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
	head.Steps = nil
	if slices.Equal(c.Cluster.Agents, standard.Agents) {
		head.Cluster.Agents = nil
	}
	text, err := yamlfile.Encode(head)
	if err != nil || len(c.Steps) == 0 {
		return text, err
	}
	text = append(bytes.TrimSuffix(text, []byte(" []\n")), '\n')
	for _, step := range c.Steps {
		line, err := yamlfile.Encode(step, yaml.Flow(true), yaml.CustomMarshaler(failoverText))
		if err != nil {
			return nil, err
		}
		text = append(append(text, "  - "...), line...)
	}
	return text, nil
}

// failoverText writes the only duration that a step has.
func failoverText(d time.Duration) ([]byte, error) { return []byte(max(d, 0).String()), nil }
