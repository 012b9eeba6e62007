package clean

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/visage/visage/sky"
)

const (
	// errorMargin is how far above the PSF's error a major cycle stops.
	errorMargin = 2.5
	// maxMajorCycles ends a run that neither diverges nor gets anywhere.
	maxMajorCycles = 200
)

// deconvolve is DeconvolveJointly but for the list of components.
func deconvolve(ctx context.Context, bands []Band, smooth mat.Matrix, operator JointOperator, s Settings, progress sky.Progress) (*JointResult, *joint, error) {
	if len(bands) == 0 || slices.ContainsFunc(bands, func(b Band) bool { return b.Dirty.Grid != bands[0].Dirty.Grid || b.PSF.Grid != bands[0].PSF.Grid }) {
		return nil, nil, errors.New("clean: joint bands must share one grid")
	}
	result := &JointResult{Result: Result{Stop: Diverged}}
	var psfs, dirty []*sky.Image
	var weights []float64
	for _, band := range bands {
		result.Models = append(result.Models, sky.NewImage(band.Dirty.Grid))
		dirty, psfs, weights = append(dirty, band.Dirty), append(psfs, band.PSF), append(weights, band.Weight)
	}
	psf := Mean(psfs, weights)
	result.Residuals, result.Residual = dirty, Mean(dirty, weights)
	if err := s.check(result.Residual, psf); err != nil {
		return nil, nil, err
	}
	d, err := newDeconvolver(result.Residual, psf, s, progress)
	if err != nil {
		return nil, nil, err
	}
	defer d.loan.Return()
	j := &joint{deconvolver: d, followers: newFollowers(d, psfs), weights: weights, smooth: smooth}
	if err := j.cycle(ctx, operator, result); err != nil {
		return nil, nil, err
	}
	if result.Components < len(d.found) { // the last major cycle diverged
		d.borrowPlanes()
		j.renderBands(result.Models, result.Components)
		d.loan.Return()
	}
	if result.Residuals == nil {
		if result.Residuals = dirty; result.Components > 0 {
			if result.Residuals, _, err = operator(ctx, result.Models); err != nil {
				return nil, nil, err
			}
		}
		result.Residual = Mean(result.Residuals, weights)
	}
	result.Model = Mean(result.Models, weights)
	progress.Report(stage, progressSteps, progressSteps)
	return result, j, nil
}

// cycle runs the major cycles. Between them the mean image takes every spectrum
// to be flat, so with several bands each holds one minor cycle alone. If large
// images diverge, it leaves the result no residuals.
func (j *joint) cycle(ctx context.Context, operator JointOperator, result *JointResult) error {
	lowestRMS, peak := Measure(result.Residual)
	doubt := j.PSFError * peak // how far convolution may be off, in Jy/beam
	for result.MajorCycles < maxMajorCycles {
		signal, depth := j.signal(), errorMargin*doubt
		if len(j.followers) > 1 {
			depth = math.Inf(1)
		}
		j.resume(result.Residual)
		stop, err := j.descend(ctx, depth)
		if err != nil || len(j.found) == result.Components {
			result.Stop = stop
			return err
		}
		j.follow(j.found[result.Components:], result.Residuals)
		j.renderBands(result.Models, len(j.found))
		j.pause(result)
		residuals, thermal, err := operator(ctx, result.Models)
		if err != nil {
			return err
		}
		result.MajorCycles++
		residual := Mean(residuals, j.weights)
		rms, _ := Measure(residual)
		if !(rms <= maxGrowth*lowestRMS) {
			return nil
		}
		lowestRMS = min(lowestRMS, rms)
		result.Residual, result.Residuals, result.Components = residual, residuals, len(j.found)
		assumed, missed := j.sigma(), j.missed(residual)
		j.correct(residual, rms, thermal)
		unsure := missed > j.noise || assumed > slack*j.sigma() // the threshold was met only by the estimates
		if j.settled = j.settled && !unsure; stop == ReachedLimit || stop == Diverged || stop == ReachedThreshold && !unsure {
			result.Stop = stop
			return nil
		}
		doubt = missed * j.signal() / signal
	}
	return nil
}
