package imaging

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/sky"
)

func TestBinsAreAdjointAndKeepFluxAndCentre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := bins{rapid.IntRange(2, 4).Draw(t, "side"), sky.Grid{Width: rapid.IntRange(12, 21).Draw(t, "width"), Height: rapid.IntRange(12, 21).Draw(t, "height")}}
		draw := func(g sky.Grid) *sky.Image {
			return &sky.Image{Grid: g, Pix: rapid.SliceOfN(rapid.Float32Range(0, 1), g.Len(), g.Len()).Draw(t, "pixels")}
		}
		image, binned := draw(b.fine), draw(b.coarse(b.fine))
		if there, back := dot(b.expand(binned), image), dot(binned, b.reduce(image)); math.Abs(there-back) > 1e-4 {
			t.Fatalf("the products are %g and %g", there, back)
		}
		clear(binned.Pix)
		binned.Row(binned.Height / 2)[binned.Width/2] = 1
		if point := b.expand(binned); math.Abs(float64(clean.Flux(point))-1) > 1e-6 || float64(point.At(point.Width/2, point.Height/2)) != point.Peak() {
			t.Fatalf("a central bin becomes %v", point.Pix)
		}
	})
}

func TestUCoSDoesNotDependOnAFineCell(t *testing.T) {
	data := toyData(0.1, toySource{east: 12, north: -8, flux: 0.3, fwhm: 12})
	at := func(size int, cell sky.Angle) (peak, std float64) {
		s := samplerSettings("ucos", size, cell)
		s.Beam = sky.Beam{Major: 4 * sky.Arcsec, Minor: 4 * sky.Arcsec}
		r := mustSample(t, data, s).Final()
		within(t, "the flux", float64(r.Flux), 0.3, 0.015)
		within(t, "χ²", r.ChiSquared, 1, 0.02)
		return valueAt(r.Image.Plus(-1, r.Residual), 12*sky.Arcsec, -8*sky.Arcsec), valueAt(r.ImageStd, 12*sky.Arcsec, -8*sky.Arcsec)
	}
	coarse, std := at(96, 0.8*sky.Arcsec)
	fine, _ := at(288, 0.8*sky.Arcsec/3)
	within(t, "the peak with a third of the cell", fine, coarse, max(std, 0.01*coarse))
}

func TestAPointKeepsItsFineCells(t *testing.T) {
	result := mustSample(t, toyData(0.8, toySource{east: 8.4, north: -7.6, flux: 1}), samplerSettings("ucos", 128, 0.4*sky.Arcsec))
	if r := result.Final(); !(r.ResidualPeak < 5*r.ResidualRMS) {
		t.Errorf("the residual peaks at %.1f times its rms", r.ResidualPeak/r.ResidualRMS)
	}
}
