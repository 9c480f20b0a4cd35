//go:build !linux

package cluster

import "os/exec"

// shellCommand runs a shell. Orphans are left to process 1.
func shellCommand() *exec.Cmd { return exec.Command(localShell) }
