package runner

// clusterMemory is what a master and three agents are allowed, with their executors.
const clusterMemory = 256 << 20

// A room is how many clusters a machine can take.
type room struct {
	parallel int // at work, besides those whose cases mostly wait
	idle     int // kept warm, whatever their shapes
}

// roomFor keeps the cores busy while some cases wait for agents, as far as the memory allows. Zero is no limit on memory.
func roomFor(cores int, memory uint64) room {
	r := room{parallel: min(2*cores, 16), idle: 12}
	if clusters := int(memory / clusterMemory); memory > 0 {
		r = room{parallel: min(r.parallel, max(clusters/4, 1)), idle: min(r.idle, max(clusters/2, 1))}
	}
	return r
}
