package gridding_test

import (
	"context"
	"fmt"
	"log"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// Observe a point source with three baselines, and image it.
func Example() {
	ctx, grid := context.Background(), sky.Grid{Width: 64, Height: 64, Cell: sky.Arcsec}
	bands := []uvdata.Band{{
		Freq:   []float64{1.4e9},
		Rows:   []uvdata.Row{{U: 900, V: 4100, W: 300}, {U: -5200, V: 700, W: -80}, {U: 4300, V: -4800, W: -220}},
		Weight: []float32{1, 1, 2},
	}}
	model := sky.NewImage(grid)
	model.Row(36)[23] = 2 // Jy, 9 cells east and 4 north

	plan, err := gridding.NewPlan(bands, grid, gridding.Options{})
	if err != nil {
		log.Fatal(err)
	}
	vis, err := plan.Predict(ctx, model)
	if err != nil {
		log.Fatal(err)
	}
	bands[0].Vis = vis[0]

	operator, err := gridding.NewOperator(bands, grid, gridding.Weighting{Scheme: gridding.Briggs}, gridding.Options{})
	if err != nil {
		log.Fatal(err)
	}
	dirty, err := operator.Dirty(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fit, err := operator.Fit(ctx, model)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f Jy/beam, χ² %.3f\n", dirty.At(23, 36), fit.Sum)
	// Output: 2.000 Jy/beam, χ² 0.000
}
