package imaging

import (
	"context"
	"errors"
	"fmt"

	"github.com/visage/visage/imaging/mosaic"
	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

const (
	// Weights are taken at their word unless the noise's variance is beyond these multiples of theirs.
	leastTrusted, mostTrusted = 1.0 / 3, 1.5
	// leastSteadiness is the share of the amplitudes that averaging must keep.
	leastSteadiness = 0.6
)

// prepared is the input, averaged and with its noise floor as the settings ask.
type prepared struct {
	input, data *uvdata.Set
	// variance is the noise's, as a multiple of what the weights say; 0 until it is needed.
	variance float64
	// steady holds the phases that were taken out of the input before it was
	// averaged. It is nil unless it is to be self-calibrated.
	steady *selfcal.Gains
	// wandering says that the phases change too much for the average to keep the amplitudes.
	wandering bool
	warnings  []string
}

// startJob is newJob, with all that comes between the input and a method:
// averaging, the check of the phases, a sparse array's mask, and self-calibration.
func startJob(ctx context.Context, input *uvdata.Set, s Settings, progress sky.Progress) (*job, error) {
	p, err := prepare(input, s)
	if err != nil {
		return nil, err
	}
	j, err := newJob(ctx, p.data, s, progress)
	if err != nil {
		return nil, err
	}
	if s.Selfcal {
		return j.selfCalibrate(ctx, p, s)
	}
	return j, j.vet(ctx, p)
}

func prepare(input *uvdata.Set, s Settings) (*prepared, error) {
	p := &prepared{input: input, data: input}
	if !s.Selfcal && s.AverageTime == 0 && s.NoiseFloor == 0 {
		return p, nil
	}
	if s.Selfcal && mosaic.Is(input) {
		return nil, errors.New("selfcal works on one pointing, not on a mosaic: choose one with --field")
	}
	observation, err := selfcal.New(input)
	if err != nil && s.Selfcal {
		return nil, fmt.Errorf("selfcal: %w", err)
	}
	p.variance = noiseVariance(input, observation)
	if s.AverageTime > 0 {
		if err := p.average(observation, s); err != nil && s.Selfcal {
			return nil, err
		} else if err != nil {
			p.warnings = append(p.warnings, fmt.Sprintf("the data are not averaged: %v", err))
		}
	}
	if s.NoiseFloor > 0 {
		p.data = selfcal.WithFloor(p.data, s.NoiseFloor, p.variance)
	}
	return p, nil
}

// average takes the input's observation, or nil if it has no triangle of stations.
func (p *prepared) average(observation *selfcal.Observation, s Settings) error {
	averaging := uvdata.Averaging{Time: s.AverageTime, Scans: true}
	if observation != nil && !s.cube.polarised {
		observation.Variance = p.variance
		steadied, steady, err := observation.Average(averaging)
		if err != nil {
			return err
		}
		if p.wandering = observation.Coherence(steady) < leastSteadiness; s.Selfcal {
			p.data, p.steady = steadied, steady
			return nil
		}
	}
	averaged, err := p.input.Average(averaging)
	if err == nil {
		p.data = averaged
	}
	return err
}

// noiseVariance returns the noise's variance as a multiple of what the weights
// say, with no model and whatever the gains. The observation may be nil.
func noiseVariance(data *uvdata.Set, observation *selfcal.Observation) float64 {
	variance := varianceBound(data.Bands)
	if observation != nil {
		if scatter := observation.Scatter(); scatter > 0 {
			variance = min(variance, scatter)
		}
	}
	if !(variance > 0) || variance > leastTrusted && variance < mostTrusted {
		return 1
	}
	return variance
}

// vet refuses to deconvolve data whose phases are incoherent, and confines a
// sparse array's model to where its emission is.
func (j *job) vet(ctx context.Context, p *prepared) error {
	j.Warnings = append(j.Warnings, p.warnings...)
	if j.settings.Method == "dirty" || j.settings.cube.signed || mosaic.Is(j.data) {
		return nil
	}
	if p.wandering {
		return fmt.Errorf("%w: they change within average-time, or that is too long for a source so far out. %s", ErrIncoherent, selfcalAdvice)
	}
	sparse, err := j.isSparse(ctx)
	if err != nil {
		return err
	}
	if sparse {
		return j.confine(ctx, p)
	}
	if found, err := j.findFocus(ctx); found != nowhere || err != nil {
		return err
	}
	return fmt.Errorf("%w: the closure phases show a bright source, and the dirty image none. %s", ErrIncoherent, selfcalAdvice)
}

// useData makes the job's dirty image, PSF and beam anew, of other values at the same rows.
func (j *job) useData(ctx context.Context, data *uvdata.Set) error {
	j.data, j.restorer, j.parts = data, nil, nil
	remake := j.makeDirty
	if j.settings.JoinChannels {
		remake = j.joinSubbands
	}
	err := remake(ctx)
	j.Beam = j.settings.restoringBeam(j.FittedBeam)
	return err
}
