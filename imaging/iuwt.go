package imaging

import (
	"context"
	"fmt"
	"time"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/sparse"
)

func init() {
	register("iuwt", iuwt)
	methodTitles["iuwt"] = "Wavelets"
}

const (
	iuwtIterations = 120 // in each round
	// iuwtDepth is the threshold, over the noise. It is held for iuwtRounds,
	// each of which gives sources more of their flux back.
	iuwtDepth, iuwtRounds = 3, 3
	// The smoothness is sharpPeak times the noise over the peak, within these limits.
	sharpPeak, leastSmoothness, mostSmoothness = 300, 1, 8
)

// iuwt is compressed sensing with wavelets. Multi-scale CLEAN runs first, to
// measure the noise, to find the points and to give the solver its start.
func iuwt(ctx context.Context, j *job) error {
	started := time.Now()
	cleaned, fit, err := j.deconvolve(ctx, true)
	if err != nil {
		return err
	}
	if cleaned.Components == 0 || !(j.Dirty.Peak() > 0) {
		r, err := j.reconstruct(ctx, "iuwt", sky.NewImage(j.Grid), started)
		if err == nil {
			r.Stop = "it found no emission"
			j.warn("no emission stands above the noise and the threshold, so %s: check the field and its calibration", emptyModel)
		}
		return err
	}
	if j.NoiseScales == nil {
		j.NoiseScales = noiseScales(fit)
	}
	h, err := j.normal(ctx)
	if err != nil {
		return err
	}
	w := newWavelets(j.Dirty, h, cleaned, j.FittedBeam, j.settings)
	w.solver.Support = onSky(j.mask, j.Grid)
	if err := w.solve(ctx, j.residual, j.progress); err != nil {
		return err
	}
	r, err := j.reconstruct(ctx, "iuwt", w.Model, started)
	if err != nil {
		return err
	}
	r.Iterations, r.MajorCycles, r.Stop = w.iterations, iuwtRounds, fmt.Sprintf("it solved for a threshold of %s/beam", sky.Flux(w.threshold))
	// CLEAN fits a sparse array far below its noise, so there the closure χ² judges instead.
	if rms, _ := clean.Measure(cleaned.Residual); r.ResidualRMS > poorResidual*max(rms, w.noise) && j.settings.Threshold == 0 && !j.Confined {
		j.warn("the wavelets' residual is %.1f times CLEAN's, since their emission cannot be negative, which absorption and calibration errors need: use --method multiscale", r.ResidualRMS/rms)
	}
	return nil
}

// wavelets is the solver of the method iuwt.
type wavelets struct {
	// Model is the sum of the points and the solver's model, once it is solved.
	Model *sky.Image

	points           *sky.Image     // as CLEAN found them
	solver           *sparse.Solver // of the rest of the sky
	h                sparse.Operator
	noise, threshold float64 // in Jy/beam
	iterations       int     // so far
}

// newWavelets starts from CLEAN's model, and takes the noise from its residual. The beam is the PSF's.
func newWavelets(dirty *sky.Image, h sparse.Operator, cleaned *clean.Result, beam sky.Beam, s Settings) *wavelets {
	noise := max(clean.Noise(cleaned.Residual), s.Accuracy/10*dirty.Peak())
	points, response := pointsOf(cleaned.Model, beam, noise), sky.NewImage(dirty.Grid)
	h(response.Pix, points.Pix)
	rest := dirty.Plus(-1, response)
	solver := sparse.NewIUWT(rest, h, min(mostSmoothness, max(leastSmoothness, sharpPeak*noise/rest.Peak())))
	solver.Model = cleaned.Model.Plus(-1, points)
	return &wavelets{points: points, solver: solver, h: h, noise: noise, threshold: max(iuwtDepth*noise, float64(s.Threshold))}
}

func (w *wavelets) solve(ctx context.Context, residual residualFunc, progress sky.Progress) error {
	var ofRest residualFunc
	if residual != nil {
		ofRest = func(ctx context.Context, rest *sky.Image) (*sky.Image, error) {
			return residual(ctx, rest.Plus(1, w.points))
		}
	}
	for round := range iuwtRounds {
		progress.Report("wavelets", round, iuwtRounds)
		n, err := solveAt(ctx, w.solver, w.h, ofRest, w.threshold, iuwtIterations)
		if err != nil {
			return err
		}
		w.iterations += n
	}
	progress.Report("wavelets", iuwtRounds, iuwtRounds)
	w.Model = w.solver.Model.Plus(1, w.points)
	return nil
}

// normal returns the convolution with the PSF.
func (j *job) normal(ctx context.Context) (sparse.Operator, error) {
	psf, err := j.operator.DoubledPSF(ctx)
	if err != nil {
		return nil, err
	}
	return convolutionWith(psf, j.Grid), nil
}

// A residualFunc returns the dirty image of the data minus a model.
type residualFunc func(ctx context.Context, model *sky.Image) (*sky.Image, error)

func (j *job) residual(ctx context.Context, model *sky.Image) (*sky.Image, error) {
	residual, _, err := j.operator.Residual(ctx, model)
	return residual, err
}

// solveAt runs a solver at one threshold. Unless residual is nil, it first
// corrects the dirty image for what h misses, as a major cycle does.
func solveAt(ctx context.Context, solver *sparse.Solver, h sparse.Operator, residual residualFunc, threshold float64, limit int) (int, error) {
	if residual != nil {
		left, err := residual(ctx, solver.Model)
		if err != nil {
			return 0, err
		}
		response := sky.NewImage(left.Grid)
		h(response.Pix, solver.Model.Pix)
		solver.Dirty = left.Plus(1, response)
	}
	return solver.Solve(ctx, threshold, limit)
}
