package cluster

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
)

// launcherProgram marks the folder of the programs that an agent runs.
const launcherProgram = "mesos-containerizer"

// Where things are below a prefix. In a libtool build tree src/.libs holds the
// real programs, and src only scripts that wrap them.
var (
	programDirs = []string{
		"sbin", "usr/sbin", "usr/local/sbin", "src/.libs", "src", "bin", "usr/bin", "usr/local/bin", ".",
	}
	launcherDirs = []string{"../libexec/mesos", "../lib/mesos", "."} // from the agent's folder
	libraryDirs  = []string{"../lib", "../lib64", "../lib/*-linux-gnu", "../.libs", ".libs"}
)

// A layout says where the parts of a build of Mesos are.
type layout struct {
	programs    map[program]string
	launcherDir string // empty if the agent has to know it
	searchPath  string // PATH
	libraryPath string // what the loader needs besides its defaults
}

func (p program) fileNames() []string {
	if p == agentProgram {
		return []string{string(p), "mesos-slave"}
	}
	return []string{string(p)}
}

// findLayout looks for programs in dirs, in order.
func findLayout(wanted []program, dirs []string, executable func(string) bool) (layout, error) {
	l := layout{programs: map[program]string{}}
	for _, p := range wanted {
		candidates := joinAll(dirs, p.fileNames())
		i := slices.IndexFunc(candidates, executable)
		if i < 0 {
			return l, fmt.Errorf("no %s", strings.Join(p.fileNames(), " or "))
		}
		l.programs[p] = candidates[i]
	}
	if agent, ok := l.programs[agentProgram]; ok {
		for _, dir := range joinAll([]string{path.Dir(agent)}, launcherDirs) {
			if executable(path.Join(dir, launcherProgram)) {
				l.launcherDir = dir
				break
			}
		}
	}
	return l, nil
}

func joinAll(dirs, names []string) []string {
	var paths []string
	for _, dir := range dirs {
		for _, name := range names {
			paths = append(paths, path.Join(dir, name))
		}
	}
	return paths
}

// findPrefix reads an install prefix, an unpacked package or a build tree on this machine.
func findPrefix(prefix string, wanted []program) (layout, error) {
	const advice = "give the folder that Mesos was installed in, unpacked in or built in"
	root, err := filepath.Abs(expandHome(prefix))
	if err != nil {
		return layout{}, err
	}
	if info, err := os.Stat(root); err != nil {
		return layout{}, fmt.Errorf("%w; %s", err, advice)
	} else if !info.IsDir() {
		return layout{}, fmt.Errorf("%s is a file; %s (dpkg-deb -x unpacks a .deb)", root, advice)
	}
	l, err := findLayout(wanted, joinAll([]string{root}, programDirs), isExecutable)
	if err != nil {
		return l, fmt.Errorf("%s has %w (looked in %s); %s", root, err, strings.Join(programDirs, ", "), advice)
	}
	l.searchPath = os.Getenv("PATH")
	dirs := append(ownLibraries(path.Dir(l.programs[wanted[0]])), filepath.SplitList(os.Getenv(libraryVariable()))...)
	l.libraryPath = strings.Join(dirs, ":")
	return l, nil
}

// expandHome does what shells do not do after "local:".
func expandHome(prefix string) string {
	rest, ok := strings.CutPrefix(prefix, "~/")
	if home, err := os.UserHomeDir(); ok && err == nil {
		return filepath.Join(home, rest)
	}
	return prefix
}

// ownLibraries returns the library folders that go with a folder of programs.
func ownLibraries(programDir string) []string {
	var dirs []string
	for _, pattern := range joinAll([]string{globEscaper.Replace(programDir)}, libraryDirs) {
		matches, _ := filepath.Glob(pattern) // The pattern is well formed.
		dirs = append(dirs, matches...)
	}
	return dirs
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

func isExecutable(file string) bool {
	info, err := os.Stat(file)
	return err == nil && runnable(info.Mode())
}

func runnable(mode os.FileMode) bool { return mode.IsRegular() && mode&0o111 != 0 }

func libraryVariable() string {
	if goruntime.GOOS == "darwin" {
		return "DYLD_LIBRARY_PATH"
	}
	return linuxLibraryVariable
}

const linuxLibraryVariable = "LD_LIBRARY_PATH"
