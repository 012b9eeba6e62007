package diffusion

import (
	"errors"
	"fmt"
	"slices"

	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/sky"
)

// Gridded are data that lie on the image's own Fourier grid, as in the DDRM
// paper: some modes of the orthonormal transform of an image plus white noise.
type Gridded struct {
	// Mask is not zero at the measured modes. Zero frequency is at pixel
	// (Width/2, Height/2), and the sides have no prime factor above 5. A
	// measured mode's conjugate counts as measured.
	Mask *sky.Image
	// Image holds the data. Only its measured modes are read.
	Image *sky.Image
	Noise float64 // the white noise's deviation; may be zero
	Peak  float64 // about that of the true image: the first noise level

	Support []bool // by pixel: where there may be emission; nil is everywhere

	// Eta, from 0 to 1, selects the published three-case data step, with this
	// η. Zero selects the smooth step that Visibilities use.
	Eta float64
}

// noiseFloor is the noise, over the peak, that float32 transforms leave.
const noiseFloor = 3e-5

func (g *Gridded) problem() (problem, error) {
	if g.Image == nil || g.Mask == nil {
		return problem{}, errors.New("the data need an image and a mask")
	}
	grid := g.Image.Grid
	switch {
	case g.Mask.Width != grid.Width || g.Mask.Height != grid.Height:
		return problem{}, errors.New("the mask must have the image's size")
	case fft.GoodSize(grid.Width) != grid.Width || fft.GoodSize(grid.Height) != grid.Height:
		return problem{}, fmt.Errorf("gridded data of %d × %d: the sides must have no prime factor above 5", grid.Width, grid.Height)
	case g.Support != nil && len(g.Support) != grid.Len():
		return problem{}, errors.New("the support must have the image's size")
	case !(g.Peak > 0 && g.Noise >= 0 && g.Eta >= 0 && g.Eta <= 1):
		return problem{}, errors.New("the peak must be above 0, the noise 0 or more, and eta from 0 to 1")
	}
	if !slices.ContainsFunc(g.Mask.Pix, func(v float32) bool { return v != 0 }) {
		return problem{}, errors.New("the mask measures no mode")
	}
	dirty, kernel := g.project()
	unit := max(g.Noise, noiseFloor*g.Peak)
	p := problem{grid: grid, unit: unit, support: g.Support, first: max(g.Peak/unit, firstLevel), kernel: kernel, dirty: dirty, misfit: dirty}
	p.newStep = func(c *chains) dataStep {
		if g.Eta == 0 {
			return newSmoothStep(c)
		}
		return &spectralStep{
			chains: c, eta: g.Eta, noise: g.Noise / unit, measured: c.Filter(c.shape, c.spectrum(kernel)),
			data: c.From(c.inNoiseUnits(dirty)), weights: scalars{c.Floats(weightCount)}, correction: c.batch(),
		}
	}
	return p, nil
}

// project returns the image's measured modes, and the kernel of that projection.
func (g *Gridded) project() (dirty, kernel *sky.Image) {
	gain, kernel := Projection(g.Mask)
	convolver := fft.NewConvolver(gain.Width, gain.Height, gain.Width, gain.Height)
	dirty = sky.NewImage(g.Image.Grid)
	convolver.Apply(dirty.Pix, g.Image.Pix, convolver.NewSpectrum(gain.Pix))
	return dirty, kernel
}

// Projection describes the projection onto the modes of a Gridded.Mask. The
// gain is 1 at each of them and its conjugate, with zero frequency first. The
// kernel is centred, and continued periodically to twice the sides.
func Projection(mask *sky.Image) (gain, kernel *sky.Image) {
	w, h := mask.Width, mask.Height
	gain = sky.NewImage(mask.Grid)
	for i, measured := range mask.Pix {
		if kx, ky := i%w-w/2, i/w-h/2; measured != 0 {
			gain.Row((h + ky) % h)[(w+kx)%w], gain.Row((h - ky) % h)[(w-kx)%w] = 1, 1
		}
	}
	convolver, response := fft.NewConvolver(w, h, w, h), make([]float32, w*h)
	response[0] = 1
	convolver.Apply(response, response, convolver.NewSpectrum(gain.Pix))
	kernel = sky.NewImage(sky.Grid{Width: 2 * w, Height: 2 * h})
	for i := range kernel.Pix {
		kernel.Pix[i] = response[i/(2*w)%h*w+i%w]
	}
	return gain, kernel
}
