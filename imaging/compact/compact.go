// Package compact fits a positive, compact image to the visibilities of a
// sparse array, with or without its station gains. Such an array leaves CLEAN
// too much freedom: the fit says where the emission lies, and gives
// self-calibration a start that assumes no shape.
package compact

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/sky"
)

// stiffnesses take a fit from a smooth image to a close one. Each is the
// weight of the entropy in one stage, for each real datum.
var stiffnesses = []float64{3, 1, 0.3, 0.3, 0.3}

const (
	// evaluations of the objective in each stage.
	evaluations = 80
	// Each stage's prior has this share of its flux spread evenly.
	blankShare = 0.001
	// areaCost is what an e-fold of the emission's area costs, in χ² per datum.
	areaCost = 0.3
	// Those weights hold for data with this much signal, in χ² per datum, and
	// fall with it below that, but never to less than leastWeight in all.
	brightSignal, leastWeight = 20, 30
)

// Problem is what to fit.
type Problem struct {
	Observation *selfcal.Observation
	Grid        sky.Grid
	Fringe      sky.Angle // the finest
	Support     []bool    // by pixel: where there may be emission; nil is everywhere
	Flux        Flux
}

// Fit is an image that fits a Problem.
type Fit struct {
	Problem
	Model *sky.Image // in Jy/pixel
	// ChiSquared is per real datum, after the gains.
	ChiSquared float64
	// Cost ranks the fits of one problem: it adds the gains' and the flux's
	// misfits to χ², and the area of the emission.
	Cost float64

	gains      *selfcal.Options
	brightness float64 // up to 1: the factor on all that is weighed against χ²
}

// Start returns a round Gaussian on the problem's grid, of some fringes' FWHM
// and at an offset from the centre.
func (p Problem) Start(fringes float64, east, north sky.Angle) *sky.Image {
	start := sky.NewImage(p.Grid)
	for i := range start.Pix {
		l, m := p.Grid.Cosines(i%p.Grid.Width, i/p.Grid.Width)
		distance := math.Hypot(l-float64(east), m-float64(north)) / (fringes * float64(p.Fringe))
		start.Pix[i] = float32(math.Exp2(-4 * min(distance*distance, 20)))
	}
	return start
}

// Blur returns a model convolved with a Gaussian of one fringe: a start near it.
func (p Problem) Blur(model *sky.Image) *sky.Image { return blur(model, p.Fringe) }

func blur(model *sky.Image, fwhm sky.Angle) *sky.Image {
	return clean.NewRestorer(model.Grid, sky.Beam{Major: fwhm, Minor: fwhm}).Convolve(model)
}

// Solve fits an image from a start of any flux. Unless gains is nil, it solves
// them anew for each image that it tries, so that only closure quantities and
// the gains' priors steer it.
//
// Each stage minimises χ² less the entropy relative to the blurred image of
// the stage before. So flux gathers where the data want it, in any shape.
func (p Problem) Solve(ctx context.Context, start *sky.Image, gains *selfcal.Options) (*Fit, error) {
	plan, err := gridding.NewPlan(p.Observation.Data.Bands, p.Grid, gridding.Options{Accuracy: gridding.BestAccuracy})
	if err != nil {
		return nil, err
	}
	f := newObjective(p, plan, gains)
	prior, flux := start, p.Flux.guess()
	brightness := min(1, max((p.NullChiSquared()-1)/brightSignal, leastWeight/f.data))
	var variables []float64
	for _, stiffness := range stiffnesses {
		f.setPrior(prior, brightness*stiffness)
		if variables, err = minimise(ctx, f, f.start(flux)); err != nil {
			return nil, err
		}
		f.render(variables)
		prior, flux = p.Blur(f.model), float64(clean.Flux(f.model))
	}
	f.setPrior(prior, 0)
	cost, err := f.evaluate(ctx, variables, make([]float64, len(variables)))
	if err != nil {
		return nil, err
	}
	for _, share := range f.prior {
		cost -= brightness * areaCost * share * math.Log(share)
	}
	p.Flux.Total = f.total
	return &Fit{Problem: p, Model: f.model, ChiSquared: f.chiSquared, Cost: cost, gains: gains, brightness: brightness}, nil
}

// minimise returns the lowest point that L-BFGS meets. A line search that
// fails has met the rounding of the transform, and ends the stage.
func minimise(ctx context.Context, f *objective, from []float64) ([]float64, error) {
	var failure error
	best, lowest := slices.Clone(from), math.Inf(1)
	gradient := make([]float64, len(from))
	problem := optimize.Problem{
		Func: func(x []float64) (value float64) {
			if value, failure = f.evaluate(ctx, x, gradient); failure == nil && value < lowest {
				lowest = value
				copy(best, x)
			}
			return value
		},
		Grad:   func(dst, _ []float64) { copy(dst, gradient) }, // this line search asks for both at each point
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, failure },
	}
	settings := &optimize.Settings{FuncEvaluations: evaluations, Converger: &optimize.FunctionConverge{Absolute: 1e-3, Iterations: 10}}
	_, _ = optimize.Minimize(problem, from, settings, &optimize.LBFGS{Store: 8, Linesearcher: &optimize.MoreThuente{}})
	return best, failure
}

// NullChiSquared returns χ² per real datum of an empty sky.
func (p Problem) NullChiSquared() float64 {
	var sum, data float64
	for _, band := range p.Observation.Data.Bands {
		for i, v := range band.Vis {
			if weight := band.Weight[i]; weight > 0 {
				sum, data = sum+float64(weight*(real(v)*real(v)+imag(v)*imag(v))), data+2
			}
		}
	}
	return sum / data / p.Observation.Variance
}
