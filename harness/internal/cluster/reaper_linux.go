package cluster

import (
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// reaperName is the name under which this program turns into a shell.
const reaperName = "mesoscheck-reaper"

// shellCommand runs a shell below another that adopts and reaps orphans. A
// restarted agent takes a zombie for a live executor, and process 1 of a CI
// container often reaps nothing. Only the new process can ask to adopt, so this
// program is run again to ask for it.
func shellCommand() *exec.Cmd {
	return &exec.Cmd{Path: "/proc/self/exe", Args: []string{reaperName}}
}

func init() {
	if len(os.Args) != 1 || os.Args[0] != reaperName {
		return
	}
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // If a sandbox refuses, process 1 has to reap.
	err := unix.Exec(localShell, []string{localShell, "-c", localShell + "; exit"}, os.Environ())
	fmt.Fprintln(os.Stderr, localShell+":", err)
	os.Exit(1)
}
