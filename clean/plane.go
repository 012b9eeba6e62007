package clean

import (
	"math"

	"github.com/visage/visage/clean/internal/kernel"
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
	stride := ceilDiv(width, kernel.Block) * kernel.Block
	return plane{width, height, stride, make([]float32, stride*height)}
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
	parallel.Chunks(coarse.height, rowsPerTask, func(_, first, last int) {
		columns, smooth := make([]float32, span+2*radius), make([]float32, span)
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
	rows := newPlane(fine.width, coarse.height)
	filled := make([]bool, coarse.height)
	parallel.Chunks(coarse.height, rowsPerTask, func(_, first, last int) {
		for j := first; j < last; j++ {
			for i, v := range coarse.row(j) {
				left := on.x + i*on.step - radius
				if lo, hi := max(0, left), min(fine.width, left+len(weights)); v != 0 && lo < hi {
					kernel.Combine(rows.row(j)[lo:hi], weights[lo-left:], coarse.row(j)[i:i+1], 0)
					filled[j] = true
				}
			}
		}
	})
	parallel.Chunks(fine.height, rowsPerTask, func(_, first, last int) {
		for y := first; y < last; y++ {
			top := y - on.y - radius
			for j := ceilDiv(max(0, top), on.step); j < coarse.height && j*on.step < top+len(weights); j++ {
				if filled[j] {
					kernel.Combine(fine.row(y), rows.row(j), weights[j*on.step-top:][:1], 0)
				}
			}
		}
	})
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
