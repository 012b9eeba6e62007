package imaging

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging/metrics"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/sparse"
)

const (
	// exactNoise is the noise, over the dirty peak, that stands for none.
	exactNoise = 1e-5
	// A search for a best setting ends once the error is pastBest times its least.
	pastBest = 2
)

// dirtyView is data under one weighting, as the baselines see them.
type dirtyView struct {
	dirty    *sky.Image
	noise    float64 // of the dirty image
	settings Settings

	clean    func(ctx context.Context, s Settings) (*clean.Result, error)
	normal   func(ctx context.Context) (sparse.Operator, error)
	residual residualFunc // nil if normal is exact
}

// closest keeps, of one method's models, the one closest to the truth.
type closest struct {
	truth *sky.Image
	clamp bool // to [0, 1], as in the DDRM paper

	model   *sky.Image
	mse     float64
	elapsed time.Duration
}

// enter takes a model that took so long to make, and returns its error.
func (c *closest) enter(model *sky.Image, elapsed time.Duration) (mse float64) {
	model = model.Clone()
	if c.clamp {
		for i, v := range model.Pix {
			model.Pix[i] = min(1, max(0, v))
		}
	}
	if mse = metrics.MSE(model, c.truth); c.model == nil || mse < c.mse {
		c.model, c.mse, c.elapsed = model, mse, elapsed
	}
	return mse
}

// enterSmoothed enters a model as it is and at its best smoothing.
func (c *closest) enterSmoothed(model *sky.Image, elapsed time.Duration) (mse float64) {
	return min(c.enter(model, elapsed), c.enter(BestSmoothing(model, c.truth), elapsed))
}

// runBaseline enters a method's models for a range of its settings.
func runBaseline(ctx context.Context, data observation, t Trial, best *closest) error {
	v, err := data.view(ctx, t.Weight)
	if err != nil {
		return err
	}
	if !(v.dirty.Peak() > 0) {
		best.enter(sky.NewImage(v.dirty.Grid), 0)
		return nil
	}
	if t.Method == "l1" || t.Method == "iuwt" {
		return v.trySparse(ctx, t.Method, best)
	}
	return v.tryClean(ctx, t.Method, best)
}

// tryClean enters CLEAN at several depths.
func (v *dirtyView) tryClean(ctx context.Context, method string, best *closest) error {
	s := v.settings
	s.Method, s.Threshold = method, sky.Flux(exactNoise*v.dirty.Peak())
	depths := [][2]float64{{s.AutoMask, s.AutoThreshold}, {3, 0.3}, {0, 3}}
	if v.noise == 0 { // the sidelobes are the only noise
		depths[1] = [2]float64{0, 0}
		s.Niter = min(s.Niter, 10*v.dirty.Len())
	}
	for _, depth := range depths {
		s.AutoMask, s.AutoThreshold = depth[0], depth[1]
		started := time.Now()
		found, err := v.clean(ctx, s)
		if err != nil {
			return err
		}
		best.enterSmoothed(found.Model, time.Since(started))
	}
	return nil
}

// BestSmoothing convolves a model with the round Gaussian, if any, that brings
// it closest to the truth. That gives CLEAN an advantage that no user has.
func BestSmoothing(model, truth *sky.Image) *sky.Image {
	best, least := model, metrics.MSE(model, truth)
	point := sky.NewImage(model.Grid)
	point.Row(model.Height / 2)[model.Width/2] = 1
	for width := 0.7; width < 30; width *= 1.12 {
		fwhm := sky.Angle(width) * model.Cell
		restorer := clean.NewRestorer(model.Grid, sky.Beam{Major: fwhm, Minor: fwhm})
		smoothed, area := restorer.Convolve(model), float32(clean.Flux(restorer.Convolve(point)))
		for i := range smoothed.Pix {
			smoothed.Pix[i] /= area
		}
		if mse := metrics.MSE(smoothed, truth); mse < least {
			best, least = smoothed, mse
		} else if mse > pastBest*least {
			break
		}
	}
	return best
}

// trySparse enters L1's models, or the wavelets' at a low and a high smoothness.
func (v *dirtyView) trySparse(ctx context.Context, method string, best *closest) error {
	const l1Iterations, waveletIterations = 300, 60
	h, err := v.normal(ctx)
	switch {
	case err != nil:
		return err
	case method == "l1" && v.noise == 0:
		return v.tryExactFits(ctx, h, best)
	case method == "l1":
		return v.tryThresholds(ctx, sparse.NewL1(v.dirty, h), h, l1Iterations, best)
	case v.noise == 0:
		return v.tryThresholds(ctx, sparse.NewIUWT(v.dirty, h, mostSmoothness), h, 2*waveletIterations, best)
	}
	for _, smoothness := range []float64{leastSmoothness, mostSmoothness} {
		if err := v.tryThresholds(ctx, sparse.NewIUWT(v.dirty, h, smoothness), h, waveletIterations, best); err != nil {
			return err
		}
	}
	return nil
}

// tryExactFits enters L1's models on two ways to an exact fit of data without noise.
func (v *dirtyView) tryExactFits(ctx context.Context, h sparse.Operator, best *closest) error {
	for _, way := range []struct {
		threshold          float64 // over the peak
		rounds, iterations int
	}{{1e-5, 8, 1000}, {1e-4, 20, 300}} {
		solver, started := sparse.NewL1(v.dirty, h), time.Now()
		for range way.rounds {
			if _, err := solver.Solve(ctx, way.threshold*v.dirty.Peak(), way.iterations); err != nil {
				return err
			}
			best.enter(solver.Model, time.Since(started))
			solver.AddResidual(v.dirty)
		}
		best.enterSmoothed(solver.Model, time.Since(started))
	}
	return nil
}

// tryThresholds lowers the threshold from the peak, with so many iterations at
// each level, and enters the models of those near the noise.
func (v *dirtyView) tryThresholds(ctx context.Context, solver *sparse.Solver, h sparse.Operator, iterations int, best *closest) error {
	const highest, lowest = 6, 0.1 // times the noise
	peak, least, started := v.dirty.Peak(), math.Inf(1), time.Now()
	noise := cmp.Or(v.noise, exactNoise*peak)
	for _, threshold := range thresholds(peak, lowest*noise, highest*noise) {
		if _, err := solveAt(ctx, solver, h, v.residual, threshold, iterations); err != nil {
			return err
		}
		if threshold > highest*noise {
			continue
		}
		elapsed := time.Since(started)
		mse := best.enterSmoothed(solver.Model, elapsed)
		if least = min(least, mse); mse > pastBest*least {
			break
		}
		started = time.Now().Add(-elapsed)
	}
	return nil
}

// thresholds fall from below peak to last: by factors of 3, and more finely under fine.
func thresholds(peak, last, fine float64) (list []float64) {
	for level := last; level < peak || list == nil; {
		list = append(list, level)
		if level < fine {
			level *= math.Sqrt2
		} else {
			level *= 3
		}
	}
	slices.Reverse(list)
	return list
}
