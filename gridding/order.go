package gridding

import (
	"math"
	"sort"
	"unsafe"

	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/uvdata"
)

// bandStarts numbers samples through all bands.
type bandStarts struct {
	of    []int // the first index of each band, and the end of the last
	total int   // of samples in the plan
}

func newBandStarts(bands []uvdata.Band) bandStarts {
	starts := make([]int, len(bands)+1)
	for b, band := range bands {
		starts[b+1] = starts[b] + len(band.Rows)*len(band.Freq)
	}
	return bandStarts{of: starts}
}

// eachRun cuts the sorted samples from lo to hi into runs from one band each.
func (s *samples) eachRun(lo, hi int, visit func(band, lo, hi int)) {
	if len(s.starts.of) == 2 {
		visit(0, lo, hi)
		return
	}
	for lo < hi {
		band := sort.SearchInts(s.starts.of, int(s.depths[lo].source/2)+1) - 1
		first, size := uint32(s.starts.of[band]), uint32(s.starts.of[band+1]-s.starts.of[band])
		end := lo + 1
		for end < hi && s.depths[end].source/2-first < size {
			end++
		}
		visit(band, lo, end)
		lo = end
	}
}

// eachSource visits all samples on all cores, in short runs from one band each,
// whose values it fetches ahead. A sample's value is values[source/2−first].
func eachSource[T any](p *Plan, bands [][]T, visit func(values []T, first uint32, lo int, depths []depth)) {
	const block = 128
	size := unsafe.Sizeof(bands[0][0])
	parallel.Chunks(p.Len(), chunkSamples, func(_, lo, hi int) {
		p.eachRun(lo, hi, func(band, lo, hi int) {
			first := uint32(p.starts.of[band])
			base := uintptr(unsafe.Pointer(&bands[band][0])) - uintptr(first)*size
			for ; lo < hi; lo += block {
				end := min(hi, lo+block)
				p.prefetch(base, int(size), &p.depths[end].source, min(block, hi-end))
				visit(bands[band], first, lo, p.depths[lo:end])
			}
		})
	})
}

// eachChunk runs on all cores, and returns the results in order.
func eachChunk[T any](n int, result func(lo, hi int) T) []T {
	results := make([]T, (n+chunkSamples-1)/chunkSamples)
	parallel.Chunks(n, chunkSamples, func(_, lo, hi int) { results[lo/chunkSamples] = result(lo, hi) })
	return results
}

// mirror conjugates the value of a sample that was mirrored.
func (d depth) mirror(value complex64) complex64 {
	return complex(real(value), math.Float32frombits(math.Float32bits(imag(value))^d.source<<31))
}

func (p *Plan) sortVisibilities(sorted []complex64, vis [][]complex64) {
	eachSource(p, vis, func(src []complex64, first uint32, lo int, depths []depth) {
		dst := sorted[lo:][:len(depths)]
		for i, d := range depths {
			dst[i] = d.mirror(src[d.source/2-first])
		}
	})
}

func (p *Plan) unsortVisibilities(sorted []complex64) [][]complex64 {
	vis := byBand[complex64](p.starts)
	eachSource(p, vis, func(dst []complex64, first uint32, lo int, depths []depth) {
		src := sorted[lo:][:len(depths)]
		for i, d := range depths {
			dst[d.source/2-first] = d.mirror(src[i])
		}
	})
	return vis
}

func (p *Plan) sortWeights(weights [][]float32) []float32 {
	sorted := memory.Make[float32](p.Len())
	eachSource(p, weights, func(src []float32, first uint32, lo int, depths []depth) {
		dst := sorted[lo:][:len(depths)]
		for i, d := range depths {
			dst[i] = src[d.source/2-first]
		}
	})
	return sorted
}

// weighSorted multiplies values in the plan's order by weights in the bands'.
func (p *Plan) weighSorted(sorted []complex64, weights [][]float32) {
	eachSource(p, weights, func(src []float32, first uint32, lo int, depths []depth) {
		dst := sorted[lo:][:len(depths)]
		for i, d := range depths {
			weight := src[d.source/2-first]
			dst[i] = complex(weight*real(dst[i]), weight*imag(dst[i]))
		}
	})
}

func (p *Plan) unsortWeights(sorted []float32) [][]float32 {
	weights := byBand[float32](p.starts)
	eachSource(p, weights, func(dst []float32, first uint32, lo int, depths []depth) {
		src := sorted[lo:][:len(depths)]
		for i, d := range depths {
			dst[d.source/2-first] = src[i]
		}
	})
	return weights
}

func byBand[T any](starts bandStarts) [][]T {
	values := make([][]T, len(starts.of)-1)
	for b := range values {
		values[b] = memory.Make[T](starts.of[b+1] - starts.of[b])
	}
	return values
}
