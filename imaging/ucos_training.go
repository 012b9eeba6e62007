package imaging

import (
	"cmp"
	"context"

	"github.com/visage/visage/diffusion/train"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging/simulate"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// presetPeakOverNoise is the brightness to train for where a simulation names none.
const presetPeakOverNoise = 100

// TrainingObservation returns the coverage and noise of data, as UCoS will see
// them under these settings. Of the sky, it keeps only the dirty image's peak.
// The result draws its noise under ctx.
func TrainingObservation(ctx context.Context, data *uvdata.Set, s Settings, progress sky.Progress) (*train.Observation, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	j, err := startJob(ctx, data, s, progress) // averaging and a noise floor change the weights
	if err != nil {
		return nil, err
	}
	if _, err := j.clean(ctx, "multiscale"); err != nil { // its residuals give the noise
		return nil, err
	}
	natural, err := j.likelihood()
	if err != nil {
		return nil, err
	}
	dirty, err := natural.Dirty(ctx)
	if err != nil {
		return nil, err
	}
	o := &train.Observation{PeakOverNoise: dirty.Peak() / natural.Noise()}
	o.Noise = func(seed uint64) (*sky.Image, error) {
		noise, err := natural.NoiseImage(ctx, seed)
		if err != nil {
			return nil, err
		}
		return fits.Scaled(noise, 1/natural.Noise()), nil
	}
	o.PSF, err = natural.DoubledPSF(ctx)
	return o, err
}

// TrainingData returns data to give TrainingObservation for an array that has
// yet to observe: a point source.
func (s Simulation) TrainingData(ctx context.Context) (*uvdata.Set, error) {
	point := sky.NewImage(sky.Grid{Width: MinSize, Height: MinSize})
	point.Row(MinSize / 2)[MinSize/2] = 1
	s.PeakOverNoise = cmp.Or(s.PeakOverNoise, presetPeakOverNoise)
	observed, err := s.Observe(ctx, simulate.Sky{Image: point})
	if err != nil {
		return nil, err
	}
	return observed.Data, nil
}
