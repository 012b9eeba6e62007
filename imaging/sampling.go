package imaging

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/sky"
)

// poorResidual is the ratio to CLEAN's residual, or to the noise if that is
// higher, at which a diffusion method's image is rejected.
const poorResidual = 1.5

// sampler is what tells one diffusion method from another.
type sampler struct {
	name string
	load func(path string) (*unet.File, error)
	// draw hands n samples to yield. It returns the posterior mean if it finds that apart from them.
	draw func(ctx context.Context, s diffusion.Sampler, data diffusion.Data, n int, yield func(*sky.Image)) (mean *sky.Image, err error)
	// A credulous method makes faint emission of any bump above the noise that
	// it is told. So it is told the noise of the residual image, which holds
	// the errors of calibration too, and is kept off blank sky.
	credulous  bool
	correction correction
}

// run makes the multi-scale CLEAN baseline, and then samples the posterior.
func (m sampler) run(ctx context.Context, j *job) error {
	s := j.settings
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
	m, prior, err := j.chooseSampler(m, data)
	if err != nil {
		return err
	}
	if prior.Tie != nil {
		if data.Dirty, err = data.residualOf(ctx, sky.NewImage(j.Grid)); err != nil {
			return err
		}
	}
	allowed := data.Support // the halos may lie on blank sky
	if m.credulous || j.Grid.Len() > diffusion.WholeSide*diffusion.WholeSide {
		data.Support = skipBlankSky(data.Support, baseline.Model, data.Residual)
	}
	if m.credulous {
		data.tellResidualNoise()
	}
	shown, expand := &data.Visibilities, unchanged
	if prior.Conditional && prior.Tie == nil {
		if shown, expand, err = data.binned(ctx); err != nil {
			return err
		}
	}

	sampler := s.sampler(prior, device)
	sampler.Progress = j.progress
	p, err := j.drawMissing(ctx, prior.Weights, m.drawing(sampler, shown, func(image *sky.Image) *sky.Image { return expand(image).Plus(1, data.holes) }))
	if errors.Is(err, diffusion.ErrOutOfMemory) {
		j.warn("%s cannot run (%v), so the image is CLEAN's, with no error maps", methodTitles[m.name], err)
		return nil
	} else if err != nil {
		return err
	}
	residual, _, err := data.natural.Residual(ctx, p.model())
	if err != nil {
		return err
	}
	noise := data.noiseOf(residual)
	halos{beam: j.FittedBeam, allowed: allowed, seed: s.Seed, blur: convolutionWith(data.PSF, j.Grid), noise: noise}.addTo(p, residual)
	widen := m.correction.under(data.PSF)
	if !m.credulous { // it was not told of errors of calibration
		widen = widen.times(noise / data.thermal)
	}
	r, err := j.addPosterior(ctx, m.name, widen.apply(j.aligned(p), j.convolve, baseline.ResidualRMS), started)
	if err != nil {
		return err
	}
	r.Iterations, r.Stop = s.Steps, fmt.Sprintf("it drew %d samples on %s", s.Samples, device.Name())
	j.rejectIfPoor(r, baseline)
	return nil
}

// drawing hands on each of the sampler's images as one of the whole sky.
func (m sampler) drawing(s diffusion.Sampler, data diffusion.Data, whole func(*sky.Image) *sky.Image) drawFunc {
	return func(ctx context.Context, first, n int, yield func(*sky.Image)) (*sky.Image, error) {
		s.First = first
		mean, err := m.draw(ctx, s, data, n, func(sample *sky.Image) { yield(whole(sample)) })
		if mean != nil {
			mean = whole(mean)
		}
		return mean, err
	}
}

func (s Settings) sampler(prior *unet.File, device diffusion.Device) diffusion.Sampler {
	return diffusion.Sampler{Prior: &prior.Model, Device: device, Steps: s.Steps, Schedule: diffusion.Schedule(s.Schedule), Seed: s.Seed}
}

// rejectIfPoor makes the baseline the answer if r fits the data much worse.
// Such an image has made up emission to cancel what the prior cannot hold.
func (j *job) rejectIfPoor(r, baseline *Reconstruction) {
	if !(r.ResidualRMS <= poorResidual*max(baseline.ResidualRMS, j.thermalNoise(), j.settings.Accuracy/10*j.Dirty.Peak())) {
		j.Reconstructions, j.Rejected = []*Reconstruction{baseline}, r
	}
}

func (s Settings) poorFitAdvice() string {
	const advice = "check the calibration, and that the image covers the emission with a fine enough cell"
	if diffusion.IsBuiltIn(s.Prior) {
		return advice
	}
	return "try the built-in prior, or train yours for longer; " + advice
}
