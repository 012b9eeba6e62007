package imaging

import (
	"context"
	"errors"
	"math"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/sky"
)

const (
	// Rounds of phases, and then of amplitudes, go on while χ² falls by leastProgress.
	phaseRounds, amplitudeRounds, leastProgress = 20, 30, 0.02
	// With amplitudes χ² falls unevenly, so it may stall for amplitudePatience
	// rounds, unless it stays within settledMisfit of its lowest.
	amplitudePatience, settledMisfit = 5, 0.002
	// A χ² of overshoot times the lowest ends the amplitudes' momentum.
	overshoot = 1.3
	// amplitudeSNR is the signal-to-noise ratio that the amplitudes' interval aims at.
	amplitudeSNR = 30
	// selfcalMask keeps artefacts out of the models, which would freeze them in the data.
	selfcalMask = 6
)

var errSourceOutside = errors.New("selfcal: the bright emission lies outside the image, and gains would move it inside: " +
	"run it without --size and --shift, and then image its calibrated.uvfits with them")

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
		model.Row(model.Height / 2)[model.Width/2] = float32(closureSourceOf(j.data).flux())
	}
	if err := c.iterate(ctx, j, model, false); err != nil {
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
	return j, c.iterate(ctx, j, model, true)
}

// iterate solves gains against a model and cleans the calibrated data, in
// turn. It leaves the job with the data of the best gains.
func (c *calibrator) iterate(ctx context.Context, j *job, model *sky.Image, amplitudes bool) error {
	rounds, patience := phaseRounds, 1
	if amplitudes {
		rounds, patience = amplitudeRounds, amplitudePatience
	}
	var best, previous *selfcal.Gains
	var bestPredicted [][]complex64
	lowest, stalled, falls := math.Inf(1), 0, 0.0
	for round := 1; ; round++ {
		predicted, err := c.predict(ctx, model)
		if err != nil {
			return err
		}
		if round == 1 {
			if err := c.chooseOptions(j.settings, predicted, amplitudes, amplitudeSNR); err != nil {
				return err
			}
		}
		gains, misfit := c.solve(predicted)
		if stalled++; misfit < (1-leastProgress)*lowest {
			stalled = 0
		} else if math.Abs(misfit-lowest) < settledMisfit*lowest {
			stalled = patience
		}
		if misfit < lowest || best == nil {
			best, bestPredicted, lowest, falls = gains, predicted, misfit, falls+1
		} else if misfit > overshoot*lowest {
			falls = 0
		}
		if stalled == patience || round == rounds {
			break
		}
		// Each model keeps most of the amplitudes' errors, so they only creep
		// towards their solution. Nesterov's momentum hastens that.
		ahead := gains
		if amplitudes && falls > 1 {
			ahead = gains.Beyond(previous, (falls-1)/(falls+2))
		}
		previous = gains
		if err := c.accept(ctx, j, ahead); err != nil {
			return err
		}
		if model, err = j.selfcalModel(ctx); err != nil {
			return err
		}
	}
	if err := c.accept(ctx, j, best); err != nil || !amplitudes {
		return err
	}
	return c.checkExplained(bestPredicted, lowest)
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
