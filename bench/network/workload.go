//go:build unix

package main

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
)

// The kinds of work. A training step is the loss, its gradient, clipping, Adam
// and the moving average.
const (
	forward  = "Forward"
	training = "Training step"
)

type workload struct {
	work        string
	batch, side int
}

func (w workload) shape() device.Shape {
	return device.Shape{Batch: w.batch, Height: w.side, Width: w.side}
}

// images draws one Gaussian source for each item, and adds unit noise.
func (w workload) images() (noisy, clean []float32) {
	random := rand.New(rand.NewPCG(1, 0))
	for range w.batch {
		peak, radius := 3+30*random.Float64(), 2+8*random.Float64()
		x, y := random.IntN(w.side), random.IntN(w.side)
		for i := range w.side * w.side {
			r := math.Hypot(float64(i%w.side-x), float64(i/w.side-y)) / radius
			v := peak * math.Exp(-min(r*r/2, 30))
			noisy, clean = append(noisy, float32(v+random.NormFloat64())), append(clean, float32(v))
		}
	}
	return noisy, clean
}

// prepare returns visage's side of the work, and the result of its first run.
func (w workload) prepare(arena *device.Arena, model *unet.Model, noisy, clean []float32) (run func(), result []float32, err error) {
	d, n := arena.Device, len(noisy)
	var out device.Buffer
	if w.work == forward {
		out = arena.Floats(2 * n)
		run = model.Denoiser(arena, w.shape(), out.Slice(0, n), out.Slice(n, 2*n), arena.From(noisy))
	} else {
		out = arena.Floats(len(model.Weights))
		run, err = w.trainingStep(arena, model, out, noisy, clean)
	}
	if err = errors.Join(err, arena.Err()); err != nil {
		return nil, nil, err
	}
	run = arena.Record(run).Run
	run()
	result = make([]float32, out.Len)
	return run, result, d.Download(result, out)
}

func (w workload) trainingStep(arena *device.Arena, model *unet.Model, gradient device.Buffer, noisy, clean []float32) (func(), error) {
	state := device.AdamState{
		Weights: arena.From(model.Weights), Gradient: gradient, Average: arena.From(model.Weights),
		Mean: arena.Floats(gradient.Len), Square: arena.Floats(gradient.Len),
		SquaredNorm: arena.Floats(1), Rate: arena.From([]float32{1e-4}), AverageRate: arena.From([]float32{1e-3}),
	}
	backpropagate, err := model.Backpropagation(arena, unet.Lesson{
		Shape: w.shape(), Noisy: arena.From(noisy), Clean: arena.From(clean),
		Weights: state.Weights, Gradient: gradient, Loss: arena.Floats(w.batch),
	})
	settings := device.AdamSettings{GradientScale: 1 / float32(len(noisy)), Clip: 1, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8}
	return func() {
		backpropagate()
		arena.Device.Dot(state.SquaredNorm, gradient, gradient)
		arena.Device.Adam(state, settings)
	}, err
}
