package diffusion

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// chains is a batch of samples on their way down the noise levels. They lie
// centred on a canvas whose sides suit the network; its margin is blank sky.
type chains struct {
	device.Arena
	problem
	shape device.Shape

	// A batch each, in units of the current noise level.
	noisy, mean, deviation device.Buffer
	fresh                  device.Buffer // a batch of new white noise for each step

	origin device.Buffer // one image: problem.start
	inside device.Buffer // a batch: 1 where there may be emission, else 0
	keys   device.Buffer
	host   []float32 // a batch

	denoise func()
	step    dataStep
	program device.Program // one whole step
}

// newChains returns chains that must be freed even if there is an error.
func newChains(d Device, prior *unet.Model, p problem, batch int) (*chains, error) {
	roundUp := func(n int) int { return (n + prior.Multiple() - 1) / prior.Multiple() * prior.Multiple() }
	c := &chains{Arena: device.Arena{Device: d}, problem: p}
	c.shape = device.Shape{Batch: batch, Height: roundUp(p.grid.Height), Width: roundUp(p.grid.Width)}
	c.noisy, c.mean, c.deviation, c.fresh, c.keys = c.batch(), c.batch(), c.batch(), c.batch(), c.Floats(2*batch)
	c.origin = c.From(c.inNoiseUnits(p.start))
	allowed := sky.NewImage(p.grid)
	for i := range allowed.Pix {
		if p.support == nil || p.support[i] {
			allowed.Pix[i] = 1
		}
	}
	c.host = slices.Repeat(c.onCanvas(allowed, 1), batch)
	c.inside = c.From(c.host)

	c.denoise = prior.Denoiser(&c.Arena, c.shape, c.mean, c.deviation, c.noisy)
	c.step = p.newStep(c)
	c.program = c.Record(func() {
		c.denoise()
		d.Noise(c.fresh, c.keys)
		c.step.call()
	})
	return c, c.Err()
}

func (c *chains) batch() device.Buffer { return c.Floats(c.shape.Len()) }

type term = device.Term

// combine is Combine over the batch.
func (c *chains) combine(dst device.Buffer, terms ...term) {
	c.Device.Combine(dst, c.shape.Batch, terms...)
}

// onCanvas returns the pixels of scale·image with a margin of zeros.
func (c *chains) onCanvas(image *sky.Image, scale float64) []float32 {
	return scaled(image.Reframe(c.shape.Width, c.shape.Height), scale).Pix
}

// spectrum is the filter that convolves with a centred kernel, and wraps
// nothing from the image around.
func (c *chains) spectrum(kernel *sky.Image) device.Spectrum {
	width := fft.GoodSize(max(c.shape.Width, 2*c.grid.Width-1))
	height := fft.GoodSize(max(c.shape.Height, 2*c.grid.Height-1))
	return device.Spectrum{Width: width, Height: height, Gain: fft.KernelGain(kernel.Pix, kernel.Width, kernel.Height, width, height)}
}

// scaled multiplies image by scale, in place.
func scaled(image *sky.Image, scale float64) *sky.Image {
	for i, v := range image.Pix {
		image.Pix[i] = float32(float64(v) * scale)
	}
	return image
}

// images downloads a batch, and returns it on the data's grid and in their unit.
func (c *chains) images(b device.Buffer) ([]*sky.Image, error) {
	if err := c.Device.Download(c.host, b); err != nil {
		return nil, err
	}
	canvas := sky.Grid{Width: c.shape.Width, Height: c.shape.Height, Cell: c.grid.Cell}
	images := make([]*sky.Image, c.shape.Batch)
	parallel.For(len(images), func(_, i int) {
		whole := sky.Image{Grid: canvas, Pix: c.host[i*canvas.Len() : (i+1)*canvas.Len()]}
		images[i] = scaled(whole.Reframe(c.grid.Width, c.grid.Height), c.unit)
	})
	return images, nil
}

// run draws the samples numbered from first on.
func (c *chains) run(ctx context.Context, levels []float64, seed uint64, first int, report func(step int)) ([]*sky.Image, error) {
	keys := make([]float32, c.keys.Len)
	setKeys := func(step int) {
		for i := range c.shape.Batch {
			device.PutKey(keys[2*i:], device.Key(seed, first+i, step))
		}
		c.Device.Upload(c.keys, keys)
	}
	setKeys(0)
	c.Device.Noise(c.fresh, c.keys)
	c.combine(c.noisy, term{Gain: float32(1 / levels[0]), X: c.origin}, term{Gain: 1, X: c.fresh})

	last := len(levels) - 1
	for step := range last {
		report(step)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		setKeys(step + 1)
		if err := c.step.prepare(ctx, step, levels[step], levels[step+1]); err != nil {
			return nil, err
		}
		c.program.Run()
	}
	// The denoiser has the last word: a data step would leave fitted noise.
	c.denoise()
	if err := c.step.prepare(ctx, last, levels[last], levels[last]); err != nil {
		return nil, err
	}
	samples, err := c.images(c.step.sample())
	for _, sample := range samples {
		if slices.ContainsFunc(sample.Pix, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }) {
			return nil, errors.New("the sampler diverged; try another prior, or a CLEAN method")
		}
	}
	return samples, err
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
