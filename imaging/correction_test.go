package imaging

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/sky"
)

func TestACorrectionScalesTheFluxOfEachDeparture(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string) *sky.Image {
			return &sky.Image{Grid: sky.Grid{Width: 3, Height: 2}, Pix: rapid.SliceOfN(rapid.Float32Range(0, 10), 6, 6).Draw(t, name)}
		}
		p := posterior{mean: draw("mean"), samples: []*sky.Image{draw("sample")}}
		c := correction{faint: rapid.Float64Range(1, 3).Draw(t, "faint"), bright: rapid.Float64Range(1, 3).Draw(t, "bright"), flux: rapid.Float64Range(1, 3).Draw(t, "flux")}
		forArea := 2 - 1/(1+math.Pow(beamsOf(p.mean, p.mean)/manyBeams, 2))
		before, after := p.samples[0].Plus(-1, p.mean), c.apply(p, (*sky.Image).Clone, 0.5).samples[0].Plus(-1, p.mean)
		if got, want := float64(clean.Flux(after)), c.flux*forArea*float64(clean.Flux(before)); math.Abs(got-want) > 1e-4 {
			t.Fatalf("the departure's flux is %g, want %g", got, want)
		}
		c.flux = c.faint / forArea // and with so much noise, each pixel is faint
		if off := c.apply(p, (*sky.Image).Clone, 1e9).samples[0].Plus(-1, p.mean).Plus(float32(-c.faint), before); off.Peak() > 1e-4 {
			t.Fatalf("a pixel is off by %g", off.Peak())
		}
	})
}

func TestSidelobesRaiseACorrection(t *testing.T) {
	psf := sky.NewImage(sky.Grid{Width: 200, Height: 200, Cell: sky.Arcsec})
	restorer := clean.NewRestorer(psf.Grid, sky.Beam{Major: 6 * sky.Arcsec, Minor: 4 * sky.Arcsec})
	c := correction{faint: 1}
	psf.Row(100)[100] = 1
	within(t, "the factor under a Gaussian", c.under(restorer.Convolve(psf)).faint, 1, 1e-3)
	psf.Row(100)[80], psf.Row(100)[120] = 0.5, 0.5
	within(t, "the factor with two sidelobes", c.under(restorer.Convolve(psf)).faint, 1+perSidelobePower/2, 1e-3)
}

func TestEachSeparatePointFillsOneBeam(t *testing.T) {
	model := sky.NewImage(sky.Grid{Width: 90, Height: 30, Cell: sky.Arcsec})
	model.Row(15)[15], model.Row(15)[45], model.Row(15)[75] = 2, 2, 2
	within(t, "the area", beamsOf(model, clean.NewRestorer(model.Grid, sky.Beam{Major: 6 * sky.Arcsec, Minor: 4 * sky.Arcsec}).Convolve(model)), 3, 1e-3)
}
