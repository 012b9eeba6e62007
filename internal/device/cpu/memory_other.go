//go:build !linux

package cpu

import "math"

// memoryBytes bounds Alloc at a terabyte, where the machine's size is not known.
func memoryBytes() int { return min(1<<40, math.MaxInt) }
