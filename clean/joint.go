package clean

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/visage/visage/sky"
)

// Band is one of the images that are deconvolved jointly. All share one grid,
// and their PSFs one size.
type Band struct {
	Dirty, PSF *sky.Image
	Weight     float64 // its share of the joint image; the shares add up to 1
}

// A JointOperator is an Operator for all bands at once. Its thermal noise is
// that of the joint image.
type JointOperator func(ctx context.Context, models []*sky.Image) (residuals []*sky.Image, thermalNoise float64, err error)

// Component is a point, or a round Gaussian, of a model.
type Component struct {
	X, Y int       // its pixel
	FWHM float64   // in pixels; 0 for a point
	Flux []float64 // in Jy, in each band
}

// JointResult is the outcome of DeconvolveJointly. The embedded Result is of the joint image.
type JointResult struct {
	Result
	Models, Residuals []*sky.Image // of each band
	// List holds one component for each place and scale, by scale and then by pixel.
	List []Component
}

// DeconvolveJointly finds components in the weighted mean of some bands, and
// gives each band its own flux of each. If smooth is not nil, each component's
// fluxes are multiplied by that square matrix, as to fit a polynomial. With one
// band it is Deconvolve, and lists the components too.
func DeconvolveJointly(ctx context.Context, bands []Band, smooth mat.Matrix, operator JointOperator, s Settings, progress sky.Progress) (*JointResult, error) {
	if len(bands) == 0 || slices.ContainsFunc(bands, func(b Band) bool { return b.Dirty.Grid != bands[0].Dirty.Grid || b.PSF.Grid != bands[0].PSF.Grid }) {
		return nil, errors.New("clean: joint bands must share one grid")
	}
	result := &JointResult{Result: Result{Stop: Diverged}}
	var psfs []*sky.Image
	var weights []float64
	for _, band := range bands {
		result.Models, result.Residuals = append(result.Models, sky.NewImage(band.Dirty.Grid)), append(result.Residuals, band.Dirty)
		psfs, weights = append(psfs, band.PSF), append(weights, band.Weight)
	}
	psf := Mean(psfs, weights)
	result.Residual = Mean(result.Residuals, weights)
	if err := s.check(result.Residual, psf); err != nil {
		return nil, err
	}
	d, err := newDeconvolver(result.Residual, psf, s, progress)
	if err != nil {
		return nil, err
	}
	j := &joint{deconvolver: d, followers: newFollowers(d, psfs), weights: weights, smooth: smooth}
	if err := j.cycle(ctx, operator, result); err != nil {
		return nil, err
	}
	if result.Components < len(d.found) {
		j.renderBands(result.Models, result.Components)
	}
	result.Model, result.List = Mean(result.Models, weights), j.list(result.Components)
	progress.Report(stage, progressSteps, progressSteps)
	return result, nil
}

// Mean returns the sum of images times weights, which add up to 1. A lone image is returned itself.
func Mean(images []*sky.Image, weights []float64) *sky.Image {
	if len(images) == 1 {
		return images[0]
	}
	mean := sky.NewImage(images[0].Grid)
	for i, image := range images {
		addScaled(mean, image, float32(weights[i]))
	}
	return mean
}

// joint is a deconvolver of the mean image, whose steps each band follows.
type joint struct {
	*deconvolver
	followers []*follower
	weights   []float64
	smooth    mat.Matrix
}

// cycle runs the major cycles. Between them the mean image takes every spectrum
// to be flat, so with several bands each holds one minor cycle alone.
func (j *joint) cycle(ctx context.Context, operator JointOperator, result *JointResult) error {
	lowestRMS, peak := Measure(result.Residual)
	doubt := j.PSFError * peak
	for result.MajorCycles < maxMajorCycles {
		signal, depth := j.signal(), errorMargin*doubt
		if len(j.followers) > 1 {
			depth = math.Inf(1)
		}
		stop, err := j.descend(ctx, depth)
		if err != nil || len(j.found) == result.Components {
			result.Stop = stop
			return err
		}
		j.follow(j.found[result.Components:], result.Residuals)
		j.renderBands(result.Models, len(j.found))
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
		assumed := j.sigma()
		missed := j.correct(residual, thermal)
		unsure := missed > j.noise || assumed > slack*j.sigma()
		if j.settled = j.settled && !unsure; stop == ReachedLimit || stop == Diverged || stop == ReachedThreshold && !unsure {
			result.Stop = stop
			return nil
		}
		doubt = missed * j.signal() / signal
	}
	return nil
}

func (j *joint) renderBands(models []*sky.Image, count int) {
	for b, f := range j.followers {
		j.render(models[b], f.found[:count], 1)
	}
}

func (j *joint) list(count int) (list []Component) {
	order := make([]int, count)
	for i := range order {
		order[i] = i
	}
	byPlace := func(a, b int) int {
		first, second := j.found[a], j.found[b]
		return int(cmp.Or(first.scale-second.scale, first.y-second.y, first.x-second.x))
	}
	slices.SortFunc(order, byPlace)
	for k, i := range order {
		if c := j.found[i]; k == 0 || byPlace(order[k-1], i) != 0 {
			s := j.scales[c.scale]
			list = append(list, Component{int(c.x) * s.step, int(c.y) * s.step, s.fwhm, make([]float64, len(j.followers))})
		}
		for b, f := range j.followers {
			list[len(list)-1].Flux[b] += float64(f.found[i].flux)
		}
	}
	return list
}
