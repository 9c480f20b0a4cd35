package cluster

import (
	"archive/tar"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	goruntime "runtime"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster/rootfs"
)

// A relayProgram is the relay as files, by name, that run in any image on an engine of one architecture.
type relayProgram map[string][]byte

// The names of the program, and of the loader that it brings along if it needs libraries.
const relayName, loaderName = "relay", "loader"

// prebuiltRelays has a relay for each architecture in the builds of make dist, and is empty in all others.
var prebuiltRelays embed.FS

//go:embed relay/*.go relay/cmd
var relaySource embed.FS

// findRelay returns a relay for Linux on an architecture.
func findRelay(ctx context.Context, architecture string, progress io.Writer) (relayProgram, error) {
	if program, err := prebuiltRelays.ReadFile("prebuilt/" + architecture); err == nil {
		return relayProgram{relayName: program}, nil
	}
	if goruntime.GOOS == "linux" && goruntime.GOARCH == architecture {
		return thisProgram(ctx)
	}
	fmt.Fprintf(progress, "Building the relay for linux/%s\n", architecture)
	program, err := buildRelay(ctx, architecture)
	if err != nil {
		return nil, fmt.Errorf("build the relay for linux/%s: %w\nPut go on the PATH, or use an archive of make dist, "+
			"which has the relay for amd64 and arm64", architecture, err)
	}
	return relayProgram{relayName: program}, nil
}

// thisProgram comes with its own libraries, since an image's may be older or of another kind.
func thisProgram(ctx context.Context) (relayProgram, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	loader, files, err := rootfs.Needs(ctx, self, os.Getenv(linuxLibraryVariable))
	if err != nil {
		return nil, err
	}
	if files[relayName] = self; loader != "" {
		files[loaderName] = loader
	}
	p := relayProgram{}
	for name, file := range files {
		if p[path.Base(name)], err = os.ReadFile(file); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// buildRelay needs only modules that were fetched to build this program.
func buildRelay(ctx context.Context, architecture string) (_ []byte, err error) {
	dir, err := os.MkdirTemp("", "mesoscheck-relay-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	source, _ := fs.Sub(relaySource, "relay") // The name is valid.
	err = errors.Join(os.CopyFS(dir, source),
		os.Rename(filepath.Join(dir, "cmd", "relay.mod"), filepath.Join(dir, "go.mod")),
		os.Rename(filepath.Join(dir, "cmd", "relay.sum"), filepath.Join(dir, "go.sum")))
	if err != nil {
		return nil, err
	}
	build := exec.CommandContext(ctx, "go", "build", "-trimpath",
		"-buildvcs=false", "-ldflags=-s -w", "-o", relayName, "./cmd")
	build.Dir = dir
	build.Env = append(build.Environ(), "GOOS=linux", "GOARCH="+architecture,
		"CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-mod=mod")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w%s", err, quoteLog(string(output)))
	}
	return os.ReadFile(filepath.Join(dir, relayName))
}

// command runs the relay from the folder that it was unpacked in.
func (p relayProgram) command(dir string) []string {
	if _, dynamic := p[loaderName]; dynamic {
		return []string{path.Join(dir, loaderName), "--library-path", dir, path.Join(dir, relayName)}
	}
	return []string{path.Join(dir, relayName)}
}

// writeTar can be called once. It lets go of the contents, which are large.
func (p relayProgram) writeTar(w io.Writer) error {
	archive := tar.NewWriter(w)
	for name, content := range p {
		p[name] = nil
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}); err != nil {
			return err
		}
		if _, err := archive.Write(content); err != nil {
			return err
		}
	}
	return archive.Close()
}
