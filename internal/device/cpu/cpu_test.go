package cpu_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/device/cpu"
	"github.com/visage/visage/internal/device/devicetest"
	"github.com/visage/visage/internal/testenv"
)

func TestConformance(t *testing.T) {
	testenv.EachLevel(t, func(t *testing.T) {
		devicetest.Run(t, cpu.New(), devicetest.Tolerances{Float32: 1e-5, Feature: 1e-4})
	})
}

// difference is the rms of got − want over that of want.
func difference(got, want []float32) float64 {
	var miss, size float64
	for i, w := range want {
		miss += math.Pow(float64(got[i]-w), 2)
		size += math.Pow(float64(w), 2)
	}
	return math.Sqrt(miss / size)
}

// pipeline prepares a call of every kind of kernel, each feeding the next.
func pipeline(t *testing.T, a *device.Arena, s device.Shape) (body func(), image, gradient device.Buffer) {
	d, model := a.Device, unet.NewModel(unet.Architecture{Widths: []int{32, 96}, Blocks: []int{1, 1}}, 1)
	n := len(model.Weights)
	keys, noisy, deviation, norms := a.From(normal(2*s.Batch, 1)), a.Floats(s.Len()), a.Floats(s.Len()), a.Floats(s.Batch)
	image, gradient = a.Floats(s.Len()), a.Floats(n)
	state := device.AdamState{
		Weights: a.From(model.Weights), Gradient: gradient, Mean: a.Floats(n), Square: a.Floats(n), Average: a.Floats(n),
		SquaredNorm: a.Floats(1), Rate: a.From([]float32{0.1}), AverageRate: a.From([]float32{0.5}),
	}
	denoise := model.Denoiser(a, s, image, deviation, noisy)
	filter := a.Filter(s, device.Spectrum{Width: 80, Height: 64, Gain: slices.Repeat([]float32{2}, 80*64)})
	learn, err := model.Backpropagation(a, unet.Lesson{Shape: s, Noisy: noisy, Clean: image, Weights: state.Weights, Gradient: gradient, Loss: norms})
	if err != nil || a.Err() != nil {
		t.Fatal(err, a.Err())
	}
	return func() {
		d.Noise(noisy, keys)
		denoise()
		filter.Apply(image, image, deviation, noisy)
		learn()
		d.Dot(state.SquaredNorm, gradient, gradient)
		d.Adam(state, device.AdamSettings{GradientScale: 1, Clip: 1, Beta1: 0.9, Beta2: 0.99, Epsilon: 1})
		d.Combine(image, s.Batch, device.Term{Gain: 1, Num: norms, X: image})
	}, image, gradient
}

func TestThreadsAndRecordingChangeNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	twice := func(threads int, recorded bool) (image, gradient []float32) {
		runtime.GOMAXPROCS(threads)
		a := &device.Arena{Device: cpu.New()}
		defer a.Free()
		run, x, g := pipeline(t, a, device.Shape{Batch: 7, Height: 36, Width: 44})
		if recorded {
			run = a.Record(run).Run
		}
		run()
		run()
		return x.Host, g.Host
	}
	wantImage, wantGradient := twice(1, false)
	for _, threads := range []int{1, 2, 3, 16} {
		image, gradient := twice(threads, true)
		if a, b := difference(image, wantImage), difference(gradient, wantGradient); !(a < 1e-5 && b < 1e-3) {
			t.Errorf("%d threads: the image differs by %.2g and the gradient by %.2g", threads, a, b)
		}
		directImage, directGradient := twice(threads, false)
		if !slices.Equal(image, directImage) || !slices.Equal(gradient, directGradient) {
			t.Errorf("%d threads: a recording and direct calls differ", threads)
		}
	}
}

func TestRecordedKernelsDoNotAllocate(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	a := &device.Arena{Device: cpu.New()}
	body, _, _ := pipeline(t, a, square(2, 16))
	const toStartTheCores = 4
	if n := testing.AllocsPerRun(3, a.Record(body).Run); n > toStartTheCores {
		t.Errorf("%g allocations in a run", n)
	}
}

// A NaN that became a number would hide a failure from the sampler's checks.
func TestNaNReachesTheEstimate(t *testing.T) {
	testenv.EachLevel(t, func(t *testing.T) {
		a, s := &device.Arena{Device: cpu.New()}, square(1, 16)
		z, mean, deviation := a.From(normal(s.Len(), 1)), a.Floats(s.Len()), a.Floats(s.Len())
		z.Host[100] = float32(math.NaN())
		unet.NewModel(unet.Architecture{Widths: []int{16}, Blocks: []int{1}}, 1).Denoiser(a, s, mean, deviation, z)()
		if m, d := float64(mean.Host[102]), float64(deviation.Host[102]); !math.IsNaN(m) || !math.IsNaN(d) {
			t.Errorf("beside a NaN, the mean is %g and the deviation %g", m, d)
		}
	})
}

// transposed copies values of a shape with their axes in a new order.
func transposed(t *testing.T, values []float32, shape []int, axes ...int) *tensor.Dense {
	dense := tensor.New(tensor.WithShape(shape...), tensor.WithBacking(slices.Clone(values)))
	if err := dense.T(axes...); err != nil {
		t.Fatal(err)
	}
	if err := dense.Transpose(); err != nil {
		t.Fatal(err)
	}
	return dense
}

func TestAgainstGorgoniaConv2d(t *testing.T) {
	s := device.Shape{Batch: 2, Height: 10, Width: 14}
	for _, c := range []device.Conv{{Stencil: device.Same, In: 16, Out: 48}, {Stencil: device.Down, In: 32, Out: 16}} {
		o, side := c.Output(s), c.Side()
		x, w, dy := normal(s.Len()*c.In, 1), normal(c.Weights(), 2), normal(o.Len()*c.Out, 3)
		// gorgonia has maps as [item][channel][y][x] and weights as [out][in][a][b].
		theirMap := func(values []float32, s device.Shape) *tensor.Dense {
			return transposed(t, values, []int{s.Batch, s.Height, s.Width, len(values) / s.Len()}, 0, 3, 1, 2)
		}
		theirWeights := func(values []float32) *tensor.Dense {
			return transposed(t, values, []int{side, side, c.In, c.Out}, 3, 2, 0, 1)
		}
		g := gorgonia.NewGraph()
		xNode := gorgonia.NodeFromAny(g, theirMap(x, s), gorgonia.WithName("x"))
		wNode := gorgonia.NodeFromAny(g, theirWeights(w), gorgonia.WithName("w"))
		dyNode := gorgonia.NodeFromAny(g, theirMap(dy, o), gorgonia.WithName("dy"))
		pad, step := side-2, 4-side
		yNode := gorgonia.Must(gorgonia.Conv2d(xNode, wNode, tensor.Shape{side, side}, []int{pad, pad}, []int{step, step}, []int{1, 1}))
		var y gorgonia.Value
		gorgonia.Read(yNode, &y)
		gradients, err := gorgonia.Grad(gorgonia.Must(gorgonia.Sum(gorgonia.Must(gorgonia.HadamardProd(yNode, dyNode)))), xNode, wNode)
		if err == nil {
			err = gorgonia.NewTapeMachine(g).RunAll()
		}
		if err != nil {
			t.Fatal(err)
		}

		testenv.EachLevel(t, func(t *testing.T) {
			d := cpu.New()
			a := &device.Arena{Device: d}
			packed, out, dx, dw := a.Alloc(d.PackedSize(c)), a.Floats(len(dy)), a.Floats(len(x)), a.Floats(len(w))
			d.Pack(packed, a.From(w), c, false)
			d.Convolve(out, a.From(x), packed, c, s, device.Epilogue{})
			d.Pack(packed, a.From(w), c, true)
			d.Convolve(dx, a.From(dy), packed, c.Adjoint(), o, device.Epilogue{})
			d.WeightGradient(dw, a.Floats(c.Out), a.From(x), a.From(dy), c, s)
			for name, pair := range map[string][2]gorgonia.Value{
				"output":          {theirMap(out.Host, o), y},
				"input gradient":  {theirMap(dx.Host, s), gradients[0].Value()},
				"weight gradient": {theirWeights(dw.Host), gradients[1].Value()},
			} {
				if e := difference(pair[0].Data().([]float32), pair[1].Data().([]float32)); !(e < 1e-5) {
					t.Errorf("%v: the %s differs by %.2g", c, name, e)
				}
			}
		})
	}
}

func ExampleNew() {
	arena := device.Arena{Device: cpu.New()}
	defer arena.Free()
	pairs, norms := arena.From([]float32{3, 4, 5, 12}), arena.Floats(2)
	arena.Device.Dot(norms, pairs, pairs)
	result := make([]float32, 2)
	err := arena.Device.Download(result, norms)
	fmt.Println(result, err)
	// Output: [25 169] <nil>
}
