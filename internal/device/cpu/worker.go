package cpu

import (
	"unsafe"

	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
)

// line is the number of float32 values in a cache line, and in the widest vector.
const line = 16

// worker is what one core keeps between jobs.
type worker struct {
	scratch
	forecast
	_ [line]float32 // keeps workers off each other's cache lines
}

// spreadBlocks covers [0, n) with blocks of at most size, smaller if that gives
// each core as many. A core takes a run of neighbouring blocks, which ends at
// end, so that it knows what it reads next. Runs get shorter towards the last,
// so that the cores finish together.
func (p *processor) spreadBlocks(n, size int, block func(first, count, end int, w *worker)) {
	workers := parallel.Workers()
	blocks := ints.RoundUp(ints.CeilDiv(n, size), workers)
	size = max(6, ints.CeilDiv(n, max(1, 2*blocks))*2) // multiply is at its best on 6 or 4 rows at a time
	starts := []int{0}
	for done := 0; done < n; {
		done += size * max(1, (n-done)/size/(2*workers))
		starts = append(starts, min(done, n))
	}
	p.spread(len(starts)-1, func(i int, w *worker) {
		for first, end := starts[i], starts[i+1]; first < end; first += size {
			block(first, min(size, end-first), end, w)
		}
	})
}

func address(values []float32) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(values))) }

// scratch is memory that grows to the largest need and is then reused.
type scratch []float32

// take returns n numbers of any value, which the next call reuses.
func (s *scratch) take(n int) []float32 {
	if len(*s) < n {
		*s = memory.Make[float32](n)
	}
	return (*s)[:n]
}

// carve cuts n numbers off the front of space.
func carve(space *[]float32, n int) []float32 {
	front := (*space)[:n:n]
	*space = (*space)[n:]
	return front
}

// forecast lists memory that a core needs soon. multiply, which waits on
// arithmetic alone, fetches it meanwhile: one piece for every 6 rows × 2 vectors.
type forecast struct {
	pieces []uintptr
	piece  uintptr // in bytes
}

// begin empties the list, for products of the given depth and vector width.
func (f *forecast) begin(depth, lanes int) { f.pieces, f.piece = f.pieces[:0], uintptr(2*depth*lanes) }

// expect lists n numbers from lo on, unless values is left out.
func (f *forecast) expect(values []float32, lo, n int) {
	if len(values) == 0 {
		return
	}
	start := address(values) + uintptr(4*lo)
	for at := start; at < start+uintptr(4*n); at += f.piece {
		f.pieces = append(f.pieces, at)
	}
}

// portion is the i-th of n equal parts of the list.
func (f *forecast) portion(i, n int) []uintptr {
	return f.pieces[i*len(f.pieces)/n : (i+1)*len(f.pieces)/n]
}
