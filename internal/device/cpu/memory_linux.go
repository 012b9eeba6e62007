package cpu

import (
	"math"

	"golang.org/x/sys/unix"
)

// memoryBytes is half of the machine's memory; the rest of a job needs the
// other. Go cannot recover from an allocation that fails, so Alloc refuses more.
func memoryBytes() int {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return math.MaxInt
	}
	return int(min(float64(info.Totalram)*float64(info.Unit)/2, math.MaxInt>>1))
}
