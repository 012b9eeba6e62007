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
	// A search for a best threshold ends once the error is pastBest times its least.
	pastBest = 1.2
	// l1Depth is the threshold, over the noise, that L1 takes without the truth.
	l1Depth = iuwtDepth
)

// dirtyView is data under one weighting, as the baselines see them.
type dirtyView struct {
	dirty    *sky.Image
	noise    float64 // of the dirty image
	beam     sky.Beam
	settings Settings

	clean    func(ctx context.Context, s Settings) (*clean.Result, error)
	normal   func(ctx context.Context) (sparse.Operator, error)
	residual residualFunc // nil if normal is exact

	// The baselines share these.
	smoother smoother
	cleaned  map[cleanChoice]cleanRun
}

// cleanChoice is a CLEAN and how deep it goes, in units of the noise.
type cleanChoice struct {
	method                  string
	autoMask, autoThreshold float64
}

type cleanRun struct {
	*clean.Result
	elapsed time.Duration
}

// timedModel is a model that took so long to make.
type timedModel struct {
	model   *sky.Image
	elapsed time.Duration
}

// contestant keeps one method's models of one sky.
type contestant struct {
	truth *sky.Image
	clamp bool // to [0, 1], as in the DDRM paper

	// best is the model closest to the truth. A baseline also has the one that
	// needs no truth, and CLEAN has that one smoothed by the restoring beam.
	best, untuned, restored timedModel
	mse                     float64 // of best
}

// enter takes a model, and returns it as it is scored, with its error.
func (c *contestant) enter(model *sky.Image, elapsed time.Duration) (entered timedModel, mse float64) {
	model = model.Clone()
	if c.clamp {
		for i, v := range model.Pix {
			if v < 0 || v > 1 {
				model.Pix[i] = min(1, max(0, v))
			}
		}
	}
	entered = timedModel{model, elapsed}
	if mse = metrics.MSE(model, c.truth); c.best.model == nil || mse < c.mse {
		c.best, c.mse = entered, mse
	}
	return entered, mse
}

// enterSmoothed enters a model as it is and at its best smoothing, and returns the lower error.
func (v *dirtyView) enterSmoothed(c *contestant, model *sky.Image, elapsed time.Duration) float64 {
	_, plain := c.enter(model, elapsed)
	_, smoothed := c.enter(v.smoother.nearestBest(model, c.truth), elapsed)
	return min(plain, smoothed)
}

// runBaseline enters a method's models for a range of its settings.
func (v *dirtyView) runBaseline(ctx context.Context, method string, c *contestant) error {
	isClean := method == "hogbom" || method == "multiscale"
	if !(v.dirty.Peak() > 0) {
		if c.untuned, _ = c.enter(sky.NewImage(v.dirty.Grid), 0); isClean {
			c.restored = c.untuned
		}
		return nil
	}
	if isClean {
		return v.tryClean(ctx, method, c)
	}
	h, err := v.normal(ctx)
	switch {
	case err != nil:
		return err
	case method == "iuwt":
		return v.tryWavelets(ctx, h, c)
	case v.noise == 0:
		return v.tryExactFits(ctx, h, c)
	}
	const iterations = 300
	c.untuned, err = v.tryThresholds(ctx, sparse.NewL1(v.dirty, h), h, iterations, c)
	return err
}

// cleanTo runs a CLEAN, unless another baseline already has.
func (v *dirtyView) cleanTo(ctx context.Context, depth cleanChoice) (cleanRun, error) {
	if run, ok := v.cleaned[depth]; ok {
		return run, nil
	}
	s := v.settings
	s.Method, s.AutoMask, s.AutoThreshold, s.Threshold = depth.method, depth.autoMask, depth.autoThreshold, sky.Flux(exactNoise*v.dirty.Peak())
	if v.noise == 0 {
		s.Niter = min(s.Niter, 10*v.dirty.Len())
	}
	started := time.Now()
	found, err := v.clean(ctx, s)
	if err != nil {
		return cleanRun{}, err
	}
	if v.cleaned == nil {
		v.cleaned = map[cleanChoice]cleanRun{}
	}
	v.cleaned[depth] = cleanRun{found, time.Since(started)}
	return v.cleaned[depth], nil
}

func (v *dirtyView) defaultDepth(method string) cleanChoice {
	return cleanChoice{method, v.settings.AutoMask, v.settings.AutoThreshold}
}

// tryClean enters CLEAN at several depths.
func (v *dirtyView) tryClean(ctx context.Context, method string, c *contestant) error {
	depths := []cleanChoice{v.defaultDepth(method), {method, 3, 0.3}, {method, 0, 3}}
	if v.noise == 0 { // the sidelobes are the only noise
		depths[1] = cleanChoice{method, 0, 0}
	}
	for i, depth := range depths {
		run, err := v.cleanTo(ctx, depth)
		if err != nil {
			return err
		}
		if v.enterSmoothed(c, run.Model, run.elapsed); i == 0 {
			c.untuned, _ = c.enter(run.Model, run.elapsed)
			c.restored, _ = c.enter(smoothingBy(v.dirty.Grid, v.beam)(run.Model), run.elapsed)
		}
	}
	return nil
}

// tryWavelets enters the model of the method iuwt, and those of a low and a high smoothness.
func (v *dirtyView) tryWavelets(ctx context.Context, h sparse.Operator, c *contestant) error {
	run, err := v.cleanTo(ctx, v.defaultDepth("multiscale"))
	if err != nil {
		return err
	}
	model, started := run.Model, time.Now().Add(-run.elapsed)
	if run.Components > 0 {
		w := newWavelets(v.dirty, h, run.Result, v.beam, v.settings)
		if err := w.solve(ctx, v.residual, nil); err != nil {
			return err
		}
		model = w.Model
	}
	c.untuned, _ = c.enter(model, time.Since(started))
	v.enterSmoothed(c, model, c.untuned.elapsed)

	iterations, smoothnesses := 60, []float64{leastSmoothness, mostSmoothness}
	if v.noise == 0 {
		iterations, smoothnesses = 120, smoothnesses[1:]
	}
	for _, smoothness := range smoothnesses {
		if _, err := v.tryThresholds(ctx, sparse.NewIUWT(v.dirty, h, smoothness), h, iterations, c); err != nil {
			return err
		}
	}
	return nil
}

// tryExactFits enters L1's models on two ways to an exact fit of data without
// noise. The end of the first needs no truth.
func (v *dirtyView) tryExactFits(ctx context.Context, h sparse.Operator, c *contestant) error {
	for i, way := range []struct {
		threshold          float64 // over the peak
		rounds, iterations int
	}{{1e-5, 8, 1000}, {1e-4, 20, 300}} {
		solver, started := sparse.NewL1(v.dirty, h), time.Now()
		for range way.rounds {
			if _, err := solver.Solve(ctx, way.threshold*v.dirty.Peak(), way.iterations); err != nil {
				return err
			}
			if last, _ := c.enter(solver.Model, time.Since(started)); i == 0 {
				c.untuned = last
			}
			solver.AddResidual(v.dirty)
		}
		v.enterSmoothed(c, solver.Model, time.Since(started))
	}
	return nil
}

// tryThresholds lowers the threshold from the peak, with so many iterations at
// each level, and enters the models of those near the noise. It returns the one at l1Depth.
func (v *dirtyView) tryThresholds(ctx context.Context, solver *sparse.Solver, h sparse.Operator, iterations int, c *contestant) (usual timedModel, err error) {
	const highest, lowest = 2.1 * l1Depth, l1Depth / 32.0 // times the noise
	peak, least, started := v.dirty.Peak(), math.Inf(1), time.Now()
	noise := cmp.Or(v.noise, exactNoise*peak)
	usual.model = sky.NewImage(v.dirty.Grid) // if the peak is below l1Depth
	for _, threshold := range thresholds(peak, lowest*noise, highest*noise) {
		if _, err := solveAt(ctx, solver, h, v.residual, threshold, iterations); err != nil {
			return usual, err
		}
		if threshold > highest*noise {
			continue
		}
		elapsed := time.Since(started)
		mse := v.enterSmoothed(c, solver.Model, elapsed)
		if least = min(least, mse); threshold > 0.99*l1Depth*noise {
			usual, _ = c.enter(solver.Model, elapsed)
		} else if mse > pastBest*least {
			break
		}
		started = time.Now().Add(-elapsed)
	}
	return usual, nil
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
