package main

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/visage/visage/bench/internal/harness"
	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/sky"
)

// workload is the jobs, and what PyTorch needs to repeat them.
type workload struct {
	model *unet.Model
	shape device.Shape // of a batch of samples
	data  *diffusion.Visibilities

	denoised   []float32 // the forward pass's mean for data.Residual
	iterations int       // of conjugate gradients, in a sampling step
	firstRun   float64   // seconds
}

// newWorkload observes a blob, in units of the noise, with a Gaussian beam.
func newWorkload(model *unet.Model, batch int) *workload {
	gaussian := func(side int, peak, width float64) *sky.Image {
		image := sky.NewImage(sky.Grid{Width: side, Height: side})
		for i := range image.Pix {
			radius := math.Hypot(float64(i%side-side/2), float64(i/side-side/2))
			image.Pix[i] = float32(peak * math.Exp(-radius*radius/(2*width*width)))
		}
		return image
	}
	dirty, random := gaussian(*size, 100, 30), rand.New(rand.NewPCG(1, 1))
	for i := range dirty.Pix {
		dirty.Pix[i] += float32(random.NormFloat64())
	}
	return &workload{
		model: model, shape: device.Shape{Batch: batch, Height: *size, Width: *size},
		data: &diffusion.Visibilities{PSF: gaussian(2**size, 1, 1.5), Noise: 1, Start: sky.NewImage(dirty.Grid), Residual: dirty},
	}
}

// best returns the seconds of a call of work, and those of the first round.
func best(d device.Device, calls int, work func()) (seconds, first float64) {
	var all []float64
	for range 1 + rounds {
		start := time.Now()
		for range calls {
			work()
		}
		harness.Check(d.Download(nil, device.Buffer{}))
		all = append(all, time.Since(start).Seconds()/float64(calls))
	}
	return slices.Min(all[1:]), all[0]
}

func (w *workload) forward(d device.Device) float64 {
	arena := &device.Arena{Device: d}
	defer arena.Free()
	z, mean := arena.From(slices.Repeat(w.data.Residual.Pix, w.shape.Batch)), arena.Floats(w.shape.Len())
	program := arena.Record(w.model.Denoiser(arena, w.shape, mean, arena.Floats(w.shape.Len()), z))
	harness.Check(arena.Err())
	seconds, _ := best(d, 10, program.Run)
	w.denoised = make([]float32, w.data.Residual.Len())
	harness.Check(d.Download(w.denoised, mean.Slice(0, len(w.denoised))))
	return seconds
}

// training makes the trainer's calls for one step, from the upload of the
// scenes to Adam and the moving average. It leaves out the drawing of scenes.
func (w *workload) training(d device.Device) float64 {
	arena := &device.Arena{Device: d}
	defer arena.Free()
	shape, n := device.Shape{Batch: *batch, Height: *crop, Width: *crop}, len(w.model.Weights)
	adam := device.AdamState{
		Weights: arena.From(w.model.Weights), Gradient: arena.Floats(n), Mean: arena.Floats(n), Square: arena.Floats(n), Average: arena.Floats(n),
		SquaredNorm: arena.Floats(1), Rate: arena.From([]float32{1e-5}), AverageRate: arena.From([]float32{0.01}),
	}
	lesson := unet.Lesson{
		Shape: shape, Noisy: arena.Floats(shape.Len()), Clean: arena.Floats(shape.Len()),
		Weights: adam.Weights, Gradient: adam.Gradient, Loss: arena.Floats(shape.Batch),
	}
	keys := make([]float32, 2*shape.Batch)
	for i := range shape.Batch {
		device.PutKey(keys[2*i:], device.Key(1, i))
	}
	onDevice, backpropagate := arena.From(keys), harness.Must(w.model.Backpropagation(arena, lesson))
	program := arena.Record(func() {
		d.Noise(lesson.Noisy, onDevice)
		d.Combine(lesson.Noisy, shape.Batch, device.Term{Gain: 1, X: lesson.Noisy}, device.Term{Gain: 1, X: lesson.Clean})
		backpropagate()
		d.Dot(adam.SquaredNorm, adam.Gradient, adam.Gradient)
		d.Adam(adam, device.AdamSettings{GradientScale: 1 / float32(shape.Len()), Clip: 0.05, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-10})
	})
	harness.Check(arena.Err())
	scenes := slices.Repeat(w.data.Residual.Pix, shape.Len()/w.data.Residual.Len()+1)[:shape.Len()]
	seconds, _ := best(d, 30, func() {
		d.Upload(lesson.Clean, scenes)
		program.Run()
	})
	return seconds
}

// sampling times the library's own call, from the data to the last sample in
// the host's memory.
func (w *workload) sampling(d device.Device) (seconds float64) {
	counter := &filterCounter{Device: d}
	sampler := diffusion.Sampler{Prior: w.model, Device: counter, Steps: *steps, Schedule: diffusion.Geometric}
	seconds, w.firstRun = best(d, 1, func() { harness.Check(sampler.Sample(context.Background(), w.data, *samples, func(*sky.Image) {})) })
	w.iterations = counter.recorded - 1 // one finds the right-hand side
	return seconds
}

// filterCounter counts the filters of a recorded step, so that PyTorch is
// given as many iterations as the sampler takes.
type filterCounter struct {
	device.Device
	applied, recorded int
}

type countedFilter struct {
	device.Filter
	counter *filterCounter
}

func (c *filterCounter) NewFilter(s device.Shape, spectrum device.Spectrum) (device.Filter, error) {
	filter, err := c.Device.NewFilter(s, spectrum)
	return countedFilter{filter, c}, err
}

func (c *filterCounter) Record(body func()) (device.Program, error) {
	c.applied = 0
	program, err := c.Device.Record(body)
	c.recorded = c.applied
	return program, err
}

func (f countedFilter) Apply(dst, src, scale, add device.Buffer) {
	f.counter.applied++
	f.Filter.Apply(dst, src, scale, add)
}
