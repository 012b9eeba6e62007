package clean

import (
	"math"

	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/sky"
)

// beamReach is where the beam is cut, in FWHMs: below 3e-8 of its peak.
const beamReach = 2.5

// convolution convolves images with a symmetric kernel, wrapping nothing around.
type convolution struct {
	convolver *fft.Convolver
	spectrum  *fft.Spectrum
}

func newConvolution(grid sky.Grid, kernel *sky.Image) *convolution {
	width := fft.GoodSize(grid.Width + min(grid.Width, kernel.Width/2+1))
	height := fft.GoodSize(grid.Height + min(grid.Height, kernel.Height/2+1))
	convolver := fft.NewConvolver(grid.Width, grid.Height, width, height)
	return &convolution{convolver, convolver.NewSpectrum(fft.KernelGain(kernel.Pix, kernel.Width, kernel.Height, width, height))}
}

func (c *convolution) apply(dst, src *sky.Image) { c.convolver.Apply(dst.Pix, src.Pix, c.spectrum) }

// A Restorer convolves models with one beam. It is safe for concurrent use.
type Restorer struct{ beam *convolution }

// NewRestorer prepares for models on a grid.
func NewRestorer(grid sky.Grid, beam sky.Beam) *Restorer {
	radius := int(min(beamReach*beam.Major.In(grid.Cell)+1, float64(grid.Width+grid.Height)))
	kernel := sky.NewImage(sky.Grid{Width: 2*min(radius, grid.Width-1) + 1, Height: 2*min(radius, grid.Height-1) + 1, Cell: grid.Cell})
	sin, cos := math.Sincos(float64(beam.PA))
	for y := range kernel.Height {
		for x := range kernel.Width {
			east, north := kernel.Cosines(x, y)
			along, across := (east*sin+north*cos)/float64(beam.Major), (east*cos-north*sin)/float64(beam.Minor)
			kernel.Row(y)[x] = float32(math.Exp2(-4 * (along*along + across*across)))
		}
	}
	return &Restorer{newConvolution(grid, kernel)}
}

// Convolve turns a model in Jy/pixel into a new image in Jy/beam.
func (r *Restorer) Convolve(model *sky.Image) *sky.Image {
	image := sky.NewImage(model.Grid)
	r.beam.apply(image, model)
	return image
}

// Restore returns the convolved model plus the residual.
func (r *Restorer) Restore(model, residual *sky.Image) *sky.Image {
	image := r.Convolve(model)
	addScaled(image, residual, 1)
	return image
}
