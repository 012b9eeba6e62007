package testenv

import (
	"math"
	"testing"
	"time"
)

// Work is what a kernel must do for each unit, in whole vectors.
type Work struct{ Multiplies, Adds, Loads, Stores float64 }

// limit is the fewest cycles on a core that can start two multiply-adds, two
// additions, two loads and one store in each, as AMD's Zen 3 can.
func (w Work) limit() float64 { return max(w.Multiplies/2, w.Adds/2, w.Loads/2, w.Stores) }

// Cycles reports the cycles that a kernel takes for each unit, beside its limit.
// It takes the best of many short calls, so other programs barely disturb it.
func Cycles(b *testing.B, name string, units int, each Work, call func()) {
	b.Helper()
	b.Run(name, func(b *testing.B) {
		best, clock := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
		for b.Loop() {
			best, clock = min(best, timed(call)), min(clock, timed(multiplyChain))
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(best)/float64(clock)*chainCycles/float64(units), "cycles")
		b.ReportMetric(each.limit(), "limit")
	})
}

func timed(call func()) time.Duration {
	start := time.Now()
	call()
	return time.Since(start)
}

// An integer multiplication takes three cycles on every current processor.
const chainCycles = 3 * 20000

var chained uint64 = 3

func multiplyChain() {
	x := chained
	for range chainCycles / 3 {
		x *= x
	}
	chained = x
}
