package diffusion

import (
	"context"
	"errors"
	"fmt"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/sky"
)

// Data is what the samples must fit: a *Gridded, a *Visibilities or a *NoData.
type Data interface {
	// problem checks the data and says how to sample them.
	problem() (problem, error)
}

// problem is data in the sampler's own unit of brightness.
type problem struct {
	grid    sky.Grid
	unit    float64    // the sampler's unit, in that of the data's images
	start   *sky.Image // the first x is this plus noise; nil is blank
	support []bool     // by pixel: where there may be emission; nil is everywhere
	first   float64    // noise level
	newStep func(c *chains) dataStep

	// kernel is H's, centred, dirty is b, and misfit is b − H·start, in the
	// data's unit. All are nil if there are no data.
	kernel, dirty, misfit *sky.Image
	// refresh, unless nil, returns the misfit at another model.
	refresh func(ctx context.Context, model *sky.Image) (*sky.Image, error)
	noiseOf func(residual *sky.Image) float64 // see Visibilities
	hints   hints
	crop    crop // takes images back to the data's grid
}

// dataStep takes chains from the denoiser's estimate at one noise level to
// the noisy image at the next.
type dataStep interface {
	// prepare tells the device about step number n, from sigma to next.
	prepare(ctx context.Context, n int, sigma, next float64) error
	// call makes the kernel calls, which are recorded once for all steps.
	call()
	// sample returns the images that the denoiser's estimate stands for, in the
	// sampler's unit.
	sample() device.Buffer
}

// Sampler is DDRM: at each noise level the network estimates the clean image,
// a data step pulls that towards the data, and fresh noise is added.
type Sampler struct {
	Prior    *unet.Model
	Device   Device
	Steps    int // noise levels, and so calls of the network for each sample
	Schedule Schedule
	Seed     uint64
	First    int // the number of the first sample, for runs that each draw a part
	Progress sky.Progress
}

// Sample draws n images that fit the data, and hands them to yield in order.
// Each depends on the seed and its number, and not on the device's batches.
func (s Sampler) Sample(ctx context.Context, data Data, n int, yield func(*sky.Image)) error {
	if s.Prior.Conditional {
		return errors.New("the prior is a conditional network, which serves UCoS alone; use --method ucos, or another prior")
	}
	p, err := s.problemOf(data, n)
	if err != nil {
		return err
	}
	levels, err := s.Schedule.Levels(p.first, lastLevel, s.Steps)
	if err != nil {
		return err
	}
	c, err := largestBatch(s.Device, p.grid, n, func(batch int) (*chains, error) { return newChains(s.Device, s.Prior, p, batch) })
	if err != nil {
		return err
	}
	defer c.Free()

	batch := c.shape.Batch
	total := ints.CeilDiv(n, batch) * s.Steps
	for first := 0; first < n; first += batch {
		report := func(step int) { s.Progress.Report("sampling", first/batch*s.Steps+step, total) }
		samples, err := c.run(ctx, levels, s.Seed, s.First+first, report)
		if err != nil {
			return err
		}
		for _, sample := range samples[:min(batch, n-first)] {
			yield(p.crop.pasted(sample))
		}
	}
	s.Progress.Report("sampling", total, total)
	return nil
}

func (s Sampler) problemOf(data Data, samples int) (problem, error) {
	if s.Steps < 2 || samples < 1 {
		return problem{}, fmt.Errorf("cannot draw %d samples in %d steps; ask for at least 1 sample and 2 steps", samples, s.Steps)
	}
	p, err := data.problem()
	return p.cropped(), err
}

// largestBatch prepares as many of n samples at once as suit the device and
// fit in its memory.
func largestBatch[T interface{ Free() }](d Device, grid sky.Grid, n int, prepare func(batch int) (T, error)) (T, error) {
	// Filters transform two images for the price of one.
	limit := max(2, d.BatchPixels()/grid.Len()&^1)
	for {
		batch := evenBatch(n, limit)
		c, err := prepare(batch)
		if err == nil {
			return c, nil
		}
		c.Free()
		if !errors.Is(err, device.ErrOutOfMemory) {
			return c, err
		}
		if batch == 1 {
			return c, fmt.Errorf("one image of %d × %d: %w; use a smaller size, or the CPU", grid.Width, grid.Height, err)
		}
		limit = batch / 2
	}
}
