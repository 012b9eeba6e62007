package diffusion

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/visage/visage/sky"
)

// The noise levels, in units of the data's noise. The first is high enough to
// erase CLEAN's artefacts, and too low to move a bright source, whose shape a
// start from pure noise freezes too wide.
const firstLevel, lastLevel = 10, 0.1

// A faint sky starts this far below its brightest pixel, so that it is not erased.
const peakOverFirstLevel = 10

// Visibilities are data off the grid, seen through naturally weighted images.
// With W the noise weights, H is ΣW times a convolution with PSF.
type Visibilities struct {
	PSF      *sky.Image // peaks at 1; twice as wide and high as the image
	Noise    float64    // of the dirty image, 1/√ΣW, in Jy/beam
	Start    *sky.Image // a model that fits the data roughly, such as CLEAN's, in Jy/pixel
	Residual *sky.Image // the data minus Start, in Jy/beam
	Dirty    *sky.Image // the data, in Jy/beam; only a network that is tied to their coverage needs it
	Support  []bool     // by pixel: where there may be emission; nil is everywhere

	// Emission, unless nil, is Start as the beam sees it, in Jy/beam. With sparse
	// coverage, it steers the data's pull away from blank sky.
	Emission *sky.Image

	// Slack, unless nil, is about how far each pixel may depart from what the
	// prior allows, in Jy/pixel and with either sign. A bright point between
	// pixels needs that, since its neighbours must ring.
	Slack *sky.Image

	// NoiseOf, unless nil, returns the noise that a residual image shows. UCoS
	// lowers Noise to that, once it has found a better model than Start.
	NoiseOf func(residual *sky.Image) float64

	// Refresh returns the residual image of a model. It is needed in a wide
	// field, where H is only nearly a convolution, and is otherwise nil.
	Refresh func(ctx context.Context, model *sky.Image) (*sky.Image, error)
}

func (v *Visibilities) problem() (problem, error) {
	if v.Start == nil || v.Residual == nil || v.PSF == nil {
		return problem{}, errors.New("the data need a PSF, a start and its residual")
	}
	grid := v.Start.Grid
	elsewhere := func(image *sky.Image) bool { return image != nil && image.Grid != grid }
	switch {
	case elsewhere(v.Residual) || elsewhere(v.Dirty) || elsewhere(v.Emission) || elsewhere(v.Slack) || v.Support != nil && len(v.Support) != grid.Len():
		return problem{}, errors.New("the residual, the dirty image, the emission, the slack and the support must have the start's grid")
	case v.PSF.Width < 2*grid.Width-1 || v.PSF.Height < 2*grid.Height-1:
		return problem{}, errors.New("the PSF must have twice the image's sides")
	case !(v.Noise > 0 && v.Noise <= math.MaxFloat32):
		return problem{}, errors.New("the noise must be above zero")
	}
	return problem{
		grid: grid, unit: v.Noise, start: v.Start, support: v.Support,
		first:  min(firstLevel, max(1, float64(slices.Max(v.Start.Pix))/v.Noise/peakOverFirstLevel)),
		kernel: v.PSF, dirty: v.Dirty, misfit: v.Residual, refresh: v.Refresh, noiseOf: v.NoiseOf, hints: hints{v.Emission, v.Slack}, newStep: newSmoothStep,
	}, nil
}
