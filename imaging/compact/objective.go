package compact

import (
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
	predicted, gradient [][]complex64
	chiSquared          float64
}

func newObjective(p Problem, plan *gridding.Plan, gains *selfcal.Options) *objective {
	f := &objective{Problem: p, plan: plan, model: sky.NewImage(p.Grid)}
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

// roots returns the variables of the prior at a flux.
func (f *objective) roots(flux float64) []float64 {
	roots := make([]float64, len(f.prior))
	for k, share := range f.prior {
		roots[k] = math.Sqrt(share * flux / f.Flux.guess())
	}
	return roots
}

func (f *objective) render(roots []float64) {
	unit := f.Flux.guess()
	for k, i := range f.pixels {
		f.model.Pix[i] = float32(unit * roots[k] * roots[k])
	}
}

// evaluate returns the objective, and fills slope with its gradient.
func (f *objective) evaluate(ctx context.Context, roots, slope []float64) (value float64, err error) {
	f.render(roots)
	if f.predicted, err = f.plan.Predict(ctx, f.model); err != nil {
		return 0, err
	}
	f.Flux.FillUnresolved(f.Observation.Data, f.predicted, complex(float32(f.Flux.Total), 0))
	var gains *selfcal.Gains
	if f.gains != nil {
		gains = f.Observation.Solve(f.predicted, *f.gains)
		f.gains.From, value = gains, gains.Penalty(*f.gains)/f.data
	}
	f.chiSquared = f.Observation.Misfit(f.predicted, gains, f.gradient) / f.data
	f.Flux.FillUnresolved(f.Observation.Data, f.gradient, 0)
	pull, err := f.plan.Adjoint(ctx, f.gradient, nil)
	if err != nil {
		return 0, err
	}

	unit, total := f.Flux.guess(), floats.Dot(roots, roots)
	fluxMisfit, fluxSlope := f.Flux.misfit(unit * total)
	divergence := 0.0
	for k, root := range roots {
		share := root * root / total
		slope[k] = math.Log(share/f.prior[k] + 1e-30)
		divergence += share * slope[k]
	}
	for k, i := range f.pixels {
		slope[k] = 2 * roots[k] * (unit*(float64(pull.Pix[i])/f.data+fluxSlope) + f.stiffness*(slope[k]-divergence)/total)
	}
	return value + f.chiSquared + fluxMisfit + f.stiffness*divergence, nil
}
