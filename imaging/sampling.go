package imaging

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/sky"
)

const (
	// convolutionPhase is the w-term's phase, in radians, up to which H counts
	// as a convolution.
	convolutionPhase = 0.05
	// poorResidual is the ratio to CLEAN's residual, or to the noise if that is
	// higher, at which a diffusion method's image is rejected.
	poorResidual = 1.5
	// heavyHoles is the share of the flux from which holes mislead a credulous method.
	heavyHoles = 0.05
)

// sampler is what tells one diffusion method from another.
type sampler struct {
	name string
	load func(path string) (*unet.File, error)
	// draw hands n samples to yield. It returns the posterior mean if it finds that apart from them.
	draw func(ctx context.Context, s diffusion.Sampler, data diffusion.Data, n int, yield func(*sky.Image)) (mean *sky.Image, err error)
	// A credulous method makes faint emission of any bump above the noise that
	// it is told. So it is told the noise of CLEAN's residual image, which holds
	// the errors of calibration too, and is kept off blank sky.
	credulous  bool
	correction correction
}

// run makes the multi-scale CLEAN baseline, and then samples the posterior.
func (m sampler) run(ctx context.Context, j *job) error {
	s := j.settings
	prior, err := m.load(s.Prior)
	if err != nil {
		return err
	}
	device, err := diffusion.OpenDevice(s.Device, s.CUDALibraries)
	if err != nil {
		return err
	}
	defer func() { _ = device.Close() }() // the samples are on the host by then

	baseline, err := j.clean(ctx, "multiscale")
	if err != nil {
		return err
	}
	started := time.Now()
	data, holes, err := j.samplerData(ctx, baseline.Model, prior.Tie != nil)
	if err != nil {
		return err
	}
	if m.credulous && s.forRun && diffusion.IsBuiltIn(s.Prior) && holes != nil && -clean.Flux(holes) > heavyHoles*clean.Flux(data.Start) {
		// Around holes lie shallower dips, which it would lift with a false plateau.
		j.warn("CLEAN found deep negative emission, from absorption, missing short baselines or errors of calibration, "+
			"so the method is ddrm: %s would add diffuse flux to cancel it", m.name)
		m = diffusionMethods["ddrm"]
		if prior, err = m.load(s.Prior); err != nil {
			return err
		}
	}
	if m.credulous || j.Grid.Len() > diffusion.WholeSide*diffusion.WholeSide {
		data.Support = skipBlankSky(data.Support, baseline.Model, data.Residual)
	}
	excess := 1.0
	if s.Threshold == 0 { // one in Jy leaves signal in the residual on purpose
		excess = max(1, clean.Noise(data.Residual)/data.Noise)
	}
	if m.credulous {
		data.Noise, excess = excess*data.Noise, 1
	}

	sampler := s.sampler(prior, device)
	sampler.Progress = j.progress
	p, err := j.drawMissing(ctx, prior.Weights, func(ctx context.Context, first, n int, yield func(*sky.Image)) (*sky.Image, error) {
		sampler.First = first
		mean, err := m.draw(ctx, sampler, data, n, func(sample *sky.Image) { yield(sample.Plus(1, holes)) })
		if mean != nil {
			mean = mean.Plus(1, holes)
		}
		return mean, err
	})
	if errors.Is(err, diffusion.ErrOutOfMemory) {
		j.warn("%s cannot run (%v), so the image is CLEAN's, with no error maps", methodTitles[m.name], err)
		return nil
	} else if err != nil {
		return err
	}
	r, err := j.addPosterior(ctx, m.name, m.correction.times(excess).apply(j.aligned(p), j.convolve, baseline.ResidualRMS), started)
	if err != nil {
		return err
	}
	r.Iterations, r.Stop = s.Steps, fmt.Sprintf("it drew %d samples on %s", s.Samples, device.Name())
	j.rejectIfPoor(r, baseline)
	return nil
}

func (s Settings) sampler(prior *unet.File, device diffusion.Device) diffusion.Sampler {
	return diffusion.Sampler{Prior: &prior.Model, Device: device, Steps: s.Steps, Schedule: diffusion.Schedule(s.Schedule), Seed: s.Seed}
}

// rejectIfPoor makes the baseline the answer if r fits the data much worse.
// Such an image has made up emission to cancel what the prior cannot hold.
func (j *job) rejectIfPoor(r, baseline *Reconstruction) {
	// A misfit inflates the noise scales, so the data's own scatter bounds the noise.
	thermal := j.operator.Noise() * math.Sqrt(min(1/stat.Mean(j.NoiseScales, nil), varianceBound(j.data.Bands)))
	if !(r.ResidualRMS <= poorResidual*max(baseline.ResidualRMS, thermal, j.settings.Accuracy/10*j.Dirty.Peak())) {
		j.Reconstructions, j.Rejected = []*Reconstruction{baseline}, r
	}
}

// likelihoodScales are the noise scales, less the signal that a taper or a
// threshold leaves in CLEAN's residuals on purpose.
func (j *job) likelihoodScales() []float64 {
	scales := slices.Clone(j.NoiseScales)
	if j.settings.Taper == (Taper{}) && j.settings.Threshold == 0 {
		return scales
	}
	if bound := varianceBound(j.data.Bands); bound > 0 {
		floats.Scale(max(1, 1/(bound*stat.Mean(scales, nil))), scales)
	}
	return scales
}

// likelihood is the operator with the noise weights, less the baselines that a taper gives up.
func (j *job) likelihood() (operator, error) {
	return j.operator.Reweighted(gridding.Weighting{BandScale: j.likelihoodScales(), Taper: sky.Beam(j.settings.Taper)})
}

// samplerData describes the job's data to a sampler that starts from CLEAN's
// model, or else from the dirty image. The model's holes, which may be nil,
// stay as CLEAN found them.
func (j *job) samplerData(ctx context.Context, cleaned *sky.Image, withDirty bool) (data *diffusion.Visibilities, holes *sky.Image, err error) {
	natural, err := j.likelihood()
	if err != nil {
		return nil, nil, err
	}
	data = &diffusion.Visibilities{Noise: 1 / math.Sqrt(natural.WeightSum()), Support: onSky(j.mask, j.Grid)}
	if data.PSF, err = natural.DoubledPSF(ctx); err != nil {
		return nil, nil, err
	}
	if data.Residual, _, err = natural.Residual(ctx, cleaned); err != nil {
		return nil, nil, err
	}
	data.Emission = clean.NewRestorer(j.Grid, j.FittedBeam).Convolve(cleaned)
	holes = holesOf(cleaned, data.Emission, max(data.Noise, clean.Noise(data.Residual)))
	if withDirty {
		if data.Dirty, _, err = natural.Residual(ctx, sky.NewImage(j.Grid).Plus(1, holes)); err != nil {
			return nil, nil, err
		}
	}
	data.Start = cleaned.Plus(-1, holes)
	data.Slack = coreSlackOf(cleaned, data.Emission, j.FittedBeam, data.Noise)
	if j.wPhase() > convolutionPhase {
		data.Refresh = func(ctx context.Context, model *sky.Image) (*sky.Image, error) {
			residual, _, err := natural.Residual(ctx, model.Plus(1, holes))
			return residual, err
		}
	}
	return data, holes, nil
}
