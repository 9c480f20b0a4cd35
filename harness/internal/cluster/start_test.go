package cluster

import (
	"cmp"
	"os"
	"testing"

	"github.com/mesoscheck/mesoscheck/cases"
)

// BenchmarkStart times a master and three agents of MESOSCHECK_TARGET, or of the simulator.
func BenchmarkStart(b *testing.B) {
	opened, err := Open(b.Context(), cmp.Or(os.Getenv("MESOSCHECK_TARGET"), "sim"), Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer opened.Close()
	for b.Loop() {
		c, err := opened.Start(b.Context(), cases.Uniform(3))
		if err != nil {
			b.Fatal(err)
		}
		b.StopTimer()
		if err := c.Close(); err != nil {
			b.Fatal(err)
		}
		b.StartTimer()
	}
}
