package cases

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// FuzzParse checks that any file is either refused by name, or is a case that can be saved and read again.
func FuzzParse(f *testing.F) {
	names, _ := fs.Glob(pinnedFiles, "pinned/*")
	for _, name := range names {
		data, _ := pinnedFiles.ReadFile(name)
		f.Add(data)
	}
	f.Add([]byte("\xef\xbb\xbfformat: 1\r\nsteps:\r\n- do: hold\r\n"))
	f.Add([]byte("format: 1\nsteps: &a [*a]"))
	f.Add([]byte("format: 1\nsteps: " + strings.Repeat("[", 100)))
	oddities := []string{
		`a, b`, `a: b`, `a\nb`, `a\n`, `a\r\nb`, `\t`, ` a`, `~`, `null`, `1e3`, `{a}`, `a]`,
		`#a`, `*a`, `- a`, `? a`, `'`, `\"`, `\\`, `<<`, `---`, `\u0000`, `\u2028`, `.inf`,
	}
	const form = "format: 1\nabout: \"%s\"\nsteps: [{do: subscribe, framework: \"%[1]s\", roles: [\"%[1]s\"]}]"
	for _, odd := range oddities {
		f.Add(fmt.Appendf(nil, form, odd))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Parse("fuzz.yaml", data)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "fuzz.yaml:") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		saved, err := c.YAML()
		if err != nil {
			t.Fatal(err)
		}
		again, err := Parse("fuzz.yaml", saved)
		if err != nil {
			t.Fatalf("%v, in:\n%s", err, saved)
		}
		c.Cluster, again.Cluster = c.Shape(), again.Shape()
		if diff := cmp.Diff(c, again, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("saving changed the case:\n%s", diff)
		}
	})
}
