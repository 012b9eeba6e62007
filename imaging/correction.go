package imaging

import (
	"math"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// correction scales a method's spread until their intervals hold the truth as
// often as they claim. docs/errors.md says how each was fitted.
type correction struct {
	// Each sample's departure from the mean grows by a factor that goes from
	// faint, on blank sky, to bright. The flux of that departure grows
	// by flux, and up to twice that for a sky of manyBeams or more.
	faint, bright, flux float64
}

const (
	// halfway is the brightness, over the noise, at which the factor is midway.
	halfway = 10
	// manyBeams is the area of emission at which the flux's factor is midway.
	manyBeams = 45
	// Under sparse coverage the factors grow, by this share for each unit of sidelobePower.
	perSidelobePower = 0.019
)

func (c correction) times(factor float64) correction {
	return correction{c.faint * factor, c.bright * factor, c.flux * factor}
}

// under returns the correction for the coverage whose natural PSF is given.
func (c correction) under(psf *sky.Image) correction {
	return c.times(1 + perSidelobePower*(sidelobePower(psf)-1))
}

// sidelobePower is the sum of a PSF's squares near its centre, over that in its
// main lobe: near 1 for a full uv coverage, and far more for a sparse one.
func sidelobePower(psf *sky.Image) float64 {
	const reach = 8 // beams
	beam := clean.FitBeam(psf)
	radius := int(min(reach*math.Sqrt(beam.Area(psf.Cell)), float64(min(psf.Width, psf.Height)/4)))
	var squares float64
	for _, v := range psf.Reframe(2*radius+1, 2*radius+1).Pix {
		squares += float64(v) * float64(v)
	}
	return max(1, 2*squares/beam.Area(psf.Cell))
}

// apply returns the widened posterior, given the convolution with the beam and
// the noise of an image. A pixel takes a share of its sample's extra flux in
// proportion to its own departure.
func (c correction) apply(p posterior, convolve func(*sky.Image) *sky.Image, noise float64) posterior {
	mean, widened := p.model(), posterior{mean: p.mean, samples: make([]*sky.Image, len(p.samples))}
	seen := convolve(mean)
	beams := beamsOf(mean, seen)
	c.flux *= 1 + beams*beams/(beams*beams+manyBeams*manyBeams)
	factors := seen.Pix
	for i, v := range factors {
		height := float64(v) / max(halfway*noise, math.SmallestNonzeroFloat32)
		factors[i] = float32(c.bright + (c.faint-c.bright)/(1+height*height))
	}
	parallel.For(len(p.samples), func(_, n int) {
		off := p.samples[n].Plus(-1, mean)
		wanted, size := c.flux*float64(clean.Flux(off)), 0.0
		for i := range off.Pix {
			off.Pix[i] *= factors[i]
			size += math.Abs(float64(off.Pix[i]))
		}
		extra := (wanted - float64(clean.Flux(off))) / max(size, math.SmallestNonzeroFloat32)
		for i, v := range off.Pix {
			off.Pix[i] = mean.Pix[i] + v + float32(extra*math.Abs(float64(v)))
		}
		widened.samples[n] = off
	})
	return widened
}

// beamsOf is the area that a model's emission fills, in beams: 1 for a point.
// seen is the model at the beam.
func beamsOf(model, seen *sky.Image) float64 {
	return float64(clean.Flux(model)) * float64(clean.Flux(seen)) / max(2*dot(seen, seen), math.SmallestNonzeroFloat64)
}
