package imaging

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/sky"
)

func init() { register("ddrm", ddrm) }

const (
	// convolutionPhase is the w-term's phase, in radians, up to which H counts
	// as a convolution.
	convolutionPhase = 0.05
	// poorResidual is the ratio to CLEAN's residual that earns a warning.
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
	data, err := j.samplerData(ctx, baseline.Model)
	if err != nil {
		return err
	}
	sampler := diffusion.Sampler{
		Prior: &prior.Model, Device: device, Steps: s.Steps,
		Schedule: diffusion.Schedule(s.Schedule), Seed: s.Seed, Progress: j.progress,
	}
	model, restored := newMoments(j.Grid), newMoments(j.Grid)
	err = sampler.Sample(ctx, data, s.Samples, func(sample *sky.Image) {
		model.add(sample)
		restored.add(j.convolve(sample))
	})
	if err != nil {
		return err
	}
	r, err := j.reconstruct(ctx, "ddrm", model.average(), started)
	if err != nil {
		return err
	}
	r.ModelStd, r.ImageStd = model.errorMap(), restored.errorMap()
	r.Iterations, r.Stop = s.Steps, fmt.Sprintf("it drew %d samples on %s", s.Samples, device.Name())
	if ratio := r.ResidualRMS / baseline.ResidualRMS; ratio > poorResidual {
		j.warn("DDRM's residual is %.1f times CLEAN's, so the prior does not suit these data: check their calibration, and prefer the CLEAN image", ratio)
	}
	return nil
}

// samplerData describes the job's data to a sampler that starts from a model.
func (j *job) samplerData(ctx context.Context, start *sky.Image) (*diffusion.Visibilities, error) {
	natural, err := j.noiseOperator()
	if err != nil {
		return nil, err
	}
	residual := func(ctx context.Context, model *sky.Image) (*sky.Image, error) {
		image, _, err := natural.Residual(ctx, model)
		return image, err
	}
	data := &diffusion.Visibilities{Start: start, Noise: 1 / math.Sqrt(natural.WeightSum()), Support: onSky(j.mask, j.Grid)}
	data.Emission = clean.NewRestorer(j.Grid, j.FittedBeam).Convolve(start)
	data.Slack = coreSlackOf(start, data.Emission, j.FittedBeam, data.Noise)
	if data.PSF, err = natural.DoubledPSF(ctx); err != nil {
		return nil, err
	}
	if data.Residual, err = residual(ctx, start); err != nil {
		return nil, err
	}
	if j.wPhase() > convolutionPhase {
		data.Refresh = residual
	}
	return data, nil
}
