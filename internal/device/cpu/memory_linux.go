package cpu

import (
	"math"

	"golang.org/x/sys/unix"
)

// memoryBytes is the size of the machine's memory. Go cannot recover from an
// allocation that fails, so Alloc refuses what can never fit.
func memoryBytes() int {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return math.MaxInt
	}
	return int(min(float64(info.Totalram)*float64(info.Unit), math.MaxInt>>1))
}
