package clean_test

import (
	"math"
	"testing"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/sky"
)

func TestSmoothingGivesTheImageOfTheWiderBeam(t *testing.T) {
	model := sky.NewImage(sky.Grid{Width: 70, Height: 51, Cell: sky.Arcsec})
	model.Row(20)[30], model.Row(28)[41] = 1, -0.5
	from := sky.Beam{Major: 6 * sky.Arcsec, Minor: 4 * sky.Arcsec, PA: 30 * sky.Degree}
	for _, to := range []sky.Beam{{Major: 6.02 * sky.Arcsec, Minor: 4 * sky.Arcsec, PA: 30 * sky.Degree}, {Major: 12 * sky.Arcsec, Minor: 7 * sky.Arcsec, PA: -50 * sky.Degree}} {
		image := clean.NewRestorer(model.Grid, from).Convolve(model)
		image.Pix[0] = float32(math.NaN())
		clean.Smooth(image, from, to)
		for i, want := range clean.NewRestorer(model.Grid, to).Convolve(model).Pix {
			if got := float64(image.Pix[i]); math.IsNaN(got) != (i == 0) || math.Abs(got-float64(want)) > 1e-5 {
				t.Fatalf("to %v, pixel %d is %g, want %g", to, i, got, want)
			}
		}
	}
}
