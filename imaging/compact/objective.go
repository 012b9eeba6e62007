package compact

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/sky"
)

// objective is χ² per real datum, plus the stiffness times the image's
// Kullback-Leibler divergence from the prior. Its variables are the square
// roots of the pixels within the support, in units of the guessed flux: that
// keeps the image positive, and lets bright pixels move fastest.
//
// The last variable is the flux that baselines within a site see, over the
// measured one. That holds their gains' errors, so it is free if they are.
type objective struct {
	Problem
	plan   *gridding.Plan
	gains  *selfcal.Options // nil if they are all 1
	pixels []int            // of the variables
	data   float64          // the number of real data

	prior     []float64 // sums to 1
	stiffness float64

	// Of the latest image.
	model               *sky.Image
	total               float64 // the flux within a site, in Jy
	predicted, gradient [][]complex64
	chiSquared          float64
}

func newObjective(p Problem, plan *gridding.Plan, gains *selfcal.Options) *objective {
	f := &objective{Problem: p, plan: plan, model: sky.NewImage(p.Grid), total: p.Flux.Total}
	if gains != nil {
		f.gains = new(*gains)
	}
	for i := range p.Grid.Len() {
		if p.Support == nil || p.Support[i] {
			f.pixels = append(f.pixels, i)
		}
	}
	for _, band := range p.Observation.Data.Bands {
		f.gradient = append(f.gradient, make([]complex64, len(band.Vis)))
		for _, weight := range band.Weight {
			if weight > 0 {
				f.data += 2
			}
		}
	}
	f.prior = make([]float64, len(f.pixels))
	return f
}

func (f *objective) setPrior(image *sky.Image, stiffness float64) {
	for k, i := range f.pixels {
		f.prior[k] = max(1e-30, float64(image.Pix[i]))
	}
	floats.Scale((1-blankShare)/floats.Sum(f.prior), f.prior)
	floats.AddConst(blankShare/float64(len(f.prior)), f.prior)
	f.stiffness = stiffness
}

// start returns the variables of the prior at a flux.
func (f *objective) start(flux float64) []float64 {
	variables := make([]float64, len(f.prior)+1)
	for k, share := range f.prior {
		variables[k] = math.Sqrt(share * flux / f.Flux.guess())
	}
	variables[len(f.prior)] = f.total / cmp.Or(f.Flux.Total, 1)
	return variables
}

func (f *objective) render(variables []float64) {
	unit := f.Flux.guess()
	for k, i := range f.pixels {
		f.model.Pix[i] = float32(unit * variables[k] * variables[k])
	}
	f.total = f.Flux.Total * variables[len(f.pixels)]
}

// evaluate returns the objective, and fills slope with its gradient.
func (f *objective) evaluate(ctx context.Context, variables, slope []float64) (value float64, err error) {
	f.render(variables)
	if f.predicted, err = f.plan.Predict(ctx, f.model); err != nil {
		return 0, err
	}
	f.Flux.fillUnresolved(f.Observation.Data, f.predicted, complex(float32(f.total), 0))
	var gains *selfcal.Gains
	if f.gains != nil {
		gains = f.Observation.Solve(f.predicted, *f.gains)
		f.gains.From, value = gains, gains.Penalty(*f.gains)/f.data
	}
	f.chiSquared = f.Observation.Misfit(f.predicted, gains, f.gradient) / f.data
	last := len(f.pixels)
	if slope[last] = 0; f.gains != nil && f.gains.AmplitudeErrors != nil {
		f.Flux.eachUnresolved(f.Observation.Data, func(b, i int) { slope[last] += float64(real(f.gradient[b][i])) * f.Flux.Total / f.data })
	}
	f.Flux.fillUnresolved(f.Observation.Data, f.gradient, 0)
	pull, err := f.plan.Adjoint(ctx, f.gradient, nil)
	if err != nil {
		return 0, err
	}

	roots := variables[:last]
	unit, squares := f.Flux.guess(), floats.Dot(roots, roots)
	fluxMisfit, fluxSlope := f.Flux.misfit(unit * squares)
	divergence := 0.0
	for k, root := range roots {
		share := root * root / squares
		slope[k] = math.Log(share/f.prior[k] + 1e-30)
		divergence += share * slope[k]
	}
	for k, i := range f.pixels {
		slope[k] = 2 * roots[k] * (unit*(float64(pull.Pix[i])/f.data+fluxSlope) + f.stiffness*(slope[k]-divergence)/squares)
	}
	return value + f.chiSquared + fluxMisfit + f.stiffness*divergence, nil
}
