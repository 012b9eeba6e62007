//go:build unix

package harness

import (
	"flag"
	"slices"
	"syscall"
	"time"
)

// Timing is one run, in seconds.
type Timing struct{ Wall, CPU float64 }

// CPUSeconds is the user and system time that this process has had.
func CPUSeconds() float64 {
	var usage syscall.Rusage
	Check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// Measure times one call.
func Measure(call func()) Timing {
	wall, cpu := time.Now(), CPUSeconds()
	call()
	return Timing{time.Since(wall).Seconds(), CPUSeconds() - cpu}
}

// Clock says which of a run's times counts.
type Clock struct{ cpu bool }

// ClockFlag returns the clock that the flag -cpu chooses.
func ClockFlag() *Clock {
	c := new(Clock)
	flag.BoolVar(&c.cpu, "cpu", false, "report CPU time, not elapsed time: for a busy machine")
	return c
}

// String is "elapsed" or "CPU".
func (c Clock) String() string {
	if c.cpu {
		return "CPU"
	}
	return "elapsed"
}

// Seconds is the time of a run by this clock.
func (c Clock) Seconds(t Timing) float64 {
	if c.cpu {
		return t.CPU
	}
	return t.Wall
}

// Median is in ms.
func (c Clock) Median(times []Timing) float64 {
	var values []float64
	for _, t := range times {
		values = append(values, 1000*c.Seconds(t))
	}
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}
