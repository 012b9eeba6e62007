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
	sampler := s.sampler(prior, device)
	sampler.Progress = j.progress
	draw, err := m.drawing(ctx, sampler, data, baseline.Model)
	if err != nil {
		return err
	}
	p, err := j.drawMissing(ctx, prior.Weights, draw)
	if errors.Is(err, diffusion.ErrOutOfMemory) {
		j.warn("%s cannot run (%v), so the image is CLEAN's, with no error maps", methodTitles[m.name], err)
		return nil
	} else if err != nil {
		return err
	}
	if p, err = m.complete(ctx, j, data, p, baseline.ResidualRMS); err != nil {
		return err
	}
	r, err := j.addPosterior(ctx, m.name, p, started)
	if err != nil {
		return err
	}
	r.Iterations, r.Stop = s.Steps, fmt.Sprintf("it drew %d samples on %s", s.Samples, device.Name())
	j.rejectIfPoor(r, baseline)
	return nil
}

// drawing shows the data to a sampler as its method and prior need them, and
// returns a way to draw images of the whole sky, holes included.
func (m sampler) drawing(ctx context.Context, s diffusion.Sampler, data *samplerData, cleaned *sky.Image) (_ drawFunc, err error) {
	if m.credulous || cleaned.Len() > diffusion.WholeSide*diffusion.WholeSide {
		data.Support = skipBlankSky(data.Support, cleaned, data.Residual)
	}
	if m.credulous {
		data.tellResidualNoise()
	}
	shown, expand := &data.Visibilities, unchanged
	if s.Prior.Tie != nil {
		data.Dirty, err = data.residualOf(ctx, sky.NewImage(cleaned.Grid))
	} else if s.Prior.Conditional {
		shown, expand, err = data.binned(ctx)
	}
	whole := func(image *sky.Image) *sky.Image { return expand(image).Plus(1, data.holes) }
	return func(ctx context.Context, first, n int, yield func(*sky.Image)) (*sky.Image, error) {
		s.First = first
		mean, err := m.draw(ctx, s, shown, n, func(sample *sky.Image) { yield(whole(sample)) })
		if mean != nil {
			mean = whole(mean)
		}
		return mean, err
	}, err
}

// complete adds the halos to what a sampler drew, and corrects its spread. rms is that of CLEAN's residual.
func (m sampler) complete(ctx context.Context, j *job, data *samplerData, p posterior, rms float64) (posterior, error) {
	residual, _, err := data.natural.Residual(ctx, p.model())
	if err != nil {
		return p, err
	}
	noise := data.noiseOf(residual)
	halos{beam: j.FittedBeam, allowed: onSky(j.mask, j.Grid), seed: j.settings.Seed, blur: convolutionWith(data.PSF, j.Grid), noise: noise}.addTo(p, residual)
	c := m.correction.under(data.PSF)
	if !m.credulous { // it was not told of errors of calibration
		c = c.times(noise / data.thermal)
	}
	return c.apply(j.aligned(p), j.convolve, rms), nil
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
