package main

import (
	"syscall"
	"time"
)

// A lap is some steps, and what they took.
type lap struct {
	steps     int
	took, cpu time.Duration // cpu is this process's alone
}

func (l lap) rate() float64 { return float64(l.steps) / l.took.Seconds() }

// startLap returns a function that ends the lap.
func startLap() func(steps int) lap {
	began, cpu := time.Now(), cpuTime()
	return func(steps int) lap { return lap{steps, time.Since(began), cpuTime() - cpu} }
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
