package diffusion

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// canvas holds batches of a problem's images on a device. They lie centred in
// a frame whose sides suit the network; its margin is blank sky.
type canvas struct {
	device.Arena
	problem
	shape device.Shape

	origin device.Buffer // one image: problem.start
	inside device.Buffer // a batch: 1 where there may be emission, else 0
	keys   device.Buffer
	host   []float32 // a batch
}

// newCanvas returns a canvas that must be freed even if its Err is set.
func newCanvas(d Device, a unet.Architecture, p problem, batch int) *canvas {
	c := &canvas{Arena: device.Arena{Device: d}, problem: p}
	c.shape = device.Shape{Batch: batch, Height: ints.RoundUp(p.grid.Height, a.Multiple()), Width: ints.RoundUp(p.grid.Width, a.Multiple())}
	c.origin, c.keys = c.From(c.inNoiseUnits(p.start)), c.Floats(2*batch)
	c.host = slices.Repeat(c.indicator(p.support), batch)
	c.inside = c.From(c.host)
	return c
}

// indicator is 1 at the grid's chosen pixels, which for nil are all.
func (c *canvas) indicator(chosen []bool) []float32 {
	image := sky.NewImage(c.grid)
	for i := range image.Pix {
		if chosen == nil || chosen[i] {
			image.Pix[i] = 1
		}
	}
	return c.onCanvas(image, 1)
}

// setKeys chooses the noise of one step of the samples numbered from first on.
func (c *canvas) setKeys(seed uint64, first, step int) {
	keys := make([]float32, c.keys.Len)
	for i := range c.shape.Batch {
		device.PutKey(keys[2*i:], device.Key(seed, first+i, step))
	}
	c.Device.Upload(c.keys, keys)
}

// inNoiseUnits returns an image's canvas, which for nil is blank.
func (c *canvas) inNoiseUnits(image *sky.Image) []float32 {
	if image == nil {
		image = sky.NewImage(c.grid)
	}
	return c.onCanvas(image, 1/c.unit)
}

func (c *canvas) batch() device.Buffer { return c.Floats(c.shape.Len()) }

type term = device.Term

// combine is Combine over the batch.
func (c *canvas) combine(dst device.Buffer, terms ...term) {
	c.Device.Combine(dst, c.shape.Batch, terms...)
}

// onCanvas returns the pixels of scale·image with a margin of zeros.
func (c *canvas) onCanvas(image *sky.Image, scale float64) []float32 {
	return scaled(image.Reframe(c.shape.Width, c.shape.Height), scale).Pix
}

// spectrum is the filter that convolves with a centred kernel, and wraps
// nothing from the image around.
func (c *canvas) spectrum(kernel *sky.Image) device.Spectrum {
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
func (c *canvas) images(b device.Buffer) ([]*sky.Image, error) {
	if err := c.Device.Download(c.host, b); err != nil {
		return nil, err
	}
	padded := sky.Grid{Width: c.shape.Width, Height: c.shape.Height, Cell: c.grid.Cell}
	images := make([]*sky.Image, c.shape.Batch)
	parallel.For(len(images), func(_, i int) {
		whole := sky.Image{Grid: padded, Pix: c.host[i*padded.Len() : (i+1)*padded.Len()]}
		images[i] = scaled(whole.Reframe(c.grid.Width, c.grid.Height), c.unit)
	})
	return images, nil
}

// results is images for what a sampler hands out.
func (c *canvas) results(b device.Buffer) ([]*sky.Image, error) {
	images, err := c.images(b)
	for _, image := range images {
		if slices.ContainsFunc(image.Pix, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }) {
			return nil, errors.New("the sampler diverged; try another prior, or a CLEAN method")
		}
	}
	return images, err
}

func (c *canvas) item(b device.Buffer, i int) device.Buffer {
	n := b.Len / c.shape.Batch
	return b.Slice(i*n, (i+1)*n)
}

// refreshMisfits takes the true misfit of each anchor plus shared, which may be nil.
func (c *canvas) refreshMisfits(ctx context.Context, misfits, anchors device.Buffer, shared *sky.Image) error {
	models, err := c.results(anchors)
	for i, model := range models {
		misfit, err := c.refresh(ctx, model.Plus(1, shared))
		if err != nil {
			return err
		}
		c.Device.Upload(c.item(misfits, i), c.inNoiseUnits(misfit))
	}
	return err
}
