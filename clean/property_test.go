package clean

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
)

// The portable kernels check every index, so this also shows that patches
// cover their tiles for any shape.
func TestAnyShapeEndsWithALowerResidual(t *testing.T) {
	testenv.EachLevel(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(3, 3))
		for range 20 {
			grid := sky.Grid{Width: 8 + random.IntN(200), Height: 8 + random.IntN(200), Cell: sky.Arcsec}
			psf := drawn(21+random.IntN(30), 1, ellipse(2+3*random.Float64(), 2, 180*random.Float64()))
			instrument := newConvolution(grid, psf)
			dirty := sky.NewImage(grid)
			for range 4 {
				addBlob(dirty, float64(random.IntN(grid.Width)), float64(random.IntN(grid.Height)), 1+40*random.Float64(), random.NormFloat64())
			}
			instrument.apply(dirty, dirty)
			s := Settings{
				Scales:        []float64{0, 10 * random.Float64(), 30 * random.Float64(), 80 * random.Float64()}[:1+random.IntN(4)],
				MaxComponents: 150, Gain: 0.05 + 0.4*random.Float64(), MajorGain: 1 - 0.5*random.Float64(),
			}
			got, err := Deconvolve(t.Context(), dirty, psf, func(_ context.Context, model *sky.Image) (*sky.Image, float64, error) {
				response, residual := sky.NewImage(grid), dirty.Clone()
				instrument.apply(response, model)
				addScaled(residual, response, -1)
				return residual, 0, nil
			}, s, nil)
			if err != nil {
				t.Fatal(err)
			}
			before, _ := Measure(dirty)
			if after, _ := Measure(got.Residual); !(after < before) || got.Stop == Diverged {
				t.Errorf("%+v on %+v: from %g to %g, then %s", s, grid, before, after, got.Stop)
			}
		}
	})
}
