package cpu_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/device/cpu"
)

func normal(n int, seed uint64) []float32 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func square(batch, side int) device.Shape {
	return device.Shape{Batch: batch, Height: side, Width: side}
}

// fastest also reports the best run, which other programs disturb least, and
// its rate if the operations of a direct sum are given.
func fastest(b *testing.B, name string, operations int, prepare func(*device.Arena) func()) {
	b.Helper()
	b.Run(name, func(b *testing.B) {
		arena := &device.Arena{Device: cpu.New()}
		run := arena.Record(prepare(arena)).Run
		run()
		var best float64
		for b.Loop() {
			before := b.Elapsed()
			run()
			if t := (b.Elapsed() - before).Seconds(); best == 0 || t < best {
				best = t
			}
		}
		b.ReportMetric(1000*best, "best-ms")
		if operations > 0 {
			b.ReportMetric(float64(operations)/best/1e9, "GFLOP/s")
		}
	})
}

func BenchmarkNetwork(b *testing.B) {
	model := unet.NewModel(unet.Architecture{Widths: []int{32, 64, 96, 128}, Blocks: []int{1, 1, 1, 2}}, 1)
	for _, s := range []device.Shape{square(1, 160), square(1, 256), square(1, 512), square(1, 1024)} {
		fastest(b, fmt.Sprint("forward", s), 0, func(a *device.Arena) func() {
			return model.Denoiser(a, s, a.Floats(s.Len()), a.Floats(s.Len()), a.From(normal(s.Len(), 1)))
		})
	}
	for _, s := range []device.Shape{square(16, 64), square(16, 128)} {
		fastest(b, fmt.Sprint("both", s), 0, func(a *device.Arena) func() {
			run, err := model.Backpropagation(a, unet.Lesson{
				Shape: s, Noisy: a.From(normal(s.Len(), 1)), Clean: a.Floats(s.Len()),
				Weights: a.From(model.Weights), Gradient: a.Floats(len(model.Weights)), Loss: a.Floats(s.Batch),
			})
			if err != nil {
				b.Fatal(err)
			}
			return run
		})
	}
}

// BenchmarkLayer times the layers for an image of 512², and for 16 of 64².
func BenchmarkLayer(b *testing.B) {
	for _, l := range []struct {
		stencil        device.Stencil
		in, out, scale int
	}{
		{device.Same, 16, 32, 2}, {device.Same, 32, 32, 2}, {device.Same, 64, 64, 4}, {device.Same, 96, 96, 8},
		{device.Same, 128, 128, 16}, {device.Down, 32, 64, 2}, {device.Up, 64, 32, 4},
	} {
		c := device.Conv{Stencil: l.stencil, In: l.in, Out: l.out}
		layer := func(name string, s device.Shape, call func(d device.Device, x, y, out, weights, packed device.Buffer, s device.Shape)) {
			fastest(b, fmt.Sprint(name, c), 2*c.Weights()*min(s.Len(), c.Output(s).Len()), func(a *device.Arena) func() {
				x, y := a.From(normal(s.Len()*c.In, 1)), a.From(normal(c.Output(s).Len()*c.Out, 2))
				out, weights, packed := a.Floats(y.Len), a.From(normal(c.Weights(), 3)), a.Alloc(a.Device.PackedSize(c))
				a.Device.Pack(packed, weights, c, false)
				return func() { call(a.Device, x, y, out, weights, packed, s) }
			})
		}
		layer("forward", square(1, 512/l.scale), func(d device.Device, x, y, out, _, packed device.Buffer, s device.Shape) {
			d.Convolve(out, x, packed, c, s, device.Epilogue{Residual: y})
		})
		layer("gradient", square(16, 64/l.scale), func(d device.Device, x, y, out, weights, _ device.Buffer, s device.Shape) {
			d.WeightGradient(weights, out.Slice(0, c.Out), x, y, c, s)
		})
	}
}

func BenchmarkAlgebra(b *testing.B) {
	s := square(2, 512)
	kernel := func(name string, call func(d device.Device, x, y, z device.Buffer)) {
		fastest(b, name, 0, func(a *device.Arena) func() {
			x, y, z := a.From(normal(s.Len(), 1)), a.From(normal(s.Len(), 2)), a.Floats(s.Len())
			return func() { call(a.Device, x, y, z) }
		})
	}
	kernel("Combine", func(d device.Device, x, y, z device.Buffer) {
		d.Combine(z, s.Batch, device.Term{Gain: 1, X: x}, device.Term{Gain: 2, X: y})
	})
	kernel("Dot", func(d device.Device, x, y, z device.Buffer) { d.Dot(z.Slice(0, s.Batch), x, y) })
	kernel("Noise", func(d device.Device, x, _, z device.Buffer) { d.Noise(z, x.Slice(0, 2*s.Batch)) })
	fastest(b, "Filter", 0, func(a *device.Arena) func() {
		f := a.Filter(s, device.Spectrum{Width: 2 * s.Width, Height: 2 * s.Height, Gain: make([]float32, 4*s.Width*s.Height)})
		x, y := a.From(normal(s.Len(), 1)), a.Floats(s.Len())
		return func() { f.Apply(y, x, x, x) }
	})
}
