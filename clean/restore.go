package clean

import (
	"math"

	"github.com/visage/visage/clean/internal/kernel"
	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

const (
	// beamReach is where the beam is cut, in FWHMs: below 3e-8 of its peak.
	beamReach = 2.5
	// A beam of up to directPixels is quicker to apply without an FFT.
	directPixels = 1000
	// A row with under one in sparseRow pixels filled is quicker a pixel at a time.
	sparseRow = 40
)

// convolution convolves images with a symmetric kernel, wrapping nothing around.
type convolution struct {
	filter *fft.Filter
	gain   []float32
}

func newConvolution(grid sky.Grid, stamp *sky.Image) *convolution {
	filter := fft.NewFilter(grid.Width, grid.Height, stamp.Width, stamp.Height)
	gain := memory.Make[float32](filter.GainLen())
	filter.Gain(gain, stamp.Pix)
	return &convolution{filter, gain}
}

func (c *convolution) apply(dst, src *sky.Image) { c.filter.Apply(dst.Pix, src.Pix, c.gain) }

// A Restorer convolves models with one beam. It is safe for concurrent use.
type Restorer struct {
	beam        *sky.Image
	convolution *convolution // nil for a small beam
}

// NewRestorer prepares for models on a grid.
func NewRestorer(grid sky.Grid, beam sky.Beam) *Restorer {
	radius := int(min(beamReach*beam.Major.In(grid.Cell)+1, float64(grid.Width+grid.Height)))
	stamp := sky.NewImage(sky.Grid{Width: 2*min(radius, grid.Width-1) + 1, Height: 2*min(radius, grid.Height-1) + 1, Cell: grid.Cell})
	sin, cos := math.Sincos(float64(beam.PA))
	for y := range stamp.Height {
		for x := range stamp.Width {
			east, north := stamp.Cosines(x, y)
			along, across := (east*sin+north*cos)/float64(beam.Major), (east*cos-north*sin)/float64(beam.Minor)
			stamp.Row(y)[x] = float32(math.Exp2(-4 * (along*along + across*across)))
		}
	}
	if stamp.Len() <= directPixels {
		return &Restorer{beam: stamp}
	}
	return &Restorer{stamp, newConvolution(grid, stamp)}
}

// Convolve turns a model in Jy/pixel into a new image in Jy/beam.
func (r *Restorer) Convolve(model *sky.Image) *sky.Image {
	image := sky.NewImage(model.Grid)
	if r.convolution != nil {
		r.convolution.apply(image, model)
		return image
	}
	dx, dy := r.beam.Width/2, r.beam.Height/2
	parallel.Chunks(model.Height, 4*rowsPerTask, func(_, first, last int) {
		padded, filled := make([]float32, model.Width+2*dx), []int(nil)
		for from := max(0, first-dy); from < min(model.Height, last+dy); from++ {
			row := model.Row(from)
			filled = filled[:0]
			eachFilled(row, func(x int) { filled = append(filled, x) })
			copy(padded[dx:], row)
			for y := max(first, from-dy); y < min(last, from+dy+1); y++ {
				if len(filled) > len(row)/sparseRow {
					kernel.Combine(image.Row(y), padded, r.beam.Row(from-y+dy), 1)
					continue
				}
				for _, x := range filled {
					lo, hi := max(0, x-dx), min(model.Width, x+dx+1)
					kernel.Combine(image.Row(y)[lo:hi], r.beam.Row(y - from + dy)[lo-x+dx:], row[x:x+1], 0)
				}
			}
		}
	})
	return image
}

// Restore returns the convolved model plus the residual.
func (r *Restorer) Restore(model, residual *sky.Image) *sky.Image {
	image := r.Convolve(model)
	addScaled(image, residual, 1)
	return image
}
