package imaging

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/imaging/compact"
	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

const (
	// An array with more baselines than this is never sparse. The PSF of
	// sparseRows of its rows decides for the rest.
	sparseBaselines, sparseRows = 66, 1 << 15
	// With two stations on one site, as the EHT has, sidelobes of this rms are enough.
	sitedRMS = 0.03

	// The compact fit takes data that are averaged this far, with at least this noise floor.
	fitAverage, fitBandwidth, fitFloor = 5 * time.Minute, 0.01, 0.02
	// Calibrated data may be wrong by up to about this share of their amplitude.
	calibratedFloor = 0.1
	// goodMisfit is the highest χ² of a fit that needs no more allowance or room.
	goodMisfit = 2
	// The fit has this many cells to the finest fringe, and these sizes in turn
	// until one is large enough.
	fitCellsPerFringe, smallFit, largeFit = 6, 64, 384
	// A search with free gains, which takes many fits, stops at this size.
	largeSearch = 192
)

// isSparse reports whether sidelobes could pass for sources, whatever the
// job's grid and weights. A compact flux says so, if the stations are few.
func (j *job) isSparse(ctx context.Context) (bool, error) {
	rows, pairs := 0, map[baseline]bool{}
	for _, band := range j.data.Bands {
		for r := 0; r < min(len(band.Rows), sparseRows) && len(pairs) <= sparseBaselines; r++ {
			pairs[baselineOf(band.Rows[r])] = true
		}
		rows += len(band.Vis)
	}
	if len(pairs) > sparseBaselines || j.hasWideMask() {
		if j.settings.CompactFlux > 0 {
			j.warn("compact-flux is left unused, since it serves only a compact source and an array as sparse as the EHT")
		}
		return false, nil
	}
	if j.settings.CompactFlux > 0 {
		return true, nil
	}
	skip := uint64(rows/sparseRows + 1)
	some := selectRows(j.data, func(r int, _ uvdata.Row) bool { return scramble(r)%skip == 0 })
	grid := sky.Grid{Width: minAutoSize, Height: minAutoSize, Cell: j.coverage.cell()}
	operator, err := gridding.NewOperator(some.Bands, grid, gridding.Weighting{Scheme: gridding.Briggs}, gridding.Options{Accuracy: 1e-3, IgnoreW: true})
	if err != nil {
		return false, err
	}
	psf, err := operator.PSF(ctx)
	if err != nil {
		return false, err
	}
	rms := clean.Noise(psf)
	return rms > sparseRMS && clean.OuterSidelobe(psf, 0) > sparsePeak || rms > sitedRMS && len(pairs) > 1 && compact.MeasureFlux(some, 0).Total > 0, nil
}

// hasWideMask reports whether the user's mask reaches beyond any compact fit. It must then do alone.
func (j *job) hasWideMask() bool {
	reach := float64(j.largestFit()) / 2 / (fitCellsPerFringe * j.coverage.longest)
	for i, allowed := range j.mask {
		if l, m := j.Grid.Cosines(i%j.Grid.Width, i/j.Grid.Width); allowed && max(math.Abs(l), math.Abs(m)) > reach {
			return true
		}
	}
	return false
}

// confine fits a compact image to a sparse array's calibrated data, and takes
// the job's mask and the extended flux from it.
func (j *job) confine(ctx context.Context, p *prepared) error {
	problem, err := j.compactProblem(p)
	if err != nil {
		return err
	}
	fit, err := j.fitCalibrated(ctx, problem)
	if err != nil {
		return err
	}
	if fit.ChiSquared > allowedMisfit(problem, fit) {
		return j.explainMisfit(ctx, fit)
	}
	// Data that are well calibrated can say more about where the emission ends.
	problem.Grid, problem.Support = fit.Grid, fit.Support
	closer, err := problem.Solve(ctx, fit.Blur(fit.Model), nil)
	if err != nil {
		return err
	} else if closer.ChiSquared <= goodMisfit {
		fit = closer
	}
	if fit, err = fit.Tighten(ctx); err != nil {
		return err
	}
	fit.Observation = problem.Observation
	if _, err := j.adoptFit(ctx, fit, p); err != nil {
		return err
	}
	return j.useData(ctx, j.sky.withoutExtended(j.data))
}

// allowedMisfit returns the highest χ² of a fit to calibrated data, given the
// problem before fitCalibrated added its floor. Noise may use all of its share
// of the errors, and faults of calibration a part of theirs.
func allowedMisfit(problem compact.Problem, fit *compact.Fit) float64 {
	const faults = 0.4
	var noise, samples float64
	for b, band := range problem.Observation.Data.Bands {
		for i, weight := range band.Weight {
			if weight > 0 {
				noise, samples = noise+float64(fit.Observation.Data.Bands[b].Weight[i]/weight), samples+1
			}
		}
	}
	return (mostTrusted*noise+faults*(samples-noise))/samples + 2/math.Sqrt(samples)
}

// explainMisfit says why no compact image fits. With a mask, the user answers
// for the image unless station phases are the cause.
func (j *job) explainMisfit(ctx context.Context, fit *compact.Fit) error {
	freed, err := fit.WithFreePhases(ctx)
	switch {
	case err != nil:
		return err
	case freed < fit.ChiSquared/2:
		return fmt.Errorf("%w: a compact sky fits the data with free phases (χ² %.1f), and not as they are (%.1f). %s",
			ErrIncoherent, freed, fit.ChiSquared, selfcalAdvice)
	case j.mask != nil:
		return nil
	}
	return fmt.Errorf("the array is so sparse that sidelobes pass for sources, and no compact, positive sky in the image fits the data (χ² %.1f with errors of %.0f%%): "+
		"solve the station gains with --selfcal, or say where the emission is with --mask", fit.ChiSquared, 100*calibratedFloor)
}

// compactProblem returns the job's data as the compact fit takes them, with no grid yet.
func (j *job) compactProblem(p *prepared) (compact.Problem, error) {
	s, data := j.settings, j.data
	observation, err := selfcal.New(data)
	if p.variance == 0 {
		p.variance = noiseVariance(data, observation)
	}
	centre, _ := data.Spectrum()
	averaging := uvdata.Averaging{Channels: int(min(1e6, fitBandwidth*centre/data.Window(&data.Bands[0]).ChannelWidth)), Scans: true}
	if err == nil && s.AverageTime == 0 {
		observation.Variance, averaging.Time = p.variance, fitAverage
	}
	if s.Selfcal {
		var steady *selfcal.Gains
		if data, steady, err = observation.Average(averaging); err == nil {
			p.wandering = p.wandering || observation.Coherence(steady) < leastSteadiness
		}
	} else {
		data, err = data.Average(averaging)
	}
	if err != nil {
		return compact.Problem{}, err
	}
	if s.NoiseFloor < fitFloor || averaging.Time > 0 {
		data = selfcal.WithFloor(data, fitFloor, p.variance)
	}
	if observation, err = selfcal.New(data); err != nil {
		observation = &selfcal.Observation{Data: data}
	}
	observation.Variance = p.variance
	flux := compact.MeasureFlux(data, float64(s.CompactFlux))
	return compact.Problem{Observation: observation, Fringe: sky.Angle(1 / j.coverage.longest), Flux: flux}, nil
}

func (j *job) largestFit() int {
	if j.settings.Selfcal {
		return largeSearch
	}
	return largeFit
}

// fitGrids returns the grids to try, none of them wider than the job's.
func (j *job) fitGrids() []sky.Grid {
	cell := sky.Angle(1 / (fitCellsPerFringe * j.coverage.longest))
	field := max(MinSize, 2*int(math.Ceil(j.radius()/float64(cell))))
	small, large := min(field, smallFit), min(field, j.largestFit())
	return slices.Compact([]sky.Grid{{Width: small, Height: small, Cell: cell}, {Width: large, Height: large, Cell: cell}})
}

// fitCalibrated fits the data as they are, within the job's mask.
func (j *job) fitCalibrated(ctx context.Context, problem compact.Problem) (fit *compact.Fit, err error) {
	observation, exact := problem.Observation, problem
	problem.Observation = observation.With(selfcal.WithFloor(observation.Data, calibratedFloor, observation.Variance))
	peak := 0
	for i, v := range j.Dirty.Pix {
		if allowed := func(i int) bool { return j.mask == nil || j.mask[i] }; allowed(i) && (v > j.Dirty.Pix[peak] || !allowed(peak)) {
			peak = i
		}
	}
	east, north := j.Grid.Cosines(peak%j.Grid.Width, peak/j.Grid.Width)
	grids := j.fitGrids()
	for i, grid := range grids {
		problem.Grid, problem.Support = grid, compact.Resample(j.mask, j.Grid, grid)
		holdsPeak := max(math.Abs(east), math.Abs(north)) < float64(grid.Cell)*float64(grid.Width)/3
		if problem.Support != nil && !slices.Contains(problem.Support, true) || !holdsPeak && i < len(grids)-1 {
			continue
		}
		next, err := problem.Solve(ctx, problem.Start(2, sky.Angle(east), sky.Angle(north)), nil)
		if err != nil {
			return nil, err
		}
		if fit == nil || next.ChiSquared < fit.ChiSquared/2 { // more room always helps a little, with ghosts
			fit = next
		}
		if fit.ChiSquared <= allowedMisfit(exact, fit) {
			break
		}
	}
	if fit == nil {
		return nil, errors.New("the mask is too small for the fit that so sparse an array needs: widen it to the beam")
	}
	return fit, nil
}
