// Package rootfs gathers programs of this Linux machine, with the shared
// libraries that they load, into the file system of an image.
package rootfs

import (
	"archive/tar"
	"context"
	"debug/elf"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// etc is what the C library needs to know root and to resolve names.
var etc = map[string]string{
	"etc/passwd":        "root:x:0:0:root:/tmp:/bin/sh\nnobody:x:65534:65534:nobody:/tmp:/bin/sh\n",
	"etc/group":         "root:x:0:\nnogroup:x:65534:\n",
	"etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
}

// loadedLater lie beside the C library, which opens them as it runs, unseen by the loader's list.
var loadedLater = []string{"libnss_files.so.2", "libgcc_s.so.1"}

// A Tree is a set of files to pack.
type Tree struct {
	files     map[string]string // sources, by path in the image
	libraries map[string]string // sources, by the name that the loader looks for
	systemDir string            // where the C library is, so where the loader looks with no cache
	machine   elf.Machine
}

// New returns an empty tree.
func New() *Tree {
	return &Tree{files: map[string]string{}, libraries: map[string]string{}, systemDir: "/lib"}
}

// AddProgram adds the file source under an absolute name, with its libraries.
// These are found as if it ran with the given LD_LIBRARY_PATH.
func (t *Tree) AddProgram(ctx context.Context, name, source, libraryPath string) error {
	program, err := elf.Open(source)
	if err != nil {
		return fmt.Errorf("%s is not a Linux program, and an image can be packed only from those: %w", source, err)
	}
	defer program.Close()
	if t.machine == elf.EM_NONE {
		t.machine = program.Machine
	}
	if program.Machine != t.machine {
		return fmt.Errorf("%s is for %v, and the other programs are for %v", source, program.Machine, t.machine)
	}
	loader, libraries, err := Needs(ctx, source, libraryPath)
	if err != nil {
		return err
	}
	if t.files[name] = source; loader != "" {
		t.files[loader] = loader
	}
	for name, source := range libraries {
		t.addLibrary(name, source)
	}
	return nil
}

func (t *Tree) addLibrary(name, source string) {
	if path.IsAbs(name) {
		t.files[name] = source
	} else {
		t.libraries[name] = source
	}
	if strings.HasPrefix(name, "libc.so") {
		t.systemDir = path.Dir(source)
		for _, other := range loadedLater {
			file := path.Join(t.systemDir, other)
			if _, err := os.Stat(file); err == nil && t.libraries[other] == "" {
				t.libraries[other] = file
			}
		}
	}
}

// Architecture names the programs' processor as Docker does.
func (t *Tree) Architecture() string {
	names := map[elf.Machine]string{
		elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64", elf.EM_PPC64: "ppc64le", elf.EM_S390: "s390x",
	}
	if name, ok := names[t.machine]; ok {
		return name
	}
	return t.machine.String()
}

// sources maps each path in the archive to the file that it is copied from.
func (t *Tree) sources() map[string]string {
	sources := map[string]string{}
	for name, source := range t.files {
		sources[path.Clean(name)[1:]] = source
	}
	for name, source := range t.libraries {
		sources[path.Join(t.systemDir, name)[1:]] = source
	}
	return sources
}

// Size is about that of the archive, in bytes.
func (t *Tree) Size() (size int64) {
	for _, source := range t.sources() {
		if info, err := os.Stat(source); err == nil {
			size += info.Size()
		}
	}
	return size
}

// WriteTar writes the tree. The same files always give the same bytes.
func (t *Tree) WriteTar(w io.Writer) error {
	archive := &writer{Writer: tar.NewWriter(w), dirs: map[string]bool{".": true}}
	if err := archive.addDir("tmp", 0o1777); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(etc)) {
		if err := archive.add(name, 0o644, int64(len(etc[name])), strings.NewReader(etc[name])); err != nil {
			return err
		}
	}
	sources := t.sources()
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		if err := archive.addFile(name, sources[name]); err != nil {
			return err
		}
	}
	return archive.Close()
}

// A writer adds each folder before what is in it.
type writer struct {
	*tar.Writer
	dirs map[string]bool
}

func (w *writer) addDir(name string, mode int64) error {
	if w.dirs[name] {
		return nil
	}
	w.dirs[name] = true
	if err := w.addDir(path.Dir(name), 0o755); err != nil {
		return err
	}
	return w.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: mode})
}

func (w *writer) add(name string, mode, size int64, content io.Reader) error {
	if err := w.addDir(path.Dir(name), 0o755); err != nil {
		return err
	}
	if err := w.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: mode, Size: size}); err != nil {
		return err
	}
	_, err := io.Copy(w, content)
	return err
}

func (w *writer) addFile(name, source string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return w.add(name, 0o755, info.Size(), file)
}
