package harness

import (
	"flag"
	"math/rand/v2"
	"os"
	"testing"
)

// seedAndCases applies rapid's flags and -short to the options.
func seedAndCases(seed uint64, count int) (uint64, int) {
	flag.Visit(func(f *flag.Flag) {
		if value, ok := f.Value.(flag.Getter); ok && f.Name == "rapid.seed" {
			seed, _ = value.Get().(uint64)
		} else if ok && f.Name == "rapid.checks" {
			count, _ = value.Get().(int)
		}
	})
	if seed == 0 {
		seed = uint64(rand.Uint32())
	}
	if count > 0 && testing.Short() {
		count = max(count/5, 1)
	}
	return seed, max(count, 0)
}

// bypassTestCache keeps the go command from saving this result. It cannot know
// that an image or a prefix has changed, and it saves a result only if it can
// read the log of what the test looked at.
func bypassTestCache() {
	if log := flag.Lookup("test.testlogfile"); log != nil && log.Value.String() != "" {
		_ = os.Remove(log.Value.String()) // an earlier call may have removed it
	}
}
