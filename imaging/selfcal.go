package imaging

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/sky"
)

const (
	selfcalStage = "self-calibrating"
	// Rounds of phases, and then of amplitudes, go on while χ² falls by leastProgress.
	phaseRounds, amplitudeRounds, leastProgress = 20, 15, 0.02
	// Automatic solution intervals aim at these signal-to-noise ratios. Phases
	// that were never calibrated change fast, and settle for the least.
	phaseSNR, amplitudeSNR, leastSNR = 10, 30, 5
	// Without a solution, a station of such data is flagged: below this ratio.
	flaggedSNR = 2
	// calibratedPhase, in radians, is how far the phases of coherent data are expected to be off.
	calibratedPhase = 0.5
	// selfcalMask keeps artefacts out of the models, which would freeze them in the data.
	selfcalMask = 6
	// The result is refused if its model leaves this share of the signal's power.
	mostUnexplained = 0.05
)

var (
	errTooFaint      = errors.New("selfcal: the source is too faint to solve gains on, and solving on noise would make a false one: leave out --selfcal")
	errSourceOutside = errors.New("selfcal: the bright emission lies outside the image, and gains would move it inside: " +
		"run it without --size and --shift, and then image its calibrated.uvfits with them")
)

// calibrator holds the state of self-calibration.
type calibrator struct {
	*skyModel
	prepared *prepared
	coherent bool // the input's phases place the source
	errors   []float64
	options  selfcal.Options
	gains    *selfcal.Gains
	dense    bool
}

// selfCalibrate returns a job, which may be on another grid, of the calibrated data.
func (j *job) selfCalibrate(ctx context.Context, p *prepared, asked Settings) (*job, error) {
	if j.Grid.Cell > 2*j.coverage.cell() {
		return nil, fmt.Errorf("selfcal needs a model of every baseline, and the cell is too large for the longest: use %s or less, or --uv-range", j.coverage.cell())
	}
	progress := j.progress
	progress.Report(selfcalStage, 0, 1)
	j.progress = nil
	c := &calibrator{prepared: p}
	var unknown []string
	c.errors, unknown, _ = j.settings.gainErrors(j.data.Stations) // Validate has parsed them
	sparse, err := j.isSparse(ctx)
	if err == nil && sparse {
		err = c.calibrateSparse(ctx, j)
	} else if err == nil {
		j, err = c.calibrateDense(ctx, j, asked)
	}
	if err != nil {
		return nil, err
	}
	if unknown != nil {
		j.warn("gain-error names %s, but the data have no such station", strings.Join(unknown, " and "))
	}
	j.calibrator, j.progress = c, progress
	progress.Report(selfcalStage, 1, 1)
	return j, j.letGainsVary()
}

// calibrateDense alternates CLEAN with phases, and then with amplitudes too.
// Incoherent data start from a point at the centre. A new grid gets the settings
// that were asked for, and not the method that memory left to the first.
func (c *calibrator) calibrateDense(ctx context.Context, j *job, asked Settings) (*job, error) {
	c.skyModel, c.dense = newSkyModel(j.data, c.prepared.variance), true
	j.sky = c.skyModel
	found, err := j.findFocus(ctx)
	if err != nil {
		return nil, err
	} else if found == outsideImage && !c.prepared.wandering {
		return nil, errSourceOutside
	}
	model := sky.NewImage(j.Grid)
	if c.coherent = found == inImage && !c.prepared.wandering; c.coherent {
		if model, err = j.selfcalModel(ctx); err != nil {
			return nil, err
		}
	}
	if !(model.Peak() > 0) {
		c.coherent = false
		model.Row(model.Height / 2)[model.Width/2] = float32(closureFlux(j.data))
	}
	if err := c.iterate(ctx, j, model, phaseRounds, false); err != nil {
		return nil, err
	}
	if j.settings.Size == 0 { // emission that the errors hid may show now
		if j, err = newJob(ctx, j.data, asked, nil); err != nil {
			return nil, err
		}
		j.sky = c.skyModel
	}
	if model, err = j.selfcalModel(ctx); err != nil {
		return nil, err
	}
	return j, c.iterate(ctx, j, model, amplitudeRounds, true)
}

// iterate solves gains against a model and cleans the calibrated data, in
// turn. It leaves the job with the data of the best gains.
func (c *calibrator) iterate(ctx context.Context, j *job, model *sky.Image, rounds int, amplitudes bool) error {
	lowest := math.Inf(1)
	var predicted [][]complex64
	for round := range rounds {
		var err error
		if round > 0 {
			if model, err = j.selfcalModel(ctx); err != nil {
				return err
			}
		}
		next, err := c.predict(ctx, model)
		if err != nil {
			return err
		}
		if round == 0 {
			if err := c.chooseOptions(j.settings, next, amplitudes, amplitudeSNR); err != nil {
				return err
			}
		}
		gains, misfit := c.solve(next)
		if !(misfit < lowest) {
			break
		}
		if err := c.accept(ctx, j, gains); err != nil {
			return err
		}
		previous := lowest
		if lowest, predicted = misfit, next; lowest > (1-leastProgress)*previous {
			break
		}
	}
	if !amplitudes {
		return nil
	}
	return c.checkExplained(predicted, lowest)
}

// chooseOptions sets the solution intervals by the model's signal-to-noise ratio.
func (c *calibrator) chooseOptions(s Settings, predicted [][]complex64, amplitudes bool, wantedForAmplitudes float64) error {
	c.options = selfcal.Options{PhaseError: calibratedPhase}
	wanted := float64(phaseSNR)
	if !c.coherent {
		c.options, wanted = selfcal.Options{LeastSNR: flaggedSNR}, leastSNR
	}
	automatic, snr := c.observation.Interval(predicted, wanted)
	if c.options.Interval = automatic; !(snr >= leastSNR) {
		return errTooFaint
	}
	if s.SolutionInterval > 0 {
		c.options.Interval = s.SolutionInterval
		if snr := c.observation.SNR(predicted, s.SolutionInterval); snr < leastSNR-flaggedSNR {
			return fmt.Errorf("selfcal: in a solint of %s a station sees the source at only %.1fσ, and solving on noise would make false sources: use %s, or auto",
				s.SolutionInterval, snr, automatic)
		}
	}
	if amplitudes && slices.Max(c.errors) > 0 {
		c.options.AmplitudeErrors = c.errors
		c.options.AmplitudeInterval, _ = c.observation.Interval(predicted, wantedForAmplitudes)
	}
	return nil
}

// solve returns the gains for a model, and the misfit before they are normalised.
func (c *calibrator) solve(predicted [][]complex64) (*selfcal.Gains, float64) {
	gains := c.observation.Solve(predicted, c.options)
	misfit := c.observation.Misfit(predicted, gains, nil)
	if c.options.AmplitudeErrors != nil && c.dense { // a compact fit has found its own scale
		gains.Normalise(c.errors)
	}
	return gains, misfit
}

func (c *calibrator) accept(ctx context.Context, j *job, gains *selfcal.Gains) error {
	c.gains = gains
	return j.useData(ctx, c.withoutExtended(gains.Apply(c.data)))
}

// checkExplained refuses gains whose model leaves much of the signal.
func (c *calibrator) checkExplained(predicted [][]complex64, misfit float64) error {
	var noise, signal float64
	for b, band := range c.data.Bands {
		for i, weight := range band.Weight {
			if v := predicted[b][i]; weight > 0 {
				noise, signal = noise+2, signal+float64(weight*(real(v)*real(v)+imag(v)*imag(v)))/c.observation.Variance
			}
		}
	}
	if left := misfit - 2*mostTrusted*noise; left > mostUnexplained*signal {
		return fmt.Errorf("selfcal: no sky and station gains were found that fit the data (χ² %.3g): "+
			"check that the image and any mask hold all the emission, and that the data are fringe-fitted; or raise gain-error", misfit/noise)
	}
	return nil
}

// selfcalModel returns a cautious CLEAN model, with no negative source.
func (j *job) selfcalModel(ctx context.Context) (*sky.Image, error) {
	cautious, defaults := *j, DefaultSettings()
	s := &cautious.settings
	s.Niter, s.Threshold, s.AutoThreshold, s.AutoMask = defaults.Niter, 0, defaults.AutoThreshold, selfcalMask
	found, _, err := cautious.deconvolve(ctx, true)
	if err != nil {
		return nil, err
	}
	// A point between pixels needs negative neighbours, so the beam's view decides.
	for i, seen := range clean.NewRestorer(j.Grid, j.FittedBeam).Convolve(found.Model).Pix {
		if seen < 0 {
			found.Model.Pix[i] = 0
		}
	}
	return found.Model, nil
}
