package clean_test

import (
	"context"
	"fmt"
	"log"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/sky"
)

// This instrument only blurs by a Gaussian. For an interferometer, the operator
// would go through the visibilities, as package imaging does.
func ExampleDeconvolve() {
	grid := sky.Grid{Width: 64, Height: 64, Cell: sky.Arcsec}
	blur := clean.NewRestorer(grid, sky.Beam{Major: 5 * sky.Arcsec, Minor: 3 * sky.Arcsec})
	point, truth := sky.NewImage(grid), sky.NewImage(grid)
	point.Row(32)[32], truth.Row(40)[20] = 1, 2.5
	psf, dirty := blur.Convolve(point), blur.Convolve(truth)

	operator := func(_ context.Context, model *sky.Image) (*sky.Image, float64, error) {
		residual := blur.Convolve(model)
		for i, v := range residual.Pix {
			residual.Pix[i] = dirty.Pix[i] - v
		}
		return residual, 0, nil
	}
	settings := clean.Settings{MaxComponents: 1000, Gain: 0.1, MajorGain: 0.8, Threshold: 0.001}
	result, err := clean.Deconvolve(context.Background(), dirty, psf, operator, settings, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f Jy; %s\n", result.Model.At(20, 40), result.Stop)
	// Output: 2.50 Jy; the residual reached the threshold
}
