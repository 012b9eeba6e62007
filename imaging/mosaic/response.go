package mosaic

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/visage/visage/primarybeam"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

const (
	// leastResponse ends a mosaic. Below it, the dishes' models are guesses.
	leastResponse = 0.02
	// wideBand is the relative bandwidth above which imaging weights move the
	// mean frequency enough to change a beam by half a percent.
	wideBand = 0.15
)

// Is reports whether data need an [Operator]: whether they have several
// pointings, or baselines between several kinds of dish.
func Is(data *uvdata.Set) bool {
	if len(data.Pointings()) > 1 {
		return true
	}
	if len(data.DishKinds()) <= 1 {
		return false
	}
	dishes, used := data.Dishes(), map[primarybeam.Dish]bool{}
	for _, band := range data.Bands {
		for _, pair := range rowsByDishes(band.Rows, dishes) {
			used[pair.dishes[0]], used[pair.dishes[1]] = true, true
		}
	}
	return len(used) > 1
}

// Extent returns how far from the phase centre, along either axis, some
// pointing's beam is above a level. It is zero if the dishes are not known.
func Extent(data *uvdata.Set, level float64) (extent sky.Angle) {
	if dishes := data.Dishes(); dishes != nil {
		for _, p := range split(data, dishes, nil) {
			extent = max(extent, sky.Angle(max(math.Abs(p.pointing.X), math.Abs(p.pointing.Y)))+p.pattern.Radius(level))
		}
	}
	return extent
}

// PrimaryBeam returns the share of a source's flux that shows in an image of
// data that are no mosaic, under their imaging weights, or nil if the dishes are not known.
func PrimaryBeam(data *uvdata.Set, grid sky.Grid, weights [][]float32) *sky.Image {
	dishes := data.Dishes()
	if dishes == nil {
		return nil
	}
	if centre, width := data.Spectrum(); width <= wideBand*centre {
		weights = nil
	}
	var patterns []primarybeam.Pattern
	var shares []float64
	var pointing r3.Vec
	for _, p := range split(data, dishes, weights) {
		patterns, shares, pointing = append(patterns, p.pattern), append(shares, p.weight), p.pointing
	}
	return draw(primarybeam.Mean(patterns, shares), grid, r3.Vec{}, pointing)
}

// measureResponse sets the field's response from the operator's weights.
func (o *Operator) measureResponse(ctx context.Context) error {
	// The peak may lie outside the image, so the pointings' centres count too.
	var peak float64
	for _, at := range o.facets {
		var sum float64
		for k, f := range o.facets {
			gain := float64(f.pattern.AtSquare(r3.Norm2(r3.Sub(f.pointing, at.pointing))))
			sum += o.terms[k].weight * gain * gain
		}
		peak = max(peak, sum)
	}
	squares, err := o.sum(ctx, func(k int) (*sky.Image, error) {
		f, squared := o.facets[k], sky.NewImage(o.facets[k].grid)
		gain := f.gains()
		multiply(squared.Pix, gain.Pix, gain.Pix)
		f.energy, f.falloff = blas32.DDot(vector(gain.Pix), vector(gain.Pix)), falloff(gain, f.lag())
		return squared, nil
	}, peak)
	if err != nil {
		return err
	}
	if squares.Peak() < leastResponse*leastResponse {
		return errUnseen
	}
	highest := max(1, squares.Peak())
	o.response, o.inverse = squares, sky.NewImage(o.grid)
	for i, value := range squares.Pix {
		square := float64(value) / highest
		o.energy, o.response.Pix[i] = o.energy+square, 0
		if square >= leastResponse*leastResponse {
			o.response.Pix[i] = float32(math.Sqrt(square))
			o.inverse.Pix[i] = 1 / o.response.Pix[i]
		}
	}
	return nil
}
