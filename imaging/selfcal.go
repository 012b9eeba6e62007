package imaging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/visage/visage/imaging/selfcal"
)

const (
	selfcalStage = "self-calibrating"
	// Automatic solution intervals aim at these signal-to-noise ratios. Phases
	// that were never calibrated change fast, and settle for the least.
	phaseSNR, leastSNR = 10, 5
	// An interval that the user gives is refused below this ratio.
	leastGivenSNR = 3
	// Without a solution, a station of such data is flagged: below this ratio.
	flaggedSNR = 2
	// calibratedPhase, in radians, is how far the phases of coherent data are expected to be off.
	calibratedPhase = 0.5
	// The result is refused if its model leaves this share of the signal's power.
	mostUnexplained = 0.05
)

var errTooFaint = errors.New("selfcal: the source is too faint to solve gains on, and solving on noise would make a false one: leave out --selfcal")

// calibrator holds the state of self-calibration.
type calibrator struct {
	*skyModel
	prepared *prepared
	coherent bool      // the input's phases place the source
	errors   []float64 // of the amplitudes, by station
	options  selfcal.Options
	gains    *selfcal.Gains
	dense    bool // the array is an ordinary one, and not sparse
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
		if snr := c.observation.SNR(predicted, s.SolutionInterval); snr < leastGivenSNR {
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
