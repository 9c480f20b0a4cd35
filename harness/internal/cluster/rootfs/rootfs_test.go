package rootfs

import (
	"archive/tar"
	"bytes"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// compile makes a program that needs libown.so, which is only in the folder that it returns.
func compile(t *testing.T) (program, libraryDir string) {
	if _, err := exec.LookPath("cc"); err != nil || runtime.GOOS != "linux" {
		t.Skip("needs Linux and a C compiler")
	}
	libraryDir = filepath.Join(t.TempDir(), "own libs")
	if err := os.Mkdir(libraryDir, 0o700); err != nil {
		t.Fatal(err)
	}
	cc := func(source string, args ...string) {
		cmd := exec.Command("cc", append([]string{"-xc", "-"}, args...)...)
		cmd.Dir, cmd.Stdin = libraryDir, strings.NewReader(source)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	cc("int own(void) { return 0; }", "-shared", "-fPIC", "-o", "libown.so")
	cc("int own(void); int main(void) { return own(); }", "-o", "program", "-L.", "-lown")
	return filepath.Join(libraryDir, "program"), libraryDir
}

func TestAProgramComesWithItsLibraries(t *testing.T) {
	program, libraryDir := compile(t)
	tree := New()
	err := tree.AddProgram(t.Context(), "/bin/program", program, "")
	if err == nil || !strings.Contains(err.Error(), "libown.so") {
		t.Fatalf("got %v, want the missing library named", err)
	}
	if err := tree.AddProgram(t.Context(), "/bin/program", program, libraryDir); err != nil {
		t.Fatal(err)
	}
	var first, second bytes.Buffer
	if tree.WriteTar(&first) != nil || tree.WriteTar(&second) != nil || !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Fatal("two archives of one tree differ")
	}
	var names []string
	archive := tar.NewReader(&first)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		names = append(names, header.Name)
	}
	libc := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(path.Base(name), "libc.") })
	loader := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(path.Base(name), "ld-") })
	if libc < 0 || loader < 0 || !slices.Contains(names, "bin/program") ||
		!slices.Contains(names, path.Dir(names[libc])+"/libown.so") {
		t.Errorf("the archive holds %q", names)
	}
}
