package diffusion

import (
	"context"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/sky"
)

// chains is a batch of DDRM's samples on their way down the noise levels.
type chains struct {
	*canvas

	// A batch each, in units of the current noise level.
	noisy, mean, deviation device.Buffer
	fresh                  device.Buffer // a batch of new white noise for each step

	denoise  func(mirror int)
	step     dataStep
	programs [mirrors]device.Program // one whole step each
}

// newChains returns chains that must be freed even if there is an error.
func newChains(d Device, prior *unet.Model, p problem, batch int) (*chains, error) {
	c := &chains{canvas: newCanvas(d, prior.Architecture, p, batch)}
	c.noisy, c.mean, c.deviation, c.fresh = c.batch(), c.batch(), c.batch(), c.batch()
	c.denoise = c.network(prior, c.mean, c.deviation, c.noisy, unet.Guidance{})
	c.step = p.newStep(c)
	for mirror := range c.programs {
		c.programs[mirror] = c.Record(func() {
			c.denoise(mirror)
			d.Noise(c.fresh, c.keys)
			c.step.call()
		})
	}
	return c, c.Err()
}

// run draws the samples numbered from first on.
func (c *chains) run(ctx context.Context, levels []float64, seed uint64, first int, report func(step int)) ([]*sky.Image, error) {
	c.setKeys(seed, first, 0)
	c.Device.Noise(c.fresh, c.keys)
	c.combine(c.noisy, term{Gain: float32(1 / levels[0]), X: c.origin}, term{Gain: 1, X: c.fresh})

	last := len(levels) - 1
	for step := range last {
		report(step)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		c.setKeys(seed, first, step+1)
		if err := c.step.prepare(ctx, step, levels[step], levels[step+1]); err != nil {
			return nil, err
		}
		c.programs[step%mirrors].Run()
	}
	// The denoiser has the last word: a data step would leave fitted noise.
	c.denoise(last % mirrors)
	if err := c.step.prepare(ctx, last, levels[last], levels[last]); err != nil {
		return nil, err
	}
	return c.results(c.step.sample())
}

// scalars are numbers on the device that change from step to step.
type scalars struct{ device.Buffer }

func (s scalars) at(i int) device.Buffer { return s.Slice(i, i+1) }

func (s scalars) set(d Device, values ...float64) {
	narrow := make([]float32, len(values))
	for i, v := range values {
		narrow[i] = float32(v)
	}
	d.Upload(s.Buffer, narrow)
}
