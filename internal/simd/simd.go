// Package simd says which vector kernels run on this processor.
package simd

import (
	"os"
	"strings"

	"golang.org/x/sys/cpu"
)

// Level is a family of kernels.
type Level int

// The levels, each of which implies those before it.
const (
	Portable Level = iota // plain Go
	AVX2                  // with FMA
	AVX512                // F, DQ, BW and VL
)

func (l Level) String() string { return [...]string{"portable", "avx2", "avx512"}[l] }

// Levels lists the levels that this processor runs, slowest first.
func Levels() []Level {
	levels := []Level{Portable}
	if x := cpu.X86; x.HasAVX2 && x.HasFMA {
		levels = append(levels, AVX2)
		if x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512BW && x.HasAVX512VL {
			levels = append(levels, AVX512)
		}
	}
	return levels
}

// Active is the level that new plans and kernel calls use: the fastest one,
// or the slower one that VISAGE_SIMD names. Only tests change it.
var Active = choose(os.Getenv("VISAGE_SIMD"))

func choose(name string) Level {
	levels := Levels()
	for _, level := range levels {
		if strings.EqualFold(level.String(), name) {
			return level
		}
	}
	return levels[len(levels)-1]
}
