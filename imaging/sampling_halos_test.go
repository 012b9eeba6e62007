package imaging

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
)

// haloed returns halos under a PSF that is gain at one pixel, and n samples that all equal a model of 1 Jy.
func haloed(fwhm, gain, noise float64, n int) (halos, posterior) {
	round := func(width float64) sky.Beam {
		return sky.Beam{Major: sky.Angle(width) * sky.Arcsec, Minor: sky.Angle(width) * sky.Arcsec}
	}
	model := sky.NewImage(sky.Grid{Width: 48, Height: 48, Cell: sky.Arcsec})
	model.Row(24)[24] = 1
	model = clean.NewRestorer(model.Grid, round(fwhm)).Convolve(model)
	p := posterior{mean: fits.Scaled(model, 1/float64(clean.Flux(model)))}
	for range n {
		p.samples = append(p.samples, p.mean.Clone())
	}
	blur := func(dst, src []float32) {
		for i, v := range src {
			dst[i] = float32(gain) * v
		}
	}
	return halos{beam: round(3), seed: 1, blur: blur, noise: noise}, p
}

func TestHalosRecoverSmoothEmission(t *testing.T) {
	h, p := haloed(8, 1, 1e-6, 2)
	_, wide := haloed(14, 1, 0, 0)
	truth := p.mean.Plus(0.1, wide.mean)
	h.addTo(p, truth.Plus(-1, p.mean))
	for _, image := range append(p.samples, p.mean) {
		within(t, "the flux", float64(clean.Flux(image)), 1.1, 0.003)
	}
}

func TestUnseenHalosKeepTheirPrior(t *testing.T) {
	h, p := haloed(8, 0, 1, 400)
	var variance float64
	for _, shape := range h.shapesOf(p.mean) {
		variance += math.Pow(float64(clean.Flux(shape)), 2)
	}
	h.addTo(p, sky.NewImage(p.mean.Grid))
	var fluxes []float64
	for _, sample := range p.samples {
		fluxes = append(fluxes, float64(clean.Flux(sample)))
	}
	within(t, "the mean's flux", float64(clean.Flux(p.mean)), 1, 1e-5)
	within(t, "the samples' deviation over the prior's", stat.StdDev(fluxes, nil)/math.Sqrt(variance), 1, 0.1)
}

func TestHalosKeepToTheMaskAndToPositivePixels(t *testing.T) {
	h, p := haloed(8, 1, 1e-6, 2)
	before := p.mean.Clone()
	h.allowed = append(make([]bool, 48*20), slices.Repeat([]bool{true}, 48*28)...)
	h.addTo(p, &sky.Image{Grid: before.Grid, Pix: slices.Repeat([]float32{-1e-4}, before.Len())})
	if flux := clean.Flux(p.mean); !(flux < 0.99) || slices.Min(p.mean.Pix) < -1e-8 || !slices.Equal(p.samples[0].Pix[:48*20], before.Pix[:48*20]) {
		t.Errorf("the flux is %s, the least pixel %g, or the samples change outside the mask", flux, slices.Min(p.mean.Pix))
	}
}

func TestAPointHasNoHalo(t *testing.T) {
	h, p := haloed(0.5, 0, 1, 2)
	h.addTo(p, sky.NewImage(p.mean.Grid))
	within(t, "a sample's flux", float64(clean.Flux(p.samples[0])), 1, 1e-4)
}
