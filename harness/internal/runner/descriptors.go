package runner

import (
	"math"
	"syscall"

	"github.com/mesoscheck/mesoscheck/cases"
)

// descriptorsFor is how many open files a cluster may take of this process.
// The simulator, which has both ends of each connection, takes most.
func descriptorsFor(shape cases.Shape) int {
	const forFrameworks, forDaemon = 40, 12
	return forFrameworks + forDaemon*(max(shape.Masters, 1)+len(shape.Agents))
}

// descriptorRoom is how many open files all clusters together may take.
func descriptorRoom() int {
	const forOurselves = 48
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return math.MaxInt32
	}
	return int(min(limit.Cur, math.MaxInt32)) - forOurselves
}
