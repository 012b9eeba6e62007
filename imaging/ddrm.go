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
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/sky"
)

func init() { registerDiffusion("ddrm", ddrm, ddrmOnGrid) }

const (
	// convolutionPhase is the w-term's phase, in radians, up to which H counts
	// as a convolution.
	convolutionPhase = 0.05
	// poorResidual is the ratio to CLEAN's residual, or to the noise if that is
	// higher, at which DDRM's image is rejected.
	poorResidual = 1.5
)

// ddrm runs multi-scale CLEAN, and then samples the prior from its model on.
func ddrm(ctx context.Context, j *job) error {
	s := j.settings
	prior, err := diffusion.LoadPrior(s.Prior)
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
	data, holes, err := j.samplerData(ctx, baseline.Model)
	if err != nil {
		return err
	}
	sampler := diffusion.Sampler{
		Prior: &prior.Model, Device: device, Steps: s.Steps,
		Schedule: diffusion.Schedule(s.Schedule), Seed: s.Seed, Progress: j.progress,
	}
	p, err := j.drawMissing(ctx, prior.Weights, func(ctx context.Context, first, n int, yield func(*sky.Image)) (mean *sky.Image, err error) {
		sampler.First = first
		return nil, sampler.Sample(ctx, data, n, func(sample *sky.Image) { yield(plus(sample, 1, holes)) })
	})
	if errors.Is(err, diffusion.ErrOutOfMemory) {
		j.warn("DDRM cannot run (%v), so the image is CLEAN's, with no error maps", err)
		return nil
	} else if err != nil {
		return err
	}
	r, err := j.addPosterior(ctx, "ddrm", p, started)
	if err != nil {
		return err
	}
	r.Iterations, r.Stop = s.Steps, fmt.Sprintf("it drew %d samples on %s", s.Samples, device.Name())
	j.rejectIfPoor(r, baseline)
	return nil
}

func ddrmOnGrid(s Settings, device diffusion.Device) (gridSampler, error) {
	prior, err := diffusion.LoadPrior(s.Prior)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, data *diffusion.Gridded, s Settings) (p posterior, err error) {
		sampler := diffusion.Sampler{Prior: &prior.Model, Device: device, Steps: s.Steps, Schedule: diffusion.Schedule(s.Schedule), Seed: s.Seed}
		err = sampler.Sample(ctx, data, s.Samples, func(sample *sky.Image) { p.samples = append(p.samples, sample) })
		return p, err
	}, nil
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

// samplerData describes the job's data to a sampler that starts from CLEAN's
// model. The model's holes, which may be nil, stay as CLEAN found them.
func (j *job) samplerData(ctx context.Context, cleaned *sky.Image) (data *diffusion.Visibilities, holes *sky.Image, err error) {
	// The likelihood has the noise weights, less the baselines that a taper gives up.
	taper := sky.Beam(j.settings.Taper)
	natural, err := j.operator.Reweighted(gridding.Weighting{BandScale: j.likelihoodScales(), Taper: taper})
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
	data.Start = plus(cleaned, -1, holes)
	data.Slack = coreSlackOf(cleaned, data.Emission, j.FittedBeam, data.Noise)
	if j.wPhase() > convolutionPhase {
		data.Refresh = func(ctx context.Context, model *sky.Image) (*sky.Image, error) {
			residual, _, err := natural.Residual(ctx, plus(model, 1, holes))
			return residual, err
		}
	}
	return data, holes, nil
}
