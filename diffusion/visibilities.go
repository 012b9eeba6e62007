package diffusion

import (
	"context"
	"errors"
	"math"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/sky"
)

// Visibilities are data off the grid, seen through naturally weighted images.
// With W the noise weights, H is ΣW times a convolution with PSF.
type Visibilities struct {
	PSF      *sky.Image // peaks at 1; twice as wide and high as the image
	Noise    float64    // of the dirty image, 1/√ΣW, in Jy/beam
	Start    *sky.Image // a model that fits the data roughly, such as CLEAN's, in Jy/pixel
	Residual *sky.Image // the data minus Start, in Jy/beam
	Support  []bool     // by pixel: where there may be emission; nil is everywhere

	Cores []bool
	// Refresh returns the residual image of a model. It is needed in a wide
	// field, where H is only nearly a convolution, and is otherwise nil.
	Refresh func(ctx context.Context, model *sky.Image) (*sky.Image, error)
}

func (v *Visibilities) problem() (problem, error) {
	grid := v.Start.Grid
	if v.Residual.Grid != grid || v.PSF.Width < 2*grid.Width-1 || v.PSF.Height < 2*grid.Height-1 {
		return problem{}, errors.New("the residual must have the start's grid, and the PSF twice its sides")
	}
	if !(v.Noise > 0 && v.Noise <= math.MaxFloat32) {
		return problem{}, errors.New("the noise must be above zero")
	}
	var normal device.Spectrum
	peak := math.Abs(float64(slicesMax(v.Start.Pix))) / v.Noise
	return problem{
		grid: grid, unit: v.Noise, start: v.Start, support: v.Support, first: T.First * math.Pow(max(1, peak/100), T.Pow), last: T.Last,
		newStep: func(c *chains) dataStep {
			normal = c.spectrum(v.PSF)
			step := newSmoothStep(c, normal, v.Residual, v.Cores)
			step.refresh = v.Refresh
			return step
		},
	}, nil
}

func slicesMax(p []float32) (m float32) {
	for _, v := range p {
		m = max(m, v)
	}
	return m
}

// spectrum is the filter that convolves with a centred kernel, and wraps
// nothing from the image around.
func (c *chains) spectrum(kernel *sky.Image) device.Spectrum {
	width := fft.GoodSize(max(c.shape.Width, 2*c.grid.Width-1))
	height := fft.GoodSize(max(c.shape.Height, 2*c.grid.Height-1))
	return device.Spectrum{Width: width, Height: height, Gain: fft.KernelGain(kernel.Pix, kernel.Width, kernel.Height, width, height)}
}
