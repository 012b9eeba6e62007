package diffusion

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/visage/visage/sky"
)

// A PSF of one pixel makes the residual of a model plain to see.
func TestACroppedSourceStaysWhereItIs(t *testing.T) {
	const x0, y0, peak = 250, 20, 40
	grid := sky.Grid{Width: 320, Height: 280}
	truth, psf, support := sky.NewImage(grid), sky.NewImage(sky.Grid{Width: 640, Height: 560}), make([]bool, grid.Len())
	psf.Row(280)[320] = 1
	for i := range truth.Pix {
		r := math.Hypot(float64(i%grid.Width-x0), float64(i/grid.Width-y0))
		truth.Pix[i], support[i] = float32(peak*math.Exp(-r*r/18)), r < 16
	}
	data := &Visibilities{PSF: psf, Noise: 1, Start: sky.NewImage(grid), Residual: truth, Support: support}
	data.Refresh = func(_ context.Context, model *sky.Image) (*sky.Image, error) { return truth.Plus(-1, model), nil }
	if part := must(builtInSampler(8).problemOf(data, 1)).grid; part.Len() > grid.Len()/8 {
		t.Errorf("it samples %d × %d pixels", part.Width, part.Height)
	}
	mean, images := drawPosterior(t, builtInUCoS(), data, 1)
	if err := builtInSampler(20).Sample(t.Context(), data, 1, func(sample *sky.Image) { images = append(images, sample) }); err != nil {
		t.Fatal(err)
	}
	for n, image := range append(images, mean) {
		if off := image.Plus(-1, truth).Pix; image.Grid != grid || !(max(slices.Max(off), -slices.Min(off)) < peak/10) {
			t.Errorf("image %d is %+v, and off by %g to %g", n, image.Grid, slices.Min(off), slices.Max(off))
		}
	}
}
