package clean

import (
	"math"
	"unsafe"

	"github.com/visage/visage/clean/internal/kernel"
	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

const (
	fwhmPerSigma = 2.3548200450309493
	// gaussianReach is where Gaussians are cut, in standard deviations.
	gaussianReach = 4
	rowsPerTask   = 16
	pixelsPerTask = 1 << 16
)

// plane is a bare array of cells. Cell (x, y) is pix[y*stride+x].
type plane struct {
	width, height, stride int
	pix                   []float32
}

// newPlane returns zeros, in rows that are padded to whole blocks.
func newPlane(width, height int) plane {
	p := emptyPlane(width, height)
	p.pix = memory.Make[float32](p.len())
	return p
}

// emptyPlane is newPlane without the cells.
func emptyPlane(width, height int) plane {
	return plane{width: width, height: height, stride: ints.RoundUp(width, kernel.Block)}
}

func (p plane) len() int { return p.stride * p.height }

// eachPart covers n pixels on all cores.
func eachPart(n int, body func(lo, hi int)) {
	parallel.Chunks(n, pixelsPerTask, func(_, lo, hi int) { body(lo, hi) })
}

// mapParts returns, in order, a result for each part of some pixels, which starts at lo.
func mapParts[T any](pix []float32, result func(lo int, part []float32) T) []T {
	results := make([]T, ints.CeilDiv(len(pix), pixelsPerTask))
	eachPart(len(pix), func(lo, hi int) { results[lo/pixelsPerTask] = result(lo, pix[lo:hi]) })
	return results
}

func planeOf(m *sky.Image) plane { return plane{m.Width, m.Height, m.Width, m.Pix} }

func (p plane) row(y int) []float32 { return p.pix[y*p.stride:][:p.width] }

// lattice places cell (i, j) of a coarse plane on cell (x+i·step, y+j·step) of
// a fine one.
type lattice struct{ x, y, step int }

// gaussian returns an odd number of weights with a sum of 1.
func gaussian(sigma float64) []float32 {
	radius := int(gaussianReach*sigma + 0.5)
	if radius == 0 {
		return []float32{1}
	}
	weights := make([]float32, 2*radius+1)
	for i := range weights {
		z := float64(i-radius) / sigma
		weights[i] = float32(math.Exp(-z * z / 2))
	}
	total := float32(sum(weights))
	for i := range weights {
		weights[i] /= total
	}
	return weights
}

// reduce sets coarse to fine, smoothed by a Gaussian of sigma fine cells and
// sampled on a lattice. Beyond its edges, fine is zero.
func reduce(coarse, fine plane, sigma float64, on lattice) {
	weights := gaussian(sigma)
	radius := len(weights) / 2
	span := (coarse.width-1)*on.step + 1
	left := on.x - radius // the fine column at the start of columns
	lo, hi := max(0, left), min(fine.width, left+span+2*radius)
	if radius == 0 && on == (lattice{step: 1}) && coarse.width == fine.width && coarse.height == fine.height {
		parallel.Chunks(coarse.height, rowsPerTask, func(_, first, last int) {
			for y := first; y < last; y++ {
				copy(coarse.row(y), fine.row(y))
			}
		})
		return
	}
	buffers := make([][]float32, parallel.Workers())
	parallel.Chunks(coarse.height, rowsPerTask, func(worker, first, last int) {
		if buffers[worker] == nil {
			buffers[worker] = make([]float32, 2*(span+radius))
		}
		columns, smooth := buffers[worker][span:], buffers[worker][:span]
		for j := first; j < last; j++ {
			row, top := coarse.row(j), on.y+j*on.step-radius
			from, to := max(0, top), min(fine.height, top+len(weights))
			clear(row)
			if from >= to || lo >= hi {
				continue
			}
			clear(columns)
			kernel.Combine(columns[lo-left:hi-left], fine.pix[from*fine.stride+lo:], weights[from-top:to-top], fine.stride)
			if on.step == 1 {
				kernel.Combine(row, columns, weights, 1)
				continue
			}
			clear(smooth)
			kernel.Combine(smooth, columns, weights, 1)
			for i := range row {
				row[i] = smooth[i*on.step]
			}
		}
	})
}

// expand is the adjoint of reduce: it adds to fine a Gaussian for each cell of
// coarse, with that cell's value as its sum. Zeros cost little.
func expand(fine, coarse plane, sigma float64, on lattice) {
	weights := gaussian(sigma)
	radius := len(weights) / 2
	var loan memory.Loan
	defer loan.Return()
	rows := emptyPlane(fine.width, coarse.height)
	rows.pix = memory.Borrow[float32](&loan, rows.len())
	filled := make([]bool, coarse.height)
	parallel.Chunks(coarse.height, rowsPerTask, func(_, first, last int) {
		for j := first; j < last; j++ {
			eachFilled(coarse.row(j), func(i int) {
				left := on.x + i*on.step - radius
				if lo, hi := max(0, left), min(fine.width, left+len(weights)); lo < hi {
					if !filled[j] {
						clear(rows.row(j))
					}
					kernel.Combine(rows.row(j)[lo:hi], weights[lo-left:], coarse.row(j)[i:i+1], 0)
					filled[j] = true
				}
			})
		}
	})
	parallel.Chunks(fine.height, rowsPerTask, func(_, first, last int) {
		for y := first; y < last; y++ {
			top := y - on.y - radius
			for j := ints.CeilDiv(max(0, top), on.step); j < coarse.height && j*on.step < top+len(weights); j++ {
				if filled[j] {
					kernel.Combine(fine.row(y), rows.row(j), weights[j*on.step-top:][:1], 0)
				}
			}
		}
	})
}

// eachFilled visits the cells that are not zero, of which there should be few.
func eachFilled(row []float32, visit func(i int)) {
	for lo := 0; lo < len(row); lo += kernel.Block {
		if part := row[lo:]; len(part) >= kernel.Block && isZero((*[kernel.Block]float32)(part)) {
			continue
		}
		for i := lo; i < min(len(row), lo+kernel.Block); i++ {
			if row[i] != 0 {
				visit(i)
			}
		}
	}
}

// isZero compares bits, which is several times faster than comparing numbers.
func isZero(block *[kernel.Block]float32) bool {
	return *(*[kernel.Block]uint32)(unsafe.Pointer(block)) == [kernel.Block]uint32{}
}
