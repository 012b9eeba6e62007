package imaging

import (
	"context"
	"math"
	"slices"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/imaging/compact"
	"github.com/visage/visage/sky"
)

// CLEAN starts from a compact fit only if the data's χ² with no model is this
// much higher. A fainter source's fit shows its prior more than its shape.
const brightFit = 3

// Nor does it if this share of the flux lies within one fringe: CLEAN is better at points.
const pointShare = 0.7

// adoptFit fits again on the job's own pixels, and takes from that the mask,
// unless the user gave one, the extended flux, and CLEAN's start. It returns the model.
func (j *job) adoptFit(ctx context.Context, fit *compact.Fit, p *prepared) (*sky.Image, error) {
	j.sky = newSkyModel(j.data, p.variance)
	// CLEAN can fit so few data far below their noise, so its residuals do not measure that.
	j.Confined, j.NoiseScales = true, slices.Repeat([]float64{1 / p.variance}, len(j.data.Bands))

	side := 2 * int(math.Ceil(float64(fit.Grid.Width)/2*fit.Grid.Cell.In(j.Grid.Cell)))
	middle := sky.Grid{Width: min(side, j.Grid.Width), Height: min(side, j.Grid.Height), Cell: j.Grid.Cell}
	support := compact.Resample(fit.Support, fit.Grid, middle)
	if j.mask != nil {
		for i, allowed := range compact.Resample(j.mask, j.Grid, middle) {
			support[i] = support[i] && allowed
		}
	} else {
		j.mask = compact.Resample(support, middle, j.Grid)
	}
	if j.Grid.Cell <= 2*j.coverage.cell() && slices.Contains(support, true) {
		var err error
		if fit, err = fit.Regridded(ctx, middle, support); err != nil {
			return nil, err
		}
		resolved := fit.Blur(fit.Model).Peak() < pointShare*float64(clean.Flux(fit.Model))
		if resolved && fit.NullChiSquared() > fit.ChiSquared+brightFit && j.parts == nil && j.settings.Taper == (Taper{}) {
			j.start = fit.Model.Reframe(j.Grid.Width, j.Grid.Height)
		}
	}
	j.sky.flux, j.sky.extended = fit.Flux, fit.Flux.Extended(float64(clean.Flux(fit.Model)))
	j.ExtendedFlux = sky.Flux(j.sky.extended)
	return fit.Model, nil
}

// majorCyclesFromStart cleans what the job's start leaves of the data. Each of its pixels counts as a component.
func (j *job) majorCyclesFromStart(ctx context.Context, multiscale bool) (*clean.Result, gridding.Fit, error) {
	rest, result := *j, *j.Result
	rest.Result, rest.start, rest.operator = &result, nil, offsetOperator{j.operator, j.start, 1}
	var err error
	if rest.Dirty, _, err = j.operator.Residual(ctx, j.start); err != nil {
		return nil, gridding.Fit{}, err
	}
	found, fit, err := rest.majorCycles(ctx, multiscale)
	if err != nil {
		return nil, fit, err
	}
	found.Model = found.Model.Plus(1, j.start)
	j.components = rest.components
	for i, v := range j.start.Pix {
		if v != 0 {
			found.Components++
			j.components = append(j.components, clean.Component{X: i % j.Grid.Width, Y: i / j.Grid.Width, Flux: []float64{float64(v)}})
		}
	}
	if found.Stop == clean.OnlyNoise {
		found.Stop = clean.ReachedThreshold
	}
	return found, fit, nil
}
