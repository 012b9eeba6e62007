package cpu_test

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/device/cpu"
	"github.com/visage/visage/internal/testenv"
)

func inner(a, b []float32) (sum float64) {
	for i, v := range a {
		sum += float64(v) * float64(b[i])
	}
	return sum
}

// A convolution is linear in x and in w, so ⟨y, dy⟩ = ⟨x, dx⟩ = ⟨w, dw⟩ for any
// layer, shape and number of threads.
func TestGradientsAreAdjoints(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	cases := rapid.Custom(func(t *rapid.T) (c struct {
		device.Conv
		device.Shape
		threads int
	}) {
		draw := func(name string, lo, hi int) int { return rapid.IntRange(lo, hi).Draw(t, name) }
		c.Conv = device.Conv{Stencil: device.Stencil(draw("stencil", 0, 2)), In: 16 * draw("in", 1, 16), Out: 16 * draw("out", 1, 16)}
		c.Shape = device.Shape{Batch: draw("batch", 1, 3), Height: draw("height", 1, 13), Width: draw("width", 1, 23)}
		if c.Stencil == device.Down {
			c.Height, c.Width = 2*c.Height, 2*c.Width
		}
		c.threads = draw("threads", 1, 7)
		return c
	})
	testenv.EachLevel(t, func(t *testing.T) {
		d := cpu.New()
		for seed := range 60 {
			example := cases.Example(seed)
			c, s, o := example.Conv, example.Shape, example.Output(example.Shape)
			runtime.GOMAXPROCS(example.threads)
			a := &device.Arena{Device: d}
			poisoned := func(n int) device.Buffer { return a.From(slices.Repeat([]float32{float32(math.NaN())}, n)) }
			x, w, dy := a.From(normal(s.Len()*c.In, 1)), a.From(normal(c.Weights(), 2)), a.From(normal(o.Len()*c.Out, 3))
			packed, y, dx, dw := a.Alloc(d.PackedSize(c)), poisoned(dy.Len), poisoned(x.Len), poisoned(w.Len)
			d.Pack(packed, w, c, false)
			d.Convolve(y, x, packed, c, s, device.Epilogue{})
			d.Pack(packed, w, c, true)
			d.Convolve(dx, dy, packed, c.Adjoint(), o, device.Epilogue{})
			d.WeightGradient(dw, a.Floats(c.Out), x, dy, c, s)

			want, byInput, byWeights := inner(y.Host, dy.Host), inner(x.Host, dx.Host), inner(w.Host, dw.Host)
			if !(max(math.Abs(byInput-want), math.Abs(byWeights-want)) < 1e-4*math.Sqrt(inner(y.Host, y.Host))) {
				t.Errorf("%+v: the products are %g, %g and %g", example, want, byInput, byWeights)
			}
			a.Free()
		}
	})
}
